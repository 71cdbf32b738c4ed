"""Every message between the grader and a worker.

The grader sends a request, and the worker ends it with a reply. In between, the worker may ask
questions, each of which gets an answer. Requests are pickled. All else goes through a Codec, and
is checked against the annotations below, since a student's code can send anything.
"""

import io
import pickle
import typing
from collections.abc import Callable
from enum import Enum
from typing import Any, NamedTuple, Optional, Union

from hwgrader.sandbox.randomness import Randomness
from hwgrader.sandbox.remote import Operation
from hwgrader.sandbox.wire import Codec, WireError
from hwgrader.source.names import Name

# What is run in place of the student's own definitions.


class Placement(Enum):
    INSTEAD = "instead of the student's function"
    AFTER_OWN = "after the student's method, which may set attributes that only it knows"
    IN_NEW_CLASS = "in a new class, which replaces the student's"


class StandIn(NamedTuple):
    """A function or method whose calls the worker passes to the grader."""

    name: Name
    is_random: bool
    placement: Placement


class Definition(NamedTuple):
    """New source for a function, a method or a constant."""

    name: Name
    text: str
    line: int = 1  # at which it stands in its file


class Overrides(NamedTuple):
    stand_ins: tuple[StandIn, ...] = ()
    definitions: tuple[Definition, ...] = ()

    def with_definition(self, definition: Definition) -> "Overrides":
        return Overrides(self.stand_ins, (*self.definitions, definition))


# Requests. A `session` numbers one run of one test: the objects of the last one are let go.


class Load(NamedTuple):
    """Import `files`. The reply is Loaded, with the signatures of the first, or an Error."""

    files: list[str]
    # Each file that may be imported: None to run it whole, or else its statements as marshalled
    # code, to run one by one and go past those that fail.
    plans: dict[str, Optional[list[bytes]]]
    graded: list[Name]  # what the files should define
    refused: dict[str, frozenset[str]]  # by file, the packages that it may not import


class Call(NamedTuple):
    """Call a definition, or operate on an object. The reply is Finished."""

    session: int
    overrides: Overrides
    target: Union[Name, Operation]
    arguments: bytes  # (args, kwargs), from a Codec
    randomness: Randomness
    float_errors: Any  # as np.geterr gives them
    count_lines_outside: Optional[list[Name]] = None


class CallEach(NamedTuple):
    """Make one call under each of some definitions in turn. The reply is Values, by position.

    Each is an encoded result. One that raises or passes a limit is left out.
    """

    call: Call
    definitions: list[Definition]
    max_lines: int
    max_bytes: int


class Trace(NamedTuple):
    """Ask for what a session's code has passed to `tracing.NOTE`. The reply is Traced."""

    session: int


class Share(NamedTuple):
    """Read an argument of an earlier call, or an attribute, which the test and an object share.

    With `edited`, the test's version overwrites it first. The reply is Values, under the key 0.
    """

    session: int
    place: bytes  # (the call's number or the object, the argument's key or the attribute)
    edited: Optional[bytes]


Request = Union[Load, Call, CallEach, Trace, Share]

# Replies.


class Error(NamedTuple):
    classes: list[str]  # of the exception, nearest first
    text: str
    file: str  # the student's last line on the way to it
    line: int


class Parameter(NamedTuple):
    name: str
    has_default: bool
    default: Any  # a number or None, or else its text


class Loaded(NamedTuple):
    failures: dict[tuple[str, int], Error]  # by file, and position in its plan
    signatures: dict[Name, Optional[list[Parameter]]]  # None for what is not defined


class Finished(NamedTuple):
    value: bytes  # from a Codec. It may refer to the arguments, so `changed` comes first.
    error: Optional[Error]
    changed: dict[Any, Any]  # the arguments that were changed in place, by position or keyword
    randomness: Optional[Randomness]  # None if nothing was drawn
    stdout: str
    stderr: str
    warnings: list[tuple[list[str], str]]  # the classes and the text of each
    lines: int  # of Python, if they were counted
    kept: int  # the number under which Share finds the arguments, if an object was returned


