"""Edits inside an expression: an operator, a sign, brackets, a name, a constant or a call."""

from __future__ import annotations

import ast
import builtins
import difflib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from hwgrader.grading.cause.code import Code, Edit

# What each operator is mistaken for, likeliest first.
OPERATORS = {
    "+": ["-", "*"],
    "-": ["+", "*"],
    "*": ["/", "+", "**", "@", "-"],
    "/": ["*", "//", "-"],
    "//": ["/"],
    "%": ["/", "//"],
    "**": ["*"],
    "^": ["**"],
    "@": ["*"],
    "<": [">=", "<=", ">"],
    "<=": [">", "<", ">="],
    ">": [">=", "<", "<="],
    ">=": [">", "<=", "<"],
    "==": ["!=", ">=", "<="],
    "!=": ["=="],
    "&": ["|"],
    "|": ["&"],
}
_FAMILIES = [
    family.split()
    for family in (
        *(
            "mean sum median average",
            "log log2 log10 log1p exp",
            "zeros ones empty",
            "abs square sqrt",
        ),
        *("min max", "minimum maximum", "argmin argmax argsort sort", "std var", "any all"),
        *(
            "uniform normal integers randint",
            "rand randn",
            "random standard_normal",
            "int float bool",
        ),
        *(
            "zeros_like ones_like empty_like",
            "dot multiply outer",
            "floor ceil round",
            "append extend",
        ),
        *("hstack vstack column_stack", "cumsum sum", "max maximum", "min minimum", "len sum"),
    )
]
_PLAIN = {"mean", "sum", "log", "zeros"}  # worth trying, even if the solution does without
_COARSENING = ("round", "around", "float32", "float16")


@dataclass
class Vocabulary:
    """What an edit may bring in, beside the function's own variables."""

    numpy: str  # the file's name for it
    known: set[str]  # the file's global names
    functions: list[str]  # the graded ones
    numbers: set[float]  # in the solution's version of this function
    words: set[str]  # likewise


def edits(code: Code, node: Any, words: Vocabulary) -> Iterator[Edit]:
    for kind, editor in _EDITORS.items():
        if isinstance(node, kind):
            yield from editor(code, node, words)
    if isinstance(getattr(node, "ctx", None), ast.Store):
        return
    parent = code.parent[node]
    whole = isinstance(parent, (ast.Assign, ast.AugAssign, ast.Return)) and not isinstance(
        node, ast.Tuple
    )
    listed = isinstance(parent, (ast.Tuple, ast.List)) or (
        isinstance(parent, ast.Call) and node in parent.args
    )
    if whole or (listed and not isinstance(node, (ast.Constant, ast.List, ast.Tuple))):
        yield from _wrapped(code, node, words, 0 if whole else 0.5)


def exchanges(code: Code, statement: ast.stmt, nodes: list[Any]) -> Iterator[Edit]:
    """Two like names, or two numbers, in each other's place within one statement."""
    about = getattr(statement, "value", None)
    read = [
        n
        for n in nodes
        if isinstance(n, ast.Name) and n.id in code.bound and isinstance(n.ctx, ast.Load)
    ]
    numbers = [n for n in nodes if isinstance(n, ast.Constant)]
    for leaves in (read[:10], numbers[:6]) if about else ():
        for first, second in itertools.combinations(leaves, 2):
            a, b = code.of(first), code.of(second)
            if a != b and code.parent[first] is not code.parent[second]:
                yield code.swap(
                    3.2 - 2 * likeness(a, b) if a[0].isalpha() else 2.2, first, second, about
                )


