"""Look for the one edit of a student's function that makes its tests pass.

Edited code runs only in the sandbox. The budget is counted in tries and lines of Python, not in
seconds, so every machine finds the same edit.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hwgrader.grading.bench import Bench
from hwgrader.grading.cause import variables
from hwgrader.grading.compare import alike, leaves
from hwgrader.grading.edits.code import Edit
from hwgrader.grading.edits.ranking import ranked_edits
from hwgrader.grading.failure import Crash, Failure, OverLimit
from hwgrader.grading.suite import Test
from hwgrader.grading.trial import Call, Trial, solve
from hwgrader.sandbox.steps import Variables

MAX_TRIES = 600  # of a single call
MAX_RERUNS = 60  # of a whole test
MAX_STOPS = 2  # tries that hang or crash
_EFFORT = 400_000  # for all tries together, in lines of Python or hundreds of bytes
_BATCH = 24
_LOOSELY = 1e-4  # the tests decide; this only picks the edits to test


class Search:
    """`failed` has the trials to mend, and `passed` the tests that must go on passing."""

    def __init__(self, bench: Bench, failed: Sequence[Trial], passed: Sequence[Test]) -> None:
        self._bench, self._stand_ins = bench, failed[0].setup[0]
        failed = sorted(failed, key=lambda trial: (not _failing_call(trial), _size(trial)))
        self._target, self._tests = failed[0], [*(trial.test for trial in failed), *passed]
        self._stops = 0
        self.sound: set[str] | None = None  # the variables found right on the way

    def best_edit(self, dearest: float) -> Edit | None:
        bench, fault = self._bench, self._target.fault
        graded = [unit.name for unit in bench.suite.units]
        suspect = fault.line if fault and fault.file == bench.unit.file else 0
        outline, reference = bench.program.outline, bench.solution.outline
        edits = ranked_edits(outline, bench.unit.name, graded, reference, suspect)
        edits = [edit for edit in edits if edit.cost <= dearest]
        if call := _failing_call(self._target):
            candidates = self._screened(edits, call)
        else:
            candidates = iter(edits[: _budget(_size(self._target) / 20, MAX_TRIES // 2)])
        for edit in candidates:
            if self._stops >= MAX_STOPS:
                break
            if all(self.passes(edit, test) for test in self._tests):
                return edit
        return None

    def passes(self, edit: Edit, test: Test) -> bool:
        trial = self._bench.run(test, (self._stand_ins, (edit.patch,)))
        self._stops += isinstance(trial.error, (Crash, OverLimit))
        return trial.fault is None

    def _repeat(self, action: str, call: Call, *details: Any) -> dict[Any, Any]:
        try:
            return self._bench.repeat(action, call, (self._stand_ins, ()), *details)
        except Failure:
            self._stops += 1
            return {}

    def _screened(self, edits: list[Edit], call: Call) -> Iterator[Edit]:
        """Repeat the failing call under each edit, which is much quicker than its test.

        Edits that give the solution's result come first, as do the very likeliest. Where the test may accept another
        result, as from another random generator, those that spoil nothing right follow.
        """
        with Variables(self._bench.solution.assignment.files) as model:
            try:
                right = solve(self._bench, call.seed or 0, *copy.deepcopy((call.args, call.kwargs)))
            except Exception:  # the call is meant to be refused
                right = None
        # An edit to a variable that is right would only make up for a fault on another line.
        sound = self.sound = variables.sound(
            self._repeat("variables", call), model.ended, call.args
        )
        edits.sort(key=lambda edit: edit.cost + 2.5 * (edit.assigns in sound))

        effort = model.count + (len(call.message) + _bytes(right)) / 100
        limits = 20 * model.count + 5000, 8 * _bytes(right) + 1000  # in steps, and bytes
        batch = _budget(20 * effort, _BATCH)
        seen, changed = {_key(call.value)} if call.returned else set(), []
        form, was_right = _form(right), _right_parts(call.value, right)
        for start in range(0, min(len(edits), _budget(effort, MAX_TRIES)), batch):
            some = edits[start : start + batch]
            patches = [edit.patch if right is None else edit.lean_patch for edit in some]
            results = self._repeat("screen", call, patches, *limits)
            for index, edit in enumerate(some):
                if index not in results or (key := _key(result := results[index])) in seen:
                    continue
                if alike(result, right, _LOOSELY) or (edit.cost < 1 and not call.expected):
                    yield edit
                    continue
                seen.add(key)
                fits = not call.expected and _form(result) == form
                if fits and was_right <= _right_parts(result, right):
                    changed.append(edit)
            if self._stops >= MAX_STOPS:
                return
        yield from changed[: _budget(_size(self._target) / 20, MAX_RERUNS)]


def _budget(effort: float, most: int) -> int:
    return max(5, min(most, int(_EFFORT / (effort + 1))))


def _failing_call(trial: Trial) -> Call | None:
    """A trial's last call, if it can be made again alone."""
    return next((call for call in trial.calls[-1:] if call.alone and not call.changed), None)


def _arrays(value: Any) -> list[Any]:
    return [part if isinstance(part, np.ndarray) else np.empty(0) for part in leaves(value)]


def _bytes(value: Any) -> int:
    return sum(array.nbytes + 8 for array in _arrays(value))


def _size(trial: Trial) -> int:
    return sum(len(call.message) + _bytes(call.value) for call in trial.calls)


def _key(value: Any) -> int:
    return hash(
        tuple(p.tobytes() if isinstance(p, np.ndarray) else str(p)[:99] for p in leaves(value))
    )


def _form(value: Any) -> list[tuple[int, bool]]:
    return [(array.size, array.dtype.kind == "f") for array in _arrays(value)]


def _right_parts(result: Any, right: Any) -> set[int]:
    pairs = enumerate(zip(leaves(result), leaves(right)))
    return {index for index, (a, b) in pairs if alike(a, b, _LOOSELY)}
