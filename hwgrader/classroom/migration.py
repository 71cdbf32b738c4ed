"""Bring a marks folder of format 1 up to the current format.

Format 1 stored each student's files in one list, already in order. They are taken apart again
into the downloads that would give that order.
"""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

from hwgrader.classroom.assignment_copy import AssignmentCopy
from hwgrader.classroom.attempts import history_of
from hwgrader.classroom.course import stored_roster
from hwgrader.classroom.downloads import (
    Delivery,
    Downloads,
    Sender,
    StoredDownload,
    StoredFile,
    WorksheetTime,
    senders_in,
)
from hwgrader.classroom.folder import LostFile, MarksFolder, Table, digest
from hwgrader.classroom.identity import group_senders
from hwgrader.classroom.roster import Roster, read_roster
from hwgrader.classroom.seen import Seen
from hwgrader.classroom.sheets import number
from hwgrader.classroom.work import digest_of_sent
from hwgrader.errors import InputError
from hwgrader.intake.entries import Refusal
from hwgrader.intake.layout import Member
from hwgrader.intake.systems import System, brightspace

Record = dict[str, Any]
_UNNAMED = "given before the upgrade"


def _is_ordered(entry: Record) -> bool:
    """Whether `when` is the course system's own. Otherwise format 1 made it up."""
    if entry["system"] == System.CANVAS:
        return not entry["origin"].endswith(("_text.html", "_link.html"))
    return entry["system"] == System.BLACKBOARD or not entry["delivery"]


def _file(entry: Record) -> StoredFile:
    return StoredFile(
        entry["parts"],
        entry["kept"],
        entry["size"],
        Refusal(entry["refused"]).name if entry["refused"] else "",
        entry["when"] if _is_ordered(entry) else [],
        entry["late"],
        entry["origin"],
        entry["doubt"],
    )


def _by_download(entries: list[Record]) -> dict[tuple[int, System], list[Record]]:
    """Group a student's entries by a place in the order of downloads.

    Entries with a time of their own have no download's number, so they go between the others.
    """
    groups, last = defaultdict(list), 0
    for entry in sorted(entries, key=lambda entry: (entry["when"], entry["delivery"])):
        last = entry["delivery"] or last
        place = 2 * last if entry["delivery"] else 2 * last + 1
        groups[place, System(entry["system"])].append(entry)
    return groups


def _deliveries(
    folder: MarksFolder, student: str, name: str, system: System, entries: list[Record], count: int
) -> Iterator[tuple[Sender, Delivery]]:
    """`count` is the number of worksheet times that the student has so far."""
    files = {file.entry(folder, tuple(file.when)): file for file in map(_file, entries)}
    if system is System.NONE:
        name = ""
    elif system is System.BRIGHTSPACE:  # format 1 took an OrgDefinedId for part of the name
        labels = brightspace({entry.origin: entry for entry in files})
        name = max((label.name for label in labels.values()), default=name)
    for sender, own in senders_in(Member(student, name, list(files)), system):
        delivery = Delivery(0, [files[entry] for entry in own])
        if system is System.MOODLE and entries[0]["time"]:
            delivery.times.append(WorksheetTime(entries[0]["time"], False, True, count))
        yield sender, delivery


def _migrate_downloads(folder: MarksFolder, students: dict[str, Record]) -> Downloads:
    sent: dict[tuple[int, System], list[tuple[Sender, Delivery]]] = defaultdict(list)
    names = {}
    for student, record in students.items():
        sources = [PureWindowsPath(path).name for path, _ in record["seen"]]  # takes / too
        for count, (key, entries) in enumerate(sorted(_by_download(record["entries"]).items())):
            sent[key] += _deliveries(folder, student, record["name"], key[1], entries, count)
            if sources and not _is_ordered(entries[0]):
                names[key] = sources.pop(0)
    downloads, strays = Downloads(folder), folder.settings.get("strays", [])
    for download_number, key in enumerate(sorted(sent), 1):
        for _, delivery in sent[key]:
            delivery.download = download_number
        name = names.get(key, _UNNAMED)
        downloads.record(StoredDownload(download_number, name, key[1], "", strays), sent[key])
        strays = []
    return downloads


def _migrate_reported(folder: MarksFolder, downloads: Downloads, roster: Roster | None) -> None:
    """Decisions are tied to the work that the folder holds now."""
    submitters = group_senders(downloads.senders.values(), roster)
    for student, (total, tested) in folder.settings.get("marks", {}).items():
        seen = Seen()
        if submitter := submitters.get(student):
            history = history_of(submitter.senders, downloads.by_number, folder)
            seen = Seen(digest_of_sent(history, folder), graded=None)
        folder.reported[student] = {"total": total, "tested": tested, "seen": seen}


def _migrate_uploaded(folder: MarksFolder, roster: Roster) -> None:
    """The last upload, if it is as it was written, has the marks that came from this folder."""
    for name, written in folder.settings.get("written", {}).items():
        path = folder.path / name
        if name.startswith("upload.") and path.is_file() and digest(path.read_bytes()) == written:
            with contextlib.suppress(InputError):  # it has no students
                upload = read_roster(path.read_bytes(), name, roster.item.name)
                for person in upload.people:
                    folder.uploaded[person.ids[0]] = [number(person.cells[upload.item.column])]


def migrate(folder: MarksFolder) -> None:
    """Like any change, this lasts only once the folder is saved."""
    if folder.version != 1:
        return
    old = folder.settings.get("assignment")
    folder.settings["assignment"] = AssignmentCopy(old["title"], old["files"], old["folder"])
    downloads = _migrate_downloads(folder, Table(folder.database, "students").as_dict())
    roster = None
    with contextlib.suppress(InputError, LostFile):  # the run says so, unless it is given another
        roster = stored_roster(folder)
    _migrate_reported(folder, downloads, roster)
    if roster:
        _migrate_uploaded(folder, roster)
    folder.database.execute("DROP TABLE students")
    for key in ("system", "strays", "deliveries", "marks", "engine"):
        del folder.settings[key]
    folder.cache.clear()
