"""The course system's own gradebook export: who is in the class, and where a mark goes.

docs/uploads.md has the four formats.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from hwgrader.classroom.sheets import Sheet, number, read_sheet, squash
from hwgrader.errors import InputError
from hwgrader.times import readings


@dataclass(eq=False)
class Person:
    ids: list[str]  # the first is the one for the gradebook
    name: str
    cells: list[str]
    time: datetime | None = None  # of their submission, which Moodle gives only here
    late: bool | None = None  # Moodle's own verdict


@dataclass(frozen=True)
class Item:
    """A column that takes marks."""

    name: str
    column: int
    maximum: str


@dataclass
class Roster:
    system: str
    sheet: Sheet
    people: list[Person]
    items: list[Item]  # read_roster leaves one
    kept: list[int]  # the other columns that go back
    head: list[list[str]] = field(default_factory=list)  # rows under the header that go back

    @property
    def item(self) -> Item:
        return self.items[0]

    @property
    def maximum(self) -> float:
        return number(self.item.maximum) or 0


def _cells(row: list[str], *columns: int | None) -> list[str]:
    return [row[i].strip() for i in columns if i is not None and row[i].strip()]


def _items(sheet: Sheet, pattern: str) -> list[Item]:
    found = [re.fullmatch(pattern, cell.strip(), re.I | re.S) for cell in sheet.header]
    return [Item(m[1].strip(), i, m[2]) for i, m in enumerate(found) if m]


def _blackboard(sheet: Sheet) -> Roster | None:
    user = sheet.column("Username")
    graded = _items(sheet, r"(.*)\[Total Pts:\s*(.*?)(?: Score)?\]\s*\|\d+")
    if user is None or not graded:
        return None
    names = sheet.column("First Name"), sheet.column("Last Name")
    others = map(sheet.column, ("Student ID", "Last Access", "Availability"))
    people = [Person(_cells(r, user), " ".join(_cells(r, *names)), r) for r in sheet.rows.values()]
    items = [item for item in graded if not item.maximum.lower().startswith("up to")]  # totals
    kept = [i for i in (user, *names, *others) if i is not None]
    return Roster("Blackboard", sheet, people, items, kept)


def _canvas(sheet: Sheet) -> Roster | None:
    user, section = sheet.column("ID"), sheet.column("Section")
    if user is None or section is None:
        return None
    rows = list(sheet.rows.values())
    head = rows[: next((i for i, row in enumerate(rows) if row[user].strip()), len(rows))]
    people = [Person(_cells(r, user), ", ".join(_cells(r, *range(user))), r) for r in rows]
    items = [
        Item(item.name, item.column, head[-1][item.column] if head else "")
        for item in _items(sheet, r"(.*)\((\d+)\)")
    ]
    return Roster("Canvas", sheet, people, items, list(range(section + 1)), head)


def _brightspace(sheet: Sheet) -> Roster | None:
    if (end := sheet.column("End-of-Line Indicator")) is None:
        return None
    ids = sheet.column("Username"), sheet.column("OrgDefinedId", "Org Defined ID")
    names = sheet.column("First Name"), sheet.column("Last Name")
    people = [
        Person([i.lstrip("#") for i in _cells(r, *ids)], " ".join(_cells(r, *names)), r)
        for r in sheet.rows.values()
    ]
    items = _items(sheet, r"(.*) Points Grade\s*<Numeric MaxPoints:\s*([^\s>]+).*")
    kept = [i for i in (*ids, *names, end) if i is not None]
    return Roster("Brightspace", sheet, people, items, kept)


def _moodle(sheet: Sheet) -> Roster | None:
    """The worksheet is in the marker's language. In another than English, its shape tells."""
    rows = list(sheet.rows.values())
    user, grade = sheet.column("Identifier"), sheet.column("Grade")
    most = sheet.column("Maximum grade")
    if user is None or grade is None:
        user = 0
        if len(sheet.header) < 6 or not all(re.fullmatch(r"\D{3,}\d+", row[0]) for row in rows):
            return None
        alike = [i for i, cells in enumerate(zip(*rows)) if len(set(cells)) == 1]
        maxima = [i for i in alike if re.fullmatch(r"\d+[.,]\d+", rows[0][i])]
        if not maxima or re.search(r"\d", "".join(sheet.header)):
            return None
        grade, most = maxima[-1] - 1, maxima[-1]
    elif sheet.column("Last modified (grade)") is None:
        return None
    name, status, sent = map(sheet.column, ("Full name", "Status", "Last modified (submission)"))
    people = []
    for row in rows:
        times, said = readings("".join(_cells(row, sent))), "".join(_cells(row, status)).lower()
        person = Person(re.findall(r"\d+$", row[user].strip()), "".join(_cells(row, name)), row)
        person.time = times[0] if len(times) == 1 else None
        person.late = " late" in said if said.startswith("submitted") else None
        people.append(person)
    maximum = "".join(_cells(rows[0], most)) if rows else ""
    # A blank comment would erase the one in Moodle, and online text is the student's own.
    dropped = grade, sheet.column("Feedback comments"), sheet.column("Online text")
    kept = [i for i, cell in enumerate(sheet.header) if cell.strip() and i not in dropped]
    return Roster("Moodle", sheet, people, [Item(sheet.header[grade], grade, maximum)], kept)


