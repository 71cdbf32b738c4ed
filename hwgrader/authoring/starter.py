"""The package that students receive."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from hwgrader.assignment.folder import Assignment, read_all
from hwgrader.authoring.blanking import blank
from hwgrader.authoring.rules import Graded, rules_section
from hwgrader.errors import InputError
from hwgrader.runner.messages import PYTHON
from hwgrader.source.names import Name
from hwgrader.source.parsing import Source

PIXI = """\
[workspace]
name = "{name}"
channels = ["conda-forge"]
platforms = ["linux-64", "linux-aarch64", "osx-64", "osx-arm64", "win-64"]

[dependencies]
python = "{python}.*"  # as in the grader
numpy = ">=1.26"
"""
_SECRET = re.compile(rb"(?i)#\s*BEGIN SOLUTION|\b(from|import) hwgrader\b")
# pixi solves every platform at once, so one that lacks a build would stop all students.
ARM = """
[target.linux-aarch64.dependencies]
python = ">=3.9"  # some mirrors carry few builds for it
"""
NEXT = "next_failure.py"
# Where a package is not installed under the name by which it is imported.
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "skimage": "scikit-image", "PIL": "pillow"}


def distributions(assignment: Assignment) -> list[str]:
    return [_DISTRIBUTIONS.get(package, package) for package in assignment.packages]


def starter_sources(assignment: Assignment, graded: Sequence[Name] = ()) -> dict[str, bytes]:
    """The graded files as handed out. Each of `graded` must have a marked region."""
    sources, modules = {}, [file.module for file in assignment.files.values()]
    for file, content in read_all(assignment.solution).items():
        try:
            text = Source(file, content).whole
            names = [name for f, name in graded if f == file]
            sources[file] = blank(text, names, modules).encode()
        except (ValueError, SyntaxError) as error:
            raise InputError(f"{assignment.solution[file]}: {error}") from None
    return sources


def starter_files(assignment: Assignment, functions: Sequence[Graded]) -> dict[str, bytes]:
    secret = {*assignment.solution.values(), *assignment.reference.values()}
    given = read_all(paths := assignment.handout | assignment.data)
    for name, content in given.items():
        if name in assignment.files or paths[name].resolve() in secret or _SECRET.search(content):
            raise InputError(f"{name} holds a solution or hidden tests, so it cannot be handed out")
    pixi = PIXI.format(name=re.sub(r"\W+", "-", assignment.title.lower()), python=PYTHON)
    pixi += "".join(f'{name} = "*"\n' for name in distributions(assignment))
    pixi += ARM
    files = {}
    if examples := _doctest_files(given):
        command = " ".join(
            ["python", NEXT, *(f"'{name}'" if " " in name else name for name in examples)]
        )
        pixi += f"\n[tasks]\nnext = {json.dumps(command)}\n"
        files[NEXT] = Path(__file__).with_name(NEXT).read_bytes()
    readme = next((name for name in given if name.lower() == "readme.md"), "README.md")
    opening = given.get(readme, f"# {assignment.title}".encode()).rstrip()
    given[readme] = opening + b"\n\n" + rules_section(assignment, functions).encode()
    sources = starter_sources(assignment, [function.name for function in functions])
    return files | {"pixi.toml": pixi.encode()} | given | sources


def _doctest_files(files: Mapping[str, bytes]) -> list[str]:
    python = {
        name: Source(name, content) for name, content in files.items() if name.endswith(".py")
    }
    return [
        name for name, source in python.items() if ">>>" in (ast.get_docstring(source.tree) or "")
    ]
