"""An assignment's tests: collected once by pytest, then run for one student after another."""

from __future__ import annotations

import ast
import inspect
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pytest

from hwgrader.assignment.checks import Check
from hwgrader.errors import GraderFault
from hwgrader.runner.reference import Reference
from hwgrader.sandbox import randomness
from hwgrader.source.names import Name
from hwgrader.source.statements import first_line

_FIXTURES = ("submitted", "solution")
# Grading has no use for these, and each would cost time.
_UNUSED_PLUGINS = (
    *("cacheprovider", "capture", "doctest", "faulthandler", "junitxml", "logging", "stepwise"),
    *("subtests", "threadexception", "unittest", "unraisableexception", "warnings", "terminal"),
    *("terminalprogress", "pastebin", "debugging", "legacypath", "setuponly", "setupplan"),
)


@dataclass(frozen=True, eq=False)
class Test:
    """One pytest item, for one of the functions that it grades."""

    __test__ = False

    item: pytest.Function
    function: Name
    label: str  # the function, as the test names it
    title: str
    points: float
    checks: tuple[Check, ...]  # that this test pays for
    arguments: tuple[str, ...] | None  # None if it needs pytest, for a fixture or a mark


@dataclass(frozen=True, eq=False)
class GradedFunction:
    """A function, a class or a method that has tests."""

    name: Name
    label: str
    callables: tuple[Name, ...]  # itself or, for a class, its methods
    tests: tuple[Test, ...]
    charged_checks: frozenset[Check]  # the free checks that the assignment names for it

    @property
    def file(self) -> str:
        return self.name.file

    @property
    def points(self) -> float:
        return sum(test.points for test in self.tests)

    @property
    def has_methods(self) -> bool:
        """Whether it is a class or a method."""
        return self.callables != (self.name.top,)


def _error_lines(report: str) -> str:
    """The lines of a traceback that pytest marks as the error, with the line of code above."""
    lines = report.splitlines()
    first = next((i for i, line in enumerate(lines) if line.startswith("E ")), 0)
    own = [line for line in lines[max(0, first - 2) : first] if "SyntaxError" not in report]
    return "\n".join([*own, *(line.removeprefix("E ") for line in lines[first:])])


class Suite:
    """A pytest session, and its plugin. Use it within `reference.entered()`."""

    def __init__(self, reference: Reference) -> None:
        self._reference, self._assignment = reference, reference.assignment
        self._fixtures: dict[str, Any] = {}
        self._errors: list[BaseException] = []
        # Each test starts from here: seeded, and with any given generator as its file made it.
        generators = reference.generators
        randomness.seed_globals()
        self.initial_randomness = randomness.capture(generators)
        self._config = self._configure()
        try:
            tests = [test for item in self._collect() for test in self._tests(item)]
            self.functions = list(self._functions(tests))
        finally:  # the tests can still run, and `pytest.mark` goes back to any outer session
            self._config.hook.pytest_unconfigure(config=self._config)

    def _configure(self) -> pytest.Config:
        assignment = self._assignment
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
            if plugins:
                os.environ["PYTEST_PLUGINS"] = plugins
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

    def _tests(self, item: pytest.Function) -> Iterator[Test]:
        if not (mark := item.get_closest_marker("grades")):
            raise GraderFault(f"{item.nodeid} has no grades() mark")
        labels, points, checks = mark.args
        if "submitted" not in item.fixturenames:
            raise GraderFault(f"{item.nodeid} does not use `submitted`, so it tests nobody")
        title = (inspect.getdoc(item.obj) or item.originalname).splitlines()[0].rstrip(".")
        if callspec := getattr(item, "callspec", None):
            title += f" [{callspec.id}]"
        plain = set(item.fixturenames) <= set(_FIXTURES) and len([*item.iter_markers()]) == 1
        arguments = tuple(item.fixturenames) if plain and not item.cls else None
        for label in labels:
            name = self._assignment.locate(label)
            yield Test(item, name, label, title, points, checks, arguments)

    def _functions(self, tests: list[Test]) -> Iterator[GradedFunction]:
        """Group the tests by function, in the order of the solution."""
        assignment = self._assignment
        if not sum(test.points for test in tests):
            raise GraderFault(
                f"{assignment.folder} has no test_*.py with points, outside its handout"
            )
        for file in assignment.files:
            for name in (Name(file, defined) for defined in assignment.outline.nodes(file)):
                if own := tuple(test for test in tests if test.function == name):
                    checks = frozenset(assignment.checks).union(*(test.checks for test in own))
                    callables = tuple(self._reference.callables(name))
                    yield GradedFunction(name, own[0].label, callables, own, checks)

    def function_of(self, test: Test) -> GradedFunction:
        return next(function for function in self.functions if function.name == test.function)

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
                GraderFault(f"{report.nodeid} did not load:\n{_error_lines(str(cause))}")
            )

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> pytest.TestReport:
        if call.excinfo:
            self._errors.append(call.excinfo.value)
        outcome: Any = "failed" if call.excinfo else "passed"
        return pytest.TestReport(item.nodeid, item.location, {}, outcome, None, call.when)
