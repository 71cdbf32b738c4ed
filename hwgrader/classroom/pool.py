"""Grade on all cores. Each process loads the tests once and then takes student after student."""

from __future__ import annotations

import _thread
import contextlib
import gc
import json
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Any

from hwgrader.assignment.folder import Assignment
from hwgrader.classroom.work import Job
from hwgrader.errors import GraderFault, InputError
from hwgrader.result import Result

TRIES = 3  # for one job, or for starting a process
GRACE_SECONDS = 5  # for a process to close its sandbox in good order


def _as_json(value: object) -> str:
    return json.dumps(value, default=vars)


def _stop_with_parent(parent_pipe: Any) -> None:
    """Interrupt this process when the parent lets go of the pipe, as it does even if killed."""

    def leave(*_: object) -> None:
        signal.signal(signal.SIGTERM, lambda *_: None)
        raise KeyboardInterrupt

    def watch(main: int) -> None:
        with contextlib.suppress(EOFError, OSError):
            parent_pipe.recv()
        if sys.platform == "win32":
            _thread.interrupt_main()
        else:
            signal.pthread_kill(main, signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGTERM, leave)
    if sys.platform != "win32":  # these reach the parent too, which stops the others
        signal.signal(signal.SIGINT, lambda *_: None)
        signal.signal(signal.SIGHUP, lambda *_: None)
    threading.Thread(target=watch, args=(threading.get_ident(),), daemon=True).start()


def _serve(assignment: Assignment, connection: Any, parent_pipe: Any) -> None:
    """Send the solution's result, then one for each job. If grading cannot work, send the error."""
    with contextlib.suppress(KeyboardInterrupt, EOFError, ConnectionError):
        _stop_with_parent(parent_pipe)
        from hwgrader.grader import Grader  # slow to import, and only needed here

        try:
            with Grader(assignment) as grader:
                connection.send(
                    _as_json({"result": grader.prove(), "confinement": grader.confinement})
                )
                gc.freeze()  # or each full collection would walk all of pytest and NumPy
                for job in iter(connection.recv, None):
                    connection.send(_as_json(grader.grade(*job)))
        except (GraderFault, InputError) as error:
            connection.send(error)


class Pool:
    """Starts processes as they are needed and, unlike a ProcessPoolExecutor, replaces dead ones."""

    def __init__(self, assignment: Assignment, workers: int) -> None:
        self._assignment, self._workers = assignment, workers
        self._context = multiprocessing.get_context("spawn")
        self._parent_pipe, self._parent_end = self._context.Pipe(duplex=False)
        self._processes: dict[Any, BaseProcess] = {}
        self._starting: set[Any] = set()
        self._idle: list[Any] = []
        self._busy: dict[Any, str] = {}
        self._deaths = Counter[str]()
        self.proof = ""

    def start(self, jobs: int) -> None:
        """Start enough processes for so many jobs."""
        while len(self._processes) < min(jobs, self._workers):
            ours, theirs = self._context.Pipe()
            arguments = self._assignment, theirs, self._parent_pipe
            process = self._context.Process(target=_serve, args=arguments)
            process.start()
            theirs.close()
            self._processes[ours] = process
            self._starting.add(ours)

    def _listen(self) -> Iterator[tuple[str, str | None]]:
        """Wait for a message. Yield each job that ended, with None if its process died."""
        ready: list[Any] = wait([*self._starting, *self._busy])
        for connection in ready:
            key = self._busy.pop(connection, "")
            self._starting.discard(connection)
            try:
                message = connection.recv()
            except (EOFError, OSError):
                message = None
                connection.close()
                self._processes.pop(connection).join()
            if isinstance(message, Exception):
                raise message
            self._deaths[key] = 0 if message else self._deaths[key] + 1
            if message:
                self._idle.append(connection)
            if key:
                yield key, message
            elif message:
                self.proof = message
            elif self._deaths[key] >= TRIES * self._workers:
                raise GraderFault("the grading processes stop as soon as they start")

    def prove(self) -> str:
        """Return, as JSON, the `result` of the solution and the `confinement` that it ran in."""
        while not self.proof:
            self.start(1)
            list(self._listen())
        return self.proof

    def grade(self, keys: Iterable[str], job: Callable[[str], Job]) -> Iterator[tuple[str, str]]:
        """Yield each key with its result as JSON, as soon as that is ready."""
        waiting = list(keys)[::-1]
        while waiting or self._busy:
            self.start(len(waiting) + len(self._busy))
            while waiting and self._idle:
                connection, key = self._idle.pop(), waiting.pop()
                self._busy[connection], message = key, job(key)
                with contextlib.suppress(OSError):  # a death is noticed when the answer is due
                    connection.send(message)
            for key, result in self._listen():
                if result:
                    yield key, result
                elif self._deaths[key] < TRIES:
                    waiting.append(key)
                else:
                    fault = f"a grading process stopped unexpectedly, {TRIES} times"
                    yield key, _as_json(Result(grader_fault=fault))

    def close(self) -> None:
        for connection in self._idle:
            with contextlib.suppress(OSError):
                connection.send(None)
        for connection in self._idle:
            self._processes[connection].join(GRACE_SECONDS)
        self._parent_end.close()
        for connection, process in self._processes.items():
            connection.close()
            process.join()
        self._parent_pipe.close()
