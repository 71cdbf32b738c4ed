"""How each course system names the top-level entries of its download.

Each reader maps the names that it recognises to a `Label`. docs/downloads.md has the formats.
"""

from __future__ import annotations

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum

from hwgrader.intake.archives import archive_stem
from hwgrader.intake.blackboard import parse_name, possible_usernames, sender_of
from hwgrader.intake.entries import Entry
from hwgrader.times import MONTHS


class System(str, Enum):
    BLACKBOARD = "Blackboard"
    CANVAS = "Canvas"
    MOODLE = "Moodle"
    BRIGHTSPACE = "Brightspace"
    NONE = "a folder for each student"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class Label:
    """What a top-level name says of its entry."""

    student: str
    name: str = ""
    file: str = ""  # the name that the student gave the file, where the system has prefixed it
    when: tuple[int, ...] = ()  # sorts a student's attempts
    late: bool = False
    doubt: str = ""


def time_of(when: tuple[int, ...]) -> datetime | None:
    """The time of an attempt, if the system orders attempts by time."""
    try:
        year, month, day, hour, minute, second = when
        return datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None


TopLevel = Mapping[str, Entry]
Labels = dict[str, Label]


def blackboard(tops: TopLevel) -> Labels:
    """A student whose username is in doubt goes by the whole stem."""
    found = {top: name for top in tops if (name := parse_name(top))}
    if len({name.word for name in found.values()}) > 1:  # a site has one word for "attempt"
        ((word, uses),) = Counter(name.word for name in found.values()).most_common(1)
        if uses <= len(found) / 2:
            word = "attempt"
        found = {top: name for top, name in found.items() if name.word in (word, "attempt")}
    receipts: dict[str, list[Entry]] = defaultdict(list)
    for top, name in found.items():
        if not name.file:
            receipts[name.stem].append(replace(tops[top], origin=top))
    stems = dict.fromkeys(name.stem for name in found.values())
    senders = {stem: sender_of(stem, receipts[stem]) for stem in stems}
    usernames = possible_usernames({stem: sender.username for stem, sender in senders.items()})
    ids = {stem: names[0] if len(names) == 1 else stem for stem, names in usernames.items()}
    return {
        top: Label(ids[n.stem], senders[n.stem].name, n.file, n.when) for top, n in found.items()
    }


_CANVAS = re.compile(r"(.*?)(_LATE)?_(\d{1,20})_(\d{1,20})_(.+)", re.DOTALL)
_CANVAS_ANONYMOUS = re.compile(r"(LATE_)?anon_([A-Za-z0-9]+)_(\d{1,20})_(.+)", re.DOTALL)
_CANVAS_TEXT = re.compile(r"(.*?)(_LATE)?_(\d+)_(?:text|link)\.html", re.DOTALL)


def _canvas_readings(top: str) -> list[Label]:
    if match := _CANVAS_ANONYMOUS.fullmatch(top):
        return [Label(match[2], "", match[4], (int(match[3]),), bool(match[1]))]
    if match := _CANVAS.fullmatch(top):
        name, late, user, attachment, file = match.groups()
        readings = [Label(user, name, file, (int(attachment),), bool(late))]
        if not late and (third := re.fullmatch(r"(\d{1,20})_(.+)", file, re.DOTALL)):
            readings.append(Label(attachment, f"{name}_{user}", third[2], (int(third[1]),)))
        return readings
    if match := _CANVAS_TEXT.fullmatch(top):
        return [Label(match[3], match[1], late=bool(match[2]))]
    return []


def is_canvas_attachment(entry: Entry) -> bool:
    """Whether `when` ends in the number of a file, and not of an attempt."""
    readings = [] if entry.time else _canvas_readings(entry.origin)
    return any(label.when and label.when == entry.when[-1:] for label in readings)


