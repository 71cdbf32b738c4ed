"""The less common types that cross between processes by value, each as a few simpler values.

Rebuilding one calls a constructor of NumPy or the standard library, and nothing else.
"""

from __future__ import annotations

import collections
import datetime
import decimal
import fractions
import pathlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from hwgrader.sandbox.randomness import GENERATORS, generator_state, set_generator_state

_BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


class ValueType(NamedTuple):
    matches: Callable[[Any], bool]
    parts: Callable[[Any], Sequence[Any]]
    rebuild: Callable[..., Any]


class Record(tuple[Any, ...]):
    """A named tuple, whose fields are its attributes."""


def _record(names: Sequence[str], values: Sequence[Any]) -> Record:
    record = Record(values)
    vars(record).update((k, v) for k, v in zip(names, values) if not k.startswith("_"))
    vars(record)["_fields"] = tuple(names)
    return record


def _generator(is_new_kind: bool, state: dict[str, Any]) -> Any:
    if state["bit_generator"] not in _BIT_GENERATORS:
        raise ValueError("unknown generator")
    bits = getattr(np.random, state["bit_generator"])(0)
    generator = np.random.Generator(bits) if is_new_kind else np.random.RandomState(bits)
    set_generator_state(generator, state)
    return generator


def _structured_parts(value: Any) -> Sequence[Any]:
    fields = {name: np.asarray(value[name]) for name in value.dtype.names}
    return fields, value.ndim, isinstance(value, np.recarray), isinstance(value, np.void)


def _structured(fields: dict[str, Any], ndim: int, is_recarray: bool, is_scalar: bool) -> Any:
    dtype = [(name, field.dtype, field.shape[ndim:]) for name, field in fields.items()]
    (shape,) = {field.shape[:ndim] for field in fields.values()}
    array = np.zeros(shape, dtype)
    for name, field in fields.items():
        array[name] = field
    if is_scalar:
        return array[()]
    return array.view(np.recarray) if is_recarray else array


def _decimal(text: str) -> decimal.Decimal:
    number = decimal.Decimal(text)
    if abs(number.adjusted()) > 10_000:  # comparing it would write it out in full
        raise ValueError("impossible number")
    return number


def _of(*kinds: Any) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, kinds)


def _in_iso_format(kind: Any) -> ValueType:
    return ValueType(lambda v: type(v) is kind, lambda v: [v.isoformat()], kind.fromisoformat)


def _is_array_of(value: Any, kind: str) -> bool:
    return isinstance(value, (np.ndarray, np.void)) and value.dtype.kind == kind


# The first that matches is used.
VALUE_TYPES = {
    "masked": ValueType(
        _of(np.ma.MaskedArray),
        lambda v: (np.asarray(v.data), np.ma.getmaskarray(v)),
        np.ma.MaskedArray,
    ),
    "matrix": ValueType(_of(np.matrix), lambda v: [np.asarray(v)], lambda a: a.view(np.matrix)),
    "structured": ValueType(
        lambda v: _is_array_of(v, "V") and bool(v.dtype.names), _structured_parts, _structured
    ),
    "strings": ValueType(
        lambda v: _is_array_of(v, "T"), lambda v: [v.astype(object)], lambda a: a.astype("T")
    ),
    "generator": ValueType(
        _of(*GENERATORS),
        lambda v: (isinstance(v, np.random.Generator), generator_state(v)),
        _generator,
    ),
    "record": ValueType(
        lambda v: isinstance(v, tuple) and hasattr(v, "_fields"),
        lambda v: (v._fields, tuple(v)),
        _record,
    ),
    "complex": ValueType(lambda v: type(v) is complex, lambda v: (v.real, v.imag), complex),
    "fraction": ValueType(
        _of(fractions.Fraction), lambda v: (v.numerator, v.denominator), fractions.Fraction
    ),
    "decimal": ValueType(_of(decimal.Decimal), lambda v: [str(v)], _decimal),
    "range": ValueType(_of(range), lambda v: (v.start, v.stop, v.step), range),
    "slice": ValueType(_of(slice), lambda v: (v.start, v.stop, v.step), slice),
    "counter": ValueType(_of(collections.Counter), lambda v: [dict(v)], collections.Counter),
    "deque": ValueType(_of(collections.deque), lambda v: (list(v), v.maxlen), collections.deque),
    "datetime": _in_iso_format(datetime.datetime),
    "date": _in_iso_format(datetime.date),
    "time": _in_iso_format(datetime.time),
    "timedelta": ValueType(
        lambda v: type(v) is datetime.timedelta,
        lambda v: (v.days, v.seconds, v.microseconds),
        datetime.timedelta,
    ),
    "path": ValueType(_of(pathlib.Path), lambda v: [str(v)], pathlib.Path),
    "not implemented": ValueType(
        lambda v: v is NotImplemented, lambda v: [], lambda: NotImplemented
    ),
}
