"""Whole messages over a stream of bytes: each is its length, then itself."""

from __future__ import annotations

from typing import IO

MAX_BYTES = 64 * 2**20


def send(stream: IO[bytes], message: bytes) -> None:
    """Write one message, or raise OverflowError and write nothing if it is too large."""
    if len(message) > MAX_BYTES:
        raise OverflowError(f"the message is larger than {MAX_BYTES >> 20} MB")
    stream.write(len(message).to_bytes(4, "big") + message)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    """Read one message, or raise ConnectionError."""
    header = stream.read(4)
    size = int.from_bytes(header, "big")
    if len(header) < 4 or size > MAX_BYTES or len(message := stream.read(size)) < size:
        raise ConnectionError("the other side hung up, or sent something that is not a message")
    return message
