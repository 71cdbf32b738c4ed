"""Edits of operators, signs and brackets."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterator
from typing import Any

from hwgrader.diagnosis.edits.code import Code, Edit

# What each operator is written in place of, likeliest first.
OPERATORS = {
    "+": "- *",
    "-": "+ *",
    "*": "/ + ** @ -",
    "/": "* // -",
    "//": "/",
    "%": "/ //",
    "**": "*",
    "^": "**",
    "@": "*",
    "<": ">= <= >",
    "<=": "> < >=",
    ">": ">= < <=",
    ">=": "> <= <",
    "==": "!= >= <=",
    "!=": "==",
    "&": "|",
    "|": "&",
}


def is_sum(node: Any) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, ast.Sub))


def edits(code: Code, node: Any) -> Iterator[Edit]:
    if isinstance(node, ast.BinOp):
        yield from _operator(code, node.left, node.right, node)
        yield from _operands(code, node)
        yield from _brackets(code, node)
        yield from _closed_too_soon(code, node)
    elif isinstance(node, ast.Compare):
        yield from _operator(code, node.left, node.comparators[0], node)
    elif isinstance(node, ast.UnaryOp):
        yield code.put(1.2, node, code.grouped(node.operand))
        if isinstance(node.operand, ast.Constant):
            yield code.put(2, node, "0")
    elif isinstance(node, ast.BoolOp):
        joint = " or " if isinstance(node.op, ast.And) else " and "
        yield code.put(1.5, node, joint.join(map(code.grouped, node.values)))
        yield from (code.put(2, node, code.of(value)) for value in node.values)


def _operator(code: Code, left: Any, right: Any, about: Any) -> Iterator[Edit]:
    start, end = code.bracketed(left)[1], code.bracketed(right)[0]
    if found := re.search(r"[-+*/%^@<>=!&|]+", code.text[start:end]):
        for rank, new in enumerate(OPERATORS.get(found[0], "").split()):
            if new != "*" or "1" not in (code.of(left), code.of(right)):  # `* 1` only hides a 1
                splice = start + found.start(), start + found.end(), new
                yield Edit(code, 1 + 0.6 * min(rank, 2), [splice], about)


def _operands(code: Code, node: ast.BinOp) -> Iterator[Edit]:
    """Swap them, drop one, or give a term the factor that it lacks."""
    if isinstance(node.op, (ast.Sub, ast.Div, ast.Pow, ast.MatMult)):
        difference = isinstance(node.op, ast.Sub) and not isinstance(node.left, ast.Constant)
        yield code.swap(0.8 if difference else 1.8, node.left, node.right, node)
    for kept, lost in ((node.left, node.right), (node.right, node.left)):
        small = isinstance(lost, (ast.Constant, ast.Name))
        yield code.put(1.8 if small else 2.4, node, code.grouped(kept))
        if is_sum(node) and not is_sum(kept):
            yield code.put(3.5, kept, f"2 * {code.of(kept)}")
            for name in code.locals_before(node):
                yield code.put(2.4 if name in code.unused else 5, kept, f"{name} * {code.of(kept)}")


def _terms(code: Code, node: Any) -> list[Any]:
    """The operands of a run of operators that no bracket interrupts."""
    if code.bracketed(node) != code.span(node):
        return [node]
    if isinstance(node, ast.BinOp):
        return _terms(code, node.left) + _terms(code, node.right)
    return _terms(code, node.operand) if isinstance(node, ast.UnaryOp) else [node]


def _brackets(code: Code, node: ast.BinOp) -> Iterator[Edit]:
    parent = code.parent[node]
    if code.bracketed(node) != code.span(node):
        about = parent if isinstance(parent, ast.expr) else node
        yield Edit(code, 2, [(*code.bracketed(node), code.of(node))], about)
    elif isinstance(parent, (ast.BinOp, ast.UnaryOp)):
        return  # the run is handled as a whole
    terms = (_terms(code, node.left) + _terms(code, node.right))[:12]
    spans = [code.bracketed(term) for term in terms]
    for i, j in itertools.combinations(range(len(terms)), 2):
        start, end = spans[i][0], spans[j][1]
        signs = "".join(code.text[spans[k][1] : spans[k + 1][0]] for k in range(i, j))
        matters = "+" in signs or "-" in signs or code.text[:start].rstrip().endswith("/")
        if matters and (start, end) != code.span(node):
            cost = 1.5 + 0.1 * (j - i) + (2 if len(terms) > 6 else 0)
            yield Edit(code, cost, [(start, start, "("), (end, end, ")")], node)


def _closed_too_soon(code: Code, node: ast.BinOp) -> Iterator[Edit]:
    """Take the other operand into a call's brackets: `f(a) + b` to `f(a + b)`."""
    start, end = code.bracketed(node.left)
    operator = code.text[end : code.bracketed(node.right)[0]]
    call = _terms(code, node.left)[-1]
    if isinstance(call, ast.Call) and len(call.args) == 1 and code.span(call)[1] == end:
        first = code.of(call.args[0]) if is_sum(node) else code.atom(call.args[0])
        opening = code.text[start : code.span(call.func)[1]]
        yield code.put(1.8, node, f"{opening}({first}{operator}{code.grouped(node.right)})")
    if isinstance(call := node.right, ast.Call) and len(call.args) == 1:
        inside = f"{code.grouped(node.left)}{operator}{code.of(call.args[0])}"
        yield code.put(2.3, node, f"{code.of(call.func)}({inside})")
