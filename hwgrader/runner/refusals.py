"""What an instructor is told of a test that the solution does not pass."""

from __future__ import annotations

import traceback
from pathlib import Path

import pytest

from hwgrader.feedback import describe
from hwgrader.result import Fault
from hwgrader.runner.cases import Case
from hwgrader.runner.exceptions import StudentError, fault_of

LEAVE_OUT = "leave it out, by giving it 0 under `points`"


def failure_of_solution(
    case: Case, error: BaseException, folder: Path, fault: Fault | None = None
) -> str:
    """`fault` is what a student would have been told."""
    name = f"{case.place} ({case.label})" if case.label else case.place
    if isinstance(error, (pytest.skip.Exception, pytest.xfail.Exception)):
        return f"{name} was skipped ({error}): make it run, or {LEAVE_OUT}"
    if isinstance(error, pytest.FixtureLookupError):
        why = f"there is no fixture {error.argname!r}"
    elif isinstance(error, Exception) and not isinstance(error, (StudentError, AssertionError)):
        why = f"{type(error).__name__}: {error}"
    else:
        why = describe(fault or fault_of(error, case.title, "", {}))
    return f"the solution fails {name}{_place(error, folder)}: {why}"


def _place(error: BaseException, folder: Path) -> str:
    """The last line of the assignment's own on the way to an error."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if Path(frame.filename).is_relative_to(folder):
            return f", at {Path(frame.filename).name}, line {frame.lineno}"
    return ""
