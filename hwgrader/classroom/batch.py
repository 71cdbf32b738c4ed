"""The `class` command: take in what is new, grade what changed, and write the reports."""

from __future__ import annotations

import contextlib
import json
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from hwgrader.assignment.folder import Assignment
from hwgrader.classroom.assignment_copy import AssignmentCopy, unpacked, update_copy
from hwgrader.classroom.course import Course, Request, require_no_lost_policy, update_course
from hwgrader.classroom.folder import BACKUP, MarksFolder, digest, open_folder
from hwgrader.classroom.forgetting import erase_records, finish_forgetting, is_forgetting
from hwgrader.classroom.marker_sheets import MarkerSheets
from hwgrader.classroom.migration import migrate
from hwgrader.classroom.pool import Pool
from hwgrader.classroom.reports.writer import Reports
from hwgrader.classroom.scheme import Scheme
from hwgrader.classroom.student import Student, gather_students
from hwgrader.classroom.work import open_job
from hwgrader.errors import GraderFault, InputError
from hwgrader.output import printable
from hwgrader.result import Result


def _empty_outdated_cache(
    folder: MarksFolder, copy: AssignmentCopy, assignment: Assignment
) -> None:
    """The cache holds for one version of the assignment, the grader, Python and its packages."""
    code = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    # Installing a package rewrites its files. Asking for its version would take far longer.
    packages = [name.partition(".")[0] for name in ("numpy", "pytest", *assignment.packages)]
    files = [spec.origin for spec in map(find_spec, packages) if spec and spec.has_location]
    installed = [Path(file).stat().st_mtime for file in files if file]
    version = digest(
        b"\0".join([*code, ascii([copy.versions[-1], sys.version, installed]).encode()])
    )
    if folder.cache.get("version") != version:
        folder.cache.clear()
        folder.cache["version"] = version


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        print(f"\rGraded {done} of {total}", end="\n" if done == total else "", file=sys.stderr)
    elif done * 10 // total > (done - 1) * 10 // total:
        print(f"Graded {done} of {total}", file=sys.stderr)


def _grade(folder: MarksFolder, pool: Pool, students: list[Student]) -> dict[str, str]:
    """Cache the result of each new job. Return the grader's faults by job, which are not cached."""
    works = [student.work for student in students if student.work]
    needed = [jobs for work in works if (jobs := {j for j in work.jobs if j not in folder.cache})]
    print(f"To grade: {len(needed)}.", flush=True)
    waiting: dict[str, list[set[str]]] = {}
    for jobs in needed:
        for job in sorted(jobs):
            waiting.setdefault(job, []).append(jobs)
    faults, done, saved = {}, 0, time.monotonic()
    try:
        for job, text in pool.grade(waiting, lambda job: open_job(folder, job)):
            if fault := (result := json.loads(text))["grader_fault"]:
                faults[job] = fault
            else:
                folder.cache[job] = result
            for jobs in waiting[job]:
                jobs.remove(job)
                if not jobs:
                    _show_progress(done := done + 1, len(needed))
            if time.monotonic() > saved + 1:  # all that even a killed run can lose
                folder.commit()
                saved = time.monotonic()
    finally:
        folder.commit()
    return faults


def _scheme(
    folder: MarksFolder, pool: Pool, assignment: Assignment, copy: AssignmentCopy, students: int
) -> Scheme:
    """The points come from grading the solution, which also proves that grading works here."""
    if "proof" not in folder.cache:
        pool.start(students)
        try:
            folder.cache["proof"] = json.loads(pool.prove())
        except GraderFault as error:  # name the files that a person can edit
            raise GraderFault(
                f"{str(error).replace(str(assignment.folder), copy.source)}\n"
                "If `hwgrader verify` passes, a test may read a file that the marks folder does "
                "not copy: one outside the assignment's folder, or whose name starts with a dot."
            ) from None
    result = Result.from_dict(folder.cache.get("proof")["result"])
    return Scheme.of(assignment.title, result, assignment.written)


def _confinements(folder: MarksFolder, pool: Pool) -> list[str]:
    """Each confinement under which the cached results were made."""
    known = folder.cache.get("confinements", [folder.cache.get("proof")["confinement"]])
    if pool.proof and (current := json.loads(pool.proof)["confinement"]) not in known:
        known = folder.cache["confinements"] = [*known, current]
    return known


def _delete_unused_files(
    folder: MarksFolder, course: Course, copy: AssignmentCopy, students: list[Student]
) -> None:
    needed = {*course.downloads.kept_files(), *copy.files.values()}
    needed.add(folder.settings.get("roster", {}).get("kept"))
    needed.update(*(student.work.kept_files() for student in students if student.work))
    folder.delete_files_except(needed)


def _run(folder: MarksFolder, request: Request, workers: int) -> int:
    inputs = [path for path in (request.download, request.roster) if path]
    copy, notices = update_copy(folder, request.assignment, inputs)
    if folder.restored:
        notices.insert(0, f"The folder's records were restored from {BACKUP}.")
    with unpacked(folder, copy) as assignment:
        if request.forget is not None:
            erase_records(folder, request.forget, update_course(folder, Request(), assignment))
        _empty_outdated_cache(folder, copy, assignment)
        with contextlib.closing(Pool(assignment, workers)) as pool:
            if "proof" not in folder.cache:
                pool.start(1)  # it loads the tests while we read the download
            course = update_course(folder, request, assignment)
            course.notices[:0] = notices
            scheme = _scheme(folder, pool, assignment, copy, len(course.submitters))
            sheets = MarkerSheets(folder, course, scheme)
            students = gather_students(folder, course, scheme, assignment, sheets.adjustments)
            folder.save()

            sheets.write()
            print(printable(f"Students: {len(students)}. Layout: {course.system}."))
            faults = _grade(folder, pool, students)
            confinements = _confinements(folder, pool)
        reports = Reports(folder, assignment, course, scheme, faults, sheets.main)
        code = reports.write(students, confinements)
    if request.remove_download or is_forgetting(folder):
        _delete_unused_files(folder, course, copy, students)
    if is_forgetting(folder):
        print(printable("\n".join(finish_forgetting(folder))))
    return code


def grade_class(request: Request, out: Path, workers: int) -> int:
    """Return the exit code: 1 if the grader failed on anyone, else 0."""
    if request.download and out.resolve().is_relative_to(request.download.resolve()):
        raise InputError(f"--out must be outside {request.download}, or it would be a student")
    if request.forget is not None and (request.download or request.roster):
        raise InputError("give --forget in a run of its own, without a download or a roster")
    with open_folder(out) as folder:
        if folder.is_new and not request.download:
            raise InputError(f"{out} has no class in it yet: give a download")
        require_no_lost_policy(folder, request)
        migrate(folder)
        return _run(folder, request, workers)
