"""The cause of an exception, from its message and from the values that it was given."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import replace

from hwgrader.diagnosis.attempt import Attempt, shown
from hwgrader.diagnosis.cases import Case
from hwgrader.diagnosis.edits import spelling
from hwgrader.diagnosis.edits.code import Code, Edit
from hwgrader.diagnosis.edits.ideas import REFUSES
from hwgrader.diagnosis.edits.ranking import numpy_name, own_parts, ranked_edits
from hwgrader.diagnosis.flow import Flow, Step, behind, trace
from hwgrader.diagnosis.lines import broadcast
from hwgrader.result import Fault, Reason
from hwgrader.testing.arrays import Array

_MAX_EDIT_COST = 3.3


def explain(attempt: Attempt, case: Case) -> Fault:
    """The exception's own fault, with the reason and the line behind it where those show."""
    assert case.error
    fault = replace(case.error, evidence=shown(case.input) | case.error.evidence)
    if fault.reason is not Reason.EXCEPTION:
        return fault
    if other := other_parameters(attempt):
        return replace(other, evidence=other.evidence | case.error.evidence)
    if not fault.line or any(edit.cost <= spelling.CERTAIN for edit in spellings(attempt, fault)):
        return fault
    raised = fault.evidence.get("raised", "")
    if "NoneType" in raised and (silent := without_return(attempt, fault)):
        return silent
    if raised.startswith("AssertionError"):
        return replace(fault, sentence=REFUSES)
    flow = trace(attempt, case.input)
    failed, operands = flow.failure(fault.file, fault.line)
    right = attempt.solution.values(case.input, {})
    if found := broadcast(behind(operands), right):
        return from_broadcast(attempt, fault, *found)
    indexed = operands[0] if isinstance(failed, ast.Subscript) and operands else None
    if indexed and indexed.value is not None and not indexed.value.ndim:
        where = f"`{ast.unparse(indexed.site.node)[:60]}` is a single number"
        sentence = "it takes an index of a single number"
        return replace(fault, sentence=sentence, evidence=fault.evidence | {"where": where})
    is_product = isinstance(getattr(failed, "op", None), ast.MatMult)
    is_length = isinstance(failed, ast.Call) and ast.unparse(failed.func) == "len"
    if (is_product or is_length) and (row := _single_entry(case, operands)):
        sentence = "it takes one number out of an array, and then uses it as an array"
        place = attempt.place((fault.file, fault.line), row.line[0])
        where = f"`{ast.unparse(row.site.node)}` is a single number when {place} gets it"
        moved = replace(fault, sentence=sentence, evidence=fault.evidence | {"where": where})
        return attempt.at(moved, *row.line)
    context = _context(attempt, fault, flow, operands)
    if (odd := _first_odd_shape(operands, right)) and odd.line != (fault.file, fault.line):
        text, place = ast.unparse(odd.site.node)[:60], attempt.place(odd.line, fault.file)
        shape = getattr(odd.value, "shape", ())
        context["where"] = f"the shapes first go wrong on {place}: `{text}` is {shape}"
    return replace(fault, evidence=fault.evidence | context)


def at_zero_count(case: Case) -> Fault:
    """An exception that comes only when a loop makes no step."""
    assert case.error
    sentence = (
        f"it fails when {case.input.zero_count} is 0, and only then: it must also work "
        "when its loop makes no step"
    )
    if case.error.evidence.get("raised", "").startswith(("UnboundLocalError", "IndexError")):
        sentence = (
            f"it fails when {case.input.zero_count} is 0: this line needs a value that only the "
            "loop sets, and then the loop makes no step"
        )
    return replace(case.error, sentence=sentence, evidence=shown(case.input) | case.error.evidence)


def without_return(attempt: Attempt, fault: Fault) -> Fault | None:
    """The one function that has no `return`, though its result is used."""
    parts = own_parts(attempt.outline, attempt.function.name, attempt.graded)
    nodes = {name: node for name in parts if (node := attempt.node(name))}
    every = [each for node in nodes.values() for each in ast.walk(node)]
    unused = {each.value for each in every if isinstance(each, ast.Expr)}
    calls = [each for each in every if isinstance(each, ast.Call) and each not in unused]
    used = {attempt.function.name.last, *(ast.unparse(c.func).rpartition(".")[2] for c in calls)}
    silent = [
        (name, node)
        for name, node in nodes.items()
        if name.last in used
        if not any(isinstance(n, (ast.Return, ast.Yield, ast.YieldFrom)) for n in ast.walk(node))
    ]
    if len(silent) != 1:
        return None
    name, node = silent[0]
    who = "it" if name.last == attempt.function.name.last else name.last
    sentence = f"{who} returns None: a return statement is missing"
    return attempt.at(replace(fault, sentence=sentence), name.file, node.body[-1].lineno)


