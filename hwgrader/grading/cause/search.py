"""Look for the one edit of a student's function that makes its tests pass.

Edited code runs only in the sandbox. The budget is counted in tries and lines of Python, not in
seconds, so every machine finds the same edit.
"""

from __future__ import annotations

import ast
import copy
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from hwgrader.grading.bench import Bench
from hwgrader.grading.cause.code import Edit
from hwgrader.grading.cause.edits import ranked_edits
from hwgrader.grading.compare import Array, alike, close, leaves
from hwgrader.grading.failure import Crash, Failure, OverLimit
from hwgrader.grading.habits import is_check
from hwgrader.grading.suite import Test
from hwgrader.grading.trial import Call, Trial, solve
from hwgrader.sandbox.steps import Variables

MAX_TRIES = 600  # single calls
MAX_RERUNS = 60  # of a whole test
_EFFORT = 400_000  # for all tries together, in lines of Python or hundreds of bytes
_BATCH = 24
_LOOSELY = 1e-4  # the tests decide; this only picks the edits to test


class Search:
    """`failed` has the trials to mend, and `passed` the tests that must go on passing."""

    def __init__(self, bench: Bench, failed: Sequence[Trial], passed: Sequence[Test]) -> None:
        self._bench, self._stand_ins = bench, failed[0].setup[0]
        self._target = min(failed, key=lambda trial: (not _call(trial), _size(trial)))
        self._tests = [
            self._target.test,
            *(t.test for t in failed if t is not self._target),
            *passed,
        ]
        self._stops = 0  # workers lost to a try
        self._variables: dict[Any, Any] = {}  # as the failing call left them
        self._sound: set[str] = set()

    def best_edit(self, dearest: float) -> Edit | None:
        bench, fault = self._bench, self._target.fault
        graded = [unit.name for unit in bench.suite.units]
        suspect = fault.line if fault and fault.file == bench.unit.file else 0
        edits = ranked_edits(
            bench.program.outline, bench.unit.name, graded, bench.solution.outline, suspect
        )
        edits = [edit for edit in edits if edit.cost <= dearest]
        if call := _call(self._target):
            candidates = self._screened(edits, call)
        else:
            candidates = iter(edits[: _budget(_size(self._target) / 100, MAX_TRIES // 2)])
        for edit in candidates:
            if self._stops > 1:
                break
            if all(self.passes(edit, test) for test in self._tests):
                return edit
        return None

    def only_suspect(self) -> int:
        """After a fruitless search: the line at fault, if all else that computes is sound."""
        node = self._bench.program.outline.node(self._bench.unit.name)
        if not isinstance(node, ast.FunctionDef) or not self._variables:
            return 0
        statements = [s for s in node.body if not is_check(s)]
        suspects = []
        for statement in statements:
            target = statement.targets[0] if isinstance(statement, ast.Assign) else None
            sound = isinstance(target, ast.Name) and target.id in self._sound
            if not sound and any(
                isinstance(n, (ast.BinOp, ast.AugAssign)) for n in ast.walk(statement)
            ):
                suspects.append(statement)
        simple = len(suspects) == 1 and not hasattr(suspects[0], "body")
        return suspects[0].lineno if simple else 0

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

        Edits that give the solution's result come first. Where the test may accept another
        result, as from another random generator, those that spoil nothing right follow.
        """
        with Variables(self._bench.solution.assignment.files) as model:
            try:
                right = solve(self._bench, call.seed or 0, *copy.deepcopy((call.args, call.kwargs)))
            except Exception:  # the call is meant to be refused
                right = None
        # A variable that holds what one of the solution's holds is probably right. An edit
        # to it would only make up for a fault on another line.
        self._variables = self._repeat("variables", call)
        self._sound = _shared(self._variables, model.ended, call.args)
        edits.sort(key=lambda edit: edit.cost + 2.5 * (edit.assigns in self._sound))

        effort = model.count + (len(call.message) + _bytes(right)) / 100
        del edits[_budget(effort, MAX_TRIES) :]
        batch = _budget(20 * effort, _BATCH)
        seen, changed = {_key(call.value)} if call.returned else set(), []
        was_right = _right_parts(call.value, right)
        for start in range(0, len(edits), batch):
            some = edits[start : start + batch]
            results = self._repeat(
                "screen",
                call,
                [e.lean_patch if right is not None else e.patch for e in some],
                20 * model.count + 5000,
                8 * _bytes(right) + 1000,
            )
            for index, edit in enumerate(some):
                if index not in results or (key := _key(results[index])) in seen:
                    continue
                if alike(results[index], right, _LOOSELY):
                    yield edit
                elif not call.expected and _form(results[index]) == _form(right):
                    seen.add(key)
                    if was_right <= _right_parts(results[index], right):
                        changed.append(edit)
            if self._stops > 1:
                return
        yield from changed[: _budget(_size(self._target) / 20, MAX_RERUNS)]


def _shared(variables: dict[Any, Any], model: Iterable[dict[str, Any]], args: Any) -> set[str]:
    """The names of the student's variables whose values the solution has computed too."""
    values = [part for frame in model for value in frame.values() for part in _floats(value)]
    values += [entry for value in values if 1 < value.size < 10 for entry in value.flat]
    given = _floats(args)
    found = {}
    for name, value in variables.items():
        for array in _floats(value):
            if not any(close(array, other, 1e-9) for other in given):
                found |= {
                    name: i for i, v in enumerate(values) if close(array, np.asarray(v), 1e-9)
                }
    # Of two variables with one value, one is probably a careless copy of the other.
    uses = Counter(index for name, index in found.items() if name != "return")
    return {name for name, index in found.items() if uses[index] == 1}


def _floats(value: Any) -> list[Array]:
    parts = value if isinstance(value, tuple) else [value]
    arrays = [np.asarray(part) for part in parts if isinstance(part, (float, np.ndarray))]
    return [array for array in arrays if array.dtype.kind == "f" and array.any()]


def _right_parts(result: Any, right: Any) -> set[int]:
    pairs = enumerate(zip(leaves(result), leaves(right)))
    return {index for index, (a, b) in pairs if alike(a, b, _LOOSELY)}


def _budget(effort: float, most: int) -> int:
    return max(5, min(most, int(_EFFORT / (effort + 1))))


def _call(trial: Trial) -> Call | None:
    """The call on which a trial failed, if it can be made alone."""
    return (
        trial.calls[-1]
        if trial.calls and trial.calls[-1].alone and not trial.calls[-1].changed
        else None
    )


def _bytes(value: Any) -> int:
    return sum(part.nbytes if isinstance(part, np.ndarray) else 8 for part in leaves(value))


def _size(trial: Trial) -> int:
    return sum(len(call.message) + _bytes(call.value) for call in trial.calls)


def _key(value: Any) -> Any:
    return tuple(
        part.tobytes() if isinstance(part, np.ndarray) else repr(type(part))
        for part in leaves(value)
    )


def _form(value: Any) -> Any:
    return [
        (part.size, part.dtype.kind == "f") if isinstance(part, np.ndarray) else None
        for part in leaves(value)
    ]
