"""A student's files inside the worker: importing them, and swapping their functions for a while."""

from __future__ import annotations

import contextlib
import functools
import inspect
import marshal
import os
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any

Name = tuple[str, str]  # a file, and a name in it such as "Ridge.fit"
_ABSENT = object()


class Modules:
    """The finder and loader of the student's files, which lie in the working folder.

    `plans` has each file that may be imported. It is run whole, or else as the given
    statements, of which any may fail. `graded` has the functions that each should define.
    """

    def __init__(
        self,
        plans: Mapping[str, Sequence[bytes] | None],
        graded: Sequence[Name],
        announce: Callable[[str, int], object],
    ) -> None:
        self._plans, self._graded, self._announce = plans, graded, announce
        self.paths = {file: os.path.abspath(file) for file in plans}
        self._loaded: dict[str, ModuleType] = {}
        self._undefined: set[Name] = set()
        self.failures: list[tuple[str, int, BaseException]] = []

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader) if f"{name}.py" in self._plans else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def load(self, file: str) -> None:
        sys.meta_path.insert(0, self)
        sys.argv = [self.paths[file]]
        module = ModuleType(file.removesuffix(".py"))
        sys.modules.setdefault(module.__name__, module)
        self.exec_module(module)

    def exec_module(self, module: ModuleType) -> None:
        file = f"{module.__name__}.py"
        self._loaded[file], module.__file__ = module, self.paths[file]
        if (plan := self._plans[file]) is None:
            with open(module.__file__, "rb") as stream:
                exec(compile(stream.read(), file, "exec", dont_inherit=True), vars(module))
        for index, statement in enumerate(plan or ()):
            self._announce(file, index)
            try:
                exec(marshal.loads(statement), vars(module))
            except BaseException as error:
                self.failures.append((file, index, error))
        # What is missing gets a placeholder, so that others can import it and be lent a stand-in.
        for name in self._graded:
            top, _, method = name[1].partition(".")
            if name[0] == file and top not in vars(module):
                self._undefined.add((file, top))
                setattr(module, top, type(top, (), {}) if method else _undefined(top))

    def get(self, name: Name) -> Any:
        return functools.reduce(getattr, name[1].split("."), self._loaded[name[0]])

    def parameters(self, name: Name) -> list[list[Any]] | None:
        """List a function's parameters, or return None if it is not defined."""
        try:
            function = self.get(name)
        except AttributeError:
            return None
        undefined = (name[0], name[1].partition(".")[0]) in self._undefined
        return None if undefined else parameters(function)

    def define(self, name: Name, code: Any) -> Any:
        """Run one definition among a file's globals, and return what it defines."""
        names: dict[str, Any] = {}
        exec(code, vars(self._loaded[name[0]]), names)
        return names[name[1].rpartition(".")[2]]

    @contextlib.contextmanager
    def replaced(self, substitutes: Mapping[Name, Any]) -> Iterator[None]:
        """Replace definitions for a while, even where a default or a table holds a function."""
        with contextlib.ExitStack() as undo:
            for name, substitute in substitutes.items():
                old = vars(self._loaded[name[0]]).get(name[1]) if name[0] in self._loaded else None
                if isinstance(old, FunctionType) and not old.__closure__:
                    undo.callback(_set_body, old, old.__code__, old.__kwdefaults__)
                    _set_body(old, _forward.__code__, {"forward_to": substitute})
            with self.rebound(substitutes):
                yield

    @contextlib.contextmanager
    def rebound(self, substitutes: Mapping[Name, Any]) -> Iterator[None]:
        """Rebind functions or methods for a while, under their own names and any aliases."""
        changes = []
        for (file, name), substitute in substitutes.items():
            if file in self._loaded:
                kind, _, last = name.rpartition(".")
                owner = self.get((file, kind)) if kind else self._loaded[file]
                places = {(owner, last)}
                if not kind and callable(original := vars(owner).get(last)):
                    for module in self._loaded.values():
                        places |= {(module, k) for k, v in vars(module).items() if v is original}
                changes += [(o, key, vars(o).get(key, _ABSENT), substitute) for o, key in places]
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

    def place(self, error: BaseException) -> tuple[str, int]:
        """The student's last line on the way to an exception."""
        frames = traceback.walk_tb(error.__traceback__)
        lines = [(frame.f_code.co_filename, line) for frame, line in frames]
        return next((place for place in reversed(lines) if place[0] in self._plans), ("", 0))


def _forward(*args: Any, forward_to: Any, **kwargs: Any) -> Any:
    return forward_to(*args, **kwargs)


def _set_body(function: Any, code: Any, keyword_defaults: Any) -> None:
    function.__code__, function.__kwdefaults__ = code, keyword_defaults


def _undefined(name: str) -> Callable[..., Any]:
    def placeholder(*args: Any, **kwargs: Any) -> Any:
        raise NameError(f"name {name!r} is not defined")

    return placeholder


def signature(function: Any) -> inspect.Signature:
    function = getattr(function, "pyfunc", function)  # in np.vectorize
    if sys.version_info >= (3, 14):  # which would otherwise run the annotations, and may fail
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.STRING)
    return inspect.signature(function)


def parameters(function: Any) -> list[list[Any]]:
    """List the parameters, each as [name] or [name, default]: a number, or else its text."""

    def plain(default: Any) -> Any:
        if isinstance(default, (int, float, type(None))):
            return default
        return getattr(default, "__name__", None) or repr(default).partition(" at 0x")[0]

    try:
        found = signature(function)
    except (TypeError, ValueError):
        return []
    return [
        [p.name] if p.default is p.empty else [p.name, plain(p.default)]
        for p in found.parameters.values()
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
