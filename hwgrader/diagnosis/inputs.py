"""Inputs on which a function can be run outside its tests: those of the tests, and fresh ones."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from hwgrader.runner.execution import Runner
from hwgrader.runner.records import CallRecord, TestRecord
from hwgrader.sandbox.randomness import Randomness
from hwgrader.sandbox.remote import Remote
from hwgrader.source.names import Name
from hwgrader.testing.arrays import Array

_MANY_ROWS = 600
_MAX_METHODS = 8  # that are called on one object


class Key(NamedTuple):
    """Where an argument goes."""

    step: int  # 0 for the function or the constructor, then 1 for the first method, and so on
    place: int | str  # its position or keyword


class Effects(dict[str, Any]):
    """The results of an object's methods, or of a function that works in place, by their names."""


@dataclass(frozen=True, eq=False)
class Input:
    """One call of a function. For a class, also the methods and attributes that follow."""

    target: Name
    arguments: Mapping[Key, Any]
    names: Mapping[Key, str]  # of the parameters, as the solution has them
    randomness: Randomness
    position: int  # of the call in its test
    exact: bool = False  # whether the test accepts only the solution's own random draws
    methods: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    in_place: tuple[Key, ...] = ()  # the arguments that the solution changes

    @property
    def is_plain(self) -> bool:
        """Whether all that matters is what one call returns."""
        return not (self.methods or self.attributes or self.in_place)

    @property
    def arrays(self) -> dict[Key, Array]:
        return {
            key: value
            for key, value in self.arguments.items()
            if type(value) is np.ndarray and value.ndim and value.dtype.kind in "biuf"
        }

    @property
    def counts(self) -> list[Key]:
        return [key for key, value in self.arguments.items() if type(value) is int]

    @property
    def rates(self) -> list[Key]:
        """The arguments that are floats, such as a step size or the weight of a penalty."""
        return [key for key, value in self.arguments.items() if isinstance(value, float)]

    @property
    def zero_count(self) -> str:
        """The name of a count that is 0, if there is one."""
        zeros = (self.names[key] for key in self.counts if not self.arguments[key])
        return next(zeros, "")

    @property
    def rows(self) -> int:
        return len(next(iter(self.arrays.values()), ()))

    @property
    def size(self) -> int:
        """A rough measure of the work that it takes."""
        counts = [abs(self.arguments[key]) for key in self.counts]
        return sum(array.size for array in self.arrays.values()) + 10 * sum(counts)

    def key_of(self, name: str) -> Key | None:
        """Of a count or a rate."""
        return next((key for key in (*self.counts, *self.rates) if self.names[key] == name), None)

    def changed(self, changes: Mapping[Key, Any]) -> Input:
        return replace(self, arguments={**self.arguments, **changes})

    def with_rows(self, rows: Any) -> Input:
        """Only some of the samples, by an index."""
        data = {key: array for key, array in self.arrays.items() if len(array) == self.rows}
        return self.changed({key: array[rows] for key, array in data.items()})

    def run(self, function: Callable[..., Any]) -> Any:
        """Use `function` in place of the target. This input stays as it is."""
        arguments = {key: _copied(value) for key, value in self.arguments.items()}
        args, kwargs = split(arguments, 0)
        made = function(*args, **kwargs)
        if self.is_plain:
            return made
        effects = Effects({"the result": made})
        for step, method in enumerate(self.methods, 1):
            args, kwargs = split(arguments, step)
            again = self.methods[:step].count(method)
            name = f"the result of {method}" if again == 1 else f"result {again} of {method}"
            effects[name] = getattr(made, method)(*args, **kwargs)
        for name in self.attributes:
            effects[name if self.methods else f"the result.{name}"] = getattr(made, name, None)
        for key in self.in_place:
            effects[f"{self.names[key]} after the call"] = _copied(arguments[key])
        is_object = bool(self.methods or self.attributes)
        return Effects({k: v for k, v in effects.items() if not (is_object and v is made)})


def split(arguments: Mapping[Key, Any], step: int) -> tuple[tuple[Any, ...], dict[str, Any]]:
    own = {key.place: value for key, value in arguments.items() if key.step == step}
    args = tuple(value for place, value in own.items() if isinstance(place, int))
    return args, {place: value for place, value in own.items() if isinstance(place, str)}


def _copied(value: Any) -> Any:
    return value.copy() if type(value) is np.ndarray else copy.deepcopy(value)


