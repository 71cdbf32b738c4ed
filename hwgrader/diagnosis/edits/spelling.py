"""Edits that an exception's own message calls for. The mathematics was right before each."""

from __future__ import annotations

import ast
import difflib
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from hwgrader.diagnosis.edits.code import Code, Edit

CERTAIN = 0.1  # the cost of an edit that is right whatever else is wrong
_LIKELY = 0.3
_REPLACED = r"`np\.(\w+)` was (?:removed.*? Use|a deprecated alias for the builtin) `([\w.]+)`"
_ON_ARRAYS = {"max": "maximum", "min": "minimum"}


def edits(code: Code, line: int, message: str, numpy: str, known: set[str]) -> Iterator[Edit]:
    """`known` has the file's global names, and `numpy` is its name for NumPy."""
    nodes: list[Any] = [node for node in ast.walk(code.node) if isinstance(node, ast.expr)]
    for node in nodes:
        if node.lineno <= line <= node.end_lineno:
            for cost, text in _spellings(code, node, message, numpy, known):
                same = (other for other in nodes if code.of(other) == code.of(node))
                splices = sorted({(*code.span(other), text) for other in same})
                yield Edit(code, cost, splices, node, harmless=True)


def _spellings(
    code: Code, node: Any, message: str, numpy: str, known: set[str]
) -> Iterator[tuple[float, str]]:
    if isinstance(node, ast.Attribute):
        yield from _attribute(code.of(node.value), node.attr, message, numpy)
    elif isinstance(node, ast.Name) and f"name '{node.id}' is not defined" in message:
        if node.id == "numpy" and numpy in known:
            yield CERTAIN, numpy
        elif node.id in dir(np):
            yield _LIKELY, f"{numpy}.{node.id}"
        for name in difflib.get_close_matches(node.id, sorted({*code.bound, *known}), 2, 0.7):
            yield _LIKELY, name
    elif "truth value of an array" in message:
        yield from _on_arrays(code, node, numpy)
    elif isinstance(getattr(node, "op", None), ast.BitXor) and re.search(r"_xor|for \^", message):
        yield _LIKELY, f"{code.grouped(node.left)} ** {code.grouped(node.right)}"


def _attribute(owner: str, name: str, message: str, numpy: str) -> Iterator[tuple[float, str]]:
    replaced = re.search(_REPLACED, message)
    if replaced and (owner, name) == (numpy, replaced[1]):
        yield CERTAIN, replaced[2].replace("np.", f"{numpy}.")
    elif owner == "math" and name in dir(np) and "arrays can be converted" in message:
        yield CERTAIN, f"{numpy}.{name}"
    elif re.search(f"no attribute '{name}'", message):
        names = [*dir(np), *dir(np.ndarray), *dir(np.linalg), *dir(np.random.Generator)]
        spellings = ["log"] if name == "ln" else difflib.get_close_matches(name, sorted({*names}))
        yield from ((_LIKELY, f"{owner}.{new}") for new in spellings if new != name)


def _on_arrays(code: Code, node: Any, numpy: str) -> Iterator[tuple[float, str]]:
    """What Python does with one number, as NumPy does it with each entry."""
    if isinstance(node, ast.IfExp):
        parts = ", ".join(map(code.of, (node.test, node.body, node.orelse)))
        yield CERTAIN, f"{numpy}.where({parts})"
    elif isinstance(node, ast.BoolOp):
        joint = " & " if isinstance(node.op, ast.And) else " | "
        yield _LIKELY, joint.join(map(code.atom, node.values))
    elif isinstance(node, ast.Call) and code.of(node.func) in _ON_ARRAYS and node.args[1:]:
        calls = r"(?<![\w.])(max|min)\("
        yield CERTAIN, re.sub(calls, lambda m: f"{numpy}.{_ON_ARRAYS[m[1]]}(", code.of(node))
