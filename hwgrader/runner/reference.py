"""The reference, imported beside the tests. It gives expected values, and runs the stand-ins."""

from __future__ import annotations

import ast
import contextlib
import functools
import importlib
import inspect
import io
import os
import random
import sys
import types
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pytest

from hwgrader.assignment.file import File, read_all
from hwgrader.assignment.folder import Assignment
from hwgrader.errors import GraderFault
from hwgrader.runner.proxies import Proxies
from hwgrader.sandbox import randomness
from hwgrader.sandbox.importer import Importer
from hwgrader.sandbox.signatures import signature
from hwgrader.source.imports import module_name
from hwgrader.source.names import Name
from hwgrader.source.notebook.needed import needed_statements

_BUILT_IN_CLASSES = {"function": types.FunctionType, "generator": types.GeneratorType}


class _Discard(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


class Reference:
    """An assignment's modules. They can be imported only within `entered`, so none is shared."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment, self.outline = assignment, assignment.outline
        own = assignment.python_files
        # As under pytest, a test can import the modules beside it.
        self._test_folders = sorted(
            {path.parent for path in assignment.contents.values() if path.match("test_*.py")}
            - {path.parent for path in assignment.contents.values() if path.name == "__init__.py"}
            - {path.parent for path in (*assignment.handout.values(), *assignment.starter.values())}
        )
        packages = tuple(
            path.partition("/")[0] + "/" for path in self.outline.sources if "/" in path
        )
        beside = {name: path for name, path in own.items() if name.startswith(packages)}
        self._code = read_all(beside) | assignment.given_modules | assignment.sources
        self._importer = Importer(self._code, self._run)
        self._modules: dict[str, types.ModuleType] = {}  # what sys.modules holds while entered
        self._real: dict[
            str, types.ModuleType
        ] = {}  # by path. Tests import proxies in their place.
        self._is_entered = False
        self._top_modules = {module_name(name).partition(".")[0] for name in (*own, *self._code)}
        self._top_modules |= {p.stem for p in own.values() if p.parent in self._test_folders}
        self._top_modules |= {
            name.partition("/")[0]
            for name in assignment.contents
            if "/" in name and name.endswith(".py")
        }
        if "__init__.py" in own:
            self._top_modules.add(assignment.folder.name)
        self._signatures: dict[Name, inspect.Signature] = {}
        self._is_random: dict[Name, bool] = {}

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """Work in the assignment's folder, with its modules, seeded, and with no output."""
        if self._is_entered:
            yield
            return
        with contextlib.ExitStack() as stack:
            stack.enter_context(self._own_modules())
            patch = stack.enter_context(pytest.MonkeyPatch.context())
            patch.setattr(self, "_is_entered", True)
            patch.chdir(self.assignment.folder)
            patch.setattr(sys, "path", [os.getcwd(), *map(str, self._test_folders), *sys.path])
            patch.setattr(sys, "dont_write_bytecode", True)
            # An outer pytest would rewrite the tests' asserts, and show our internals to students.
            finders = [f for f in sys.meta_path if "_pytest" not in type(f).__module__]
            patch.setattr(sys, "meta_path", [self._importer, *finders])
            patch.setattr(sys, "stdout", _Discard())
            patch.setattr(sys, "stderr", _Discard())
            patch.setattr(np.random.bit_generator, "randbits", random.getrandbits)  # as in a worker
            stack.enter_context(warnings.catch_warnings())
            warnings.simplefilter("ignore")
            randomness.seed_globals()
            if not self._real:
                self._import_all()
            yield

    @contextlib.contextmanager
    def _own_modules(self) -> Iterator[None]:
        def take_out() -> dict[str, types.ModuleType]:
            names = list(self._top_modules & sys.modules.keys())
            if any(hasattr(sys.modules[name], "__path__") for name in names):  # a package
                names = list(filter(self._owns, sys.modules))
            return {name: sys.modules.pop(name) for name in names}

        shadowed = take_out()
        sys.modules.update(self._modules)
        try:
            yield
        finally:
            self._modules = take_out()
            sys.modules.update(shadowed)

    def _owns(self, module: str) -> bool:
        return module.partition(".")[0] in self._top_modules

    def is_own(self, value: Any) -> bool:
        """Whether this is a class of the solution or the tests, or an instance of one."""
        return self._owns((value if isinstance(value, type) else type(value)).__module__)

    def _import_all(self) -> None:
        """Import the files, which find one another. Then make way for what the tests import."""
        real = {}
        for file in self.assignment.files.values():
            try:
                real[file.path] = importlib.import_module(file.module)
            except Exception as error:
                cause = f"the solution {file.path} cannot be imported: {error!r}"
                raise GraderFault(cause) from None
        self._real = real
        for name in list(filter(self._owns, sys.modules)):
            del sys.modules[name]

    def _run(self, file: str, module: types.ModuleType) -> None:
        if file in self._real:
            self.proxies.fill(module, self._real[file])
            return
        module.__file__ = str(
            self.assignment.folder / self.assignment.root / file
        )  # beside the data, as a student's is
        source = self.outline.sources.get(file)
        if not (source and source.is_notebook):
            exec(compile(self._code[file], file, "exec", dont_inherit=True), vars(module))
            return
        for statement in needed_statements(source.tree.body, {*self.assignment.defines[file]}):
            with contextlib.suppress(Exception):  # such as an import that only a plot needs
                exec(compile(ast.Module([statement], []), file, "exec"), vars(module))

    @functools.cached_property
    def proxies(self) -> Proxies:
        names: dict[int, Name] = {}
        for file, module in self._real.items():
            for name, node in self.outline.nodes(file).items():
                value = vars(module).get(name)
                is_own = isinstance(node, (ast.FunctionDef, ast.ClassDef)) or (
                    isinstance(node, ast.Assign) and inspect.isfunction(value)
                )
                if is_own and callable(value):
                    names.setdefault(id(value), Name(file, name))
        return Proxies(names)

    def test_modules(self) -> list[types.ModuleType]:
        """The tests and their helpers, as far as they have been imported."""
        own, found = {str(path) for path in self.assignment.contents.values()}, []
        for module in list(sys.modules.values()):
            file = vars(module).get("__file__") if isinstance(module, types.ModuleType) else None
            if file in own and not self.proxies.is_proxy(module):
                found.append(module)
        return found

    def module(self, file: str) -> types.ModuleType:
        return self._real[file]

    def as_imported(self, file: File) -> types.ModuleType:
        """A file's module as a test gets it, with proxies in it."""
        return importlib.import_module(file.module)

    def get(self, name: Name) -> Any:
        return functools.reduce(getattr, name.name.split("."), self.module(name.file))

    @functools.cached_property
    def classes(self) -> dict[str, type]:
        """Its public classes by name, among them any exceptions of its own."""
        defines = self.assignment.defines
        found = {n: vars(self.module(file)).get(n) for file in defines for n in defines[file]}
        return {name: value for name, value in found.items() if isinstance(value, type)}

    def find_class(self, classes: Sequence[tuple[str, str]]) -> type | None:
        """The class that a test means, given (module, name) of a student's object and its bases."""
        for module, name in classes:
            found = self.classes.get(name)
            if module == "builtins":
                found = _BUILT_IN_CLASSES.get(name)
            elif not found and module.partition(".")[0] in self.assignment.packages:
                found = vars(sys.modules[module]).get(name) if module in sys.modules else None
            if isinstance(found, type):
                return found
        return None

    @functools.cached_property
    def generators(self) -> dict[Name, Any]:
        """The random generators at the top of its files, such as a given `rng`."""
        return {
            Name(file, name): value
            for file in self.assignment.files
            for name, value in vars(self.module(file)).items()
            if isinstance(value, randomness.GENERATORS)
        }

    def signature(self, name: Name) -> inspect.Signature:
        if name not in self._signatures:
            self._signatures[name] = signature(self.get(name))
        return self._signatures[name]

    def callables(self, name: Name) -> list[Name]:
        """A function or a method itself, or the constructor and public methods of a class."""
        if not isinstance(found := self.get(name), type):
            return [name]
        methods = [key for key, value in vars(found).items() if inspect.isfunction(value)]
        return [name.member(m) for m in methods if m == "__init__" or not m.startswith("_")]

    def is_random(self, name: Name) -> bool:
        """Whether a function may draw from a generator that it was not handed."""
        if name not in self._is_random:
            used = self.outline.reach(name)
            self._is_random[name] = any("random" in self.outline.words(each) for each in used)
        return self._is_random[name]
