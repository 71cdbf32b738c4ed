"""Building blocks of the pages. Whatever is not already `Html` is escaped."""

from __future__ import annotations

import html
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import quote

from hwgrader.classroom.listing import MAX_LINES
from hwgrader.output import printable

_HEAD = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 66rem; margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: break-word }
body:has(.sides) { max-width: 110rem }
h1 { font-size: 1.6rem; margin: .5rem 0 } h2 { font-size: 1.2rem; margin: 1.8rem 0 .5rem }
a { color: #1c5fa5 } p, summary { margin: .5rem 0 } .quiet { color: #596473 }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .3rem .9rem .3rem 0;
         border-bottom: 1px solid #dde2e8; white-space: pre-line }
td { max-width: 36rem } td:has(.bar) { width: 40% } .bar { height: 1.1rem; background: #2f6fb0 }
.notice { background: #fff4d6; border-left: 4px solid #d99a00; padding: .4rem .7rem }
pre, .code { font: 13px/1.4 ui-monospace, Consolas, monospace; background: #f6f8fa;
             white-space: pre-wrap; overflow-wrap: anywhere; margin: 0 }
pre { padding: .6rem } .code { padding: .4rem 0 .4rem 3.6em } li::marker { color: #6e7887 }
.code li { min-height: 1.4em } mark { display: block; background: #ffe1dc; min-height: 1.4em }
.said { font: 14px/1.4 system-ui, sans-serif; color: #a31d0b; padding: .1rem 0 .3rem }
.sides { display: grid; grid-template-columns: 1fr 1fr; gap: 1rem }
.sides mark { background: #fff0b8 }
</style>
"""


class Html(str):
    """Markup that we built."""


def join(parts: Iterable[object], between: str = "") -> Html:
    return Html(
        between.join(p if isinstance(p, Html) else html.escape(printable(str(p))) for p in parts)
    )


def tag(opening: str, *content: object) -> Html:
    return Html(f"<{opening}>{join(content)}</{opening.split()[0]}>")


def link(path: str, text: str, download: str = "") -> Html:
    saved = f' download="{join([download])}"' if download else ""
    return tag(f'a href="{quote(path, "/#")}"{saved}', text)


def bar(fraction: float) -> Html:
    return tag(f'div class="bar" style="width:{fraction:.1%}"')


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Html:
    """Nothing at all, if there are no rows."""
    body = [tag("tr", *(tag("td", cell) for cell in row)) for row in rows]
    head = tag("tr", *(tag("th", cell) for cell in header))
    return tag("table", join([head, *body], "\n")) if body else Html()


def section(title: str, *content: Html) -> Html:
    """Nothing at all, if there is no content."""
    return join([tag("h2", title), *content], "\n") if any(content) else Html()


def listing(lines: list[str], marked: Mapping[int, Sequence[Html]]) -> Html:
    """Number the lines. Highlight those in `marked`, and put its remarks under them."""
    items = join(["\n".join(lines)]).split("\n")
    for number, remarks in marked.items():
        if 0 < number <= len(items):
            items[number - 1] = tag("mark", Html(items[number - 1])) + "".join(remarks)
    more = Html()
    if len(lines) == MAX_LINES:
        more = tag("p", f"Only the first {MAX_LINES:,} lines are shown.")
    return Html(f'<ol class="code"><li>{"<li>".join(items)}</ol>{more}')


def page(title: str, *content: Html) -> str:
    body = join([tag("title", title), tag("h1", title), *filter(None, content)], "\n")
    return f"{_HEAD}{body}\n</html>\n"
