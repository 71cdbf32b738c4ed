"""Values between the grader and a worker: JSON, followed by any raw bytes, such as an array's.

Reading a worker's message runs none of its code. It builds only numbers, text, containers,
arrays and random generators. Any other object stays where it is, and arrives as a `Remote`.
"""

from __future__ import annotations

import functools
import json
import math
import pickle
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from hwgrader.sandbox.remote import Perform, Remote

MAX_BYTES = 64 * 2**20
MAX_OBJECTS = 10_000
GENERATORS = (np.random.Generator, np.random.RandomState)
_PLAIN = frozenset({type(None), bool, int, float, str})
_CONTAINERS = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_TAGS: dict[Any, str] = {kind: tag for tag, kind in _CONTAINERS.items()}
_BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
_from_json = json.JSONDecoder().raw_decode
_to_json = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode


class WireError(Exception):
    """The other side sent something that is not a message."""


class Record(tuple[Any, ...]):
    """A named tuple, whose fields are its attributes."""


@functools.lru_cache(maxsize=256)
def _code(dtype: np.dtype[Any]) -> str:
    return dtype.str if dtype.kind in "biufcSU" else ""


@functools.lru_cache(maxsize=256)
def _dtype(code: str) -> np.dtype[Any]:
    if not re.fullmatch(r"[<>|][biufcSU]\d{1,6}", code):
        raise ValueError("not a plain dtype")
    return np.dtype(code)


@functools.lru_cache(maxsize=256, typed=True)
def _shape(*sizes: int) -> tuple[int, ...]:
    if sizes and (len(sizes) > 32 or min(sizes) < 0 or math.prod(filter(None, sizes)) > MAX_BYTES):
        raise ValueError("impossible shape")
    return sizes


def random_state(generator: Any) -> dict[str, Any]:
    if isinstance(generator, np.random.Generator):
        return dict(generator.bit_generator.state)
    return generator.get_state(legacy=False)


def set_random_state(generator: Any, state: dict[str, Any]) -> None:
    """Restore a Generator, a RandomState or `np.random`. NumPy would not check the positions."""
    if not (0 <= state["state"].get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4):
        raise ValueError("impossible state")
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    else:
        generator.set_state(state)


