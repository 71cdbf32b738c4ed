"""Grade on all cores. Each process collects the suite once and then takes student after student."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import signal
import sys
from collections.abc import Generator, Iterator, Mapping, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any

from hwgrader.result import Result


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _serve(connection: Connection) -> None:
    def leave(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise KeyboardInterrupt

    def submissions() -> Iterator[Mapping[str, bytes]]:
        yield from iter(connection.recv, None)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # already on the way out

    # The parent answers Ctrl-C with one SIGTERM, on which the sandbox is closed in good order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, leave)
    with contextlib.suppress(KeyboardInterrupt, EOFError, ConnectionError):
        from hwgrader.runner import grade_each  # pytest is slow to import, and only needed here

        grade_each(submissions(), connection.send)


def grade_in_parallel(
    submissions: Sequence[Mapping[str, bytes]], workers: int
) -> Generator[tuple[int, Result], None, None]:
    """Yield (index, result) as each is ready. If a process dies, only its student is affected.

    That is why this is not a ProcessPoolExecutor, which would fail every pending task.
    """
    context = multiprocessing.get_context("spawn")
    waiting = list(range(len(submissions)))[::-1]
    busy: dict[Any, int] = {}
    processes = []

    def assign(connection: Any) -> None:
        with contextlib.suppress(OSError):  # a death is noticed when the answer is due
            if waiting:
                busy[connection] = waiting.pop()
                connection.send(submissions[busy[connection]])
            else:
                connection.send(None)
                connection.close()

    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                ours, theirs = context.Pipe()
                processes.append(context.Process(target=_serve, args=(theirs,)))
                processes[-1].start()
                theirs.close()
                assign(ours)
            ready: list[Any] = wait(list(busy))
            for connection in ready:
                index = busy.pop(connection)
                try:
                    result = connection.recv()
                except (EOFError, OSError):
                    result = Result(grader_fault="a grading process stopped unexpectedly")
                    connection.close()
                else:
                    assign(connection)
                yield index, result
    except BaseException:
        for process in processes:
            if process.is_alive():
                process.terminate()
        raise
    finally:
        for process in processes:
            if process.pid:
                process.join()
