"""The downloads that a marks folder was given, stored as they came.

Nothing here is interpreted. `identity` works out whose the files are, and `attempts` their order.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, partial
from pathlib import PurePath
from typing import Any

from hwgrader.classroom.folder import MarksFolder, digest_of
from hwgrader.errors import InputError
from hwgrader.intake import blackboard
from hwgrader.intake.download import Download
from hwgrader.intake.entries import MAX_FILE_BYTES, Entry, Refusal
from hwgrader.intake.layout import Member
from hwgrader.intake.systems import System


@dataclass
class StoredFile:
    """An `Entry` as it was delivered."""

    parts: list[str]
    kept: str  # its name in the marks folder; empty for a folder or a refused file
    size: int
    refused: str  # the name of a Refusal, or empty
    when: list[int]  # the system's own order: a time, or Canvas's attachment id
    late: bool
    origin: str
    doubt: str

    @property
    def is_folder(self) -> bool:
        return not self.kept and not self.refused

    @property
    def own_path(self) -> str:
        """The path without the folder that the download put around it."""
        enclosed = len(self.parts) > 1 and self.parts[0] == self.origin
        return "/".join(self.parts[1:] if enclosed else self.parts)

    def entry(
        self,
        folder: MarksFolder,
        when: tuple[int, ...] = (),
        time: datetime | None = None,
        delivery: int = 0,
    ) -> Entry:
        read = partial(folder.read, self.kept) if self.kept else None
        refused = Refusal[self.refused] if self.refused else None
        parts = tuple(self.parts)
        return Entry(
            parts, read, self.size, refused, when, self.late, time, self.origin, "", delivery
        )


@dataclass
class WorksheetTime:
    """When a Moodle worksheet said that a delivery was last modified."""

    time: str
    draft: bool
    with_download: bool  # whether the worksheet came in the same run as the files
    number: int  # counts the times recorded for this student


@dataclass
class Delivery:
    """What one download held from one sender."""

    download: int
    files: list[StoredFile]
    times: list[WorksheetTime] = field(default_factory=list)

    @property
    def is_ordered(self) -> bool:
        """Whether the course system says in which order these files were sent."""
        return any(file.when for file in self.files)

    @property
    def content(self) -> frozenset[tuple[str, str]]:
        return frozenset((file.own_path, file.kept) for file in self.files if not file.is_folder)


@dataclass
class Sender:
    """Whom a download names as the sender of some files. One student can be several senders."""

    system: System
    id: str  # for Blackboard, the whole stem
    name: str
    username: str = ""  # from a Blackboard receipt
    deliveries: list[Delivery] = field(default_factory=list)

    @property
    def key(self) -> str:
        name = "" if self.system is System.BLACKBOARD else self.name  # which needs a receipt
        return json.dumps([self.system.value, self.id, name])

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Sender:
        deliveries = [
            Delivery(
                delivery["download"],
                [StoredFile(**file) for file in delivery["files"]],
                [WorksheetTime(**time) for time in delivery["times"]],
            )
            for delivery in data["deliveries"]
        ]
        return cls(System(data["system"]), data["id"], data["name"], data["username"], deliveries)


@dataclass
class StoredDownload:
    number: int
    name: str
    system: System
    digest: str
    strays: list[str]  # the entries that belong to nobody


def senders_in(member: Member, system: System) -> Iterator[tuple[Sender, list[Entry]]]:
    """Blackboard's are stored by stem, since later evidence can change whose a stem is."""
    if system is not System.BLACKBOARD:
        yield Sender(system, member.student, member.name), member.entries
        return
    by_stem = defaultdict(list)
    for entry in member.entries:
        name = blackboard.parse_name(entry.origin)
        by_stem[name.stem if name else member.student].append(entry)
    for stem, entries in by_stem.items():
        receipt = blackboard.sender_of(stem, entries)
        yield Sender(system, stem, receipt.name, receipt.username), entries


def _store(folder: MarksFolder, entry: Entry) -> StoredFile:
    refused = Refusal.TOO_LARGE if entry.size > MAX_FILE_BYTES else entry.refused
    return StoredFile(
        list(entry.parts),
        folder.keep(entry.path, entry.read()) if entry.read and not refused else "",
        entry.size,
        refused.name if refused else "",
        list(entry.when),
        entry.late,
        entry.origin,
        entry.doubt,
    )


