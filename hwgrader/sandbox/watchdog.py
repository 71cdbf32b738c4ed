"""A limit on waiting for a worker, which makes allowance for a busy machine."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

TICK = 0.1


def _observe(pid: int) -> tuple[bool, float]:
    """Return whether any thread is runnable, and the CPU seconds used. Only Linux tells."""

    def fields(folder: Path) -> list[bytes]:
        return (folder / "stat").read_bytes().rpartition(b")")[2].split()

    runnable, ticks = False, 0
    if sys.platform != "linux":
        return runnable, ticks
    process = Path(f"/proc/{pid}")
    with contextlib.suppress(OSError):
        ticks = sum(map(int, fields(process)[11:13]))
        for thread in (process / "task").iterdir():
            with contextlib.suppress(OSError):  # it has just ended
                runnable = runnable or fields(thread)[:1] == [b"R"]
    return runnable, ticks / os.sysconf("SC_CLK_TCK")


class Watchdog:
    """Interrupts a process that takes too long to answer.

    It adds up the time that the process computes, the time that it sleeps, and the time that the
    grader computes for it, but not time spent waiting for a core. It counts ticks and reads no
    clock, so a pause of the whole grader (a closed laptop, Ctrl-Z) costs a single tick.
    """

    def __init__(self) -> None:
        self.answering = False  # the process is waiting for the grader
        self._lock = threading.Lock()
        self._watched: tuple[int, Callable[[], None]] | None = None
        self._left = 0.0
        self._cpu: float | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._run, daemon=True).start()

    def arm(self, pid: int, seconds: float, interrupt: Callable[[], None]) -> None:
        with self._lock:
            self._watched, self._left, self._cpu = (pid, interrupt), seconds, None
            self.answering = False

    def disarm(self) -> bool:
        """Stop watching, and return whether the process was interrupted."""
        with self._lock:
            fired, self._watched = self._watched is None, None
        return fired

    def close(self) -> None:
        self._closed.set()

    def _run(self) -> None:
        before = time.process_time()
        while not self._closed.wait(TICK):
            now = time.process_time()
            with self._lock:
                self._tick(min(now - before, TICK))
            before = now

    def _tick(self, graders_cpu: float) -> None:
        if self._watched is None:
            return
        pid, interrupt = self._watched
        answering = self.answering
        runnable, cpu = _observe(pid)
        if self._cpu is not None:  # the first tick began before the request did
            self._left -= cpu - self._cpu
            if answering:
                self._left -= graders_cpu
            elif not runnable:
                self._left -= TICK
        self._cpu = cpu
        if self._left < 0:
            self._watched = None
            interrupt()
