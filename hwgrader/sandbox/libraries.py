"""What a worker can import and read: the standard library, NumPy and the allowed packages."""

from __future__ import annotations

import contextlib
import glob
import importlib
import os
import pkgutil
import sys
import zoneinfo
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

_SHARED_OBJECTS = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", f"{sys.base_prefix}/lib")
_SYSTEM_FILES = ("/etc/ld.so.cache", "/etc/localtime")


class Libraries:
    """An import finder for chosen packages, whose neighbours stay off sys.path and unreadable."""

    def __init__(self, located: Mapping[str, str], hidden: Iterable[str]) -> None:
        self._homes = {name: os.path.dirname(path) for name, path in located.items()}
        self._specs = {
            name: PathFinder.find_spec(name, [home]) for name, home in self._homes.items()
        }
        for home in self._homes.values():  # what was learnt of the neighbours
            sys.path_importer_cache.pop(home, None)
        self.packages = _real(located.values())
        self.python = _real([*sys.path, *self.packages])
        # A wheel keeps its shared objects beside its package, in a folder such as numpy.libs.
        bundled = _matching(self._homes.values(), "*.libs")
        system = (*_SHARED_OBJECTS, *_SYSTEM_FILES) if sys.platform != "win32" else ()
        self.readable = _real([*self.python, *bundled, *system, *zoneinfo.TZPATH])
        others = _matching(sys.path, "*-packages") + _matching(system, "python*/*-packages")
        self.hidden = _real([*hidden, *self._homes.values(), *others])

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return self._specs.get(name)

    def find_distributions(self, context: Any) -> Iterator[Any]:
        """Let a package look up its own version, as some do when they are imported."""
        from importlib import metadata

        homes = list(set(self._homes.values()))
        search = metadata.DistributionFinder.Context(name=context.name, path=homes)
        return iter(metadata.MetadataPathFinder().find_distributions(search))


def preload(packages: Sequence[str]) -> None:
    """Import the packages and their public parts, and use them, so that no student pays for it."""
    for name in sorted({name.partition(".")[0] for name in packages} - {"numpy"}):
        package = importlib.import_module(name)
        for _, part, _ in pkgutil.iter_modules(getattr(package, "__path__", [])):
            if not part.startswith(("_", "test", "conftest", "setup")):
                with contextlib.suppress(Exception):  # it needs something optional
                    importlib.import_module(f"{name}.{part}")
    square = sys.modules["numpy"].ones((128, 128))
    square @ square  # a linear algebra library sets its buffers aside on first use
    if "scipy" in sys.modules:  # which brings another
        importlib.import_module("scipy.linalg").blas.dgemm(1, square, square)
    if "sklearn" in sys.modules:  # which looks for both once, in /proc
        importlib.import_module("sklearn.cluster").KMeans(1).fit(square)


def _matching(folders: Iterable[str], pattern: str) -> list[str]:
    patterns = {os.path.join(glob.escape(folder), pattern) for folder in folders}
    return [path for each in patterns for path in glob.glob(each)]


def _real(paths: Iterable[str]) -> set[str]:
    return {os.path.realpath(path) for path in paths if os.path.exists(path)}
