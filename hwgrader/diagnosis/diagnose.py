"""Diagnose each function of a submission, taking those that it depends on first."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from hwgrader.assignment.checks import Check
from hwgrader.diagnosis import stubs
from hwgrader.diagnosis.causes import Cause, Diagnosis, Severity
from hwgrader.diagnosis.mismatch import find_mismatch
from hwgrader.diagnosis.named_mistakes import NamedMistakes
from hwgrader.diagnosis.own_cause import find_cause
from hwgrader.result import Fault, Kind, Reason
from hwgrader.runner import isolation
from hwgrader.runner.checks import check_function
from hwgrader.runner.execution import Runner
from hwgrader.runner.messages import NOT_IMPLEMENTED
from hwgrader.runner.records import FunctionRecord, SubmissionRecord, TestRecord
from hwgrader.runner.suite import GradedFunction
from hwgrader.sandbox.protocol import Definition, Overrides
from hwgrader.source.outline import Outline


def diagnose(
    runner: Runner, submission: SubmissionRecord, named: NamedMistakes
) -> dict[GradedFunction, Diagnosis]:
    diagnoser = _Diagnoser(runner, submission, named)
    return {function: diagnoser.diagnose(each) for function, each in submission.functions.items()}


class _Diagnoser:
    def __init__(self, runner: Runner, submission: SubmissionRecord, named: NamedMistakes) -> None:
        self._runner, self._submission, self._named = runner, submission, named
        self._edits: dict[GradedFunction, Definition] = {}  # each mends its function entirely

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
        outline, ignores_input = self._runner.program.outline, stubs.ignores_input(tests)
        if ignores_input and (unwritten := stubs.why_unwritten(outline, record.function, faults)):
            return Diagnosis(unwritten=unwritten)

        cause, findings = find_cause(self._runner, tests, self._named), record.findings
        if cause and cause.edit:
            findings = self._findings_after(record, tests, cause.edit)
            cause = self._checked_against_callers(record, tests, findings, cause, cause.edit)
        remarks: tuple[Fault, ...] = ()
        if not cause or cause.severity is Severity.UNKNOWN:
            remarks = tuple(self._inseparable(record, faults))
        return Diagnosis(findings, None, ignores_input, cause, excused, None, remarks)

    def _unloaded(self, record: FunctionRecord, fault: Fault) -> Diagnosis:
        """A function that is not defined may be there under a name much like its own."""
        if fault.reason is Reason.NOT_DEFINED:
            cause = find_cause(self._runner, record.tests, self._named)
            if cause and cause.edit:
                self._edits[record.function] = cause.edit
                return Diagnosis(cause=cause)
        return Diagnosis(unwritten=fault)

    def _overrides(
        self, broken: Sequence[GradedFunction], edits: Mapping[GradedFunction, Definition]
    ) -> Overrides:
        """The student's own functions with their edits, and stand-ins for those that have none."""
        others = [function for function in broken if function not in edits]
        stand_ins = isolation.correcting(self._runner.reference, others).stand_ins
        return Overrides(stand_ins, tuple(edits[f] for f in broken if f in edits))

    def _with_edited_dependencies(self, record: FunctionRecord) -> Sequence[TestRecord]:
        """A function may rely on more of the student's own code than a stand-in can give."""
        if self._edits.keys().isdisjoint(record.replaced):
            return record.tests
        overrides = self._overrides(record.replaced, self._edits)
        edited = self._runner.run_all(record.function, overrides)
        first = min(edited, record.isolated or edited, key=isolation.trouble)
        return isolation.best_of(first, edited, record.tests)

    def _findings_after(
        self, record: FunctionRecord, tests: Sequence[TestRecord], edit: Definition
    ) -> Mapping[Check, Fault]:
        """What the free checks find is part of the same mistake if the same edit ends it."""
        reruns = [
            self._runner.run(each.test, each.overrides.with_definition(edit))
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
        cause: Cause,
        edit: Definition,
    ) -> Cause:
        """Advise no edit that passes its own function's tests, only to fail a caller's."""
        function = record.function
        if findings or any(each.fault and each.test not in cause.tests for each in tests):
            return cause
        self._edits[function] = edit
        for caller in self._submission.functions.values():
            passed = caller.isolated and not any(each.fault for each in caller.isolated)
            if function in caller.replaced and passed:
                overrides = self._overrides(caller.replaced, self._edits)
                if any(self._runner.run(t, overrides).fault for t in caller.function.tests):
                    return replace(cause, fault=replace(cause.fault, fix=""))
        return cause

    def _cancelled(self, record: FunctionRecord) -> Iterator[Fault]:
        """Name a mistake that costs nothing, because one in another function cancels it."""
        if not any(each.fault for each in record.isolated):
            return
        tests = record.isolated
        if not self._edits.keys().isdisjoint(record.replaced):
            overrides = self._overrides(record.replaced, self._edits)
            edited = self._runner.run_all(record.function, overrides)
            tests = min(edited, tests, key=isolation.trouble)
        cause = find_cause(self._runner, tests, self._named)
        if cause and cause.severity is not Severity.UNKNOWN:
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
