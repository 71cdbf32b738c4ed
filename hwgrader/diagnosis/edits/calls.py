"""Edits of a call: which function, which arguments, and whether it belongs there at all."""

from __future__ import annotations

import ast
import builtins
import itertools
import re
from collections.abc import Iterator
from typing import Any

from hwgrader.diagnosis.edits.code import Code, Edit, Vocabulary, likeness

# Each line holds functions that are mistaken for one another.
_FAMILIES = """
mean sum median average
cumsum sum
len sum
log log2 log10 log1p exp
abs square
std var
min max
minimum maximum
min minimum
max maximum
argmin argmax argsort sort
any all
zeros ones empty
zeros_like ones_like empty_like
uniform normal integers randint
seed default_rng RandomState
rand randn
random standard_normal
int float bool
floor ceil round
int round
dot multiply outer
append extend
hstack vstack column_stack
"""
# Worth trying early, even if the solution does without.
_PLAIN = {"mean", "sum", "log", "zeros", "seed", "default_rng", "randn", "standard_normal"}
_NARROW = ("float32", "float16")
_REDUCTIONS = ("mean", "sum", "max", "min", "std", "argmax", "argmin", "argsort", "sort", "norm")
_DRAWS = ("rand", "randn", "random", "normal", "uniform", "standard_normal")


def _relatives(name: str) -> list[str]:
    families = [line.split() for line in _FAMILIES.splitlines() if name in line.split()]
    return [other for other in dict.fromkeys(itertools.chain(*families)) if other != name]


def edits(code: Code, node: Any, words: Vocabulary) -> Iterator[Edit]:
    if isinstance(node, ast.Attribute):
        yield from _attribute(code, node, words)
    elif isinstance(node, ast.Call):
        if isinstance(node.func, ast.Name):
            yield from _function(code, node.func, words)
        yield from _unwrapped(code, node, words)
        yield from _arguments(code, node)


def _function(code: Code, node: ast.Name, words: Vocabulary) -> Iterator[Edit]:
    old = node.id
    if hasattr(builtins, old):
        yield from (code.put(2.3, node, new) for new in _relatives(old) if hasattr(builtins, new))
    elif old not in code.bound:
        yield from (code.put(2.2 - likeness(old, n), node, n) for n in words.graded if n != old)


def _attribute(code: Code, node: ast.Attribute, words: Vocabulary) -> Iterator[Edit]:
    owner, old, parent = code.of(node.value), node.attr, code.parent[node]
    is_called = node is getattr(parent, "func", None)
    stem = code.of(node).removesuffix(old)

    def instead(cost: float, text: str, harmless: bool = False) -> Edit:
        splice = *code.span(node), text
        return Edit(code, cost, [splice], parent if is_called else node, harmless=harmless)

    for rank, new in enumerate(_relatives(old)):
        cost = 1 + 0.5 * min(rank, 3)
        if new not in words.reference_words and new not in _PLAIN:
            cost += 0.9
        yield instead(cost, stem + new)
    if old in _NARROW:
        yield instead(1, f"{stem}float64", harmless=True)
    if old in (*_REDUCTIONS, "copy") and not is_called:
        yield instead(0.8, f"{stem}{old}()")
    if old == "T":
        yield instead(1.8, code.atom(node.value))
    if old == "shape" and not isinstance(parent, ast.Subscript):
        yield instead(2, f"{stem}shape[0]")

    if owner == f"{words.numpy}.random":  # the global generator, in place of the seeded one
        seeded = [name for name in code.bound if re.search("r.*g|rs|state", name)]
        yield from (instead(2, f"{name}.{old}") for name in seeded)
    elif owner == "self":
        fields = sorted({*re.findall(r"\bself\.(\w+)", code.text), *words.attributes} - {old})
        yield from (instead(3.5 - likeness(old, new), stem + new) for new in fields)


def _unwrapped(code: Code, node: ast.Call, words: Vocabulary) -> Iterator[Edit]:
    """Do without the call, or put what was meant in its place."""
    function = code.of(node.func)
    name, given = function.rpartition(".")[2], list(node.args)
    if name in _DRAWS and (node.args or node.keywords):
        size = node.keywords[-1].value if node.keywords else node.args[-1]
        yield code.put(2.6, node, f"{words.numpy}.zeros({code.of(size)})")
    if isinstance(node.func, ast.Attribute) and code.of(node.func.value) not in words.globals:
        given.insert(0, node.func.value)  # a method
    if not given or name in ("range", "print", "len", "append"):
        return

    narrows = name == "astype" and re.search(
        "float(32|16)", code.text[code.span(node.func)[1] : code.span(node)[1]]
    )
    harmless = bool(narrows) or name in ("round", "around", *_NARROW)
    tight = isinstance(code.parent[node], (ast.BinOp, ast.UnaryOp, ast.Attribute, ast.Subscript))
    text = code.atom(given[0]) if tight else code.of(given[0])
    yield code.put(1 if harmless else 2.2, node, text, harmless)
    if name in ("abs", "absolute", "fabs"):
        yield code.put(1.5, node, f"{code.atom(given[0])} ** 2")
    if name in ("dot", "matmul") and len(given) == 2:
        yield code.put(2, node, " * ".join(map(code.atom, given)))
    if len(node.args) == 1 and not node.keywords and isinstance(inside := node.args[0], ast.BinOp):
        rest = code.text[code.bracketed(inside.left)[1] : code.span(inside)[1]]
        yield code.put(2.5, node, f"{function}({code.of(inside.left)}){rest}")  # it closed too late


def _arguments(code: Code, node: ast.Call) -> Iterator[Edit]:
    function = code.of(node.func)
    name, parts = function.rpartition(".")[2], [code.of(p) for p in (*node.args, *node.keywords)]

    def given(cost: float, arguments: list[str], harmless: bool = False) -> Edit:
        return code.put(cost, node, f"{function}({', '.join(arguments)})", harmless)

    for first, second in itertools.combinations(node.args[:5], 2):
        yield code.swap(1.6, first, second, node)
    for i, part in enumerate(parts[:8] if parts[1:] else ()):
        yield given(2.6, parts[:i] + parts[i + 1 :], harmless=part.endswith(_NARROW))
    if name in ("default_rng", "RandomState", "seed", *_DRAWS):
        for extra in code.parameters:
            cost = 1.2 if extra in code.unused else 2.5
            yield given(cost, [*parts, f"size={extra}" if node.keywords else extra])
    if name in ("array", "hstack", "vstack", "column_stack", "concatenate") and node.args[1:]:
        yield given(1, [f"[{', '.join(parts[: len(node.args)])}]", *parts[len(node.args) :]])
    if name in ("normal", "uniform"):  # its first argument is taken for its second
        yield given(1.5, ["0", *parts])
    if name in _REDUCTIONS:
        has_axis = any(keyword.arg == "axis" for keyword in node.keywords)
        for option in ["keepdims=True"] if has_axis else ["axis=0", "axis=1"]:
            yield given(2.8, [*parts, option])
    if name in ("array", "full", "zeros_like") and not node.keywords:
        yield given(2.3, [*parts, "dtype=float"])