class Downloads:
    """All that a marks folder has received."""

    def __init__(self, folder: MarksFolder) -> None:
        self._folder = folder
        self.by_number = {
            stored["number"]: StoredDownload(**stored | {"system": System(stored["system"])})
            for stored in folder.settings.get("downloads", [])
        }

    @cached_property
    def senders(self) -> dict[str, Sender]:
        stored = self._folder.senders.as_dict()
        return {key: Sender.from_dict(sender) for key, sender in stored.items()}

    @property
    def system(self) -> System:
        """The course system. Plain folders, such as work sent by email, can join any."""
        systems = (download.system for download in self.by_number.values())
        return next((system for system in systems if system is not System.NONE), System.NONE)

    @property
    def strays(self) -> list[str]:
        return sorted({stray for download in self.by_number.values() for stray in download.strays})

    def save_sender(self, sender: Sender) -> None:
        self.senders[sender.key] = self._folder.senders[sender.key] = sender

    def record(self, download: StoredDownload, sent: Iterable[tuple[Sender, Delivery]]) -> None:
        self.by_number[download.number] = download
        self._folder.settings["last_download"] = download.number
        self._folder.settings["downloads"] = list(self.by_number.values())
        for sender, delivery in sent:
            known = self.senders.get(sender.key, sender)
            known.name, known.username = (
                known.name or sender.name,
                known.username or sender.username,
            )
            known.deliveries.append(delivery)
            self.save_sender(known)

    def add(self, download: Download, name: str) -> int:
        """Store a download and return its number, which is an old one if it is a repeat."""
        number = self._folder.settings.get("last_download", 0) + 1  # none is used twice
        sent = [
            (sender, Delivery(number, [_store(self._folder, entry) for entry in entries]))
            for member in download.members
            for sender, entries in senders_in(member, download.system)
        ]
        files = [(s.key, f) for s, delivery in sent for f in delivery.files if not f.is_folder]
        listing = sorted((key, f.when, f.own_path, f.kept) for key, f in files)
        digest = digest_of([sorted(sender.key for sender, _ in sent), listing])
        if repeated := self._repeated(digest, name):
            return repeated.number
        self.record(StoredDownload(number, name, download.system, digest, download.strays), sent)
        return number

    def _repeated(self, digest: str, name: str) -> StoredDownload | None:
        downloads = list(self.by_number.values())
        same = [download for download in downloads if download.digest == digest]
        if not same:
            return None
        # Where nothing has a time, a download that replaces the last under its name counts as new.
        replaced = downloads[-1].name == name and downloads[-1].digest != digest
        deliveries = [d for sender in self.senders.values() for d in sender.deliveries]
        if replaced and not any(delivery.times or delivery.is_ordered for delivery in deliveries):
            return None
        return same[-1]

    def remove(self, number_or_name: str) -> StoredDownload:
        downloads = self.by_number.values()
        found = [d for d in downloads if str(d.number) == number_or_name.lstrip("#")]
        found = found or [d for d in downloads if d.name == PurePath(number_or_name).name]
        if len(found) != 1:
            raise InputError(f"--remove-download takes one of these numbers: {self}")
        removed = self.by_number.pop(found[0].number)
        self._folder.settings["downloads"] = list(self.by_number.values())
        for key, sender in list(self.senders.items()):
            sender.deliveries = [d for d in sender.deliveries if d.download != removed.number]
            if sender.deliveries:
                self.save_sender(sender)
            else:
                del self.senders[key]
                del self._folder.senders[key]
        return removed

    def forget(self, senders: Iterable[Sender], names_them: Callable[[str], object]) -> None:
        """A download keeps its digest, so that giving it again does not bring them back."""
        for sender in senders:
            del self.senders[sender.key]
            del self._folder.senders[sender.key]
        for download in self.by_number.values():
            download.strays = [stray for stray in download.strays if not names_them(stray)]
            if names_them(download.name):
                download.name = f"download {download.number}"
        self._folder.settings["downloads"] = list(self.by_number.values())

    def kept_files(self) -> set[str]:
        deliveries = (d for sender in self.senders.values() for d in sender.deliveries)
        return {file.kept for delivery in deliveries for file in delivery.files}

    def __str__(self) -> str:
        return ", ".join(f"#{d.number} {d.name}" for d in self.by_number.values()) or "none"
