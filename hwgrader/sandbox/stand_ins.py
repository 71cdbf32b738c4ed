"""The worker's side of a stand-in: a function that passes each call to the grader."""

from __future__ import annotations

import contextlib
import copy
import inspect
from collections.abc import Callable, Iterable
from typing import Any

from hwgrader.sandbox import randomness
from hwgrader.sandbox.in_place import overwrite
from hwgrader.sandbox.protocol import Answer, Placement, StandIn, StandInCall
from hwgrader.sandbox.signatures import signature
from hwgrader.sandbox.student_modules import StudentModules
from hwgrader.source.names import Name


class StandIns:
    """`generators` gives the generators at the top of the student's files, as they are now."""

    def __init__(
        self,
        modules: StudentModules,
        ask: Callable[[StandInCall], Answer],
        generators: Callable[[], dict[Name, Any]],
    ) -> None:
        self._modules, self._ask, self._generators = modules, ask, generators

    def substitutes(self, stand_ins: Iterable[StandIn]) -> dict[Name, Any]:
        found: dict[Name, Any] = {}
        for stand_in in stand_ins:
            name, function = stand_in.name, self._function(stand_in)
            if stand_in.placement is Placement.IN_NEW_CLASS:
                kind = found.setdefault(name.top, type(name.top.name, (), {}))
                setattr(kind, name.last, function)
            else:
                found[name] = function
        return found

    def _function(self, stand_in: StandIn) -> Callable[..., Any]:
        try:
            own = self._modules.get(stand_in.name)
            own_signature = signature(own)
        except (AttributeError, KeyError, TypeError, ValueError):
            own, own_signature = None, inspect.Signature()

        def function(*args: Any, **kwargs: Any) -> Any:
            if kwargs:  # the keywords are those of the student's own signature
                with contextlib.suppress(TypeError):
                    bound = own_signature.bind(*args, **kwargs)
                    args, kwargs = bound.args, bound.kwargs
            attributes = _attributes(args[0]) if stand_in.name.is_method else {}
            state = randomness.capture(self._generators()) if stand_in.is_random else None
            answer = self._ask(StandInCall(stand_in.name, args, kwargs, attributes, state))
            if stand_in.placement is Placement.AFTER_OWN and own:
                with contextlib.suppress(Exception):
                    own(args[0], *copy.deepcopy(args[1:]), **copy.deepcopy(kwargs))
            for key, value in (answer.attributes or {}).items():
                with contextlib.suppress(AttributeError):
                    setattr(args[0], key, value)
            for key, value in (answer.changed or {}).items():
                overwrite(args[key] if isinstance(key, int) else kwargs[key], value)
            if answer.randomness:
                randomness.restore(answer.randomness, self._generators())
            return answer.value

        return function


def _attributes(instance: Any) -> dict[str, Any]:
    """An object's attributes, whether they are stored or computed."""
    found = dict(getattr(instance, "__dict__", {}))
    for name, _ in inspect.getmembers(type(instance), inspect.isdatadescriptor):
        if not name.startswith("__"):
            with contextlib.suppress(Exception):
                found[name] = getattr(instance, name)
    return found
