"""The cause of each wrong part of a result: how it differs, how near it is, and where it arises.

How near it is depends on values alone. The student's code gives only the line and the edit.
"""

from __future__ import annotations

import ast
import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hwgrader.assignment.checks import Check
from hwgrader.diagnosis import crashes, differences
from hwgrader.diagnosis.attempt import Attempt, shown
from hwgrader.diagnosis.cases import Case, spoken
from hwgrader.diagnosis.causes import Cause, Severity
from hwgrader.diagnosis.differences import Clue, Difference
from hwgrader.diagnosis.edits.code import Code, Edit
from hwgrader.diagnosis.edits.operators import is_sum
from hwgrader.diagnosis.edits.ranking import ranked_edits
from hwgrader.diagnosis.evidence import ROUNDING, Evidence
from hwgrader.diagnosis.flow import Step, behind
from hwgrader.diagnosis.known_mistakes import KnownMistakes
from hwgrader.diagnosis.lines import WrongValue
from hwgrader.diagnosis.search import MAX_TRIES, Search
from hwgrader.result import Fault, Reason
from hwgrader.runner.records import TestRecord
from hwgrader.runner.suite import Test
from hwgrader.testing.arrays import alike, is_numbers

HARMLESS_ERROR = 1e-4  # of the largest entry, on every input
NEAR_ERROR = 0.1
_MAX_PARTS = 3  # that are explained
_MAX_EDIT_COST = 4.2
_TRIES_ONCE_RECOGNISED = 100
_OFF_THE_PATH = 1.2  # added to the cost of an edit of a line whose values the solution has too


class Found(NamedTuple):
    causes: Sequence[Cause] = ()
    edit: Edit | None = None  # the first that is advised
    is_unrelated: bool = False
    is_stale: bool = False  # the last cause is a value from before the last update


class _Explained(NamedTuple):
    faults: list[Fault]
    severity: Severity
    edit: Edit | None
    value: WrongValue
    found: list[Difference]


def explain(
    evidence: Evidence,
    search: Search,
    known: KnownMistakes,
    records: Sequence[TestRecord],
    explained: Collection[Test],
) -> Found:
    """`explained` has the tests whose own sentences are about an earlier cause."""
    attempt, names = evidence.attempt, _wrong_names(evidence)
    if not names:
        return Found()
    parts, causes = list[_Explained](), list[Cause]()
    for name in names:
        cases = [case for case in evidence.wrong if name in case.wrong]
        own_sentence = not causes and evidence.record_of(cases[0]).test not in explained
        if parts and _stops_early(parts[-1]) and not cases[0].parts[name].has_shape:
            tests = causes[-1].tests | _tests(evidence, name, parts[-1])  # so its history is short
            causes[-1] = replace(causes[-1], tests=tests)
            continue
        part = _explain_part(evidence, search, name, cases, own_sentence)
        if parts and not (part.found or part.edit) and not (parts[-1].found or parts[-1].edit):
            continue  # with neither understood, it may be the same mistake again
        tests = _tests(evidence, name if names[1:] else None, part)
        parts.append(part)
        causes.append(Cause(part.faults[0], tests, part.severity, tuple(part.faults[1:])))
    edit = next((part.edit for part in parts if part.edit), None)
    is_stale = any(difference.clue is Clue.STALE for difference in parts[-1].found)
    if len(causes) == 1 and causes[0].severity < Severity.UNKNOWN and parts[0].found:
        return Found(causes, edit, False, is_stale)

    # However many parts are wrong, the whole may be near, or be one mistake from the solution.
    smallest = evidence.wrong[0]
    cases = [*(case for case in evidence.fresh(smallest) if case.wrong), *evidence.wrong]
    ignored = differences.ignored(attempt, cases[0])
    tests = frozenset().union(*(cause.tests for cause in causes))
    severity = _by_error(cases, list(smallest.parts))
    is_blind = len(ignored) > 1 or len(ignored) == len(cases[0].input.arrays) == 1
    may_be_one_edit = severity is Severity.UNKNOWN and not (is_blind or attempt.layout)
    if may_be_one_edit and (match := known.unnamed(attempt, cases[:5], records)):
        severity, tests = Severity.NEAR_MISS, tests | match.tests
    if ignored and not parts[0].found and not parts[0].edit:
        sentence = f"its result does not depend on {' or '.join(ignored)}, and it should"
        causes[0] = replace(causes[0], fault=replace(causes[0].fault, sentence=sentence))
    if severity < Severity.UNKNOWN:
        first, *also = (fault for cause in causes for fault in (cause.fault, *cause.also))
        severity = min(severity, causes[0].severity) if len(causes) == 1 else severity
        return Found([Cause(first, tests, severity, tuple(also))], edit, False, is_stale)
    is_far = not edit and not any(part.found for part in parts)
    is_far &= all(cause.severity is Severity.UNKNOWN for cause in causes)
    fails_all = all(record.fault for record in records if not record.test.checks)
    is_unrelated = is_far and fails_all and (bool(ignored) or not parts[0].value.shares_a_value)
    if is_unrelated:  # so no line of it is more at fault than another
        causes = [replace(causes[0], fault=_unplaced(causes[0].fault), tests=tests)]
    return Found(causes, edit, is_unrelated, is_stale)