def other_parameters(attempt: Attempt) -> Fault | None:
    """Parameters that no call as in the handout can fill, or the handout's in another order."""
    name = attempt.function.name
    theirs, ours = attempt.node(), attempt.runner.reference.outline.node(name)
    if not theirs or not isinstance(ours, ast.FunctionDef) or theirs.args.vararg:
        return None
    got, want = ([arg.arg for arg in node.args.args] for node in (theirs, ours))
    shared = [each for each in got if each in want]
    if len(got) - len(theirs.args.defaults) > len(want):
        sentence = "it needs more arguments than it is given: its parameters are not the handout's"
    elif len(got) < len(want) - len(ours.args.defaults):
        sentence = "it takes fewer arguments than it is given: its parameters are not the handout's"
    elif any(got.index(each) != want.index(each) for each in shared):
        sentence = "its parameters are not in the handout's order"
    else:
        return None
    evidence = {"expected": f"{name.last}({', '.join(want)})"}
    fault = Fault(sentence, evidence, Reason.EXCEPTION)
    return attempt.at(fault, attempt.outline.resolve(name).file, theirs.lineno)


def from_broadcast(attempt: Attempt, fault: Fault, square: Step, column: Step) -> Fault:
    sentence = "it mixes a column of shape (n, 1) with a vector of shape (n,), which gives n by n"
    where = attempt.place(square.line, column.line[0])
    evidence = fault.evidence | {"where": f"the column begins here, and the two meet on {where}"}
    if square.line == column.line:
        evidence = fault.evidence
    return attempt.at(replace(fault, sentence=sentence, evidence=evidence), *column.line)


def _single_entry(case: Case, operands: Sequence[Step]) -> Step | None:
    """If an operand is a number because one entry was taken from an argument: that step."""
    for operand in operands:
        if operand.value is None or operand.value.ndim or operand.value.dtype.kind != "f":
            continue
        for step in behind([operand], lambda each: each.value is None or each.value.ndim > 0):
            is_entry = isinstance(step.site.node, ast.Subscript) and step.is_new and step.sources
            arrays = case.input.arrays.values()
            if is_entry and any(step.sources[0].holds(array) for array in arrays):
                return step
    return None


def _first_odd_shape(operands: Sequence[Step], right: Sequence[Array]) -> Step | None:
    """If an operand has a size that no array of the solution's has: where that size came from."""
    lengths = {1, *(length for array in right for length in array.shape)}

    def is_usual(step: Step) -> bool:
        return step.value is not None and {*step.value.shape} <= lengths

    odd = behind([step for step in operands if not is_usual(step)], is_usual)
    return next((step for step in odd if right and step.is_new and step.value is not None), None)


def _context(
    attempt: Attempt, fault: Fault, flow: Flow, operands: Sequence[Step]
) -> dict[str, str]:
    """The shapes that the failing expression was given, and the line that called a helper."""
    found = {}
    arrays = [step for step in operands if step.value is not None and step.value.ndim]
    if arrays:
        texts = ((ast.unparse(step.site.node)[:40], step.value) for step in arrays[:3])
        found["shapes"] = ", ".join(f"`{text}` is {getattr(v, 'shape', ())}" for text, v in texts)
    own = attempt.outline.resolve(attempt.function.name)
    if flow.steps and flow.steps[-1].site.owner != own:
        for step in [step for step in flow.steps if step.site.owner == own][-1:]:
            found["called by"] = attempt.place(step.line, fault.file)
    return found


def edits(attempt: Attempt, fault: Fault, raised: Fault) -> list[Edit]:
    """First what the message calls for. Then edits of the line that raised, and of `fault`'s."""
    places = {(fault.file, fault.line), (raised.file, raised.line)}

    name, reference = attempt.function.name, attempt.runner.reference.outline
    at = (raised.file, raised.line) if raised.line else None
    ranked = ranked_edits(attempt.outline, name, attempt.graded, reference, at)
    for edit in ranked:
        if (edit.file, edit.line) not in places:
            edit.cost += 0.5
    ranked.sort(key=lambda edit: edit.cost)
    return [edit for edit in ranked if edit.cost <= _MAX_EDIT_COST]


def spellings(attempt: Attempt, fault: Fault) -> list[Edit]:
    outline, message = attempt.outline, fault.evidence.get("raised", "")
    for part in own_parts(outline, attempt.function.name, attempt.graded):
        node = outline.node(part)
        if node and part.file == fault.file and node.lineno <= fault.line <= (node.end_lineno or 0):
            known, numpy = {*outline.nodes(part.file)}, numpy_name(outline, part.file)
            found = spelling.edits(Code(outline, part), fault.line, message, numpy, known)
            return sorted(found, key=lambda edit: edit.cost)
    return []
