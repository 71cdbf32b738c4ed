"""What a test gets when it imports a function or a class from one of the assignment's files.

A test is imported once, and then run for one student after another. So it gets proxies, which
lead to the student's code while such a test runs, and to the reference's at any other time.
"""

from __future__ import annotations

import contextlib
import enum
import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any

from hwgrader.source.names import Name

Route = Callable[[Name, tuple[Any, ...], dict[str, Any]], Any]


class Proxies:
    """`names` says which definition each function and class of the reference is, by its id."""

    def __init__(self, names: Mapping[int, Name]) -> None:
        self._names = names
        self._route: Route | None = None
        self._made: dict[Name, Any] = {}
        self.modules: list[ModuleType] = []

    @contextlib.contextmanager
    def routed(self, route: Route | None) -> Iterator[None]:
        """Have `route` make the calls. With None, the reference does."""
        earlier, self._route = self._route, route
        try:
            yield
        finally:
            self._route = earlier

    def fill(self, module: ModuleType, real: ModuleType) -> None:
        """Make `module` look like a module of the reference."""
        self.modules.append(module)
        for key, value in vars(real).items():
            if key not in ("__spec__", "__loader__") and not _is_submodule(value, real):
                name = self._names.get(id(value))
                setattr(module, key, self.of(name, value) if name else value)

    def of(self, name: Name, real: Any) -> Any:
        if isinstance(real, type) and issubclass(real, (BaseException, enum.Enum)):
            return real  # `pytest.raises` and `except` need the class itself
        if name not in self._made:
            make = _ClassProxy if isinstance(real, type) else _function_proxy
            self._made[name] = make(self, name, real)
        return self._made[name]

    def is_proxy(self, value: Any) -> bool:
        """Whether this is a function, a class or a module that a test has imported."""
        return any(value is made for made in (*self._made.values(), *self.modules))

    def call(self, name: Name, real: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        route = self._route
        with self.routed(None):
            return route(name, args, kwargs) if route else real(*args, **kwargs)


def _is_submodule(value: Any, package: ModuleType) -> bool:
    return isinstance(value, ModuleType) and value.__name__.startswith(f"{package.__name__}.")


def _function_proxy(proxies: Proxies, name: Name, real: Any) -> Callable[..., Any]:
    @functools.wraps(real)
    def proxy(*args: Any, **kwargs: Any) -> Any:
        return proxies.call(name, real, args, kwargs)

    return proxy


class _ClassProxy:
    def __init__(self, proxies: Proxies, name: Name, real: type) -> None:
        self._proxies, self._name, self.__wrapped__ = proxies, name, real
        self.__doc__, self.__module__ = real.__doc__, real.__module__

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._proxies.call(self._name, self.__wrapped__, args, kwargs)

    def __getattr__(self, attribute: str) -> Any:
        value = getattr(self.__wrapped__, attribute)
        if inspect.isroutine(value) and not attribute.startswith("__"):
            return self._proxies.of(self._name.member(attribute), value)
        return value

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(instance, self.__wrapped__)

    def __subclasscheck__(self, kind: Any) -> bool:
        return issubclass(getattr(kind, "__wrapped__", kind), self.__wrapped__)

    def __mro_entries__(self, bases: Any) -> tuple[type]:
        return (self.__wrapped__,)

    def __deepcopy__(self, memo: Any) -> Any:
        return self

    def __repr__(self) -> str:
        return repr(self.__wrapped__)
