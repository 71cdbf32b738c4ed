"""An assignment's tests: collected once by pytest, then run for one student after another."""

from __future__ import annotations

import ast
import inspect
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pytest

from hwgrader.assignment.variants import locate
from hwgrader.errors import GraderFault
from hwgrader.grading.outline import first_line
from hwgrader.grading.solution import Solution
from hwgrader.sandbox.modules import Name

CHECKS = ("signature", "inputs", "shape", "loops")
_FIXTURES = ("submitted", "solution")
# Grading has no use for these, and each would cost time.
_UNUSED_PLUGINS = (
    *("cacheprovider", "capture", "doctest", "faulthandler", "junitxml", "logging", "stepwise"),
    *("subtests", "threadexception", "unittest", "unraisableexception", "warnings", "terminal"),
    *("terminalprogress", "pastebin", "debugging", "legacypath", "setuponly", "setupplan"),
)


def grades(
    function: str | Sequence[str], points: float, checks: str | Sequence[str] = ()
) -> Callable[[Any], Any]:
    """Make a test worth `points` to a function, a class or a "Class.method", or to each of a list.

    `checks` names the free checks that this test pays for. See docs/assignments.md.
    """
    __tracebackhide__ = True
    checks = (checks,) if isinstance(checks, str) else tuple(checks)
    if not set(checks) <= set(CHECKS):
        raise ValueError(f"checks must be among {', '.join(CHECKS)}, got {checks}")
    if not isinstance(points, (int, float)) or not 0 <= points < math.inf:
        raise ValueError(f"points must be a number, at least 0, got {points!r}")
    functions = (function,) if isinstance(function, str) else tuple(function)
    return pytest.mark.grades(functions, points, checks)


@dataclass(frozen=True, eq=False)
class Test:
    __test__ = False

    item: pytest.Function
    title: str
    points: float
    checks: tuple[str, ...]
    arguments: tuple[str, ...] | None  # None if it needs pytest, for a fixture or a mark


@dataclass(frozen=True, eq=False)
class Unit:
    """A function, a class or a method that has tests."""

    label: str
    name: Name
    functions: list[Name]  # what a stand-in replaces
    tests: list[Test]

    @property
    def file(self) -> str:
        return self.name[0]

    @property
    def has_methods(self) -> bool:
        return self.functions != [self.top]

    @property
    def top(self) -> Name:
        """What the tests are handed: for a method, its class."""
        return self.file, self.name[1].partition(".")[0]


def _last_words(report: str) -> str:
    """The lines of a traceback that pytest marks as the error, with the line of code above."""
    lines = report.splitlines()
    first = next((i for i, line in enumerate(lines) if line.startswith("E ")), 0)
    own = [line for line in lines[max(0, first - 2) : first] if "SyntaxError" not in report]
    return "\n".join([*own, *(line.removeprefix("E ") for line in lines[first:])])


