"""pandas' types, as values that cross between processes.

They go as plain arrays and lists. A pickle would need pyarrow in the worker wherever the grader
has it, and could not be trusted on the way back. pandas is imported only to rebuild one.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hwgrader.sandbox.value_types import ValueType


def is_pandas(value: Any, *kinds: str) -> bool:
    """Whether a value is of one of these classes of pandas."""
    pandas = sys.modules.get("pandas")
    return bool(pandas) and issubclass(type(value), tuple(getattr(pandas, k) for k in kinds))


def is_na(value: Any) -> bool:
    """Whether a value is pandas' NA or NaT."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)


def _pandas() -> Any:
    return importlib.import_module("pandas")


def _entries(column: Any) -> tuple[Any, str]:
    """What a Series or an Index holds, and the name of its dtype unless that is NumPy's."""
    if isinstance(column.dtype, np.dtype):
        return column.to_numpy(), ""
    if column.dtype.name == "category":
        return column.array, ""
    return column.to_numpy(object), str(column.dtype)


def _array(entries: tuple[Any, str]) -> Any:
    values, dtype = entries
    return _pandas().array(values, dtype=dtype) if dtype else values


def _series(entries: tuple[Any, str], index: Any = None, name: Any = None) -> Any:
    array = _array(entries)
    return _pandas().Series(array, index, array.dtype, name)


def _frame_parts(frame: Any) -> Sequence[Any]:
    return [_entries(column) for _, column in frame.items()], frame.index, frame.columns


def _frame(columns: list[tuple[Any, str]], index: Any, labels: Any) -> Any:
    series = {position: _series(entries) for position, entries in enumerate(columns)}
    frame = _pandas().DataFrame(series, index=range(len(index)))
    frame.index, frame.columns = index, labels
    return frame


def _range_index(labels: range, name: Any) -> Any:
    if len(labels) > 10**7:
        raise ValueError("impossible length")
    return _pandas().RangeIndex(labels, name=name)


def _index(entries: tuple[Any, str], name: Any, frequency: str | None) -> Any:
    array = _array(entries)
    index = _pandas().Index(array, array.dtype, name=name, tupleize_cols=False)
    if frequency and not is_pandas(index, "PeriodIndex"):
        index.freq = frequency
    return index


def _timestamp(instant: np.datetime64, zone: str) -> Any:
    timestamp = _pandas().Timestamp(instant)
    return timestamp.tz_localize("UTC").tz_convert(zone) if zone else timestamp


def _type(kind: str, parts: Callable[[Any], Sequence[Any]], rebuild: Any = None) -> ValueType:
    def construct(*values: Any) -> Any:
        return getattr(_pandas(), kind)(*values)

    return ValueType(lambda value: is_pandas(value, kind), parts, rebuild or construct)


PANDAS_TYPES = {
    "frame": _type("DataFrame", _frame_parts, _frame),
    "series": _type("Series", lambda v: (_entries(v), v.index, v.name), _series),
    "range index": _type(
        "RangeIndex", lambda v: (range(v.start, v.stop, v.step), v.name), _range_index
    ),
    "multi index": _type(
        "MultiIndex", lambda v: (list(v.levels), list(v.codes), None, list(v.names))
    ),
    "index": _type("Index", lambda v: (_entries(v), v.name, getattr(v, "freqstr", None)), _index),
    "categorical": _type(
        "Categorical",
        lambda v: (v.codes, v.categories, v.ordered),
        lambda *parts: _pandas().Categorical.from_codes(*parts),
    ),
    "timestamp": _type("Timestamp", lambda v: (v.to_datetime64(), str(v.tz or "")), _timestamp),
    "duration": _type("Timedelta", lambda v: [v.to_timedelta64()]),
    "interval": _type("Interval", lambda v: (v.left, v.right, v.closed)),
    "period": _type("Period", lambda v: (str(v), v.freqstr)),
    "missing": ValueType(
        is_na,
        lambda v: [v is _pandas().NaT],
        lambda is_time: _pandas().NaT if is_time else _pandas().NA,
    ),
}
