"""Find the folder of a download that holds the students, and the system that named them."""

from __future__ import annotations

from dataclasses import dataclass, replace

from hwgrader.intake.archives import is_archive
from hwgrader.intake.entries import Entry
from hwgrader.intake.survey import is_code
from hwgrader.intake.systems import READERS, Labels, System, folders, time_of


@dataclass
class Member:
    """One student's part of a download."""

    student: str
    name: str
    entries: list[Entry]


def _top_level(entries: list[Entry]) -> dict[str, Entry]:
    """The entries by their first name, including folders that a zip only implies."""
    return {e.parts[0]: e if len(e.parts) == 1 else Entry(e.parts[:1]) for e in entries}


@dataclass
class Level:
    """One folder of a download, read as if it were the class."""

    entries: list[Entry]
    system: System
    labels: Labels
    beside: list[str]  # what lay beside the folders that enclose it

    @property
    def members(self) -> list[Member]:
        members: dict[str, Member] = {}
        for e in self.entries:
            if label := self.labels.get(top := e.parts[0]):
                member = members.setdefault(label.student, Member(label.student, "", []))
                member.name = max(member.name, label.name)
                parts = (label.file or top, *e.parts[1:])
                member.entries.append(
                    replace(
                        e,
                        parts=parts,
                        when=label.when,
                        late=label.late,
                        time=time_of(label.when),
                        origin=top,
                        doubt=label.doubt,
                    )
                )
        return list(members.values())

    @property
    def strays(self) -> list[str]:
        return self.beside + [top for top in _top_level(self.entries) if top not in self.labels]

    @property
    def has_loose_work(self) -> bool:
        return any(is_code(e.name) and not e.parts[1:] for e in self.entries)

    @property
    def has_work_in_folders(self) -> bool:
        return any((is_code(e.name) or is_archive(e.name)) and e.parts[1:] for e in self.entries)


def recognise(entries: list[Entry], beside: list[str]) -> Level:
    """Find the system that explains the most top-level entries."""
    tops = _top_level(entries)
    readings = [(system, read(tops)) for system, read in READERS.items()]
    system, labels = max(readings, key=lambda reading: len(reading[1]))
    plain = folders(tops)
    if labels and (len(labels) >= len(plain) or len(labels) > len(plain.keys() - labels.keys())):
        return Level(entries, system, labels, beside)
    return Level(entries, System.NONE, plain, beside)


def find_class(entries: list[Entry]) -> Level:
    """Step into enclosing folders until the students are at the top."""
    levels = [recognise(entries, [])]
    while True:
        level = levels[-1]
        if level.system is not System.NONE:
            return level
        if len(levels) > 1 and level.has_loose_work and not level.has_work_in_folders:
            break
        if len(level.labels) > 1:
            return level
        inside = [
            replace(e, parts=e.parts[1:])
            for e in level.entries
            if e.parts[0] in level.labels and e.parts[1:]
        ]
        if not inside:
            break
        beside = [e.path for e in level.entries if e.parts[0] not in level.labels]
        levels.append(recognise(inside, level.beside + beside))
    # A class of one. The outer folder is the student's, unless the work lies a level deeper.
    return levels[1] if len(levels) > 2 and not levels[1].has_loose_work else levels[0]
