"""All the single edits of a function and its helpers, likeliest first."""

from __future__ import annotations

import ast
import difflib
import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from hwgrader.diagnosis.edits import calls, ideas, operands, operators, statements
from hwgrader.diagnosis.edits.code import Code, Edit, Vocabulary, converts
from hwgrader.source.names import Name
from hwgrader.source.outline import Outline
from hwgrader.source.statements import is_argument_check

MAX_NODES = 1500  # of the syntax tree that is edited: about 100 lines of NumPy
_MAX_PARTS = 30
_ON_THE_RAISING_LINE = 0.7  # taken off an edit's cost


def ranked_edits(
    outline: Outline,
    name: Name,
    graded: Sequence[Name],
    reference: Outline,
    raised_at: tuple[str, int] | None = None,
    is_suspect: Callable[[str, ast.stmt], bool] | None = None,
) -> list[Edit]:
    """`raised_at` is the file and line at which the function raised an exception, if it did.

    Given `is_suspect(file, statement)`, only such statements have their expressions edited.
    """
    if outline.node(name) is None:
        return list(_renamings(outline, name, graded))
    found: list[Edit] = []
    room, vocabularies = MAX_NODES, {}
    for part in own_parts(outline, name, graded):
        code = Code(outline, part)
        room -= len(code.parent)
        if room < 0:
            break
        if part.file not in vocabularies:
            vocabularies[part.file] = _vocabulary(outline, part.file, name, graded, reference)
        line = raised_at[1] if raised_at and raised_at[0] == part.file else 0
        single = list(_edits(code, vocabularies[part.file], line, is_suspect))
        if added := _added_parameters(code, reference.node(name), part == outline.resolve(name)):
            single = [edit for edit in single if not _brings_in(edit, added)]
        found += [*single, *_repeated(single)]
    for edit in found:
        if raised_at and (edit.file, edit.line) == raised_at:
            edit.cost -= _ON_THE_RAISING_LINE
    return sorted(found, key=lambda edit: edit.cost)


def _edits(
    code: Code,
    words: Vocabulary,
    raising_line: int,
    is_suspect: Callable[[str, ast.stmt], bool] | None,
) -> Iterator[Edit]:
    yield from ideas.of_function(code)
    for statement in code.statements:
        is_raising = statement.lineno <= raising_line <= statement.end_lineno
        if (is_argument_check(statement) or converts(statement)) and not is_raising:
            continue
        is_stop = ideas.stops_early(statement) and not words.reference_stops_early
        if is_stop or is_argument_check(statement):  # another condition would only hide it
            yield ideas.removal(code, statement)
            continue
        if ideas.is_stopping_threshold(code, statement) and not words.reference_stops_early:
            continue
        is_simple = not hasattr(statement, "body") and not isinstance(statement, ast.Expr)
        if is_simple and is_suspect and not is_suspect(code.file, statement):
            yield from statements.moves(code, statement)
            continue
        yield from statements.edits(code, statement)
        if statements.only_prints(statement):
            continue
        nodes = list(code.expressions(statement))
        yield from operands.exchanges(code, statement, nodes)
        for node in nodes:
            yield from operators.edits(code, node)
            yield from operands.edits(code, node, words)
            yield from calls.edits(code, node, words)
            yield from ideas.of_expression(code, node)
            if is_raising:
                yield from ideas.one_too_far(code, node)


def _added_parameters(code: Code, model: ast.stmt | None, is_graded: bool) -> set[str]:
    """The student's own optional ones, such as `verbose=False`. An edit must not lean on them."""
    if not isinstance(code.node, ast.FunctionDef):
        return set()
    arguments = code.node.args
    first = len(arguments.args) - len(arguments.defaults)
    if is_graded and isinstance(model, ast.FunctionDef):
        first = max(first, len(model.args.args))
    return {argument.arg for argument in arguments.args[first:]}


def _brings_in(edit: Edit, names: set[str]) -> bool:
    new = {word for _, _, text in edit.splices for word in re.findall(r"\w+", text)}
    old = {word for a, b, _ in edit.splices for word in re.findall(r"\w+", edit.code.text[a:b])}
    return bool(names & (new - old))


