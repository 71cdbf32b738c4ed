"""Loading a file that does not import: each statement is tried, and those that fail are slips."""

from __future__ import annotations

import ast
import copy
import functools
import pkgutil
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hwgrader.grading.failure import Failure
from hwgrader.grading.outline import definitions
from hwgrader.grading.result import Fault
from hwgrader.grading.source import imported
from hwgrader.grading.wording import NOT_IMPLEMENTED

if TYPE_CHECKING:
    from hwgrader.grading.program import Program

# After this many statements that hang or crash, only the file's definitions are tried.
PATIENCE = 2
_UNFINISHED = Fault('it calls an unfinished function outside `if __name__ == "__main__":`')
_UTF16 = Fault("it is saved as UTF-16, which Python cannot read: save it as UTF-8")


def recover(program: Program, file: str, first: Fault) -> list[Fault]:
    """Return the slips of a file whose import failed with `first`. Raise Failure if hopeless."""
    found, source = program.file(file), program.outline.sources[file]
    statements = found.statements = list(_statements(source.tree))
    slips, failures = _run(program, file, statements)
    excused = False
    for index, node in enumerate(statements):
        if index in failures:
            fault = program.explain(failures[index])
            fault = source.at(
                node.lineno, _UNFINISHED if fault.sentence == NOT_IMPLEMENTED else fault
            )
            found.lost |= {name: fault for name, _ in definitions([node])}
            if _is_standard_import(node):
                excused = True
            elif not fault.sentence.startswith("it needs"):  # or it only follows from another
                slips.append(fault)

    # A syntax error in a function that is graded, or used by one, is charged there.
    graded = [(file, name.partition(".")[0]) for f, name in program.host.graded if f == file]
    used = {name for top in graded for name in program.outline.reach(top) if name[0] == file}
    charged = {n.lineno for n in map(program.outline.node, used) if isinstance(n, ast.FunctionDef)}
    slips += [fault for line, fault in source.broken.items() if line not in charged]
    if source.utf16:
        slips.append(_UTF16)
    elif not (slips or excused or source.broken or first.kind == "incident"):
        slips.append(first)  # such as an annotation that fails, which is now left unread
    return slips


def _run(program: Program, file: str, statements: list[ast.stmt]) -> tuple[list[Fault], Any]:
    """Load the statements, dropping each that stops its worker. Return those, and what raised."""
    stops: list[Fault] = []
    while True:
        try:
            return stops, program.load(file)
        except Failure as failure:
            if program.reached < 0 or len(stops) == 2 * PATIENCE:
                sentence = f"{file} cannot be imported: {failure.fault.sentence}"
                raise Failure(replace(failure.fault, sentence=sentence)) from None
            line = statements.pop(program.reached).lineno
            stops.append(program.outline.sources[file].at(line, failure.fault))
        if len(stops) == PATIENCE:
            statements[:] = filter(_only_defines, statements)


def _statements(tree: ast.Module) -> Iterator[ast.stmt]:
    for node in tree.body:
        if isinstance(node, (ast.Import, ast.ImportFrom)):  # one bad name must not lose the rest
            for alias in node.names:
                single = copy.copy(node)
                single.names = [alias]
                yield single
        else:
            yield node


def _only_defines(node: ast.stmt) -> bool:
    if isinstance(node, (ast.Assign, ast.AnnAssign)):
        return not any(isinstance(n, (ast.Call, ast.comprehension)) for n in ast.walk(node))
    return isinstance(node, (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom))


def _is_standard_import(node: ast.stmt) -> bool:
    """Editors add such lines unasked, and what they name may exist on the student's system."""
    if not isinstance(node, (ast.Import, ast.ImportFrom)):
        return False
    return next(imported(node))[0].partition(".")[0] in _standard_modules()


@functools.cache
def _standard_modules() -> frozenset[str]:
    if sys.version_info >= (3, 10):
        return sys.stdlib_module_names
    folder = Path(sysconfig.get_path("stdlib"))
    found = pkgutil.iter_modules([str(folder), str(folder / "lib-dynload")])
    windows = "msvcrt", "winreg", "winsound"
    return frozenset([*sys.builtin_module_names, *windows, *(module.name for module in found)])
