"""Objects that stay in their own process, such as a student's model or a test's callback."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable
from enum import Enum
from typing import Any


class Operation(str, Enum):
    """All that one process may do to an object of the other."""

    CALL = "call"
    GET = "get"
    SET = "set"
    SPECIAL = "special"  # one of SPECIAL_METHODS
    COPY = "copy"
    CLONE = "clone"  # as scikit-learn does


_ARITHMETIC = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and", "or")
SPECIAL_METHODS = tuple(
    f"__{name}__"
    for name in (
        *("call", "len", "bool", "iter", "next", "contains", "getitem", "setitem", "delitem"),
        *("repr", "str", "int", "float", "abs", "neg", "eq", "ne", "lt", "le", "gt", "ge"),
        *(side + operator for operator in _ARITHMETIC for side in ("", "r", "i")),
        *("array", "sklearn_tags", "sklearn_is_fitted"),
    )
)
Perform = Callable[[Operation, tuple[Any, ...], dict[str, Any]], Any]


def operate(operation: Operation, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Do to `args[0]` what the other process has asked for."""
    target, *rest = args
    if operation is Operation.CALL:
        return target(*rest, **kwargs)
    if operation is Operation.GET:
        return getattr(target, *rest)
    if operation is Operation.SET:
        return setattr(target, *rest)
    if operation is Operation.SPECIAL:
        if rest[0] not in SPECIAL_METHODS:
            raise AttributeError(rest[0])
        return getattr(type(target), rest[0])(target, *rest[1:], **kwargs)
    if operation is Operation.CLONE and hasattr(target, "__sklearn_clone__"):
        return target.__sklearn_clone__()
    return copy.deepcopy(target)


class Unreachable(TypeError):
    """The object's test has ended, or its process is waiting for this one."""


class Remote:
    """Stands for an object in the other process. `perform` runs each operation there."""

    _perform: Perform
    _number: int

    def __init__(self, perform: Perform, number: int) -> None:
        vars(self).update(_perform=perform, _number=number)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name != "__name__":  # libraries probe for these
            raise AttributeError(name)
        return self._perform(Operation.GET, (self, name), {})

    def __setattr__(self, name: str, value: Any) -> None:
        self._perform(Operation.SET, (self, name, value), {})

    def __deepcopy__(self, memo: Any) -> Any:
        return self._perform(Operation.COPY, (self,), {})

    def __copy__(self) -> Any:
        return self._perform(Operation.COPY, (self,), {})

    def __sklearn_clone__(self) -> Any:
        return self._perform(Operation.CLONE, (self,), {})


def special_methods(kind: type) -> list[str]:
    """Those that a class has, beyond what every object has."""
    own = {name for base in kind.__mro__[:-1] for name, value in vars(base).items() if value}
    return [name for name in SPECIAL_METHODS if name in own]


@functools.lru_cache(maxsize=256)
def remote_class(name: str, methods: tuple[str, ...], twin: type | None) -> type[Remote]:
    """A class of proxies that has just these special methods. `isinstance` takes it for `twin`."""
    members: dict[str, Any] = {m: _forwarding(m) for m in methods if m in SPECIAL_METHODS}
    members["__hash__"] = object.__hash__
    if twin:
        members["__class__"] = property(lambda self: twin)
    return type(name, (Remote,), members)


def _forwarding(method: str) -> Callable[..., Any]:
    def call(self: Remote, /, *args: Any, **kwargs: Any) -> Any:
        return self._perform(Operation.CALL, (self, *args), kwargs)

    def special(self: Remote, /, *args: Any, **kwargs: Any) -> Any:
        return self._perform(Operation.SPECIAL, (self, method, *args), kwargs)

    def text(self: Remote) -> Any:
        try:
            return special(self)
        except Unreachable:
            return Remote.__repr__(self)

    if method == "__call__":
        return call
    return text if method in ("__repr__", "__str__") else special
