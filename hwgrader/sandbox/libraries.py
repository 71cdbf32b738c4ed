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
    """An import finder for the allowed packages, which keeps site-packages off sys.path.

    Its attributes are sets of real paths: `packages`; `python`, which adds the standard library;
    `readable`, which adds the system's libraries; and `hidden`, the exceptions to `readable`.
    """

    def __init__(self, located: Mapping[str, str], hidden: Iterable[str]) -> None:
        self._parents = {name: os.path.dirname(path) for name, path in located.items()}
        self._specs = {
            name: PathFinder.find_spec(name, [parent]) for name, parent in self._parents.items()
        }
        for parent in self._parents.values():  # the cache lists the other installed packages
            sys.path_importer_cache.pop(parent, None)
        self.packages = _with_link_targets(located.values())
        self.python = _real([*sys.path, *self.packages])
        # A wheel keeps its shared objects beside its package, in a folder such as numpy.libs.
        bundled = _with_link_targets(_matching(self._parents.values(), "*.libs"))
        system = (*_SHARED_OBJECTS, *_SYSTEM_FILES) if sys.platform != "win32" else ()
        self.readable = _real([*self.python, *bundled, *system, *zoneinfo.TZPATH])
        others = _matching(sys.path, "*-packages") + _matching(system, "python*/*-packages")
        self.hidden = _real([*hidden, *self._parents.values(), *others])

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return self._specs.get(name)

    def find_distributions(self, context: Any) -> Iterator[Any]:
        """Let a package look up its own version, as some do when they are imported."""
        from importlib import metadata

        parents = list(set(self._parents.values()))
        search = metadata.DistributionFinder.Context(name=context.name, path=parents)
        return iter(metadata.MetadataPathFinder().find_distributions(search))


def preload(packages: Sequence[str]) -> None:
    """Import and warm up the packages and their subpackages before a student's limits start."""
    for name in sorted({name.partition(".")[0] for name in packages} - {"numpy"}):
        package = importlib.import_module(name)
        for _, part, _ in pkgutil.iter_modules(getattr(package, "__path__", [])):
            if not part.startswith(("_", "test", "conftest", "setup")):
                with contextlib.suppress(Exception):  # it needs something optional
                    importlib.import_module(f"{name}.{part}")
    square = sys.modules["numpy"].ones((128, 128))
    square @ square  # a linear algebra library sets its buffers aside on first use
    if "scipy" in sys.modules:  # it has a linear algebra library of its own
        importlib.import_module("scipy.linalg").blas.dgemm(1, square, square)
    if "sklearn" in sys.modules:  # it finds those libraries through /proc, on first use
        importlib.import_module("sklearn.cluster").KMeans(1).fit(square)


def _matching(folders: Iterable[str], pattern: str) -> list[str]:
    patterns = {os.path.join(glob.escape(folder), pattern) for folder in folders}
    return [path for each in patterns for path in glob.glob(each)]


def _with_link_targets(paths: Iterable[str]) -> set[str]:
    """Return the real paths of packages, and of the folders where their files really are.

    Homebrew, Nix and uv can install a package as real folders with a symlink for each file.
    """
    found = _real(paths)
    for folder in list(filter(os.path.isdir, found)):
        with os.scandir(folder) as listing:
            entries = list(listing)
        for target in _real(entry.path for entry in entries if entry.is_symlink()):
            parent = os.path.dirname(target)
            is_same_package = os.path.basename(parent) == os.path.basename(folder)
            found.add(parent if is_same_package else target)
        if all(entry.is_dir() for entry in entries):  # a namespace package: its files lie deeper
            inner = [entry.path for entry in entries if not entry.is_symlink()]
            found |= _with_link_targets(inner)
    return found


def _real(paths: Iterable[str]) -> set[str]:
    return {os.path.realpath(path) for path in paths if os.path.exists(path)}
