"""Tie each decision to what the marker saw when they made it.

A row that is new in a sheet was written while reading the last reports, so it is tied to what
those showed, and not to a download or an export that comes in the same run.
"""

from __future__ import annotations

import re
import statistics
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hwgrader.classroom.adjustments import EVERYONE, Row
from hwgrader.classroom.decisions import Decisions
from hwgrader.classroom.folder import MarksFolder, digest_of
from hwgrader.classroom.work import Work, files_of


def graded_digest(job: str) -> str:
    return digest_of(sorted(files_of(job).items()))


@dataclass(frozen=True)
class Seen:
    """What the reports showed of one student."""

    sent: str = ""  # a digest of all that they sent
    graded: str | None = ""  # a digest of the graded files; None if the reports did not show them
    other_mark: str = ""  # a mark in the export that this folder did not upload
    partner_sent: str = ""  # a digest of all that their partner sent
    concerns: list[str] = field(default_factory=list)  # a digest of each reason to list them

    @classmethod
    def of(cls, own: Work | None, graded: Work | None) -> Seen:
        """The `graded` work is the student's `own`, or their partner's."""
        return cls(
            own.digest if own else "",
            graded_digest(graded.job) if graded else "",
            partner_sent=graded.digest if graded and graded is not own else "",
        )

    def has_other_work(self, now: Seen, graded_too: bool) -> bool:
        if (self.sent, self.partner_sent) != (now.sent, now.partner_sent):
            return True
        return graded_too and self.graded != now.graded


@dataclass(frozen=True)
class Tie:
    """How things stood when a row was written."""

    seen: Seen
    mark: float | None  # for everyone, the mean


def mean_mark(totals: Iterable[float | None]) -> float | None:
    marks = [total for total in totals if total is not None]
    return round(statistics.fmean(marks), 2) if marks else None


def _wording(reason: str) -> str:
    """The part of a reason that saving in another encoding cannot change."""
    return re.sub("[^A-Za-z0-9]", "", unicodedata.normalize("NFC", reason)).lower()


def _is_row(record: Mapping[str, Any], row: Row) -> bool:
    same_value = (record["item"], record["value"]) == (row.item, row.value)
    return same_value and _wording(record["reason"]) == _wording(row.reason)


def last_reported(reported: Mapping[str, Any], ids: Sequence[str]) -> dict[str, Any] | None:
    """A student's id can change when their work arrives, so each of their `ids` is tried."""
    return next((reported[id_] for id_ in ids if id_ in reported), None)


def last_rows(folder: MarksFolder) -> list[Row]:
    """The decisions that the last run read."""
    return [
        Row(student, record["item"], record["value"], record["reason"], record["sheet"])
        for student, records in folder.decisions.as_dict().items()
        for record in records
        if record["in_force"]
    ]


def _as_shown(
    own: dict[str, Any] | None, sender: dict[str, Any] | None, decisions: Decisions, now: Seen
) -> Tie:
    """From what was last reported of a student, and of the `sender` of the work that counts."""
    if not (own and sender):
        return Tie(now, own["total"] if own else None)
    shown, attempts = Seen(**own["seen"]), sender.get("attempts", [])
    if decisions.partner:
        shown = replace(shown, graded=sender["seen"]["graded"], partner_sent=sender["seen"]["sent"])
    elif shown.partner_sent:  # that row has just been withdrawn
        shown = replace(shown, graded=None, partner_sent="")
    if 0 < decisions.attempt <= len(attempts):
        shown = replace(shown, graded=attempts[decisions.attempt - 1])
    elif decisions.attempt:
        shown = replace(shown, graded=None)
    if shown.graded is None:
        shown = replace(shown, graded=now.graded)
    return Tie(shown, own["total"])


def tie_decisions(
    folder: MarksFolder,
    everyone: Mapping[str, Row],
    decided: Mapping[str, Decisions],
    ids: Mapping[str, Sequence[str]],
    now: Mapping[str, Seen],
) -> dict[tuple[str, str], Tie]:
    """Record the rows that are new. Return what each was decided on, by student and item.

    A row that is withdrawn stays recorded, so that putting it back does not renew it.
    """
    stored, reported = folder.decisions.as_dict(), folder.reported.as_dict()
    for records in stored.values():
        for record in records:
            record["in_force"] = False
    ties = {}

    def tie(known_as: Sequence[str], rows: Mapping[str, Row], shown: Tie) -> None:
        records = [record for id_ in known_as for record in stored.pop(id_, [])]
        for row in rows.values():
            record = next((record for record in records if _is_row(record, row)), None)
            if record is None:
                records.append(record := {"seen": vars(shown.seen), "mark": shown.mark})
            record.update(item=row.item, value=row.value, reason=row.reason)
            record.update(sheet=row.sheet, in_force=True)
            ties[row.student, row.item] = Tie(Seen(**record["seen"]), record.get("mark"))
        stored[known_as[0]] = records

    if everyone:
        mean = mean_mark(last["total"] for last in reported.values())
        tie([EVERYONE], everyone, Tie(Seen(), mean))
    for student, decisions in decided.items():
        if decisions.own:
            own = last_reported(reported, ids[student])
            sender = last_reported(reported, ids[decisions.partner or student])
            tie(ids[student], decisions.own, _as_shown(own, sender, decisions, now[student]))
    folder.decisions.clear()
    for student, records in stored.items():
        folder.decisions[student] = records
    return ties
