"""The reports on similar work: a page for each pair, and similar.csv."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence

from hwgrader.assignment.file import read_all
from hwgrader.assignment.folder import Assignment
from hwgrader.authoring.starter import starter_sources
from hwgrader.classroom.folder import MarksFolder, digest_of
from hwgrader.classroom.marks import Mark
from hwgrader.classroom.reports.files import ReportFiles
from hwgrader.classroom.reports.markup import link
from hwgrader.classroom.reports.pages import pair_page
from hwgrader.classroom.sheets import csv_bytes
from hwgrader.classroom.similarity import Pair, find_pairs
from hwgrader.classroom.work import open_job
from hwgrader.errors import InputError


def _course_material(assignment: Assignment) -> list[bytes]:
    paths = assignment.handout
    given = [*read_all({name: path for name, path in paths.items() if path.is_file()}).values()]
    with contextlib.suppress(InputError):  # then the students had no starter from us
        given += starter_sources(assignment).values()
    return [*given, *assignment.solution_sources.values(), *assignment.sources.values()]


def write_similar(
    files: ReportFiles,
    folder: MarksFolder,
    assignment: Assignment,
    marks: Sequence[Mark],
    pages: Mapping[str, str],
) -> dict[str, Pair]:
    """Return the pairs by the path of their page. `pages` has that of each student's."""
    graded = {mark.student.id: mark for mark in marks if mark.tested is not None}
    jobs = {student: m.student.work.job for student, m in graded.items() if m.student.work}

    def sources(student: str) -> dict[str, bytes]:
        return open_job(folder, jobs[student])[0]

    if folder.cache.get("similar", {}).get("inputs") != (inputs := digest_of(jobs)):
        found = find_pairs(
            list(jobs),
            lambda student: (sources(student), graded[student].without_fix),
            _course_material(assignment),
            {name for names in assignment.defines.values() for name in names},
        )
        folder.cache["similar"] = {"inputs": inputs, "pairs": found}
    stored = enumerate(folder.cache.get("similar")["pairs"], 1)
    pairs = {f"similar/{number}.html": Pair(**fields) for number, fields in stored}
    for path, pair in pairs.items():
        links = [link(f"../{pages[student]}", student) for student in pair.students]
        files.write(path, pair_page(pair, links, [sources(student) for student in pair.students]))
    rows = [(*pair.students, pair.evidence, path) for path, pair in pairs.items()]
    files.write("similar.csv", csv_bytes(["student", "other", "evidence", "page"], rows))
    return pairs
