"""Whole messages between the grader and a worker, over a pair of pipes."""

from __future__ import annotations

import contextlib
import struct
from collections.abc import Callable

MAX_BYTES = 64 * 2**20
# A worker sends this once, ahead of its next message, after it first changes its folder.
WROTE_A_FILE = b"\0hwgrader: wrote a file"
_HEADER = struct.Struct("<If")  # the message's length, and the CPU seconds if it is a request
_BUFFER = 2**16  # what a pipe holds, so that most messages take one system call at each end


class Garbled(ConnectionError):
    """What arrived is not a message."""


class Channel:
    """One end of the connection.

    A worker passes two callbacks to enforce its limits: `on_request` gets the CPU seconds that
    a new request allows, and `before_send` runs before each message that it sends.
    """

    def __init__(
        self,
        incoming: int,
        outgoing: int,
        on_request: Callable[[float], None] = lambda seconds: None,
        before_send: Callable[[], None] = lambda: None,
    ) -> None:
        self._reader = open(incoming, "rb", _BUFFER)  # noqa: SIM115
        self._writer = open(outgoing, "wb", _BUFFER)  # noqa: SIM115
        self._on_request, self._before_send = on_request, before_send
        self._seconds = 0.0

    def send(self, message: bytes, seconds: float = 0) -> None:
        """Write one message, or raise OverflowError and write nothing if it is too large."""
        if len(message) > MAX_BYTES:
            raise OverflowError(f"the message is larger than {MAX_BYTES >> 20} MB")
        self._before_send()
        self._writer.write(_HEADER.pack(len(message), seconds))
        self._writer.write(message)
        self._writer.flush()

    def receive(self) -> bytes:
        """Wait for one message, or raise ConnectionError."""
        header = self._reader.read(_HEADER.size)
        if len(header) == _HEADER.size:
            size, self._seconds = _HEADER.unpack(header)
            if size > MAX_BYTES:
                raise Garbled("it sent something that is not a message")
            if len(message := self._reader.read(size)) == size:
                return message
        raise ConnectionError("the other side hung up")

    def next_request(self) -> bytes:
        """Wait for a request, and start its allowances of CPU time and output."""
        message = self.receive()
        self._on_request(self._seconds)
        return message

    def close(self) -> None:
        self._reader.close()
        with contextlib.suppress(OSError):  # nobody is left to read what was not yet written
            self._writer.close()
