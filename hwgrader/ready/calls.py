"""Watch the calls that the examples make of the graded functions, and apply the rules to them."""

from __future__ import annotations

import contextlib
import copy
import functools
import inspect
import io
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np

from hwgrader.assignment.checks import Check
from hwgrader.ready.plan import FunctionPlan
from hwgrader.ready.work import Work
from hwgrader.result import Fault
from hwgrader.runner import form
from hwgrader.sandbox.tracing import LineCounter
from hwgrader.sandbox.wire import Codec, no_objects
from hwgrader.testing.arrays import Array
from hwgrader.testing.show import show

_LARGE = 200  # copies of an example's samples
Arguments = dict[Any, Any]  # by position or keyword


class Call(NamedTuple):
    """One that an example made itself, and that returned."""

    function: FunctionPlan
    key: str  # which is the same for the reference's run of the example
    target: Callable[..., Any]
    before: Arguments  # copies of the plain values and arrays, and any other object itself
    changed: Arguments
    arrays: list[tuple[str, Array]]  # of the result


class Watcher:
    """Making one wraps each graded function, in its own module."""

    def __init__(self, work: Work, functions: list[FunctionPlan]) -> None:
        self.calls: list[Call] = []  # since `begin`
        self._example = ""
        self._running: FunctionPlan | None = None
        self._counter: LineCounter | None = None
        for function in functions:
            name = function.name
            owner = work.modules.get(name.top) if name.is_method else work.modules.module(name.file)
            target = inspect.getattr_static(owner, name.last, None)
            if isinstance(target, (staticmethod, classmethod)):
                setattr(owner, name.last, type(target)(self._wrapped(function, target.__func__)))
            elif callable(target) and not inspect.isclass(target):
                wrapper = self._wrapped(function, target)
                aliases = [alias for alias, value in vars(owner).items() if value is target]
                for alias in (name.last, *aliases):
                    setattr(owner, alias, wrapper)

    def begin(self, example: str) -> None:
        self._example, self.calls = example, []

    def _wrapped(self, function: FunctionPlan, target: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(target)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if self._running is None:
                return self._record(function, target, args, kwargs)
            is_beside = function is not self._running and function.file == self._running.file
            if self._counter and is_beside and not function.name.is_method:
                return self._counter.exempt(target)(*args, **kwargs)  # its loops are its own
            return target(*args, **kwargs)

        return wrapper

    def _record(
        self, function: FunctionPlan, target: Callable[..., Any], args: Any, kwargs: Any
    ) -> Any:
        before = {key: _copied(value) for key, value in (*enumerate(args), *kwargs.items())}
        changes = Codec(no_objects).watch(args, kwargs)
        self._running = function
        try:
            value = target(*args, **kwargs)
        finally:
            self._running = None
        changed = {key: now for key, now in changes().items() if now is not before[key]}
        arrays = list(form.arrays_in(value, "the result"))
        key = f"{self._example}, call {len(self.calls) + 1}"
        self.calls.append(Call(function, key, target, before, changed, arrays))
        return value

    def broken_rule(self, call: Call) -> Fault | None:
        """The first of those that cost points in this function."""
        function, fault = call.function, None
        if function.charges(Check.INPUTS):
            fault = _changed_input(call)
        if not fault and function.charges(Check.SHAPE):
            fault = form.other_shape(call.arrays, function.shapes.get(call.key, {}), function.kinds)
        if not fault and call.key == function.loop_call:
            fault = self.loop(call, function.samples)
        return fault

    def loop(self, call: Call, samples: Collection[int | str]) -> Fault | None:
        """Make a call again, and then with more samples. This raises what the function raises."""
        return form.loop(self._lines(call, samples, 1), self._lines(call, samples, _LARGE))

    def _lines(self, call: Call, samples: Collection[int | str], copies: int) -> int:
        given = {key: _copied(value) for key, value in call.before.items()}
        given |= {key: np.concatenate([given[key]] * copies) for key in samples}
        args = [value for key, value in given.items() if isinstance(key, int)]
        kwargs = {key: value for key, value in given.items() if isinstance(key, str)}
        self._running, self._counter = call.function, LineCounter()
        try:
            with contextlib.redirect_stdout(io.StringIO()), self._counter:
                call.target(*args, **kwargs)
            return self._counter.count
        finally:
            self._running = self._counter = None


def _copied(value: Any) -> Any:
    """An object with a state of its own, such as `self` or a generator, is not an input to keep."""
    is_data = isinstance(value, (np.ndarray, list, tuple, dict, set)) or hasattr(value, "iloc")
    return copy.deepcopy(value) if is_data else value


def _changed_input(call: Call) -> Fault | None:
    names = dict(enumerate(parameter.name for parameter in call.function.parameters))
    for key, now in call.changed.items():
        if key not in call.function.in_place:
            name = key if isinstance(key, str) else names.get(key, "")
            return form.changed_input(name, show(call.before[key]), show(now))
    return None
