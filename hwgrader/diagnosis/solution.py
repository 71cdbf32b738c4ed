"""What the solution gives on any input, and what it would give in the student's place.

A function that returns (w, loss) has a right loss if that is the loss of its own w, whether or not
w is right. So the solution is also run with its variable w held to the student's value.
"""

from __future__ import annotations

import ast
import contextlib
import copy
import functools
import random
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pytest

from hwgrader.diagnosis import inputs
from hwgrader.diagnosis.inputs import Input, Key
from hwgrader.diagnosis.instrument import instrumented
from hwgrader.runner.execution import Runner
from hwgrader.runner.suite import Test
from hwgrader.sandbox import randomness
from hwgrader.sandbox.tracing import NOTE, LineCounter, Recorder, TooManyLines
from hwgrader.source.names import Name
from hwgrader.source.statements import names_bound
from hwgrader.testing.arrays import Array, alike, is_numbers, leaves, named_leaves

_MAX_LINES = 500_000  # a changed argument may keep a loop from ending
_QUICK_LINES, _MAX_ENTRIES = 700, 50_000  # for a large input
_HOLD, _EPSILON = "__hold__", "__epsilon__"
_LARGEST_EPSILON = 1e-6
_REMEMBERED = 8192


class Solution:
    """`runner` has the reference as its program. What is remembered is of the solution alone."""

    def __init__(self, runner: Runner) -> None:
        self._runner, self._reference = runner, runner.reference
        self._held: Mapping[str, Any] = {}
        self._epsilon_scale = 1.0
        self._recorder = Recorder()
        remember = functools.lru_cache(_REMEMBERED)
        self.inputs, self.fresh = remember(self._inputs), remember(self._fresh)
        self.large = remember(self._large)
        self.result, self.lines = remember(self._result), remember(self._lines)
        self.holdable, self.open_parts = remember(self._holdable), remember(self._open_parts)
        self.neighbour, self._version = remember(self._neighbour), remember(self._rewritten)

    def _inputs(self, test: Test) -> list[Input]:
        found = inputs.of_test(self._runner, self._runner.baseline.tests[test])
        return [each for each in found if self.result(each) is not None]

    def _fresh(self, model: Input) -> list[Input]:
        """Only those on which the solution gives ordinary numbers."""
        return [each for each in inputs.fresh(model) if _is_ordinary(self.result(each))][:3]

    def _large(self, model: Input) -> list[Input]:
        """One with many samples, if it is ordinary and quick."""
        for given in inputs.large(model) if model.rows > 1 else ():
            counter = LineCounter(self._reference.assignment.files, _QUICK_LINES)
            result = self._run(given, self._reference.get(given.target), counter)
            if _is_ordinary(result) and sum(map(np.size, leaves(result))) < _MAX_ENTRIES:
                return [given]
        return []

    def _neighbour(self, given: Input, *changes: tuple[Key, float]) -> Input:
        """An input with some numbers changed. It is the same object each time, as is its result."""
        return given.changed(dict(changes))

    def _result(self, given: Input) -> Any:
        return self.run(given)

    def _lines(self, given: Input) -> int:
        """How many lines of Python it takes."""
        counter = LineCounter(self._reference.assignment.files, _MAX_LINES)
        self._run(given, self._reference.get(given.target), counter)
        return counter.count

    def run(self, given: Input, held: Mapping[str, Any] | None = None) -> Any:
        """The result, with some variables held to other values. None if the solution raises."""
        if not held:
            return self._run(given, self._reference.get(given.target))
        return self._run_version(given, held)

    def values(self, given: Input, held: Mapping[str, Any]) -> list[Array]:
        """The value of every expression in a run."""
        self._run_version(given, held, notes=True)
        return [np.asarray(note.value) for note in self._recorder.take() if note.value is not None]

    def _holdable(self, given: Input) -> dict[str, str]:
        """The variable of each part of the result from which the later parts follow."""
        node, result = self._reference.outline.node(given.target), self.result(given)
        last = node.body[-1] if isinstance(node, ast.FunctionDef) else None
        returned = last.value if isinstance(last, ast.Return) else None
        found = {}
        if isinstance(returned, ast.Tuple) and isinstance(result, tuple):
            for index, (item, value) in enumerate(zip(returned.elts[:-1], result)):
                if isinstance(item, ast.Name) and self._can_hold(given, item.id, index, value):
                    found[f"the result[{index}]"] = item.id
        return found

    def _can_hold(self, given: Input, variable: str, index: int, value: Any) -> bool:
        """Its own value must change nothing, and another must come back as it is."""
        if not isinstance(value, (np.ndarray, float)):
            return False
        other = self.run(given, {variable: value + 1})
        comes_back = other is not None and alike(other[index], value + 1, 1e-9)
        return comes_back and alike(self.run(given, {variable: value}), self.result(given), 1e-9)

    def _open_parts(self, given: Input) -> tuple[frozenset[str], frozenset[str]]:
        """Those that depend on its random draws, and on its epsilon, given the earlier parts."""
        right = dict(named_leaves(self.result(given)))
        drawn, guarded, held = set(), set(), dict[str, Any]()
        is_random = self._reference.is_random(given.target) and not given.exact
        for part, want in right.items():
            for seed in (1, 2) if is_random else ():
                if not _has(self._run_version(given, held, seed=seed), part, want):
                    drawn.add(part)
            if not _has(self._run_version(given, held, epsilon_scale=1e3), part, want):
                guarded.add(part)
            if variable := self.holdable(given).get(part):
                held[variable] = want
        return frozenset(drawn), frozenset(guarded)

    def _run_version(
        self,
        given: Input,
        held: Mapping[str, Any],
        epsilon_scale: float = 1,
        seed: int | None = None,
        notes: bool = False,
    ) -> Any:
        self._held, self._epsilon_scale = held, epsilon_scale
        function = self._version(given.target, notes)

        def with_other_draws(*args: Any, **kwargs: Any) -> Any:
            with _other_draws(seed or 0):
                return function(*args, **kwargs)

        return self._run(given, function if seed is None else with_other_draws)

    def _run(self, given: Input, function: Any, counter: LineCounter | None = None) -> Any:
        reference = self._reference
        counter = counter or LineCounter(reference.assignment.files, _MAX_LINES)
        randomness.restore(given.randomness, reference.generators)
        try:
            with np.errstate(all="ignore"), counter:
                return given.run(function)
        except (Exception, TooManyLines):
            return None

    def _rewritten(self, target: Name, notes: bool) -> Any:
        """A copy of the target and of the helpers in its file, which this object can steer."""
        outline, home = self._reference.outline, self._reference.outline.resolve(target)
        scope = vars(self._reference.module(home.file)) | {
            NOTE: self._recorder,
            _HOLD: lambda name, value: copy.copy(self._held[name]) if name in self._held else value,
            _EPSILON: lambda value: value * self._epsilon_scale,
        }
        used = {name.top for name in outline.reach(target) if name.file == home.file}
        for name in sorted(used, key=lambda each: getattr(outline.node(each), "lineno", 0)):
            node: Any = outline.node(name)
            is_constant = isinstance(getattr(node, "value", None), ast.Constant)
            if is_constant or isinstance(node, (ast.FunctionDef, ast.ClassDef)):
                module = _Steered(holds=name == home).visit(ast.Module([copy.deepcopy(node)], []))
                node = module.body[0]
                node = instrumented(name, node, []) if notes else node
                module = ast.fix_missing_locations(ast.Module([node], []))
                with contextlib.suppress(Exception):  # and then the original stays
                    exec(compile(ast.unparse(module), home.file, "exec"), scope)
        return scope.get(home.name) or self._reference.get(target)


