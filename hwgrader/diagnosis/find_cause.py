"""The causes within one function. Each that is found is undone, so that the next can show.

First come exceptions, then a mistake that the assignment names, then how the results are laid
out, then each wrong part of them, and last the tests that fail with no wrong result.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hwgrader.assignment.checks import Check
from hwgrader.diagnosis import crashes, wrong_parts
from hwgrader.diagnosis.attempt import Attempt, shown
from hwgrader.diagnosis.cases import Case
from hwgrader.diagnosis.causes import Cause, Severity
from hwgrader.diagnosis.edits.code import Code, Edit
from hwgrader.diagnosis.edits.ranking import ranked_edits
from hwgrader.diagnosis.edits.spelling import CERTAIN
from hwgrader.diagnosis.evidence import Evidence, gather
from hwgrader.diagnosis.known_mistakes import KnownMistakes
from hwgrader.diagnosis.layout import Layout, find_layout
from hwgrader.diagnosis.search import Search
from hwgrader.result import Fault, Kind, Reason
from hwgrader.runner.execution import Runner
from hwgrader.runner.records import TestRecord
from hwgrader.runner.suite import Test
from hwgrader.sandbox.protocol import Definition
from hwgrader.source.statements import is_argument_check
from hwgrader.testing.show import contrast

_MAX_CRASHES = 3  # that are mended, one after another


class Explanation(NamedTuple):
    causes: tuple[Cause, ...] = ()
    mends: tuple[Definition, ...] = ()  # with which the tests of all the causes pass
    is_unrelated: bool = False  # the function computes something else altogether


def explain(
    runner: Runner,
    known: KnownMistakes,
    records: Sequence[TestRecord],
    others: Sequence[TestRecord],
) -> Explanation:
    """Explain one function's failures. `others` has the tests that other functions pass."""
    faults = [record.fault for record in records if record.fault]
    if not all(f.kind is Kind.WRONG or f.reason is Reason.NOT_DEFINED for f in faults):
        return Explanation()
    first = next((record for record in records if record.fault), None)
    if first is None:
        return Explanation()
    function, outline = runner.suite.function_of(first.test), runner.program.outline
    attempt = Attempt(runner, known.solution, function, first.overrides, outline)
    try:
        with np.errstate(all="ignore"):
            return _Explainer(attempt, known, records, others).explain()
    except RecursionError:  # its code or its results are nested beyond all reason
        return Explanation()
    finally:
        if any(
            isinstance(outline.node(n), (ast.Assign, ast.AnnAssign))
            for n in outline.reach(function.name)
        ):
            runner.program.restart()  # a try may have spoilt a global that other functions read


