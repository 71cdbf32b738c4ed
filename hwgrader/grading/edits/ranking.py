"""All the single edits of a function and its helpers, likeliest first."""

from __future__ import annotations

import ast
import difflib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hwgrader.grading.edits import calls, operands, operators, statements
from hwgrader.grading.edits.code import Code, Edit, Vocabulary, converts
from hwgrader.grading.outline import Outline, is_check
from hwgrader.sandbox.modules import Name

MAX_NODES = 1500  # of the syntax tree that is edited: about 100 lines of NumPy


def ranked_edits(
    outline: Outline, name: Name, graded: Sequence[Name], reference: Outline, suspect: int = 0
) -> list[Edit]:
    """`suspect` is the line on which the function raised an exception, if it did."""
    if outline.node(name) is None:
        return list(_renamings(outline, name, graded))
    words = _vocabulary(outline, name, graded, reference)
    found: list[Edit] = []
    room = MAX_NODES
    for part in _own_parts(outline, name, graded):
        code = Code(outline, part)
        room -= len(code.parent)
        if room < 0:
            break
        single = list(_edits(code, words, suspect))
        found += [*single, *_repeated(single)]
    for edit in found if suspect else ():
        edit.cost -= 0.7 * (edit.line == suspect)
    return sorted(found, key=lambda edit: edit.cost)


def _edits(code: Code, words: Vocabulary, suspect: int) -> Iterator[Edit]:
    for statement in code.statements:
        is_given = is_check(statement) or converts(statement)
        if is_given and not statement.lineno <= suspect <= statement.end_lineno:
            continue
        yield from statements.edits(code, statement)
        if statements.only_prints(statement):
            continue
        nodes = list(code.expressions(statement))
        found = list(operands.exchanges(code, statement, nodes))
        for node in nodes:
            found += operators.edits(code, node)
            found += operands.edits(code, node, words)
            found += calls.edits(code, node, words)
        target = statement.targets[0] if isinstance(statement, ast.Assign) else None
        for edit in found:
            if isinstance(target, ast.Name) and edit.about is not target:
                edit.assigns = target.id
            yield edit


def _repeated(edits: list[Edit]) -> Iterator[Edit]:
    """One slip can stand on several lines, as when each derivative sums where it should average."""
    groups: dict[object, list[Edit]] = defaultdict(list)
    for edit in edits:
        if edit.advice or edit.splices[1:] or edit.cost > 3.6:
            continue
        if isinstance(edit.about, ast.Constant) and not hasattr(edit.code.parent[edit.about], "op"):
            continue  # equal arguments need not be one slip
        start, end, new = edit.splices[0]
        old = edit.code.text[start:end]
        groups[old, new].append(edit)
        if len(old) > 2 and old in new:  # it wraps what was there
            groups[new.replace(old, "\0", 1)].append(edit)
            groups[new.replace(old, "\0", 1), old[:4], None].append(
                edit
            )  # on lines that look alike
    for group in {tuple(map(id, group)): group for group in groups.values() if group[1:]}.values():
        splices = sorted(edit.splices[0] for edit in group)
        if all(a[1] <= b[0] for a, b in zip(splices, splices[1:])):
            first = min(group, key=lambda edit: edit.splices[0])
            yield replace(first, cost=first.cost + 0.9, splices=splices)


def _own_parts(outline: Outline, name: Name, graded: Sequence[Name]) -> list[Name]:
    """The function, and the helpers and constants that it uses without another graded one."""
    parts = [name]
    for part in parts:
        for file, used in outline.uses(part):
            is_own = (file, used) not in graded or used.startswith(f"{name[1]}.")
            if is_own and file == name[0] and (file, used) not in parts and len(parts) < 30:
                parts.append((file, used))
    return [part for part in parts if isinstance(outline.node(part), (ast.FunctionDef, ast.Assign))]


def _renamings(outline: Outline, name: Name, graded: Sequence[Name]) -> Iterator[Edit]:
    file, wanted = name
    functions = [n for n, node in outline.nodes(file).items() if isinstance(node, ast.FunctionDef)]
    for other in difflib.get_close_matches(
        wanted, [n for n in functions if (file, n) not in graded]
    ):
        code = Code(outline, (file, other))
        old, new = other.rpartition(".")[2], wanted.rpartition(".")[2]
        if (start := code.text.find(f" {old}", code.span(code.node)[0]) + 1) > 0:
            moved = f"indent this, so that it is a method of {wanted.partition('.')[0]}"
            code.name, advice = name, moved if old == new else f"`{old}` should be `{new}`"
            yield Edit(code, 1, [(start, start + len(old), new)], code.node, advice)


def _vocabulary(
    outline: Outline, name: Name, graded: Sequence[Name], reference: Outline
) -> Vocabulary:
    nodes = outline.nodes(name[0])
    imports = [a for node in nodes.values() if isinstance(node, ast.Import) for a in node.names]
    kin = list(ast.walk(nodes[name[1].partition(".")[0]]))
    stored = [n for n in kin if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store)]
    parts = _own_parts(reference, name, graded)
    model = [node for file, part in parts for node in ast.walk(reference.nodes(file)[part])]
    constants = [node.value for node in model if isinstance(node, ast.Constant)]
    return Vocabulary(
        numpy=next((alias.asname or "numpy" for alias in imports if alias.name == "numpy"), "np"),
        globals={*nodes},
        graded=[n for file, n in graded if file == name[0] and "." not in n and n != name[1]],
        attributes={node.attr for node in stored},
        model_numbers={1, *(value for value in constants if isinstance(value, (int, float)))},
        model_words={word for part in parts for word in reference.words(part)},
    )
