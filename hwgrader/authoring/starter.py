"""The package that students receive."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from hwgrader.assignment.file import File, read_all
from hwgrader.assignment.folder import Assignment
from hwgrader.authoring.blanking import blank, unmarked_problem
from hwgrader.authoring.notebooks import blank_notebook, with_check_cell, without_outputs
from hwgrader.authoring.rules import Graded, rules_section
from hwgrader.errors import InputError
from hwgrader.runner.messages import PYTHON
from hwgrader.source.imports import module_name
from hwgrader.source.notebook.reading import notebook_source
from hwgrader.source.outline import definitions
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
_SECRET = re.compile(
    rb"(?i)#\s*BEGIN SOLUTION|BEGIN (HIDDEN TEST|MARK SCHEME)|\b(from|import) hwgrader\b"
)
# pixi solves every platform at once, so one that lacks a build would stop all students.
ARM = """
[target.linux-aarch64.dependencies]
python = ">=3.9"  # some mirrors carry few builds for it
"""
TASKS = """
[tasks]
check = "python {archive}"
next = "python {archive}"  # another name for it
"""
# For the same reason, Jupyter is no dependency: `pixi exec` solves for the student's platform only.
NOTEBOOK_TASK = 'notebook = "pixi exec {specs} jupyter notebook"\n'
# Where a package is not installed under the name by which it is imported.
_DISTRIBUTIONS = {
    "sklearn": "scikit-learn",
    "skimage": "scikit-image",
    "PIL": "pillow",
    "past": "future",
}


def distributions(assignment: Assignment) -> list[str]:
    return list(dict.fromkeys(_DISTRIBUTIONS.get(name, name) for name in assignment.packages))


def starter_sources(assignment: Assignment) -> dict[str, bytes]:
    """The code of the graded files as handed out, by the paths under which they are graded."""
    sources = {}
    for file in assignment.files.values():
        content = _starter_of(assignment, file, [])
        sources[file.path] = (
            notebook_source(content) if file.handed_out_as.endswith(".ipynb") else content
        )
    return sources


def _starter_of(assignment: Assignment, file: File, graded: list[str]) -> bytes:
    """Where it is made from the solution, each of `graded` must have a marked region."""
    origin = file.starter or file.solution
    content = read_all({file.path: origin})[file.path]
    try:
        if file.starter:
            return without_outputs(content) if origin.suffix == ".ipynb" else content
        if origin.suffix != ".ipynb":
            modules = [module_name(path) for path in (*assignment.files, *assignment.given_modules)]
            return blank(Source(file.path, content).whole, graded, modules, file.path).encode()
        starter = blank_notebook(content)
        ours, theirs = (Source(file.path, notebook_source(each)) for each in (content, starter))
        before, after = (dict(definitions(source.tree.body)) for source in (ours, theirs))
        unmarked = [n for n in graded if n in after and ast.dump(after[n]) == ast.dump(before[n])]
        if unmarked:
            raise ValueError(unmarked_problem(unmarked))
        return starter
    except (ValueError, SyntaxError) as error:
        raise InputError(f"{origin}: {error}") from None


def starter_files(assignment: Assignment, functions: Sequence[Graded]) -> dict[str, bytes]:
    """Raise InputError with all that stands in the way."""
    # These bring NumPy, which `class` has no use for in its own process.
    from hwgrader.authoring.checker import Checker
    from hwgrader.ready.plan import ARCHIVE

    secret = {*assignment.solution.values(), *assignment.reference.values()}
    copies = {path.read_bytes().strip() for path in secret} - {b""}  # such as an editor's backup
    given, problems = read_all(assignment.handout | assignment.data), []
    for name, content in given.items():
        if name in assignment.files or content.strip() in copies or _SECRET.search(content):
            problems.append(f"{name} holds a solution or hidden tests, so it cannot be handed out")
    for file in assignment.files.values():
        graded = [function.name.name for function in functions if function.name.file == file.path]
        try:
            given[file.handed_out_as] = _starter_of(assignment, file, graded)
        except InputError as error:
            problems.append(str(error))
        if file.starter and (
            file.starter in secret or _SECRET.search(given.get(file.handed_out_as, b""))
        ):
            problems.append(f"{file.starter} holds a solution or hidden tests: take them out")
    if ARCHIVE in given:
        problems.append(f"{ARCHIVE} is the name of the starter's check: rename the course's file")
    if problems:
        raise InputError(*problems)
    pixi = PIXI.format(name=re.sub(r"\W+", "-", assignment.title.lower()), python=PYTHON)
    pixi += "".join(f'{name} = "*"\n' for name in distributions(assignment))
    pixi += ARM + TASKS.format(archive=ARCHIVE)
    names = [file.handed_out_as for file in assignment.files.values()]
    if notebooks := [name for name in names if name.endswith(".ipynb")]:
        specs = [f"python={PYTHON}", "numpy", *distributions(assignment), "notebook"]
        pixi += NOTEBOOK_TASK.format(specs=" ".join(f"--spec {spec}" for spec in specs))
    for name in notebooks:
        given[name] = with_check_cell(given[name], "../" * name.count("/") + ARCHIVE)
    given[ARCHIVE] = Checker(assignment, functions, starter_sources(assignment)).archive()
    readme = next((name for name in given if name.lower() == "readme.md"), "README.md")
    opening = given.get(readme, f"# {assignment.title}".encode()).rstrip()
    given[readme] = opening + b"\n\n" + rules_section(assignment, functions).encode()
    return {"pixi.toml": pixi.encode()} | given
