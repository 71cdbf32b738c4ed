"""What the grader does at the asking of student code: play a stand-in, or use a test's object."""

from __future__ import annotations

import contextlib
import sys
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from hwgrader.grading.solution import Solution
from hwgrader.sandbox import wire
from hwgrader.sandbox.limits import address_space
from hwgrader.sandbox.remote import OPERATIONS, Perform
from hwgrader.sandbox.steps import Steps, TooManySteps
from hwgrader.sandbox.worker import Setup

# The student chooses the arguments, so the grader's own effort on one question is bounded.
MAX_STEPS = 2_000_000
MAX_BYTES = 2 * 2**30
_SHARED_BY_NAME = (type, np.ufunc, types.BuiltinFunctionType)


class Lender:
    def __init__(self, solution: Solution, setup: Setup, perform: Perform) -> None:
        self._solution, self._stand_ins = solution, [name for name, *_ in setup[0]]
        self.codec = wire.Codec(perform, self._travels)
        self.busy = False

    def _travels(self, value: Any) -> bool:
        """Whether the worker gets a copy. The assignment's own code must stay out of it."""
        if self._solution.made(value):
            return False
        if isinstance(value, types.BuiltinFunctionType):  # not a method, such as `calls.append`
            return isinstance(value.__self__, (types.ModuleType, type(None)))
        return isinstance(value, _SHARED_BY_NAME) or not callable(value)

    def answer(self, kind: str, *details: Any) -> bytes:
        self.busy = True
        try:
            with _bounded_memory(), Steps(self._solution.assignment.files, MAX_STEPS):
                work = self._stand_in if kind == "stand-in" else self._operate
                return self.codec.dumps(["ok", work(*details)])
        except (Exception, TooManySteps) as error:
            plain = [k for k in type(error).__mro__ if k.__module__ == "builtins"]
            base = next((k for k in plain if k.__base__ in (Exception, LookupError)), ValueError)
            return self.codec.dumps(["raised", base(str(error)[:300])])
        finally:
            self.busy = False

    def _stand_in(self, name: Any, *call: Any) -> Any:
        if name not in self._stand_ins:
            raise ValueError("no such stand-in")
        return self._solution.stand_in(self.codec, name, *call)

    def _operate(self, operation: str, args: Any, kwargs: Any) -> Any:
        if operation in ("getattr", "setattr") and (
            args[1].startswith("_") or not self._solution.made(args[0])
        ):
            raise AttributeError(f"{args[1]} is not lent")
        return OPERATIONS[operation](*args, **kwargs)


@contextlib.contextmanager
def _bounded_memory() -> Iterator[None]:
    if sys.platform != "linux":
        yield
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if soft == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (address_space() + MAX_BYTES, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))
