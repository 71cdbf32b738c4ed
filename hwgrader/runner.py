"""Collect the suite once, then run it on one submission after another."""

from __future__ import annotations

import contextlib
import io
import os
from collections.abc import Callable, Generator, Iterable, Mapping
from pathlib import Path
from typing import Any

import pytest

from hwgrader import plugin
from hwgrader.handout import FILES
from hwgrader.mistake import Mistake
from hwgrader.result import Outcome, Result
from hwgrader.sandbox.client import Sandbox, SandboxError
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
        self.result = Result()
        self.started = False
        self.error: BaseException | None = None

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        unmarked = [item.name for item in session.items if plugin.GRADES not in item.stash]
        if unmarked:
            raise pytest.UsageError(f"{unmarked[0]} has no grades() mark")
        self.started = bool(session.items) and not session.testsfailed
        if self.started:
            session.config.pluginmanager.unregister(name="terminalreporter")
            try:
                with contextlib.closing(Sandbox()) as sandbox:
                    for sources in self.submissions:
                        self.deliver(self.grade(session, Student(sandbox, sources)))
            except BaseException as error:  # pytest would turn it into an exit code
                self.error = error
        return True

    def grade(self, session: pytest.Session, student: Student) -> Result:
        session.config.stash[plugin.STUDENT] = student
        self.result = Result()
        for item, following in zip(session.items, [*session.items[1:], None]):
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        if self.result.grader_fault:
            return Result(grader_fault=self.result.grader_fault)
        self.result.file_faults = {f: str(why) for f in FILES if (why := student.file_fault(f))}
        return self.result

    @pytest.hookimpl(wrapper=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> Generator[None, Any, bool]:
        sentence, detail, unusual = None, "", False
        try:
            yield
        except Mistake as mistake:
            sentence, detail, unusual = mistake.sentence, mistake.detail, mistake.unusual
        except AssertionError as failure:
            sentence, _, detail = (str(failure) or "an assertion failed").partition("\n")
        function, points = pyfuncitem.stash[plugin.GRADES]
        title = (pyfuncitem.obj.__doc__ or pyfuncitem.name).strip().splitlines()[0].rstrip(".")
        self.result.outcomes.append(Outcome(function, title, points, sentence, detail, unusual))
        return True

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        if call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            where = "" if call.excinfo.errisinstance(SandboxError) else f"{item.name}: "
            self.result.grader_fault = self.result.grader_fault or where + call.excinfo.exconly()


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
