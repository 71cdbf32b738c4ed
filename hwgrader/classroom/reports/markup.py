"""Building blocks of the pages. Whatever is not already `Html` is escaped."""

from __future__ import annotations

import html
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import quote

from hwgrader.classroom.listing import MAX_LINES
from hwgrader.classroom.reports.style import STYLE
from hwgrader.output import printable

_HEAD = f"""\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>{STYLE}</style>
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


def short(text: str) -> Html:
    """A cell of a wide table that is never wrapped."""
    return tag('span class="short"', text)


def wide_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Html:
    """On a narrow screen each row is a block, in which all but the first cell have a label."""
    cells = ["td", *(f'td data-label="{join([h])}"' if h else "td" for h in header[1:])]
    body = [tag("tr", *map(tag, cells, row)) for row in rows]
    head = tag("tr", *(tag("th", cell) for cell in header))
    return tag('table class="wide"', join([head, *body], "\n")) if body else Html()


def folded(summary: str, *content: Html) -> Html:
    return tag("details", tag("summary", summary), *content)


def folded_table(header: Sequence[str], rows: Sequence[Sequence[object]], shown: int) -> Html:
    first, rest = wide_table(header, rows[:shown]), rows[shown:]
    return join([first, folded(f"{len(rest)} more", wide_table(header, rest))]) if rest else first


def section(title: str, *content: Html, anchor: str = "") -> Html:
    """Nothing at all, if there is no content."""
    heading = tag(f'h2 id="{anchor}"' if anchor else "h2", title)
    return join([heading, *content], "\n") if any(content) else Html()


def listing(lines: list[str], marked: Mapping[int, Sequence[Html]], anchor: str) -> Html:
    """Number the lines. Highlight those in `marked`, and put its remarks under them.

    A highlighted line can be linked to, as `anchor` followed by its number.
    """
    items = join(["\n".join(lines)]).split("\n")
    for number, remarks in marked.items():
        if 0 < number <= len(items):
            line = tag(f'mark id="{anchor}{number}"', Html(items[number - 1]))
            items[number - 1] = line + "".join(remarks)
    more = Html()
    if len(lines) == MAX_LINES:
        more = tag("p", f"Only the first {MAX_LINES:,} lines are shown.")
    return Html(f'<ol class="code"><li>{"<li>".join(items)}</ol>{more}')


def page(title: str, *content: Html) -> str:
    body = join([tag("title", title), tag("h1", title), *filter(None, content)], "\n")
    return f"{_HEAD}{body}\n</html>\n"