def _stops_early(part: _Explained) -> bool:
    return any(difference.clue is Clue.LOOP for difference in part.found)


def _unplaced(fault: Fault) -> Fault:
    evidence = {key: text for key, text in fault.evidence.items() if key != "or"}
    return replace(fault, evidence=evidence, file="", line=0, code="")


def _wrong_names(evidence: Evidence) -> list[str]:
    """A part that may be wrong only because an earlier one is, is left out."""
    wrong, layout = evidence.wrong, evidence.attempt.layout
    found: list[str] = []
    for name in dict.fromkeys(name for case in wrong for name in case.parts):
        cases = [case for case in wrong if name in case.wrong]
        if layout and all(case.parts[name].got is None for case in cases):
            continue
        if any(case.wrong[0] == name or case.parts[name].held for case in cases):
            found.append(name)
    return found[:_MAX_PARTS]


def _tests(evidence: Evidence, name: str | None, explained: _Explained) -> frozenset[Test]:
    """Those that a wrong part fails, or with None, that any does."""
    is_stale = any(difference.clue is Clue.STALE for difference in explained.found)
    is_slight = explained.severity is Severity.HARMLESS

    def shows_it(case: Case) -> bool:
        parts = [part for key, part in case.parts.items() if name in (key, None)]
        is_off = any(p.is_wrong or (p.is_guarded and not p.is_equal) for p in parts)
        is_off |= is_slight and any(part.error > ROUNDING for part in parts)
        return is_off or (is_stale and case in evidence.at_zero_count)

    def has_other_shape(case: Case) -> bool:
        wrong = [part for part in case.parts.values() if part.is_wrong]
        return any(
            not part.has_shape or part.got.dtype.kind != part.want.dtype.kind for part in wrong
        )

    tests = frozenset(test for test in evidence.tests_with(shows_it) if not test.checks)
    return tests | {t for t in evidence.tests_with(has_other_shape) if Check.SHAPE in t.checks}


def _by_error(cases: Sequence[Case], names: Collection[str]) -> Severity:
    parts = [case.parts[name] for case in cases for name in names if name in case.wrong]
    error = max((part.error for part in parts), default=0)
    if error <= HARMLESS_ERROR:
        return Severity.HARMLESS
    return Severity.NEAR_MISS if error <= NEAR_ERROR else Severity.UNKNOWN


