"""A worker's limits on memory, file size and CPU time, as far as each system has them."""

from __future__ import annotations

import contextlib
import mmap
import os
import signal
import sys
import time

FILE_BYTES = 10 * 2**20


def address_space() -> int:
    """The bytes that this process has mapped, on Linux."""
    with open("/proc/self/statm", "rb") as statm:
        return int(statm.read().split()[0]) * mmap.PAGESIZE


if sys.platform == "win32":
    from hwgrader.sandbox.windows import Job

    OUT_OF_CPU = 1816  # the exit code: ERROR_NOT_ENOUGH_QUOTA

    class Limits:
        def __init__(self, memory: int) -> None:
            self._job = Job(memory)
            self._deadline = float("inf")

        def allow(self, seconds: float) -> None:
            self._deadline = time.process_time() + seconds
            self._job.allow(seconds)

        def check(self) -> None:
            """Exit if the CPU time is used up: Windows itself checks only now and then."""
            if time.process_time() > self._deadline:
                os._exit(OUT_OF_CPU)

else:
    import resource

    OUT_OF_CPU = -signal.SIGPROF

    class Limits:
        def __init__(self, memory: int) -> None:
            limits = {resource.RLIMIT_FSIZE: FILE_BYTES, resource.RLIMIT_CORE: 0}
            if sys.platform == "linux":
                limits[resource.RLIMIT_AS] = address_space() + memory
            for kind, limit in limits.items():
                with contextlib.suppress(ValueError):  # the limit in force is lower still
                    resource.setrlimit(kind, (limit, limit))

        def allow(self, seconds: float) -> None:
            signal.setitimer(signal.ITIMER_PROF, seconds)  # it kills, even in the middle of C code

        def check(self) -> None:
            """Do nothing: the timer has killed a worker that ran out of time."""