def _wrapped(code: Code, node: Any, words: Vocabulary, extra: float) -> Iterator[Edit]:
    """Supply a sign, a factor, a term or a function that has been left out."""
    text, numpy = code.of(node), words.numpy
    is_product = isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Mult, ast.Div))
    factor = text if is_product else code.atom(node)
    local = [name for name, line in code.bound.items() if line < node.lineno]
    options = [(2.5, f"-{factor}"), (3, f"2 * {factor}"), (3.5, f"{factor} / 2")]
    options += [(3.5, f"{code.atom(node)} ** 2"), (4, f"1 - {factor}"), (4.2, f"1 + {text}")]
    options += [(4.5, f"{text} - 1")]
    for name in local:
        cost = 2.5 if name in code.unused else 5.5
        options += [
            (cost, f"{factor} * {name}"),
            (cost - 2 * (name in "nNm" and cost > 3), f"{factor} / {name}"),
        ]
        options += [(cost, f"{text} + {name}"), (cost + 0.5, f"{text} - {name}")] * (
            name in code.unused
        )
    if not extra:
        options += [(4, f"{factor} / len({name})") for name in code.parameters[:1]]
        options += [(4, f"{code.atom(node)}.astype(int)")]
    names = ["mean", "sum", "array", *({"sqrt", "abs", "exp", "log", "sort"} & words.words)]
    options += [(3.5, f"{numpy}.{name}({text})") for name in sorted(names)]
    options += [(3, f"{name}({text})") for name in words.functions if name in words.words]
    options += [(4, f"{code.atom(node)}.T"), (4.5, f"{code.atom(node)}.copy()")]
    for cost, new in options:
        yield code.put(cost + extra, node, new)


def _operator(code: Code, left: Any, right: Any, about: Any) -> Iterator[Edit]:
    start, end = code.bracketed(left)[1], code.bracketed(right)[0]
    if found := re.search(r"[-+*/%^@<>=!&|]+", code.text[start:end]):
        for rank, new in enumerate(OPERATORS.get(found[0], ())):
            splice = start + found.start(), start + found.end(), new
            yield Edit(code, 1 + min(rank, 2) * 0.6, [splice], about)


def _terms(node: Any, code: Code, top: bool = True) -> list[Any]:
    """The operands of a run of operators that no bracket interrupts."""
    if not top and code.bracketed(node) != code.span(node):
        return [node]
    if isinstance(node, ast.BinOp):
        return _terms(node.left, code, False) + _terms(node.right, code, False)
    return _terms(node.operand, code, False) if isinstance(node, ast.UnaryOp) else [node]


def _binary(code: Code, node: ast.BinOp, words: Vocabulary) -> Iterator[Edit]:
    for edit in _operator(code, node.left, node.right, node):
        if not (edit.splices[0][2] == "*" and "1" in (code.of(node.left), code.of(node.right))):
            yield edit  # a factor of 1 is better removed, as below
    if isinstance(node.op, (ast.Sub, ast.Div, ast.Pow, ast.MatMult)):
        yield code.swap(0.8 if isinstance(node.op, ast.Sub) else 1.8, node.left, node.right, node)
    for kept, lost in ((node.left, node.right), (node.right, node.left)):
        cost = 1.8 if isinstance(lost, (ast.Constant, ast.Name)) else 2.4
        yield code.put(cost, node, code.text[slice(*code.bracketed(kept))])
    yield from _closed_too_soon(code, node)
    if isinstance(node.op, (ast.Add, ast.Sub)):  # a term that lacks a factor or its square
        for term in (node.left, node.right):
            if not (isinstance(term, ast.BinOp) and isinstance(term.op, (ast.Add, ast.Sub))):
                for name in (n for n, line in code.bound.items() if line < node.lineno):
                    cost = 2.4 if name in code.unused else 5
                    yield code.put(cost, term, f"{name} * {code.of(term)}")
                yield code.put(3.5, term, f"2 * {code.of(term)}")

    outer = code.bracketed(node)
    if outer != code.span(node):
        about = code.parent[node] if isinstance(code.parent[node], ast.expr) else node
        yield Edit(code, 2, [(*outer, code.of(node))], about)
    elif isinstance(code.parent[node], (ast.BinOp, ast.UnaryOp)):
        return
    terms = _terms(node, code)[:12]
    for first, last in itertools.combinations(terms, 2):
        start, end = code.bracketed(first)[0], code.bracketed(last)[1]
        inside = terms[terms.index(first) : terms.index(last) + 1]
        signs = [code.text[code.span(a)[1] : code.span(b)[0]] for a, b in zip(inside, inside[1:])]
        divides = code.text[:start].rstrip().endswith("/")
        if (start, end) != code.span(node) and (divides or re.search("[-+]", "".join(signs))):
            cost = 1.4 + 0.1 * len(inside) + (len(terms) > 6) * 2
            yield Edit(code, cost, [(start, start, "("), (end, end, ")")], node)