class Codec:
    """One side of a conversation, with the objects that it has lent and borrowed.

    Only the grader gives `pickles`, which picks the objects that it sends whole, and only
    a worker is `trusting` enough to read those.
    """

    def __init__(
        self, perform: Perform, pickles: Callable[[Any], bool] | None = None, trusting: bool = False
    ) -> None:
        self._perform, self._pickles, self._trusting = perform, pickles, trusting
        self._lent: dict[int, tuple[int, Any]] = {}  # by id: its number, and itself
        self._objects: list[Any] = []
        self._borrowed: dict[int, Remote] = {}
        self.references = 0  # how often an object has crossed by reference
        self._chunks: list[Any] = []
        self._room = self._offset = 0
        self._message = b""

    def dumps(self, value: Any) -> bytes:
        """Raise OverflowError if the message would be too large."""
        chunks = self._chunks = []
        self._room = MAX_BYTES
        text = _to_json(self._encode(value)).encode()
        self._reserve(len(text) + 4)
        return b"".join([len(text).to_bytes(4, "little"), text, *chunks])

    def loads(self, message: bytes) -> Any:
        self._message, self._offset = message, 4 + int.from_bytes(message[:4], "little")
        try:
            return self._decode(_from_json(message[4 : self._offset].decode())[0])
        except Exception as error:
            raise WireError(f"{type(error).__name__}: {error}") from error

    def watch(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Callable[[], dict[Any, Any]]:
        """Return a function that gives the arguments changed since now, by position or keyword."""

        def snapshot(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                return value.shape, value.tobytes()
            return None if type(value) in _PLAIN else self.dumps(value)

        given = [(key, v, snapshot(v)) for key, v in (*enumerate(args), *kwargs.items())]
        return lambda: {key: v for key, v, before in given if snapshot(v) != before}

    def _reserve(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise OverflowError(f"the value is larger than {MAX_BYTES >> 20} MB")

    def _encode(self, value: Any) -> Any:
        kind, encode = type(value), self._encode
        if kind in _PLAIN:
            return value
        if kind in _TAGS:
            return [_TAGS[kind], *[v if type(v) in _PLAIN else encode(v) for v in value]]
        if isinstance(value, (np.ndarray, np.generic)) and (code := _code(value.dtype)):
            self._reserve(value.nbytes)
            self._chunks.append(np.asarray(value, order="C"))
            return ["array" if isinstance(value, np.ndarray) else "scalar", code, *value.shape]
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return ["record", encode(dict(zip(value._fields, value)))]
        for container in _TAGS:
            if isinstance(value, container):
                return encode(container(value))
        if isinstance(value, dict):
            return ["dict", *[encode(part) for item in value.items() for part in item]]
        if isinstance(value, np.ndarray) and value.dtype.kind == "O":
            self._reserve(value.nbytes)
            return ["objects", list(value.shape), *map(encode, value.flat)]
        if isinstance(value, (int, float, str)):
            return value
        if isinstance(value, complex):
            return ["complex", value.real, value.imag]
        if isinstance(value, bytes):
            self._reserve(len(value))
            self._chunks.append(value)
            return ["bytes", len(value)]
        if isinstance(value, GENERATORS):
            return ["random", isinstance(value, np.random.Generator), encode(random_state(value))]
        if isinstance(value, Remote):
            self.references += 1
            return ["yours", value._number]
        if self._pickles and self._pickles(value):
            return ["pickle", encode(pickle.dumps(value))]
        self.references += 1
        if id(value) not in self._lent:
            if len(self._objects) == MAX_OBJECTS:
                raise OverflowError(f"the value holds more than {MAX_OBJECTS:,} objects")
            self._lent[id(value)] = len(self._objects), value
            self._objects.append(value)
        return ["mine", self._lent[id(value)][0], type(value).__name__]

    def _decode(self, data: Any) -> Any:
        if type(data) in _PLAIN:
            return data
        tag, *parts = data
        if tag in ("array", "scalar"):
            dtype, shape = _dtype(parts[0]), _shape(*parts[1:])
            array: Any = np.ndarray(shape, dtype, self._message, self._offset).copy()
            self._offset += array.nbytes
            return array if tag == "array" else array[()]
        if tag == "objects":
            array = np.fromiter(map(self._decode, parts[1:]), object, len(parts) - 1)
            return array.reshape(_shape(*parts[0]))
        parts = [part if type(part) in _PLAIN else self._decode(part) for part in parts]
        if tag in _CONTAINERS:
            return _CONTAINERS[tag](parts)
        if tag == "dict":
            return dict(zip(parts[::2], parts[1::2]))
        if tag == "record":
            record = Record(parts[0].values())
            vars(record).update((k, v) for k, v in parts[0].items() if not k.startswith("_"))
            return record
        if tag == "complex":
            return complex(*parts)
        if tag == "bytes" and 0 <= parts[0] <= len(self._message) - self._offset:
            self._offset += parts[0]
            return self._message[self._offset - parts[0] : self._offset]
        if tag == "random" and parts[1]["bit_generator"] in _BIT_GENERATORS:
            bits = getattr(np.random, parts[1]["bit_generator"])(0)
            generator = np.random.Generator(bits) if parts[0] else np.random.RandomState(bits)
            set_random_state(generator, parts[1])
            return generator
        if tag == "pickle" and self._trusting:
            return pickle.loads(parts[0])
        self.references += 1
        if tag == "yours":
            return self._objects[parts[0]]
        if tag == "mine" and 0 <= parts[0] < MAX_OBJECTS:
            remote = Remote(self._perform, parts[0], str.__str__(parts[1])[:60])
            return self._borrowed.setdefault(parts[0], remote)
        raise ValueError("unknown tag")


def overwrite(target: Any, source: Any) -> Any:
    """Make `target` what `source` is, and return it. What cannot be edited in place is replaced."""
    if isinstance(target, np.ndarray) and isinstance(source, np.ndarray):
        if (target.shape, target.dtype) != (source.shape, source.dtype):
            return source
        target[...] = source
    elif isinstance(target, GENERATORS):
        set_random_state(target, random_state(source))
    elif isinstance(target, dict) and isinstance(source, dict):
        items = {key: overwrite(target.get(key), value) for key, value in source.items()}
        target.clear()
        target.update(items)
    elif isinstance(target, (list, tuple)) and isinstance(source, (list, tuple)):
        parts = [*map(overwrite, target, source), *source[len(target) :]]
        if isinstance(target, tuple):
            return tuple(parts)
        target[:] = parts
    else:
        return source
    return target
