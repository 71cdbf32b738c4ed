"""feedback.zip, in which Canvas, Moodle and Brightspace find a student's feedback by its name."""

from __future__ import annotations

import io
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Mapping

from hwgrader.classroom.downloads import Sender, StoredFile
from hwgrader.classroom.marks import Mark
from hwgrader.intake.systems import System


def zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path.encode(errors="replace").decode())
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _as_zip(text: str) -> bytes:
    return zipped({"feedback.txt": text.encode()})


def _as_notebook(text: str) -> bytes:
    cell = {"cell_type": "raw", "metadata": {}, "source": text.splitlines(keepends=True)}
    notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook, indent=1).encode()


# Canvas shows the feedback under the name of one of the student's files, extension and all.
# These are the kinds of file that it can then pass for, the best first.
_CANVAS_KINDS: dict[tuple[str, ...], tuple[str, Callable[[str], bytes]]] = {
    (".py", ".txt", ".md"): (".txt", str.encode),
    (".zip",): (".zip", _as_zip),
    (".ipynb",): (".ipynb", _as_notebook),
}


def _canvas(sender: Sender, submission: list[StoredFile], text: str) -> tuple[str, bytes] | None:
    """Canvas takes the first two numbers for the user and a file of their current submission."""
    letters = re.sub(r"[\W\d_]", "", sender.name) or "student"
    for endings, (suffix, convert) in _CANVAS_KINDS.items():
        if ids := [
            f.when[0] for f in submission if f.when and f.parts[0].lower().endswith(endings)
        ]:
            return f"{letters}_{sender.id}_{max(ids)}_feedback{suffix}", convert(text)
    return None


def _entry(system: System, mark: Mark) -> tuple[str, bytes] | None:
    """The name by which the system finds the student's submission, if they have one there."""
    senders = [sender for sender in mark.student.senders if sender.system is system]
    deliveries = [(sender, delivery) for sender in senders for delivery in sender.deliveries]
    if not deliveries:
        return None
    sender, latest = max(
        deliveries, key=lambda pair: (max(file.when for file in pair[1].files), pair[1].download)
    )
    if system is System.CANVAS:
        return _canvas(sender, latest.files, mark.feedback)
    if system is System.MOODLE:
        name = re.sub(r"[_/\\]", " ", sender.name)
        folder = f"{name}_{sender.id}_assignsubmission_file_"
    else:
        file = max(latest.files, key=lambda file: file.when)
        folder = file.origin.removesuffix(f" - {file.parts[0]}")
    return f"{folder}/feedback.txt", mark.feedback.encode()


def feedback_zip(system: System, marks: Iterable[Mark]) -> tuple[bytes, list[str]]:
    """Return the zip, and the students whose feedback cannot go back in it."""
    files, left_out = {}, []
    for mark in marks:
        if entry := _entry(system, mark):
            files[entry[0]] = entry[1]
        else:
            left_out.append(mark.student.id)
    return zipped(files), left_out
