"""A made-up class, as Blackboard would deliver it, for trying the grader without students."""

from __future__ import annotations

import io
import random
import zipfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from hwgrader.assignment.folder import Assignment
from hwgrader.assignment.mistakes import Variant, read_variants, rewritten
from hwgrader.authoring.starter import starter_sources
from hwgrader.classroom.sheets import csv_bytes
from hwgrader.errors import InputError
from hwgrader.output import printable, write_whole

Files = dict[str, bytes]

DUE = "2027-02-03 23:59"
_EARLY, _ON_TIME, _LATE = "2027-02-01-16-40-00", "2027-02-03-21-15-00", "2027-02-05-09-30-00"
_ABSENT = 2
_COPIED_COMMENT = b"""
# Note to self: I kept getting the shapes wrong here until office hours on Tuesday.
# The trick was to print everyhting and compare it with the slides from week three.
# If this breaks again, look at the order of the arguments before anything else.
# I also tried the version from the textbook, but it was slower on my old laptop.
# Remember to delete these comments before handing the homework in, seriously.
"""


def _work(assignment: Assignment, catalogue: list[Variant], rng: random.Random) -> Files:
    """Most students make a named mistake or two, each in another function."""
    names = sorted({variant.name for variant in catalogue})
    chosen = rng.sample(names, min(rng.choice([0, 0, 1, 1, 2, 3]), len(names)))
    mistakes = [rng.choice([v for v in catalogue if v.name == name]) for name in chosen]
    return rewritten(assignment, [mistake.rewrite for mistake in mistakes])


def _attempts(
    assignment: Assignment, number: int, files: Files, starter: Callable[[], Files]
) -> dict[str, Files]:
    """In each twenty students, a few need a person."""
    first, last = next(iter(assignment.files)), next(reversed(assignment.files))
    if number in (4, 12):
        files[first] += _COPIED_COMMENT
    if number % 20 == 5:
        files[f"{Path(first).stem} (1).py"] = files.pop(first)
    elif number % 20 == 7:
        return {_LATE: files}
    elif number % 20 == 10:
        return {_EARLY: files, _ON_TIME: {last: starter()[last]}}
    elif number % 20 == 15:
        return {_ON_TIME: {}}
    elif number % 20 == 18:
        files[last] += b"\nimport matplotlib.pyplot as plt\n"
    return {_ON_TIME: files}


def example_class(assignment: Assignment, size: int) -> bytes:
    rng, buffer = random.Random(0), io.BytesIO()
    title = "".join(c if c.isalnum() else " " for c in assignment.title)
    catalogue, problems = read_variants(assignment)
    if problems:
        raise InputError(*problems)
    starter = cache(lambda: starter_sources(assignment))
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(1, size + 1):
            user, work = f"student{number:03}", _work(assignment, catalogue, rng)
            for time, files in _attempts(assignment, number, work, starter).items():
                stem = f"{title}_{user}_attempt_{time}"
                receipt = f"Name: Student {number} ({user})\nAssignment: {title}\n"
                if not files:
                    receipt += "\nComments:\nThe upload kept failing. May I send it by email?\n"
                archive.writestr(f"{stem}.txt", receipt)
                for name, source in files.items():
                    archive.writestr(
                        f"{stem}_{Path(name).stem}.py", source + f"# {user}\n".encode()
                    )
    return buffer.getvalue()


def example_roster(assignment: Assignment, size: int) -> bytes:
    header = ["Last Name", "First Name", "Username", "Student ID", "Last Access", "Availability"]
    header.append(f"{assignment.title} [Total Pts: 100 Score] |123456")
    rows = [
        (
            str(n),
            "Student",
            f"student{n:03}",
            str(800000 + n),
            "",
            "Yes",
            "Needs Grading" if n <= size else "",
        )
        for n in range(1, size + _ABSENT + 1)
    ]
    return csv_bytes(header, rows)


def write_example(assignment: Assignment, file: Path, size: int) -> None:
    roster = file.parent / f"{file.stem}-roster.csv"
    for path in (file, roster):
        if path.exists():  # it could be a real class
            raise InputError(f"{path} already exists, so nothing was written")
    write_whole(file, example_class(assignment, size))
    write_whole(roster, example_roster(assignment, size))
    print(printable(f'Wrote {file} and {roster}. The work was due at "{DUE}".'))