def _explain_part(
    evidence: Evidence, search: Search, name: str, cases: Sequence[Case], own_sentence: bool
) -> _Explained:
    attempt, case = evidence.attempt, cases[0]
    fresh = [each for each in evidence.fresh(case) if name in each.wrong]
    found = differences.find(attempt, name, [*fresh, *cases[:2]])
    severity = found[0].severity if len(found) == 1 else Severity.UNKNOWN
    by_error = _by_error([*fresh, *cases], [name])
    others = [p for c in (*fresh, *cases) for key, p in c.parts.items() if key != name]
    if others and all(p.is_equal and not p.held for p in others) and case.parts[name].has_shape:
        severity = min(severity, Severity.NEAR_MISS)

    value = WrongValue(attempt, _simplest(attempt, [*fresh, *cases][0], name), name)
    fault = Fault(_symptom(case, name, by_error), shown(case.input) | case.evidence(name))
    record = evidence.record_of(case)
    if own_sentence and record.fault and _says_more(record) and by_error is not Severity.HARMLESS:
        fault = replace(record.fault, reason=Reason.WRONG_RESULT)
    steps = [value.step_for(difference) for difference in found]
    faults = [replace(fault, sentence=difference.sentence) for difference in found] or [fault]
    if found:
        faults[0] = replace(faults[0], evidence=shown(case.input) | case.evidence(name))
    faults[1:] = [replace(each, evidence={}) for each in faults[1:]]
    for index, step in enumerate(steps):
        faults[index] = attempt.at(faults[index], *step.line) if step else faults[index]

    if case.parts[name].got is None:
        faults[0] = crashes.without_return(attempt, faults[0]) or faults[0]

    edit = None
    if len(found) < 2:
        failed = [
            r for r in evidence.failed if not r.test.checks and not evidence.has_zero_count(r.test)
        ]
        failed = [r for r in failed if any(each in evidence.by_test[r.test] for each in cases)]
        guided = list(_scalings(attempt, found[0], steps[0], value.rows)) if found else []
        tries = _TRIES_ONCE_RECOGNISED if found else MAX_TRIES
        edits = _edits(attempt, value, guided)
        checked = [*fresh[:1], case, *evidence.fresh(case), *cases[1:]]
        edit = search.find(edits, checked, [name], failed, tries)
    if edit:
        sentence = edit.says or faults[0].sentence
        placed_fault = attempt.at(faults[0], edit.file, edit.line)
        faults[0] = replace(placed_fault, sentence=sentence, fix=edit.fix)
    if edit and all(each.parts[name].is_blank for each in cases):  # so judge it as an exception
        severity = min(severity, Severity.NEAR_MISS)
    if not found or not faults[0].line:
        faults[0] = _by_flow(attempt, faults[0], value, is_recognised=bool(found))
    return _Explained(faults, min(severity, by_error), edit, value, found)


def placed(
    evidence: Evidence, search: Search, fault: Fault, failed: Sequence[TestRecord]
) -> tuple[Fault, Edit | None]:
    """Add the line and the edit to the fault of a mistake that is already named."""
    attempt, cases = evidence.attempt, evidence.differing
    if not cases:
        return fault, None
    case = cases[0]
    name = next(name for name, part in case.parts.items() if not part.is_equal)
    fresh = evidence.fresh(case)
    first = next((each for each in fresh if name in each.wrong), case)
    value = WrongValue(attempt, first, name)
    factor = differences.multiple(attempt, name, [each for each in fresh if name in each.wrong])
    guided = _scalings(attempt, factor, value.step_for(factor), value.rows) if factor else ()
    edits = _edits(attempt, value, list(guided))
    edit = search.find(edits, [first, *fresh, *cases], None, failed)
    if edit:
        return replace(attempt.at(fault, edit.file, edit.line), fix=edit.fix), edit
    return (_by_flow(attempt, fault, value, is_recognised=True) if case.wrong else fault), None


def _says_more(record: TestRecord) -> bool:
    """Whether the test has a sentence of its author's, and not only that of a comparison."""
    comparison, fault = record.comparison, record.fault
    if fault is None or fault.reason is not Reason.WRONG_RESULT:
        return False
    return comparison is None or not fault.sentence.startswith(comparison.part)


def _symptom(case: Case, name: str, by_error: Severity) -> str:
    part, subject = case.parts[name], spoken(name)
    if part.got is None:
        return f"{subject} is missing"
    if part.is_numbers and not part.has_shape:
        if not part.want.ndim:
            return f"{subject} is a whole array, where it should be one number"
        return f"{subject} has the wrong shape"
    if part.is_numbers and not np.isfinite(part.got).all():
        return f"{subject} holds NaN or inf"
    if by_error is Severity.HARMLESS:
        return f"{subject} is right to only a few digits"
    return f"{subject} is wrong"


def _simplest(attempt: Attempt, case: Case, name: str) -> Case:
    """One step of a loop, if that shows the mistake: after it, every value is wrong."""
    given = case.input
    for key in given.counts if name == next(iter(case.parts)) else ():
        if 1 < given.arguments[key] != given.rows:
            simpler = attempt.case(attempt.solution.neighbour(given, (key, 1)))
            if attempt.solution.result(simpler.input) is not None and name in simpler.wrong:
                return simpler
    return case