def _closed_too_soon(code: Code, node: ast.BinOp) -> Iterator[Edit]:
    """Take the other operand into a call's brackets: `f(a) + b` to `f(a + b)`."""
    operator = code.text[code.bracketed(node.left)[1] : code.bracketed(node.right)[0]]
    left, right = (code.text[slice(*code.bracketed(side))] for side in (node.left, node.right))
    last = _terms(node.left, code, False)[-1]
    if (
        isinstance(last, ast.Call)
        and len(last.args) == 1
        and code.span(last)[1] == code.bracketed(node.left)[1]
    ):
        additive = isinstance(node.op, (ast.Add, ast.Sub))
        inside = code.of(last.args[0]) if additive else code.atom(last.args[0])
        before = code.text[code.bracketed(node.left)[0] : code.span(last)[0]]
        yield code.put(1.8, node, f"{before}{code.of(last.func)}({inside}{operator}{right})")
    if isinstance(call := node.right, ast.Call) and len(call.args) == 1:
        yield code.put(2.3, node, f"{code.of(call.func)}({left}{operator}{code.of(call.args[0])})")


def _unary(code: Code, node: ast.UnaryOp, words: Vocabulary) -> Iterator[Edit]:
    yield code.put(1.2, node, code.text[slice(*code.bracketed(node.operand))])
    if isinstance(node.operand, ast.Constant):
        yield code.put(2, node, "0")


def _comparison(code: Code, node: ast.Compare, words: Vocabulary) -> Iterator[Edit]:
    yield from _operator(code, node.left, node.comparators[0], node)


def _boolean(code: Code, node: ast.BoolOp, words: Vocabulary) -> Iterator[Edit]:
    joint = " or " if isinstance(node.op, ast.And) else " and "
    yield code.put(1.5, node, joint.join(code.text[slice(*code.bracketed(v))] for v in node.values))
    yield from (code.put(2, node, code.of(value)) for value in node.values)


def _name(code: Code, node: ast.Name, words: Vocabulary) -> Iterator[Edit]:
    parent, old = code.parent[node], node.id
    local = [name for name, line in code.bound.items() if line <= node.lineno and name != "_"]
    defined = old in code.bound or old in words.known or hasattr(builtins, old)
    if isinstance(parent, ast.Call) and node is parent.func:
        others = words.functions if old in words.known or not defined else []
        yield from (code.put(2.2 - likeness(old, n), node, n) for n in others if n != old)
        if hasattr(np, old) and not defined:
            yield code.put(0.5, node, f"{words.numpy}.{old}")
        yield from (code.put(2.5, node, new) for new in _relatives(old) if hasattr(builtins, new))
    elif isinstance(node.ctx, ast.Store):
        if (
            old in code.unused and old not in code.parameters
        ):  # the result was meant for another variable
            yield from (code.put(2.5 - likeness(old, n), node, n) for n in local if n != old)
    elif old == "self" or (old in words.known and isinstance(parent, ast.Attribute)):
        return
    else:
        cost = 3.6 if old in code.bound else 2.5 if defined else 1
        cost += old in code.bound and code.reads.get(old) == 1  # it would be left unused
        for new in local if defined else [*local, *difflib.get_close_matches(old, words.known)]:
            if new != old and not (
                isinstance(parent, ast.Call) and code.of(parent.func).startswith(f"{new}.")
            ):
                yield code.put(
                    cost - 1.5 * likeness(old, new) - (new in code.unused) - node.col_offset / 1000,
                    node,
                    new,
                )
        if old in ("int", "float", "bool"):
            yield from (code.put(1, node, new) for new in _relatives(old))
        if isinstance(parent, ast.Call) and old in code.parameters and code.reads.get(old, 0) > 1:
            yield code.put(3.2, node, "0")
        if not defined:
            yield from (code.put(2, node, f"len({name})") for name in code.parameters[:1])
        if isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Mult):
            for new in (n for n in local if n != old and likeness(old, n) > 0.45):
                yield code.put(3.4, node, f"{old} * {new}")
        if isinstance(parent, (ast.BinOp, ast.Call)) and old in code.bound:
            yield code.put(3.2, node, f"-{old}" if isinstance(parent, ast.Call) else f"(1 - {old})")


def likeness(a: str, b: str) -> float:
    """The share of two names that lies in their common start and end."""
    start = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(a, b)))
    end = sum(
        1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(a[::-1], b[::-1]))
    )
    return min(start + end, len(a), len(b)) / max(len(a), len(b))


