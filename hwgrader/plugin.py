"""An assignment's hidden tests under plain pytest, which reports what the grader finds."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from hwgrader.assignment.folder import BUILT_IN, SETTINGS, load, read_all
from hwgrader.errors import GraderFault, InputError
from hwgrader.feedback import about_file, describe
from hwgrader.grader import Grader
from hwgrader.intake.submission import find_submission
from hwgrader.output import printable
from hwgrader.result import Result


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
        return grader

    @cached_property
    def result(self) -> Result:
        """The marks of the submission, which by default is the solution."""
        assignment = self.grader.assignment
        try:
            if folder := self.config.getoption("submission"):
                found = find_submission([Path(folder)], assignment)
                return self.grader.grade(found.sources, found.slips)
            return self.grader.grade(read_all(assignment.solution))
        except InputError as error:
            pytest.exit(str(error), returncode=pytest.ExitCode.USAGE_ERROR)

    def collect(self) -> Iterator[pytest.Collector]:
        functions = self.grader.suite.functions
        paths = (test.item.path for function in functions for test in function.tests)
        return (TestFile.from_parent(self, path=path) for path in dict.fromkeys(paths))


class TestFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        assert isinstance(self.parent, Folder)
        for function in self.parent.grader.suite.functions:
            for index, test in enumerate(function.tests):
                if test.item.path == self.path:
                    name = f"{test.item.name}[{function.label}]"
                    yield Graded.from_parent(
                        self, name=name, folder=self.parent, place=(function.label, index)
                    )


class Graded(pytest.Item):
    def __init__(self, folder: Folder, place: tuple[str, int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.folder, self._place = folder, place

    def runtest(self) -> None:
        result, (label, index) = self.folder.result, self._place
        if result.grader_fault:
            pytest.fail(printable(f"The grader failed: {result.grader_fault}"), pytrace=False)
        if fault := result[label].outcomes[index].fault:
            pytest.fail(printable(describe(fault)), pytrace=False)
        for file in (file for file in result.files if file.name == result[label].file):
            self.add_report_section("call", "slips", printable("\n".join(about_file(file))))

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, self.name
