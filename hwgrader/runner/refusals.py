"""Why a test cannot grade, and what its instructor can do about it."""

from __future__ import annotations

import ast
import traceback
from collections.abc import Mapping
from pathlib import Path

import pytest

from hwgrader.assignment.folder import Assignment
from hwgrader.assignment.given import Given
from hwgrader.feedback import describe
from hwgrader.result import Fault
from hwgrader.runner.cases import Case
from hwgrader.runner.exceptions import StudentError, fault_of
from hwgrader.runner.subject import Usage
from hwgrader.source.names import Name

LEAVE_OUT = "leave it out, by giving it 0 under `points`"

_ABOUT_THE_CODE = frozenset({"__doc__", "__code__", "__defaults__", "__annotations__"})


def why_it_cannot_grade(
    case: Case,
    usage: Usage,
    on_import: Mapping[Path, list[Name]],
    assignment: Assignment,
    given: Given,
) -> str | None:
    """For a test that imports the student's code. Each of these would judge the solution instead.

    `on_import` has what each test file called while it was imported.
    """
    test = case.place.partition("[")[0]
    if usage.error:
        failure = failure_of_solution(case, usage.error, assignment.folder)
        if LEAVE_OUT in failure:
            return failure
        return f"{failure}\nMend it, or {LEAVE_OUT}. docs/tests.md lists what a test cannot do."
    if not usage.direct:
        return f"{test} calls no function of a student's, so it tests nobody: {LEAVE_OUT}"
    if usage.patches:
        return f"{test} uses a patch, which the student's code would not see: {LEAVE_OUT}"
    if usage.inspects or case.names_used & _ABOUT_THE_CODE:
        return f"{test} looks at a function's code, and would see the solution's: {LEAVE_OUT}"
    for path in (path for path in on_import if case.path.is_relative_to(path)):
        for name in filter(given.is_left_to_the_student, on_import[path]):
            return (
                f"{case.path.name} calls {name.name} when it is imported, and would get the "
                "solution's result: make that call in the test, or in a fixture"
            )
    for file in assignment.files:
        for variable, node in assignment.outline.nodes(file).items():
            is_read = variable in case.names_used and isinstance(node, (ast.Assign, ast.AnnAssign))
            if is_read and given.is_left_to_the_student(Name(file, variable)):
                return (
                    f"{test} reads the variable {variable}, and would get the solution's: have a "
                    f"function return it, or {LEAVE_OUT}"
                )
    return None


def failure_of_solution(
    case: Case, error: BaseException, folder: Path, fault: Fault | None = None
) -> str:
    """`fault` is what a student would have been told."""
    name = f"{case.place} ({case.label})" if case.label else case.place
    if isinstance(error, (pytest.skip.Exception, pytest.xfail.Exception)):
        return f"{name} was skipped ({error}): make it run, or {LEAVE_OUT}"
    if isinstance(error, pytest.FixtureLookupError):
        why = f"there is no fixture {error.argname!r} (caplog, tmpdir and plugins' are not loaded)"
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
