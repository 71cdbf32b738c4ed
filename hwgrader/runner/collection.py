"""Collect an assignment's tests with pytest, once. Each can then be run any number of times."""

from __future__ import annotations

import ast
import fnmatch
import functools
import inspect
import os
import unittest
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from hwgrader.errors import GraderFault
from hwgrader.runner import doctests
from hwgrader.runner.cases import Case
from hwgrader.runner.reference import Reference
from hwgrader.source.names import Name
from hwgrader.source.statements import first_line, names_bound

_OUR_FIXTURES = frozenset({"submitted", "solution"})
# Grading has no use for these, and each would cost time.
_UNUSED_PLUGINS = (
    *("cacheprovider", "doctest", "faulthandler", "junitxml", "logging", "stepwise", "subtests"),
    *("threadexception", "unraisableexception", "terminal", "terminalprogress", "pastebin"),
    *("debugging", "legacypath", "setuponly", "setupplan"),
)

# What other plugins read of theirs.
_OPTIONS = {"verbose": 0, "tbstyle": "short", "trace": False, "usepdb": False}


class Collection:
    """A pytest session, and its plugin. Use it within `reference.entered()`."""

    def __init__(self, reference: Reference) -> None:
        self._reference, self._assignment = reference, reference.assignment
        self.problems: list[str] = []
        self._modules: list[pytest.Module] = []
        self._fixtures: Mapping[str, Any] = {}
        self._errors: list[BaseException] = []
        self._listed = self._listed_files()
        self._assigned: dict[Path, set[str]] = {}  # the variables that each test file sets
        self.called_on_import: dict[Path, list[Name]] = {}  # by test file; conftest's by the folder
        with reference.proxies.routed(self._call_on_import):
            config = self._configure()
        try:
            with reference.proxies.routed(self._call_on_import):
                items = self._collect(config)
            cases = [case for item in items for case in self._cases(item)]
            self.cases = self._chosen([*cases, *self._doctests()])
        finally:  # the tests can still run, and `pytest.mark` goes back to any outer session
            config.hook.pytest_unconfigure(config=config)

    def _call_on_import(self, name: Name, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        importing = self._modules[-1].path if self._modules else self._assignment.folder
        self.called_on_import.setdefault(importing, []).append(name)
        return self._reference.get(name)(*args, **kwargs)

    def _listed_files(self) -> list[Path]:
        found = []
        for pattern in self._assignment.tests:
            if not (files := self._assignment.test_files(pattern)):
                self.problems.append(f"tests names {pattern}, and there is no such file")
            found += files
        return list(dict.fromkeys(found))

    def _configure(self) -> pytest.Config:
        assignment, folder = self._assignment, self._assignment.folder
        arguments = ["-c", os.devnull, f"--rootdir={folder}", f"--confcutdir={folder}"]
        arguments += ["--import-mode=importlib", "--assert=plain", "--disable-plugin-autoload"]
        arguments += ["--capture=no", *(f"-pno:{name}" for name in _UNUSED_PLUGINS)]
        solution = {*assignment.solution.values(), *assignment.reference.values()}
        if assignment.tests:
            modules = [str(p) for p in self._listed if p.suffix == ".py" and p not in solution]
            modules += [str(p) for p in self._listed if p.is_dir()]
            arguments += modules or [str(folder), "--ignore-glob=*"]
        else:
            given = *assignment.handout.values(), *assignment.starter.values(), *solution
            arguments += [str(folder), *(f"--ignore={path}" for path in given)]
        with pytest.MonkeyPatch.context() as patch:
            patch.delenv("PYTEST_PLUGINS", raising=False)  # they could change the marks
            try:
                config = pytest.Config.fromdictargs(dict(_OPTIONS), arguments)
            except Exception as error:
                raise GraderFault(f"the tests did not load: {error}") from None
        config.addinivalue_line("markers", "grades: what a test is worth, and to whom")
        config.pluginmanager.register(self)
        config.hook.pytest_configure.call_historic(kwargs={"config": config})
        return config

    def _collect(self, config: pytest.Config) -> list[Any]:
        session = pytest.Session.from_config(config)
        config.hook.pytest_sessionstart(session=session)
        config.hook.pytest_collection(session=session)
        for module in self._modules:
            lines = {(i.location[1] or 0) + 1 for i in session.items if i.path == module.path}
            tree = ast.parse(module.path.read_bytes())
            self.problems += _never_run(module.path, tree, lines)
            assignments = (
                node for node in tree.body if isinstance(node, (ast.Assign, ast.AnnAssign))
            )
            self._assigned[module.path] = {n for node in assignments for n in names_bound(node)}
        return session.items

    def _cases(self, item: pytest.Function) -> Iterator[Case]:
        title = (inspect.getdoc(item.obj) or item.originalname).splitlines()[0].rstrip(".")
        if callspec := getattr(item, "callspec", None):
            title += f" [{callspec.id}]"
        aliases = [item.name, item.originalname]
        if item.cls:
            aliases = [f"{item.cls.__name__}::{name}" for name in aliases] + aliases
        aliases = [f"{item.path.name}::{name}" for name in aliases] + aliases
        fixtures = frozenset(item.fixturenames)
        has_marks = any(mark.name != "grades" for mark in item.iter_markers())
        is_unittest = item.cls and issubclass(item.cls, unittest.TestCase)
        needs_pytest = has_marks or is_unittest or not fixtures <= _OUR_FIXTURES
        run = functools.partial(self._run_by_pytest if needs_pytest else _run_directly, item)
        code = getattr(inspect.unwrap(item.obj), "__code__", None)
        names = frozenset(code.co_names if code else ()) - self._assigned.get(item.path, set())
        case = Case(item.path, item.name, tuple(aliases), title, run, fixtures, names_used=names)
        if mark := item.get_closest_marker("grades"):
            labels, points, checks = mark.args
            yield from (replace(case, label=each, points=points, checks=checks) for each in labels)
        elif fixtures & _OUR_FIXTURES:
            advice = "add @grades, or import the function and call it"
            self.problems.append(
                f"{case.place} has no grades() mark to say which function: {advice}"
            )
        else:
            yield case

    def _doctests(self) -> Iterator[Case]:
        for module in self._modules:
            yield from doctests.in_docstrings(module.path, vars(module.obj))
        files = {p: f for f in self._assignment.files.values() for p in (f.solution, f.reference)}
        for path in self._listed:
            if file := files.get(path):
                yield from doctests.in_docstrings(path, vars(self._reference.as_imported(file)))
            elif path.is_file() and path.suffix != ".py":
                yield from doctests.in_text(path)

    def _chosen(self, cases: list[Case]) -> list[Case]:
        """Of a file that `tests` names only as FILE::TEST, just those tests."""
        if not self._assignment.tests:
            return cases
        chosen = set()
        for pattern in self._assignment.tests:
            files, test = self._assignment.test_files(pattern), pattern.partition("::")[2]
            inside = [case for case in cases if any(map(case.path.is_relative_to, files))]
            found = [c for c in inside if test in c.aliases or _matches(c, test or "*")]
            if inside and not found:
                self.problems.append(f"tests names {pattern}, and there is no such test")
            chosen.update(found)
        return [case for case in cases if case in chosen]

    def _run_by_pytest(self, item: pytest.Function, fixtures: Mapping[str, Any]) -> None:
        self._fixtures, self._errors = fixtures, []
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        if self._errors:
            raise self._errors[0]

    @pytest.fixture
    def submitted(self) -> Any:
        return self._fixtures["submitted"]

    @pytest.fixture
    def solution(self) -> Any:
        return self._fixtures["solution"]

    def pytest_make_collect_report(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Module):
            self._modules.append(collector)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._modules = [module for module in self._modules if module.nodeid != report.nodeid]
            cause = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longrepr
            self.problems.append(f"{report.nodeid} did not load:\n{_error_lines(str(cause))}")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> pytest.TestReport:
        """Keep the exception itself. pytest's own report would take long to write it out."""
        of_unittest = vars(item).pop("_excinfo", None) or []
        self._errors += [info.value for info in (*of_unittest, call.excinfo) if info]
        outcome: Any = "failed" if call.excinfo else "passed"
        return pytest.TestReport(item.nodeid, item.location, {}, outcome, None, call.when)


def _matches(case: Case, pattern: str) -> bool:
    return any(fnmatch.fnmatchcase(alias.partition("[")[0], pattern) for alias in case.aliases)


def _run_directly(item: pytest.Function, fixtures: Mapping[str, Any]) -> None:
    """pytest's own way would take longer than most tests do. A method gets a new instance."""
    test = getattr(item.cls(), item.originalname) if item.cls else item.obj
    test(**{name: fixtures[name] for name in item.fixturenames})


def _never_run(path: Path, tree: ast.Module, collected_lines: set[int]) -> Iterator[str]:
    for node in ast.walk(tree):
        if not isinstance(node, ast.FunctionDef) or first_line(node) in collected_lines:
            continue
        if any("grades(" in ast.unparse(mark) for mark in node.decorator_list):
            cause = "a test's name must start with test_, and no two may be alike"
            yield f"{path.name}, line {node.lineno}: {node.name} would not run: {cause}"


def _error_lines(report: str) -> str:
    """The lines of a traceback that pytest marks as the error, with the line of code above."""
    lines = report.splitlines()
    first = next((i for i, line in enumerate(lines) if line.startswith("E ")), 0)
    own = [line for line in lines[max(0, first - 2) : first] if "SyntaxError" not in report]
    return "\n".join([*own, *(line.removeprefix("E ") for line in lines[first:])])
