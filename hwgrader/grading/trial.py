"""One run of one test: the calls that it makes of the student's code, and how it ends."""

from __future__ import annotations

import contextlib
import copy
import itertools
import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pytest

from hwgrader.errors import GraderFault
from hwgrader.grading import wording
from hwgrader.grading.failure import Failure, OverLimit, show
from hwgrader.grading.lending import Lender
from hwgrader.grading.links import Links, is_mutable
from hwgrader.grading.program import INTERFERED
from hwgrader.grading.raised import Raised, fault_of, rebuilt
from hwgrader.grading.result import Fault
from hwgrader.sandbox import wire
from hwgrader.sandbox.remote import Remote
from hwgrader.sandbox.worker import Setup, seed_globals

if TYPE_CHECKING:
    from hwgrader.grading.bench import Bench
    from hwgrader.grading.compare import Comparison
    from hwgrader.grading.suite import Test

MAX_RECEIVED_BYTES = 256 * 2**20  # in one test, counting each reply as at least 4 KB
MAX_KEPT_BYTES = 2**20  # of a reply that another test may share
_STEPS_OF_A_LOOP = 100
numbering = itertools.count(1)


@dataclass
class Call:
    method: str  # of one of the student's objects; "" for the function or class itself
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    seed: int | None
    message: bytes
    alone: bool  # whether it can be made again without the rest of the test
    returned: bool = False
    value: Any = None
    raised: str = ""  # the class of its exception
    steps: int = 0
    changed: bool = False  # whether the test saw it change an argument
    expected: bool = False  # whether `expect` made it, so that only one value will do

    @property
    def given(self) -> dict[Any, Any]:
        """The arguments, by position or keyword."""
        return dict(enumerate(self.args)) | self.kwargs


