"""Tie each decision to what the marker saw when they made it.

A row that is new in adjustments.csv was written while reading the last reports, so it is tied to
what those showed, and not to a download or an export that comes in the same run.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hwgrader.classroom.adjustments import DUE, FILE, Decisions, Row
from hwgrader.classroom.folder import MarksFolder, digest_of
from hwgrader.classroom.work import Work, files_of


@dataclass(frozen=True)
class Seen:
    """What the reports showed of one student."""

    sent: str = ""  # a digest of all that they sent
    graded: str | None = ""  # a digest of the graded files; None if format 1 wrote the reports
    other_mark: str = ""  # a mark in the export that this folder did not upload

    @classmethod
    def of(cls, work: Work | None, other_mark: str = "") -> Seen:
        if not work:
            return cls(other_mark=other_mark)
        return cls(work.digest, digest_of(sorted(files_of(work.job).items())), other_mark)


def _wording(reason: str) -> str:
    """The part of a reason that saving in another encoding cannot change."""
    return re.sub("[^A-Za-z0-9]", "", unicodedata.normalize("NFC", reason)).lower()


def _is_row(record: Mapping[str, Any], row: Row) -> bool:
    same_value = (record["item"], record["value"]) == (row.item, row.value)
    return same_value and _wording(record["reason"]) == _wording(row.reason)


def last_reported(reported: Mapping[str, Any], ids: Sequence[str]) -> dict[str, Any] | None:
    """A student's id can change when their work arrives, so each of their `ids` is tried."""
    return next((reported[id_] for id_ in ids if id_ in reported), None)


def last_rows(folder: MarksFolder) -> dict[str, list[Row]]:
    """The decisions that the last run read, by student."""
    return {
        student: rows
        for student, records in folder.decisions.as_dict().items()
        if (rows := [Row(r["item"], r["value"], r["reason"]) for r in records if r["in_force"]])
    }


def tie_decisions(
    folder: MarksFolder,
    decided: Mapping[str, Decisions],
    ids: Mapping[str, Sequence[str]],
    works: Mapping[str, Work],
) -> dict[str, dict[str, Seen]]:
    """Record the rows that are new. Return what each was decided on, by student and item.

    A row that is withdrawn stays recorded, so that putting it back does not renew it.
    """
    stored, reported = folder.decisions.as_dict(), folder.reported.as_dict()
    for records in stored.values():
        for record in records:
            record["in_force"] = False
    seen: dict[str, dict[str, Seen]] = {}
    for student, decisions in decided.items():
        records = [record for id_ in ids[student] for record in stored.pop(id_, [])]
        now = Seen.of(works.get(student))
        last = last_reported(reported, ids[student])
        shown = Seen(**last["seen"]) if last else now
        if shown.graded is None:
            shown = replace(shown, graded=now.graded)
        for row in decisions.rows.values():
            record = next((record for record in records if _is_row(record, row)), None)
            if record is None:
                records.append(record := {"sheet": FILE, "seen": vars(shown)})
            record.update(vars(row), in_force=True)
            seen.setdefault(student, {})[row.item] = Seen(**record["seen"])
        stored[student] = records
    folder.decisions.clear()
    for student, records in stored.items():
        folder.decisions[student] = records
    return seen


def outdated_items(
    seen: Mapping[str, Seen], work: Work | None, written: Collection[str]
) -> list[str]:
    """The items that were decided on other work. An extension is about no particular work."""
    now = Seen.of(work)
    return [
        item
        for item, then in seen.items()
        if item != DUE
        and (then.sent != now.sent or (then.graded != now.graded and item not in written))
    ]
