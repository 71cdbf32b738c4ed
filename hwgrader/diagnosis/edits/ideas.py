"""Edits that undo a mistaken idea, and not a mistyped token. Each says what the mistake was."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from hwgrader.diagnosis.edits.code import Code, Edit
from hwgrader.source.statements import is_argument_check, names_bound, words

REFUSES = "a check of its own refuses an input that is allowed"


def stops_early(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and isinstance(statement.body[-1], ast.Break)


def is_stopping_threshold(code: Code, statement: ast.stmt) -> bool:
    """Whether this sets a number that an early stop compares with."""
    if not isinstance(getattr(statement, "value", None), ast.Constant):
        return False
    conditions = [each.test for each in code.statements if stops_early(each)]
    return any(words(condition) & {*names_bound(statement)} for condition in conditions)


def removal(code: Code, statement: ast.stmt) -> Edit:
    """Of an early stop, or of a check that refuses a good input."""
    says = "it stops early: do not stop early, but make every step that is asked for"
    if is_argument_check(statement):
        says = REFUSES
    advice = "remove this line" + (" and its block" if isinstance(statement, ast.If) else "")
    return Edit(code, 0.5, [(*code.span(statement), "pass")], statement, advice, says=says)


def of_function(code: Code) -> Iterator[Edit]:
    """Work on a copy of a parameter that is written to."""
    changed: dict[str, ast.stmt] = {}
    for statement in code.statements:
        target = getattr(statement, "target", None) or getattr(statement, "targets", [None])[0]
        if isinstance(target, ast.Subscript):
            changed.setdefault(code.of(target.value), statement)
        elif isinstance(statement, ast.AugAssign):
            changed.setdefault(code.of(target), statement)
    for name in code.parameters:
        if statement := changed.get(name):
            start, copy = code.span(statement)[0], f"{name} = {name}.copy()"
            says = f"{code.name.last} overwrites the array that it is given, which is used again"
            advice = f"work on a copy: put `{copy}` before this line"
            yield Edit(code, 0.6, [(start, start, f"{copy}; ")], statement, advice, says=says)


def of_expression(code: Code, node: Any) -> Iterator[Edit]:
    if isinstance(node, ast.Call):
        yield from _whole_data(code, node)
    if isinstance(code.parent[node], ast.stmt):
        yield from _rows_kept(code, node)
    if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Subscript):
        yield code.put(2.2, node, _without_indices(code, node.value.value, code.parent[node]))


def one_too_far(code: Code, node: Any) -> Iterator[Edit]:
    """On a line that raises: a count where the last position belongs."""
    parent = code.parent[node]
    is_position = node is getattr(parent, "slice", None) or node in getattr(parent, "args", ())
    if is_position and isinstance(node, ast.Name) and node.id in code.bound:
        yield code.put(1.5, node, f"{node.id} - 1")


def _without_indices(code: Code, inner: Any, parent: ast.AST) -> str:
    return code.atom(inner) if isinstance(parent, (ast.BinOp, ast.Attribute)) else code.of(inner)


def _whole_data(code: Code, node: ast.Call) -> Iterator[Edit]:
    """Pass the function's first parameters, in place of parts of them."""
    pairs = [(a, name) for a, name in zip(node.args[:2], code.parameters) if code.of(a) != name]
    if len(pairs) == 2 and not {code.of(a) for a, _ in pairs} & {*code.parameters}:
        yield Edit(code, 1.4, [(*code.span(a), name) for a, name in pairs], node)


def _rows_kept(code: Code, node: Any) -> Iterator[Edit]:
    """`x[i]` drops an axis that `x[i : i + 1]` keeps."""
    splices = [
        (*code.span(n.slice), f"{n.slice.id} : {n.slice.id} + 1")
        for n in ast.walk(node)
        if isinstance(n, ast.Subscript) and isinstance(n.slice, ast.Name)
        if code.of(n.value) in code.parameters
    ]
    if splices:
        yield Edit(code, 1.6, sorted(splices), node)
