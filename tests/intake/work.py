"""Sources, notebooks and archives, as students send them."""

import io
import json
import tarfile
from datetime import datetime

from hwgrader.assignment.folder import load
from hwgrader.intake.download import open_download
from hwgrader.intake.entries import Entry
from hwgrader.intake.submission import choose_files

HW2 = load("hw2")
LINEAR, LOGISTIC = HW2.files


def source(file, written=99, value=1):
    """The file's functions, of which the first `written` return `value` and the rest are stubs."""
    bodies = [f"return {value}"] * written + ["raise NotImplementedError"] * 99
    functions = (
        f'def {name}(\n    x,\n):\n    """What to\nreturn here."""\n    # TODO\n    {body}\n'
        for name, body in zip(HW2.defines[file], bodies)
    )
    return "\n\n".join(["import numpy as np", *functions]).encode()


def both(**how):
    return {file: source(file, **how) for file in HW2.files}


DONE, DRAFT, STARTER = both(), both(written=2), both(written=0)


def notebook(*cells, output=""):
    code = [
        {"cell_type": "code", "source": cell.decode().splitlines(True), "outputs": [output]}
        for cell in cells
    ]
    prose = {"cell_type": "markdown", "source": "def sigmoid(z): is next"}
    return json.dumps({"cells": [prose, *code], "nbformat": 4}, indent=1).encode()


def tarred(files, compression="gz"):
    """A content is bytes, or the name to which the member is a link."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname, content = tarfile.SYMTYPE, content, b""
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def entries(files, **fields):
    return [
        Entry(tuple(path.split("/")), lambda content=content: content, len(content), **fields)
        for path, content in files.items()
    ]


def sent(*attempts, assignment=HW2, cutoff=None):
    """Choose from attempts made at noon on 1 February 2027, and on each day after."""
    groups = (
        entries(files, when=(day,), time=datetime(2027, 2, day, 12))
        for day, files in enumerate(attempts, 1)
    )
    return choose_files([entry for group in groups for entry in group], assignment, cutoff)


def read_class(path):
    """The download, with a `submission` added to each member."""
    with open_download(path, HW2) as download:
        for member in download.members:
            member.submission = choose_files(member.entries, HW2)
        return download
