"""One function of the student's, as it stands after any edits, and the means to run it."""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hwgrader.diagnosis.cases import Case, parts_of
from hwgrader.diagnosis.edits.code import Edit
from hwgrader.diagnosis.inputs import Effects, Input, split
from hwgrader.diagnosis.layout import Layout
from hwgrader.diagnosis.solution import Solution
from hwgrader.result import Fault, Kind
from hwgrader.runner.connection import Connection, by_key
from hwgrader.runner.exceptions import StudentError
from hwgrader.runner.execution import Runner
from hwgrader.runner.records import CallRecord
from hwgrader.runner.suite import GradedFunction
from hwgrader.sandbox import randomness
from hwgrader.sandbox.protocol import CallEach, Definition, Note, Overrides, Values
from hwgrader.sandbox.remote import Remote
from hwgrader.sandbox.wire import Codec, WireError, no_objects
from hwgrader.source.names import Name
from hwgrader.source.outline import Outline
from hwgrader.source.parsing import Source
from hwgrader.testing.arrays import leaves
from hwgrader.testing.failure import Failure
from hwgrader.testing.show import show

MAX_STOPS = 2  # runs that hang or crash, after which no more are made
USUAL_TOLERANCE = 1e-5  # which leaves room for a student's epsilon
_GIVEN_UP = Fault("it is not run again")


@dataclass(frozen=True)
class Attempt:
    runner: Runner
    solution: Solution
    function: GradedFunction
    overrides: Overrides
    outline: Outline
    layout: Layout | None = None  # that is undone before a result is judged
    tolerance: float = USUAL_TOLERANCE
    other_draws: bool = False  # whether the tests accept results quite unlike the solution's
    stops: list[Fault] = field(default_factory=list)  # shared with every edited version

    @property
    def has_given_up(self) -> bool:
        return len(self.stops) >= MAX_STOPS

    @property
    def graded(self) -> list[Name]:
        return [function.name for function in self.runner.suite.functions]

    def node(self, name: Name | None = None) -> ast.FunctionDef | None:
        node = self.outline.node(name or self.function.name)
        return node if isinstance(node, ast.FunctionDef) else None

    def at(self, fault: Fault, file: str, line: int) -> Fault:
        """The fault, quoting a line as the student wrote it."""
        return fault.at(self.runner.program.sources[file], line)

    def place(self, line: tuple[str, int], beside: str) -> str:
        """How the student finds a line, when another file's is being discussed."""
        file, number = line
        place = self.runner.program.sources[file].place(number)
        return place if file == beside else f"{place} of {file}"

    def trying(self, definition: Definition) -> Attempt:
        return replace(self, overrides=self.overrides.with_definition(definition))

    def edited(self, edit: Edit) -> Attempt:
        """For further edits on top of this one, which must move no line."""
        sources, code = dict(self.outline.sources), edit.code
        new = code.spliced((0, len(code.text)), edit.splices)
        text = sources[edit.file].text.replace(code.text, new, 1)
        sources[edit.file] = Source(edit.file, text.encode())
        return replace(self.trying(edit.definition), outline=Outline(sources, self.graded))

    def case(self, given: Input) -> Case:
        value, error, _ = self.run(given)
        return Case(given, None, error, {}) if error else self.judged(given, value)

    def judged(self, given: Input, value: Any) -> Case:
        undone = self.layout.undo(value) if self.layout else value
        parts = parts_of(self.solution, given, undone, self.tolerance, self.other_draws)
        return Case(given, value, None, parts)

    def rejudged(self, cases: Sequence[Case]) -> list[Case]:
        return [case if case.error else self.judged(case.input, case.value) for case in cases]

    def run(self, given: Input, notes: bool = False) -> tuple[Any, Fault | None, list[Note]]:
        """The result, or else the fault. With `notes`, also what instrumented code has noted."""
        if self.has_given_up:
            return None, _GIVEN_UP, []
        runner, value, error, noted = self.runner, None, None, []
        randomness.restore(given.randomness, runner.reference.generators)
        with runner.connect(self.function.file, self.overrides, bool(given.in_place)) as connection:
            try:
                try:
                    value = given.run(lambda *a, **k: connection.call(given.target, a, k))
                except StudentError as raised:
                    error = raised.fault
                except (TypeError, AttributeError):  # what it returned is no such object
                    error = _GIVEN_UP
                value = _detached(value)
                noted = connection.notes() if notes else []
                if given.in_place:  # closing gives the arguments their old values back
                    value = copy.deepcopy(value)
            except (Failure, StudentError) as failure:
                error = failure.fault
                if error.kind is Kind.INCIDENT:
                    self.stops.append(error)
        return value, error, noted

    def results_under(
        self, definitions: Sequence[Definition], given: Input, like: Any = None
    ) -> Iterator[tuple[int, Any]]:
        """The position of each definition under which there is a result, and that result.

        A result much larger than the solution's, and than `like`, is left out.
        """
        if not given.is_plain:
            for index, definition in enumerate(definitions):
                value, error, _ = self.trying(definition).run(given)
                if not error:
                    yield index, value
            return
        if self.has_given_up or not definitions:
            return
        lines = 20 * self.solution.lines(given) + 5000
        size = 4 * max(bytes_of(self.solution.result(given)), bytes_of(like)) + 1000
        with self.runner.connect(self.function.file, self.overrides) as connection:
            request = CallEach(_request(connection, given), list(definitions), lines, size)
            try:
                found = connection.request(request, Values).found
            except (Failure, StudentError) as failure:
                self.stops.append(failure.fault)
                return
        codec, decoded = Codec(no_objects), dict[bytes, Any]()
        for index in range(len(definitions)):
            if isinstance(encoded := found.get(index), bytes):
                try:
                    if encoded not in decoded:  # equal results are one object
                        decoded[encoded] = _detached(codec.loads(encoded))
                except WireError:
                    continue
                yield index, decoded[encoded]


def _detached(value: Any) -> Any:
    """With a text for each of the student's objects, which are out of reach once a call is over."""
    if isinstance(value, Remote):
        return show(value)
    if type(value) in (list, tuple):
        return type(value)(map(_detached, value))
    if type(value) in (dict, Effects):
        return type(value)({key: _detached(item) for key, item in value.items()})
    if type(value) is np.ndarray and value.dtype == object:
        return _detached(value.tolist())
    return value


def _request(connection: Connection, given: Input) -> Any:
    args, kwargs = split(given.arguments, 0)
    encoded = connection.codec.dumps((args, kwargs))
    call = CallRecord(given.target, "", by_key(args, kwargs), encoded, given.randomness)
    return connection.request_for(call)


def bytes_of(value: Any) -> int:
    """A value's size, with each item of a list weighed as the Python work that made it."""
    if isinstance(value, (list, tuple)):
        return sum(bytes_of(item) + 200 for item in value)
    return sum(getattr(leaf, "nbytes", 0) for leaf in leaves(value) if hasattr(leaf, "dtype"))


def shown(given: Input) -> dict[str, str]:
    """An input, as evidence."""
    steps = []
    for step, method in enumerate(("", *given.methods)):
        own = [key for key in given.arguments if key.step == step]
        text = ", ".join(f"{given.names[key]}={show(given.arguments[key])}" for key in own)
        steps.append(f"{method}({text})" if method else text)
    return {"input": ", then ".join(filter(None, steps))} if any(steps) else {}