class _Explainer:
    def __init__(
        self,
        attempt: Attempt,
        known: KnownMistakes,
        records: Sequence[TestRecord],
        others: Sequence[TestRecord],
    ) -> None:
        self._attempt, self._known, self._records, self._others = attempt, known, records, others
        self._mended = 0  # how many exceptions, each with a cause and an edit in the attempt
        self._causes: list[Cause] = []
        self._edit: Edit | None = None  # the latest that is advised, and is not in the attempt
        self._is_unrelated = False
        self._stale: Cause | None = None

    def explain(self) -> Explanation:
        evidence = gather(self._attempt, self._records)
        for _ in range(_MAX_CRASHES):
            if not self._crash(evidence):
                break
            self._mended += 1
            overrides = self._attempt.overrides
            run = self._attempt.runner.run
            self._records = [run(r.test, overrides) if r.fault else r for r in self._records]
            evidence = gather(self._attempt, self._records)
        if not self._named(evidence):
            evidence = self._layout(evidence)
            self._parts(evidence)
        self._zero_count(evidence)
        self._rest(evidence)
        return Explanation(tuple(self._causes), self._mends(), self._is_unrelated)

    def _search(self, attempt: Attempt) -> Search:
        return Search(attempt, [*(r for r in self._records if not r.fault), *self._others])

    def _mends(self) -> tuple[Definition, ...]:
        mends = self._attempt.overrides.definitions[-self._mended :] if self._mended else ()
        explained = self._explained()
        failed = [record for record in self._records if record.fault and record.test in explained]
        if self._edit and self._search(self._attempt).passes(self._edit, failed):
            return (*mends, self._edit.definition)
        return () if failed else mends

    def _explained(self) -> set[Test]:
        return {test for cause in self._causes for test in cause.tests}

    def _advising(self, fault: Fault, edit: Edit) -> Fault:
        fault = self._attempt.at(fault, edit.file, edit.line)
        return replace(fault, fix=edit.fix, sentence=edit.says or fault.sentence)

    def _crash(self, evidence: Evidence) -> bool:
        """Explain the first exception. Return whether it was mended, so that more may show."""
        attempt, raising = self._attempt, evidence.raising
        if not raising:
            return False
        case = raising[0]
        assert case.error
        tests = evidence.tests_with(lambda each: bool(each.error) and not each.input.zero_count)
        if len(raising) == len(evidence.ordinary):
            tests |= {record.test for record in evidence.failed}
        fault = crashes.explain(attempt, case)
        if attempt.node() is None:  # the tests' own fault says that it is not defined
            fault = replace(_fault(evidence.failed[0]), evidence={})
        edit = self._crash_edit(evidence, case, fault, tests)
        if edit is None:
            self._causes.append(Cause(fault, tests, Severity.UNKNOWN))
            return False
        if fault.reason is Reason.NOT_DEFINED:  # it is written after all, under another name
            fault = replace(fault, reason=Reason.WRONG_RESULT)
        severity = Severity.HARMLESS if edit.harmless else Severity.NEAR_MISS
        if edit.keeps_lines and attempt.node():
            self._attempt = attempt.edited(edit)
        else:
            self._attempt = attempt.trying(edit.definition)
        advised = self._advising(fault, edit)
        if not is_argument_check(edit.about):  # or else the exception is the symptom alone
            advised = replace(advised, sentence=fault.sentence)
        self._causes.append(Cause(advised, tests, severity))
        return True

    def _crash_edit(
        self, evidence: Evidence, case: Case, fault: Fault, tests: frozenset[Test]
    ) -> Edit | None:
        attempt, search = self._attempt, self._search(self._attempt)
        assert case.error
        spellings = crashes.spellings(attempt, case.error)
        for edit in spellings:
            if edit.cost <= CERTAIN:
                after = attempt.trying(edit.definition).run(case.input)[1]
                if after is None or after.evidence != case.error.evidence:
                    return edit
        if crashes.other_parameters(attempt):
            return None
        cases = sorted([*evidence.fresh(case), *evidence.ordinary], key=lambda c: not c.error)
        failed = [r for r in evidence.failed if r.test in tests and not r.test.checks]
        failed = [record for record in failed if not evidence.has_zero_count(record.test)]
        return search.find(spellings, cases, None, failed) or search.find(
            crashes.edits(attempt, fault, case.error), cases, None, failed
        )

    def _named(self, evidence: Evidence) -> bool:
        if evidence.raising or not evidence.failed:
            return False
        match = self._known.named(evidence.attempt, evidence.differing, self._records)
        if not match or not match.mistake:
            return False
        record = next(record for record in evidence.failed if record.test in match.tests)
        fault = replace(_fault(record), sentence=match.mistake.says)
        failed = [each for each in evidence.failed if each.test in match.tests]
        fault, self._edit = wrong_parts.placed(
            evidence, self._search(evidence.attempt), fault, failed
        )
        severity = Severity.HARMLESS if match.mistake.harmless else Severity.NEAR_MISS
        self._causes.append(Cause(fault, match.tests, severity))
        return True

    def _layout(self, evidence: Evidence) -> Evidence:
        attempt, cases = evidence.attempt, [case for case in evidence.ordinary if not case.error]
        wrong = [case for case in cases if case.wrong and case.input.is_plain]
        if not wrong:
            return evidence
        cases = [case for case in cases if case.input.target == wrong[0].input.target]
        layout = find_layout([(c.value, attempt.solution.result(c.input)) for c in cases])
        if layout is None:
            return evidence
        right = attempt.solution.result(wrong[0].input)
        facts = shown(wrong[0].input) | contrast(right, wrong[0].value)
        faults = [Fault(sentence, facts) for sentence in layout.sentences]
        faults[1:] = [replace(fault, evidence={}) for fault in faults[1:]]
        if returned := _last_return(attempt):
            file = attempt.outline.resolve(attempt.function.name).file
            faults = [attempt.at(fault, file, returned.lineno) for fault in faults]
            edits = list(_relaid(attempt, returned, layout))
            cases = [wrong[0], *evidence.fresh(wrong[0]), *cases]
            if edit := self._search(attempt).find(edits, cases, None, []):
                faults[0], self._edit = self._advising(faults[0], edit), edit
        tests = evidence.tests_with(lambda case: bool(case.wrong))
        tests -= {test for test in tests if test.checks and Check.SHAPE not in test.checks}
        severity = Severity.UNKNOWN if faults[1:] else Severity.NEAR_MISS
        self._causes.append(Cause(faults[0], tests, severity, tuple(faults[1:])))
        return evidence.judged_by(replace(attempt, layout=layout))

    def _parts(self, evidence: Evidence) -> None:
        search = self._search(evidence.attempt)
        found = wrong_parts.explain(evidence, search, self._known, self._records, self._explained())
        self._causes += found.causes
        self._stale = found.causes[-1] if found.is_stale else None
        self._edit, self._is_unrelated = found.edit or self._edit, found.is_unrelated

    def _zero_count(self, evidence: Evidence) -> None:
        """A function may be right but for a loop that makes no step."""
        if evidence.raising:
            return
        for case in evidence.at_zero_count:
            tests = evidence.tests_with(lambda each, case=case: each is case)  # type: ignore[misc]
            if case.error:
                fault: Fault | None = crashes.at_zero_count(case)
            else:
                fault = wrong_parts.at_zero_count(evidence, case)
            if fault and self._stale:  # a value from before the last step is missing with none
                index = self._causes.index(self._stale)
                self._causes[index] = replace(self._stale, also=(*self._stale.also, fault))
            elif fault:
                self._causes.append(Cause(fault, tests, Severity.UNKNOWN))
            if fault:
                return

    def _rest(self, evidence: Evidence) -> None:
        """A test that fails with no wrong result has its own sentence. An edit may add a line."""
        attempt, explained = evidence.attempt, self._explained()
        for record in evidence.failed if self._mended else ():
            if not any(record.test in cause.tests for cause in self._causes[self._mended :]):
                # It shows only now that the exceptions are out of the way.
                later = Cause(_fault(record), frozenset([record.test]), Severity.UNKNOWN)
                self._causes.append(later)
        failed = [r for r in evidence.failed if r.test not in explained and not r.test.checks]
        case = evidence.last_case(failed[0].test) if failed else None
        if case is None or case.error or self._causes:
            return
        fault = wrong_parts.equal_parts(attempt, case) or _fault(failed[0])
        reference = attempt.runner.reference.outline
        edits = ranked_edits(attempt.outline, attempt.function.name, attempt.graded, reference)
        cases = sorted([*evidence.fresh(case), case], key=lambda each: each.is_equal)
        cases = [case, *cases] if cases[0].is_equal else cases
        self._edit = self._search(attempt).find(edits, cases, None, failed[:1])
        if self._edit:
            search = self._search(attempt)
            failed = [r for r in failed if r is failed[0] or search.passes(self._edit, [r])]
            fault = self._advising(fault, self._edit)
        tests = frozenset(record.test for record in (failed if self._edit else failed[:1]))
        self._causes.append(Cause(fault, tests, Severity.UNKNOWN))


def _last_return(attempt: Attempt) -> ast.Return | None:
    """The function's own last statement, if it is the only one that returns."""
    node = attempt.node()
    returns = [n for n in ast.walk(node) if isinstance(n, ast.Return)] if node else []
    return returns[0] if len(returns) == 1 and returns[0].value else None


def _relaid(attempt: Attempt, returned: ast.Return, layout: Layout) -> Iterable[Edit]:
    """The return statement with the results as they were asked for."""
    code = Code(attempt.outline, attempt.outline.resolve(attempt.function.name))
    items = getattr(returned.value, "elts", [returned.value])
    picks = [pick for pick in layout.picks if pick]
    if len(items) == layout.returned and len(picks) == len(layout.picks):
        texts = [
            f"{code.atom(items[at])}[-1]" if is_history else code.of(items[at])
            for at, is_history in picks
        ]
        start, end = code.bracketed(items[0])[0], code.bracketed(items[-1])[1]
        yield Edit(code, 1, [(start, end, ", ".join(texts))], returned.value)


def _fault(record: TestRecord) -> Fault:
    assert record.fault
    return record.fault
