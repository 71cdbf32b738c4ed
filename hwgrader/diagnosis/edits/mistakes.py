"""Edits that make a usual mistake in right code, where the other modules' edits undo one."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from hwgrader.diagnosis.edits.code import Code, Edit
from hwgrader.source.statements import is_argument_check

_NUMPY = "__import__('numpy')"
_COST = 2


def edits(code: Code) -> Iterator[Edit]:
    for statement in code.statements:
        for node in () if is_argument_check(statement) else code.expressions(statement):
            text, parent = code.of(node), code.parent[node]
            if isinstance(node, ast.Name) and text in code.bound and isinstance(node.ctx, ast.Load):
                if isinstance(parent, (ast.BinOp, ast.List)):
                    forms = [f"abs({text})", *(f"({text} ** {power})" for power in (2, 3))]
                    yield from (code.put(_COST, node, form) for form in forms)
                elif isinstance(parent, ast.Assign):
                    yield from _other_starts(code, node)
            elif isinstance(node, ast.Call) and code.of(node.func).endswith("zeros"):
                yield from _other_starts(code, node)
            elif isinstance(node, ast.Constant) and isinstance(getattr(parent, "op", 0), ast.Pow):
                yield from (code.put(_COST, node, power) for power in ("0.5", "4"))


def _other_starts(code: Code, node: ast.expr) -> Iterator[Edit]:
    shape = f"{_NUMPY}.shape({code.of(node)})"
    for start in ("zeros({})", "ones({})", "random.rand(*{})", "random.randn(*{})"):
        yield code.put(_COST, node, f"{_NUMPY}.{start.format(shape)}")
    yield code.put(_COST, node, f"(0.01 * {_NUMPY}.random.randn(*{shape}))")
