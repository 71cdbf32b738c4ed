"""Replace a student's definitions for a while, wherever their code has put them."""

from __future__ import annotations
import __future__

import contextlib
from collections.abc import Iterator, Mapping
from types import FunctionType
from typing import Any

from hwgrader.sandbox.protocol import Definition
from hwgrader.sandbox.student_modules import StudentModules
from hwgrader.source.names import Name

_ABSENT = object()


def evaluate(modules: StudentModules, definition: Definition) -> Any:
    """Run a definition among its file's globals, and return what it defines."""
    name, text, line = definition
    if text[:1].isspace():  # a method
        text, line = f"if 1:\n{text}", line - 1
    text = "\n" * (line - 1) + text
    code = compile(text, name.file, "exec", __future__.annotations.compiler_flag)
    defined: dict[str, Any] = {}
    exec(code, vars(modules.module(name.file)), defined)
    return defined[name.last]


@contextlib.contextmanager
def replaced(modules: StudentModules, substitutes: Mapping[Name, Any]) -> Iterator[None]:
    """Like `rebound`, and it also reaches a function that a default value or a table holds."""
    with contextlib.ExitStack() as undo:
        for name, substitute in substitutes.items():
            if name.file in modules.loaded:
                old = vars(modules.loaded[name.file]).get(name.name)
                if isinstance(old, FunctionType) and not old.__closure__:
                    undo.callback(_set_body, old, old.__code__, old.__kwdefaults__)
                    _set_body(old, _forward.__code__, {"forward_to": substitute})
        with rebound(modules, substitutes):
            yield


@contextlib.contextmanager
def rebound(modules: StudentModules, substitutes: Mapping[Name, Any]) -> Iterator[None]:
    """Rebind each name, with its aliases and the names under which it was imported."""
    changes = [
        (owner, key, vars(owner).get(key, _ABSENT), substitute)
        for name, substitute in substitutes.items()
        if name.file in modules.loaded
        for owner, key in _bindings(modules, name)
    ]
    for owner, key, _, substitute in changes:
        setattr(owner, key, substitute)
    try:
        yield
    finally:
        for owner, key, original, _ in changes:
            if original is not _ABSENT:
                setattr(owner, key, original)
            elif key in vars(owner):
                delattr(owner, key)


def _bindings(modules: StudentModules, name: Name) -> set[tuple[Any, str]]:
    if name.is_method:
        return {(modules.get(name.top), name.last)}
    home = modules.loaded[name.file]
    original, found = vars(home).get(name.name, _ABSENT), {(home, name.name)}
    for module in modules.loaded.values():
        for key, value in vars(module).items():
            # Two constants may be one object by chance, as two small integers are.
            if value is original and (callable(original) or key == name.name):
                found.add((module, key))
    return found


def _forward(*args: Any, forward_to: Any, **kwargs: Any) -> Any:
    return forward_to(*args, **kwargs)


def _set_body(function: Any, code: Any, keyword_defaults: Any) -> None:
    function.__code__, function.__kwdefaults__ = code, keyword_defaults
