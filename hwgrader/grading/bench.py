"""One function of one submission, under test."""

from __future__ import annotations

import contextlib
import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from hwgrader.grading.failure import Crash, Failure, OverLimit
from hwgrader.grading.lending import Lender
from hwgrader.grading.program import Program, no_objects
from hwgrader.grading.solution import Solution
from hwgrader.grading.suite import Suite, Test, Unit
from hwgrader.grading.trial import Call, Trial, numbering
from hwgrader.sandbox.modules import Name
from hwgrader.sandbox.worker import Order, Setup

AS_IT_IS: Setup = (), ()


@dataclass
class Model:
    """What the reference's run of a function's tests has shown. Before that, nothing is known."""

    changes: set[tuple[str, Any]] | None = None  # the arguments that it changes in place
    raises: dict[tuple[Test, int], str] = field(default_factory=dict)  # by the number of the call
    script: list[Order] = field(default_factory=list)  # the calls to expect
    passing: set[bytes] = field(default_factory=set)  # digests of replies to them that passed


class Bench:
    def __init__(
        self, suite: Suite, solution: Solution, program: Program, unit: Unit, model: Model
    ) -> None:
        self.suite, self.solution, self.program = suite, solution, program
        self.unit, self.model = unit, model
        self.replies: dict[Any, bytes] = {}
        self.over_limit: dict[Setup, Trial] = {}

    @cached_property
    def others(self) -> list[Name]:
        """The file's other graded functions, whose loops are their own affair."""
        units = [u for u in self.suite.units if u.file == self.unit.file and u.top != self.unit.top]
        return [unit.name for unit in units if not unit.has_methods]

    def run(self, test: Test, setup: Setup, lenient: bool = False) -> Trial:
        """Run a test. A crash counts only if it repeats, and a limit is waited for only once."""
        if earlier := self.over_limit.get(setup):
            trial = Trial(self, test, setup)
            trial.fault, trial.error = earlier.fault, earlier.error
            return trial
        trial = Trial(self, test, setup, lenient).run()
        if isinstance(trial.error, Crash):
            trial = Trial(self, test, setup, lenient).run()
        if isinstance(trial.error, OverLimit):
            self.over_limit[setup] = trial
        return trial

    def run_all(self, setup: Setup) -> list[Trial]:
        """Run every test. Return no trials if the very same replies have passed them all before."""
        digest = self.rehearse(setup)
        if digest in self.model.passing:
            return []
        requests = self.program.requests
        trials = [self.run(test, setup) for test in self.unit.tests]
        rehearsed = digest and self.program.requests == requests
        if rehearsed and not any(trial.fault or trial.habits for trial in trials):
            self.model.passing.add(digest)
        return trials

    def rehearse(self, setup: Setup) -> bytes:
        """Make the calls that the tests are expected to make, in one request and not one each.

        Return a digest of the replies, if all came. Otherwise the tests make their own calls.
        """
        script, replies = self.model.script, {}
        with contextlib.suppress(Failure):
            if script:
                replies = self._ask("rehearse", setup, self.others, script, share=0.25)
        digest = hashlib.sha256()
        for index, order in enumerate(script):
            if not isinstance(raw := replies.get(index), bytes):
                return b""
            self.replies[(setup, *order)] = raw
            # No test can see on which line an exception was raised, which ends such a reply.
            seen = raw[4 : raw.rfind(b",")] if raw.startswith(b'["list","raised"', 4) else raw
            digest.update(b"%d " % len(seen))
            digest.update(seen)
        return digest.digest() if script else b""

    def repeat(self, action: str, call: Call, setup: Setup, *details: Any) -> dict[Any, Any]:
        """Have the worker `screen` patches on a call, or list its `variables`."""
        return self._ask(action, setup, call.seed, call.message, *details)

    def _ask(self, action: str, setup: Setup, *details: Any, share: float = 1) -> dict[Any, Any]:
        lender = Lender(self.solution, setup, no_objects)
        request = action, next(numbering), setup, *details
        _, reply = self.program.ask(self.unit.file, request, lender.codec, lender.answer, share)
        return reply[-1] if isinstance(reply[-1], dict) else {}
