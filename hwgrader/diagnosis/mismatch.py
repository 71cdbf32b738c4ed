"""A function may pass its own tests, and fail on an input that only its caller gives it."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hwgrader.diagnosis.causes import Mismatch
from hwgrader.result import Fault, Kind
from hwgrader.runner import isolation
from hwgrader.runner.callbacks import without_additions
from hwgrader.runner.exceptions import StudentError
from hwgrader.runner.execution import Runner, with_input
from hwgrader.runner.records import FunctionRecord, TestRecord
from hwgrader.runner.suite import GradedFunction
from hwgrader.sandbox import randomness
from hwgrader.sandbox.protocol import Overrides, StandInCall
from hwgrader.testing.compare import compare
from hwgrader.testing.failure import Failure

_TOLERANCE = 1e-6  # a smaller difference is too likely to be rounding


def find_mismatch(
    runner: Runner, record: FunctionRecord, tests: Sequence[TestRecord]
) -> Mismatch | None:
    """Whether the tests that fail all pass with a stand-in for a function that seemed right."""
    caller, failed = record.function, [each for each in tests if each.fault]
    callees = [f for f in isolation.dependencies(runner, caller) if f not in record.replaced]
    callees = [callee for callee in callees if not callee.has_methods]

    def run(test: TestRecord, replaced: Sequence[GradedFunction]) -> TestRecord:
        added = isolation.replacing(runner.reference, caller, replaced).stand_ins
        stand_ins, definitions = test.overrides
        return runner.run(test.test, Overrides(stand_ins + added, definitions))

    if not callees or any(run(test, callees).fault for test in failed):
        return None
    # Where one calls another, the inner one is tried first.
    for callee in sorted(callees, key=lambda f: len(runner.program.outline.reach(f.name))):
        reruns = [run(test, [callee]) for test in failed]
        if not any(rerun.fault for rerun in reruns):
            for call in reruns[0].stand_in_calls:
                if call.name == callee.name and (fault := _difference(runner, failed[0], call)):
                    return _mismatch(runner, caller, callee, failed, call, fault)
    return None


def _difference(runner: Runner, failed: TestRecord, call: StandInCall) -> Fault | None:
    """How the student's function differs from the reference's on this call, if it does."""
    reference = runner.reference
    args, kwargs = without_additions(reference.signature(call.name), call.args, call.kwargs)
    state = call.randomness or runner.suite.initial_randomness
    with runner.connect(failed.test.function.file, failed.overrides) as connection:
        try:
            args, kwargs = copy.deepcopy((args, kwargs))
            randomness.restore(state, reference.generators)
            want = reference.get(call.name)(*args, **kwargs)
        except Exception:
            return None
        try:
            randomness.restore(state, reference.generators)
            got = connection.call(call.name, call.args, call.kwargs)
            if not reference.is_random(call.name):
                compare(got, want, tolerance=_TOLERANCE)
        except (Failure, StudentError) as error:
            return with_input(error.fault, connection.calls[-1], connection)
        except TypeError:  # the result cannot be compared
            return None
        for change in connection.changes:
            if change.argument not in runner.baseline.changed[call.name]:
                evidence = {"before": change.before, "after": change.after}
                return Fault(f"it changes its input {change.name} in place", evidence)
    return None


def _mismatch(
    runner: Runner,
    caller: GradedFunction,
    callee: GradedFunction,
    failed: list[TestRecord],
    call: StandInCall,
    fault: Fault,
) -> Mismatch:
    """The callee is at fault if it was given the kinds of argument that its own tests give."""
    tested = (each for test in callee.tests for each in runner.baseline.tests[test].calls)
    kinds = {item for each in tested for item in _kinds(runner, call, *each.arguments)}
    is_usual = kinds.issuperset(_kinds(runner, call, call.args, call.kwargs))
    if callee.name in caller.also_calls:  # the test made the call, and the caller may not have
        is_usual = True
        sentence = f"{fault.sentence.rstrip('.')}, in a test of {caller.label}"
    elif is_usual:
        sentence = f"{fault.sentence.rstrip('.')}, on an input that {caller.label} gives it"
    else:
        sentence = f"it gives {callee.label} an input of another kind than was asked for"
        fault = Fault(sentence, fault.evidence) if fault.kind is Kind.WRONG else fault
    tests = frozenset(record.test for record in failed)
    return Mismatch(caller, callee, tests, is_usual, replace(fault, sentence=sentence))


def _kinds(runner: Runner, call: StandInCall, args: Any, kwargs: Any) -> list[tuple[Any, ...]]:
    """For each argument: its parameter, whether it is an array, and its number of dimensions."""
    names = [*runner.reference.signature(call.name).parameters, *range(len(args))]
    found = []
    for name, value in [*zip(names, args), *kwargs.items()]:
        is_number = isinstance(value, (int, float, np.number))
        found.append((name, "number" if is_number else type(value), getattr(value, "ndim", 0)))
    return found
