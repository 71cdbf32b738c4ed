"""An import finder for a given set of files, and for the folders that hold them."""

from __future__ import annotations

from collections.abc import Callable, Collection
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from hwgrader.source.imports import paths_by_module


class Importer:
    """`run(path, module)` fills the module of one of the `paths`."""

    def __init__(self, paths: Collection[str], run: Callable[[str, ModuleType], None]) -> None:
        self._paths, self._run = paths_by_module(paths), run
        self._folders = {
            path.rsplit("/", n)[0] for path in paths for n in range(1, path.count("/") + 1)
        }

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        path, is_package = self._paths.get(name), name.replace(".", "/") in self._folders
        if not (path or is_package):
            return None
        loader: Any = self
        return ModuleSpec(name, loader, loader_state=path, is_package=is_package)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__spec__ and module.__spec__.loader_state:  # or else it is only a folder
            self._run(module.__spec__.loader_state, module)