class Suite:
    """A pytest session, and its plugin. Use it within `solution.entered()`."""

    def __init__(self, solution: Solution) -> None:
        self._solution = solution
        self._fixtures: dict[str, Any] = {}
        self._errors: list[BaseException] = []
        self._config = self._configure()
        try:
            self.units = self._units(self._collect())
        finally:  # the tests can still run, and `pytest.mark` goes back to any outer session
            self._config.hook.pytest_unconfigure(config=self._config)

    def _configure(self) -> pytest.Config:
        assignment = self._solution.assignment
        folder = assignment.folder
        arguments = [str(folder), "-c", os.devnull, f"--rootdir={folder}", f"--confcutdir={folder}"]
        arguments += ["--import-mode=importlib", "--assert=plain", "--disable-plugin-autoload"]
        arguments += [f"-pno:{name}" for name in _UNUSED_PLUGINS]
        given = (*assignment.handout.values(), *assignment.solution.values())
        arguments += [f"--ignore={path}" for path in given]
        plugins = os.environ.pop("PYTEST_PLUGINS", None)  # they could change the marks
        try:
            config = pytest.Config.fromdictargs({"verbose": 0, "tbstyle": "short"}, arguments)
        except Exception as error:
            raise GraderFault(f"the tests did not load: {error}") from None
        finally:
            os.environ.update({"PYTEST_PLUGINS": plugins} if plugins else {})
        config.addinivalue_line("markers", "grades: what a test is worth, and to whom")
        config.pluginmanager.register(self)
        config.hook.pytest_configure.call_historic(kwargs={"config": config})
        return config

    def _collect(self) -> list[Any]:
        session = pytest.Session.from_config(self._config)
        self._config.hook.pytest_sessionstart(session=session)
        self._config.hook.pytest_collection(session=session)
        if self._errors:
            raise self._errors[0]
        for path in dict.fromkeys(item.path for item in session.items):
            found = {(i.location[1] or 0) + 1 for i in session.items if i.path == path}
            for node in ast.walk(ast.parse(path.read_bytes())):
                marks = map(ast.unparse, getattr(node, "decorator_list", ()))
                if (
                    isinstance(node, ast.FunctionDef)
                    and first_line(node) not in found
                    and any("grades(" in m for m in marks)
                ):
                    cause = "a test's name must start with test_, and no two may be alike"
                    raise GraderFault(
                        f"{path.name}, line {node.lineno}: {node.name} would not run: {cause}"
                    )
        return session.items

    def _units(self, items: list[pytest.Function]) -> list[Unit]:
        solution, assignment = self._solution, self._solution.assignment
        units: dict[Name, Unit] = {}
        for item in items:
            if not (mark := item.get_closest_marker("grades")):
                raise GraderFault(f"{item.nodeid} has no grades() mark")
            labels, points, checks = mark.args
            if "submitted" not in item.fixturenames:
                raise GraderFault(f"{item.nodeid} does not use `submitted`, so it tests nobody")
            callspec = getattr(item, "callspec", None)
            title = (inspect.getdoc(item.obj) or item.originalname).splitlines()[0].rstrip(".")
            title += f" [{callspec.id}]" if callspec else ""
            plain = set(item.fixturenames) <= set(_FIXTURES) and len([*item.iter_markers()]) == 1
            for label in labels:
                name = locate(label, assignment, solution.outline)
                unit = units.setdefault(name, Unit(label, name, solution.functions(name), []))
                arguments = tuple(item.fixturenames) if plain and not item.cls else None
                unit.tests.append(Test(item, title, points, checks, arguments))
        if not sum(test.points for unit in units.values() for test in unit.tests):
            raise GraderFault(
                f"{assignment.folder} has no test_*.py with points, outside its handout"
            )
        order = [(file, name) for file in assignment.files for name in solution.outline.nodes(file)]
        return [units[name] for name in order if name in units]

    def run(self, test: Test, fixtures: dict[str, Any]) -> None:
        """Run a test, and raise whatever it raises."""
        if test.arguments is not None:  # pytest's own way would take longer than most tests do
            test.item.obj(**{name: fixtures[name] for name in test.arguments})
            return
        self._fixtures, self._errors = fixtures, []
        test.item.ihook.pytest_runtest_protocol(item=test.item, nextitem=None)
        if self._errors:
            raise self._errors[0]

    @pytest.fixture
    def submitted(self) -> Any:
        return self._fixtures["submitted"]

    @pytest.fixture
    def solution(self) -> Any:
        return self._fixtures["solution"]

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            cause = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longrepr
            self._errors.append(
                GraderFault(f"{report.nodeid} did not load:\n{_last_words(str(cause))}")
            )

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> pytest.TestReport:
        if call.excinfo:
            self._errors.append(call.excinfo.value)
        outcome: Any = "failed" if call.excinfo else "passed"
        return pytest.TestReport(item.nodeid, item.location, {}, outcome, None, call.when)