class _Steered(ast.NodeTransformer):
    """Pass each epsilon through one function, and each assigned variable through another."""

    def __init__(self, holds: bool) -> None:
        self._holds = holds

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if isinstance(node.value, float) and 0 < node.value <= _LARGEST_EPSILON:
            return ast.Call(ast.Name(_EPSILON, ast.Load()), [node], [])
        return node

    def visit_Assign(self, node: ast.Assign) -> list[ast.AST]:
        return self._followed(node, names_bound(node))

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.AST]:
        return self._followed(node, [node.target.id] if isinstance(node.target, ast.Name) else [])

    def _followed(self, node: ast.stmt, names: list[str]) -> list[ast.AST]:
        holds = [f"{name} = {_HOLD}({name!r}, {name})" for name in names if self._holds]
        return [self.generic_visit(node), *ast.parse("\n".join(holds)).body]


@contextlib.contextmanager
def _other_draws(seed: int) -> Iterator[None]:
    """Every generator gives another stream, even one that is seeded inside the function."""
    new_generator, new_state = np.random.default_rng, np.random.RandomState
    np.random.seed(seed)
    random.seed(seed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(np.random, "default_rng", lambda *_, **__: new_generator(1000 + seed))
        patch.setattr(np.random, "RandomState", lambda *_, **__: new_state(1000 + seed))
        patch.setattr(np.random, "seed", lambda *_, **__: None)
        yield


def _has(result: Any, part: str, want: Any) -> bool:
    return alike(dict(named_leaves(result)).get(part), want, 1e-7)


def _is_ordinary(result: Any) -> bool:
    arrays = [leaf for _, leaf in named_leaves(result) if is_numbers(leaf)]
    return result is not None and all((np.abs(1.0 * array) < 1e12).all() for array in arrays)