class Trial:
    """If `lenient`, a wrong value does not end the test, so that all its values are seen."""

    current: ClassVar[Trial | None] = None

    def __init__(self, bench: Bench, test: Test, setup: Setup, lenient: bool = False) -> None:
        self.bench, self.test, self.setup, self.lenient = bench, test, setup, lenient
        self.fault: Fault | None = None
        self.error: BaseException | None = None
        self.habits: dict[str, Fault] = {}  # by the free check that found them
        self.calls: list[Call] = []
        self.results: list[tuple[Any, Call]] = []  # all that came back, and after which call
        self.comparisons: list[Comparison] = []
        self.changes: set[tuple[str, Any]] = set()  # (method, argument) changed in place
        self._number, self._received = next(numbering), 0
        self._lender = Lender(bench.solution, setup, self._operate)
        self._codec = self._lender.codec
        self._links = Links(self._codec, self._ask)
        self._methods: dict[int, str] = {}
        self._seed = 0
        self._repeats = Counter[tuple[bool, bytes]]()
        self._undo: list[tuple[Any, Any]] = []

    def run(self) -> Trial:
        seed_globals(0)
        Trial.current = self
        try:
            fixtures = {"submitted": Handle(self, True), "solution": Handle(self, False)}
            self.bench.suite.run(self.test, fixtures)
            if "loops" in self.test.checks and self.calls:
                self._check_loops(self.calls[0].steps, self.calls[-1].steps)
        except (GraderFault, KeyboardInterrupt):
            raise
        except BaseException as error:
            wanted = self.bench.model.raises.get((self.test, len(self.calls) - 1), "")
            result = show(self.results[-1][0]) if self.results else ""
            self.error = error
            self.fault = self.with_input(fault_of(error, self.test.title, wanted, result))
        finally:
            Trial.current = None
            for given, before in reversed(self._undo):  # the next student gets them afresh
                wire.overwrite(given, before)
        return self

    def _check_loops(self, few: int, many: int) -> None:
        if many - few >= _STEPS_OF_A_LOOP:
            steps = f"{show(few)} for a small input, and {show(many)} for a large one"
            self.habits["loops"] = Fault(wording.LOOPS, {"steps": steps})

    @property
    def has_wrong_values(self) -> bool:
        return not all(comparison.passed for comparison in self.comparisons)

    def parameter(self, call: Call, key: int | str) -> str:
        """The name of an argument, or "" if none is known."""
        if isinstance(key, str) or call.method:
            return key if isinstance(key, str) else ""
        names = list(self.bench.solution.signature(self.bench.unit.top).parameters)
        return names[key] if key < len(names) else ""

    def with_input(self, fault: Fault) -> Fault:
        if not self.calls or "input" in fault.evidence:
            return fault
        call = self.calls[-1]
        shown = [(self.parameter(call, key), show(value)) for key, value in call.given.items()]
        text = ", ".join(f"{name}={value}" if name else value for name, value in shown)
        text = f"{call.method}({text})" if call.method else text
        return replace(fault, evidence={"input": text} | fault.evidence) if text else fault

    def reseed(self, seed: int) -> None:
        self._seed = seed
        self._repeats.clear()

    def call(self, student: bool, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Call the student's function or the solution's. Equal calls see equal global seeds."""
        references = self._codec.references
        message = self._codec.dumps([self.bench.unit.top, args, kwargs])
        seed = (self._seed + 1_000_003 * self._repeats[student, message]) % 2**32
        self._repeats[student, message] += 1
        if not student:
            return solve(self.bench, seed, args, kwargs)
        call = Call("", args, kwargs, seed, message, self._codec.references == references)
        if isinstance(result := self._make(call), Remote):
            self._links.hold(call)
        return result

    def _operate(self, operation: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if Trial.current is not self or self._lender.busy:
            raise TypeError("the student's object cannot be reached from here")
        self._links.push()
        if operation == "call":
            method = self._methods.get(id(args[0]), "its result")
            message = self._codec.dumps([operation, args, kwargs])
            return self._make(Call(method, args[1:], kwargs, None, message, False))
        try:
            value = self._ask(operation, *args)
        except Raised as error:
            if operation == "getattr" and not error.fault.line:
                error.fault = replace(error.fault, sentence=f"its object has no {args[1]}")
            raise
        if operation == "getattr" and isinstance(value, Remote):
            self._methods[id(value)] = args[1]
        elif operation == "getattr" and is_mutable(value):
            self._links.add(args[0], args[1], value)
        self.results.append((value, self.calls[-1]))
        return value

    def _ask(self, operation: str, *args: Any) -> Any:
        return self._send(None, self._codec.dumps([operation, args, {}]), False)[0]

    def _make(self, call: Call) -> Any:
        self.calls.append(call)
        try:
            call.value, changed, call.steps = self._send(call.seed, call.message, call.alone)
        except Raised as error:
            call.raised = type(error).__name__
            raise
        call.returned = True
        self.results.append((call.value, call))
        for key, now in changed.items():
            position = key - 1 if call.method and type(key) is int else key  # the method went first
            if position in call.given:
                self._reflect(call, position, now)
        for earlier, key, now in self._links.pull() if call.method else ():
            self._reflect(earlier, key, now)
        return call.value

    def _reflect(self, call: Call, key: int | str, now: Any) -> None:
        """Let the test see a change to an argument, if the solution makes one too."""
        given, allowed = call.given[key], self.bench.model.changes
        if isinstance(given, wire.GENERATORS) or allowed is None or (call.method, key) in allowed:
            self._undo.append((given, copy.deepcopy(given)))
            wire.overwrite(given, now)
            if not isinstance(given, wire.GENERATORS):
                call.changed = True
                self.changes.add((call.method, key))
                self.results.append((now, call))
        elif "inputs" not in self.habits:
            sentence = " ".join(
                f"it changes its input {self.parameter(call, key)} in place".split()
            )
            self.habits["inputs"] = Fault(sentence, {"before": show(given), "after": show(now)})

    def _send(self, seed: int | None, message: bytes, alone: bool) -> list[Any]:
        bench, codec = self.bench, self._codec
        key = self.setup, seed, message, "loops" in self.test.checks
        raw = bench.replies.get(key) if alone else None  # this very call has been made
        reply = bench.program.read(raw, codec) if raw else None
        if reply is None:
            references = codec.references
            request = "run", self._number, self.setup, bench.others, key[1:]
            raw, reply = bench.program.ask(bench.unit.file, request, codec, self._lender.answer)
            self._received += max(len(raw), 4096)
            if alone and codec.references == references and len(raw) < MAX_KEPT_BYTES:
                bench.replies[key] = raw
        if self._received > MAX_RECEIVED_BYTES:
            raise OverLimit(Fault("its results are too large, or never end", kind="incident"))
        if reply[0] == "raised":
            raise self._exception(reply)
        if len(reply) != 4 or type(reply[2]) is not dict or type(reply[3]) is not int:
            raise Failure(INTERFERED)
        return reply[1:]

    def _exception(self, reply: list[Any]) -> BaseException:
        fault = self.bench.program.explain(reply)
        if fault.kind != "incident":
            return rebuilt(reply[1], reply[2], fault, self.bench.solution.classes)
        self.bench.program.dismiss()
        limits = wording.OUT_OF_MEMORY, wording.TOO_MUCH_OUTPUT
        return OverLimit(fault) if fault.sentence in limits else Failure(fault)


class Handle:
    """The fixtures `submitted` and `solution`: the graded function or class, to be called."""

    def __init__(self, trial: Trial, student: bool) -> None:
        self.name = trial.bench.unit.label
        self._trial, self._student = trial, student

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._trial.call(self._student, args, kwargs)


def solve(bench: Bench, seed: int, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    trial, Trial.current = Trial.current, None  # a seed that the solution sets is its own affair
    try:
        seed_globals(seed)
        return bench.solution.get(bench.unit.top)(*args, **kwargs)
    finally:
        Trial.current = trial


@contextlib.contextmanager
def sharing_seeds() -> Iterator[None]:
    """Seed whatever the tests draw, and have their own `seed(k)` reach the calls that follow."""

    def shared(seeder: Callable[..., None]) -> Callable[..., None]:
        def seed(seed: Any = None, *more: Any) -> None:
            seeder(seed, *more)
            if Trial.current and isinstance(seed, (int, np.integer)):
                Trial.current.reseed(int(seed))

        return seed

    seed_globals(0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(np.random.bit_generator, "randbits", random.getrandbits)  # as in a worker
        for module in (np.random, random):
            patch.setattr(module, "seed", shared(module.seed))
        yield
