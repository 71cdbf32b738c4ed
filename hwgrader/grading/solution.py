"""The reference, run beside the tests: expected values, and stand-ins for broken functions."""

from __future__ import annotations

import contextlib
import functools
import inspect
import io
import os
import sys
import warnings
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np

from hwgrader.assignment.folder import Assignment
from hwgrader.assignment.variants import reference_outline
from hwgrader.errors import GraderFault
from hwgrader.sandbox import wire
from hwgrader.sandbox.modules import Name, signature


class Solution:
    """An assignment's modules. They can be imported only within `entered`, so none is shared."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        assignment.defines  # noqa: B018 - refuses a file that is not Python
        self.outline = reference_outline(assignment)
        self._modules: dict[str, ModuleType] = {}
        own = [name for name in (*assignment.contents, *assignment.files) if name.endswith(".py")]
        self._roots = {name.partition("/")[0].removesuffix(".py") for name in own}
        self._roots |= {assignment.folder.name} if "__init__.py" in own else set()
        self._signatures: dict[Name, inspect.Signature] = {}

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """Work in the assignment's folder, with its modules, and hear nothing from them."""

        def take_out() -> dict[str, ModuleType]:
            names = list(self._roots & sys.modules.keys())
            if any(hasattr(sys.modules[name], "__path__") for name in names):  # a package
                names = list(filter(self._owns, sys.modules))
            return {name: sys.modules.pop(name) for name in names}

        shadowed, path, folder = take_out(), sys.path[:], os.getcwd()
        no_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        sys.modules.update(self._modules)
        sys.path.insert(0, str(self.assignment.folder))
        finders = sys.meta_path[:]
        # An outer pytest would rewrite the tests' asserts, and show our internals to students.
        sys.meta_path[:] = [self, *(f for f in finders if "_pytest" not in type(f).__module__)]
        try:
            os.chdir(self.assignment.folder)
            with warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("ignore")
                with contextlib.redirect_stdout(io.StringIO()):
                    yield
        finally:
            os.chdir(folder)
            sys.meta_path[:] = finders
            sys.path[:], sys.dont_write_bytecode = path, no_bytecode
            self._modules = take_out()
            sys.modules.update(shadowed)

    def _owns(self, module: str) -> bool:
        return module in self._roots or module.partition(".")[0] in self._roots

    def made(self, value: Any) -> bool:
        """Whether this is a class of the assignment's own, or an instance of one."""
        return self._owns((value if isinstance(value, type) else type(value)).__module__)

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader) if f"{name}.py" in self.assignment.files else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        file = f"{module.__name__}.py"
        module.__file__ = str(self.assignment.folder / file)  # beside the data, as a student's is
        exec(compile(self.assignment.sources[file], file, "exec", dont_inherit=True), vars(module))

    def get(self, name: Name) -> Any:
        stem = name[0].removesuffix(".py")
        if stem not in sys.modules:
            try:
                self.exec_module(sys.modules.setdefault(stem, ModuleType(stem)))
            except Exception as error:
                raise GraderFault(f"the solution {name[0]} cannot be imported: {error!r}") from None
        return functools.reduce(getattr, name[1].split("."), sys.modules[stem])

    @functools.cached_property
    def classes(self) -> dict[str, Any]:
        """The public classes and functions by name, among them any exceptions of its own."""
        defines = self.assignment.defines
        return {name: self.get((file, name)) for file in defines for name in defines[file]}

    def signature(self, name: Name) -> inspect.Signature:
        if name not in self._signatures:
            self._signatures[name] = signature(self.get(name))
        return self._signatures[name]

    def functions(self, name: Name) -> list[Name]:
        """A function itself, or the constructor and public methods of a class."""
        if not isinstance(found := self.get(name), type):
            return [name]
        methods = [key for key, value in vars(found).items() if inspect.isfunction(value)]
        return [(name[0], f"{name[1]}.{m}") for m in methods if m[0] != "_" or m == "__init__"]

    def draws(self, name: Name) -> bool:
        """Whether a function may use a global random generator."""
        return any("random" in self.outline.words(used) for used in self.outline.reach(name))

    def stand_in(
        self, codec: wire.Codec, name: Name, args: Any, kwargs: Any, attributes: Any, state: Any
    ) -> list[Any]:
        """Do the work of a function that student code has called. See Worker._stand_in."""
        parameters = self.signature(name).parameters
        kinds = {parameter.kind for parameter in parameters.values()}
        if kinds.isdisjoint({inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD}):
            args = args[: len(parameters)]  # any others are the student's own additions
            kwargs = {key: value for key, value in kwargs.items() if key in parameters}
        changes, theirs, ours = codec.watch(args, kwargs), None, None
        if kind := name[1].rpartition(".")[0]:
            theirs, ours = args[0], object.__new__(self.get((name[0], kind)))
            vars(ours).update(attributes)
            before = {key: codec.dumps(value) for key, value in attributes.items()}
            args = ours, *args[1:]
        if state:
            wire.set_random_state(np.random, state)
        result = self.get(name)(*args, **kwargs)
        now = vars(ours) if kind else {}
        updated = {key: v for key, v in now.items() if codec.dumps(v) != before.get(key)}
        state = state and wire.random_state(np.random)
        return [theirs if result is ours else result, changes(), updated, state]
