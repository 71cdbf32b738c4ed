"""The reports on similar work: a page for each pair, and similar.csv."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

from hwgrader.assignment.file import read_all
from hwgrader.assignment.folder import Assignment
from hwgrader.authoring.starter import starter_sources
from hwgrader.classroom.folder import MarksFolder, digest_of
from hwgrader.classroom.marks import Mark
from hwgrader.classroom.reports.files import ReportFiles
from hwgrader.classroom.reports.pair_page import pair_page
from hwgrader.classroom.reports.site import Site
from hwgrader.classroom.sheets import csv_bytes
from hwgrader.classroom.similarity import Pair, find_pairs
from hwgrader.classroom.work import open_job
from hwgrader.errors import InputError


def _course_material(assignment: Assignment) -> list[bytes]:
    """All of the assignment's own code, with what it hands out."""
    own = {name: path for name, path in assignment.contents.items() if name.endswith(".py")}
    paths = [*own.values(), *assignment.handout.values()]
    given = [*read_all({str(path): path for path in paths if path.is_file()}).values()]
    with contextlib.suppress(InputError):  # then the students had no starter from us
        given += starter_sources(assignment).values()
    return [*given, *assignment.solution_sources.values(), *assignment.sources.values()]


def write_similar(
    files: ReportFiles,
    folder: MarksFolder,
    assignment: Assignment,
    marks: Sequence[Mark],
    site: Site,
) -> dict[str, Pair]:
    """Return the pairs by the path of their page. Work that a partner sent counts once."""
    graded = {m.student.id: m for m in marks if m.tested is not None and not m.student.partner}
    jobs = {student: m.student.work.job for student, m in graded.items() if m.student.work}

    def sources(student: str) -> dict[str, bytes]:
        return open_job(folder, jobs[student])[0]

    if folder.cache.get("similar", {}).get("inputs") != (inputs := digest_of(jobs)):
        found = find_pairs(
            list(jobs),
            lambda student: (sources(student), graded[student].wrong),
            _course_material(assignment),
            {name for names in assignment.defines.values() for name in names},
        )
        folder.cache["similar"] = {"inputs": inputs, "pairs": found}
    stored = enumerate(folder.cache.get("similar")["pairs"], 1)
    pairs = {f"similar/{number}.html": Pair.from_dict(fields) for number, fields in stored}
    for path, pair in pairs.items():
        files.write(path, pair_page(site, pair, [sources(student) for student in pair.students]))
    rows = [(*pair.students, pair.evidence, path) for path, pair in pairs.items()]
    files.write("similar.csv", csv_bytes(["student", "other", "evidence", "page"], rows))
    return pairs
