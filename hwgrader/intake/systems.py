"""How each course system names the top-level entries of its download.

Each reader maps the names that it recognises to a `Label`. docs/downloads.md has the formats.
"""

from __future__ import annotations

import itertools
import re
import statistics
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from hwgrader.intake.archives import archive_stem
from hwgrader.intake.entries import Entry
from hwgrader.intake.receipts import read_receipt
from hwgrader.times import MONTHS


@dataclass(frozen=True)
class Label:
    student: str
    name: str = ""
    file: str = ""  # the name that the student gave the file, where the system has prefixed it
    when: tuple[int, ...] = ()  # sorts a student's attempts
    late: bool = False
    doubt: str = ""

    @property
    def time(self) -> datetime | None:
        try:
            year, month, day, hour, minute, second = self.when
            return datetime(year, month, day, hour, minute, second)
        except ValueError:  # `when` is no time
            return None


Tops = Mapping[str, Entry]
Labels = dict[str, Label]

_BLACKBOARD = re.compile(r"(.+?_.+?)_attempt_(\d{4}(?:-\d\d){5})(?:\.txt|_(.+))?", re.DOTALL)


def blackboard(tops: Tops) -> Labels:
    """Both the assignment and the username can hold underscores, so the split is inferred.

    A receipt that names its user settles it. Otherwise the assignment is what all names share.
    """
    found = {top: match for top in tops if (match := _BLACKBOARD.fullmatch(top))}
    known, assignments = {}, Counter[str]()
    for top, match in found.items():
        if match[3] is None and match[1] not in known:
            receipt = read_receipt(tops[top])
            if receipt.username and match[1].endswith(f"_{receipt.username}"):
                known[match[1]] = Label(receipt.username, receipt.name)
                assignments[match[1].removesuffix(receipt.username)] += 1
    words = zip(*(match[1].split("_")[:-1] for match in found.values()))
    shared = itertools.takewhile(lambda column: len(set(column)) == 1, words)
    prefixes = [prefix for prefix, _ in assignments.most_common(3)]
    prefixes.append("".join(f"{column[0]}_" for column in shared))

    def owner(stem: str) -> Label:
        prefix = next(p for p in prefixes if stem.startswith(p) and stem != p)
        return Label(stem.removeprefix(prefix) if prefix else stem.partition("_")[2])

    return {
        top: replace(
            known.get(match[1]) or owner(match[1]),
            file=match[3] or "",
            when=tuple(map(int, match[2].split("-"))),
        )
        for top, match in found.items()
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


def canvas(tops: Tops) -> Labels:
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


def moodle(tops: Tops) -> Labels:
    """Only the default group has no number, so it gives a group assignment away."""
    found = {top: match for top in tops if (match := _MOODLE.fullmatch(top))}
    doubt = "" if all(match[2] for match in found.values()) else _GROUPS
    return {top: Label(m[2] or m[1], m[1], m[3] or "", doubt=doubt) for top, m in found.items()}


# The time is the first piece after the name that has a year. A flat download adds the file's name.
_BRIGHTSPACE = re.compile(
    r"(\d+)-\d+ - (.*?) - (?=(?:(?! - ).){0,40}\d{4})(.*?)(?: - (.+))?", re.DOTALL
)
_TIME = re.compile(r"([A-Za-z]{3})\w* (\d\d?), (\d{4}) (\d\d?)\D?(\d\d)\s?([AP])M")


def brightspace(tops: Tops) -> Labels:
    def when(text: str) -> tuple[int, ...]:
        if not (time := _TIME.match(text)) or time[1] not in MONTHS:
            return ()
        hour = int(time[4]) % 12 + 12 * (time[6] == "P")
        return int(time[3]), MONTHS.index(time[1]) + 1, int(time[2]), hour, int(time[5]), 0

    found = {top: match for top in tops if (match := _BRIGHTSPACE.fullmatch(top))}
    return {top: Label(m[1], m[2], m[4] or "", when(m[3])) for top, m in found.items()}


def folders(tops: Tops) -> Labels:
    """No system: a folder, or an archive, for each student."""
    labels = {top: Label(top) for top, entry in tops.items() if not entry.read and top[0] != "."}
    return labels | {
        top: Label(stem) for top in tops if top not in labels and (stem := archive_stem(top))
    }


# Where two readers recognise as many entries, the first wins.
SYSTEMS: dict[str, Callable[[Tops], Labels]] = {
    "Blackboard": blackboard,
    "Moodle": moodle,
    "Brightspace": brightspace,
    "Canvas": canvas,
}
