"""The marks of one submission, with all that its reports need. Every field is plain data."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

# "unfinished": missing, or a stub. "incident": a limit, a crash or a forbidden action.
Kind = Literal["wrong", "unfinished", "incident"]


@dataclass(frozen=True)
class Fault:
    """One thing that is wrong. `sentence` is alike for all who make the same mistake."""

    sentence: str
    evidence: dict[str, str] = field(default_factory=dict)  # such as input, expected and got
    kind: Kind = "wrong"
    file: str = ""
    line: int = 0  # in `file`, or 0 if no line is known
    code: str = ""  # that line
    fix: str = ""  # what to change in it


@dataclass(frozen=True)
class Outcome:
    """One test. `fault` is None if it passed."""

    title: str
    points: float
    fault: Fault | None = None

    @property
    def score(self) -> float:
        return 0 if self.fault else self.points


@dataclass
class FunctionMark:
    name: str
    file: str
    outcomes: list[Outcome]
    faults: list[Fault] = field(default_factory=list)  # what the student is told, each once
    credit: float = 0  # given back, because the function is one slip from right

    @property
    def name_in_file(self) -> str:
        """Where two files define one name, `name` has the file's before it."""
        return self.name.removeprefix(f"{self.file.removesuffix('.py')}.")

    @property
    def points(self) -> float:
        return tidy(sum(outcome.points for outcome in self.outcomes))

    @property
    def score(self) -> float:
        return tidy(sum(outcome.score for outcome in self.outcomes) + self.credit)


@dataclass
class FileMark:
    """What happened to a file outside its functions."""

    name: str
    fault: Fault | None = None  # why none of it could be graded, as when it is missing
    slips: list[Fault] = field(default_factory=list)  # what had to be passed over
    cost: float = 0  # of the slips, off the total


@dataclass
class Result:
    functions: list[FunctionMark] = field(default_factory=list)
    files: list[FileMark] = field(default_factory=list)
    grader_fault: str | None = None  # if set, there is no mark

    @property
    def points(self) -> float:
        return tidy(sum(function.points for function in self.functions))

    @property
    def score(self) -> float:
        earned = sum(function.score for function in self.functions)
        return tidy(max(0, earned - sum(file.cost for file in self.files)))

    @property
    def perfect(self) -> bool:
        slipped = any(file.slips for file in self.files)
        return self.grader_fault is None and self.score == self.points and not slipped

    def __getitem__(self, name: str) -> FunctionMark:
        return {function.name: function for function in self.functions}[name]

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Result:
        """Undo `dataclasses.asdict`."""

        def fault(fields: dict[str, Any] | None) -> Fault | None:
            return Fault(**fields) if fields else None

        result = cls(grader_fault=data["grader_fault"])
        for f in data["functions"]:
            outcomes = [Outcome(o["title"], o["points"], fault(o["fault"])) for o in f["outcomes"]]
            faults = [Fault(**fields) for fields in f["faults"]]
            result.functions.append(FunctionMark(**f | {"outcomes": outcomes, "faults": faults}))
        for f in data["files"]:
            slips = [Fault(**fields) for fields in f["slips"]]
            result.files.append(FileMark(**f | {"fault": fault(f["fault"]), "slips": slips}))
        return result


def tidy(points: float) -> float:
    """Drop the error of adding fractions, and the .0 of a whole number."""
    return int(rounded) if (rounded := round(points, 6)) == int(rounded) else rounded
