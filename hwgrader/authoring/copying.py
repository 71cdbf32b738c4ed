"""A copy of an assignment that stands alone, for an instructor to change."""

from __future__ import annotations

import re
from pathlib import Path

from hwgrader.assignment.file import read_all
from hwgrader.assignment.folder import SETTINGS, Assignment, read_settings
from hwgrader.assignment.settings import files_in, handed_out_path
from hwgrader.errors import InputError

TEMPLATE = Path(__file__).with_name("template")


def standalone_copy(assignment: Assignment) -> dict[str, bytes]:
    """What the settings name outside the folder is brought in, and they are changed to match."""
    folder, settings = assignment.folder, read_settings(assignment.folder)
    paths, text = dict(assignment.contents), (folder / SETTINGS).read_text(encoding="utf-8-sig")
    for key in ("files", "reference", "handout", "tests", "starter"):
        names = settings.get(key, [])
        for name in [names] if isinstance(names, str) else names:
            name = name.partition("::")[0]
            if ".." not in Path(name).parts:
                continue
            inside = handed_out_path(name)
            if key == "reference":
                inside = f"reference/{inside}"
            for path, source in _matching(folder, name, inside).items():
                if paths.setdefault(path, source) != source:
                    raise InputError(f"{name} cannot be copied in, since {path} is there already")
            text = re.sub(rf"""(?<=["']){re.escape(name)}(?=["':])""", inside, text)
    return read_all(paths) | {SETTINGS: text.encode()}


def _matching(folder: Path, pattern: str, inside: str) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for source in (path.resolve() for path in folder.glob(pattern)):
        path = Path(inside).with_name(source.name).as_posix()
        if source.is_dir():
            found |= {f"{path}/{inner}": file for inner, file in files_in(source).items()}
        else:
            found[path] = source
    return found
