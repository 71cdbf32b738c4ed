"""Edits of variables, numbers, indices and lists, and of what a value lacks."""

from __future__ import annotations

import ast
import builtins
import difflib
import itertools
import re
from collections.abc import Iterator
from typing import Any

from hwgrader.diagnosis.edits.code import Code, Edit, Vocabulary, likeness
from hwgrader.diagnosis.edits.operators import is_sum

_COUNTS = ("n", "N", "m")  # the usual names of the number of samples


def edits(code: Code, node: Any, words: Vocabulary) -> Iterator[Edit]:
    parent = code.parent[node]
    stored = isinstance(getattr(node, "ctx", None), ast.Store)
    if isinstance(node, ast.Name) and stored:
        yield from _target(code, node)
    elif isinstance(node, ast.Name) and node is not getattr(parent, "func", None):
        yield from _variable(code, node, words)
    elif isinstance(node, ast.Constant):
        yield from _constant(code, node, words)
    elif isinstance(node, (ast.Tuple, ast.List)):
        yield from _sequence(code, node)
    elif isinstance(node, ast.Subscript):
        if not stored:
            yield code.put(2.6, node, code.atom(node.value))
            yield from (
                code.put(2.4, node, n) for n in code.locals_before(node) if n in code.unused
            )
        if isinstance(node.slice, ast.Slice):
            yield from (
                code.put(2.2, node.slice, s) for s in ("1:", ":-1") if s != code.of(node.slice)
            )
        if isinstance(node.slice, (ast.Constant, ast.Name)):  # a row, in place of a column
            start = code.span(node.slice)[0]
            yield Edit(code, 2.6, [(start, start, ":, ")], node)

    if stored or isinstance(node, ast.Tuple):
        return
    if (
        isinstance(parent, ast.Assign)
        and isinstance(node, ast.BinOp)
        and "eps" in code.of(parent.targets[0]).lower()
    ):
        yield code.put(1, node, "1e-12")  # for such as `1**-12` or `10^-12`
    if isinstance(parent, (ast.Assign, ast.AugAssign, ast.Return)):
        yield from (code.put(cost, node, text) for cost, text in _completions(code, node, words))
        if code.parameters:
            yield code.put(4, node, f"{code.atom(node)} / len({code.parameters[0]})")
        yield code.put(3.2, node, f"{code.atom(node)}.astype(float)")
        yield code.put(4, node, f"{code.atom(node)}.astype(int)")
    elif _is_listed(node, parent) and not isinstance(node, (ast.Constant, ast.List)):
        yield from (code.put(c + 0.5, node, text) for c, text in _completions(code, node, words))


def _is_listed(node: Any, parent: Any) -> bool:
    return node in (parent.args if isinstance(parent, ast.Call) else getattr(parent, "elts", ()))


def exchanges(code: Code, statement: ast.stmt, nodes: list[Any]) -> Iterator[Edit]:
    """Two variables, or two numbers, in each other's place within one statement."""
    names = [n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)]
    names = [name for name in names if name.id in code.bound][:10]
    numbers = [node for node in nodes if isinstance(node, ast.Constant)][:6]
    about = getattr(statement, "value", None)
    pairs: list[Any] = [*itertools.combinations(names, 2), *itertools.combinations(numbers, 2)]
    for first, second in pairs if about else ():
        a, b = code.of(first), code.of(second)
        if a != b and code.parent[first] is not code.parent[second]:
            cost = 3.2 - 2 * likeness(a, b) if first in names else 2.2
            yield code.swap(cost, first, second, about)


def _completions(code: Code, node: Any, words: Vocabulary) -> Iterator[tuple[float, str]]:
    """A value with a sign, a factor, a term or a function that has been left out."""
    text, atom = code.of(node), code.atom(node)
    is_product = isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Mult, ast.Div))
    factor = text if is_product else atom
    yield from [(2.5, f"-{factor}"), (3, f"2 * {factor}"), (3.5, f"{factor} / 2")]
    yield from [(4, f"1 - {factor}"), (4.2, f"1 + {text}"), (4.5, f"{text} - 1")]
    if text in _COUNTS:  # its square would be the size of a huge array
        return
    yield 3.5, f"{atom} ** 2"
    yield from [(4, f"{atom}.T"), (4.5, f"{atom}.copy()")]
    for name in code.locals_before(node):
        cost = 2.5 if name in code.unused else 5.5
        yield cost, f"{factor} * {name}"
        yield min(cost, 3.5) if name in _COUNTS else cost, f"{factor} / {name}"
        if f"[{name}]" in code.text and isinstance(node, ast.Name) and name != text:
            yield 1.3, f"{text}[{name}]"  # indexed like its neighbours
        if name in code.unused:
            yield from [(2.5, f"{text} + {name}"), (3, f"{text} - {name}")]
    functions = {"mean", "sum", "array"} | {
        "sqrt",
        "abs",
        "exp",
        "log",
        "sort",
    } & words.reference_words
    yield from ((3.5, f"{words.numpy}.{name}({text})") for name in sorted(functions))
    yield from ((3, f"{name}({text})") for name in words.graded if name in words.reference_words)


