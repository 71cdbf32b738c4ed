"""Derive a starter notebook from a solution notebook, with our marks or nbgrader's.

As in nbgrader, all that is not marked is handed out, apart from private helpers.
"""

from __future__ import annotations

import ast
import json
import re
import tokenize
from collections.abc import Iterator
from typing import Any

from hwgrader.authoring.blanking import todo
from hwgrader.authoring.regions import regions
from hwgrader.source.notebook.magics import to_python
from hwgrader.source.statements import first_line

ANSWER_HERE = "YOUR ANSWER HERE"
# Like nbgrader, these take a mark wherever it stands in its line.
_TEXT_SOLUTION = re.compile(r"(?ms)^[^\n]*?BEGIN SOLUTION.*?END SOLUTION[^\n]*$")
_FOR_MARKERS = re.compile(
    r"(?ms)^[^\n]*?BEGIN (HIDDEN TEST|MARK SCHEME).*?END \1[^\n]*$\n?"
    r"|^[^\n]*HIDDEN AUTOTEST[^\n]*\n?"
)
_ANY_MARK = re.compile(r"(?i)(?<![a-z] )(BEGIN|END)[ _]+(SOLUTION|HIDDEN TEST|MARK SCHEME)")
_CHECK_CELL = """\
# Save the notebook, then run this cell to see whether your work is ready to upload.
if __name__ == "__main__":
    import sys

    !"{{sys.executable}}" {archive}"""
_KEPT_METADATA = ("kernelspec", "language_info")


def without_outputs(content: bytes) -> bytes:
    notebook = json.loads(content)
    metadata = notebook.get("metadata", {})  # which can hold the state of widgets, outputs and all
    notebook["metadata"] = {key: metadata[key] for key in _KEPT_METADATA if key in metadata}
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell["outputs"], cell["execution_count"] = [], None
    return _saved(notebook)


def blank_notebook(content: bytes) -> bytes:
    """Raise ValueError if its marks are unsound."""
    notebook = json.loads(without_outputs(content))
    for number, cell in enumerate(notebook["cells"], 1):
        text = "".join(cell["source"])
        try:
            blanked = _blank_cell(cell, text)
        except (ValueError, SyntaxError, tokenize.TokenError) as error:
            raise ValueError(f"cell {number}, {error}") from None
        if blanked != text:  # a pasted picture may be part of the answer
            attached = cell.pop("attachments", {})
            if shown := {name: attached[name] for name in attached if name in blanked}:
                cell["attachments"] = shown
        cell["source"] = blanked.splitlines(keepends=True)
    return _saved(notebook)


def with_check_cell(content: bytes, archive: str) -> bytes:
    """Add a last cell that runs the starter's check. `archive` is its path from the notebook."""
    notebook = json.loads(content)
    source = _CHECK_CELL.format(archive=archive).splitlines(keepends=True)
    cell: dict[str, Any] = {
        "cell_type": "code",
        "execution_count": None,
        "metadata": {},
        "outputs": [],
    }
    if notebook.get("nbformat_minor", 0) >= 5:  # before which a cell may have no id
        cell["id"] = "ready-to-upload"
    notebook["cells"].append(cell | {"source": source})
    return _saved(notebook)


def _saved(notebook: dict[str, Any]) -> bytes:
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n"


def _blank_cell(cell: dict[str, Any], text: str) -> str:
    is_answer = cell.get("metadata", {}).get("nbgrader", {}).get("solution")
    text = _FOR_MARKERS.sub("", text)
    if cell["cell_type"] != "code":
        blanked, count = _TEXT_SOLUTION.subn(ANSWER_HERE, text)
        blanked = ANSWER_HERE if is_answer and not count else blanked
    elif is_answer and not _ANY_MARK.search(text):
        blanked = "\n".join(todo([]))
    else:
        blanked = _blank_code(text)
    if mark := _ANY_MARK.search(blanked):
        raise ValueError(f"{mark[1]} {mark[2]} is unbalanced, or not in capitals")
    return blanked


def _blank_code(text: str) -> str:
    lines: dict[int, str] = dict(enumerate(text.split("\n"), 1))
    python = to_python(text)
    marked = list(regions(python)) if re.search("(?i)BEGIN|END", python) else []
    for number in _private_helpers(python):
        if not any(region.first < number < region.last for region in marked):
            del lines[number]
    for region in marked:
        indent = re.match(r"\s*", lines.get(region.first, ""))
        lines.pop(region.last, None)
        if region.kind == "GIVEN":
            lines.pop(region.first, None)
        elif indent and region.first in lines:
            for number in range(region.first + 1, region.last):
                del lines[number]
            lines[region.first] = "\n".join(indent[0] + line for line in todo(region.steps))
    return "\n".join(lines.values())


def _private_helpers(python: str) -> Iterator[int]:
    """The lines of the functions whose names start with `_`, unless one is left to write."""
    try:
        body = ast.parse(python).body
    except SyntaxError:
        return
    for node in body:
        if isinstance(node, ast.FunctionDef) and node.name.startswith("_"):
            span = range(first_line(node), (node.end_lineno or node.lineno) + 1)
            if not _ANY_MARK.search("\n".join(python.split("\n")[span[0] - 1 : span[-1]])):
                yield from span
