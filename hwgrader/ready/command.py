"""What `python check.pyz` does: check the files that lie beside it. Exit 0 if they are ready."""

from __future__ import annotations

import io
import sys
import zipfile
from pathlib import Path

from hwgrader.ready.check import Problem, Report, check
from hwgrader.ready.plan import PLAN, FilePlan, Plan
from hwgrader.ready.surroundings import as_when_graded
from hwgrader.result import Fault
from hwgrader.source.imports import imports_in, is_reserved, module_paths, package_paths
from hwgrader.source.notebook.reading import notebook_source
from hwgrader.source.parsing import Source
from hwgrader.source.rough import definitions, progress


def main(archive: Path) -> int:
    with zipfile.ZipFile(archive) as opened:
        plan = Plan.from_json(opened.read(PLAN).decode())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    report = _check_folder(plan, archive.resolve().parent)
    print(report.text)
    return 0 if report.is_ready else 1


def _check_folder(plan: Plan, folder: Path) -> Report:
    contents, uploads = {}, []
    for file in plan.files:
        versions = []
        for name in dict.fromkeys([plan.root + file.path, file.handed_out_as]):
            try:
                versions.append(_code(folder / name))
                uploads.append(name)
            except FileNotFoundError:
                continue
            except (OSError, ValueError) as error:
                return Problem(name, Fault("it cannot be read", {"cause": str(error)})).report
        if versions:  # of a script and a notebook, the grader takes the one that is further on
            contents[file.path] = max(versions, key=lambda code: _written(file, code))
    own = _own_modules(plan, folder / plan.root, contents)
    uploads += [plan.root + path for path in own]
    with as_when_graded(plan, folder, [*contents, *own]):
        return check(plan, contents | own, uploads)


def _code(path: Path) -> bytes:
    content = path.read_bytes()
    return notebook_source(content) if path.suffix == ".ipynb" else content


def _written(file: FilePlan, code: bytes) -> int:
    found, given = definitions(code), definitions(file.starter.encode())
    return sum(progress(found[n], given.get(n, ""))[0] for n in file.defines if n in found)


def _own_modules(plan: Plan, folder: Path, graded: dict[str, bytes]) -> dict[str, bytes]:
    """The student's other files that the graded ones import, however indirectly."""
    libraries = [name for file in plan.files for name in file.libraries]
    found, waiting = dict(graded), list(graded)
    for path in waiting:
        imports = imports_in(Source(path, found[path]).tree, path)
        modules = [m for each in imports for m in each.modules if not is_reserved(m, libraries)]
        for other in (*package_paths(path), *(p for m in modules for p in module_paths(m))):
            if other not in found and other not in plan.given and (folder / other).is_file():
                found[other] = (folder / other).read_bytes()
                waiting.append(other)
    return {path: code for path, code in found.items() if path not in graded}
