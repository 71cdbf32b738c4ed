"""A submission as the tests see it: functions to call, whose every failure is a Mistake."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Hashable, Mapping
from typing import Any

from hwgrader import formulas
from hwgrader.handout import FUNCTIONS, Function
from hwgrader.mistake import NOT_IMPLEMENTED, Mistake, show
from hwgrader.sandbox.client import Crashed, OutOfTime, Sandbox

# CPU seconds. A correct call needs about a hundredth of a second.
IMPORT_SECONDS = 3.0
CALL_SECONDS = 2.0
CALL_SECONDS_AFTER_TIMEOUT = 0.4  # so that one loop in a shared helper is not awaited 11 times


class Raised(Mistake):
    """The student's code raised an exception of the classes `kinds`."""

    def __init__(self, sentence: str, detail: str, kinds: list[Any], text: str) -> None:
        super().__init__(sentence, detail)
        self.kinds, self.text = kinds, text


class Incident(Mistake):
    """The student's code crashed, or tried something that the sandbox forbids."""

    unusual = True


class OverLimit(Incident):
    """The student's code used up its time, memory or output."""


def _explain(kinds: list[Any], text: str, line: Any) -> Mistake:
    kind = str(kinds[0])[:40]
    where = f" on line {line}" if isinstance(line, int) else ""
    detail = f"raised    {kind}{where}: {' '.join(text.split())[:300]}".removesuffix(": ")
    if "MemoryError" in kinds:
        return OverLimit("it ran out of memory", detail)
    if "TooMuchOutput" in kinds:
        return OverLimit("it printed too much output", detail)
    if "PermissionError" in kinds:
        return Incident("it tries something that the grader does not allow", detail)
    sentence = f"it raises {kind}"
    if "NotImplementedError" in kinds:
        sentence = NOT_IMPLEMENTED
    elif "SyntaxError" in kinds:
        sentence = "it has a syntax error"
    elif text.startswith("the file does not define"):
        sentence = "it is not defined: check the spelling of its name"
    elif "SystemExit" in kinds:
        sentence = "it calls sys.exit()"
    elif "ModuleNotFoundError" in kinds and (module := re.search(r"'([\w.]{1,60})'", text)):
        sentence = f"it imports {module[1]}, but only NumPy and the standard library are allowed"
    return Raised(sentence, detail, kinds, text)


class Student:
    """One submission's files, and what the tests have learnt of them so far."""

    def __init__(self, sandbox: Sandbox, sources: Mapping[str, bytes]) -> None:
        self._sandbox, self._sources = sandbox, sources
        self.shared: dict[Hashable, tuple[Any, bool]] = {}  # see Submitted.once
        self._loaded: str | None = None
        self._call_seconds = CALL_SECONDS
        self._file_faults: dict[str, Mistake | None] = {}
        self._over_limit: dict[tuple[str, bool], OverLimit] = {}
        self._sound: dict[str, bool] = {}  # whether a function has passed all its tests so far

    def file_fault(self, file: str) -> Mistake | None:
        """Say why the file cannot be graded at all, or return None if it imports."""
        if file not in self._file_faults:
            try:
                self._load(file)
                self._file_faults[file] = None
            except Mistake as mistake:
                self._file_faults[file] = mistake
        return self._file_faults[file]

    def judge(self, name: str, test: Callable[[Submitted], object]) -> None:
        """Run a test of one function, so that it does not pay for the functions that it calls.

        Those not known to be sound are replaced by correct stand-ins. If the test fails that
        way, it may still pass with the student's own, as when two mistakes cancel.
        """
        function = FUNCTIONS[name]
        sound_before = self._sound.get(name, True)
        self._sound[name] = False
        if fault := self.file_fault(function.file):
            raise Mistake(fault.sentence, fault.detail)
        suspects = [other for other in function.may_call if not self._sound.get(other)]
        helped = Submitted(self, function, suspects)
        try:
            test(helped)
        except AssertionError as mistake:
            hopeless = any(other in (name, *suspects) for other, _ in self._over_limit)
            if hopeless or not helped.was_helped:
                raise
            try:
                test(Submitted(self, function, []))
            except AssertionError:
                raise mistake from None
        self._sound[name] = sound_before

    def request(self, submitted: Submitted, action: str, *details: Any) -> Any:
        key = (submitted.name, bool(submitted.stand_ins))
        if key not in self._over_limit:
            try:
                self._load(submitted.handout.file)
                return self._ask(action, self._call_seconds, details, submitted.answer)
            except OverLimit as mistake:
                self._over_limit[key] = mistake
        raise OverLimit(self._over_limit[key].sentence, self._over_limit[key].evidence)

    def _load(self, file: str) -> None:
        if self._loaded == file:
            return
        if file not in self._sources:
            raise Mistake(f"{file} is missing")
        self._loaded = None
        path = self._sandbox.start(file, self._sources[file])
        try:
            self._ask("load", IMPORT_SECONDS, [path], lambda question: ("refused", ""))
        except Mistake as mistake:
            cause, detail = mistake.sentence, mistake.detail.replace(path, file)
            if cause == NOT_IMPLEMENTED:
                cause = 'it calls an unfinished function outside `if __name__ == "__main__":`'
            elif self._sources[file].startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                cause = "it is saved as UTF-16, which Python cannot read: save it as UTF-8"
            raise Mistake(f"{file} cannot be imported: {cause}", detail) from None
        self._loaded = file

    def _ask(self, action: str, seconds: float, details: Any, answer: Callable[..., Any]) -> Any:
        try:
            kind, *rest = self._sandbox.request(action, seconds, *details, answer=answer)
        except OutOfTime:
            self._loaded, self._call_seconds = None, CALL_SECONDS_AFTER_TIMEOUT
            raise OverLimit("it ran out of time: look for a loop that never ends") from None
        except Crashed as crash:
            self._loaded = None
            raise Incident("it crashed the Python interpreter", f"cause     {crash}") from None
        if kind == "ok" and len(rest) == 1:
            return rest[0]
        mistake: Mistake = Incident("it interfered with the grader")
        if kind == "raised" and len(rest) == 3 and isinstance(rest[0], list) and rest[0]:
            mistake = _explain([str(name) for name in rest[0]], str(rest[1]), rest[2])
        if not isinstance(mistake, Raised):
            self._loaded = None  # the next call gets a worker in good order
        raise mistake