def canvas(tops: TopLevel) -> Labels:
    """Three numbers in a row have two readings: one ends the name, or one starts the file.

    Prefer a student seen in another entry, then an attachment id that occurs once, then ids as
    long as the others'. Failing that, take the second reading, which cannot merge students.
    """
    found = {t: r for t, entry in tops.items() if entry.read and (r := _canvas_readings(t))}
    plain = [readings[0] for readings in found.values() if len(readings) == 1]
    seen = {(label.student, label.name) for label in plain}
    uses = Counter(label.when for readings in found.values() for label in readings)

    def lengths(label: Label) -> tuple[int, int]:
        return len(label.student), len(str(label.when))

    usual = [statistics.median(column) for column in zip(*map(lengths, plain))]

    def likelihood(label: Label) -> tuple[bool, bool, float]:
        oddness = sum(abs(length - median) for length, median in zip(lengths(label), usual))
        return (label.student, label.name) in seen, uses[label.when] == 1, -oddness

    labels = {top: max(reversed(readings), key=likelihood) for top, readings in found.items()}
    names = Counter(student for student, _ in {(x.student, x.name) for x in labels.values()})
    return {
        top: label
        if (label.student, label.name) in seen
        else replace(label, doubt=f"check the id: {top} can be read in two ways")
        for top, label in labels.items()
        if names[label.student] == 1  # or it is no id, but perhaps the year in a file's name
    }


_MOODLE = re.compile(r"(.*?)(?:_(\d*))?_assignsubmission_[a-z]+(?:_(.*))?", re.DOTALL)
_GROUPS = "check the id: this is a download of groups, so the number is a group's, not a student's"


def moodle(tops: TopLevel) -> Labels:
    """Only the default group has no number, so it is the one sign of a download of groups."""
    found = {top: match for top in tops if (match := _MOODLE.fullmatch(top))}
    doubt = "" if all(match[2] for match in found.values()) else _GROUPS
    return {top: Label(m[2] or m[1], m[1], m[3] or "", doubt=doubt) for top, m in found.items()}


# The time is the first piece after the name that has a year. Some sites end the name with the
# student's OrgDefinedId, with or without a space after it. A flat download adds the file's name.
_BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.*?)(?: (?P<org_id>[A-Za-z]{0,3}\d{4,}) ?| )- "
    r"(?=(?:(?![ \d]- ).){0,40}(?<!\d)20\d\d(?!\d))(?P<time>.*?)(?: - (?P<file>.+))?",
    re.DOTALL,
)
_TIME = re.compile(r"([A-Za-z]{3})\w* (\d\d?), (\d{4}) (\d\d?)\D?(\d\d)\s?([AP])M")


def brightspace(tops: TopLevel) -> Labels:
    def when(text: str) -> tuple[int, ...]:
        if not (time := _TIME.match(text)) or time[1] not in MONTHS:
            return ()
        hour = int(time[4]) % 12
        if time[6] == "P":
            hour += 12
        return int(time[3]), MONTHS.index(time[1]) + 1, int(time[2]), hour, int(time[5]), 0

    found = {top: match for top in tops if (match := _BRIGHTSPACE.fullmatch(top))}
    return {
        t: Label(m["id"], m["name"], m["file"] or "", when(m["time"])) for t, m in found.items()
    }


def org_defined_id(top: str) -> str:
    """The id by which Brightspace's export knows the student, if the entry's name holds it."""
    match = _BRIGHTSPACE.fullmatch(top)
    return (match["org_id"] or "") if match else ""


def folders(tops: TopLevel) -> Labels:
    """No system: a folder, or an archive, for each student."""
    labels = {top: Label(top) for top, entry in tops.items() if not entry.read and top[0] != "."}
    return labels | {
        top: Label(stem) for top in tops if top not in labels and (stem := archive_stem(top))
    }


# Where two readers recognise as many entries, the first wins.
READERS: dict[System, Callable[[TopLevel], Labels]] = {
    System.BLACKBOARD: blackboard,
    System.MOODLE: moodle,
    System.BRIGHTSPACE: brightspace,
    System.CANVAS: canvas,
}
