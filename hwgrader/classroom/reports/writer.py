"""Write everything that people read in a marks folder, and say what needs their attention."""

from __future__ import annotations

import contextlib
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hwgrader.assignment.folder import Assignment, read_all
from hwgrader.authoring.starter import starter_sources
from hwgrader.classroom.enrol import Course
from hwgrader.classroom.folder import MarksFolder, digest
from hwgrader.classroom.marks import FAULT, MARKED, Mark, Scheme, Student, assess
from hwgrader.classroom.received import open_job
from hwgrader.classroom.reports.gradebook import gradebook_csv
from hwgrader.classroom.reports.markup import link
from hwgrader.classroom.reports.pages import pair_page, student_page
from hwgrader.classroom.reports.summary import figure, summary_page
from hwgrader.classroom.reports.upload import hold_back, upload_files
from hwgrader.classroom.sheets import our_csv
from hwgrader.classroom.similarity import Pair, find_pairs
from hwgrader.errors import InputError
from hwgrader.output import counted, listed, printable
from hwgrader.result import Result

_NO_TIMES = {
    "Canvas": "Use Canvas's own late policy.",
    "Moodle": "Give --roster a fresh grading worksheet, in English, which has them.",
}


def file_stems(students: list[str]) -> dict[str, str]:
    """Name a file for each id: safe on any system, and distinct even where case is ignored."""
    uses = Counter(student.lower() for student in students)

    def stem(student: str) -> str:
        safe = re.sub(r"[^A-Za-z0-9_. -]|^[. -]", "_", student)[:60]
        reserved = re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?", safe)
        if safe and safe == student and uses[student.lower()] == 1 and not reserved:
            return safe
        return f"{safe.replace('.', '_')}~{digest(ascii(student).encode())[:10]}"

    return {student: stem(student) for student in students}


def _say(line: str) -> None:
    print(printable(line))


