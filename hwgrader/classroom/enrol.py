"""Bring a run's download, roster and late policy into the marks folder, and list the class."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from hwgrader.assignment.folder import Assignment
from hwgrader.classroom.folder import MarksFolder
from hwgrader.classroom.lateness import Policy
from hwgrader.classroom.received import date_last_attempt, receive
from hwgrader.classroom.roster import Person, Roster, match, read_roster
from hwgrader.classroom.sheets import read_bytes
from hwgrader.errors import InputError
from hwgrader.intake.download import NO_SYSTEM, Download, open_download
from hwgrader.intake.submission import choose_files
from hwgrader.times import spelt


@dataclass(frozen=True)
class Request:
    """What this run was given. For the rest, the marks folder's memory holds."""

    download: Path | None = None
    roster: Path | None = None
    column: str | None = None
    policy: dict[str, Any] = field(default_factory=dict)  # the fields of Policy that change


@dataclass
class Course:
    system: str
    policy: Policy
    submitters: dict[str, str]  # their names, by id
    roster: Roster | None = None
    people: dict[str, Person] = field(default_factory=dict)  # by id in the gradebook
    doubts: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    @property
    def students(self) -> list[str]:
        return sorted({*self.submitters, *self.people, *self.doubts})

    def ids(self) -> Iterator[tuple[str, str]]:
        """Each id that a student goes by, with the one in the gradebook."""
        students = set(self.students)
        yield from zip(students, students)
        for student, person in self.people.items():
            yield from ((other, student) for other in person.ids if other not in students)


def claim(folder: MarksFolder, assignment: Assignment) -> None:
    """An assignment may be edited, and moved or retitled, but not swapped for another."""
    ours = {
        "title": assignment.title,
        "files": [*assignment.files],
        "folder": str(assignment.folder),
    }
    theirs = folder.settings.get("assignment", ours)
    named_alike = theirs["title"] == ours["title"] or theirs["folder"] == ours["folder"]
    if not (named_alike and set(theirs["files"]) & set(assignment.files)):
        raise InputError(
            f"{folder.path} holds the marks of another assignment, {theirs['title']} "
            f"({', '.join(theirs['files'])}): give that --assignment, or another --out"
        )
    folder.settings["assignment"] = ours


def _policy(folder: MarksFolder, changes: dict[str, Any]) -> Policy:
    stored = folder.settings.get("policy", {})
    times = {k: datetime.fromisoformat(v) for k, v in stored.items() if isinstance(v, str)}
    policy = replace(Policy(**stored | times), **changes)
    if policy.late_penalty and not policy.due:
        raise InputError("a late penalty needs --due; --late-penalty 0 takes it back")
    if policy.due and policy.cutoff and policy.cutoff < policy.due:
        raise InputError(f"the cutoff, {spelt(policy.cutoff)}, is before {spelt(policy.due)}")
    folder.settings["policy"] = {
        k: v.isoformat() if isinstance(v, datetime) else v for k, v in vars(policy).items()
    }
    return policy


def _roster(folder: MarksFolder, request: Request) -> Roster | None:
    stored = folder.settings.get("roster", {})
    if request.roster:
        data, name = read_bytes(request.roster), request.roster.name
    elif stored:
        data, name = folder.read(stored["kept"]), stored["name"]
    elif request.column:
        raise InputError("--column needs --roster")
    else:
        return None
    column = request.column or stored.get("column")
    roster = read_roster(data, str(request.roster or name), column)
    column = column or roster.item.name
    folder.settings["roster"] = {"name": name, "kept": folder.keep(name, data), "column": column}
    return roster


def _add(
    folder: MarksFolder, download: Download, path: Path, assignment: Assignment
) -> Iterator[str]:
    """Store a download, and yield what the marker should know of it."""
    system, members = folder.settings.get("system", NO_SYSTEM), download.members
    if download.system != system and NO_SYSTEM not in (system, download.system):
        raise InputError(f"{path} is from {download.system}, but {folder.path} is for {system}")
    if len(members) >= 5 and not any(choose_files(m.entries, assignment).sources for m in members):
        raise InputError(
            f"nobody in {path} sent {' or '.join(assignment.files)}: is it {assignment.title}'s "
            "download? --assignment chooses another"
        )
    folder.settings["system"] = download.system if system == NO_SYSTEM else system
    folder.settings["strays"] = sorted({*folder.settings.get("strays", []), *download.strays})
    delivery = folder.settings["deliveries"] = folder.settings.get("deliveries", 0) + 1
    source = str(path.resolve())
    if old := [
        m.student for m in members if not receive(folder, m, download.system, source, delivery)
    ]:
        yield f"{path.name} has an earlier attempt than the one graded for {', '.join(old)}."


def enrol(folder: MarksFolder, request: Request, assignment: Assignment) -> Course:
    policy, roster = _policy(folder, request.policy), _roster(folder, request)
    notices, delivered = [], set()
    if request.download:
        with open_download(request.download, assignment) as download:
            notices = list(_add(folder, download, request.download, assignment))
            delivered = {member.student for member in download.members}
    notices += [f"Belongs to nobody: {stray}" for stray in folder.settings.get("strays", [])]
    system = folder.settings.get("system")
    submitters = {student: folder.students.get(student)["name"] for student in folder.students}
    course = Course(system, policy, submitters, roster, notices=notices)
    if roster:
        if system not in (roster.system, NO_SYSTEM):
            raise InputError(f"the roster is from {roster.system}, but the download from {system}")
        by_name = system == "Brightspace"
        if by_name and not any(person.name for person in roster.people):
            raise InputError("Brightspace is matched by name: export the first and last names too")
        course.people, course.doubts = match(roster, submitters, by_name)
        for student, person in course.people.items():
            if person.time and student in submitters:
                fresh = bool(request.roster) and student in delivered
                date_last_attempt(folder, student, person.time, again=fresh)
    return course
