"""The late policy: the due time, what each day costs, and the cutoff."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from hwgrader.times import spelt


def _end(deadline: datetime) -> datetime:
    """A deadline such as 23:59 includes that whole minute."""
    return deadline.replace(second=deadline.second or 59)


@dataclass(frozen=True)
class Policy:
    due: datetime | None = None
    late_penalty: float | None = None  # percent of the maximum, for each day begun
    cutoff: datetime | None = None

    def extended(self, due: datetime | None) -> Policy:
        """The policy for a student with an extension, who is not cut off before it ends."""
        if due is None:
            return self
        return Policy(due, self.late_penalty, self.cutoff and max(self.cutoff, due))

    @property
    def last_moment(self) -> datetime | None:
        return self.cutoff and _end(self.cutoff)

    def days_late(self, sent: datetime | None) -> int:
        if not (sent and self.due):
            return 0
        return max(0, math.ceil((sent - _end(self.due)) / timedelta(days=1)))

    def penalty(self, sent: datetime | None, maximum: float) -> float:
        return self.days_late(sent) * (self.late_penalty or 0) * maximum / 100

    def __str__(self) -> str:
        parts = [
            self.due and f"due {spelt(self.due)}",
            self.late_penalty and f"{self.late_penalty:g}% off for each day begun",
            self.due and not self.late_penalty and "no penalty",
            self.cutoff and f"nothing graded after {spelt(self.cutoff)}",
        ]
        return ", ".join(part for part in parts if part)
