"""Find the line at fault by following a wrong value back through the student's run.

Each rule gives a line only where the values show it. Otherwise there is none.
"""

from __future__ import annotations

import ast
import functools
from collections.abc import Sequence

import numpy as np

from hwgrader.diagnosis.attempt import Attempt
from hwgrader.diagnosis.cases import Case
from hwgrader.diagnosis.differences import Clue, Difference
from hwgrader.diagnosis.edits.code import Code
from hwgrader.diagnosis.flow import Line, Step, ValueSet, behind, trace
from hwgrader.source.statements import words
from hwgrader.testing.arrays import Array, close, is_numbers

_MAX_LINES = 3  # that are named together
_MAX_REPLACEMENTS = 60


class WrongValue:
    """One wrong part of one case, and the steps that led to it."""

    def __init__(self, attempt: Attempt, case: Case, name: str) -> None:
        self._attempt, self._case, self._name = attempt, case, name
        self._part, self._flow = case.parts[name], trace(attempt, case.input)
        self.rows = case.input.rows
        self.end = self._flow.last_holding(self._part.got)
        self.steps = behind([self.end]) if self.end else []

    @functools.cached_property
    def _given(self) -> ValueSet:
        numbers = [np.asarray(self._case.input.arguments[key]) for key in self._case.input.rates]
        return ValueSet([*self._case.input.arrays.values(), *numbers])

    @functools.cached_property
    def _right(self) -> ValueSet:
        """The solution's values, with its own earlier parts and with the student's."""
        solution, given, held = self._attempt.solution, self._case.input, self._part.held
        values = solution.values(given, {}) + (solution.values(given, held) if held else [])
        want = self._part.want
        entries = map(np.asarray, want.flat) if is_numbers(want) and want.size <= 10 else ()
        return ValueSet([*entries, *values, *self._given.arrays])

    def _is_right(self, step: Step) -> bool:
        if step.value is None or step.holds(self._part.got):
            return False
        return _is_whole_number(step.value) or step.value in self._right

    @functools.cached_property
    def suspects(self) -> list[Step]:
        """What lies between the wrong value and values that the solution has too."""
        return self._suspects_of(self.end) if self.end else []

    def _suspects_of(self, end: Step) -> list[Step]:
        return [step for step in behind([end], self._is_right) if step.is_new]

    @property
    def shares_a_value(self) -> bool:
        """Whether the run computes anything that the solution's does. So it may, if unseen."""
        values = [s.value for s in self._flow.steps if s.is_new and s.value is not None]
        values = [value for value in values if not _is_whole_number(value) and value.any()]
        shared = any(value in self._right and value not in self._given for value in values)
        return shared or not self._flow.steps

    def step_for(self, difference: Difference) -> Step | None:
        if not self.end:
            return None
        if difference.clue is Clue.SCALE:
            return self._scaled(difference)
        if difference.clue is Clue.TERM:
            return self._last_use(difference.parameter)
        if difference.clue is Clue.LOOP:
            return self._loop(difference.parameter)
        if difference.clue in (Clue.STALE, Clue.SAMPLE):
            return self.where_computed()
        if difference.clue is Clue.DRAW:
            return self._draw()
        return None

    def _draw(self) -> Step | None:
        """The line of the function itself from which the first draw is made."""
        for step in self._flow.steps:
            if isinstance(step.site.node, ast.Call) and "random" in words(step.site.node.func):
                return self.caller_of(step)
        return None

    def caller_of(self, step: Step) -> Step | None:
        own = self._attempt.outline.resolve(self._attempt.function.name)
        earlier = reversed(self._flow.steps[: step.order + 1])
        return next((each for each in earlier if each.site.owner == own), None)

    @property
    def is_on_the_way(self) -> bool:
        """Whether the part is a value that the solution computes, and then goes on from."""
        got = self._part.got
        if not (self._part.has_shape and got.any()) or got in self._given:
            return False
        return any(close(got, value, 1e-9) for value in self._right.arrays)

    def _scaled(self, difference: Difference) -> Step | None:
        """The first value that would be one of the solution's, but for the factor."""
        assert difference.scale
        factor = difference.scale.at(self._case.input.rows)
        if abs(abs(factor) - 1) < 1e-3:  # a residual may have either sign
            return None
        found = [
            step
            for step in (self.steps if difference.parameter else self.suspects)
            if step.is_new and step.value is not None and not _is_whole_number(step.value)
            if step.value.any() and step.value / factor in self._right
        ]
        # The solution may make the same value on its way, and scale it only later.
        whole = (step for step in found if step.is_whole and step.line == found[0].line)
        if found:
            return found[0] if difference.parameter else next(whole, found[0])
        if difference.parameter:
            return None
        return next(step for step in self.steps if step.holds(self._part.got))

    def _last_use(self, parameter: str) -> Step | None:
        given = self._case.input
        value = given.arguments.get(given.key_of(parameter))  # type: ignore[arg-type]
        uses = [
            step
            for step in self.steps
            if step.is_new and any(not s.is_new and s.holds(value) for s in step.sources)
        ]
        if not uses or (
            self._name != next(iter(self._case.parts)) and self._only_earlier(uses[-1])
        ):
            return None
        return uses[-1]

    def _only_earlier(self, step: Step) -> bool:
        """Whether a step bears on this part only through the first part."""
        first = next(iter(self._case.parts.values())).got
        assert self.end
        return step not in behind([self.end], lambda each: each.holds(first))

    def _loop(self, parameter: str) -> Step | None:
        """The one loop that counts to the parameter, if it does so in any but the plain way."""
        given = self._case.input
        count = given.arguments.get(given.key_of(parameter))  # type: ignore[arg-type]
        loops = {
            step.site.statement: step
            for step in self._flow.steps
            if isinstance(step.site.statement, (ast.For, ast.While))
            if isinstance(step.site.node, ast.Name) and step.holds(count)
        }
        for loop, step in loops.items() if len(loops) == 1 else ():
            plain = f"range({step.site.node.id})"
            if not isinstance(loop, ast.For) or ast.unparse(loop.iter) != plain:
                return step
        return None

    def where_computed(self) -> Step | None:
        """The line that gives the part its value, in the function itself if there is one."""
        first = next((step for step in self.steps if step.holds(self._part.got)), None)
        found = [
            step
            for step in (self._flow.steps[first.order :] if first else ())
            if isinstance(step.site.node, (ast.Call, ast.BinOp, ast.Constant))
            if step.holds(self._part.got)
        ]
        own = self._attempt.outline.resolve(self._attempt.function.name)
        return next(
            (step for step in found if step.site.owner == own), found[-1] if found else None
        )

    def broadcast(self) -> tuple[Step, Step] | None:
        return broadcast(self.steps, self._right.arrays)

    def first_wrong_lines(self) -> list[Line]:
        """The few lines that hold the mistake, the likeliest first, or none.

        A value that the solution does not have may be only another way to the same end. It is
        known to be wrong if the result comes right with one of the solution's in its place.
        """
        if not self.end or not self.suspects:
            return []
        last = self._first_replaceable() or self.suspects[-1]
        lines = list(dict.fromkeys(step.line for step in reversed(self._suspects_of(last))))
        return lines if len(lines) <= _MAX_LINES else []

    def _first_replaceable(self) -> Step | None:
        attempt, tries = self._attempt, []
        code = functools.lru_cache(None)(lambda name: Code(attempt.outline, name))
        for step in self.suspects:
            if step.value is None or not step.is_whole or isinstance(step.site.node, ast.stmt):
                continue
            shape = step.value.shape
            options = {a.tobytes(): a for a in self._right.arrays if a.size == step.value.size}
            for array in options.values() if step.value.size <= 100 else ():
                for signed in (1.0 * array, -1.0 * array):
                    text = f"__import__('numpy').array({signed.reshape(shape).tolist()})[()]"
                    tries.append((step, code(step.site.owner).put(0, step.site.node, text)))
        tries = [(s, edit) for s, edit in tries if not s.holds(self._part.got)][:_MAX_REPLACEMENTS]
        given = self._case.input
        definitions = [edit.definition for _, edit in tries]
        for index, value in attempt.results_under(definitions, given, self._case.value):
            if attempt.judged(given, value).parts[self._name].is_equal:
                return tries[index][0]
        return None


def _is_whole_number(value: Array) -> bool:
    """A size or an index says nothing of whether the mathematics is right."""
    return value.ndim == 0 and value.dtype.kind in "biu"


def broadcast(steps: Sequence[Step], right: Sequence[Array]) -> tuple[Step, Step] | None:
    """Where a column meets a vector and makes a square, and where the first column was made."""
    for step in steps:
        shapes = sorted(source.value.shape for source in step.sources if source.value is not None)
        if not isinstance(step.site.node, (ast.BinOp, ast.AugAssign)) or len(shapes) != 2:
            continue
        vector, column = shapes
        if len(vector) == 1 and column == (*vector, 1) and vector != (1,):
            square = step.value is not None and step.value.shape == vector * 2
            if square and all(array.shape != vector * 2 for array in right):
                made = (s for s in behind([step]) if s.is_new)
                columns = (s for s in made if s.value is not None and s.value.shape[1:] == (1,))
                return step, next(columns, step)
    return None
