"""The `class` command: take in what is new, grade what changed, and write the reports."""

from __future__ import annotations

import contextlib
import json
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from hwgrader.assignment.folder import Assignment
from hwgrader.classroom import adjustments
from hwgrader.classroom.enrol import Course, Request, claim, enrol
from hwgrader.classroom.folder import MarksFolder, digest, open_folder
from hwgrader.classroom.marks import Scheme, Student
from hwgrader.classroom.pool import Pool
from hwgrader.classroom.received import open_job, work_of
from hwgrader.classroom.reports.writer import Reports
from hwgrader.errors import InputError
from hwgrader.output import printable, write_whole
from hwgrader.result import Result


def _engine(assignment: Assignment) -> str:
    """A digest of all that can change a result, the work apart."""
    code = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    # Installing a package rewrites its files. Asking for its version would take far longer.
    packages = [name.partition(".")[0] for name in ("numpy", "pytest", *assignment.packages)]
    files = [spec.origin for spec in map(find_spec, packages) if spec and spec.has_location]
    installed = [Path(file).stat().st_mtime for file in files if file]
    rest = ascii([assignment.fingerprint, sys.version, installed]).encode()
    return digest(b"\0".join([*code, rest]))


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        print(f"\rGraded {done} of {total}", end="\n" * (done == total), file=sys.stderr)
    elif done * 10 // total > (done - 1) * 10 // total:
        print(f"Graded {done} of {total}", file=sys.stderr)


def _jobs(student: Student) -> set[str]:
    work = student.work
    return {work.job, *(attempt.job for attempt in work.attempts)} - {""} if work else set()


def _grade(folder: MarksFolder, pool: Pool, students: list[Student]) -> dict[str, str]:
    """Remember the result of each new job. Return the grader's faults, which are not remembered."""
    needed = [{job for job in _jobs(student) if job not in folder.cache} for student in students]
    needed, faults, saved = [jobs for jobs in needed if jobs], {}, time.monotonic()
    print(f"To grade: {len(needed)}.", flush=True)
    waiting: dict[str, list[set[str]]] = {}
    for jobs in needed:
        for job in sorted(jobs):
            waiting.setdefault(job, []).append(jobs)
    done = 0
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
                folder.save()
                saved = time.monotonic()
    finally:
        folder.save()
    return faults


def _students(
    folder: MarksFolder, course: Course, scheme: Scheme, assignment: Assignment
) -> list[Student]:
    path, parts = folder.path / adjustments.FILE, (scheme.functions, scheme.written)
    decided, notices = adjustments.read_adjustments(path, course.ids(), *parts, course.policy.due)
    course.notices += notices
    students = []
    for student in course.students:
        decisions = decided.get(student, adjustments.Decisions())
        policy, person = course.policy.extended(decisions.due), course.people.get(student)
        sent = student in course.submitters
        work = work_of(folder, student, assignment, policy.last_moment) if sent else None
        name = (person and person.name) or course.submitters.get(student, "")
        students.append(Student(student, name, work, person, decisions, policy))
    return students


def grade_class(assignment: Assignment, request: Request, out: Path, workers: int) -> int:
    """Return the exit code: 1 if the grader failed on anyone, else 0."""
    if request.download and out.resolve().is_relative_to(request.download.resolve()):
        raise InputError(f"--out must be outside {request.download}, or it would be a student")
    with open_folder(out) as folder:
        if folder.is_new and not request.download:
            raise InputError(f"{out} has no class in it yet: give a download")
        claim(folder, assignment)
        if folder.settings.get("engine") != (engine := _engine(assignment)):
            folder.settings["engine"] = engine
            folder.cache.clear()
        with contextlib.closing(Pool(assignment, workers)) as pool:
            if "proof" not in folder.cache:
                pool.start(1)  # it loads the tests while we read the download
            course = enrol(folder, request, assignment)
            if "proof" not in folder.cache:
                pool.start(len(course.submitters))
                folder.cache["proof"] = json.loads(pool.prove())
            proof = folder.cache.get("proof")
            points = {f.name: f.points for f in Result.from_dict(proof["result"]).functions}
            scheme = Scheme(assignment.title, points, assignment.written)
            students = _students(folder, course, scheme, assignment)
            folder.save()

            if not (out / adjustments.FILE).exists():
                template = adjustments.template(course.submitters, scheme.written)
                write_whole(out / adjustments.FILE, template)
            print(printable(f"Students: {len(students)}. Layout: {course.system}."))
            faults = _grade(folder, pool, students)
            walls = folder.cache.get("walls", [proof["wall"]])
            if pool.proof and (wall := json.loads(pool.proof)["wall"]) not in walls:
                walls = folder.cache["walls"] = [*walls, wall]
        return Reports(folder, assignment, course, scheme, faults).write(students, walls)
