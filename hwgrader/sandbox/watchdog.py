"""A wall-clock limit that makes allowance for a busy machine."""

from __future__ import annotations

import threading
from collections.abc import Callable
from pathlib import Path

TICK = 0.1


def _queued_seconds(pid: int) -> float:
    """How long the process has stood waiting for a core, where Linux keeps count."""
    try:
        return int(Path(f"/proc/{pid}/schedstat").read_text().split()[1]) / 1e9
    except OSError:
        return 0.0


class Watchdog:
    """Interrupts a process that takes too long to answer.

    It counts ticks and does not read a clock, so a pause of the whole grader (a closed
    laptop, Ctrl-Z) costs a single tick.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watched: tuple[int, float, Callable[[], None]] | None = None
        self._ticks = 0
        self._queued_at_first = 0.0
        self._closed = threading.Event()
        threading.Thread(target=self._run, daemon=True).start()

    def arm(self, pid: int, seconds: float, interrupt: Callable[[], None]) -> None:
        with self._lock:
            self._watched, self._ticks = (pid, seconds, interrupt), 0

    def disarm(self) -> bool:
        """Stop watching, and return whether the process was interrupted."""
        with self._lock:
            fired, self._watched = self._watched is None, None
        return fired

    def close(self) -> None:
        self._closed.set()

    def _run(self) -> None:
        while not self._closed.wait(TICK):
            with self._lock:
                if self._watched is None:
                    continue
                pid, seconds, interrupt = self._watched
                queued = _queued_seconds(pid)
                if self._ticks == 0:
                    self._queued_at_first = queued
                self._ticks += 1
                if self._ticks * TICK - (queued - self._queued_at_first) > seconds:
                    self._watched = None
                    interrupt()
