"""The process that imports a student's file and answers requests about it.

A request is a pickled (method of Worker, *arguments). The reply is ["ok", ...] or ["raised",
the exception's class names, its text, file, line]. Before that, the worker may ask the grader
to play a function ("stand-in") or to use one of the test's objects ("operate").
"""

from __future__ import annotations
import __future__

import contextlib
import copy
import inspect
import pickle
import random
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import numpy.ma  # NumPy would load it on first use, in every worker

from hwgrader.sandbox import wire
from hwgrader.sandbox.modules import Modules, Name, parameters, signature
from hwgrader.sandbox.remote import OPERATIONS
from hwgrader.sandbox.steps import Steps, Variables

if TYPE_CHECKING:
    from hwgrader.sandbox.channel import Channel

Patch = tuple[Name, str]  # what to redefine, and the text that does it
# A stand-in has a name, whether it draws from NumPy's global generator, and one of these places.
INSTEAD, AFTER_OWN, IN_NEW_CLASS = "instead", "after the student's own", "in a new class"
Setup = tuple[tuple[tuple[Name, bool, str], ...], tuple[Patch, ...]]
Order = tuple[Any, bytes, bool]  # a global seed or None, a call, and whether to count its steps
MAX_COUNTED_STEPS = 200_000  # far past any doubt that there is a loop


def seed_globals(seed: int, seeders: Sequence[Any] = (np.random.seed, random.seed)) -> None:
    for seeder in seeders:
        seeder(seed)


