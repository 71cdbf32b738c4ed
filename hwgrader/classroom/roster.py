"""The course system's own gradebook export: who is in the class, and where a mark goes.

docs/uploads.md has the four formats.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from hwgrader.classroom.sheets import Sheet, number, read_sheet, squash
from hwgrader.errors import InputError
from hwgrader.intake.systems import System
from hwgrader.times import parse_times


@dataclass(eq=False)
class Person:
    ids: list[str]  # the first is the one for the gradebook
    name: str
    cells: list[str]
    org_id: str = ""  # Brightspace's OrgDefinedId
    # The rest is what Moodle's worksheet says of their submission.
    time: datetime | None = None
    late: bool | None = None
    draft: bool = False
    locked: bool = False  # the grade cannot be changed


@dataclass(frozen=True)
class Item:
    """A column that takes marks."""

    name: str
    column: int
    maximum: str


@dataclass
class Roster:
    system: System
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

    def scaled(self, total: float, out_of: float) -> float:
        """To hundredths, halves up. Only a bonus passes the maximum, and Moodle would skip it."""
        scaled = round(total * self.maximum / out_of + 1e-9, 2)
        if total > out_of and self.system is not System.MOODLE:
            return scaled
        return min(scaled, self.maximum)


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
    return Roster(System.BLACKBOARD, sheet, people, items, kept)


def _canvas(sheet: Sheet) -> Roster | None:
    user, section = sheet.column("ID"), sheet.column("Section")
    if user is None or section is None:
        return None
    if user not in (1, 2) or section < user:  # Canvas's import needs the order that it exported
        return None
    rows = list(sheet.rows.values())
    head = rows[: next((i for i, row in enumerate(rows) if row[user].strip()), len(rows))]
    people = [Person(_cells(r, user), ", ".join(_cells(r, *range(user))), r) for r in rows]
    items = [
        Item(item.name, item.column, head[-1][item.column] if head else "")
        for item in _items(sheet, r"(.*)\((\d+)\)")
    ]
    return Roster(System.CANVAS, sheet, people, items, list(range(section + 1)), head)


def _brightspace(sheet: Sheet) -> Roster | None:
    if (end := sheet.column("End-of-Line Indicator")) is None:
        return None
    user, org_id = sheet.column("Username"), sheet.column("OrgDefinedId")
    names = sheet.column("First Name"), sheet.column("Last Name")
    people = []
    for row in sheet.rows.values():
        ids = [cell.lstrip("#") for cell in _cells(row, user, org_id) if cell != "#"]
        name = " ".join(_cells(row, *names))
        people.append(Person(ids, name, row, "".join(_cells(row, org_id)).lstrip("#")))
    items = _items(sheet, r"(.*) Points Grade\s*<Numeric MaxPoints:\s*([^\s>]+).*")
    kept = [i for i in (user, org_id, *names, end) if i is not None]
    return Roster(System.BRIGHTSPACE, sheet, people, items, kept)


def _moodle_maximum(sheet: Sheet) -> int | None:
    """Find the maximum's column in a worksheet that is not in English, by the sheet's shape.

    It has one number in every row. The grades are before it, and words after it.
    """
    rows = list(sheet.rows.values())
    if len(sheet.header) < 6 or re.search(r"\d", "".join(sheet.header)):
        return None
    if not all(re.fullmatch(r"\D{3,}\d+", row[0]) for row in rows):
        return None
    columns = [{cell.strip() for cell in cells} for cells in zip(*rows)]
    for i in reversed(range(2, len(columns) - 2)):
        is_maximum = len(columns[i]) == 1 and number(min(columns[i]))
        after_grades = all(number(cell) is not None for cell in columns[i - 1] - {"", "-"})
        if is_maximum and after_grades and all(number(cell) is None for cell in columns[i + 1]):
            return i
    return None


def _moodle(sheet: Sheet) -> Roster | None:
    rows = list(sheet.rows.values())
    user, grade = sheet.column("Identifier"), sheet.column("Grade")
    most = sheet.column("Maximum grade")
    if user is None or grade is None:
        if (most := _moodle_maximum(sheet)) is None:
            return None
        user, grade = 0, most - 1
    elif sheet.column("Last modified (grade)") is None:
        return None
    name, sent = sheet.column("Full name"), sheet.column("Last modified (submission)")
    status = sheet.column("Status", "Statut", "Estado", "Estatus", "Stato")
    changeable = sheet.column("Grade can be changed")
    people = []
    for row in rows:
        times, said = parse_times("".join(_cells(row, sent))), "".join(_cells(row, status)).lower()
        person = Person(re.findall(r"\d+$", row[user].strip()), "".join(_cells(row, name)), row)
        person.time = times[0] if len(times) == 1 else None
        person.late = " late" in said if said.startswith("submitted") else None
        # Translations of "Draft (not submitted)" keep its brackets, which no other status has.
        person.draft = "(" in said.partition(" - ")[0]
        person.locked = _cells(row, changeable) == ["No"]
        people.append(person)
    maximum = "".join(_cells(rows[0], most)) if rows else ""
    # A blank comment would erase the one in Moodle, and online text is the student's own.
    dropped = grade, sheet.column("Feedback comments"), sheet.column("Online text")
    kept = [i for i, cell in enumerate(sheet.header) if cell.strip() and i not in dropped]
    return Roster(System.MOODLE, sheet, people, [Item(sheet.header[grade], grade, maximum)], kept)


_READERS: tuple[Callable[[Sheet], Roster | None], ...] = _blackboard, _brightspace, _canvas, _moodle


def _recognise(sheet: Sheet) -> Roster | None:
    return next(filter(None, (read(sheet) for read in _READERS)), None)


def read_roster(data: bytes, label: str, column: str | None) -> Roster:
    """Read an export, and settle which of its items takes the marks."""
    sheet = read_sheet(data, label, _recognise, ("Username", "ID", "OrgDefinedId", "Identifier"))
    if not (sheet and (roster := _recognise(sheet))):
        raise InputError(
            f"{label} is not a gradebook export from Blackboard, Canvas or Brightspace, or a "
            "grading worksheet from Moodle. Give it with its columns and headings as they came"
        )
    for line, row in sheet.above.items():
        if len(_cells(row, *range(len(row)))) > max(2, len(sheet.header) // 3):  # more than a title
            raise InputError(
                f"{label}, line {line} is above the header, as after sorting: give the export as "
                "it came"
            )
    roster.people = [person for person in roster.people if person.ids]
    if not roster.people or not roster.items:
        raise InputError(f"{label} has no {'column for points' if roster.people else 'students'}")
    items = roster.items
    if column is not None and roster.system is not System.MOODLE:  # whose worksheet is for one item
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
