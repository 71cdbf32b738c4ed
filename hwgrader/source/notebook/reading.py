"""Take Python source from a notebook's code cells."""

from __future__ import annotations

import json
import re

from hwgrader.source.notebook.cells import joinable
from hwgrader.source.parsing import CELL_HEADER
from hwgrader.source.rough import definitions

_WRITEFILE = re.compile(r"\s*%%(?:writefile|file)[ \t]+(-a |--append )?(.+)\n?")


def is_notebook(name: str, content: bytes) -> bool:
    """Recognise a notebook by name or content: students rename one to .py to get it accepted."""
    opening = content[:200].removeprefix(b"\xef\xbb\xbf").lstrip()
    return name.lower().endswith(".ipynb") or (opening[:1] == b"{" and b'"cell_type"' in content)


def read_notebook(content: bytes, max_bytes: int) -> tuple[list[bytes], dict[str, bytes]]:
    """Return the code cells as plain Python, and the files that `%%writefile` cells write.

    Each cell opens with a comment that gives its number, counting the text cells too.
    Raise ValueError if the notebook is damaged, or has more than `max_bytes` of code.
    """
    try:
        cells = json.loads(content)["cells"]
        numbers = [n for n, cell in enumerate(cells, 1) if cell["cell_type"] == "code"]
        texts = ["".join(cells[number - 1]["source"]) for number in numbers]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise ValueError("it is damaged, or not a Jupyter notebook") from None
    encoded = [re.sub(r"\r\n?", "\n", text).encode(errors="replace") for text in texts]
    if sum(map(len, encoded)) > max_bytes:
        raise ValueError(f"its code is larger than {max_bytes >> 20} MB")
    code, written = {}, dict[str, list[str]]()
    for number, text in zip(numbers, map(bytes.decode, encoded)):
        if magic := _WRITEFILE.match(text):
            name = re.split(r"[/\\]", magic[2].strip().strip("'\""))[-1][:255]
            if not magic[1]:
                written[name] = []
            written.setdefault(name, []).append(text[magic.end() :])
        else:
            code[number] = text
    files = {name: "\n".join(pieces).encode() for name, pieces in written.items()}
    cells = zip(code, joinable(list(code.values())))
    return [f"{CELL_HEADER.format(number)}\n{cell}".encode() for number, cell in cells], files


def notebook_source(content: bytes) -> bytes:
    """All the code cells as one source."""
    return b"\n\n".join(read_notebook(content, len(content))[0]) + b"\n"


def source_for(cells: list[bytes], own: set[str], others: set[str]) -> bytes:
    """Join the cells into the source of the file that defines the names `own`.

    If later cells solve another file (they define some of `others`), those of them that
    redefine an earlier name are left out, so that each file keeps its own version of a helper.
    """
    defined = [set(definitions(cell)) for cell in cells]
    end = max((index + 1 for index, names in enumerate(defined) if names & own), default=0)
    taken = set().union(*defined[:end]) if any(names & others for names in defined[end:]) else set()
    later = [cell for cell, names in zip(cells[end:], defined[end:]) if not names & taken]
    return b"\n\n".join(cells[:end] + later) + b"\n"