def of_test(runner: Runner, baseline: TestRecord) -> Iterator[Input]:
    """What a test gave the solution, apart from calls that are meant to be refused."""
    calls = baseline.calls
    for position, call in enumerate(calls):
        if call.target is None or not _can_be_repeated(call):
            continue
        steps = [call]
        for later in calls[position + 1 :] if isinstance(call.value, Remote) else ():
            if later.target or not _can_be_repeated(later) or len(steps) > _MAX_METHODS:
                break
            steps.append(later)
        yield _input(runner, baseline, call.target, position, steps)


def _can_be_repeated(call: CallRecord) -> bool:
    return not call.raised and not any(isinstance(v, Remote) for v in call.given.values())


def _input(
    runner: Runner, baseline: TestRecord, target: Name, position: int, steps: list[CallRecord]
) -> Input:
    arguments, names = {}, {}
    for step, call in enumerate(steps):
        try:
            parameters = list(runner.reference.signature(_callee(target, call)).parameters)
        except (AttributeError, TypeError, ValueError):  # the object is not of the target's class
            parameters = []
        parameters = parameters[1:] if step else parameters
        for place, value in call.given.items():
            key = Key(step, place)
            arguments[key] = value
            if isinstance(place, str):
                names[key] = place
            else:
                names[key] = parameters[place] if parameters[place:] else f"argument {place + 1}"
    read = [o.name for o in baseline.outputs if any(o.call is call for call in steps)]
    changed = {Key(0, change.argument[1]) for change in baseline.changes if not change.argument[0]}
    methods = tuple(call.method for call in steps[1:])
    return Input(
        target,
        arguments,
        names,
        steps[0].randomness,
        position,
        steps[0].exact,
        methods,
        tuple(dict.fromkeys(n for n in read if n.isidentifier() and n not in methods)),
        tuple(key for key in arguments if key in changed),
    )


def _callee(target: Name, call: CallRecord) -> Name:
    return target.member(call.method) if call.method else target


def fresh(model: Input) -> Iterator[Input]:
    """Small inputs of the same kind, with other values and sizes. The solution may refuse some."""
    rng = np.random.default_rng(0)
    for rows, wider, count, scale in ((7, 0, 3, 0.7), (5, 0, 2, 1.3), (9, 1, 4, 0.9)):
        yield _resized(model, rng, rows, wider, count, scale)
    # For a function that takes only one size, or whose whole numbers are no counts.
    yield model.changed({key: _varied(array, {}, rng) for key, array in model.arrays.items()})


def large(model: Input) -> Iterator[Input]:
    """Some mistakes need many samples to show: NumPy sorts a short array where it need not."""
    given = _resized(model, np.random.default_rng(1), _MANY_ROWS, 0, _MANY_ROWS, 0.8)
    counts = [key for key in given.counts if given.arguments[key] > 0]
    for count in (2 * _MANY_ROWS // 3, 11):
        yield given.changed(dict.fromkeys(counts, count))


def _resized(
    model: Input, rng: np.random.Generator, rows: int, wider: int, count: int, scale: float
) -> Input:
    lengths = sorted({n for array in model.arrays.values() for n in array.shape} - {1, model.rows})
    sizes = {n: min(n, 4) + wider if wider else n for n in lengths}
    if model.rows > 1:
        sizes[model.rows] = rows + (rows in sizes.values())
    changes: dict[Key, Any] = {key: model.arguments[key] * scale for key in model.rates}
    for key in model.counts:
        if (value := model.arguments[key]) > 0:  # 0 or -1 may well be an axis
            changes[key] = sizes[value] if value == model.rows > 1 else count
    picks = {old: np.resize(rng.permutation(old), new) for old, new in sizes.items()}
    return model.changed(changes | {key: _varied(a, picks, rng) for key, a in model.arrays.items()})


def _varied(array: Array, picks: Mapping[int, Array], rng: np.random.Generator) -> Array:
    """Each column stays in its range, so labels stay labels and probabilities stay so too."""
    is_labels = array.dtype.kind != "f" or set(np.unique(array).tolist()) <= {-1, 0, 1}
    varied = array
    for axis, length in enumerate(array.shape):
        if length in picks:
            varied = varied.take(picks[length], axis)
    if is_labels or not array.size or not np.isfinite(array).all():
        return varied
    low, high = varied.min(axis=0), varied.max(axis=0)
    return (0.5 * varied + 0.5 * rng.uniform(low, high, varied.shape)).astype(array.dtype)