def _constant(code: Code, node: ast.Constant, words: Vocabulary) -> Iterator[Edit]:
    value, parent = node.value, code.parent[node]
    if isinstance(value, bool):
        yield code.put(2, node, str(not value))
    if value in ("float32", "float16"):
        yield code.put(1, node, '"float64"', harmless=True)
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        return
    scales = isinstance(parent, ast.BinOp) and not isinstance(parent.op, (ast.Add, ast.Sub))
    is_epsilon = "e" in code.of(node).lower() or 0 < value <= 0.01
    guards = not isinstance(parent, ast.Call) or re.search("clip|max|min", code.of(parent.func))
    if (
        not scales
        and guards
        and (is_epsilon or (isinstance(parent, ast.Assign) and "eps" in code.of(parent)))
    ):
        yield code.put(0.6, node, "1e-12", harmless=0 < value <= 0.01)
    is_index = isinstance(parent, ast.Subscript)
    nearby = {value - 1, value + 1, *(range(4) if is_index else (0, 1, 2))}
    for new in sorted((nearby | (set() if is_index else words.numbers)) - {value}):
        if is_index or (new > 0 if scales or isinstance(parent, ast.UnaryOp) else new >= 0):
            cost = 1.7 if is_index else 2.1 if new in words.numbers else 2.7
            yield code.put(cost, node, f"{new:g}" if isinstance(value, int) else repr(float(new)))
    if not is_index:
        for name in (name for name, line in code.bound.items() if line < node.lineno):
            cost = (
                1.3
                if name in code.unused
                else 3.5
                if name in code.parameters or name in "nNm"
                else 5
            )
            yield code.put(cost, node, name)
        yield from (
            code.put(3.5, node, f"len({name})") for name in code.parameters[:1] if value > 1
        )


def _relatives(name: str) -> list[str]:
    found = (other for family in _FAMILIES if name in family for other in family)
    return list(dict.fromkeys(other for other in found if other != name))


def _attribute(code: Code, node: ast.Attribute, words: Vocabulary) -> Iterator[Edit]:
    owner, old, numpy = code.of(node.value), node.attr, words.numpy
    parent = code.parent[node]
    about = parent if isinstance(parent, ast.Call) and parent.func is node else node

    def renamed(cost: float, text: str, harmless: bool = False) -> Edit:
        return Edit(code, cost, [(*code.span(node), text)], about, harmless=harmless)

    stem = code.of(node).removesuffix(old)
    for rank, new in enumerate(_relatives(old)):
        yield renamed(1 + 0.5 * min(rank, 3) + 0.9 * (new not in words.words | _PLAIN), stem + new)
    if old in ("float32", "float16"):
        yield renamed(1, f"{stem}float64", harmless=True)
    if owner == "math" and hasattr(np, old):
        yield renamed(0.5, f"{numpy}.{old}")
    if owner == numpy and not hasattr(np, old):
        spellings = difflib.get_close_matches(old, dir(np)) + ["log"] * (old == "ln")
        yield from (renamed(0.5, stem + new) for new in spellings)
    if owner == f"{numpy}.random":  # the global generator, in place of the seeded one
        yield from (
            renamed(2, f"{name}.{old}") for name in code.bound if re.search("r.*g|rs|state", name)
        )
    if owner == "self":
        fields = {
            n.attr
            for n in code.parent
            if isinstance(n, ast.Attribute) and code.of(n.value) == owner
        }
        yield from (renamed(3.5 - likeness(old, new), stem + new) for new in sorted(fields - {old}))
    if old in ("mean", "sum", "copy", "max", "min", "std") and about is node:
        yield code.put(0.8, node, f"{code.of(node)}()")
    if old == "T":
        yield code.put(1.8, node, code.atom(node.value))
    if old == "shape" and not isinstance(parent, ast.Subscript):
        yield code.put(2, node, f"{code.of(node)}[0]")