_READERS: tuple[Callable[[Sheet], Roster | None], ...] = _blackboard, _brightspace, _canvas, _moodle


def _recognise(sheet: Sheet) -> Roster | None:
    return next(filter(None, (read(sheet) for read in _READERS)), None)


def read_roster(data: bytes, label: str, column: str | None) -> Roster:
    """Read an export, and settle which of its items takes the marks."""
    sheet = read_sheet(data, label, _recognise)
    if not (sheet and (roster := _recognise(sheet))):
        raise InputError(
            f"{label} is not a gradebook export from Blackboard, Canvas or Brightspace, or a "
            "grading worksheet from Moodle. Give it with the headings that it came with"
        )
    roster.people = [person for person in roster.people if person.ids]
    if not roster.people or not roster.items:
        raise InputError(f"{label} has no {'column for points' if roster.people else 'students'}")
    items = roster.items
    if column is not None and roster.system != "Moodle":  # whose worksheet is for one item
        exact = [i for i in items if column in (i.name, sheet.header[i.column])]
        items = exact or [i for i in items if squash(i.name) == squash(column)]
    if len(items) != 1:
        choices = items or roster.items
        uses = Counter(item.name for item in choices)
        names = [f'"{i.name if uses[i.name] == 1 else sheet.header[i.column]}"' for i in choices]
        problem = "has several items" if items else f'has no item "{column}"'
        raise InputError(f"{label} {problem}: give --column with one of {', '.join(names)}")
    roster.kept = sorted({*roster.kept} - {item.column for item in roster.items})
    roster.items = items
    if roster.maximum <= 0:
        raise InputError(
            f'{label}: "{roster.item.name}" must be marked in points, with a maximum above 0, '
            f'but is out of "{roster.item.maximum}"'
        )
    return roster


def _words(name: str) -> list[str]:
    """Course systems reorder a name, and drop its punctuation to make a file name."""
    words = re.split(r"[\s,_]+|(?<=\D)(?=\d)", unicodedata.normalize("NFC", name))
    return sorted(filter(None, map(squash, words)))


def match(
    roster: Roster, submitters: Mapping[str, str], by_name: bool
) -> tuple[dict[str, Person], dict[str, str]]:
    """Join the roster to the submitters' ids and names, and never guess.

    Return the person for each id in the gradebook, those who sent nothing included, and what a
    marker must be told about an id. `by_name` is for Brightspace, whose export lacks the ids.
    """
    index: dict[object, list[Person]] = defaultdict(list)
    for person in roster.people:
        for key in {*map(str.casefold, person.ids), by_name and tuple(_words(person.name))}:
            index[key].append(person)

    def candidates(student: str, name: str) -> list[Person]:
        found = index[tuple(_words(name)) if by_name and name else student.casefold()]
        if roster.system == "Moodle":  # a group's number can be some participant's too
            return [p for p in found if any({*_words(name)} <= {*_words(c)} for c in p.cells[:2])]
        return found

    claims = {student: candidates(student, name) for student, name in submitters.items()}
    claimants: dict[Person, list[str]] = defaultdict(list)
    for student, found in claims.items():
        for person in found:
            claimants[person].append(student)

    people, doubts = {}, {}
    for student, found in claims.items():
        if len(found) == 1 and claimants[found[0]] == [student]:
            people[student] = found[0]
        elif found:
            either = " or ".join(person.ids[0] for person in found)
            doubts[student] = f"matches the roster twice, and may be {either}"
        else:
            doubts[student] = "not on the roster"
    matched = set(people.values())
    for person in (person for person in roster.people if person not in matched):
        student, rivals = person.ids[0], claimants[person]
        if len(index[student.casefold()]) > 1:
            doubts[student] = "listed twice on the roster"
            continue
        if student in submitters:
            student += " (roster)"
        people[student] = person
        if rivals:
            doubts[student] = f"may have submitted as {' or '.join(rivals)}: if so, set a total"
    return people, doubts
