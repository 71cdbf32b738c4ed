"""An assignment's hidden tests under plain pytest, which reports what the grader finds."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from hwgrader.assignment.folder import BUILT_IN, SETTINGS, load
from hwgrader.errors import GraderFault, InputError
from hwgrader.feedback import about_file, describe
from hwgrader.grader import Grader
from hwgrader.intake.submission import find_submission
from hwgrader.output import printable
from hwgrader.result import Result
from hwgrader.runner.cases import Case


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--submission", metavar="DIR", help="run only hidden tests, on this folder")
    parser.addoption("--assignment", metavar="NAME", help="hw1, or hw2 as with --submission alone")


def pytest_collect_directory(path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    return Folder.from_parent(parent, path=path) if (path / SETTINGS).is_file() else None


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if config.getoption("submission") or config.getoption("assignment"):
        folders = {item.folder.path for item in items if isinstance(item, Graded)}
        wanted = BUILT_IN / (config.getoption("assignment") or "hw2")
        if config.getoption("assignment") or wanted in folders:
            folders &= {wanted.resolve(), Path(config.getoption("assignment") or wanted).resolve()}
        items[:] = [i for i in items if isinstance(i, Graded) and i.folder.path in folders]


class Folder(pytest.Directory):
    @cached_property
    def grader(self) -> Grader:
        try:
            grader = Grader(load(self.path))
        except (GraderFault, InputError) as error:
            raise self.CollectError(str(error)) from None
        self.config.add_cleanup(grader.close)
        if grader.suite.problems:
            raise self.CollectError(str(GraderFault(*grader.suite.problems)))
        return grader

    @cached_property
    def result(self) -> Result:
        """The marks of the submission, which by default is the solution, in the selected tests."""
        assignment = self.grader.assignment
        items = [item for item in self.session.items if isinstance(item, Graded)]
        self.grader.suite.selected = [item.case for item in items if item.folder is self]
        try:
            if folder := self.config.getoption("submission"):
                found = find_submission([Path(folder)], assignment)
                return self.grader.grade(found.sources, found.slips)
            return self.grader.grade(assignment.solution_sources)
        except InputError as error:
            pytest.exit(str(error), returncode=pytest.ExitCode.USAGE_ERROR)

    def collect(self) -> Iterator[pytest.Collector]:
        paths = dict.fromkeys(case.path for case in self.grader.suite.cases)
        return (TestFile.from_parent(self, path=path) for path in paths)


class TestFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        assert isinstance(self.parent, Folder)
        for case in self.parent.grader.suite.cases:
            if case.path == self.path:
                name = f"{case.name}[{case.label}]" if case.label else case.name
                yield Graded.from_parent(self, name=name, folder=self.parent, case=case)


class Graded(pytest.Item):
    def __init__(self, folder: Folder, case: Case, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.folder, self.case = folder, case

    def runtest(self) -> None:
        result = self.folder.result
        if result.grader_fault:
            pytest.fail(printable(f"The grader failed: {result.grader_fault}"), pytrace=False)
        for function, mark in zip(self.folder.grader.suite.functions, result.functions):
            for test, outcome in zip(function.tests, mark.outcomes):
                if test.case is self.case and outcome.fault:
                    pytest.fail(printable(describe(outcome.fault, mark.file)), pytrace=False)
                if test.case is self.case:
                    file = next(file for file in result.files if file.name == mark.file)
                    self.add_report_section("call", "slips", printable("\n".join(about_file(file))))

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, self.name