def _by_flow(attempt: Attempt, fault: Fault, value: WrongValue, is_recognised: bool) -> Fault:
    if not is_recognised and (found := value.broadcast()):
        explained = crashes.from_broadcast(attempt, fault, *found)
        return replace(fault, sentence=explained.sentence) if fault.fix else explained
    if not is_recognised and not fault.fix and value.is_on_the_way:
        sentence = (
            f"{fault.sentence}: it is a value from along the way, and a later step is missing"
        )
        step = value.where_computed()
        return attempt.at(replace(fault, sentence=sentence), *step.line) if step else fault
    lines = [] if fault.fix else value.first_wrong_lines()
    if not lines or (is_recognised and lines[1:]):
        return fault
    if others := [attempt.place(line, lines[0][0]) for line in sorted(lines[1:])]:
        evidence = {"or": f"{' or '.join(others)}, whose value this line uses"}
        fault = replace(fault, evidence=evidence | fault.evidence)
    return attempt.at(fault, *lines[0])


def _edits(attempt: Attempt, value: WrongValue, guided: list[Edit]) -> list[Edit]:
    """Of the lines that led to the wrong value. Those that the solution agrees with come later."""
    path, suspects = ({step.line for step in steps} for steps in (value.steps, value.suspects))

    def is_on_path(file: str, statement: ast.stmt) -> bool:
        return not path or (file, statement.lineno) in path or isinstance(statement, ast.Return)

    name, reference = attempt.function.name, attempt.runner.reference.outline
    edits = ranked_edits(attempt.outline, name, attempt.graded, reference, None, is_on_path)
    statements = {step.site.statement for step in value.steps if step.line not in suspects}
    agreed = {n for each in statements for n in range(each.lineno, (each.end_lineno or 0) + 1)}
    for edit in edits:
        if not (edit.moves or edit.says) and edit.line in agreed:
            edit.cost += _OFF_THE_PATH
    return sorted((e for e in (*guided, *edits) if e.cost <= _MAX_EDIT_COST), key=lambda e: e.cost)


def _scalings(
    attempt: Attempt, difference: Difference, step: Step | None, rows: int
) -> Iterator[Edit]:
    """Undo a factor where it first shows."""
    if not (difference.scale and step) or isinstance(step.site.node, ast.stmt):
        return
    inside = [each for each in behind([step]) if each.site.statement is step.site.statement]
    if difference.scale.power and any(each.holds(rows) for each in inside):
        return  # it has an N already, which a second would only cancel
    code, node = Code(attempt.outline, step.site.owner), step.site.node
    is_product = isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Mult, ast.Div))
    parent = code.parent[node]
    is_safe = not isinstance(parent, (ast.BinOp, ast.Attribute, ast.Subscript)) or is_sum(parent)
    is_safe |= isinstance(getattr(parent, "op", None), ast.Mult)
    for name in code.parameters[:2] if difference.scale.power else [""]:
        operand = code.of(node) if is_product else code.atom(node)
        text = difference.scale.inverse.applied(operand, f"len({name})")
        yield code.put(2.05, node, text if is_safe else f"({text})")


def at_zero_count(evidence: Evidence, case: Case) -> Fault | None:
    """A part that is wrong only because the loop that sets it makes no step."""
    attempt = evidence.attempt
    for name in case.wrong:
        got = case.parts[name].got
        is_placeholder = not is_numbers(got) or not (got.any() and np.isfinite(got).all())
        is_always_missing = any(
            c.parts[name].got is None for c in evidence.wrong if name in c.parts
        )
        if got is None and (attempt.layout or is_always_missing):
            continue
        if is_placeholder or not any(name in each.wrong for each in evidence.wrong):
            sentence = f"{spoken(name)} is wrong when {case.input.zero_count} is 0"
            if is_placeholder:
                sentence += ": only the loop computes it, and then the loop makes no step"
            fault = Fault(sentence, shown(case.input) | case.evidence(name))
            step = WrongValue(attempt, case, name).where_computed()
            return attempt.at(fault, *step.line) if step else fault
        break
    return None


def equal_parts(attempt: Attempt, case: Case) -> Fault | None:
    """Two random parts that are the same, as when each comes from a new generator with one seed."""
    drawn = [(name, part) for name, part in case.parts.items() if part.is_drawn or part.is_equal]
    for (a, first), (b, second) in itertools.combinations(drawn, 2):
        varies = first.has_shape and second.has_shape and first.got.size > 2 and first.got.std()
        if varies and alike(first.got, second.got, 0) and not alike(first.want, second.want, 0):
            names = attempt.solution.holdable(case.input)
            pair = [names[a], names[b]] if {a, b} <= names.keys() else map(spoken, (a, b))
            sentence = f"{' equals '.join(pair)}: draw each afresh from one generator"
            return Fault(sentence, shown(case.input))
    return None