def sample(value: Any) -> Any:
    """A result with each long array cut to a few of its entries, and their sum."""
    if isinstance(value, np.ndarray) and value.size > 64 and value.dtype.kind in "biuf":
        few = np.append(value.ravel()[:: value.size // 32], value.sum())
        return few.astype(value.dtype if value.dtype.kind == "f" else int).reshape(
            -1, *[1] * (value.ndim - 1)
        )
    if type(value) in (list, tuple):
        return type(value)(map(sample, value))
    return {key: sample(part) for key, part in value.items()} if type(value) is dict else value


class Worker:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._codec = wire.Codec(self._operate, trusting=True)
        self._modules = Modules({}, [], self._announce)
        self._test = 0
        self._setup: Setup = (), ()
        self._swaps = contextlib.ExitStack()
        self._given: dict[Any, Any] = {}  # to the latest call
        self._operations: dict[str, Any] = OPERATIONS | {  # see grading/links.py
            "arguments": lambda: SimpleNamespace(**{str(k): v for k, v in self._given.items()}),
            "overwrite": lambda owner, name, value: wire.overwrite(getattr(owner, name), value),
        }

    def answer(self, request: bytes) -> bytes:
        action, *details = pickle.loads(request)
        try:
            return getattr(self, action)(*details)
        except BaseException as error:
            return self._codec.dumps(self._raised(error))

    def load(self, file: str, plans: dict[str, Any], graded: list[Name]) -> bytes:
        """Reply with the statements that failed, and the graded functions' parameters."""
        seed_globals(0)
        modules = self._modules = Modules(plans, graded, self._announce)
        modules.load(file)
        failures = {i: self._raised(error) for f, i, error in modules.failures if f == file}
        signatures = {name[1]: modules.parameters(name) for name in graded if name[0] == file}
        return self._codec.dumps(["ok", failures, signatures])

    def run(self, test: int, setup: Setup, others: list[Name], order: Order) -> bytes:
        """Reply with the result, the arguments that changed, and the steps outside `others`."""
        self._prepare(test, setup)
        seed, call, counted = order
        if not counted:
            return self._codec.dumps(["ok", *self._call(seed, call, contextlib.nullcontext()), 0])
        steps = Steps(limit=MAX_COUNTED_STEPS)
        with self._modules.rebound({n: steps.exempt(self._modules.get(n)) for n in others}):
            result = self._call(seed, call, steps)
        return self._codec.dumps(["ok", *result, steps.count])

    def rehearse(self, test: int, setup: Setup, others: list[Name], orders: list[Order]) -> bytes:
        """Reply with what `run` would for each order, where that is small and holds no object."""
        self._prepare(test, setup)
        replies = {}
        for index, order in enumerate(orders):
            references = self._codec.references
            try:
                reply = self.run(test, setup, others, order)
            except MemoryError:
                break
            except Exception as error:
                reply = self._codec.dumps(self._raised(error))
            if len(reply) > 2**20 or self._codec.references != references:
                break
            replies[index] = reply
        return self._codec.dumps(["ok", replies])

    def screen(
        self,
        test: int,
        setup: Setup,
        seed: int,
        call: bytes,
        patches: list[Patch],
        most_steps: int,
        most_bytes: int,
    ) -> bytes:
        """Make one call under each patch. Each result within limits gets a reply, of a `sample`."""
        self._prepare(test, setup)
        results, target = {}, self._codec.loads(call)[0]
        for index, (name, text) in enumerate(patches):
            loops = "for " in text or "while " in text
            steps = Steps(self._modules.paths, most_steps) if loops else contextlib.nullcontext()
            with contextlib.suppress(BaseException):
                patched = self._patched((name, text))
                _, args, kwargs = self._codec.loads(call)
                seed_globals(seed)
                if name == target and text.count(name[1]) == 1:  # no other code calls it
                    with steps:
                        result = patched[name](*args, **kwargs)
                else:
                    with self._modules.replaced(patched), steps:
                        result = self._modules.get(target)(*args, **kwargs)
                if len(reply := self._codec.dumps(["ok", sample(result)])) <= most_bytes:
                    results[index] = reply
        return self._codec.dumps(["ok", results])

    def variables(self, test: int, setup: Setup, seed: int, call: bytes) -> bytes:
        """Make one call, and reply with the floats and arrays that the function ended with."""
        self._prepare(test, setup)
        watch = Variables(self._modules.paths)
        with contextlib.suppress(BaseException):
            self._call(seed, call, watch)
        found = watch.ended[-1].items() if watch.ended else ()
        return self._codec.dumps(
            ["ok", {k: v for k, v in found if isinstance(v, (float, np.ndarray))}]
        )

    def _prepare(self, test: int, setup: Setup) -> None:
        if test != self._test:  # let go of the last test's objects
            self._test, self._codec = test, wire.Codec(self._operate, trusting=True)
        if setup != self._setup:
            self._swaps.close()
            self._setup = (), ()
            substitutes: dict[Name, Any] = {}
            for (file, name), draws, place in setup[0]:
                stand_in = self._stand_in((file, name), draws, place)
                if place == IN_NEW_CLASS:
                    kind, method = name.split(".")
                    setattr(
                        substitutes.setdefault((file, kind), type(kind, (), {})), method, stand_in
                    )
                else:
                    substitutes[file, name] = stand_in
            for patch in setup[1]:
                substitutes |= self._patched(patch)
            self._swaps.enter_context(self._modules.replaced(substitutes))
            self._setup = setup

    def _patched(self, patch: Patch) -> dict[Name, Any]:
        name, text = patch
        code = compile(text, name[0], "exec", __future__.annotations.compiler_flag)
        return {name: self._modules.define(name, code)}

    def _call(self, seed: int | None, call: bytes, context: Any) -> tuple[Any, dict[Any, Any]]:
        target, args, kwargs = self._codec.loads(call)
        if isinstance(target, str):
            function = self._operations[target]
        else:
            function, self._given = self._modules.get(target), dict(enumerate(args)) | kwargs
        changes = self._codec.watch(args, kwargs)
        if seed is not None:
            seed_globals(seed)
        with context:
            result = function(*args, **kwargs)
        return result, changes()

    def _raised(self, error: BaseException) -> list[Any]:
        kinds = [kind.__name__ for kind in type(error).__mro__]
        return ["raised", kinds, str(error)[:1000], *self._modules.place(error)]

    def _ask(self, *question: Any) -> Any:
        self._channel.send(self._codec.dumps(list(question)))
        kind, value = self._codec.loads(self._channel.receive())
        if kind == "raised":
            raise value
        return value

    def _announce(self, file: str, index: int) -> None:
        self._ask("at", file, index)

    def _operate(self, operation: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self._ask("operate", operation, args, kwargs)

    def _stand_in(self, name: Name, draws: bool, place: str) -> Callable[..., Any]:
        """A function whose work the grader does. A method sends its object's attributes along."""
        try:
            own = self._modules.get(name)
            known = signature(own)
        except (AttributeError, KeyError, TypeError, ValueError):
            own, known = None, inspect.Signature()

        def stand_in(*args: Any, **kwargs: Any) -> Any:
            if kwargs:  # the keywords are those of the student's own signature
                with contextlib.suppress(TypeError):
                    bound = known.bind(*args, **kwargs)
                    args, kwargs = bound.args, bound.kwargs
            attributes = _attributes(args[0]) if "." in name[1] else {}
            state = wire.random_state(np.random) if draws else None
            answer = self._ask("stand-in", name, args, kwargs, attributes, state)
            result, changed, attributes, state = answer
            if place == AFTER_OWN and own:  # which may set attributes that only it knows of
                with contextlib.suppress(Exception):
                    own(args[0], *copy.deepcopy(args[1:]), **copy.deepcopy(kwargs))
            for key, value in attributes.items():
                with contextlib.suppress(AttributeError):
                    setattr(args[0], key, value)
            for key, value in changed.items():
                wire.overwrite(args[key] if isinstance(key, int) else kwargs[key], value)
            if draws:
                wire.set_random_state(np.random, state)
            return result

        return stand_in


def _attributes(instance: Any) -> dict[str, Any]:
    """An object's attributes, whether they are stored or computed."""
    found = dict(getattr(instance, "__dict__", {}))
    for name, _ in inspect.getmembers(type(instance), inspect.isdatadescriptor):
        with contextlib.suppress(Exception):
            found |= {} if name.startswith("__") else {name: getattr(instance, name)}
    return found


def warm_up() -> None:
    """Do once, before any fork, what NumPy and Python would set up on first use in each worker."""
    codec, rng = wire.Codec(print), np.random.default_rng(0)
    for _ in range(20):  # often enough for Python to specialise the code
        x = codec.loads(codec.dumps([(rng.normal(0, 1, 3), 1.0), {"": rng.uniform(0, 1, 3)}]))[0][0]
        codec.watch((x, 1), {})()
        np.mean(np.log(np.clip(np.exp(-x) ** 2 / 2 + x @ x - 1, 0.1, 0.9)) * (x >= 0).astype(int))
        parameters(seed_globals)


def serve(channel: Channel) -> NoReturn:
    # A generator made without a seed now takes one from `random`, so its draws repeat too.
    vars(np.random.bit_generator)["randbits"] = random.getrandbits
    worker = Worker(channel)
    while True:
        channel.send(worker.answer(channel.next_request()))
