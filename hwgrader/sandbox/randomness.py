"""The state of random generators, in a form that can cross between processes."""

from __future__ import annotations

import array
import ctypes
import json
import random
import struct
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from hwgrader.source.names import Name

GENERATORS = (np.random.Generator, np.random.RandomState)
_STATE_WORDS = 624  # of a Mersenne Twister. Seeding sets its position to this.
_POSITION = struct.Struct("<iid")  # in NumPy's global stream, and any normal draw kept for later


def generator_state(generator: Any) -> dict[str, Any]:
    if isinstance(generator, np.random.Generator):
        return dict(generator.bit_generator.state)
    return generator.get_state(legacy=False)


def set_generator_state(generator: Any, state: dict[str, Any]) -> None:
    _check_position(state["state"].get("pos", 0), _STATE_WORDS)
    _check_position(state.get("buffer_pos", 0), 4)
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    else:
        generator.set_state(state)


def _check_position(position: int, size: int) -> None:
    """NumPy would take any position, and then read outside its buffer."""
    if not 0 <= position <= size:
        raise ValueError("impossible state")


class Randomness(NamedTuple):
    """All that a function can draw from without being handed a generator."""

    numpy: bytes  # np.random
    python: bytes  # the module random
    generators: dict[Name, str]  # those at the top of a file, as JSON

    def was_seeded_since(self, earlier: Randomness) -> bool:
        """Whether a global generator has changed, and stands at the start of a stream."""
        numpy_position, python_position = _POSITION.unpack_from(self.numpy)[0], self.python[-4:]
        return (self.numpy != earlier.numpy and numpy_position == _STATE_WORDS) or (
            self.python != earlier.python and array.array("I", python_position)[0] == _STATE_WORDS
        )


class _GlobalStreams:
    """Reads the two global generators. A reading is slow, so one that still holds is kept."""

    def __init__(self) -> None:
        self._bits = np.random.get_bit_generator()  # type: ignore[attr-defined, unused-ignore]
        size = 4 * (_STATE_WORDS + 1)  # the words and the position
        self._memory = (ctypes.c_char * size).from_address(self._bits.ctypes.state_address)
        self._numpy: tuple[bytes | None, bytes] = None, b""  # what was seen, and how it is sent
        self._python: tuple[tuple[int, ...], bytes] = (), b""

    def numpy(self) -> bytes:
        if self._memory.raw != self._numpy[0]:
            state: Any = np.random.get_state()
            # A normal draw that is kept for later can be used up with no change in the memory.
            seen = None if state[3] else self._memory.raw
            self._numpy = seen, _POSITION.pack(*state[2:]) + state[1].tobytes()
        return self._numpy[1]

    def python(self) -> bytes:
        if (words := random.getstate()[1]) != self._python[0]:
            self._python = words, array.array("I", words).tobytes()
        return self._python[1]

    def set_numpy(self, state: bytes) -> None:
        position = _POSITION.unpack_from(state)
        _check_position(position[0], _STATE_WORDS)
        key = array.array("I", state[_POSITION.size :]).tolist()  # which NumPy reads fastest
        np.random.set_state(("MT19937", key, *position))  # type: ignore[arg-type]
        self._numpy = None if position[1] else self._memory.raw, state

    def set_python(self, state: bytes) -> None:
        if state != self._python[1]:
            self._python = tuple(array.array("I", state)), state
        random.setstate((random.Random.VERSION, self._python[0], None))


_STREAMS = _GlobalStreams()


def capture(generators: Mapping[Name, Any]) -> Randomness:
    states = {
        name: json.dumps(generator_state(generator), default=np.ndarray.tolist)
        for name, generator in generators.items()
    }
    return Randomness(_STREAMS.numpy(), _STREAMS.python(), states)


def restore(state: Randomness, generators: Mapping[Name, Any]) -> None:
    _STREAMS.set_numpy(state.numpy)
    _STREAMS.set_python(state.python)
    for name, generator in generators.items():
        saved = json.loads(state.generators.get(name, "null"))
        if saved and saved["bit_generator"] == generator_state(generator)["bit_generator"]:
            set_generator_state(generator, saved)


def seed_globals() -> None:
    np.random.seed(0)
    random.seed(0)
