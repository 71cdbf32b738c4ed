"""Look for the one edit of a student's function that makes its tests pass.

Edited code runs only in the sandbox. The budget is counted in tries and lines of Python, not in
seconds, so every machine finds the same edit.
"""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from hwgrader.diagnosis import variables
from hwgrader.diagnosis.edits.code import Edit
from hwgrader.diagnosis.edits.ranking import ranked_edits
from hwgrader.result import Reason
from hwgrader.runner.exceptions import StudentError
from hwgrader.runner.execution import Runner
from hwgrader.runner.records import CallRecord, TestRecord
from hwgrader.runner.suite import Test
from hwgrader.sandbox.protocol import CallEach, Definition, Trace, Values
from hwgrader.sandbox.summary import summary
from hwgrader.sandbox.tracing import FinalVariables
from hwgrader.sandbox.wire import Codec, WireError, no_objects
from hwgrader.testing.arrays import alike, leaves
from hwgrader.testing.failure import Failure

MAX_TRIES = 500  # of a single call
MAX_RERUNS = 60  # of a whole test
MAX_STOPS = 2  # tries that hang or crash
_EFFORT = 120_000  # for all tries together: in lines of Python, one of which is worth 400 bytes
_BATCH = 40
_LOOSELY = 1e-4  # the tests decide; this only picks the edits to test
_COMMON = 1.3  # an edit that costs less is tested even if it does not give the solution's result
_RIGHT_VARIABLE = 2.5  # added to the cost of an edit of a variable whose value is right


class Found(NamedTuple):
    edit: Edit
    also_mends: list[Test]  # of the other tests that failed


