"""Erase one student from a marks folder: first its records, then the files that remain.

Between the two, an ordinary run writes the reports without them. If that run is interrupted, the
next one finishes the job.
"""

from __future__ import annotations

from collections.abc import Iterator

from hwgrader.classroom.adjustments import EVERYONE, PARTNER, fold, student_names, typed_rows
from hwgrader.classroom.course import Course
from hwgrader.classroom.folder import FILES, MarksFolder
from hwgrader.classroom.marker_sheets import forgotten_key, open_sheets, sheet_paths
from hwgrader.classroom.reports.earlier import Traces, erase_from_earlier_reports
from hwgrader.classroom.reports.files import file_stems
from hwgrader.classroom.roster import Roster
from hwgrader.errors import InputError
from hwgrader.intake.systems import System
from hwgrader.output import listed

_PENDING = "forgetting"


def _known_ids(folder: MarksFolder, course: Course) -> dict[str, list[str]]:
    """The class, and those who have left it but are still in a record."""
    ids = course.ids()
    current = {id_ for own in ids.values() for id_ in own}
    for table in (folder.decisions, folder.reported, folder.uploaded):
        ids |= {id_: [id_] for id_ in table.as_dict() if id_ not in current}
    ids.pop(EVERYONE, None)
    return ids


def _require_no_partner(folder: MarksFolder, ids: list[str]) -> None:
    folded = set(map(fold, ids))
    for name, sheet in open_sheets(folder.path).items():
        for row, _ in typed_rows(sheet, name):
            if fold(row.item) == PARTNER and fold(row.value) in folded:
                raise InputError(
                    f"{row.place} gives {row.student} the mark for this student's work. "
                    "Replace that row with a total, and then forget them"
                )


def _erase_from_roster(folder: MarksFolder, roster: Roster, ids: list[str]) -> None:
    sheet = roster.sheet
    theirs = [person.cells for person in roster.people if person.ids[0] in ids]
    if len(theirs) == len(roster.people):
        del folder.settings["roster"]
    elif theirs:
        rows = [*sheet.above.values(), sheet.header, *sheet.rows.values()]
        rest = [row for row in rows if row not in theirs]
        content = sheet.write_alike(rest, quote_all=roster.system is System.BLACKBOARD)
        stored = folder.settings.get("roster")
        folder.settings["roster"] = stored | {"kept": folder.keep(stored["name"], content)}


def erase_records(folder: MarksFolder, typed: str, course: Course) -> None:
    """Like any change, this lasts only once the folder is saved."""
    pending = folder.settings.get(_PENDING, [])
    if any(fold(typed) in map(fold, traces["ids"]) for traces in pending):
        return
    known = _known_ids(folder, course)
    try:
        student = student_names(known)[typed]
    except ValueError as error:
        raise InputError(f"--forget: {error}") from None
    ids, person = known[student], course.people.get(student)
    senders = course.submitters[student].senders if student in course.submitters else []
    names = {sender.name for sender in senders} | ({person.name} if person else set())
    traces = Traces(ids, sorted(names - {""}), file_stems(list(known))[student])
    _require_no_partner(folder, ids)

    course.downloads.forget(senders, traces.pattern.search)
    if course.roster:
        if person:
            _erase_from_roster(folder, course.roster, person.ids[:1])
        elif not senders or course.roster.system is System.BLACKBOARD:  # it may list them twice
            _erase_from_roster(folder, course.roster, ids)
    for other, records in folder.decisions.as_dict().items():
        rest = [r for r in records if not (r["item"] == PARTNER and r["value"] in ids)]
        folder.decisions[other] = [
            r for r in rest if r["in_force"] or not traces.pattern.search(r["reason"])
        ]
    for id_ in ids:
        for table in (folder.decisions, folder.reported, folder.uploaded):
            del table[id_]
    folder.cache.clear()
    forgotten = folder.settings.get("forgotten", [])
    folder.settings["forgotten"] = [*forgotten, *map(forgotten_key, ids)]
    folder.settings[_PENDING] = [*pending, traces]


def is_forgetting(folder: MarksFolder) -> bool:
    return _PENDING in folder.settings


def _still_naming(folder: MarksFolder, traces: Traces) -> list[str]:
    """Files that are not ours to change, such as a classmate's code or a marker's notes."""
    sheets, pattern, found = sheet_paths(folder.path), traces.pattern, []
    assignment = set(folder.settings.get("assignment")["files"].values())
    for path in sorted(folder.path.rglob("*")):
        name = path.relative_to(folder.path).as_posix()
        is_record = path.parent == (folder.path / FILES).parent  # these repeat the sheets
        if not path.is_file() or is_record or path in sheets or path.name in assignment:
            continue
        if pattern.search(f"{name}\n{path.read_bytes().decode(errors='replace')}"):
            found.append(name)
    return found


def finish_forgetting(folder: MarksFolder) -> Iterator[str]:
    """Yield what to tell the marker."""
    pending = [Traces(**fields) for fields in folder.settings.get(_PENDING)]
    for traces in pending:
        erase_from_earlier_reports(folder.path, traces)
    del folder.settings[_PENDING]
    folder.compact()
    for traces in pending:
        yield f"Forgot {traces.ids[0]}. A new download or roster that has them brings them back."
        if files := _still_naming(folder, traces):
            yield f"These may still name them, in other people's words: {listed(files, 20)}."