@dataclass
class Reports:
    folder: MarksFolder
    assignment: Assignment
    course: Course
    scheme: Scheme
    faults: dict[str, str]  # the grader's own, by job

    def _result(self, job: str) -> Result:
        if job in self.faults:
            return Result(grader_fault=self.faults[job])
        return Result.from_dict(self.folder.cache.get(job))

    def _sources(self, student: Student) -> dict[str, bytes]:
        return open_job(self.folder, student.work.job)[0] if student.work else {}

    def _mark(self, student: Student, stem: str, class_has_times: bool) -> Mark:
        mark, result = assess(student, self.scheme, self._result, class_has_times)
        if roster := self.course.roster:
            hold_back(mark, self.scheme, roster, self.course.doubts.get(student.id))
        if mark.feedback:
            self.folder.write(f"feedback/{stem}.txt", mark.feedback)
        page = student_page(mark, self.scheme, result, self._sources(student))
        self.folder.write(f"students/{stem}.html", page)
        return mark

    def _similar(self, marks: list[Mark], pages: dict[str, str]) -> dict[str, Pair]:
        graded = {m.student.id: m for m in marks if m.student.work and m.tested is not None}
        assignment = self.assignment
        paths = assignment.handout | assignment.solution
        given = [*read_all({name: path for name, path in paths.items() if path.is_file()}).values()]
        jobs = [(student, m.student.work and m.student.work.job) for student, m in graded.items()]
        key = "similar " + digest(ascii([jobs, given]).encode())
        if key not in self.folder.cache:
            with contextlib.suppress(InputError):  # then the students had no starter from us
                given += starter_sources(assignment).values()
            self.folder.cache[key] = find_pairs(
                list(graded),
                lambda student: (self._sources(graded[student].student), graded[student].oddities),
                [*given, *assignment.sources.values()],
                {name for names in assignment.defines.values() for name in names},
            )
        found = [Pair(**fields) for fields in self.folder.cache.get(key)]
        pairs = {f"similar/{number}.html": pair for number, pair in enumerate(found, 1)}
        for path, pair in pairs.items():
            links = [link(f"../{pages[student]}", student) for student in pair.students]
            sources = [self._sources(graded[student].student) for student in pair.students]
            self.folder.write(path, pair_page(pair, links, sources))
        rows = [(*pair.students, pair.evidence, path) for path, pair in pairs.items()]
        self.folder.write("similar.csv", our_csv(["student", "other", "evidence", "page"], rows))
        return pairs

    def _moved(self, marks: list[Mark]) -> Iterator[str]:
        """Compare with the last run that finished."""
        before = self.folder.settings.get("marks")
        self.folder.settings["marks"] = {m.student.id: [m.total, m.tested] for m in marks}
        for mark in marks if before is not None else []:
            student, (total, tested) = mark.student, before.get(mark.student.id, [None, None])
            if mark.total != total:
                yield f"  {student.id}: {figure(total)} -> {figure(mark.total)}"
            elif mark.tested != tested and student.decisions.reasons:
                moved = f"the tests went from {figure(tested)} to {figure(mark.tested)}"
                yield f"  {student.id}: still {figure(total)} by hand, but {moved}"

    def _facts(self, marks: list[Mark], walls: list[str]) -> list[str]:
        statuses = Counter(mark.status for mark in marks).most_common()
        facts = [", ".join(f"{status}: {count}" for status, count in statuses).capitalize() + "."]
        if (late := sum(mark.late for mark in marks)) or str(self.course.policy):
            facts.append(f"Late: {late} ({str(self.course.policy) or 'no penalty'}).")
        if roster := self.course.roster:
            ready = counted(sum(mark.status == MARKED for mark in marks), "mark")
            target = f'"{roster.item.name}" in {roster.system}, out of {roster.maximum:g}'
            facts.append(f"To upload: {ready} for {target}.")
        return facts + [f"Confinement: {wall.removesuffix('.')}." for wall in walls]

    def write(self, students: list[Student], walls: list[str]) -> int:
        """Return the exit code: 1 if the grader's fault left anyone without a mark, else 0."""
        folder, course, notices = self.folder, self.course, self.course.notices
        stems = file_stems([student.id for student in students])
        pages = {student: f"students/{stem}.html" for student, stem in stems.items()}
        has_times = any(a.time for s in students if s.work for a in s.work.attempts)
        if str(course.policy) and not has_times:
            advice = _NO_TIMES.get(course.system, "")
            said = "The download has no times, so the late policy was applied to nobody."
            notices.insert(0, f"{said} {advice}".strip())
        written = ["gradebook.csv", "feedback/", "similar.csv"]
        with folder.reporting():
            marks = [self._mark(student, stems[student.id], has_times) for student in students]
            folder.write("gradebook.csv", gradebook_csv(self.scheme, marks))
            if course.roster:
                is_xls = Path(folder.settings.get("roster")["name"]).suffix.lower() == ".xls"
                suffix = ".xls" if is_xls else ".csv"
                for name, content in upload_files(
                    course.roster, suffix, marks, self.scheme.maximum
                ):
                    folder.write(name, content)
                    written.append(name)
            pairs, facts = self._similar(marks, pages), self._facts(marks, walls)
            about = [f"Students: {len(marks)}. Layout: {course.system}. {facts[0]}", *facts[1:]]
            folder.write(
                "summary.html", summary_page(self.scheme, marks, pages, pairs, about, notices)
            )
            rerun = folder.settings.get("marks") is not None
            moved = list(self._moved(marks))

        for line in [*facts, *notices, *(f"{s}: {doubt}." for s, doubt in course.doubts.items())]:
            _say(line)
        if rerun:
            _say("\n".join(["Marks that moved:", *moved]) if moved else "No mark moved.")
        if folder.set_aside:
            names = listed(folder.set_aside)
            _say(f"Moved {names} to {folder.shelf}. Changes that last go in adjustments.csv.")
        _say(f"Wrote {', '.join(written)} in {folder.path}.")
        looks = sum(bool(mark.looks) for mark in marks)
        _say(f"To look at by hand: {looks}, and {counted(len(pairs), 'similar pair')}.")
        _say(f"Open {folder.path / 'summary.html'}")
        if faults := sum(mark.status == FAULT for mark in marks):
            print(
                f"The grader failed on {faults}, who have no mark: see their notes.",
                file=sys.stderr,
            )
        return int(faults > 0)
