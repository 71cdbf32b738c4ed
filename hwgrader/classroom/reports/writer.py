"""Write everything that people read in a marks folder, and say what needs their attention."""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from hwgrader.assignment.folder import Assignment
from hwgrader.classroom.assessment import assess, settle_what_was_seen
from hwgrader.classroom.course import Course
from hwgrader.classroom.existing_marks import ExistingMarks
from hwgrader.classroom.folder import MarksFolder, digest_of
from hwgrader.classroom.marks import Mark, Status
from hwgrader.classroom.reports.feedback import student_feedback
from hwgrader.classroom.reports.feedback_zip import feedback_zip
from hwgrader.classroom.reports.files import ReportFiles, file_stems, writing_reports
from hwgrader.classroom.reports.gradebook import gradebook_csv
from hwgrader.classroom.reports.moves import moved_marks
from hwgrader.classroom.reports.next_steps import next_steps
from hwgrader.classroom.reports.similar import write_similar
from hwgrader.classroom.reports.site import Site
from hwgrader.classroom.reports.student_page import student_page
from hwgrader.classroom.reports.summary import headline, summary_page
from hwgrader.classroom.reports.upload import marks_file
from hwgrader.classroom.scheme import Scheme
from hwgrader.classroom.seen import graded_digest
from hwgrader.classroom.sheets import Sheet, csv_bytes
from hwgrader.classroom.similarity import Pair
from hwgrader.classroom.student import Student
from hwgrader.classroom.work import open_job
from hwgrader.intake.systems import System
from hwgrader.output import counted, listed, printable
from hwgrader.result import Result

MOVES_SHOWN = 20
_NO_TIMES = {
    System.CANVAS: "Use Canvas's own late policy.",
    System.MOODLE: "Give --roster a fresh grading worksheet, in English, which has them.",
}


def _say(line: str) -> None:
    print(printable(line))


def _has_remarks(result: Result) -> bool:
    """A page needs no other result, and those of a large class would fill the memory."""
    if any(file.fault or file.slips for file in result.files):
        return True
    return any(function.faults or function.advice for function in result.functions)


@dataclass
class Reports:
    folder: MarksFolder
    assignment: Assignment
    course: Course
    scheme: Scheme
    faults: dict[str, str]  # the grader's own, by job
    sheet: Sheet | None  # adjustments.csv

    def _result(self, job: str) -> Result:
        if job in self.faults:
            return Result(grader_fault=self.faults[job])
        return Result.from_dict(self.folder.cache.get(job))

    def _assess(self, students: list[Student]) -> tuple[list[Mark], list[Result | None]]:
        results = []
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
            settle_what_was_seen(mark, scheme)
            mark.feedback = student_feedback(mark, scheme, result, course.roster)
            marks.append(mark)
            results.append(result if result and _has_remarks(result) else None)
        return marks, results

    def _write_students(
        self,
        files: ReportFiles,
        site: Site,
        marks: list[Mark],
        results: list[Result | None],
        pairs: dict[str, Pair],
    ) -> None:
        pairs_of: dict[str, dict[str, Pair]] = defaultdict(dict)
        for path, pair in pairs.items():
            for id_ in pair.students:
                pairs_of[id_][path] = pair
        for mark, result in zip(marks, results):
            id_, work = mark.student.id, mark.student.work
            if mark.feedback:
                files.write(f"feedback/{site.stems[id_]}.txt", mark.feedback)
            sources = open_job(self.folder, work.job)[0] if work else {}
            files.write(site.page_of(id_), student_page(site, mark, result, sources, pairs_of[id_]))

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

    def _report_moves(self, files: ReportFiles, marks: list[Mark]) -> list[str]:
        """Return the lines for the terminal. If they are many, all go into a file."""
        if not (reported := self.folder.reported.as_dict()):
            return []
        if not (moves := list(moved_marks(reported, marks))):
            return ["No mark moved."]
        lines = ["Marks that moved:", *(f"  {move}" for move in moves[:MOVES_SHOWN])]
        if rest := moves[MOVES_SHOWN:]:
            files.write("moved.csv", csv_bytes(["student", "old", "new", "note"], moves))
            lines.append(f"  and {len(rest)} more: all are in {self.folder.path / 'moved.csv'}")
        return lines

    def _record(self, marks: list[Mark]) -> None:
        """Record what these reports show, which is what the next decisions are about."""
        self.folder.reported.clear()
        for mark in marks:
            student, concerns = mark.student, [digest_of(text) for text in mark.concerns]
            attempts = student.own_work.attempts if student.own_work else []
            self.folder.reported[student.id] = {
                "total": mark.total,
                "tested": mark.tested,
                "seen": replace(student.seen_now, other_mark=mark.other_mark, concerns=concerns),
                "attempts": [graded_digest(a.job) if a.job else None for a in attempts],
            }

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
        by_id = {student.id: student for student in students}
        site = Site(folder.path, self.scheme, course.roster, self.sheet, by_id, stems)
        with writing_reports(folder) as files:
            marks, results = self._assess(students)
            pairs = write_similar(files, folder, self.assignment, marks, site)
            self._write_students(files, site, marks, results, pairs)
            files.write("gradebook.csv", gradebook_csv(self.scheme, marks))
            uploads, without_feedback = self._write_upload(files, marks)
            upload, maximum = "".join(uploads[:1]), self.scheme.maximum
            steps = list(next_steps(course, marks, maximum, upload, without_feedback))
            facts = self._facts(marks, confinements)
            about = [f"Students: {len(marks)}. Layout: {course.system}. {facts[0]}", *facts[1:]]
            summary = summary_page(site, marks, pairs, about, course.notices)
            files.write("summary.html", summary)
            moved = self._report_moves(files, marks)
            self._record(marks)

        doubts = [f"{student}: {doubt}." for student, doubt in course.roster_doubts.items()]
        for line in [*facts, *course.notices, *doubts, *moved]:
            _say(line)
        if files.moved:
            where = f"{listed(files.moved)} to {files.earlier_folder}"
            _say(f"Moved {where}. Changes that last go in adjustments.csv.")
        written = ["gradebook.csv", "feedback/", "similar.csv", *uploads]
        _say(f"Wrote {', '.join(written)} in {folder.path}.")
        _say(" ".join(headline(marks, bool(course.roster))))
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