def _call(code: Code, node: ast.Call, words: Vocabulary) -> Iterator[Edit]:
    function, args, numpy = code.of(node.func), node.args, words.numpy
    last, end = function.rpartition(".")[2], code.span(node)[1] - 1
    harmless = last in _COARSENING or (
        last == "astype" and "float" in code.text[code.span(node.func)[1] : end]
    )
    for first, second in itertools.combinations(args[:5], 2):
        yield code.swap(1.6, first, second, node)
    method = isinstance(node.func, ast.Attribute) and code.of(node.func.value) not in words.known
    inner: Any = node.func.value if method else args[0] if args else None  # type: ignore[attr-defined]
    if inner is not None and last not in ("range", "print", "len", "append"):
        loose = isinstance(
            code.parent[node], (ast.BinOp, ast.UnaryOp, ast.Attribute, ast.Subscript)
        )
        text = code.atom(inner) if loose else code.of(inner)
        yield code.put(1 if harmless else 2.2, node, text, harmless)
        if last in ("abs", "absolute", "fabs"):
            yield code.put(1.5, node, f"{code.atom(inner)} ** 2")
    if (
        len(args) == 1 and not node.keywords and isinstance(sum_ := args[0], ast.BinOp)
    ):  # it closes too late
        yield code.put(
            2.5,
            node,
            f"{function}({code.of(sum_.left)}){code.text[code.bracketed(sum_.left)[1] : code.span(sum_)[1]]}",
        )
    parts = [code.of(part) for part in (*args, *node.keywords)]
    for index in range(len(parts)) if parts[1:] else ():
        rest = ", ".join(parts[:index] + parts[index + 1 :])
        yield code.put(2.6, node, f"{function}({rest})", "float" in parts[index])

    def with_argument(cost: float, text: str) -> Edit:
        return code.put(cost, node, f"{function}({', '.join([*parts, text])})")

    if last in ("default_rng", "RandomState", "seed", "normal", "uniform", "randn", "random"):
        for name in code.parameters:
            yield with_argument(
                1.2 if name in code.unused else 2.5, f"size={name}" if node.keywords else name
            )
    if last in ("mean", "sum", "max", "min", "std", "argmax", "argmin", "argsort", "sort", "norm"):
        if not any(keyword.arg == "axis" for keyword in node.keywords):
            yield from (with_argument(2.8, f"axis={axis}") for axis in (0, 1))
        else:
            yield with_argument(2.8, "keepdims=True")
    if last in ("array", "full", "zeros_like") and not node.keywords:
        yield with_argument(2, "dtype=float")
    if last in ("dot", "matmul") and len(args) == 2 - method:
        yield code.put(2, node, " * ".join(map(code.atom, [inner, *args][-2:])))
    if last in ("rand", "randn", "random", "normal", "uniform", "standard_normal") and parts:
        yield code.put(2.6, node, f"{numpy}.zeros({parts[-1].removeprefix('size=')})")


def _sequence(code: Code, node: Any, words: Vocabulary) -> Iterator[Edit]:
    items = node.elts[:6]
    for first, second in itertools.combinations(items, 2):
        if code.of(first) != code.of(second):
            yield code.swap(1.6, first, second, node)
    if len(node.elts) > 1:
        start, end = code.span(node.elts[0])[0], code.span(node.elts[-1])[1]
        texts = [code.of(item) for item in node.elts]
        orders = [(2, texts[1:] + texts[:1]), (2, texts[-1:] + texts[:-1])] * (len(texts) > 2)
        for name in code.unused:
            orders += [(2, [*texts[:i], name, *texts[i:]]) for i in range(len(texts) + 1)]
        orders += [(3, texts[:i] + texts[i + 1 :]) for i in range(len(texts))]
        yield from (Edit(code, cost, [(start, end, ", ".join(new))], node) for cost, new in orders)


def _subscript(code: Code, node: ast.Subscript, words: Vocabulary) -> Iterator[Edit]:
    if isinstance(node.ctx, ast.Load):
        yield code.put(2.6, node, code.atom(node.value))
    if isinstance(node.slice, (ast.Constant, ast.Name)):
        start = code.span(node.slice)[0]
        yield Edit(code, 2.6, [(start, start, ":, ")], node)


_EDITORS: dict[Any, Any] = {
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.Compare: _comparison,
    ast.BoolOp: _boolean,
    ast.Name: _name,
    ast.Constant: _constant,
    ast.Attribute: _attribute,
    ast.Call: _call,
    (ast.Tuple, ast.List): _sequence,
    ast.Subscript: _subscript,
}
