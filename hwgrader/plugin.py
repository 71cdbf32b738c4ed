"""The pytest plugin behind the suite: the `grades` mark, the `submitted` fixture, one option."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from hwgrader.errors import InputError
from hwgrader.handout import FUNCTIONS
from hwgrader.intake.submission import find_submission
from hwgrader.mistake import Mistake
from hwgrader.sandbox.client import Sandbox
from hwgrader.student import Student, Submitted

_STUDENT = pytest.StashKey[Student]()
GRADES = pytest.StashKey[tuple[str, float]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--submission", metavar="DIR", help="run only the HW2 suite, on this folder")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "grades(function, points): what a test is worth, and to whom"
    )


def pytest_itemcollected(item: pytest.Item) -> None:
    if mark := item.get_closest_marker("grades"):
        function, points = mark.args
        item.stash[GRADES] = (function, points)
        item.extra_keyword_matches.add(function)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Put the suite first and in the handout's order, so that callees are judged before callers."""
    order = list(FUNCTIONS)
    graded = [item for item in items if GRADES in item.stash]
    graded.sort(key=lambda item: order.index(item.stash[GRADES][0]))
    others = [item for item in items if GRADES not in item.stash]
    items[:] = graded if config.getoption("submission") else graded + others


@pytest.fixture
def submitted() -> None:
    """The function that the test's `grades` mark names. `bind` fills it in."""


def _student(config: pytest.Config) -> Student:
    if _STUDENT not in config.stash:
        try:
            folder = Path(config.getoption("submission") or config.rootpath)
            sources = find_submission([folder]).sources
        except InputError as error:
            pytest.exit(str(error), returncode=pytest.ExitCode.USAGE_ERROR)
        sandbox = Sandbox()
        config.add_cleanup(sandbox.close)
        config.stash[_STUDENT] = Student(sandbox, sources)
    return config.stash[_STUDENT]


def bind(item: pytest.Function) -> Callable[[Student], None]:
    """Return a graded test with its fixtures' values filled in, ready to judge a student."""
    names = inspect.signature(item.obj).parameters
    fixtures = {name: value for name, value in item.funcargs.items() if name in names}

    def test(function: Submitted) -> None:
        try:
            with np.errstate(all="ignore"):  # a student's result may be any number at all
                item.obj(**fixtures | {"submitted": function})
        except pytest.fail.Exception as failure:
            raise Mistake(str(failure)) from None

    return lambda student: student.judge(item.stash[GRADES][0], test)


def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    if GRADES not in pyfuncitem.stash:
        return None
    bind(pyfuncitem)(_student(pyfuncitem.config))
    return True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
    """Show a Mistake as its feedback, without the grader's traceback."""
    report = yield
    if call.excinfo and isinstance(call.excinfo.value, Mistake):
        report.longrepr = str(call.excinfo.value)
    return report