class Values(NamedTuple):
    found: dict[Any, Any]


class Note(NamedTuple):
    """One value of one expression."""

    site: int  # the expression's number
    identity: int  # the same for one object, wherever it turns up
    items: list[int]  # the identities of the last items of a list or a tuple
    value: Any  # a copy, if it is a number or a small array, and is new or has been changed


class Traced(NamedTuple):
    notes: list[Note]  # in order, or none if there were too many


# Questions, and their answers.


class Progress(NamedTuple):
    """A statement of a plan is about to run."""

    file: str
    position: int


class StandInCall(NamedTuple):
    name: Name
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    attributes: dict[str, Any]  # of the object, for a method
    randomness: Optional[Randomness]


class Operate(NamedTuple):
    """Use one of the test's objects."""

    operation: Operation
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Answer(NamedTuple):
    value: Any = None
    error: Optional[Error] = None  # to raise
    changed: Optional[dict[Any, Any]] = None  # for a StandInCall, as in Finished
    attributes: Optional[dict[str, Any]] = None  # those that it set
    randomness: Optional[Randomness] = None


Reply = Union[Error, Loaded, Finished, Values, Traced]
Question = Union[Progress, StandInCall, Operate]
QUESTIONS = (Progress, StandInCall, Operate)


def encode(codec: Codec, message: Union[Reply, Question, Answer]) -> bytes:
    return codec.dumps([type(message).__name__, tuple(message)])


def decode(codec: Codec, raw: bytes) -> Any:
    """Raise WireError unless this is a message with the right type in every field."""
    try:
        kind, fields = codec.loads(raw)
        return _CONVERTERS[kind](fields)
    except (TypeError, ValueError, LookupError) as error:
        raise WireError(f"not a message: {error}") from None


def _converter(hint: Any) -> Callable[[Any], Any]:
    """Make a function that returns a decoded value as the type `hint`, or raises an error."""
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if hint is Any:
        return lambda value: value
    if origin is Union:  # always Optional
        convert = _converter(parts[0])
        return lambda value: None if value is None else convert(value)
    if origin is list or (origin is tuple and parts[-1] is ...):
        each = _converter(parts[0])
        return lambda value: origin(map(each, _require(value, origin)))
    if origin is dict:
        key, item = map(_converter, parts)
        return lambda value: {key(k): item(v) for k, v in _require(value, dict).items()}
    if origin is tuple:
        return _tuple_converter(tuple, parts)
    if issubclass(hint, tuple):
        return _tuple_converter(hint._make, tuple(typing.get_type_hints(hint).values()))
    if issubclass(hint, Enum):
        return lambda value: hint(_require(value, str))
    return lambda value: _require(value, hint)


def _tuple_converter(make: Any, hints: tuple[Any, ...]) -> Callable[[Any], Any]:
    converters = [_converter(hint) for hint in hints]

    def convert(value: Any) -> Any:
        if len(_require(value, tuple)) != len(converters):
            raise TypeError("the wrong number of fields")
        return make([converter(field) for converter, field in zip(converters, value)])

    return convert


def _require(value: Any, kind: type) -> Any:
    if not issubclass(type(value), kind):
        raise TypeError(f"{type(value).__name__} in place of {kind.__name__}")
    return value


# Made now, since a worker later forgets the modules in which annotations are looked up.
_CONVERTERS = {
    kind.__name__: _converter(kind) for kind in (*typing.get_args(Reply), *QUESTIONS, Answer)
}


class _RequestReader(pickle.Unpickler):
    """A worker cannot import the grader, so a request's classes are looked up here."""

    def find_class(self, module: str, name: str) -> Any:
        return globals()[name]


def read_request(raw: bytes) -> Request:
    return _RequestReader(io.BytesIO(raw)).load()
