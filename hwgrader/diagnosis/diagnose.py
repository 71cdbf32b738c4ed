"""Diagnose each function of a submission, taking those that it depends on first."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from hwgrader.assignment.checks import Check
from hwgrader.diagnosis import stubs
from hwgrader.diagnosis.causes import Cause, Diagnosis, Severity
from hwgrader.diagnosis.find_cause import Explanation, explain
from hwgrader.diagnosis.known_mistakes import KnownMistakes
from hwgrader.diagnosis.mismatch import find_mismatch
from hwgrader.result import Fault, Kind, Reason
from hwgrader.runner import isolation
from hwgrader.runner.checks import check_function
from hwgrader.runner.execution import Runner
from hwgrader.runner.messages import NOT_IMPLEMENTED
from hwgrader.runner.records import FunctionRecord, SubmissionRecord, TestRecord
from hwgrader.runner.suite import GradedFunction
from hwgrader.sandbox.protocol import Definition, Overrides
from hwgrader.source.outline import Outline

Mends = tuple[Definition, ...]  # edits with which a function passes its tests


def diagnose(
    runner: Runner, submission: SubmissionRecord, known: KnownMistakes
) -> dict[GradedFunction, Diagnosis]:
    diagnoser = _Diagnoser(runner, submission, known)
    return {function: diagnoser.diagnose(each) for function, each in submission.functions.items()}


class _Diagnoser:
    def __init__(self, runner: Runner, submission: SubmissionRecord, known: KnownMistakes) -> None:
        self._runner, self._submission, self._known = runner, submission, known
        self._edits: dict[GradedFunction, Mends] = {}

    def diagnose(self, record: FunctionRecord) -> Diagnosis:
        if record.unloaded:
            return self._unloaded(record, record.unloaded)
        if not record.failed:
            return Diagnosis(record.findings, remarks=tuple(self._cancelled(record)))

        if self._runner.suite.given.is_untouched(
            self._runner.program.outline, record.function.name
        ):
            return Diagnosis(unwritten=Fault(NOT_IMPLEMENTED, reason=Reason.NOT_IMPLEMENTED))

        tests = self._with_edited_dependencies(record)
        excused = frozenset(r.test for r in record.failed) - {r.test for r in tests if r.fault}
        faults = [each.fault for each in tests if each.fault]
        if not faults:
            return Diagnosis(record.findings, excused=excused)
        if mismatch := find_mismatch(self._runner, record, tests):
            return Diagnosis(record.findings, excused=excused | mismatch.tests, mismatch=mismatch)
        outline = self._runner.program.outline
        ignores_input = stubs.ignores_input(tests) or stubs.is_bare(outline, record.function)
        if ignores_input and (unwritten := stubs.why_unwritten(outline, record.function, faults)):
            return Diagnosis(unwritten=unwritten)

        (causes, mends, is_unrelated), findings = self._explain(tests), record.findings
        if mends:
            findings = self._findings_after(record, tests, mends)
            causes = self._checked_against_callers(record, tests, findings, causes, mends)
        remarks: tuple[Fault, ...] = ()
        is_far = all(cause.severity is Severity.UNKNOWN for cause in causes)
        if is_far and not mends:
            remarks = tuple(self._inseparable(record, faults))
        is_unrelated |= ignores_input and is_far
        return Diagnosis(findings, None, is_unrelated, causes, excused, None, remarks)

    def _explain(self, tests: Sequence[TestRecord]) -> Explanation:
        others = (
            r
            for r in self._submission.functions.values()
            if r.function.name != tests[0].test.function
        )
        passed = [test for record in others for test in record.tests if not test.fault]
        return explain(self._runner, self._known, tests, passed)

    def _unloaded(self, record: FunctionRecord, fault: Fault) -> Diagnosis:
        """A function that is not defined may be there under a name much like its own."""
        if fault.reason is Reason.NOT_DEFINED:
            causes, mends, _ = self._explain(record.tests)
            if mends:
                self._edits[record.function] = mends
                return Diagnosis(causes=causes)
        return Diagnosis(unwritten=fault)

    def _overrides(
        self, broken: Sequence[GradedFunction], edits: Mapping[GradedFunction, Mends]
    ) -> Overrides:
        """The student's own functions with their edits, and stand-ins for those that have none."""
        others = [function for function in broken if function not in edits]
        stand_ins = isolation.correcting(self._runner.reference, others).stand_ins
        return Overrides(stand_ins, tuple(each for f in broken for each in edits.get(f, ())))

    def _with_edited_dependencies(self, record: FunctionRecord) -> Sequence[TestRecord]:
        """A function may rely on more of the student's own code than a stand-in can give."""
        if self._edits.keys().isdisjoint(record.replaced):
            return record.tests
        overrides = self._overrides(record.replaced, self._edits)
        edited = self._runner.run_all(record.function, overrides)
        first = min(edited, record.isolated or edited, key=isolation.trouble)
        return isolation.best_of(first, edited, record.tests)

    def _findings_after(
        self, record: FunctionRecord, tests: Sequence[TestRecord], mends: Mends
    ) -> Mapping[Check, Fault]:
        """What the free checks find is part of the same mistake if the same edit ends it."""
        reruns = [
            self._runner.run(
                each.test, Overrides(each.overrides.stand_ins, each.overrides.definitions + mends)
            )
            for each in tests
            if each.findings
        ]
        file = self._submission.files[record.function.file]
        return check_function(record.function, reruns, file, self._runner.baseline)

    def _checked_against_callers(
        self,
        record: FunctionRecord,
        tests: Sequence[TestRecord],
        findings: Mapping[Check, Fault],
        causes: tuple[Cause, ...],
        mends: Mends,
    ) -> tuple[Cause, ...]:
        """Advise no edit that passes its own function's tests, only to fail a caller's."""
        function = record.function
        explained = {test for cause in causes for test in cause.tests}
        if findings or any(each.fault and each.test not in explained for each in tests):
            return causes
        self._edits[function] = mends
        for caller in self._submission.functions.values():
            passed = caller.isolated and not any(each.fault for each in caller.isolated)
            if function in caller.replaced and passed:
                overrides = self._overrides(caller.replaced, self._edits)
                if any(self._runner.run(t, overrides).fault for t in caller.function.tests):
                    return tuple(replace(c, fault=replace(c.fault, fix="")) for c in causes)
        return causes

    def _cancelled(self, record: FunctionRecord) -> Iterator[Fault]:
        """Name a mistake that costs nothing, because one in another function cancels it."""
        if not any(each.fault for each in record.isolated):
            return
        tests = record.isolated
        if not self._edits.keys().isdisjoint(record.replaced):
            overrides = self._overrides(record.replaced, self._edits)
            edited = self._runner.run_all(record.function, overrides)
            tests = min(edited, tests, key=isolation.trouble)
        cause = next(iter(self._explain(tests).causes), None)
        if cause and (cause.severity is not Severity.UNKNOWN or cause.fault.fix):
            others = " or ".join(other.label for other in record.replaced)
            note = f"This cancels the mistake in {others}, so it costs nothing: mend both"
            yield replace(cause.fault, sentence=f"{cause.fault.sentence.rstrip('.')}. {note}")

    def _inseparable(self, record: FunctionRecord, faults: list[Fault]) -> Iterator[Fault]:
        """Ask for a person if a method needs attributes of its own that a broken one should set."""
        function, runner = record.function, self._runner
        broken = [f for f in record.replaced if f.name.top == function.name.top]
        broken = [other for other in broken if other not in self._edits]
        if broken and any(fault.kind is Kind.WRONG for fault in faults):
            theirs = _attributes(runner.program.outline, function)
            if theirs - _attributes(runner.reference.outline, function):
                label = broken[0].label
                sentence = f"it cannot be tested apart from {label}, so a person should look at it"
                yield Fault(sentence, reason=Reason.NOT_SEPARABLE)


def _attributes(outline: Outline, method: GradedFunction) -> set[str]:
    """Those that a method's class reads or sets on `self`, and does not call."""
    nodes = list(ast.walk(outline.node(method.name.top) or ast.Pass()))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    return {
        node.attr
        for node in nodes
        if isinstance(node, ast.Attribute) and node not in called
        if isinstance(node.value, ast.Name) and node.value.id == "self"
    }
