"""The parts of a report. Each shows itself on the page, in a notebook and in a terminal."""

from dataclasses import dataclass
from html import escape

import pandas as pd

from .._cli import printable

_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><style>
body { font: 16px/1.55 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccd3dc }
#s0 + p { font-size: 19px }
aside { background: #fff7e3; border-left: 4px solid #e69f00; padding: .6rem 1rem; margin: 1rem 0 }
aside ul { margin: .2rem 0; padding-left: 1.2rem }
h4 { margin: 1rem 0 0 }
img { max-width: 100%; height: auto }
nav a { margin-right: 1rem; white-space: nowrap; color: #0060a0 }
table { border-collapse: collapse; font-size: 14px; margin: .3rem 0 1.2rem;
        font-variant-numeric: tabular-nums }
th, td { padding: .15rem .6rem; text-align: right; border-bottom: 1px solid #e3e7ec }
tbody th { text-align: left; font-weight: normal; white-space: nowrap }
</style>"""


@dataclass(frozen=True)
class Part:
    """A figure has a `png`, saved as `name`.png, and a `text` for those who cannot see it."""

    text: str
    html: str
    name: str = ""
    png: bytes = b""

    def __repr__(self) -> str:
        return self.text

    def _repr_mimebundle_(self, **_: object) -> dict[str, str | bytes]:
        return {"image/png": self.png} if self.png else {"text/html": self.html}


def cell(value: object) -> str:
    """Write a value for a reader: four significant digits, yes or no, a dash for nothing."""
    if pd.isna(value) is True:  # a list gives an array
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e9 else f"{value + 0:.4g}"
    return printable(str(value))


def paragraph(text: str) -> Part:
    return Part(printable(text), f"<p>{escape(printable(text))}</p>")


def callout(title: str, items: list[str]) -> Part:
    items = [printable(item) for item in items]
    html = "".join(f"<li>{escape(item)}</li>" for item in items)
    text = "".join(f"\n- {item}" for item in items)
    return Part(f"{title}:{text}", f"<aside><strong>{title}</strong><ul>{html}</ul></aside>")


def table(caption: str, frame: pd.DataFrame) -> Part:
    cells = frame.map(cell).rename(index=cell, columns=cell)
    html = f"<h4>{escape(caption)}</h4>{cells.to_html(border=0)}"
    return Part(f"{caption}:\n{cells.to_string()}", f'<div style="overflow-x: auto">{html}</div>')


def render(title: str, sections: dict[str, list[Part]]) -> str:
    """Return one HTML page, with its figures inside it."""
    title, headings = escape(printable(title)), list(map(escape, sections))
    links = " ".join(f'<a href="#s{i}">{heading}</a>' for i, heading in enumerate(headings))
    lines = [_HEAD, f"<title>{title}</title><body><h1>{title}</h1>", f"<nav>{links}</nav>"]
    for i, parts in enumerate(sections.values()):
        lines += [f'<h2 id="s{i}">{headings[i]}</h2>', *(part.html for part in parts)]
    return "\n".join([*lines, "</body></html>\n"])
