"""Values between the grader and a worker: JSON, followed by any raw bytes, such as an array's.

Reading a worker's message runs none of its code. It builds only numbers, text, containers, arrays
and the types of value_types.py and pandas_types.py. Any other object stays where it is, and
arrives as a `Remote`.
"""

from __future__ import annotations

import enum
import functools
import json
import math
import pickle
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hwgrader.sandbox import in_place
from hwgrader.sandbox.pandas_types import PANDAS_TYPES
from hwgrader.sandbox.remote import Perform, Remote, Unreachable, remote_class, special_methods
from hwgrader.sandbox.value_types import VALUE_TYPES

MAX_BYTES = 64 * 2**20
MAX_OBJECTS = 10_000
_PLAIN = frozenset({type(None), bool, int, float, str})
_CONTAINERS = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_TAGS: dict[Any, str] = {kind: tag for tag, kind in _CONTAINERS.items()}
_SUBCLASSED: tuple[Any, ...] = (*_TAGS, dict, bytes)  # a subclass crosses as one of these
_VALUE_TYPES = VALUE_TYPES | PANDAS_TYPES
_from_json = json.JSONDecoder().raw_decode
_to_json = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode

FindClass = Callable[[Sequence[tuple[str, str]]], "type | None"]


class WireError(Exception):
    """The other side sent something that is not a message."""


@functools.lru_cache(maxsize=256)
def _code(dtype: np.dtype[Any]) -> str:
    return dtype.str if dtype.kind in "biufcSUmM" else ""


@functools.lru_cache(maxsize=256)
def _dtype(code: str) -> np.dtype[Any]:
    if not re.fullmatch(r"[<>|]([biufcSU]\d{1,6}|[mM]8(\[\w{1,12}\])?)", code):
        raise ValueError("not a plain dtype")
    return np.dtype(code)


@functools.lru_cache(maxsize=256, typed=True)
def _shape(*sizes: int) -> tuple[int, ...]:
    if sizes and (len(sizes) > 32 or min(sizes) < 0 or math.prod(filter(None, sizes)) > MAX_BYTES):
        raise ValueError("impossible shape")
    return sizes


