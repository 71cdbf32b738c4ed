"""Importing a student's files inside the worker. They lie in the working folder."""

from __future__ import annotations

import builtins
import contextlib
import functools
import importlib
import marshal
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from hwgrader.sandbox.importer import Importer
from hwgrader.sandbox.protocol import Error, Load, Parameter, Progress
from hwgrader.sandbox.signatures import parameters
from hwgrader.source.imports import absolute_name, module_name
from hwgrader.source.names import Name


class StudentModules:
    """The modules of one Load. `report` is told of each statement that is run by itself."""

    def __init__(self, request: Load, report: Callable[[Progress], object]) -> None:
        self._request, self._report = request, report
        self.paths = {file: os.path.abspath(file) for file in request.plans}
        self.loaded: dict[str, ModuleType] = {}
        self.failures: dict[tuple[str, int], Error] = {}
        self._undefined: set[Name] = set()
        self._import, self._import_module = builtins.__import__, importlib.import_module

    def install(self) -> None:
        sys.meta_path.insert(0, Importer(self.paths, self._run))
        sys.argv = [self.paths[self._request.files[0]]]
        builtins.__import__ = self._student_import
        importlib.import_module = self._student_import_module

    def module(self, file: str) -> ModuleType:
        """Import a file, if that has not been done."""
        if file not in self.loaded and module_name(file) in sys.modules:
            self._run(file, ModuleType(module_name(file)))  # a library has taken its name
        elif file not in self.loaded:
            self._import_module(module_name(file))
        return self.loaded[file]

    def get(self, name: Name) -> Any:
        return functools.reduce(getattr, name.name.split("."), self.module(name.file))

    def parameters(self, name: Name) -> list[Parameter] | None:
        """None if the function is not defined."""
        try:
            function = self.get(name)
        except AttributeError:
            return None
        return None if name.top in self._undefined else parameters(function)

    def error(self, error: BaseException) -> Error:
        frames = traceback.walk_tb(error.__traceback__)
        places = [(frame.f_code.co_filename, line) for frame, line in frames]
        file, line = next((place for place in reversed(places) if place[0] in self.paths), ("", 0))
        return Error([kind.__name__ for kind in type(error).__mro__], str(error)[:1000], file, line)

    def find_class(self, classes: Sequence[tuple[str, str]]) -> type | None:
        """The student's own class with the first of these names, given as (module, name)."""
        for module, name in classes:
            for own in self.loaded.values() if module != "builtins" else ():
                if isinstance(found := vars(own).get(name), type):
                    return found
        return None

    def exception(self, error: Error) -> BaseException:
        """One of the nearest class that the student's code can name."""
        known = vars(builtins) | {"LinAlgError": np.linalg.LinAlgError}
        for name in error.classes:
            kind = known.get(name) or self.find_class([("", name)])
            if isinstance(kind, type) and issubclass(kind, Exception):
                with contextlib.suppress(TypeError):  # it is made from more than a message
                    return kind(error.text)
        return ValueError(error.text)

    def _run(self, file: str, module: ModuleType) -> None:
        self.loaded[file], module.__file__ = module, self.paths[file]
        plan = self._request.plans[file]
        if plan is None:
            with open(module.__file__, "rb") as stream:
                exec(compile(stream.read(), file, "exec", dont_inherit=True), vars(module))
        for position, statement in enumerate(plan or ()):
            self._report(Progress(file, position))
            try:
                exec(marshal.loads(statement), vars(module))
            except BaseException as error:
                self.failures[file, position] = self.error(error)
        # What is missing gets a placeholder, so that others can import it and a stand-in can
        # replace it.
        for name in self._request.graded:
            top = name.top.name
            if name.file == file and top not in vars(module):
                self._undefined.add(name.top)
                setattr(module, top, type(top, (), {}) if name.is_method else _undefined(top))

    def _student_import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        """Hold each file to its own packages, and let a relative import work from the top."""
        importer = sys._getframe(1).f_code.co_filename
        if importer not in self.paths:
            return self._import(name, globals, locals, fromlist, level)
        name = absolute_name(name, level, importer)
        self._check_allowed(name, importer)
        if not name:  # from . import helpers
            return SimpleNamespace(**{each: self._import_module(each) for each in fromlist})
        return self._import(name, globals, locals, fromlist)

    def _student_import_module(self, name: str, package: str | None = None) -> ModuleType:
        self._check_allowed(name, sys._getframe(1).f_code.co_filename)
        return self._import_module(name, package)

    def _check_allowed(self, module: str, importer: str) -> None:
        package = module.partition(".")[0]
        if package in self._request.refused.get(importer, ()):
            raise ModuleNotFoundError(f"No module named {package!r}", name=package)


def _undefined(name: str) -> Callable[..., Any]:
    def placeholder(*args: Any, **kwargs: Any) -> Any:
        raise NameError(f"name {name!r} is not defined")

    return placeholder
