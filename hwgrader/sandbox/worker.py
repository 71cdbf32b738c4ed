"""The process that imports a student's files, and answers the requests of protocol.py."""

from __future__ import annotations

import builtins
import contextlib
import random
from typing import Any, NoReturn

import numpy as np

from hwgrader.sandbox import protocol, randomness, replacing
from hwgrader.sandbox.capture import Capture
from hwgrader.sandbox.channel import Channel
from hwgrader.sandbox.in_place import mutable_parts, overwrite
from hwgrader.sandbox.protocol import Answer, Call, Finished, Operate, Overrides, Values
from hwgrader.sandbox.remote import Operation, operate
from hwgrader.sandbox.signatures import parameters
from hwgrader.sandbox.stand_ins import StandIns
from hwgrader.sandbox.student_modules import StudentModules
from hwgrader.sandbox.tracing import NOTE, LineCounter, Recorder
from hwgrader.sandbox.wire import Codec, no_objects
from hwgrader.source.names import Name

MAX_COUNTED_LINES = 200_000  # far past any doubt that there is a loop


class Worker:
    _modules: StudentModules

    def __init__(self, channel: Channel) -> None:
        self._channel, self._capture = channel, Capture()
        self._session = 0
        self._codec = Codec(self._operate, trusting=True)
        self._kept: list[dict[Any, Any]] = []  # the arguments of each call that returned an object
        self._overrides, self._undo_overrides = Overrides(), contextlib.ExitStack()
        self._generator_names: list[Name] = []
        self._randomness: randomness.Randomness | None = None  # as it is now, if that is known
        self._recorder = vars(builtins)[NOTE] = Recorder()

    def handle(self, request: protocol.Request) -> bytes:
        reply: protocol.Reply
        try:
            if isinstance(request, protocol.Load):
                reply = self._load(request)
            elif isinstance(request, Call):
                reply = self._call(request)
            elif isinstance(request, protocol.CallEach):
                reply = self._call_each(request)
            elif isinstance(request, protocol.Trace):
                reply = self._trace(request)
            else:
                reply = self._share(request)
            return protocol.encode(self._codec, reply)
        except BaseException as error:
            return protocol.encode(self._codec, self._modules.error(error))

    def _load(self, request: protocol.Load) -> protocol.Loaded:
        randomness.seed_globals()
        modules = self._modules = StudentModules(request, self._ask)
        modules.install()
        for file in request.files:
            modules.module(file)
        own = [name for name in request.graded if name.file == request.files[0]]
        return protocol.Loaded(modules.failures, {name: modules.parameters(name) for name in own})

    def _call(self, call: Call) -> Finished:
        self._prepare(call)
        args, kwargs = self._codec.loads(call.arguments)
        arguments, changes = list(mutable_parts((args, kwargs))), self._codec.watch(args, kwargs)
        function = self._function(call.target)
        counter, value, error = LineCounter(limit=MAX_COUNTED_LINES), None, None
        with contextlib.ExitStack() as stack:
            stack.enter_context(np.errstate(**call.float_errors))
            if call.count_lines_outside is not None:
                exempt = {n: counter.exempt(self._modules.get(n)) for n in call.count_lines_outside}
                stack.enter_context(replacing.rebound(self._modules, exempt))
                stack.enter_context(counter)
            try:
                value = function(*args, **kwargs)
            except BaseException as raised:
                error = self._modules.error(raised)
        references = self._codec.references
        encoded, kept = self._codec.dumps(value, arguments), -1
        if self._codec.references != references and arguments:
            kept = len(self._kept)
            self._kept.append(dict(enumerate(args)) | kwargs)
        state = self._randomness = randomness.capture(self._generators())
        drawn = None if state == call.randomness else state
        stdout, stderr, warned = self._capture.take()
        return Finished(
            encoded, error, changes(), drawn, stdout, stderr, warned, counter.count, kept
        )

    def _call_each(self, request: protocol.CallEach) -> Values:
        call, results = request.call, {}
        self._prepare(call)
        for index, definition in enumerate(request.definitions):
            with contextlib.suppress(BaseException), contextlib.ExitStack() as stack:
                function = replacing.evaluate(self._modules, definition)
                name, text, _ = definition
                if name != call.target or text.count(name.name) > 1:  # other code may call it
                    stack.enter_context(replacing.replaced(self._modules, {name: function}))
                    function = self._function(call.target)
                args, kwargs = self._codec.loads(call.arguments)
                randomness.restore(call.randomness, self._generators())
                if "for " in text or "while " in text:
                    stack.enter_context(LineCounter(self._modules.paths, request.max_lines))
                value = function(*args, **kwargs)
                stack.close()
                if len(encoded := self._codec.dumps(value)) <= request.max_bytes:
                    results[index] = encoded
        return Values(results)

    def _trace(self, request: protocol.Trace) -> protocol.Traced:
        return protocol.Traced(self._recorder.take() if request.session == self._session else [])

    def _share(self, request: protocol.Share) -> Values:
        owner, key = self._codec.loads(request.place)
        value = self._kept[owner][key] if isinstance(owner, int) else getattr(owner, key)
        if request.edited:
            overwrite(value, self._codec.loads(request.edited))
        return Values({0: value})

    def _prepare(self, call: Call) -> None:
        if call.session != self._session:
            self._session, self._kept = call.session, []
            self._recorder.take()
            self._codec = Codec(self._operate, None, self._modules.find_class, trusting=True)
        if isinstance(call.target, Name):
            self._modules.module(call.target.file)
        if call.overrides != self._overrides:
            self._apply(call.overrides)
        self._generator_names = list(call.randomness.generators)
        if call.randomness != self._randomness:
            randomness.restore(call.randomness, self._generators())
        self._randomness = None
        self._capture.take()

    def _apply(self, overrides: Overrides) -> None:
        self._undo_overrides.close()
        self._overrides = Overrides()
        stand_ins = StandIns(self._modules, self._ask, self._generators)
        substitutes = stand_ins.substitutes(overrides.stand_ins)
        for definition in overrides.definitions:
            substitutes[definition.name] = replacing.evaluate(self._modules, definition)
        self._undo_overrides.enter_context(replacing.replaced(self._modules, substitutes))
        self._overrides = overrides

    def _function(self, target: Name | Operation) -> Any:
        if isinstance(target, Name):
            return self._modules.get(target)
        return lambda *args, **kwargs: operate(target, args, kwargs)

    def _generators(self) -> dict[Name, Any]:
        """The student's generators that have the names of the solution's, at the top of a file."""
        found = {}
        for name in self._generator_names:
            value = getattr(self._modules.loaded.get(name.file), name.name, None)
            if isinstance(value, randomness.GENERATORS):
                found[name] = value
        return found

    def _ask(self, question: protocol.Question) -> Answer:
        self._channel.send(protocol.encode(self._codec, question))
        answer: Answer = protocol.decode(self._codec, self._channel.receive())
        if answer.error:
            raise self._modules.exception(answer.error)
        return answer

    def _operate(self, operation: Operation, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self._ask(Operate(operation, args, kwargs)).value


def warm_up() -> None:
    """Do once, before any fork, what NumPy and Python would set up on first use in each worker."""
    codec, rng = Codec(no_objects), np.random.default_rng(0)
    for _ in range(20):  # often enough for Python to specialise the code
        answer = Answer((rng.normal(0, 1, 3), 1.0), changed={"": rng.uniform(0, 1, 3)})
        x = protocol.decode(codec, protocol.encode(codec, answer)).value[0]
        codec.watch((x, 1), {})()
        np.mean(np.log(np.clip(np.exp(-x) ** 2 / 2 + x @ x - 1, 0.1, 0.9)) * (x >= 0).astype(int))
        randomness.restore(randomness.capture({}), {})
        parameters(serve)


def serve(channel: Channel) -> NoReturn:
    # A generator made without a seed now takes one from `random`, so its draws repeat too.
    vars(np.random.bit_generator)["randbits"] = random.getrandbits
    worker = Worker(channel)
    while True:
        channel.send(worker.handle(protocol.read_request(channel.next_request())))
