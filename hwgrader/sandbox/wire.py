"""Messages between the grader and a worker: JSON, followed by the bytes of its arrays.

Reading a message runs no code from the sender, and builds only None, booleans, numbers,
strings, lists and numeric arrays. Anything else arrives as an `Opaque` that names its type.
"""

from __future__ import annotations

import json
import math
import struct
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

MAX_BYTES = 4 * 2**20
_HEADER = struct.Struct("<II")
_DTYPES = {"b": np.bool_, "i": np.int64, "u": np.uint64, "f": np.float64}


class WireError(Exception):
    """The other side hung up, or sent something that is not a message."""


@dataclass(frozen=True)
class Opaque:
    kind: str

    def __repr__(self) -> str:
        return f"<{self.kind}>"


def send(stream: IO[bytes], *message: Any) -> None:
    """Write one message, or raise OverflowError and write nothing if it is too large."""
    blob = bytearray()

    def reserve(size: int) -> None:
        if len(blob) + size > MAX_BYTES:
            raise OverflowError(f"the result is larger than {MAX_BYTES >> 20} MB")

    def encode(value: object) -> dict[str, Any]:
        if not isinstance(value, (np.ndarray, np.generic)):
            return {"opaque": type(value).__name__}
        array = np.asarray(value)
        if array.dtype.kind not in _DTYPES:
            return {"opaque": f"array of {array.dtype}"}
        reserve(8 * array.size)
        blob.extend(array.astype(_DTYPES[array.dtype.kind], copy=False).tobytes())
        return {"array": array.dtype.kind, "shape": array.shape}

    text = json.dumps(message, default=encode, skipkeys=True).encode()
    reserve(len(text))
    stream.write(_HEADER.pack(len(text), len(blob)) + text + blob)
    stream.flush()


def receive(stream: IO[bytes]) -> list[Any]:
    """Read one message. Tuples arrive as lists, and 0-d arrays as NumPy scalars."""
    offset = 0

    def decode(tag: dict[str, Any]) -> Any:
        nonlocal offset
        if tag.keys() != {"array", "shape"}:
            return Opaque(str(tag.get("opaque", "dict"))[:60])
        if len(tag["shape"]) > 32 or not all(0 <= n <= MAX_BYTES for n in tag["shape"]):
            raise ValueError("impossible shape")
        array: Any = np.frombuffer(blob, _DTYPES[tag["array"]], math.prod(tag["shape"]), offset)
        offset += array.nbytes
        return array.reshape(tag["shape"]).copy()[()]

    try:
        text_size, blob_size = _HEADER.unpack(stream.read(_HEADER.size))
        if text_size + blob_size > MAX_BYTES:
            raise ValueError("message too long")
        text, blob = stream.read(text_size), stream.read(blob_size)
        kind, *rest = json.loads(text, object_hook=decode)
        return [str(kind), *rest]
    except (OSError, struct.error, ValueError, TypeError, KeyError, RecursionError) as error:
        raise WireError(str(error)) from error
