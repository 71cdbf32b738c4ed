"""Bring a run's download, roster and late policy into the marks folder, and list the class."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hwgrader.assignment.folder import Assignment
from hwgrader.classroom.attempts import History, deliveries_of, history_of
from hwgrader.classroom.downloads import Downloads
from hwgrader.classroom.folder import STATE, MarksFolder
from hwgrader.classroom.identity import Submitter, group_senders, match_roster
from hwgrader.classroom.lateness import Policy
from hwgrader.classroom.roster import Person, Roster, read_roster
from hwgrader.classroom.sheets import read_bytes
from hwgrader.classroom.worksheet_times import record_time
from hwgrader.errors import InputError
from hwgrader.intake.download import open_download
from hwgrader.intake.submission import choose_files
from hwgrader.intake.systems import System
from hwgrader.output import listed

# With fewer students, a download in which nobody sent the files may still be the right one.
_ENOUGH_TO_REFUSE = 5


@dataclass(frozen=True)
class Request:
    """What this run was given. For the rest, what the marks folder stores holds."""

    assignment: Assignment | None = None
    download: Path | None = None
    roster: Path | None = None
    column: str | None = None
    policy: dict[str, Any] = field(default_factory=dict)  # the fields of Policy that change
    remove_download: str | None = None
    forget: str | None = None


@dataclass
class Course:
    downloads: Downloads
    policy: Policy
    roster: Roster | None
    roster_is_fresh: bool  # whether this run was given it
    submitters: dict[str, Submitter]  # these and the rest by id in the gradebook
    histories: dict[str, History] = field(default_factory=dict)
    people: dict[str, Person] = field(default_factory=dict)
    roster_doubts: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    @property
    def system(self) -> System:
        return self.downloads.system

    @property
    def students(self) -> list[str]:
        return sorted({*self.submitters, *self.people, *self.roster_doubts})

    def ids(self) -> dict[str, list[str]]:
        """Each id that a student goes by, the one in the gradebook first."""
        ids = {student: [student] for student in self.students}
        for student, person in self.people.items():
            ids[student] += [other for other in person.ids if other not in ids]
        return ids


def require_no_lost_policy(folder: MarksFolder, request: Request) -> None:
    """Reports with no stored state beside them may have been made with a late policy."""
    summary = folder.path / "summary.html"
    if not folder.is_new or not summary.is_file() or {"due", "cutoff"} & request.policy.keys():
        return
    text = summary.read_bytes().decode(errors="replace")
    if found := re.search(r"Late: \d+ \(((?:due|nothing graded) [^)<]*)\)", text):
        raise InputError(
            f"{folder.path / STATE} has been emptied, and held this late policy: {found[1]}. "
            "Give the policy again, or `--due none`, and the roster too"
        )


def stored_roster(folder: MarksFolder, column: str | None = None) -> Roster | None:
    if not (stored := folder.settings.get("roster")):
        return None
    return read_roster(folder.read(stored["kept"]), stored["name"], column or stored["column"])


def _update_roster(folder: MarksFolder, request: Request) -> Roster | None:
    stored = folder.settings.get("roster", {})
    column = request.column or stored.get("column")
    if request.roster:
        data, name = read_bytes(request.roster), request.roster.name
        roster: Roster | None = read_roster(data, str(request.roster), column)
        stored = {"name": name, "kept": folder.keep(name, data)}
    else:
        roster = stored_roster(folder, column)
    if roster:
        folder.settings["roster"] = stored | {"column": column or roster.item.name}
    elif request.column:
        raise InputError("--column needs --roster")
    return roster


def _update_policy(folder: MarksFolder, changes: dict[str, Any]) -> Policy:
    policy = replace(Policy.from_dict(folder.settings.get("policy", {})), **changes)
    policy.check()
    folder.settings["policy"] = policy.as_dict()
    return policy


def _add_download(downloads: Downloads, path: Path, assignment: Assignment) -> int:
    with open_download(path, assignment) as download:
        systems, members = {download.system, downloads.system} - {System.NONE}, download.members
        if len(systems) > 1:
            raise InputError(
                f"{path} is from {download.system}, but this marks folder is for {downloads.system}"
            )
        if len(members) >= _ENOUGH_TO_REFUSE and not any(
            choose_files(member.entries, assignment).sources for member in members
        ):
            raise InputError(
                f"nobody in {path} sent {' or '.join(assignment.files)}: is it "
                f"{assignment.title}'s download? --assignment chooses another"
            )
        return downloads.add(download, path.resolve().name)


def _record_worksheet_times(course: Course, given_with: int | None) -> None:
    for student, submitter in course.submitters.items():
        deliveries = deliveries_of(submitter.senders, System.MOODLE)
        if student in course.people and record_time(deliveries, course.people[student], given_with):
            for sender in submitter.senders:
                course.downloads.save_sender(sender)


def _outdated_in(course: Course, number: int) -> Iterator[str]:
    """The students for whom a download lacks their latest files."""
    for student, submitter in sorted(course.submitters.items()):
        deliveries = (d for s in submitter.senders for d in s.deliveries if d.download == number)
        held = {file.kept for delivery in deliveries for file in delivery.files}
        groups = course.histories[student].groups
        if held and len(groups) > 1 and not groups[-1].kept <= held:
            yield student


def update_course(folder: MarksFolder, request: Request, assignment: Assignment) -> Course:
    policy, roster = _update_policy(folder, request.policy), _update_roster(folder, request)
    downloads, notices, number = Downloads(folder), [], None
    if request.remove_download:
        removed = downloads.remove(request.remove_download)
        notices.append(f"Removed download {removed.number}, {removed.name}.")
    if request.download:
        number = _add_download(downloads, request.download, assignment)
    if roster and downloads.system not in (roster.system, System.NONE):
        raise InputError(
            f"the roster is from {roster.system}, but the download from {downloads.system}"
        )

    submitters = group_senders(downloads.senders.values(), roster)
    course = Course(downloads, policy, roster, bool(request.roster), submitters, notices=notices)
    if roster:
        course.people, course.roster_doubts = match_roster(roster, submitters)
    if request.roster:  # a stored worksheet may be older than the download
        _record_worksheet_times(course, number)
    for student, submitter in submitters.items():
        course.histories[student] = history_of(submitter.senders, downloads.by_number, folder)
    if request.download and number and (outdated := list(_outdated_in(course, number))):
        name = request.download.resolve().name
        notices.append(f"{name} has an earlier attempt than the latest for {listed(outdated)}.")
    notices += [f"Belongs to nobody: {stray}" for stray in downloads.strays]
    return course
