"""Take Python source from a notebook's code cells. Magics and failing statements stay in."""

from __future__ import annotations

import json
import re
import textwrap

from hwgrader.intake.definitions import definitions

_WRITEFILE = re.compile(r"\s*%%(?:writefile|file)[ \t]+(-a |--append )?(.+)\n?")


def is_notebook(name: str, content: bytes) -> bool:
    """By its content too, since students rename a notebook to .py to get it accepted."""
    opening = content[:200].removeprefix(b"\xef\xbb\xbf").lstrip()
    return name.lower().endswith(".ipynb") or (opening[:1] == b"{" and b'"cell_type"' in content)


def read_notebook(content: bytes) -> tuple[list[bytes], dict[str, bytes]]:
    """Return the code cells, and apart from them the files that `%%writefile` cells write."""
    try:
        cells = json.loads(content)["cells"]
        texts = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise ValueError("it is damaged, or not a Jupyter notebook") from None
    code, written = [], dict[str, list[str]]()
    for text in texts:
        if magic := _WRITEFILE.match(text):
            name = re.split(r"[/\\]", magic[2].strip().strip("'\""))[-1][:255]
            if not magic[1]:
                written[name] = []
            written.setdefault(name, []).append(text[magic.end() :])
        else:
            code.append(textwrap.dedent(text))  # IPython accepts an indented cell
    files = {name: "\n".join(pieces).encode(errors="replace") for name, pieces in written.items()}
    return [text.encode(errors="replace") for text in code], files


def source_for(cells: list[bytes], own: set[str], others: set[str]) -> bytes:
    """Join the cells for the file that defines `own`.

    Where the notebook goes on to another file's names, that part may use a helper's name again.
    The student ran the first part before that, so the cells that would replace it are left out.
    """
    defined = [set(definitions(cell)) for cell in cells]
    end = max((index + 1 for index, names in enumerate(defined) if names & own), default=0)
    taken = set().union(*defined[:end]) if any(names & others for names in defined[end:]) else set()
    later = [cell for cell, names in zip(cells[end:], defined[end:]) if not names & taken]
    return b"\n\n".join(cells[:end] + later) + b"\n"
