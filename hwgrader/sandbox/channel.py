"""A worker's line to the grader."""

from __future__ import annotations

import signal
import sys
from typing import IO

from hwgrader.sandbox import frames
from hwgrader.sandbox.confine import Sink


class Channel:
    def __init__(self, reader: IO[bytes], writer: IO[bytes], sink: Sink) -> None:
        self._reader, self._writer, self._sink = reader, writer, sink

    def next_request(self) -> bytes:
        """Wait for a request, and start its allowances of CPU time and output."""
        seconds = float(self.receive())
        if sys.platform != "win32":  # SIGPROF kills, even in the middle of C code
            signal.setitimer(signal.ITIMER_PROF, seconds)
        self._sink.written = 0
        return self.receive()

    def send(self, message: bytes) -> None:
        frames.send(self._writer, message)

    def receive(self) -> bytes:
        return frames.receive(self._reader)