class Codec:
    """One side of a conversation, with the objects that each side holds for the other.

    `find_class` gives this side's version of a class of the other's. Only the grader gives
    `pickles`, which picks the objects that it sends whole, and only a worker is `trusting` enough
    to read those.
    """

    def __init__(
        self,
        perform: Perform,
        pickles: Callable[[Any], bool] | None = None,
        find_class: FindClass | None = None,
        trusting: bool = False,
    ) -> None:
        self._perform, self._pickles, self._find_class = perform, pickles, find_class
        self._trusting = trusting
        self._objects: list[Any] = []  # of this side, that the other has a Remote for
        self._numbers: dict[int, int] = {}  # their places in that list, by id
        self._remotes: dict[int, Remote] = {}
        self.references = 0  # how often an object has crossed by reference
        self._arguments: Sequence[Any] = ()
        self._positions: dict[int, int] = {}  # of `_arguments`, by id
        self.aliased: list[Any] = []  # the arguments that the last `loads` has referred to
        self._chunks: list[Any] = []
        self._room = self._offset = 0
        self._message = b""

    def dumps(self, value: Any, arguments: Sequence[Any] = ()) -> bytes:
        """Raise OverflowError if the message would be too large.

        `arguments` has the `mutable_parts` of the call that returned `value`. Where the value
        holds one of them, or a view of one, `loads` gives the same from its own `arguments`,
        or a copy if it has none.
        """
        chunks = self._chunks = []
        self._room, self._arguments = MAX_BYTES, arguments
        self._positions = {id(argument): index for index, argument in enumerate(arguments)}
        text = _to_json(self._encode(value)).encode()
        self._reserve(len(text) + 4)
        return b"".join([len(text).to_bytes(4, "little"), text, *chunks])

    def loads(self, message: bytes, arguments: Sequence[Any] = ()) -> Any:
        self._message, self._offset = message, 4 + int.from_bytes(message[:4], "little")
        self.aliased = []
        try:
            return self._decode(_from_json(message[4 : self._offset].decode())[0], arguments)
        except Exception as error:
            raise WireError(f"{type(error).__name__}: {error}") from error

    def snapshot(self, value: Any) -> Any:
        """Something that differs once the value has been changed in place."""
        if type(value) is np.ndarray:
            return value.shape, value.tobytes()
        return None if type(value) in _PLAIN else self.dumps(value)

    def watch(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Callable[[], dict[Any, Any]]:
        """Return a function that gives the arguments changed since now, by position or keyword."""
        given = [(key, v, self.snapshot(v)) for key, v in (*enumerate(args), *kwargs.items())]
        return lambda: {key: v for key, v, before in given if self.snapshot(v) != before}

    def _reserve(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise OverflowError(f"the value is larger than {MAX_BYTES >> 20} MB")

    def _encode(self, value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if id(value) in self._positions:
            return ["argument", self._positions[id(value)], self._encode_copy(value)]
        if type(value) is np.ndarray and value.base is not None:
            for index, argument in enumerate(self._arguments):
                if isinstance(argument, np.ndarray) and np.may_share_memory(value, argument):
                    offset = in_place.address(value) - in_place.address(argument)
                    return ["view", index, self._encode_copy(value), offset, *value.strides]
        return self._encode_copy(value)

    def _encode_copy(self, value: Any) -> Any:
        kind, encode = type(value), self._encode
        if kind in _TAGS:
            return [_TAGS[kind], *[v if type(v) in _PLAIN else encode(v) for v in value]]
        if kind is dict:
            return ["dict", *[encode(part) for item in value.items() for part in item]]
        if kind is bytes:
            self._reserve(len(value))
            self._chunks.append(value)
            return ["bytes", len(value)]
        if issubclass(kind, Remote):
            self.references += 1
            return ["yours", value._number]
        if (kind is np.ndarray or issubclass(kind, np.generic)) and _code(value.dtype):
            return self._encode_array(value)
        if kind is np.ndarray and value.dtype.kind == "O":
            self._reserve(value.nbytes)
            return ["objects", list(value.shape), *map(encode, value.flat)]
        for tag, value_type in _VALUE_TYPES.items():
            if value_type.matches(value):
                return [tag, *map(encode, value_type.parts(value))]
        if isinstance(value, enum.Enum):  # the other side may have a class of the same name
            is_plain = isinstance(value, (int, float, str))
            otherwise = value if is_plain else self._encode_object(value)
            return ["enum", kind.__module__, kind.__name__, value.name, otherwise]
        if isinstance(value, (int, float, str)):  # JSON writes a subclass as the plain value
            return value
        if kind is not np.ndarray and isinstance(value, np.ndarray):
            return self._encode_copy(np.asarray(value))
        for plain in _SUBCLASSED:
            if isinstance(value, plain):
                return self._encode_copy(plain(value))
        return self._encode_object(value)

    def _encode_object(self, value: Any) -> Any:
        if self._pickles and self._pickles(value):
            return ["pickle", self._encode(pickle.dumps(value))]
        return self._encode_reference(value)

    def _encode_array(self, value: Any) -> Any:
        self._reserve(value.nbytes)
        self._chunks.append(value.tobytes())
        if type(value) is not np.ndarray:
            return ["scalar", _code(value.dtype)]
        encoded = ["array", _code(value.dtype), *value.shape]
        if self._pickles and not (value.flags.c_contiguous and value.flags.writeable):
            return ["layout", encoded, value.flags.writeable, *value.strides]
        return encoded

    def _encode_reference(self, value: Any) -> Any:
        self.references += 1
        if id(value) not in self._numbers:
            if len(self._objects) == MAX_OBJECTS:
                raise OverflowError(f"the value holds more than {MAX_OBJECTS:,} objects")
            self._numbers[id(value)] = len(self._objects)
            self._objects.append(value)
        classes = [(str(kind.__module__), kind.__name__) for kind in type(value).__mro__[:8]]
        details = self._encode([classes, special_methods(type(value))])
        return ["mine", self._numbers[id(value)], details]

    def _decode(self, data: Any, arguments: Sequence[Any]) -> Any:
        if type(data) in _PLAIN:
            return data
        tag, *parts = data
        if tag in ("array", "scalar"):
            dtype, shape = _dtype(parts[0]), _shape(*parts[1:])
            array: Any = np.ndarray(shape, dtype, self._message, self._offset).copy()
            self._offset += array.nbytes
            return array if tag == "array" else array[()]
        if tag == "objects":
            entries = (self._decode(part, arguments) for part in parts[1:])
            return np.fromiter(entries, object, len(parts) - 1).reshape(_shape(*parts[0]))
        parts = [part if type(part) in _PLAIN else self._decode(part, arguments) for part in parts]
        if tag in _CONTAINERS:
            return _CONTAINERS[tag](parts)
        if tag == "dict":
            return dict(zip(parts[::2], parts[1::2]))
        if tag == "bytes" and 0 <= parts[0] <= len(self._message) - self._offset:
            self._offset += parts[0]
            return self._message[self._offset - parts[0] : self._offset]
        if tag in _VALUE_TYPES:
            return _VALUE_TYPES[tag].rebuild(*parts)
        if tag == "enum":
            twin = self._find_class([(parts[0], parts[1])]) if self._find_class else None
            return getattr(twin, "__members__", {}).get(parts[2], parts[3])
        if tag in ("argument", "view"):
            if not arguments:
                return parts[1]
            self.aliased.append(arguments[parts[0]])
        if tag == "argument":
            original, copy = arguments[parts[0]], parts[1]
            return original if self.snapshot(original) == self.snapshot(copy) else copy
        if tag == "view":
            return in_place.view_like(parts[1], arguments[parts[0]], parts[2], tuple(parts[3:]))
        if tag == "layout" and self._trusting:
            return in_place.with_layout(parts[0], tuple(parts[2:]), writeable=parts[1])
        if tag == "pickle" and self._trusting:
            return pickle.loads(parts[0])
        self.references += 1
        if tag == "yours":
            return self._objects[parts[0]]
        if tag == "mine" and 0 <= parts[0] < MAX_OBJECTS:
            return self._remote(parts[0], *parts[1])
        raise ValueError("unknown tag")

    def _remote(self, number: int, classes: list[tuple[str, str]], methods: list[str]) -> Remote:
        if number not in self._remotes:
            twin = self._find_class(classes) if self._find_class else None
            kind = remote_class(classes[0][1][:60], tuple(methods), twin)
            self._remotes[number] = kind(self._perform, number)
        return self._remotes[number]


def no_objects(*_: Any) -> Any:
    """The `perform` of a codec that is to carry only values."""
    raise Unreachable("not a value")
