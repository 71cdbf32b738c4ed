"""The pieces of a report. Each renders as HTML, for the page and for a notebook alike."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from .._cli import printable

_STYLE = """
body { font: 16px/1.55 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccd3dc }
img { max-width: 100%; height: auto }
nav a { margin-right: 1rem; white-space: nowrap; color: #0060a0 }
table { border-collapse: collapse; font-size: 14px; margin: 1rem 0;
        font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600; white-space: nowrap }
th, td { padding: .15rem .6rem; text-align: right; border-bottom: 1px solid #e3e7ec }
tr > :first-child { text-align: left }
"""


def cell(value: object) -> str:
    """Write a value for a reader: four significant digits, yes or no, a dash for nothing."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e9 else f"{value + 0:.4g}"
    return "-" if value is None else printable(str(value))


@dataclass(frozen=True)
class Text:
    text: str

    def __repr__(self) -> str:
        return printable(self.text)

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self))}</p>"


@dataclass(frozen=True)
class Grid:
    """A table. Its repr is the same table in aligned plain text."""

    caption: str
    header: Sequence[object]
    rows: Sequence[Sequence[object]]

    def __repr__(self) -> str:
        lines = [[cell(value) for value in row] for row in (self.header, *self.rows)]
        first, *widths = (max(map(len, column)) for column in zip(*lines))
        return "\n".join(
            "  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in lines
        )

    def _repr_html_(self) -> str:
        def line(tag: str, row: Iterable[object]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell(x))}</{tag}>" for x in row) + "</tr>"

        return (
            f'<div style="overflow-x: auto"><table><caption>{escape(cell(self.caption))}</caption>'
            f"<thead>{line('th', self.header)}</thead>"
            f"<tbody>{''.join(line('td', row) for row in self.rows)}</tbody></table></div>"
        )


@dataclass(frozen=True)
class Picture:
    """A figure, saved as `name`.png. `text` describes it for those who cannot see it."""

    name: str
    text: str
    png: bytes

    def __repr__(self) -> str:
        return self.text

    def _repr_png_(self) -> bytes:
        return self.png


Part = Text | Grid | Picture
Sections = dict[str, list[Part]]


def render(title: str, sections: Sections) -> str:
    """Return one HTML page, with its figures inside it."""
    links, body = [], []
    for i, (heading, parts) in enumerate(sections.items()):
        links.append(f'<a href="#s{i}">{escape(heading)}</a>')
        body += [f'<h2 id="s{i}">{escape(heading)}</h2>', *map(_html, parts)]
    title = escape(printable(title))
    return "\n".join(
        [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title><style>{_STYLE}</style></head><body><h1>{title}</h1>",
            f"<nav>{' '.join(links)}</nav>",
            *body,
            "</body></html>\n",
        ]
    )


def _html(part: Part) -> str:
    if not isinstance(part, Picture):
        return part._repr_html_()
    data = base64.b64encode(part.png).decode()
    return f'<p><img alt="{escape(part.text)}" src="data:image/png;base64,{data}"></p>'
