"""The cases of a function's failing tests. They do not depend on how a test compares."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hwgrader.diagnosis.attempt import Attempt
from hwgrader.diagnosis.cases import Case
from hwgrader.diagnosis.inputs import Input
from hwgrader.result import Reason
from hwgrader.runner.records import TestRecord
from hwgrader.runner.suite import Test

_BEFORE, _AFTER = 3, 2  # calls that are repeated, up to the one on which a test ended and past it
ROUNDING = 1e-11


@dataclass(frozen=True)
class Evidence:
    attempt: Attempt
    failed: Sequence[TestRecord]
    by_test: Mapping[Test, Sequence[Case]]
    _fresh: dict[Input, list[Case]] = field(default_factory=dict)

    def _sorted(self, keep: Callable[[Case], bool]) -> list[Case]:
        """The smallest first. Last are those of one sample, and those of a free check's test."""
        found = [(test, case) for test, cases in self.by_test.items() for case in cases]
        found.sort(key=lambda x: (bool(x[0].checks), x[1].input.rows == 1, x[1].input.size))
        return [case for _, case in found if keep(case)]

    @property
    def ordinary(self) -> list[Case]:
        return self._sorted(lambda case: not case.input.zero_count or self._is_seed(case))

    @property
    def at_zero_count(self) -> list[Case]:
        ordinary = self.ordinary
        return self._sorted(lambda case: case not in ordinary and bool(case.error or case.wrong))

    def _is_seed(self, case: Case) -> bool:
        """A 0 may be a seed or an axis. It counts steps only if the solution does less with it."""
        given, solution = case.input, self.attempt.solution
        key = given.key_of(given.zero_count)
        return solution.lines(solution.neighbour(given, (key, 2))) <= solution.lines(given)

    @property
    def raising(self) -> list[Case]:
        return [case for case in self.ordinary if case.error]

    @property
    def wrong(self) -> list[Case]:
        """Those of a test that pays for a free check count only if there are others."""
        found = [case for case in self.ordinary if case.wrong]
        own = [case for test in self.by_test if not test.checks for case in self.by_test[test]]
        return [case for case in found if case in own]

    @property
    def differing(self) -> list[Case]:
        """The wrong ones or, with none, those that may differ only in their draws."""
        returned = (case for case in self.ordinary if not case.error)
        drawn = [
            c for c in returned if any(p.is_drawn and not p.is_equal for p in c.parts.values())
        ]
        return self.wrong or drawn

    def tests_with(self, is_so: Callable[[Case], bool]) -> frozenset[Test]:
        return frozenset(test for test, cases in self.by_test.items() if any(map(is_so, cases)))

    def has_zero_count(self, test: Test) -> bool:
        return any(case in self.at_zero_count for case in self.by_test[test])

    def record_of(self, case: Case) -> TestRecord:
        return next(record for record in self.failed if case in self.by_test[record.test])

    def last_case(self, test: Test) -> Case | None:
        """That of the call on which the test ended, or the nearest before it."""
        made = next(_made(self.attempt, record) for record in self.failed if record.test is test)
        return next((c for c in reversed(self.by_test[test]) if c.input.position < made), None)

    def fresh(self, model: Case) -> list[Case]:
        """On inputs that no test gives. Any that fails for a reason of its own is left out."""
        if model.input not in self._fresh:
            cases = map(self.attempt.case, self.attempt.solution.fresh(model.input))
            self._fresh[model.input] = [case for case in cases if model.error or not case.error]
        return self._fresh[model.input]

    def judged_by(self, attempt: Attempt) -> Evidence:
        by_test = {test: attempt.rejudged(cases) for test, cases in self.by_test.items()}
        return Evidence(attempt, self.failed, by_test)


def gather(attempt: Attempt, records: Sequence[TestRecord]) -> Evidence:
    failed = [record for record in records if record.fault]
    by_test = {record.test: list(_cases(attempt, record)) for record in failed}
    evidence = Evidence(attempt, failed, by_test)
    if evidence.raising or not failed:
        return evidence
    passed = [record for record in records if not record.fault and not record.test.checks]
    inputs = [given for r in passed for given in attempt.solution.inputs(r.test)[:1]]
    if evidence.wrong:
        small = sorted(inputs, key=lambda given: given.size)[:1]
        if any(_is_quite_unlike(attempt.case(given)) for given in small):
            return evidence.judged_by(replace(attempt, other_draws=True))
        return evidence

    # The tests may be stricter than diagnosis usually is.
    last = [evidence.last_case(record.test) for record in failed if not record.test.checks]
    error = _largest_error(case for case in last if case)
    if error > ROUNDING and error > _largest_error(map(attempt.case, inputs)) / 10:
        return evidence.judged_by(replace(attempt, tolerance=error / 10))
    return evidence


def _made(attempt: Attempt, record: TestRecord) -> int:
    """How far a test came, as a number of the solution's calls."""
    made, expected = len(record.calls), attempt.runner.baseline.tests[record.test].calls
    same = [
        n for n, call in enumerate(expected, 1) if made and call.encoded == record.calls[-1].encoded
    ]
    return made if made in same or not same else same[0]


def _cases(attempt: Attempt, record: TestRecord) -> Iterable[Case]:
    made, expected = _made(attempt, record), attempt.runner.baseline.tests[record.test].calls
    if 0 < made <= len(expected) and expected[made - 1].raised:
        return  # it ended on a call that should be refused, and says so itself
    inputs = attempt.solution.inputs(record.test)
    before = [given for given in inputs if given.position < made][-_BEFORE:]
    after = [given for given in inputs if given.position >= made][:_AFTER]
    if record.test.checks:
        before, after = before[-1:], after[: not before]
    has_raised = not made or (record.fault and record.fault.reason is not Reason.WRONG_RESULT)
    for given in (*before, *after):
        case = attempt.case(given)
        # An exception counts if the test met one too, or could have but for an earlier failure.
        is_real = case.error and case.error.reason in (Reason.EXCEPTION, Reason.FORM)
        if not case.error or (is_real and (has_raised or given.position >= made)):
            yield case


def _is_quite_unlike(case: Case) -> bool:
    """Whether no entry of a result that a test accepts is the solution's."""
    parts = [p for p in case.parts.values() if p.has_shape and not (p.is_drawn or p.is_guarded)]
    entries = [np.isclose(part.got, part.want, 1e-2, 0) for part in parts]
    return bool(entries) and not any(each.any() for each in entries)


def _largest_error(cases: Iterable[Case]) -> float:
    parts = (part for case in cases for part in case.parts.values())
    return max((part.error for part in parts if part.is_equal), default=0)
