"""Models of the four course systems: what each downloads and exports, and how it imports.

The import rules of Canvas and Moodle are restated from their source: lib/gradebook_importer.rb and
`infer_comment_context_from_filename`; mod/assign/feedback/offline and mod/assign/feedback/file.
Those of Blackboard and Brightspace follow docs/uploads.md.
"""

from __future__ import annotations

import csv
import html
import io
import re
import zipfile
from dataclasses import dataclass, field
from datetime import datetime, timedelta

MAXIMUM = 20


@dataclass
class Learner:
    number: int
    username: str
    first: str
    last: str
    attempts: list = field(default_factory=list)  # each a time and a source, oldest first
    grade: float | None = None
    graded_at: datetime | None = None
    feedback: str = ""

    def sent_by(self, now):
        return [attempt for attempt in self.attempts if attempt[0] <= now]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def read_csv(path):
    return list(csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")))


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


class CourseSystem:
    keeps_earlier_attempts = True
    has_times = True

    def __init__(self, learners):
        self.learners = learners
        self.clock = datetime(2027, 3, 1, 9)

    def id_of(self, learner):
        return str(learner.number)

    def in_download(self, learner, now):
        sent = learner.sent_by(now)
        return sent if self.keeps_earlier_attempts else sent[-1:]

    def set_grade(self, learner, grade):
        self.clock += timedelta(minutes=5)
        learner.grade, learner.graded_at = grade, self.clock

    def shown(self, learner):
        return "" if learner.grade is None else f"{learner.grade:.2f}"

    def numbered(self, number):
        return next(learner for learner in self.learners if learner.number == int(number))


class Blackboard(CourseSystem):
    def id_of(self, learner):
        return learner.username

    def files(self, learner, time, source):
        stem = f"Toy_{learner.username}_intento_{time:%Y-%m-%d-%H-%M-%S}"
        receipt = f"Nombre: {learner.first} {learner.last} ({learner.username})\n"
        return {f"{stem}_ridge.py": source, f"{stem}.txt": receipt}

    def export(self, now):
        header = ["Last Name", "First Name", "Username", f"Toy [Total Pts: {MAXIMUM} Score] |7"]
        rows = [[x.last, x.first, x.username, self.shown(x)] for x in self.learners]
        return as_csv([header, *rows])

    def upload(self, folder):
        header, *rows = read_csv(folder / "upload.csv")
        (column,) = (i for i, cell in enumerate(header) if cell.endswith("|7"))
        for row in rows:
            (learner,) = (x for x in self.learners if x.username == row[header.index("Username")])
            self.set_grade(learner, float(row[column]))
            text = row[header.index("Feedback to Learner")].replace("<br>", "\n")
            learner.feedback = html.unescape(re.sub("</?pre>", "", text)) + "\n"


class Canvas(CourseSystem):
    keeps_earlier_attempts = has_times = False

    def attachment(self, learner, time):
        return int(f"{time:%m%d%H%M}{learner.number}")

    def files(self, learner, time, source):
        name = f"{learner.last}{learner.first}".lower()
        return {f"{name}_{learner.number}_{self.attachment(learner, time)}_ridge.py": source}

    def export(self, now):
        header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
        rows = [
            [*header, "Quiz (4)", "Toy (5)", "Current Score"],
            [*[""] * 6, "Manual Posting", ""],
        ]
        rows.append(["    Points Possible", *[""] * 4, "5.00", f"{MAXIMUM}.00", "(read only)"])
        for x in self.learners:
            rows.append(
                [f"{x.last}, {x.first}", x.number, "", x.username, "S", 3, self.shown(x), 9]
            )
        return as_csv(rows)

    def upload(self, folder):
        header, *rows = read_csv(folder / "upload.csv")
        assert "Student" in header[0] and "ID" in header[1]
        identity = 5 if header[2:4] == ["SIS User ID", "SIS Login ID"] else 3
        assert header[identity - 1] == "Section"
        # Any other column would make a new assignment, or overwrite that one's marks.
        assert [re.search(r"\((\d+)\)$", cell)[1] for cell in header[identity:]] == ["5"]
        for row in rows:
            if "Points Possible" in row[0]:
                assert float(row[identity]) == MAXIMUM  # or the import would change it
            elif not all(re.fullmatch(r"\s*(Manual Posting)?", cell) for cell in row):
                self.set_grade(self.numbered(row[1]), float(row[identity]))
        for name, text in read_zip(folder / "feedback.zip").items():
            user, attachment = [piece for piece in name.split("_") if piece.isdigit()][:2]
            learner = self.numbered(user)
            if int(attachment) == self.attachment(learner, learner.attempts[-1][0]):
                learner.feedback = text


class Moodle(CourseSystem):
    keeps_earlier_attempts = False
    DATE = "%A, %d %B %Y, %I:%M %p"

    def files(self, learner, time, source):
        folder = f"{learner.first} {learner.last}_{learner.number}_assignsubmission_file"
        return {f"{folder}/ridge.py": source}

    def export(self, now):
        header = "Identifier,Full name,Status,Grade,Maximum grade,Last modified (submission)"
        rows = [[*header.split(","), "Last modified (grade)", "Feedback comments"]]
        for x in self.learners:
            status, sent = "No submission", "-"
            if attempts := x.sent_by(now):
                status, sent = "Submitted for grading", attempts[-1][0].strftime(self.DATE)
            graded = x.graded_at.strftime(self.DATE) if x.graded_at else "-"
            who = f"Participant {x.number}", f"{x.first} {x.last}"
            rows.append([*who, status, self.shown(x), f"{MAXIMUM}.00", sent, graded, "Well done"])
        return as_csv(rows)

    def upload(self, folder):
        self.upload_worksheet(folder)
        self.upload_feedback(folder)

    def upload_worksheet(self, folder):
        header, *rows = read_csv(folder / "upload.csv")
        columns = [header.index(name) for name in ("Identifier", "Grade", "Last modified (grade)")]
        assert "Feedback comments" not in header  # it would replace the comment in Moodle
        for identifier, grade, modified in ([row[i] for i in columns] for row in rows):
            learner = self.numbered(identifier[len("Participant ") :])
            exported = datetime.min if modified == "-" else datetime.strptime(modified, self.DATE)
            stale = learner.graded_at and learner.graded_at > exported + timedelta(seconds=60)
            if grade and 0 <= float(grade) <= MAXIMUM and not stale:
                self.set_grade(learner, float(grade))

    def upload_feedback(self, folder):
        for name, text in read_zip(folder / "feedback.zip").items():
            _, number, kind, plugin, file = name.split("_", 4)
            assert (kind, plugin, file) == ("assignsubmission", "file", "/feedback.txt")
            learner = self.numbered(number)
            learner.feedback = text
            self.set_grade(learner, learner.grade)  # the feedback belongs to a grade record


class Brightspace(CourseSystem):
    def files(self, learner, time, source):
        sent = f"{time:%b} {time.day}, {time:%Y} {int(f'{time:%I%M}')} {time:%p}"
        name = f"{learner.last} {learner.first} 800{learner.number}"
        return {f"{learner.number}-9 - {name}- {sent}/ridge.py": source}

    def export(self, now):
        item = f"Toy Points Grade <Numeric MaxPoints:{MAXIMUM}>"
        rows = [
            ["OrgDefinedId", "Username", "Last Name", "First Name", item, "End-of-Line Indicator"]
        ]
        for x in self.learners:
            rows.append([f"#800{x.number}", f"#{x.username}", x.last, x.first, self.shown(x), "#"])
        return as_csv(rows)

    def upload(self, folder):
        header, *rows = read_csv(folder / "upload.csv")
        assert (header[0], header[-1], len(header)) == ("OrgDefinedId", "End-of-Line Indicator", 6)
        for row in rows:
            self.set_grade(self.numbered(row[0].removeprefix("#800")), float(row[4]))
        for name, text in read_zip(folder / "feedback.zip").items():
            self.numbered(name.partition("-")[0]).feedback = text
