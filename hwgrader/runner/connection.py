"""Carries the calls of one running test to the student's code, and keeps an account of them.

The test sees what it would if the code ran in its own process: results, exceptions, edits of its
arguments, draws from the global generators, printed text and warnings.
"""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from hwgrader.result import Fault, Kind, Reason
from hwgrader.runner import exceptions
from hwgrader.runner.callbacks import Callbacks
from hwgrader.runner.program import INTERFERED, Program
from hwgrader.runner.records import CallRecord, Change, Output
from hwgrader.runner.reference import Reference
from hwgrader.runner.shared_values import SharedValues
from hwgrader.sandbox import protocol, randomness
from hwgrader.sandbox.in_place import mutable_parts, overwrite
from hwgrader.sandbox.protocol import Error, Finished, Overrides, Values
from hwgrader.sandbox.remote import Operation, Remote, Unreachable
from hwgrader.sandbox.wire import WireError
from hwgrader.source.names import Name
from hwgrader.testing.failure import Failure
from hwgrader.testing.pairing import RESULT
from hwgrader.testing.show import show

MAX_RECEIVED_BYTES = 256 * 2**20  # in one test, counting each reply as at least 4 KB
_TOO_MUCH = Fault("its results are too large, or never end", reason=Reason.TOO_MUCH_OUTPUT)
_Reply = TypeVar("_Reply")


