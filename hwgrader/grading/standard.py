"""The reference's own run of the tests. Nobody is marked until it has passed, on this machine."""

from __future__ import annotations

import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

from hwgrader.errors import GraderFault
from hwgrader.grading.bench import AS_IT_IS, Bench, Model
from hwgrader.grading.feedback import describe
from hwgrader.grading.program import Program
from hwgrader.grading.raised import Raised
from hwgrader.grading.suite import Unit
from hwgrader.grading.trial import Trial


@dataclass
class Standard:
    slip_cost: float
    signatures: dict[str, dict[str, Any]] = field(default_factory=dict)  # by file
    models: dict[Unit, Model] = field(default_factory=dict)


def run_reference(
    program: Program, units: list[Unit], bench_of: Callable[[Unit], Bench]
) -> Standard:
    assignment = program.host.assignment
    total = sum(test.points for unit in units for test in unit.tests)
    standard = Standard(total / 50 if assignment.slip_cost is None else assignment.slip_cost)
    for unit in units:
        file = program.file(unit.file)
        if fault := file.fault or next(iter(file.slips), None):
            raise GraderFault(f"the solution {unit.file} does not run here: {describe(fault)}")
        bench, start = bench_of(unit), time.perf_counter()
        trials = [bench.run(test, AS_IT_IS) for test in unit.tests]
        quick = time.perf_counter() - start < assignment.limits.call_seconds / 10
        for trial in trials:
            _require_sound(trial, assignment.folder)
        standard.signatures[unit.file] = file.signatures
        standard.models[unit] = Model(
            {change for trial in trials for change in trial.changes},
            {(t.test, i): c.raised for t in trials for i, c in enumerate(t.calls) if c.raised},
            [key[1:] for key in bench.replies] if quick else [],
        )
    return standard


def _require_sound(trial: Trial, folder: Path) -> None:
    test, error = f"{trial.test.item.nodeid} ({trial.bench.unit.label})", trial.error
    if isinstance(error, (pytest.skip.Exception, pytest.xfail.Exception)):
        raise GraderFault(f"{test} was skipped: {error}")
    if error and trial.fault:
        frames = traceback.extract_tb(error.__traceback__)
        for frame in [f for f in frames if Path(f.filename).is_relative_to(folder)][-1:]:
            test += f", at {Path(frame.filename).name}, line {frame.lineno}"
        why = describe(trial.fault)
        if isinstance(error, pytest.FixtureLookupError):
            why = f"there is no fixture {error.argname!r}"
        elif isinstance(error, Exception) and not isinstance(error, (Raised, AssertionError)):
            why = f"{type(error).__name__}: {error}"
        raise GraderFault(f"the solution fails {test}: {why}")
    if not trial.calls:
        raise GraderFault(f"{test} never calls `submitted`")
    if "loops" in trial.test.checks and not trial.calls[1:]:
        raise GraderFault(f"{test} must call `submitted` on a small input, then on a large one")
