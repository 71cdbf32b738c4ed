"""The fixtures `submitted` and `solution`: two versions of one function, called on equal terms."""

from __future__ import annotations

import contextlib
import copy
import io
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from typing import Any

from hwgrader.runner.connection import Connection, by_key
from hwgrader.runner.reference import Reference
from hwgrader.runner.suite import Test
from hwgrader.sandbox import randomness
from hwgrader.sandbox.in_place import overwrite
from hwgrader.sandbox.randomness import Randomness
from hwgrader.source.names import Name
from hwgrader.testing.expect import Effects, Submitted

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


class Fixtures:
    """`in_place` has the arguments that the reference changes, named as in `Change`."""

    def __init__(
        self,
        test: Test,
        connection: Connection,
        reference: Reference,
        in_place: Collection[tuple[str, int | str]],
    ) -> None:
        self._connection, self._reference, self._in_place = connection, reference, in_place
        self._target = test.function.top
        self._uses_solution = "solution" in test.case.fixtures
        self.by_name = {
            "submitted": _Submitted(self, test.label),
            "solution": _Solution(self, test.label),
        }
        # For each side and input, where the draws began in calls that the other has yet to make.
        self._unpaired: dict[tuple[bool, bytes], deque[Randomness]] = defaultdict(deque)
        self._last_state: Randomness | None = None
        self._spoilt: list[tuple[Any, Any, Any]] = []  # an argument, its old value, its new state
        self._spoilt_by_expect = False

    @property
    def solution_object(self) -> Any:
        return self._reference.get(self._target)

    def call_student(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if not self._uses_solution:
            return self._call(args, kwargs, by_expect=False)
        with self._paired_draws(True, (args, kwargs)):
            return self._call(args, kwargs, by_expect=False)

    def call_imported(self, name: Name, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """The student's code cannot be entered twice, so a test's callback gets the reference."""
        if self._connection.callbacks.busy:
            return self._reference.get(name)(*args, **kwargs)
        if name == self._target:
            return self.call_student(args, kwargs)
        return self._connection.call(name, args, kwargs)

    def call_solution(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """In `compare(submitted(x), solution(x))`, it gets x as the student got it."""
        old = {id(given): before for given, before in self._still_spoilt()}
        if old:
            args = tuple(copy.deepcopy(old[id(a)]) if id(a) in old else a for a in args)
            kwargs = {
                k: copy.deepcopy(old[id(a)]) if id(a) in old else a for k, a in kwargs.items()
            }
        with self._paired_draws(False, (args, kwargs)):
            return self.solution_object(*args, **kwargs)

    def observe(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Effects:
        self._undo_last_expect()
        return Effects(self._call(args, kwargs, by_expect=True), self._connection.printed, {})

    def observe_both(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Effects, Effects]:
        connection = self._connection
        self._undo_last_expect()
        own_args, own_kwargs = copy.deepcopy((args, kwargs))
        theirs = self.observe(args, kwargs)
        call, changes = connection.calls[-1], connection.codec.watch(own_args, own_kwargs)
        with self._drawing_from(call.randomness), contextlib.redirect_stdout(io.StringIO()) as out:
            value = self.solution_object(*own_args, **own_kwargs)
        ours, changed = Effects(value, out.getvalue(), {}), changes()
        for key, after in by_key(own_args, own_kwargs).items():
            is_generator = isinstance(after, randomness.GENERATORS)
            if not is_generator and (key in changed or ("", key) in self._in_place):
                name = connection.parameter(call, key) or f"argument {key}"
                ours.in_place[name], theirs.in_place[name] = after, call.given[key]
        return theirs, ours

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any], by_expect: bool) -> Any:
        """Note the arguments that the student changes and the reference does not."""
        connection = self._connection
        known, changes = len(connection.originals), len(connection.changes)
        self._spoilt, self._spoilt_by_expect = [], by_expect
        value = connection.call(self._target, args, kwargs, exact=by_expect)
        for change in connection.changes[changes:]:
            if change.argument not in self._in_place:
                given = connection.calls[-1].given[change.argument[1]]
                earlier = [before for each, before in connection.originals[known:] if each is given]
                if earlier:
                    self._spoilt.append((given, earlier[0], connection.codec.snapshot(given)))
        return value

    def _still_spoilt(self) -> list[tuple[Any, Any]]:
        """Those of the latest call that the test has not edited since, with their old values."""
        snapshot = self._connection.codec.snapshot
        return [(given, old) for given, old, state in self._spoilt if snapshot(given) == state]

    def _undo_last_expect(self) -> None:
        """One `expect` does not spoil the input of the next."""
        if self._spoilt_by_expect:
            for given, before in self._still_spoilt():
                overwrite(given, before)
        self._spoilt = []

    @contextlib.contextmanager
    def _paired_draws(self, is_student: bool, arguments: Arguments) -> Iterator[None]:
        """Start the n-th call of each side on one input from the same random state."""
        state, encoded = self._state(), self._connection.codec.dumps(arguments)
        if self._last_state and state.was_seeded_since(self._last_state):
            self._unpaired.clear()
        if waiting := self._unpaired[not is_student, encoded]:
            with self._drawing_from(waiting.popleft()):
                yield
        else:
            self._unpaired[is_student, encoded].append(state)
            yield
        self._last_state = self._state()

    @contextlib.contextmanager
    def _drawing_from(self, start: Randomness) -> Iterator[None]:
        now = self._state()
        randomness.restore(start, self._reference.generators)
        try:
            yield
        finally:
            randomness.restore(now, self._reference.generators)

    def _state(self) -> Randomness:
        return randomness.capture(self._reference.generators)


class _Solution:
    def __init__(self, fixtures: Fixtures, name: str) -> None:
        self.name, self._fixtures = name, fixtures

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._fixtures.call_solution(args, kwargs)

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(instance, self._fixtures.solution_object)


class _Submitted(_Solution, Submitted):
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._fixtures.call_student(args, kwargs)

    def observe(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Effects:
        return self._fixtures.observe(args, kwargs)

    def observe_both(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Effects, Effects]:
        return self._fixtures.observe_both(args, kwargs)
