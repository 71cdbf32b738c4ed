"""Edits of a whole statement: removed, moved, indented, or made to keep its result."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

from hwgrader.diagnosis.edits.code import Code, Edit, Span
from hwgrader.diagnosis.edits.operators import OPERATORS, is_sum

_BLOCKS = (ast.For, ast.While, ast.If, ast.With)


def edits(code: Code, node: Any) -> Iterator[Edit]:
    if node is not code.node:
        yield from _removal(code, node)
        yield from _keeping(code, node)
        yield from moves(code, node)


def moves(code: Code, node: Any) -> Iterator[Edit]:
    follows_another = code.text[code.whole_lines(node)[0] : code.span(node)[0]].strip()
    if node is not code.node and not follows_another:
        yield from _moves(code, node)


def _removal(code: Code, node: Any) -> Iterator[Edit]:
    removed = [(*code.span(node), "pass")]
    if only_prints(node):
        advice = "this progress message fails: mend it, or remove it"
        yield Edit(code, 0.5, removed, node, advice, harmless=True)
    elif isinstance(node, ast.If):
        yield Edit(code, 0.7, removed, node, "remove this line and its block")
    elif not isinstance(node, _BLOCKS) and not _is_exit(code, node):
        alone = code.text[slice(*code.whole_lines(node))].partition("#")[0].strip() == code.of(node)
        advice = "remove this line" if alone else f"remove `{code.of(node)[:80]}`"
        yield Edit(code, 1.9, removed, node, advice)


def _keeping(code: Code, node: Any) -> Iterator[Edit]:
    """Change where a statement's result goes."""
    if isinstance(node, ast.AugAssign):
        gap = code.span(node.target)[1], code.bracketed(node.value)[0]
        sign, target = code.text[slice(*gap)].strip().removesuffix("="), code.of(node.target)
        if others := OPERATORS.get(sign, "").split():
            yield Edit(code, 1, [(*gap, f" {others[0]}= ")], node)
        yield Edit(code, 1.8, [(*gap, " = ")], node)
        tight = sign in "+-" and not is_sum(node.value)
        value = code.of(node.value) if tight else code.atom(node.value)
        yield code.put(2.1, node, f"{target} = {target} {sign} {value}")
    elif isinstance(node, ast.Assign) and len(node.targets) == 1:
        gap = code.span(node.targets[0])[1], code.bracketed(node.value)[0]
        if not isinstance(node.targets[0], (ast.Tuple, ast.List)):
            yield from (Edit(code, 2, [(*gap, f" {new} ")], node) for new in ("+=", "-="))
        if code.of(node.value).startswith(f"{code.of(node.targets[0])}."):  # it may work in place
            yield code.put(1.2, node, code.of(node.value))
        yield code.put(2.4, node, f"{code.of(node.targets[0])}.append({code.of(node.value)})")
    elif isinstance(node, ast.Expr) and not only_prints(node):
        start, mentioned = code.span(node)[0], dict.fromkeys(re.findall(r"\w+", code.of(node)))
        for prefix in ["return ", *(f"{name} = " for name in mentioned if name in code.bound)]:
            yield Edit(code, 1.2, [(start, start, prefix)], node)
    elif isinstance(node, ast.Return) and node.value:
        for name in code.unused[-3:]:
            yield code.put(2.2, node, f"return {code.of(node.value)}, {name}")
            yield code.put(2.2, node, f"return {name}, {code.of(node.value)}")


def _is_exit(code: Code, node: Any) -> bool:
    """Code that stands below the function's own `return` is no part of the answer."""
    return isinstance(node, (ast.Return, ast.Raise)) and code.parent[node] is code.node


def _moves(code: Code, node: Any) -> Iterator[Edit]:
    parent: Any = code.parent[node]
    siblings = parent.body if node in parent.body else parent.orelse
    index, lines = siblings.index(node), code.whole_lines(node)

    def beside(other: Any, span: Span = lines) -> str:
        """The statement's lines, indented as another's are."""
        old, new = (code.text[code.whole_lines(n)[0] : code.span(n)[0]] for n in (node, other))
        return "\n".join(
            new + line.removeprefix(old) for line in code.text[slice(*span)].split("\n")
        )

    def moved(cost: float, other: Any, advice: str, before: bool = False) -> Edit:
        start, end = code.whole_lines(other)
        arrival = (
            (start, start, f"{beside(other)}\n") if before else (end, end, f"\n{beside(other)}")
        )
        return Edit(code, cost, [(*code.span(node), "pass"), arrival], node, advice, moves=True)

    if isinstance(parent, _BLOCKS):
        block = f"the block of {code.place(parent.lineno)}"
        cost = 0.9 if node is siblings[-1] else 2.5
        yield moved(cost, parent, f"this belongs after {block}: indent it less")
        if 1 < len(siblings) - index < 4 and index:
            rest = lines[0], code.whole_lines(siblings[-1])[1]
            advice = f"this and the lines after it belong after {block}: indent them less"
            yield Edit(code, 1.5, [(*rest, beside(parent, rest))], node, advice, moves=True)
        yield moved(1.8, parent, f"this belongs before {block}", before=True)
    for other in siblings[max(0, index - 4) : index + 5]:
        if isinstance(other, (ast.For, ast.While)) and other is not node:
            after = other.lineno < node.lineno
            advice = f"this belongs inside the loop of {code.place(other.lineno)}"
            if after:
                advice += ": indent it"
            yield moved(1.4 if after else 2.1, other.body[-1 if after else 0], advice, not after)
        if isinstance(parent, (ast.For, ast.While)) and other is not node:
            before = other.lineno < node.lineno
            advice = f"this belongs {'before' if before else 'after'} {code.place(other.lineno)}"
            yield moved(2 + 0.1 * abs(siblings.index(other) - index), other, advice, before)
    if parent is code.node and node is siblings[-1] and not isinstance(node, ast.Return):
        end, indent = lines[1], code.text[lines[0] : code.span(node)[0]]
        for result in [*reversed(code.unused), ", ".join(code.unused), "self"]:
            splice = end, end, f"\n{indent}return {result}"
            yield Edit(code, 1, [splice], node, f"add `return {result}` after this line")


def only_prints(node: ast.stmt) -> bool:
    if isinstance(node, ast.If):
        return all(map(only_prints, [*node.body, *node.orelse]))
    call = node.value if isinstance(node, ast.Expr) else None
    return isinstance(call, ast.Call) and ast.unparse(call.func) == "print"
