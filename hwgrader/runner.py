"""Collect the suite once, then run it on one submission after another."""

from __future__ import annotations

import contextlib
import io
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import pytest

from hwgrader import plugin
from hwgrader.handout import FILES
from hwgrader.mistake import Mistake
from hwgrader.result import Outcome, Result
from hwgrader.sandbox.client import Sandbox
from hwgrader.student import Student

SUITE = Path(__file__).parent / "suite"
Sources = Mapping[str, bytes]

# Each of these would cost time in every test, and grading has no use for them.
_UNUSED_PLUGINS = (
    *("cacheprovider", "capture", "doctest", "faulthandler", "junitxml", "logging", "stepwise"),
    *("subtests", "threadexception", "unittest", "unraisableexception", "warnings"),
)


class _Runner:
    """A pytest plugin that takes over the main loop."""

    def __init__(self, submissions: Iterable[Sources], deliver: Callable[[Result], None]) -> None:
        self.submissions, self.deliver = submissions, deliver
        self.student: Student
        self.result = Result()
        self.bound: dict[pytest.Item, Callable[[Student], None]] = {}
        self.started = False
        self.error: BaseException | None = None

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        unmarked = [item.name for item in session.items if plugin.GRADES not in item.stash]
        if unmarked:
            raise pytest.UsageError(f"{unmarked[0]} has no grades() mark")
        self.started = bool(session.items) and not session.testsfailed
        if self.started:
            try:
                with contextlib.closing(Sandbox()) as sandbox:
                    for sources in self.submissions:
                        self.deliver(self.grade(session, Student(sandbox, sources)))
            except BaseException as error:  # pytest would turn it into an exit code
                self.error = error
        return True

    def grade(self, session: pytest.Session, student: Student) -> Result:
        self.student, self.result = student, Result()
        for item in session.items:
            if item in self.bound:
                self.run(item, self.bound[item])
            else:
                item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        if self.result.grader_fault:
            return Result(grader_fault=self.result.grader_fault)
        self.result.file_faults = {f: str(why) for f in FILES if (why := student.file_fault(f))}
        return self.result

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool:
        test = plugin.bind(pyfuncitem)
        # A test with no fixture of its own has nothing to set up for the next student.
        if set(pyfuncitem.fixturenames) <= {"submitted", "function"}:
            self.bound[pyfuncitem] = test
        self.run(pyfuncitem, test)
        return True

    def run(self, item: Any, test: Callable[[Student], None]) -> None:
        sentence, detail, unusual = None, "", False
        try:
            test(self.student)
        except Mistake as mistake:
            sentence, detail, unusual = mistake.sentence, mistake.detail, mistake.unusual
        except AssertionError as failure:
            sentence, _, detail = (str(failure) or "an assertion failed").partition("\n")
        except (Exception, pytest.skip.Exception) as error:
            self.blame_grader(item, error)
        function, points = item.stash[plugin.GRADES]
        title = (item.obj.__doc__ or item.name).strip().splitlines()[0].rstrip(".")
        self.result.outcomes.append(Outcome(function, title, points, sentence, detail, unusual))

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        if call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            self.blame_grader(item, call.excinfo.value)

    def blame_grader(self, item: pytest.Item, error: BaseException) -> None:
        if not self.result.grader_fault:
            self.result.grader_fault = f"{item.name}: {type(error).__name__}: {error}"


def grade_each(
    submissions: Iterable[Sources], deliver: Callable[[Result], None], suite: Path = SUITE
) -> None:
    """Grade each submission (its files' bytes, by name), and deliver its result before the next."""
    runner = _Runner(submissions, deliver)
    arguments = [str(suite), "-q", "--tb=native", "--import-mode=importlib", "--strict-markers"]
    arguments += ["-c", os.devnull, f"--rootdir={suite}", f"--confcutdir={suite}"]
    arguments += ["--disable-plugin-autoload", *(f"-pno:{name}" for name in _UNUSED_PLUGINS)]
    log = io.StringIO()
    for variable in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):  # they could change the marks
        os.environ.pop(variable, None)
    with contextlib.redirect_stdout(log), contextlib.redirect_stderr(log):
        code = pytest.main(arguments, plugins=[plugin, runner])
    if runner.error:
        raise runner.error
    if not runner.started:
        if "KeyboardInterrupt" in log.getvalue():
            raise KeyboardInterrupt
        for _ in submissions:
            deliver(Result(grader_fault=f"the suite did not load ({code!r}):\n{log.getvalue()}"))


def grade(sources: Sources) -> Result:
    results: list[Result] = []
    grade_each([sources], results.append)
    return results[0]
