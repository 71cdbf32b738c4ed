"""The pytest plugin behind the suite: the `grades` mark, the `submitted` fixture, one option."""

from __future__ import annotations

import inspect
from collections.abc import Generator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from hwgrader.entries import InputError
from hwgrader.handout import FUNCTIONS
from hwgrader.mistake import Mistake
from hwgrader.sandbox.client import Sandbox
from hwgrader.student import Student, Submitted
from hwgrader.submission import find_submission

STUDENT = pytest.StashKey[Student]()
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


@pytest.fixture(scope="session")
def submitted(pytestconfig: pytest.Config) -> None:
    """The function that the test's `grades` mark names. `pytest_pyfunc_call` fills it in."""
    if STUDENT not in pytestconfig.stash:
        try:
            folder = Path(pytestconfig.getoption("submission") or pytestconfig.rootpath)
            sources = find_submission([folder]).sources
        except InputError as error:
            pytest.exit(str(error), returncode=pytest.ExitCode.USAGE_ERROR)
        sandbox = Sandbox()
        pytestconfig.add_cleanup(sandbox.close)
        pytestconfig.stash[STUDENT] = Student(sandbox, sources)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    if GRADES not in pyfuncitem.stash:
        return None
    names = inspect.signature(pyfuncitem.obj).parameters
    fixtures = {name: value for name, value in pyfuncitem.funcargs.items() if name in names}

    def test(function: Submitted) -> None:
        try:
            pyfuncitem.obj(**fixtures | {"submitted": function})
        except pytest.fail.Exception as failure:
            raise Mistake(str(failure)) from None

    with np.errstate(all="ignore"):  # a student's result may be any number at all
        pyfuncitem.config.stash[STUDENT].judge(pyfuncitem.stash[GRADES][0], test)
    return True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
    """Show a Mistake as its feedback, without the grader's traceback."""
    report = yield
    if call.excinfo and isinstance(call.excinfo.value, Mistake):
        report.longrepr = str(call.excinfo.value)
    return report