class Connection:
    """It must be closed, which gives the test's data its old values back.

    `reflects(argument)` says whether a change to an argument, named as in `Change`, reaches the
    test. Lines of Python are counted if `count_lines_outside` lists the functions to leave out.
    """

    def __init__(
        self,
        program: Program,
        reference: Reference,
        file: str,
        overrides: Overrides,
        reflects: Callable[[tuple[str, int | str]], bool],
        count_lines_outside: list[Name] | None = None,
    ) -> None:
        self._program, self._reference, self._file = program, reference, file
        self._overrides, self._reflects = overrides, reflects
        self._count_lines_outside = count_lines_outside
        self._session = next(program.host.sessions)
        self.callbacks = Callbacks(reference, overrides, self._operate)
        self.codec = self.callbacks.codec
        self._shared = SharedValues(self.codec, self._share)
        self._method_names: dict[int, str] = {}  # by the id of a bound method's Remote
        self._received, self._is_open = 0, True
        self.originals: list[tuple[Any, Any]] = []  # the test's objects, and their earlier values
        self.calls: list[CallRecord] = []
        self.outputs: list[Output] = []
        self.changes: list[Change] = []
        self.printed = ""  # by the latest call

    def close(self) -> None:
        self._is_open = False
        for given, before in reversed(self.originals):
            overwrite(given, before)

    def call(
        self, target: Name, args: tuple[Any, ...], kwargs: dict[str, Any], exact: bool = False
    ) -> Any:
        """Call one of the student's functions or classes."""
        self._shared.send_edits()
        references = self.codec.references
        encoded = self.codec.dumps((args, kwargs))
        repeatable = self.codec.references == references
        given = by_key(args, kwargs)
        return self._make(CallRecord(target, "", given, encoded, self._state(), repeatable, exact))

    def repeat(self, call: CallRecord) -> Any:
        """Make a repeatable call again, perhaps one that was first made of the reference."""
        return self._make(call)

    def request(self, request: protocol.Request, kind: type[_Reply]) -> _Reply:
        reply = self._program.request(self._file, request, kind, self.codec, self.callbacks.answer)
        if isinstance(reply, Error):
            raise self._exception(reply)
        return reply

    def notes(self) -> list[protocol.Note]:
        """What instrumented code has noted in the calls so far."""
        return self.request(protocol.Trace(self._session), protocol.Traced).notes

    def request_for(self, call: CallRecord, operation: Operation = Operation.CALL) -> protocol.Call:
        target, counted = call.target or operation, self._count_lines_outside
        return protocol.Call(
            self._session,
            self._overrides,
            target,
            call.encoded,
            call.randomness,
            np.geterr(),
            counted,
        )

    def parameter(self, call: CallRecord, key: int | str) -> str:
        """The name of an argument, or "" if none is known."""
        if isinstance(key, str):
            return key
        names = list(self._reference.signature(call.target).parameters) if call.target else []
        return names[key] if key < len(names) else ""

    def _state(self) -> randomness.Randomness:
        return randomness.capture(self._reference.generators)

    def _make(self, call: CallRecord) -> Any:
        """Whatever happens, the call is recorded. A change to an argument makes it unrepeatable."""
        recorded, raised, lines, outputs = None, "", 0, list[tuple[str, Any]]()
        try:
            reply = self._send(self.request_for(call))
            for key, now in reply.changed.items():
                # In the worker, a method went first among its arguments.
                position = key - 1 if call.target is None and type(key) is int else key
                outputs += self._apply_change(call, position, now)
            if reply.error:
                raised = reply.error.classes[0] if reply.error.classes else ""
                raise self._exception(reply.error)
            value, lines = self._result(reply, call), reply.lines
            # A view of an argument would change when `close` restores that argument.
            recorded = self.codec.loads(reply.value) if self.codec.aliased else value
            if call.target is None:
                for earlier, key, now in self._shared.edited_arguments():
                    outputs += self._apply_change(earlier, key, now)
        except BaseException as error:
            raised = raised or type(error).__name__
            raise
        finally:
            repeatable = call.repeatable and not outputs
            call = call._replace(value=recorded, raised=raised, lines=lines, repeatable=repeatable)
            self.calls.append(call)
        self.outputs += [Output(name, each, call) for name, each in [*outputs, (RESULT, recorded)]]
        if call.target and reply.kept >= 0:
            self._shared.add_arguments(reply.kept, call)
        return value

    def _send(self, request: protocol.Call) -> Finished:
        reply = self.request(request, Finished)
        self._received += max(len(reply.value), 4096)
        if self._received > MAX_RECEIVED_BYTES:
            raise Failure(_TOO_MUCH)
        if reply.randomness:
            try:
                randomness.restore(reply.randomness, self._reference.generators)
            except Exception:
                raise Failure(INTERFERED) from None
        self.printed = reply.stdout
        sys.stdout.write(reply.stdout)
        sys.stderr.write(reply.stderr)
        for classes, text in reply.warnings:
            exceptions.warn_again(classes, text, self._reference.classes)
        return reply

    def _result(self, reply: Finished, call: CallRecord) -> Any:
        arguments = list(mutable_parts(tuple(call.given.values())))
        try:
            value = self.codec.loads(reply.value, arguments)
        except WireError:
            raise Failure(INTERFERED) from None
        # The test may go on to edit a result that is one of its own objects.
        self.originals += [(shared, copy.deepcopy(shared)) for shared in self.codec.aliased]
        return value

    def _apply_change(self, call: CallRecord, key: Any, now: Any) -> list[tuple[str, Any]]:
        """Repeat a change to an argument. Return it as a named output, if the test can see it."""
        if key not in call.given:
            return []
        given, argument = call.given[key], (call.method, key)
        is_generator, name = isinstance(given, randomness.GENERATORS), self.parameter(call, key)
        if not is_generator:
            self.changes.append(Change(argument, name, show(given), show(now)))
            if not self._reflects(argument):
                return []
        self.originals.append((given, copy.deepcopy(given)))
        overwrite(given, now)
        return [] if is_generator else [(f"{name or 'an argument'} after the call", now)]

    def _operate(self, operation: Operation, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Serve a Remote: do something to one of the student's objects."""
        if not self._is_open or self.callbacks.busy:
            raise Unreachable("the student's object cannot be reached from here")
        self._shared.send_edits()
        method = self._method_names.get(id(args[0]), "its result")
        encoded, given = self.codec.dumps((args, kwargs)), by_key(args[1:], kwargs)
        call = CallRecord(None, method, given, encoded, self._state())
        if operation is Operation.CALL:
            return self._make(call)
        reply = self._send(self.request_for(call, operation))
        if reply.error:
            error = self._exception(reply.error)
            is_absent = operation is Operation.GET and not reply.error.line
            if is_absent and isinstance(error, exceptions.StudentError):
                error.fault = replace(error.fault, sentence=f"its object has no {args[1]}")
            raise error
        value = self._result(reply, call)
        if operation is Operation.GET and isinstance(value, Remote):
            self._method_names[id(value)] = args[1]
        elif operation is Operation.GET:
            self._shared.add_attribute(args[0], args[1], value)
        name = args[1] if operation is Operation.GET else RESULT
        if self.calls:
            self.outputs.append(Output(name, value, self.calls[-1]))
        return value

    def _share(self, place: bytes, edited: bytes | None) -> Any:
        return self.request(protocol.Share(self._session, place, edited), Values).found.get(0)

    def _exception(self, error: Error) -> BaseException:
        fault = self._program.explain(error)
        if fault.kind is Kind.INCIDENT:  # which no test may catch
            self._program.restart()
            return Failure(fault)
        return exceptions.rebuilt(error, fault, self._reference.classes)


def by_key(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[int | str, Any]:
    """The arguments of a call, by position or keyword."""
    return dict([*enumerate(args), *kwargs.items()])
