"""Everything that each student has sent, over all the downloads that a marks folder was given."""

from __future__ import annotations

import contextlib
import io
import json
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from hwgrader.assignment.folder import Assignment
from hwgrader.classroom.folder import DOCUMENTS, MarksFolder, digest
from hwgrader.classroom.pool import Job
from hwgrader.errors import InputError
from hwgrader.intake.archives import Allowance, is_archive, open_archive
from hwgrader.intake.download import Member
from hwgrader.intake.entries import Entry
from hwgrader.intake.submission import choose_files
from hwgrader.times import is_past

MAX_FILE_BYTES = 200 * 2**20
MAX_UNPACKED = 30  # documents of one archive

Record = dict[str, Any]  # as stored: docs/marks-folder.md


@dataclass
class Sent:
    """One attempt."""

    time: datetime | None
    files: list[tuple[str, str]]  # the path, and the name under which it is kept, if it is
    comments: list[str]
    job: str  # what is graded if it is the last; empty if it came after the cutoff


@dataclass
class Work:
    """What was chosen from a student's files. Equal jobs have equal results."""

    name: str
    origin: Record | None  # the latest file that the course system itself delivered
    job: str
    time: datetime | None
    late: bool
    notes: list[str]
    private: list[str]  # the notes that stay out of the feedback
    doubtful: bool
    attempts: list[Sent]


def _time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def _text(time: datetime | None) -> str | None:
    return time.isoformat() if time else None


def _store(folder: MarksFolder, entry: Entry, system: str, delivery: int) -> Record:
    refused = entry.refused
    if entry.size > MAX_FILE_BYTES:
        refused = f"it is larger than {MAX_FILE_BYTES >> 20} MB"
    return {
        "parts": list(entry.parts),
        "kept": folder.keep(entry.path, entry.read()) if entry.read and not refused else "",
        "file": entry.read is not None,
        "size": entry.size,
        "refused": refused,
        "when": list(entry.when),
        "late": entry.late,
        "time": _text(entry.time),
        "delivery": 0 if entry.time else delivery,
        "system": system,
        "origin": entry.origin,
        "doubt": entry.doubt,
    }


def _restore(folder: MarksFolder, record: Record) -> Entry:
    return Entry(
        tuple(record["parts"]),
        partial(folder.read, record["kept"]) if record["file"] else None,
        when=tuple(record["when"]),
        time=_time(record["time"]),
        **{k: record[k] for k in ("size", "refused", "late", "delivery", "origin", "doubt")},
    )


def receive(folder: MarksFolder, member: Member, system: str, source: str, delivery: int) -> bool:
    """Add a student's part of the download at `source`. Return False if it is out of date."""
    record = folder.students.get(member.student, {"name": "", "entries": [], "seen": []})
    old = record["entries"]
    new = [_store(folder, entry, system, delivery) for entry in member.entries]
    if any(entry["when"] for entry in new):  # the system orders them, so each has an identity
        known = {str([e["when"], e["parts"]]): e for e in old}
        for entry in new:
            entry["delivery"] = known.pop(str([entry["when"], entry["parts"]]), entry)["delivery"]
        record["entries"] = [*known.values(), *new]
    else:  # files that differ from the last are a new attempt, unless an old download is rerun
        content = digest(ascii(sorted((e["parts"], e["kept"]) for e in new if e["file"])).encode())
        last_source, last_content = record["seen"][-1] if record["seen"] else ("", "")
        if content == last_content:
            return True
        if source != last_source and content in (seen for _, seen in record["seen"]):
            return False
        when = [*max((e["when"] for e in old), default=[]), 1]
        record["entries"] = old + [entry | {"when": when} for entry in new]
        record["seen"].append([source, content])
    record["name"] = member.name or record["name"]
    folder.students[member.student] = record
    return True


def date_last_attempt(folder: MarksFolder, student: str, time: datetime, again: bool) -> None:
    """Give an attempt the time that the roster has for it, unless that belongs to an older one."""
    record = folder.students.get(student)
    delivery = max(entry["delivery"] for entry in record["entries"])
    last = [entry for entry in record["entries"] if entry["delivery"] == delivery]
    older = [_time(e["time"]) for e in record["entries"] if e["delivery"] != delivery]
    if (again or not last[0]["time"]) and all(time > other for other in older if other):
        for entry in last:
            entry["time"] = _text(time)
        folder.students[student] = record


def _inside(folder: MarksFolder, entry: Entry) -> list[tuple[str, str]]:
    """Unpack an archive's documents, such as a PDF, so that a page can link to them."""
    if not (entry.read and not entry.refused and is_archive(entry.name)):
        return []
    found: list[tuple[str, str]] = []
    allowance = Allowance(MAX_FILE_BYTES)
    with (
        contextlib.suppress(InputError),  # the choice of files has noted it
        open_archive(io.BytesIO(entry.read()), entry.path, allowance) as members,
    ):
        for member in members:
            wanted = member.name.lower().endswith(DOCUMENTS) and not member.refused
            if wanted and member.read and len(found) < MAX_UNPACKED:
                allowance.unpack(member.size, entry.path)
                path = f"{entry.path}/{member.path}"
                found.append((path, folder.keep(path, member.read())))
    return found


def _choose(
    folder: MarksFolder, entries: list[Record], assignment: Assignment, cutoff: datetime | None
) -> Record:
    def job(sources: dict[str, bytes], slips: dict[str, str]) -> str:
        return json.dumps([{n: folder.keep(n, source) for n, source in sources.items()}, slips])

    restored = [_restore(folder, entry) for entry in entries]
    kept = {(e.when, e.parts): record["kept"] for e, record in zip(restored, entries)}
    submission = choose_files(restored, assignment, cutoff)
    attempts = [
        {
            "time": _text(a.time),
            "files": [(e.path, kept.get((e.when, e.parts), "")) for e in a.files]
            + [file for e in a.files for file in _inside(folder, e)],
            "comments": a.comments,
            "job": "" if is_past(cutoff, a.time) else job(a.sources, a.slips),
        }
        for a in submission.attempts
    ]
    graded = job(submission.sources, submission.slips)
    # Sending the same files again does not make them late.
    first = next((attempt["time"] for attempt in attempts if attempt["job"] == graded), None)
    return {
        "job": "" if attempts and not any(attempt["job"] for attempt in attempts) else graded,
        "time": first,
        "late": submission.late,
        "notes": submission.notes,
        "private": submission.private,
        "doubtful": submission.doubtful,
        "attempts": attempts,
    }


def work_of(
    folder: MarksFolder, student: str, assignment: Assignment, cutoff: datetime | None
) -> Work:
    record = folder.students.get(student)
    key = "work " + digest(json.dumps([record["entries"], _text(cutoff)]).encode())
    if not (chosen := folder.cache.get(key)):
        chosen = folder.cache[key] = _choose(folder, record["entries"], assignment, cutoff)
    system = folder.settings.get("system")
    delivered = [entry for entry in record["entries"] if entry["system"] == system]
    attempts = [Sent(**a | {"time": _time(a["time"])}) for a in chosen["attempts"]]
    origin = max(delivered, key=lambda entry: entry["when"], default=None)
    chosen |= {"time": _time(chosen["time"]), "attempts": attempts}
    return Work(record["name"], origin, **chosen)


def open_job(folder: MarksFolder, job: str) -> Job:
    kept, slips = json.loads(job) if job else ({}, {})
    return {name: folder.read(file) for name, file in kept.items()}, slips
