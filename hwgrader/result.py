"""The marks of one submission, with all that its reports need. Every field is plain data."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

from hwgrader.source.imports import module_name
from hwgrader.source.parsing import Source


class Kind(str, Enum):
    """The three groups of reasons."""

    WRONG = "wrong"  # the code ran, and its cause can be looked for
    UNFINISHED = "unfinished"  # there is no code that could run
    INCIDENT = "incident"  # a person should look


class Reason(str, Enum):
    """Why something failed. Code decides by this, and never by a fault's sentence."""

    WRONG_RESULT = "wrong result"
    EXCEPTION = "exception"
    FORM = "form"  # a free check, or how a file was handed in

    MISSING_FILE = "missing file"
    NOT_DEFINED = "not defined"
    NOT_IMPLEMENTED = "not implemented"
    STUB = "stub"
    SYNTAX_ERROR = "syntax error"
    MISSING_MODULE = "missing module"

    OUT_OF_TIME = "out of time"
    OUT_OF_MEMORY = "out of memory"
    TOO_MUCH_OUTPUT = "too much output"
    CRASH = "crash"
    FORBIDDEN = "forbidden"
    NOT_SEPARABLE = "not separable"  # it cannot be tested apart from a broken method

    @property
    def is_limit(self) -> bool:
        return self in (Reason.OUT_OF_TIME, Reason.OUT_OF_MEMORY, Reason.TOO_MUCH_OUTPUT)

    @property
    def kind(self) -> Kind:
        if self in (Reason.WRONG_RESULT, Reason.EXCEPTION, Reason.FORM):
            return Kind.WRONG
        if self.is_limit or self in (Reason.CRASH, Reason.FORBIDDEN, Reason.NOT_SEPARABLE):
            return Kind.INCIDENT
        return Kind.UNFINISHED


@dataclass(frozen=True)
class Fault:
    """One thing that is wrong. `sentence` is alike for all who make the same mistake."""

    sentence: str
    evidence: dict[str, str] = field(default_factory=dict)  # such as input, expected and got
    reason: Reason = Reason.WRONG_RESULT
    file: str = ""
    line: int = 0  # in `file`, or 0 if no line is known
    code: str = ""  # that line
    fix: str = ""  # what to change in it
    in_cell: str = ""  # in a notebook, that line as "cell 3, line 2"
    test: str = ""  # the title of a test that it fails. Scoring sets this and the cost.
    cost: float = 0

    @property
    def kind(self) -> Kind:
        return self.reason.kind

    @property
    def place(self) -> str:
        """How the student finds the line."""
        return self.in_cell or f"line {self.line}"

    def at(self, source: Source, line: int) -> Fault:
        """The same fault, pointing at a line of a file."""
        if not 0 < line <= len(source.lines):
            return self
        code = source.lines[line - 1].strip()[:200]
        in_cell = source.place(line) if source.is_notebook else ""
        return replace(self, file=source.file, line=line, code=code, in_cell=in_cell)


@dataclass(frozen=True)
class Outcome:
    """One test. `fault` is None if it passed."""

    title: str
    points: float
    fault: Fault | None = None
    credit: float = 0  # what it earns though it failed, since the function is nearly right
    name: str = ""  # such as "test_ridge.py::test_fit[0.5]"

    @property
    def score(self) -> float:
        return self.credit if self.fault else self.points


@dataclass
class FunctionMark:
    name: str
    file: str
    outcomes: list[Outcome]
    faults: list[Fault] = field(default_factory=list)  # what the student is told, each once
    advice: list[Fault] = field(default_factory=list)  # what is told, and costs nothing

    @property
    def name_in_file(self) -> str:
        """Where two files define one name, `name` has the file's before it."""
        return self.name.removeprefix(f"{module_name(self.file)}.")

    @property
    def points(self) -> float:
        return tidy(sum(outcome.points for outcome in self.outcomes))

    @property
    def score(self) -> float:
        return tidy(sum(outcome.score for outcome in self.outcomes))


@dataclass
class FileMark:
    """What happened to a file outside its functions.

    A slip is a fault of that kind which grading went past, such as a failing import.
    """

    name: str
    fault: Fault | None = None  # why none of it could be graded, as when it is missing
    slips: list[Fault] = field(default_factory=list)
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
        return self.grader_fault is None and self.score == self.points

    def __getitem__(self, name: str) -> FunctionMark:
        return {function.name: function for function in self.functions}[name]

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Result:
        """Undo `dataclasses.asdict`."""

        def fault(fields: dict[str, Any]) -> Fault:
            return replace(Fault(**fields), reason=Reason(fields["reason"]))

        result = cls(grader_fault=data["grader_fault"])
        for f in data["functions"]:
            outcomes = [
                Outcome(**o | {"fault": o["fault"] and fault(o["fault"])}) for o in f["outcomes"]
            ]
            faults, advice = [*map(fault, f["faults"])], [*map(fault, f["advice"])]
            result.functions.append(FunctionMark(f["name"], f["file"], outcomes, faults, advice))
        for f in data["files"]:
            slips = [*map(fault, f["slips"])]
            result.files.append(
                FileMark(f["name"], f["fault"] and fault(f["fault"]), slips, f["cost"])
            )
        return result


def tidy(points: float) -> float:
    """Drop the error of adding fractions, and the .0 of a whole number."""
    rounded = round(points, 6)
    return int(rounded) if rounded == int(rounded) else rounded
