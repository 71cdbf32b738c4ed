"""What is graded for a student: the files chosen from their attempts, stored as jobs."""

from __future__ import annotations

import contextlib
import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from hwgrader.assignment.folder import Assignment
from hwgrader.classroom.attempts import History
from hwgrader.classroom.folder import DOCUMENTS, LostFile, MarksFolder, digest_of
from hwgrader.errors import InputError
from hwgrader.intake.archives import Allowance, is_archive, open_archive
from hwgrader.intake.entries import MAX_FILE_BYTES, Entry
from hwgrader.intake.receipts import is_receipt, read_receipt
from hwgrader.intake.submission import Submission, choose_files
from hwgrader.times import is_past

MAX_UNPACKED = 30  # documents of one archive

Job = tuple[dict[str, bytes], dict[str, str]]  # the sources and their slips


@dataclass
class Attempt:
    time: datetime | None
    draft: bool
    files: list[tuple[str, str]]  # the path, and the name under which it is kept, if it is
    comments: list[str]
    possible_comments: list[str]  # see Receipt
    job: str  # what is graded if it is the last; empty if it came after the cutoff


@dataclass
class Work:
    """A job is a key for the files to grade, so equal jobs have equal results."""

    job: str  # empty if everything came after the cutoff
    attempts: list[Attempt]
    late: bool  # Canvas's flag
    notes: list[str]
    private: list[str]  # the notes that stay out of the feedback
    doubtful: bool
    zones: list[str]  # the abbreviations in the receipts
    digest: str  # of all that was sent
    chosen: int = 0  # the number of the attempt that a marker chose

    @property
    def graded(self) -> Attempt | None:
        """The first attempt that completed the graded files. Sending them again costs nothing."""
        attempts = self.attempts[: self.chosen or None]
        same = [attempt for attempt in attempts if attempt.job and attempt.job == self.job]
        return min(same, key=lambda attempt: attempt.draft, default=None)

    @property
    def time(self) -> datetime | None:
        return self.graded.time if self.graded else None

    @property
    def jobs(self) -> set[str]:
        return {self.job, *(attempt.job for attempt in self.attempts)} - {""}

    def kept_files(self) -> set[str]:
        listed = {kept for attempt in self.attempts for _, kept in attempt.files if kept}
        return listed | {kept for job in self.jobs for kept in files_of(job).values()}


def files_of(job: str) -> dict[str, str]:
    """The name under which each source is kept, by the path under which it is graded."""
    return json.loads(job)[0] if job else {}


def open_job(folder: MarksFolder, job: str) -> Job:
    sources = {path: folder.read(kept) for path, kept in files_of(job).items()}
    return sources, json.loads(job)[1] if job else {}


def digest_of_sent(history: History, folder: MarksFolder) -> str:
    """It changes when a student sends anything new, and not when they send the same again."""
    contents, latest, typed = set(), {}, set[str]()
    for entry, kept in history.entries(folder):
        if is_receipt(entry):
            receipt = read_receipt(entry)
            typed.update(receipt.comments, receipt.possible_comments)
        elif kept or entry.refused:
            contents.add(kept or f"{entry.name} {entry.size}")
            latest[entry.name] = kept
    unplaced = {file.kept for file in history.unplaced}
    return digest_of([sorted(part) for part in (contents, latest.items(), typed, unplaced)])


def _documents_in(folder: MarksFolder, entry: Entry) -> list[tuple[str, str]]:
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


def _as_of(
    number: int, whole: Submission, entries: Sequence[Entry], assignment: Assignment
) -> Submission:
    """The submission as it stood after that attempt, whatever the cutoff."""
    sent = [file.when for attempt in whole.attempts[:number] for file in attempt.files]
    last = max(sent, default=(-1,))[0]
    return choose_files([entry for entry in entries if entry.when[0] <= last], assignment)


def _choose(
    folder: MarksFolder,
    history: History,
    assignment: Assignment,
    cutoff: datetime | None,
    chosen: int,
) -> Work:
    def job(sources: dict[str, bytes], slips: dict[str, str]) -> str:
        return json.dumps([{n: folder.keep(n, source) for n, source in sources.items()}, slips])

    def listing(files: Sequence[Entry]) -> list[tuple[str, str]]:
        sent = [(entry.path, kept[entry.when, entry.parts]) for entry in files]
        return sent + [file for entry in files for file in _documents_in(folder, entry)]

    entries = history.entries(folder)
    kept = {(entry.when, entry.parts): name for entry, name in entries}
    drafts = {group.time for group in history.groups if group.draft}
    submission = choose_files([entry for entry, _ in entries], assignment, cutoff)
    attempts = [
        Attempt(
            attempt.time,
            attempt.time in drafts,
            listing(attempt.files),
            attempt.comments,
            [text for receipt in attempt.receipts for text in receipt.possible_comments],
            "" if is_past(cutoff, attempt.time) else job(attempt.sources, attempt.slips),
        )
        for attempt in submission.attempts
    ]
    zones = sorted({receipt.zone for a in submission.attempts for receipt in a.receipts} - {""})
    if chosen > len(attempts):
        chosen = 0
    if chosen:
        submission = _as_of(chosen, submission, [entry for entry, _ in entries], assignment)
        attempts[chosen - 1].job = job(submission.sources, submission.slips)
    in_time = any(attempt.job for attempt in attempts)
    return Work(
        job(submission.sources, submission.slips) if in_time else "",
        attempts,
        submission.late,
        submission.notes,
        submission.private,
        submission.doubtful,
        zones,
        digest_of_sent(history, folder),
        chosen,
    )


def _plain(value: object) -> Any:
    return value.isoformat() if isinstance(value, datetime) else vars(value)


def _from_dict(data: dict[str, Any]) -> Work:
    attempts = [
        Attempt(**fields | {"time": fields["time"] and datetime.fromisoformat(fields["time"])})
        for fields in data["attempts"]
    ]
    work = Work(**data)
    work.attempts = attempts
    return work


def _has_its_sources(work: Work, history: History, folder: MarksFolder) -> bool:
    """Sources that came out of an archive or a notebook can be made again if they are lost."""
    delivered = {kept for group in history.groups for kept in group.kept}
    try:
        for kept in {kept for job in work.jobs for kept in files_of(job).values()} - delivered:
            folder.read(kept)
    except LostFile:
        return False
    return True


def work_of(
    folder: MarksFolder,
    student: str,
    history: History,
    assignment: Assignment,
    cutoff: datetime | None,
    chosen: int,
) -> Work:
    """The attempt numbered `chosen` is graded if there is one, and otherwise the last in time."""
    key = f"work {student}"
    inputs = digest_of(json.dumps([history, cutoff, chosen], default=_plain))
    if (cached := folder.cache.get(key)) and cached["inputs"] == inputs:
        work = _from_dict(cached["work"])
        if _has_its_sources(work, history, folder):
            return work
    work = _choose(folder, history, assignment, cutoff, chosen)
    data = json.loads(json.dumps(work, default=_plain))
    folder.cache[key] = {"inputs": inputs, "work": data}
    return _from_dict(data)
