"""Write everything that people read in a marks folder, and say what needs their attention."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hwgrader.assignment.folder import Assignment
from hwgrader.classroom.assessment import assess
from hwgrader.classroom.course import Course
from hwgrader.classroom.decisions import Seen, last_reported
from hwgrader.classroom.existing_marks import ExistingMarks
from hwgrader.classroom.folder import MarksFolder, digest
from hwgrader.classroom.marks import Mark, Status
from hwgrader.classroom.reports.feedback import student_feedback
from hwgrader.classroom.reports.feedback_zip import feedback_zip
from hwgrader.classroom.reports.files import ReportFiles, writing_reports
from hwgrader.classroom.reports.gradebook import gradebook_csv
from hwgrader.classroom.reports.next_steps import next_steps
from hwgrader.classroom.reports.pages import student_page
from hwgrader.classroom.reports.similar import write_similar
from hwgrader.classroom.reports.summary import figure, summary_page
from hwgrader.classroom.reports.upload import marks_file
from hwgrader.classroom.student import Scheme, Student
from hwgrader.classroom.work import open_job
from hwgrader.intake.systems import System
from hwgrader.output import counted, listed, printable
from hwgrader.result import Result

_NO_TIMES = {
    System.CANVAS: "Use Canvas's own late policy.",
    System.MOODLE: "Give --roster a fresh grading worksheet, in English, which has them.",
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

    def _write_students(
        self, files: ReportFiles, students: list[Student], stems: dict[str, str]
    ) -> list[Mark]:
        """Work out each mark, and write the student's feedback and page."""
        course, scheme, marks = self.course, self.scheme, []
        existing = ExistingMarks(self.folder, course.roster, scheme) if course.roster else None
        has_times = any(a.time for s in students if s.work for a in s.work.attempts)
        if str(course.policy) and not has_times:
            said = "The download has no times, so the late policy was applied to nobody."
            course.notices.insert(0, f"{said} {_NO_TIMES.get(course.system, '')}".strip())
        for student in students:
            mark, result = assess(student, scheme, self._result, has_times)
            if existing:
                existing.review(mark, course.roster_doubts.get(student.id))
            mark.feedback = student_feedback(mark, scheme, result)
            if mark.feedback:
                files.write(f"feedback/{stems[student.id]}.txt", mark.feedback)
            sources = open_job(self.folder, student.work.job)[0] if student.work else {}
            page = student_page(mark, scheme, result, sources)
            files.write(f"students/{stems[student.id]}.html", page)
            marks.append(mark)
        return marks

    def _write_upload(self, files: ReportFiles, marks: list[Mark]) -> tuple[list[str], list[str]]:
        """Return the names of the files, and the students who are not in feedback.zip."""
        if not (roster := self.course.roster):
            return [], []
        self.folder.commit()  # a mark is recorded as ours before anyone can upload it
        is_xls = Path(self.folder.settings.get("roster")["name"]).suffix.lower() == ".xls"
        name = "upload.xls" if is_xls else "upload.csv"
        ready = [mark for mark in marks if mark.status is Status.MARKED]
        files.write(name, marks_file(roster, ready, self.scheme.maximum))
        if roster.system is System.BLACKBOARD:
            return [name], []
        content, left_out = feedback_zip(roster.system, ready)
        files.write("feedback.zip", content)
        return [name, "feedback.zip"], left_out

    def _moved(self, marks: list[Mark]) -> Iterator[str]:
        """Compare with the last run that finished."""
        if not (reported := self.folder.reported.as_dict()):
            return
        lines = []
        for mark in marks:
            student, now = mark.student, figure(mark.total)
            last = last_reported(reported, student.ids) or {"total": None, "tested": None}
            if mark.total != last["total"]:
                lines.append(f"  {student.id}: {figure(last['total'])} -> {now}")
            elif mark.tested != last["tested"] and student.decisions.rows:
                tests = f"the tests went from {figure(last['tested'])} to {figure(mark.tested)}"
                lines.append(f"  {student.id}: still {now} by hand, but {tests}")
        listed_now = {id_ for mark in marks for id_ in mark.student.ids}
        for id_, last in reported.items():
            if id_ not in listed_now and last["total"] is not None:
                lines.append(f"  {id_}: {figure(last['total'])} -> no longer in the class")
        yield "Marks that moved:" if lines else "No mark moved."
        yield from lines

    def _record(self, marks: list[Mark]) -> None:
        """Record what these reports show, which is what the next decisions are about."""
        self.folder.reported.clear()
        for mark in marks:
            seen = Seen.of(mark.student.work, mark.other_mark)
            record = {"total": mark.total, "tested": mark.tested, "seen": seen}
            self.folder.reported[mark.student.id] = record

    def _facts(self, marks: list[Mark], confinements: list[str]) -> list[str]:
        statuses = Counter(mark.status.value for mark in marks).most_common()
        counts = ", ".join(f"{status}: {count}" for status, count in statuses)
        facts = [f"{counts.capitalize() or 'No marks'}.", f"Downloads: {self.course.downloads}."]
        if (late := sum(mark.late for mark in marks)) or str(self.course.policy):
            facts.append(f"Late: {late} ({str(self.course.policy) or 'no penalty'}).")
        if roster := self.course.roster:
            ready = counted(sum(mark.status is Status.MARKED for mark in marks), "mark")
            target = f'"{roster.item.name}" in {roster.system}, out of {roster.maximum:g}'
            facts.append(f"To upload: {ready} for {target}.")
        return facts + [f"Confinement: {text.removesuffix('.')}." for text in confinements]

    def write(self, students: list[Student], confinements: list[str]) -> int:
        """Return the exit code: 1 if the grader's fault left anyone without a mark, else 0."""
        folder, course = self.folder, self.course
        stems = file_stems([student.id for student in students])
        pages = {student: f"students/{stem}.html" for student, stem in stems.items()}
        with writing_reports(folder) as files:
            marks = self._write_students(files, students, stems)
            files.write("gradebook.csv", gradebook_csv(self.scheme, marks))
            uploads, without_feedback = self._write_upload(files, marks)
            steps = list(next_steps(course, marks, "".join(uploads[:1]), without_feedback))
            pairs = write_similar(files, folder, self.assignment, marks, pages)
            facts = self._facts(marks, confinements)
            about = [f"Students: {len(marks)}. Layout: {course.system}. {facts[0]}", *facts[1:]]
            summary = summary_page(self.scheme, marks, pages, pairs, about, course.notices)
            files.write("summary.html", summary)
            moved = list(self._moved(marks))
            self._record(marks)

        doubts = [f"{student}: {doubt}." for student, doubt in course.roster_doubts.items()]
        for line in [*facts, *course.notices, *doubts, *moved]:
            _say(line)
        if files.moved:
            where = f"{listed(files.moved)} to {files.earlier_folder}"
            _say(f"Moved {where}. Changes that last go in adjustments.csv.")
        written = ["gradebook.csv", "feedback/", "similar.csv", *uploads]
        _say(f"Wrote {', '.join(written)} in {folder.path}.")
        looks = sum(bool(mark.looks) for mark in marks)
        _say(f"To look at by hand: {looks}, and {counted(len(pairs), 'similar pair')}.")
        _say(f"Open {folder.path / 'summary.html'}")
        if steps:
            _say("Next:")
        for number, step in enumerate(steps, 1):
            _say(f"  {number}. {step}")
        if faults := sum(mark.status is Status.FAULT for mark in marks):
            message = f"The grader failed on {faults}, who have no mark: see their notes."
            print(message, file=sys.stderr)
        return 1 if faults else 0
