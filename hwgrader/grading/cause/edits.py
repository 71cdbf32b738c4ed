"""All the single edits of a function and its helpers, likeliest first."""

from __future__ import annotations

import ast
import difflib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hwgrader.grading.cause import expressions, statements
from hwgrader.grading.cause.code import Code, Edit
from hwgrader.grading.cause.expressions import Vocabulary
from hwgrader.grading.habits import is_check
from hwgrader.grading.outline import Outline
from hwgrader.sandbox.modules import Name

MAX_CHARACTERS = 6000  # of the code that is edited, without its docstrings


def ranked_edits(
    outline: Outline, name: Name, graded: Sequence[Name], reference: Outline, suspect: int = 0
) -> list[Edit]:
    """`suspect` is the line on which the function raised an exception, if it did."""
    if outline.node(name) is None:
        return list(_renamings(outline, name, graded))
    words = _vocabulary(outline, name, graded, reference)
    found: list[Edit] = []
    room = MAX_CHARACTERS
    for part in _own_parts(outline, name, graded):
        if len(outline.text(part)) > 10 * room:
            continue
        code = Code(outline, part)
        room -= len(code.text) - sum(end - start for start, end, _ in code.docstring)
        if room < 0:
            break
        single = list(_edits(code, words, suspect))
        found += [*single, *_repeated(single)]
    for edit in found if suspect else ():
        edit.cost -= 0.7 * (edit.line == suspect)
    return sorted(found, key=lambda edit: edit.cost)


def _edits(code: Code, words: Vocabulary, suspect: int) -> Iterator[Edit]:
    for statement in code.statements:
        if is_check(statement) and not statement.lineno <= suspect <= statement.end_lineno:
            continue
        yield from statements.edits(code, statement)
        if not statements.only_prints(statement):
            nodes = list(code.expressions(statement))
            found = [edit for node in nodes for edit in expressions.edits(code, node, words)]
            target = statement.targets[0] if isinstance(statement, ast.Assign) else None
            for edit in [*found, *expressions.exchanges(code, statement, nodes)]:
                edit.assigns = target.id if isinstance(target, ast.Name) else ""
                yield edit


def _repeated(edits: list[Edit]) -> Iterator[Edit]:
    """One slip can stand on several lines, as when each derivative sums where it should average."""
    groups: dict[object, list[Edit]] = defaultdict(list)
    for edit in edits:
        is_argument = isinstance(edit.about, ast.Constant) and not isinstance(
            edit.code.parent[edit.about], ast.BinOp
        )
        if not edit.advice and not is_argument and len(edit.splices) == 1 and edit.cost <= 3.6:
            start, end, new = edit.splices[0]
            old = edit.code.text[start:end]
            groups[old, new].append(edit)
            if len(old) > 2 and old in new:  # it wraps what was there
                groups[new.replace(old, "\0", 1)].append(edit)
    for group in groups.values():
        splices = sorted(edit.splices[0] for edit in group)
        if group[1:] and all(a[1] <= b[0] for a, b in zip(splices, splices[1:])):
            first = min(group, key=lambda edit: edit.splices[0])
            yield replace(first, cost=first.cost + 0.9, splices=splices)


def _own_parts(outline: Outline, name: Name, graded: Sequence[Name]) -> list[Name]:
    """The function, and the helpers and constants that it uses without another graded one."""
    parts = [name]
    for part in parts:
        others = [
            used
            for used in outline.uses(part)
            if used not in graded or used[1].startswith(f"{name[1]}.")
        ]
        parts += [used for used in others if used not in parts and used[0] == name[0]]
    return [p for p in parts if isinstance(outline.node(p), (ast.FunctionDef, ast.Assign))]


def _renamings(outline: Outline, name: Name, graded: Sequence[Name]) -> Iterator[Edit]:
    nodes = outline.nodes(name[0])
    spare = [
        n
        for n, node in nodes.items()
        if isinstance(node, ast.FunctionDef) and (name[0], n) not in graded
    ]
    for other in difflib.get_close_matches(name[1], spare):
        code = Code(outline, (name[0], other))
        old, new = (n.rpartition(".")[2] for n in (other, name[1]))
        start = code.text.index(old, code.span(code.node)[0] + len("def"))
        code.name = name
        yield Edit(
            code, 1, [(start, start + len(old), new)], code.node, f"`{old}` should be `{new}`"
        )


def _vocabulary(
    outline: Outline, name: Name, graded: Sequence[Name], reference: Outline
) -> Vocabulary:
    nodes = outline.nodes(name[0])
    imports = [a for node in nodes.values() if isinstance(node, ast.Import) for a in node.names]
    numpy = next((a.asname or a.name for a in imports if a.name == "numpy"), "np")
    parts = _own_parts(reference, name, graded)
    model = [n for part in parts for n in ast.walk(reference.nodes(part[0])[part[1]])]
    constants = {n.value for n in model if isinstance(n, ast.Constant)}
    return Vocabulary(
        numpy,
        {*nodes},
        [n for file, n in graded if file == name[0] and "." not in n and n != name[1]],
        {value for value in constants if isinstance(value, (int, float))} - {True} | {1},
        {word for part in parts for word in reference.words(part)},
    )
