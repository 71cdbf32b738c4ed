"""Small questions about statements."""

from __future__ import annotations

import ast
import symtable
from collections.abc import Iterator


def first_line(node: ast.stmt) -> int:
    """The line of a definition's first decorator, or else the statement's own."""
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def is_argument_check(statement: ast.stmt) -> bool:
    """Whether a statement only refuses bad arguments."""
    if isinstance(statement, ast.If):
        return not statement.orelse and isinstance(statement.body[0], ast.Raise)
    return isinstance(statement, ast.Assert)


def reachable(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """A function's own statements that can run, apart from its argument checks."""
    for statement in body:
        if isinstance(statement, ast.Raise):
            return
        if not is_argument_check(statement):
            yield statement
        if isinstance(statement, ast.Return):
            return


def names_bound(statement: ast.stmt) -> list[str]:
    """What a definition, an import or an assignment binds. `import *` gives "*"."""
    if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
        return [statement.name]
    if isinstance(statement, (ast.Import, ast.ImportFrom)):
        return [alias.asname or alias.name.partition(".")[0] for alias in statement.names]
    if isinstance(statement, ast.Assign):
        targets = statement.targets
    elif isinstance(statement, ast.AnnAssign) and statement.value:
        targets = [statement.target]
    else:
        return []
    names = (node for target in targets for node in ast.walk(target) if isinstance(node, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def globals_read(statement: ast.stmt) -> set[str]:
    """The global names that a top-level statement or a method reads, by Python's own scoping."""
    try:
        tables = [symtable.symtable(ast.unparse(statement), "", "exec")]
    except (SyntaxError, ValueError, RecursionError):  # nested too deeply to be written out
        return set()
    found = {symbol.get_name() for symbol in tables[0].get_symbols() if symbol.is_referenced()}
    for table in tables:
        tables += table.get_children()
        found.update(
            s.get_name() for s in table.get_symbols() if s.is_referenced() and s.is_global()
        )
    return found


def dotted_names(node: ast.AST) -> Iterator[list[str]]:
    """Each name that is read, with the attributes that follow it: ["np", "linalg", "solve"]."""
    waiting = [node]
    while waiting:
        current, attributes = waiting.pop(), list[str]()
        while isinstance(current, ast.Attribute):
            attributes.insert(0, current.attr)
            current = current.value
        if isinstance(current, ast.Name):
            yield [current.id, *attributes]
        else:
            waiting += reversed(list(ast.iter_child_nodes(current)))


def words(node: ast.AST) -> set[str]:
    """Every name, attribute and module that a piece of code mentions."""
    found = set()
    for child in ast.walk(node):
        if isinstance(child, ast.Name):
            found.add(child.id)
        elif isinstance(child, ast.Attribute):
            found.add(child.attr)
        elif isinstance(child, ast.alias):
            found.update(child.name.split("."))
        elif isinstance(child, ast.ImportFrom):
            found.update((child.module or "").split("."))
    return found
