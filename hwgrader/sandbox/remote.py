"""Objects that stay in their own process, such as a student's model or a test's callback."""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

# All that the other side may do to an object.
OPERATIONS: dict[str, Callable[..., Any]] = {
    "call": lambda function, /, *args, **kwargs: function(*args, **kwargs),
    "getattr": getattr,
    "setattr": setattr,
    "getitem": operator.getitem,
    "len": len,
    "bool": bool,
    "setitem": operator.setitem,
    "iter": iter,
    "next": next,
    "array": np.asarray,
    "copy": copy.deepcopy,
}
Perform = Callable[[str, tuple[Any, ...], dict[str, Any]], Any]


class Remote:
    """Stands for an object in the other process, on which `perform` runs each operation."""

    _perform: Perform
    _number: int
    _kind: str

    def __init__(self, perform: Perform, number: int, kind: str) -> None:
        vars(self).update(_perform=perform, _number=number, _kind=kind)

    def __repr__(self) -> str:
        return f"<{self._kind}>"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._perform("call", (self, *args), kwargs)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # libraries probe for these
            raise AttributeError(name)
        return self._perform("getattr", (self, name), {})

    def __setattr__(self, name: str, value: Any) -> None:
        self._perform("setattr", (self, name, value), {})

    def __getitem__(self, key: Any) -> Any:
        return self._perform("getitem", (self, key), {})

    def __setitem__(self, key: Any, value: Any) -> None:
        self._perform("setitem", (self, key, value), {})

    def __len__(self) -> int:
        return self._perform("len", (self,), {})

    def __bool__(self) -> bool:
        return self._perform("bool", (self,), {})

    def __iter__(self) -> Iterator[Any]:
        return self._perform("iter", (self,), {})

    def __next__(self) -> Any:
        return self._perform("next", (self,), {})

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.asarray(self._perform("array", (self,), {}), dtype)

    def __deepcopy__(self, memo: Any) -> Any:
        return self._perform("copy", (self,), {})
