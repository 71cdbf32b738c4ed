"""Check what assignment.toml holds, and turn its paths into files."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from hwgrader.assignment.checks import Check
from hwgrader.assignment.file import File


@dataclass(frozen=True)
class Limits:
    call_seconds: float = 2  # of CPU time
    import_seconds: float = 3
    memory_mb: float = 512


_KINDS = {
    **dict.fromkeys(["title", "starter"], str),
    **dict.fromkeys(["files", "reference", "handout", "data", "tests", "packages", "checks"], list),
    "stand_alone": bool,
    **dict.fromkeys(["slip_cost", "near_miss_share"], float),
    **dict.fromkeys(["points", "limits", "written"], dict),
}
_WANTED = {str: "text in quotes", list: "a list of names", dict: "a table", bool: "true or false"}
_TEXTS = (".py", ".txt", ".rst", ".md")  # that may hold tests
_IMPORT = re.compile(rb"(?m)^[ \t>]*(?:from|import) +(\w+)")
_PATHS = ("files", "reference", "handout", "data", "tests")


def problems(settings: dict[str, Any]) -> list[str]:
    """All that is wrong with the settings, as far as that can be told without the files."""
    by_file = {"packages": dict} if isinstance(settings.get("packages"), dict) else {}
    return [*_wrong_kinds(settings, _KINDS | by_file)] or [*_wrong_values(settings)]


def _wrong_kinds(settings: dict[str, Any], kinds: dict[str, Any]) -> Iterator[str]:
    for key, value in settings.items():
        kind = kinds.get(key)
        if kind is None:
            yield f"{key} is not a setting: there are {', '.join(kinds)}"
        elif kind is float:
            if type(value) not in (int, float) or not 0 <= value < math.inf:
                yield f"{key} must be a number, at least 0, got {value!r}"
        elif type(value) is not kind or (kind is list and {*map(type, value)} - {str}):
            yield f"{key} must be {_WANTED[kind]}, got {value!r}"


def _wrong_values(settings: dict[str, Any]) -> Iterator[str]:
    if not (settings.get("title") and settings.get("files")):
        yield "title and files must be given"
    yield from _wrong_kinds(settings.get("limits", {}), dict.fromkeys(vars(Limits()), float))
    for table in (settings.get("written", {}), settings.get("points", {})):
        yield from _wrong_kinds(table, dict.fromkeys(table, float))
    if not all(settings.get("limits", {}).values()):
        yield "a limit must be above 0"
    if settings.get("near_miss_share", 0) > 1:
        yield "near_miss_share must be between 0 and 1"
    allowed = [check.value for check in Check if check is not Check.LOOPS]
    if not set(settings.get("checks", ())) <= set(allowed):
        yield f"checks must be among {', '.join(allowed)}; only a test can name loops"
    yield from _wrong_paths(settings)


def _wrong_paths(settings: dict[str, Any]) -> Iterator[str]:
    lists = {key: settings.get(key, []) for key in _PATHS}
    for key, names in (lists | {"starter": [settings.get("starter", "")]}).items():
        if any(Path(name).anchor for name in names):
            yield f"{key} must be relative to this folder, so that it can be moved"
        if len({handed_out_path(name) for name in names}) < len(names):
            yield f"two of {key} have the same name"
    for name in lists["data"]:
        if ".." in Path(name).parts:  # code opens it by this path
            yield f"data must lie inside the assignment's folder, got {name}"
    paths = [handed_out_path(name) for name in lists["files"]]
    if not all(path.endswith((".py", ".ipynb")) for path in paths):
        yield "files must be Python files or notebooks"
    if lists["reference"] and not all(_reference_of(path, lists["reference"]) for path in paths):
        yield "reference must have the same file names as files"
    if isinstance(packages := settings.get("packages"), dict):
        for name in packages.keys() - paths:
            yield f'packages names {name}, which is not among files: write "{min(paths)}"'
        yield from _wrong_kinds(
            {k: packages[k] for k in paths if k in packages}, dict.fromkeys(paths, list)
        )


def handed_out_path(name: str) -> str:
    """A path keeps its folders. One that leads out of the assignment's keeps only its last part."""
    path = PurePosixPath(Path(name).as_posix())
    return path.name if ".." in path.parts else str(path)


def _reference_of(path: str, references: list[str]) -> str | None:
    """The one whose path ends as this file's does or, failing that, has its name."""
    posix = {f"/{Path(name).as_posix()}": name for name in references}
    for ending in (path, PurePosixPath(path).name):
        for full, name in posix.items():
            if full.endswith(f"/{ending}"):
                return name
    return None


def files_of(folder: Path, settings: dict[str, Any]) -> dict[str, File]:
    """Raise ValueError if the course's own starter lacks one of them."""
    found, packages = {}, settings.get("packages", [])
    root = _import_root(folder, [handed_out_path(name) for name in settings["files"]])
    for name in settings["files"]:
        path, starter = handed_out_path(name), None
        reference = _reference_of(path, settings.get("reference", [])) or name
        if "starter" in settings:
            own = (folder / settings["starter"] / path).resolve()
            versions = own, own.with_suffix(".ipynb"), own.with_suffix(".py")
            if not (starter := next((each for each in versions if each.is_file()), None)):
                raise ValueError(f"the starter's folder, {settings['starter']}, has no {path}")
        allowed = packages.get(path, []) if isinstance(packages, dict) else packages
        solution = (folder / name).resolve()
        path = path.removeprefix(root)
        found[path] = File(
            path, solution, (folder / reference).resolve(), starter, (*allowed,), root
        )
    return found


def _import_root(folder: Path, paths: list[str]) -> str:
    """The folder, such as "src/", whose name the assignment's own imports leave out. Often ""."""
    texts = (path.read_bytes() for name, path in files_in(folder).items() if name.endswith(_TEXTS))
    root, imported = "", None
    while all("/" in path.removeprefix(root) for path in paths):
        tops = {path.removeprefix(root).partition("/")[0] for path in paths}
        imported = imported or {name.decode() for text in texts for name in _IMPORT.findall(text)}
        if len(tops) > 1 or tops & imported:
            break
        root += f"{tops.pop()}/"
        if any(
            PurePosixPath(p.removeprefix(root).partition("/")[0]).stem in imported for p in paths
        ):
            return root
    return ""


def named_files(folder: Path, names: list[str]) -> dict[str, Path]:
    """The files of a setting, by their paths in the starter. A folder stands for all in it."""
    found: dict[str, Path] = {}
    for name in names:
        path, source = handed_out_path(name), (folder / name).resolve()
        if source.is_dir():
            found |= {f"{path}/{inner}": file for inner, file in files_in(source).items()}
        else:
            found[path] = source
    return found


def files_in(top: Path) -> dict[str, Path]:
    """A folder's files, by relative path. An environment or a marks folder is no part of it."""
    found: dict[str, Path] = {}
    for folder, folders, files in os.walk(top):
        folders[:] = sorted(name for name in folders if not _is_foreign(Path(folder, name)))
        paths = [Path(folder, name) for name in sorted(files) if not name.startswith(".")]
        found |= {path.relative_to(top).as_posix(): path for path in paths}
    return found


def _is_foreign(folder: Path) -> bool:
    signs = ("pyvenv.cfg", "conda-meta", "gradebook.csv", "pixi.toml")
    return folder.name.startswith((".", "__pycache__")) or any((folder / s).exists() for s in signs)
