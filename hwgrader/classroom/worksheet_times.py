"""Moodle's download has no times. Its worksheet has each student's last, so the two are paired."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from hwgrader.classroom.downloads import Delivery, WorksheetTime
from hwgrader.classroom.roster import Person


def dated_deliveries(deliveries: Sequence[Delivery]) -> dict[datetime, tuple[Delivery, bool]]:
    """For each recorded time, oldest first: the delivery sent then, and whether it was a draft.

    Different files cannot share a time. It belongs to the first that came together with a
    worksheet that has it, or else to the first that was paired with it.
    """
    claims = [(time, delivery) for delivery in deliveries for time in delivery.times]
    claims.sort(key=lambda claim: (claim[0].time, not claim[0].with_download, claim[0].number))
    owners: dict[str, Delivery] = {}
    for time, delivery in claims:
        owners.setdefault(time.time, delivery)
    submitted = {time.time for time, _ in claims if not time.draft}
    return {datetime.fromisoformat(t): (owner, t not in submitted) for t, owner in owners.items()}


def record_time(deliveries: Sequence[Delivery], person: Person, given_with: int | None) -> bool:
    """Pair the worksheet's time with one of a student's deliveries. Return whether any changed.

    `given_with` is the number of the download that came in the same run as the worksheet.
    """
    if not (person.time and deliveries):
        return False
    dated = dated_deliveries(deliveries)
    target = next((d for d in deliveries if d.download == given_with), None)
    with_download = target is not None and not target.times
    if target is None and person.time in dated:  # a draft may have been submitted since
        target = dated[person.time][0]
    elif target is None:
        target = deliveries[-1]
        if any(time > person.time or d.content == target.content for time, (d, _) in dated.items()):
            return False
    time = person.time.isoformat()
    if any((known.time, known.draft) == (time, person.draft) for known in target.times):
        return False
    number = sum(len(delivery.times) for delivery in deliveries)
    target.times.append(WorksheetTime(time, person.draft, with_download, number))
    return True
