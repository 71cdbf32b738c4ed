"""The modules that a file imports, and the paths at which Python would look for them."""

from __future__ import annotations

import ast
import functools
import pkgutil
import sys
import sysconfig
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple


class Import(NamedTuple):
    """One name of an import statement."""

    module: str  # absolute and dotted
    name: str  # what `from module import` takes, which may be "*"; "" for `import module`
    alias: str  # what follows `as`
    line: int
    relative: bool

    @property
    def modules(self) -> list[str]:
        """Each module that this may load: the packages on the way, and `name` if it is one."""
        parts = [part for part in (*self.module.split("."), self.name) if part not in ("", "*")]
        return [".".join(parts[:end]) for end in range(1, len(parts) + 1)]


def module_name(path: str) -> str:
    """`models/linear.py` is `models.linear`, and `models/__init__.py` is `models`."""
    return ".".join(PurePosixPath(path).with_suffix("").parts).removesuffix(".__init__")


def module_paths(module: str) -> tuple[str, str]:
    """Where a module may be, in the order in which Python looks."""
    stem = module.replace(".", "/")
    return f"{stem}/__init__.py", f"{stem}.py"


def paths_by_module(paths: Collection[str]) -> dict[str, str]:
    """Where a package and a file have one name, the package counts."""
    ordered = sorted(paths, key=lambda path: path.endswith("__init__.py"))
    return {module_name(path): path for path in ordered}


def package_paths(path: str) -> list[str]:
    """The `__init__.py` of each folder above a file, which importing the file runs first."""
    folders = path.split("/")[:-1]
    return ["/".join([*folders[:end], "__init__.py"]) for end in range(1, len(folders) + 1)]


def absolute_name(module: str, level: int, importer: str) -> str:
    """Resolve `from ..module import` in the file `importer`. Dots past the top stay at the top."""
    if not level:
        return module
    package = importer.split("/")[:-level]
    return ".".join([*package, module]).strip(".")


def imports_of(statement: ast.stmt, importer: str) -> Iterator[Import]:
    if isinstance(statement, ast.Import):
        for alias in statement.names:
            yield Import(alias.name, "", alias.asname or "", statement.lineno, False)
    elif isinstance(statement, ast.ImportFrom):
        module = absolute_name(statement.module or "", statement.level, importer)
        relative = statement.level > 0
        for alias in statement.names:
            yield Import(module, alias.name, alias.asname or "", statement.lineno, relative)


def imports_in(node: ast.AST, importer: str) -> Iterator[Import]:
    """Every import in this code, functions included, that is not under a main guard."""
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        yield from imports_of(node, importer)
    elif isinstance(node, ast.If) and is_main_guard(node):
        for statement in node.orelse:
            yield from imports_in(statement, importer)
    else:
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from imports_in(child, importer)


def imported_paths(tree: ast.AST, importer: str, paths: Collection[str]) -> dict[str, int]:
    """Those of `paths` that a file imports, each with the first line that does."""
    found: dict[str, int] = {}
    by_module = paths_by_module(paths)
    for statement in imports_in(tree, importer):
        for module in statement.modules:
            if (path := by_module.get(module, importer)) != importer:
                found.setdefault(path, statement.line)
    return found


def is_main_guard(statement: ast.If) -> bool:
    """Whether this is `if __name__ == "__main__":`, whose body an import does not run."""
    parts = list(ast.walk(statement.test))
    if any(isinstance(part, (ast.NotEq, ast.NotIn, ast.Not)) for part in parts):
        return False
    return any(isinstance(part, ast.Constant) and part.value == "__main__" for part in parts)


def is_reserved(module: str, packages: Collection[str]) -> bool:
    """Whether a name is a library's or the grader's, so that no student's file may take it."""
    libraries = {"numpy", "hwgrader", *(package.partition(".")[0] for package in packages)}
    return module.partition(".")[0] in libraries or is_standard(module)


def is_standard(module: str) -> bool:
    return module.partition(".")[0] in _standard_modules()


@functools.cache
def _standard_modules() -> frozenset[str]:
    if sys.version_info >= (3, 10):
        return sys.stdlib_module_names
    folder = Path(sysconfig.get_path("stdlib"))
    found = pkgutil.iter_modules([str(folder), str(folder / "lib-dynload")])
    windows = "msvcrt", "winreg", "winsound"
    return frozenset([*sys.builtin_module_names, *windows, *(module.name for module in found)])