def _target(code: Code, node: ast.Name) -> Iterator[Edit]:
    """A result that nothing reads was meant for another variable."""
    if node.id in code.unused and node.id not in code.parameters:
        for name in code.locals_before(node):
            yield code.put(2.5 - likeness(node.id, name), node, name)


def _variable(code: Code, node: ast.Name, words: Vocabulary) -> Iterator[Edit]:
    parent, old = code.parent[node], node.id
    if old == "self" or (old in words.globals and isinstance(parent, ast.Attribute)):
        return
    others = [name for name, line in code.bound.items() if line <= node.lineno]
    if old in code.bound:
        cost = 4.6 if code.reads.get(old) == 1 else 3.6  # the edit would leave it unused
    elif old in words.globals or hasattr(builtins, old):
        cost = 2.5
    else:
        cost, others = 1, others + difflib.get_close_matches(old, sorted(words.globals))
        yield from (code.put(2, node, f"len({name})") for name in code.parameters[:1])
    cost -= node.col_offset / 1000  # in `x1 * x1`, the second is the mistake
    receiver = code.of(parent.func).partition(".")[0] if isinstance(parent, ast.Call) else ""
    for new in others:
        if new not in (old, receiver, "_"):
            discount = 1.5 if new in code.unused else 0
            yield code.put(cost - 1.5 * likeness(old, new) - discount, node, new)
            if isinstance(getattr(parent, "op", None), ast.Mult) and likeness(old, new) > 0.45:
                yield code.put(3.4, node, f"{old} * {new}")
    if old in ("int", "float", "bool"):
        yield from (code.put(1, node, new) for new in ("int", "float") if new != old)
    if old in code.bound and isinstance(parent, ast.BinOp):
        yield code.put(3.2, node, f"(1 - {old})")
    if old in code.parameters and isinstance(parent, ast.Call) and code.reads.get(old, 0) > 1:
        yield code.put(3.2, node, "0")


def _constant(code: Code, node: ast.Constant, words: Vocabulary) -> Iterator[Edit]:
    value, parent = node.value, code.parent[node]
    if value in ("float32", "float16"):
        yield code.put(1, node, '"float64"', harmless=True)
    if isinstance(value, bool):
        yield code.put(2, node, str(not value))
    elif isinstance(value, int) and isinstance(parent, ast.Subscript):
        indices = sorted({value - 1, value + 1, *range(4)} - {value})
        yield from (code.put(1.7, node, str(index)) for index in indices)
    elif isinstance(value, (int, float)) and value < 1e100:
        scales = isinstance(parent, (ast.BinOp, ast.UnaryOp)) and not is_sum(parent)
        if not scales and _is_epsilon(code, node, value):
            yield code.put(0.6, node, "1e-12", harmless=0 < value <= 0.01)
        for new in sorted({value - 1, value + 1, 0, 1, 2, *words.reference_numbers} - {value}):
            if new > 0 or (new == 0 and not scales):  # a factor of 0 only hides a term
                text = f"{new:g}" if isinstance(value, int) else repr(float(new))
                yield code.put(2.1 if new in words.reference_numbers else 2.7, node, text)
        for name in code.locals_before(node):
            plausible = 3.5 if name in (*code.parameters, *_COUNTS) else 5
            yield code.put(1.3 if name in code.unused else plausible, node, name)
        if value > 1:
            yield from (code.put(3.5, node, f"len({name})") for name in code.parameters[:1])


def _is_epsilon(code: Code, node: ast.Constant, value: float) -> bool:
    parent = code.parent[node]
    if isinstance(parent, ast.Call) and not re.search("clip|max|min", code.of(parent.func)):
        return False
    named = isinstance(parent, ast.Assign) and "eps" in code.of(parent).lower()
    return named or "e" in code.of(node).lower() or 0 < value <= 0.01


def _sequence(code: Code, node: ast.Tuple | ast.List) -> Iterator[Edit]:
    """Swap, rotate, add or drop items."""
    if not 1 < len(node.elts) <= 8:
        return
    for first, second in itertools.combinations(node.elts, 2):
        yield code.swap(1.6, first, second, node)
    items = [code.grouped(item) for item in node.elts]
    orders = [(2.0, items[k:] + items[:k]) for k in (1, -1) if items[2:]]
    for i in range(len(items) + 1):
        orders += [(2, [*items[:i], name, *items[i:]]) for name in code.unused]
    orders += [
        (1.8 if item == "1" else 3, items[:i] + items[i + 1 :]) for i, item in enumerate(items)
    ]
    start, end = code.bracketed(node.elts[0])[0], code.bracketed(node.elts[-1])[1]
    yield from (Edit(code, cost, [(start, end, ", ".join(new))], node) for cost, new in orders)
