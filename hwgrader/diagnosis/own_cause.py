"""The cause within one function: a named mistake, a relation of values, an edit, or a line.

A new way of finding a cause gets a module beside this one, and a step in `find_cause`.
"""

from __future__ import annotations

import ast
import math
from collections.abc import Sequence
from dataclasses import replace

from hwgrader.diagnosis.causes import Cause, Severity
from hwgrader.diagnosis.named_mistakes import NamedMistakes
from hwgrader.diagnosis.relations import relate
from hwgrader.diagnosis.replay import Replay, replay
from hwgrader.diagnosis.search import Found, Search
from hwgrader.result import Fault, Kind, Reason
from hwgrader.runner.execution import Runner
from hwgrader.runner.records import TestRecord

_MAX_COST_ONCE_NAMED = 3.6  # of an edit: a mistake that has its name needs no far-fetched one


def find_cause(runner: Runner, records: Sequence[TestRecord], named: NamedMistakes) -> Cause | None:
    """Explain the failures among one function's tests, or say nothing rather than mislead."""
    faults = {record: record.fault for record in records if record.fault}
    if not all(f.kind is Kind.WRONG or f.reason is Reason.NOT_DEFINED for f in faults.values()):
        return None
    # A test that pays for a free check says what it wants, and may fail for a reason of its own.
    failed = [r for r in faults if not r.test.checks] or [r for r in faults if faults[r].line]
    if not failed:
        return None
    try:
        return _find_cause(runner, records, failed, named)
    except RecursionError:  # its code or its results are nested beyond all reason
        return None


def _find_cause(
    runner: Runner, records: Sequence[TestRecord], failed: list[TestRecord], named: NamedMistakes
) -> Cause | None:
    replays = [replay(runner, record) for record in failed]
    wrong_values = [each.record for each in replays if each.comparisons and each.is_complete]

    cause, max_cost = None, math.inf
    if match := named.find(replays, [record.test for record in records if not record.fault]):
        mistake, tests = match
        severity = Severity.HARMLESS if mistake.harmless else Severity.NEAR_MISS
        cause = Cause(replace(_fault(failed[0]), sentence=mistake.says), tests, severity)
        max_cost = _MAX_COST_ONCE_NAMED
    elif wrong_values:
        cause = _from_values(replays, wrong_values)

    outline, name = runner.program.outline, failed[0].test.function
    search = Search(runner, failed, [record for record in records if record not in failed])
    found = search.best_edit(max_cost)
    if any(isinstance(outline.node(n), (ast.Assign, ast.AnnAssign)) for n in outline.reach(name)):
        runner.program.restart()  # a try may have spoilt a global that other functions read
    if found:
        return _from_edit(runner, found, failed, cause)

    if wrong_values and (line := search.faulty_line()):
        tests = frozenset(record.test for record in wrong_values)
        cause = cause or Cause(_fault(wrong_values[0]), tests, Severity.UNKNOWN)
        source = outline.sources[outline.resolve(name).file]
        return replace(cause, fault=cause.fault.at(source, line))
    return cause


def _from_values(replays: list[Replay], wrong_values: list[TestRecord]) -> Cause | None:
    relation = relate([comparison for each in replays for comparison in each.comparisons])
    if relation is None:
        return None
    fault = replace(_fault(wrong_values[0]), sentence=relation.sentence)
    return Cause(fault, frozenset(record.test for record in wrong_values), relation.severity)


def _from_edit(
    runner: Runner, found: Found, failed: list[TestRecord], known: Cause | None
) -> Cause:
    """The edit gives the line. What was already known gives the sentence."""
    edit = found.edit
    fault = known.fault if known else _fault(failed[0])
    fault = replace(fault.at(runner.program.sources[edit.file], edit.line), fix=edit.fix)
    if fault.reason is Reason.NOT_DEFINED:  # it is written after all, under another name
        fault = replace(fault, reason=Reason.WRONG_RESULT)
    harmless = edit.harmless or (known and known.severity is Severity.HARMLESS)
    tests = frozenset([*found.also_mends, *(record.test for record in failed)])
    return Cause(
        fault, tests, Severity.HARMLESS if harmless else Severity.NEAR_MISS, edit.definition
    )


def _fault(record: TestRecord) -> Fault:
    assert record.fault
    return record.fault