class Submitted:
    """The function under test. Calling it runs the student's code and returns plain data."""

    def __init__(self, student: Student, handout: Function, stand_ins: list[str]) -> None:
        self._student, self.handout, self.stand_ins = student, handout, stand_ins
        self.name = handout.name
        self.was_helped = False
        self._args: tuple[Any, ...] = ()

    def __call__(self, *args: Any) -> Any:
        return self._run("call", args)

    def once(self, key: Hashable, *args: Any) -> Any:
        """Like a call, but another test that gives the same key shares the result."""
        key = (key, self.name, *self.stand_ins)
        if key not in self._student.shared:
            self._student.shared[key] = self(*args), self.was_helped
        result, was_helped = self._student.shared[key]
        self._args, self.was_helped = args, self.was_helped or was_helped
        return result

    def arguments_after(self, *args: Any) -> Any:
        """Call the function and return its arguments as it left them."""
        return self._run("arguments_after", args)

    def steps(self, *args: Any) -> Any:
        """Count the lines of Python that a call runs, outside other graded functions."""
        return self._run("steps", args, self.handout.may_call)

    def signature(self) -> Any:
        """List the parameters, each as [name] or [name, default]."""
        return self._student.request(self, "signature", self.name)

    def wrong(self, sentence: str, expected: Any, got: Any) -> Mistake:
        """Describe a mistake in the latest call. Strings are shown as they are."""
        expected, got = (v if isinstance(v, str) else show(v) for v in (expected, got))
        inputs = dict(zip(self.handout.parameters, self._args))
        return Mistake(sentence, f"expected  {expected}\ngot       {got}", inputs)

    def answer(self, question: list[Any]) -> tuple[str, Any]:
        """Play the part of a function that the student's code has called."""
        self.was_helped = True
        name = ""
        try:
            name, args, keywords = question
            if name not in self.stand_ins:
                raise ValueError("no such stand-in")
            required = FUNCTIONS[name].required  # any others are the student's own additions
            named = {key: value for key, value in keywords if key in required}
            return "ok", formulas.stand_in(name, args[: len(required)], named)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            return "refused", f"{show(name)} was called with wrong arguments: {error}"

    def _run(self, action: str, args: tuple[Any, ...], *more: Any) -> Any:
        self._args = args
        try:
            return self._student.request(self, action, self.name, args, self.stand_ins, *more)
        except Mistake as mistake:
            mistake.inputs = dict(zip(self.handout.parameters, args))
            raise