class Search:
    """`failed` has the tests to mend. Of the `others`, those that passed must go on passing."""

    def __init__(
        self, runner: Runner, failed: Sequence[TestRecord], others: Sequence[TestRecord]
    ) -> None:
        self._runner, self._overrides, self._others = runner, failed[0].overrides, others
        failed = sorted(failed, key=lambda record: (not _last_call(record), _size(record)))
        self._target, self._name = failed[0], failed[0].test.function
        self._must_pass = [r.test for r in (*failed, *(r for r in others if not r.fault))]
        self._stops = 0
        self._variables: dict[Any, Any] = {}  # as the failing call left them
        self._right_variables: set[str] = set()

    def best_edit(self, max_cost: float) -> Found | None:
        runner, fault = self._runner, self._target.fault
        graded = [function.name for function in runner.suite.functions]
        raised_at = (fault.file, fault.line) if fault and fault.line else None
        outline, reference = runner.program.outline, runner.reference.outline
        edits = ranked_edits(outline, self._name, graded, reference, raised_at)
        edits = [edit for edit in edits if edit.cost <= max_cost]
        if call := _last_call(self._target):
            reruns = _budget(_size(self._target) / 50, MAX_RERUNS)
            candidates: Iterable[Edit] = itertools.islice(self._screened(edits, call), reruns)
        else:
            candidates = edits[: _budget(_size(self._target) / 50, MAX_TRIES // 2)]
        also, best = [record.test for record in self._others if record.fault], None
        for edit in candidates:
            if self._stops >= MAX_STOPS or (best and edit.cost > best.edit.cost + 1):
                break
            if all(self._passes(edit, test) for test in self._must_pass):
                found = Found(edit, [test for test in also if self._passes(edit, test)])
                if found.also_mends == also:
                    return found
                best = best or found
        return best

    def faulty_line(self) -> int:
        """After a search that found no edit, the line that is surely at fault, or 0."""
        node = self._runner.program.outline.node(self._name)
        if not self._variables or not isinstance(node, ast.FunctionDef):
            return 0
        return variables.faulty_line(node, self._variables, self._right_variables)

    def _passes(self, edit: Edit, test: Test) -> bool:
        fault = self._runner.run(test, self._overrides.with_definition(edit.definition)).fault
        if fault and (fault.reason.is_limit or fault.reason is Reason.CRASH):
            self._stops += 1
        return fault is None

    def _ask(
        self,
        call: CallRecord,
        each: list[Definition] | None = None,
        limits: tuple[int, int] = (0, 0),
    ) -> dict[Any, Any]:
        """Trace a call, or make it under `each` definition."""
        with self._runner.connect(self._name.file, self._overrides) as connection:
            again = connection.request_for(call)
            request = Trace(again) if each is None else CallEach(again, each, *limits)
            try:
                return connection.request(request, Values).found
            except (Failure, StudentError):
                self._stops += 1
                return {}

    def _solve(self, call: CallRecord) -> Any:
        try:
            return self._runner.solve(call)
        except Exception:  # the call is meant to be refused
            return None

    def _passes_with_other_values(self) -> bool:
        """Whether the function passes its tests with other results than the solution's."""
        calls = (_last_call(r) for r in self._others if not r.fault and not r.test.checks)
        return not any(c and not c.raised and alike(c.value, self._solve(c), 1e-9) for c in calls)

    def _screened(self, edits: list[Edit], call: CallRecord) -> Iterator[Edit]:
        """Repeat the failing call under each edit, which is much quicker than its test.

        An edit must give the solution's result, unless the test may accept another, as from
        another random generator. Those that spoil nothing right are then tried after the rest.
        """
        with FinalVariables(self._runner.reference.assignment.files) as model:
            right = self._solve(call)
        self._variables = self._ask(call)
        self._right_variables = variables.right(self._variables, model.frames, call.arguments[0])
        edits.sort(key=self._cost)

        effort = model.count + (len(call.encoded) + max(_bytes(right), _bytes(call.value))) / 400
        got, right = summary(call.value), summary(right)
        limits = 20 * model.count + 5000, 8 * _bytes(right) + 1000  # in lines, and bytes
        codec, later = Codec(no_objects), []
        seen = set() if call.raised else {codec.dumps(got)}
        others_will_do = not call.exact and self._passes_with_other_values()
        form, was_right = _form(right), _right_parts(got, right)
        for batch in _batches(edits[: _budget(effort, MAX_TRIES)], _budget(10 * effort, _BATCH)):
            definitions = [e.definition if right is None else e.without_checks for e in batch]
            results = self._ask(call, definitions, limits)
            for index, edit in enumerate(batch):
                if not isinstance(encoded := results.get(index), bytes) or encoded in seen:
                    continue
                try:
                    result = codec.loads(encoded)
                except WireError:
                    continue
                if alike(result, right, _LOOSELY) or (edit.cost < _COMMON and not call.exact):
                    yield edit
                    continue
                seen.add(encoded)
                is_plausible = others_will_do and _form(result) == form
                if is_plausible and was_right <= _right_parts(result, right):
                    later.append(edit)
            if self._stops >= MAX_STOPS:
                return
        yield from later

    def _cost(self, edit: Edit) -> float:
        """An edit of a variable that is right would only make up for a fault on another line."""
        return edit.cost + _RIGHT_VARIABLE if edit.assigns in self._right_variables else edit.cost


def _batches(edits: list[Edit], most: int) -> Iterator[list[Edit]]:
    """Small ones first, since the answer is usually near the top."""
    start = 0
    while start < len(edits):
        size = min(most, 8 + start // 2)
        yield edits[start : start + size]
        start += size


def _budget(effort: float, most: int) -> int:
    return max(5, min(most, int(_EFFORT / (effort + 1))))


def _last_call(record: TestRecord) -> CallRecord | None:
    """A test's last call, if it can be made again alone."""
    return record.calls[-1] if record.calls and record.calls[-1].repeatable else None


def _arrays(value: Any) -> list[Any]:
    return [part if isinstance(part, np.ndarray) else np.empty(0) for part in leaves(value)]


def _bytes(value: Any) -> int:
    """A value's size, with each item of a list weighed as the Python work that made it."""
    if isinstance(value, (list, tuple)):
        return sum(_bytes(item) + 200 for item in value)
    return sum(array.nbytes for array in _arrays(value))


def _size(record: TestRecord) -> int:
    return sum(len(call.encoded) + _bytes(call.value) for call in record.calls)


def _form(value: Any) -> list[tuple[int, bool]]:
    return [(array.ndim, array.dtype.kind == "f") for array in _arrays(value)]


def _right_parts(result: Any, right: Any) -> set[int]:
    pairs = enumerate(zip(leaves(result), leaves(right)))
    return {index for index, (a, b) in pairs if alike(a, b, _LOOSELY)}
