"""Look for the one edit of a student's function that makes its tests pass.

Edited code runs only in the sandbox. The budget is counted in tries and lines of Python, not in
seconds, so every machine finds the same edit.
"""

from __future__ import annotations

import ast
import copy
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from hwgrader.grading.bench import Bench
from hwgrader.grading.cause import variables
from hwgrader.grading.compare import alike, leaves
from hwgrader.grading.edits.code import Edit
from hwgrader.grading.edits.ranking import ranked_edits
from hwgrader.grading.failure import Crash, Failure, OverLimit
from hwgrader.grading.program import Program, no_objects
from hwgrader.grading.suite import Test
from hwgrader.grading.trial import Call, Trial, solve
from hwgrader.sandbox import wire
from hwgrader.sandbox.steps import Variables
from hwgrader.sandbox.worker import Setup, sample

MAX_TRIES = 500  # of a single call
MAX_RERUNS = 60  # of a whole test
MAX_STOPS = 2  # tries that hang or crash
_EFFORT = 120_000  # for all tries together: in lines of Python, one of which is worth 400 bytes
_BATCH = 40
_LOOSELY = 1e-4  # the tests decide; this only picks the edits to test


class Search:
    """`failed` has the trials to mend. Of the `others`, those that passed must go on passing."""

    def __init__(self, bench: Bench, failed: Sequence[Trial], others: Sequence[Trial]) -> None:
        self._bench, self._setup, self._others = bench, failed[0].setup, others
        failed = sorted(failed, key=lambda trial: (not _last_call(trial), _size(trial)))
        self._target = failed[0]
        self._tests = [trial.test for trial in (*failed, *(t for t in others if not t.fault))]
        self._stops = 0
        self._variables: dict[Any, Any] = {}  # as the failing call left them
        self._sound: set[str] = set()

    def best_edit(self, dearest: float) -> tuple[Edit, list[Test]] | None:
        """Return the edit, and those of the other failing tests that it mends too."""
        bench, fault = self._bench, self._target.fault
        graded = [unit.name for unit in bench.suite.units]
        suspect = fault.line if fault and fault.file == bench.unit.file else 0
        outline, reference = bench.program.outline, bench.solution.outline
        edits = ranked_edits(outline, bench.unit.name, graded, reference, suspect)
        edits = [edit for edit in edits if edit.cost <= dearest]
        if call := _last_call(self._target):
            reruns = _budget(_size(self._target) / 50, MAX_RERUNS)
            candidates: Iterable[Edit] = itertools.islice(self._screened(edits, call), reruns)
        else:
            candidates = edits[: _budget(_size(self._target) / 50, MAX_TRIES // 2)]
        also, best = [trial.test for trial in self._others if trial.fault], None
        for edit in candidates:
            if self._stops >= MAX_STOPS or (best and edit.cost > best[0].cost + 1):
                break
            if not self.passes(edit, self._target.test):
                continue
            if bench.rehearse(self._with(edit)) in bench.model.passing:
                return edit, also
            if all(self.passes(edit, test) for test in self._tests[1:]):
                mended = [test for test in also if self.passes(edit, test)]
                if mended == also:
                    return edit, mended
                best = best or (edit, mended)
        return best

    def suspect(self) -> int:
        """After a fruitless search, the line that is surely at fault, or 0."""
        node = self._bench.program.outline.node(self._bench.unit.name)
        if not self._variables or not isinstance(node, ast.FunctionDef):
            return 0
        return variables.suspect(node, self._variables, self._sound)

    def _with(self, edit: Edit) -> Setup:
        return self._setup[0], (*self._setup[1], edit.patch)

    def passes(self, edit: Edit, test: Test) -> bool:
        trial = self._bench.run(test, self._with(edit))
        self._stops += isinstance(trial.error, (Crash, OverLimit))
        return trial.fault is None

    def _repeat(self, action: str, call: Call, *details: Any) -> dict[Any, Any]:
        try:
            return self._bench.repeat(action, call, self._setup, *details)
        except Failure:
            self._stops += 1
            return {}

    def _right(self, call: Call) -> Any:
        try:
            return solve(self._bench, call.seed or 0, *copy.deepcopy((call.args, call.kwargs)))
        except Exception:  # the call is meant to be refused
            return None

    def _goes_its_own_way(self) -> bool:
        """Whether the function passes its tests with other results than the solution's."""
        calls = (_last_call(t) for t in self._others if not t.fault and not t.test.checks)
        return not any(c and c.returned and alike(c.value, self._right(c), 1e-9) for c in calls)

    def _screened(self, edits: list[Edit], call: Call) -> Iterator[Edit]:
        """Repeat the failing call under each edit, which is much quicker than its test.

        An edit must give the solution's result, unless the test may accept another, as from
        another random generator. Those that spoil nothing right are then tried after the rest.
        """
        with Variables(self._bench.solution.assignment.files) as model:
            right = self._right(call)
        # An edit to a variable that is right would only make up for a fault on another line.
        self._variables = self._repeat("variables", call)
        self._sound = variables.sound(self._variables, model.ended, call.args)
        edits.sort(key=lambda edit: edit.cost + 2.5 * (edit.assigns in self._sound))

        effort = model.count + (len(call.message) + max(_bytes(right), _bytes(call.value))) / 400
        got, right = sample(call.value), sample(right)
        limits = 20 * model.count + 5000, 8 * _bytes(right) + 1000  # in steps, and bytes
        codec = wire.Codec(no_objects)
        seen, changed = {codec.dumps(["ok", got])} if call.returned else set(), []
        free = not call.expected and self._goes_its_own_way()
        form, was_right = _form(right), _right_parts(got, right)
        for some in _batches(edits[: _budget(effort, MAX_TRIES)], _budget(10 * effort, _BATCH)):
            patches = [edit.patch if right is None else edit.lean_patch for edit in some]
            results = self._repeat("screen", call, patches, *limits)
            for index, edit in enumerate(some):
                if not isinstance(reply := results.get(index), bytes) or reply in seen:
                    continue
                try:
                    result = Program.read(reply, codec)[-1]
                except Failure:
                    continue
                if alike(result, right, _LOOSELY) or (edit.cost < 1.3 and not call.expected):
                    yield edit
                    continue
                seen.add(reply)
                if free and _form(result) == form and was_right <= _right_parts(result, right):
                    changed.append(edit)
            if self._stops >= MAX_STOPS:
                return
        yield from changed


def _batches(edits: list[Edit], most: int) -> Iterator[list[Edit]]:
    """Small ones first, since the answer is usually near the top."""
    start = 0
    while start < len(edits):
        size = min(most, 8 + start // 2)
        yield edits[start : start + size]
        start += size


def _budget(effort: float, most: int) -> int:
    return max(5, min(most, int(_EFFORT / (effort + 1))))


def _last_call(trial: Trial) -> Call | None:
    """A trial's last call, if it can be made again alone."""
    return next((call for call in trial.calls[-1:] if call.alone and not call.changed), None)


def _arrays(value: Any) -> list[Any]:
    return [part if isinstance(part, np.ndarray) else np.empty(0) for part in leaves(value)]


def _bytes(value: Any) -> int:
    """A value's size, with each item of a list weighed as the Python work that made it."""
    if isinstance(value, (list, tuple)):
        return sum(_bytes(item) + 200 for item in value)
    return sum(array.nbytes for array in _arrays(value))


def _size(trial: Trial) -> int:
    return sum(len(call.message) + _bytes(call.value) for call in trial.calls)


def _form(value: Any) -> list[tuple[int, bool]]:
    return [(array.ndim, array.dtype.kind == "f") for array in _arrays(value)]


def _right_parts(result: Any, right: Any) -> set[int]:
    pairs = enumerate(zip(leaves(result), leaves(right)))
    return {index for index, (a, b) in pairs if alike(a, b, _LOOSELY)}
