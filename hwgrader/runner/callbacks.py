"""Answer a worker's questions: run a stand-in, or use one of the test's own objects."""

from __future__ import annotations

import contextlib
import inspect
import sys
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from hwgrader.runner.reference import Reference
from hwgrader.sandbox import randomness
from hwgrader.sandbox.limits import address_space
from hwgrader.sandbox.protocol import Answer, Error, Operate, Overrides, Question, StandInCall
from hwgrader.sandbox.remote import Operation, Perform, operate
from hwgrader.sandbox.tracing import LineCounter, TooManyLines
from hwgrader.sandbox.wire import Codec

# The student chooses the arguments, so the grader's own effort on one question is bounded.
MAX_LINES = 2_000_000
MAX_BYTES = 2 * 2**30
_MAX_LOGGED = 50
_PICKLED_BY_NAME = (type, np.ufunc, types.BuiltinFunctionType)


class Callbacks:
    """`codec` is the grader's end of the conversation. `perform` serves its Remotes."""

    def __init__(self, reference: Reference, overrides: Overrides, perform: Perform) -> None:
        self._reference = reference
        self._stand_ins = {stand_in.name for stand_in in overrides.stand_ins}
        self.codec = Codec(perform, self._may_be_copied, reference.find_class)
        self.busy = False
        self.log: list[StandInCall] = []  # the first calls of stand-ins

    def _may_be_copied(self, value: Any) -> bool:
        """The solution's and the tests' own code must stay out of the worker."""
        if self._reference.is_own(value):
            return False
        if isinstance(value, types.BuiltinFunctionType):  # not a method, such as `calls.append`
            return isinstance(value.__self__, (types.ModuleType, type(None)))
        return isinstance(value, _PICKLED_BY_NAME) or not callable(value)

    def answer(self, question: Question) -> Answer:
        self.busy = True
        try:
            with _bounded_memory(), LineCounter(self._reference.assignment.files, MAX_LINES):
                if isinstance(question, StandInCall) and question.name in self._stand_ins:
                    return self._stand_in(question)
                if isinstance(question, Operate):
                    return Answer(self._operate(question))
                raise ValueError("no such stand-in")
        except (Exception, TooManyLines) as error:
            classes = [kind.__name__ for kind in type(error).__mro__]
            return Answer(error=Error(classes, str(error)[:300], "", 0))
        finally:
            self.busy = False

    def _operate(self, question: Operate) -> Any:
        operation, args, kwargs = question
        if operation in (Operation.GET, Operation.SET):
            is_public = args[1] == "__name__" or not args[1].startswith("_")
            if not is_public or not (self._reference.is_own(args[0]) or args[1] == "__name__"):
                raise AttributeError(f"{args[1]} cannot be reached from a submission")
        return operate(operation, args, kwargs)

    def _stand_in(self, call: StandInCall) -> Answer:
        """Run the reference's function. A method runs on a new object with the same attributes."""
        reference, codec = self._reference, self.codec
        if len(self.log) < _MAX_LOGGED:
            self.log.append(call)
        args, kwargs = without_additions(reference.signature(call.name), call.args, call.kwargs)
        changes = codec.watch(args, kwargs)
        if call.randomness:
            randomness.restore(call.randomness, reference.generators)
        if call.name.is_method:
            before = {key: codec.dumps(value) for key, value in call.attributes.items()}
            kind = reference.get(call.name.top)
            if isinstance(args[0], kind):  # it may be of a subclass, whose methods this one calls
                kind = args[0].__class__
            instance = object.__new__(kind)
            vars(instance).update(call.attributes)
            value = reference.get(call.name)(instance, *args[1:], **kwargs)
            value = args[0] if value is instance else value
            updated = {
                key: now
                for key, now in vars(instance).items()
                if codec.dumps(now) != before.get(key)
            }
        else:
            value, updated = reference.get(call.name)(*args, **kwargs), None
        state = randomness.capture(reference.generators) if call.randomness else None
        return Answer(value, None, changes(), updated, state)


def without_additions(
    signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Leave out the arguments of any optional parameters that the student has added."""
    parameters = signature.parameters
    if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters.values()):
        return args, kwargs
    return args[: len(parameters)], {key: v for key, v in kwargs.items() if key in parameters}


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
