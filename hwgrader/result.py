"""The marks of one submission."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Outcome:
    """One test. `mistake` is None if it passed; an `unusual` one deserves a person's look."""

    function: str
    title: str
    points: float
    mistake: str | None = None
    detail: str = ""
    unusual: bool = False

    @property
    def score(self) -> float:
        return self.points if self.mistake is None else 0


@dataclass
class Result:
    outcomes: list[Outcome] = field(default_factory=list)
    file_faults: dict[str, str] = field(default_factory=dict)  # why a file scored 0 as a whole
    grader_fault: str | None = None  # if set, there is no mark

    def of(self, function: str | None) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if function in (None, outcome.function)]

    def score(self, function: str | None = None) -> float:
        return round(sum(outcome.score for outcome in self.of(function)), 6)

    def points(self, function: str | None = None) -> float:
        return round(sum(outcome.points for outcome in self.of(function)), 6)

    def mistakes(self, function: str) -> dict[str, str]:
        """Map each distinct mistake in a function to its first piece of evidence."""
        found: dict[str, str] = {}
        for outcome in self.of(function):
            if outcome.mistake is not None:
                found.setdefault(outcome.mistake, outcome.detail)
        return found

    @property
    def perfect(self) -> bool:
        return self.grader_fault is None and self.score() == self.points()
