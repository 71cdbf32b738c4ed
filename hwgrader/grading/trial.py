"""One run of one test: the calls that it makes of the student's code, and how it ends."""

from __future__ import annotations

import builtins
import contextlib
import copy
import functools
import itertools
import random
import re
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
from hwgrader.grading.program import INTERFERED
from hwgrader.grading.result import Fault
from hwgrader.sandbox import wire
from hwgrader.sandbox.remote import Remote
from hwgrader.sandbox.worker import Setup, seed_globals

if TYPE_CHECKING:
    from hwgrader.grading.bench import Bench
    from hwgrader.grading.compare import Comparison
    from hwgrader.grading.suite import Test

MAX_RECEIVED_BYTES = 256 * 2**20  # in one test
MAX_KEPT_BYTES = 2**20  # of a reply that another test may share
_GENERATORS = (np.random.Generator, np.random.RandomState)
_EXCEPTIONS = vars(builtins) | {"LinAlgError": np.linalg.LinAlgError}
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
    steps: int = 0
    changed: bool = False  # whether the test saw it change an argument
    expected: bool = False  # whether `expect` made it, so that only one value will do


class Raised(Exception):
    """Mixed into the class of what the student's code raised, which the test then sees."""

    fault: Fault

    def __str__(self) -> str:
        return self.args[0]


@functools.lru_cache(maxsize=64)
def _mixed(name: str, kinds: tuple[Any, ...]) -> Any:
    return type(name, kinds, {})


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
        self._methods: dict[int, str] = {}
        self._seed = 0
        self._repeats = Counter[tuple[bool, bytes]]()
        self._undo = contextlib.ExitStack()

    def run(self) -> Trial:
        seed_globals(0)
        Trial.current = self
        try:
            with self._undo:
                fixtures = {"submitted": Handle(self, True), "solution": Handle(self, False)}
                self.bench.suite.run(self.test, fixtures)
        except (GraderFault, KeyboardInterrupt):
            raise
        except BaseException as error:
            self.error, self.fault = error, self.with_input(_fault(error, self.test.title))
        finally:
            Trial.current = None
        return self

    @property
    def has_wrong_values(self) -> bool:
        return not all(comparison.passed for comparison in self.comparisons)

    def _parameters(self, call: Call) -> list[str]:
        """A name for each positional argument, or "" where none is known."""
        signature = self.bench.solution.signature(self.bench.unit.top)
        names = [] if call.method else list(signature.parameters)
        return (names + [""] * len(call.args))[: len(call.args)]

    def with_input(self, fault: Fault) -> Fault:
        if not self.calls or "input" in fault.evidence:
            return fault
        call = self.calls[-1]
        given = [*zip(self._parameters(call), call.args), *call.kwargs.items()]
        text = ", ".join(f"{name}={show(v)}" if name else show(v) for name, v in given)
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
        return self._make(call)

    def _operate(self, operation: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if Trial.current is not self or self._lender.busy:
            raise TypeError("the student's object cannot be reached from here")
        message = self._codec.dumps([operation, args, kwargs])
        if operation == "call":
            method = self._methods.get(id(args[0]), "its result")
            return self._make(Call(method, args[1:], kwargs, None, message, False))
        value = self._send(None, message, False)[0]
        if operation == "getattr" and isinstance(value, Remote):
            self._methods[id(value)] = args[1]
        self.results.append((value, self.calls[-1]))
        return value

    def _make(self, call: Call) -> Any:
        self.calls.append(call)
        call.value, changed, call.steps = self._send(call.seed, call.message, call.alone)
        call.returned = True
        self.results.append((call.value, call))
        if changed:
            keys: list[Any] = [*range(bool(call.method), bool(call.method) + len(call.args))]
            names = [*self._parameters(call), *call.kwargs]
            values = [*call.args, *call.kwargs.values()]
            for key, name, given in zip([*keys, *call.kwargs], names, values):
                if key in changed:
                    self._reflect(call, key, name, given, changed[key])
        return call.value

    def _reflect(self, call: Call, key: int | str, name: str, given: Any, now: Any) -> None:
        """Let the test see a change to an argument, if the solution makes one too."""
        allowed = self.bench.may_change
        if isinstance(given, _GENERATORS) or allowed is None or (call.method, key) in allowed:
            call.changed |= not isinstance(given, _GENERATORS)
            self.changes.add((call.method, key))
            self.results += [(now, call)] * call.changed
            before = copy.copy(given) if isinstance(given, (list, dict)) else copy.deepcopy(given)
            self._undo.callback(wire.overwrite, given, before)  # the next student gets it afresh
            wire.overwrite(given, now)
        elif "inputs" not in self.habits:
            sentence = " ".join(f"it changes its input {name} in place".split())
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
            self._received += len(raw)
            if alone and codec.references == references and len(raw) < MAX_KEPT_BYTES:
                bench.replies[key] = raw
        if self._received > MAX_RECEIVED_BYTES:
            raise OverLimit(Fault(wording.OUT_OF_MEMORY, kind="incident"))
        if reply[0] == "raised":
            raise self._exception(reply)
        if len(reply) != 4 or type(reply[2]) is not dict or type(reply[3]) is not int:
            raise Failure(INTERFERED)
        return reply[1:]

    def _exception(self, reply: list[Any]) -> BaseException:
        """Rebuild the student's exception, as one of the nearest class that the test can name."""
        fault = self.bench.program.explain(reply)
        if fault.kind == "incident":
            self.bench.program.dismiss()
            limits = wording.OUT_OF_MEMORY, wording.TOO_MUCH_OUTPUT
            return OverLimit(fault) if fault.sentence in limits else Failure(fault)
        for name in reply[1]:
            kind: Any = self.bench.exceptions.get(name) or _EXCEPTIONS.get(name)
            if isinstance(kind, type) and issubclass(kind, Exception):
                with contextlib.suppress(TypeError, ValueError):  # not every class can be mixed
                    mixed = _mixed(reply[1][0][:40], (Raised, kind))
                    error = mixed.__new__(mixed)
                    error.args, error.fault = (reply[2],), fault
                    return error
        return Failure(fault)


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
    """Have a test's `np.random.seed(k)` or `random.seed(k)` reach the calls that follow it."""

    def shared(seeder: Callable[..., None]) -> Callable[..., None]:
        def seed(seed: Any = None, *more: Any) -> None:
            seeder(seed, *more)
            if Trial.current and isinstance(seed, (int, np.integer)):
                Trial.current.reseed(int(seed))

        return seed

    with pytest.MonkeyPatch.context() as patch:
        for module in (np.random, random):
            patch.setattr(module, "seed", shared(module.seed))
        yield


def _fault(error: BaseException, title: str) -> Fault:
    """Word whatever ended a test. The solution passes it, so the cause is the student's."""
    if isinstance(error, (Failure, Raised)):
        return error.fault
    first, _, rest = str(error).strip().partition("\n")
    if missed := re.match(r"DID NOT RAISE \W*(?:class ')?([\w.]+)", first):
        return Fault(f"it should raise {missed[1].rpartition('.')[2]} on this input")
    if isinstance(error.__context__, Raised) and first.startswith("Regex pattern did not match"):
        sentence = "its error message is not the one asked for"
        return replace(error.__context__.fault, sentence=sentence)
    if isinstance(error, (AssertionError, pytest.fail.Exception)):
        evidence = {"detail": rest.strip()[:600]} if rest.strip() else {}
        return Fault(first[:300] or f'it fails the test "{title}"', evidence)
    detail = {"detail": f"{type(error).__name__}: {first[:300]}"}
    return Fault("its result is not of the form that was asked for", detail)
