"""Which statements of a notebook its functions need. The rest loads data, trains and plots."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from hwgrader.source.statements import globals_read, names_bound

_ALWAYS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


def needed_statements(body: Sequence[ast.stmt], wanted: set[str]) -> list[ast.stmt]:
    """Definitions, imports, and whatever sets a global that the `wanted` names need."""
    imported = {
        n for s in body if isinstance(s, (ast.Import, ast.ImportFrom)) for n in names_bound(s)
    }
    declared = {
        statement.name: _changed_by_call(statement, imported)
        for statement in body
        if isinstance(statement, ast.FunctionDef)
    }
    sets = [_names_set(statement, imported, declared) for statement in body]
    needed, kept = set(wanted), set[int]()
    while new := [i for i, names in enumerate(sets) if i not in kept and names & needed]:
        kept.update(new)
        for index in new:
            needed |= globals_read(body[index])
    return [s for index, s in enumerate(body) if index in kept or _is_always_needed(s)]


def _is_always_needed(statement: ast.stmt) -> bool:
    """What `import *` and `exec` bind cannot be seen, so they may be needed wherever they stand."""
    is_opaque = (
        getattr(node, "id", "") == "exec" or (isinstance(node, ast.alias) and node.name == "*")
        for node in ast.walk(statement)
    )
    return isinstance(statement, _ALWAYS) or any(is_opaque)


def _changed_by_call(function: ast.FunctionDef, modules: set[str]) -> set[str]:
    declared = {
        n for node in ast.walk(function) if isinstance(node, ast.Global) for n in node.names
    }
    changed = {name for statement in function.body for name in _names_set(statement, modules, {})}
    return declared | (changed & globals_read(function))


def _names_set(statement: ast.stmt, modules: set[str], declared: dict[str, set[str]]) -> set[str]:
    """The globals that a statement may bind or change."""
    found = set(names_bound(statement))
    if isinstance(statement, _ALWAYS):
        return found
    for node in ast.walk(statement):
        owner: ast.AST | None = None
        if isinstance(node, ast.stmt):  # such as an import or a definition under `try`
            found.update(names_bound(node))
        if isinstance(getattr(node, "ctx", None), ast.Store):
            owner = node
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            called = node.value.func
            found |= declared.get(getattr(called, "id", ""), set())
            owner = called if isinstance(called, ast.Attribute) else None  # `table.append(x)`
        while isinstance(owner, (ast.Attribute, ast.Subscript)):
            owner = owner.value
        if isinstance(owner, ast.Name) and owner.id not in modules:
            found.add(owner.id)
    return found
