"""The late policy: the due time, what each day costs, and the cutoff."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from hwgrader.errors import InputError
from hwgrader.times import format_time

_DAY, _HOUR = timedelta(days=1), timedelta(hours=1)
# Only a summer abbreviation shows that a place changes its clocks: EST is Jamaica's too.
_ZONES = {
    "ADT": "America/Halifax",
    "EDT": "America/New_York",
    "CDT": "America/Chicago",
    "MDT": "America/Denver",
    "PDT": "America/Los_Angeles",
    "AKDT": "America/Anchorage",
    "BST": "Europe/London",
    "WEST": "Europe/Lisbon",
    "CEST": "Europe/Paris",
    "MESZ": "Europe/Paris",
    "EEST": "Europe/Athens",
    "ACDT": "Australia/Adelaide",
    "AEDT": "Australia/Sydney",
    "NZDT": "Pacific/Auckland",
}


def _end(deadline: datetime) -> datetime:
    """A deadline such as 23:59 includes that whole minute."""
    return deadline.replace(second=deadline.second or 59)


def _find_zone(name: str | None) -> tzinfo | None:
    """None if it is unknown here. Windows has no zones without the package tzdata."""
    try:
        return ZoneInfo(name) if name else None
    except (KeyError, ValueError, OSError):
        return None


@dataclass(frozen=True)
class Policy:
    """All times are the course system's local ones."""

    due: datetime | None = None
    late_penalty: float | None = None  # percent of the maximum, for each day begun
    cutoff: datetime | None = None
    time_zone: str | None = None  # without one, clock times count

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Policy:
        times: dict[str, Any] = {
            key: datetime.fromisoformat(data[key]) for key in ("due", "cutoff") if data.get(key)
        }
        return cls(**data | times)

    def as_dict(self) -> dict[str, Any]:
        return {k: v.isoformat() if isinstance(v, datetime) else v for k, v in vars(self).items()}

    def check(self) -> None:
        if self.late_penalty and not self.due:
            raise InputError("a late penalty needs --due; --late-penalty 0 takes it back")
        if self.due and self.cutoff and self.cutoff < self.due:
            cutoff, due = format_time(self.cutoff), format_time(self.due)
            raise InputError(f"the cutoff, {cutoff}, is before {due}")
        if self.time_zone and not _find_zone(self.time_zone):
            raise InputError(
                f'the time zone "{self.time_zone}" is unknown here: give --time-zone a name such '
                "as America/New_York. On Windows, `pip install tzdata` first"
            )

    def extended(self, due: datetime | None) -> Policy:
        """The policy for a student with an extension, who is not cut off before it ends."""
        if due is None:
            return self
        return replace(self, due=due, cutoff=self.cutoff and max(self.cutoff, due))

    def in_zone_of(self, abbreviations: Iterable[str]) -> Policy:
        """Unless a zone was given, take the one that a student's receipts show."""
        shown = next((_ZONES[name] for name in abbreviations if name in _ZONES), None)
        return replace(self, time_zone=self.time_zone or shown)

    @property
    def last_moment(self) -> datetime | None:
        return self.cutoff and _end(self.cutoff)

    def _time_late(self, sent: datetime | None) -> timedelta:
        if not (sent and self.due):
            return timedelta()
        zone = _find_zone(self.time_zone) or timezone.utc
        start, end = (
            t.replace(tzinfo=zone).astimezone(timezone.utc) for t in (_end(self.due), sent)
        )
        return end - start

    def days_late(self, sent: datetime | None) -> int:
        return max(0, math.ceil(self._time_late(sent) / _DAY))

    def needs_missing_zone(self, sent: datetime | None) -> bool:
        """Whether a clock change could alter `days_late`, in a zone that this computer lacks."""
        if not self.time_zone or _find_zone(self.time_zone):
            return False
        late = self._time_late(sent)
        return late > _HOUR and not _HOUR < late % _DAY <= _DAY - _HOUR

    def penalty(self, sent: datetime | None, maximum: float) -> float:
        return self.days_late(sent) * (self.late_penalty or 0) * maximum / 100

    def __str__(self) -> str:
        parts = []
        if self.due:
            parts.append(f"due {format_time(self.due)} {self.time_zone or ''}".rstrip())
            if self.late_penalty:
                parts.append(f"{self.late_penalty:g}% off for each day begun")
            else:
                parts.append("no penalty")
        if self.cutoff:
            parts.append(f"nothing graded after {format_time(self.cutoff)}")
        return ", ".join(parts)