def _repeated(edits: list[Edit]) -> Iterator[Edit]:
    """One mistake can stand on several lines, as when each derivative sums for a mean."""
    groups: dict[object, list[Edit]] = defaultdict(list)
    for edit in edits:
        if edit.advice or edit.splices[1:] or edit.cost > 3.6:
            continue
        if isinstance(edit.about, ast.Constant) and not hasattr(edit.code.parent[edit.about], "op"):
            continue  # equal arguments need not be one mistake
        start, end, new = edit.splices[0]
        old = edit.code.text[start:end]
        groups[old, new].append(edit)
        if len(old) > 2 and old in new:  # it wraps what was there
            wrapper = new.replace(old, "\0", 1)
            groups[wrapper].append(edit)
            groups[wrapper, old[:4], None].append(edit)  # on lines that look alike
    for group in {tuple(map(id, group)): group for group in groups.values() if group[1:]}.values():
        splices = sorted(edit.splices[0] for edit in group)
        if all(a[1] <= b[0] for a, b in zip(splices, splices[1:])):
            first = min(group, key=lambda edit: edit.splices[0])
            yield replace(first, cost=first.cost + 0.9, splices=splices)


def own_parts(outline: Outline, name: Name, graded: Sequence[Name]) -> list[Name]:
    """The function, and the helpers and constants that it uses without another graded one."""
    parts, own_class = [outline.resolve(name)], outline.resolve(name.top)
    others = {outline.resolve(other) for other in graded if other.top != name}
    for part in parts:
        for used in outline.uses(part):
            is_whole_class = name.is_method and used == own_class
            if not (used in others or used in parts or is_whole_class or len(parts) == _MAX_PARTS):
                parts.append(used)
    return [part for part in parts if isinstance(outline.node(part), (ast.FunctionDef, ast.Assign))]


def _renamings(outline: Outline, name: Name, graded: Sequence[Name]) -> Iterator[Edit]:
    nodes = outline.nodes(name.file)
    ungraded = [Name(name.file, n) for n in nodes if Name(name.file, n) not in graded]
    functions = [f.name for f in ungraded if isinstance(outline.node(f), ast.FunctionDef)]
    for other in difflib.get_close_matches(name.name, functions):
        code = Code(outline, outline.resolve(Name(name.file, other)))
        old, new = code.name.last, name.last
        if (start := code.text.find(f" {old}", code.span(code.node)[0]) + 1) > 0:
            advice = f"`{old}` should be `{new}`"
            if old == new:
                advice = f"indent this, so that it is a method of {name.top.name}"
            code.name = name
            yield Edit(code, 1, [(start, start + len(old), new)], code.node, advice)


def numpy_name(outline: Outline, file: str) -> str:
    nodes = outline.nodes(file).values()
    imports = [alias for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return next((alias.asname or "numpy" for alias in imports if alias.name == "numpy"), "np")


def _vocabulary(
    outline: Outline, file: str, name: Name, graded: Sequence[Name], reference: Outline
) -> Vocabulary:
    """For edits in `file`, in search of a mistake in the graded function `name`."""
    nodes = outline.nodes(file)
    in_class = ast.walk(outline.node(name.top) or ast.Pass())
    stored = [n for n in in_class if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store)]
    numbers, words, stops_early = _of_reference(reference, name, tuple(graded))
    others = [f for f in graded if f.file == file and not f.is_method and f != name]
    return Vocabulary(
        numpy=numpy_name(outline, file),
        globals={*nodes},
        graded=[other.name for other in others],
        attributes={node.attr for node in stored},
        reference_numbers=numbers,
        reference_words=words,
        reference_stops_early=stops_early,
    )


@functools.lru_cache(maxsize=64)
def _of_reference(
    reference: Outline, name: Name, graded: tuple[Name, ...]
) -> tuple[set[float], set[str], bool]:
    """The numbers and the words of the solution's function, and whether it can stop early."""
    parts = own_parts(reference, name, graded)
    model = [node for part in parts for node in ast.walk(reference.nodes(part.file)[part.name])]
    constants = [node.value for node in model if isinstance(node, ast.Constant)]
    return (
        {1, *(value for value in constants if isinstance(value, (int, float)))},
        {word for part in parts for word in reference.words(part)},
        any(isinstance(node, (ast.Break, ast.While)) for node in model),
    )
