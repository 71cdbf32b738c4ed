"""The grader's side: starting, asking and stopping one worker at a time."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO

import numpy

from hwgrader.errors import GraderFault
from hwgrader.sandbox import frames, landlock
from hwgrader.sandbox.watchdog import Watchdog

_BOOT = """
import json, sys
mode, paths, hidden, memory_mb = json.loads(sys.argv[1])
stdlib = sys.path[:]
sys.path += paths
from hwgrader.sandbox.server import main
main(mode, stdlib, hidden, memory_mb)
"""
# Needed to load Python and NumPy. The server clears its environment before any student code runs.
_LOADER_VARIABLES = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "SYSTEMROOT")
_ONE_THREAD = ("MKL_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
WALL_PER_CPU_SECOND = 3


class OutOfTime(Exception):
    pass


class Crashed(Exception):
    pass


def start_method() -> str:
    """Fork on Linux; elsewhere system libraries are not safe to use after a fork."""
    can_fork = sys.platform == "linux"
    return "fork" if can_fork and os.environ.get("HWGRADER_START") != "spawn" else "spawn"


class Sandbox:
    """Runs student files one after another, each in a new worker with a new scratch folder."""

    def __init__(self, packages: Sequence[str] = (), memory_mb: int = 512) -> None:
        self._packages, self._memory_mb = packages, memory_mb
        self.confinement = "an audit hook" + " and Landlock" * bool(landlock.version())
        self._mode = start_method()
        self._watchdog = Watchdog()
        self._server: subprocess.Popen[bytes] | None = None
        self._server_resources = contextlib.ExitStack()
        self._worker_resources = contextlib.ExitStack()
        self._root = ""
        self._control: socket.socket
        self._reader: IO[bytes]
        self._writer: IO[bytes]
        self._interrupt: Callable[[], None]
        self._pid = 0

    def start(self, files: Mapping[str, bytes]) -> None:
        """Replace the worker with a new one, whose working folder holds `files`."""
        self.stop()
        if self._server is None:
            self._start_server()
        server = self._server
        assert server and server.stderr
        keep = self._worker_resources.enter_context
        scratch = keep(tempfile.TemporaryDirectory(dir=self._root))
        for name, content in files.items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_bytes(content)
        try:
            if self._mode == "fork":
                ours, theirs = socket.socketpair()
                keep(ours)
                with theirs:
                    socket.send_fds(self._control, [b"w"], [theirs.fileno()])
                self._pid = int.from_bytes(self._control.recv(4), "big")
                self._reader, self._writer = keep(ours.makefile("rb")), keep(ours.makefile("wb"))
                self._interrupt = lambda: ours.shutdown(socket.SHUT_RDWR)
            else:
                assert server.stdin and server.stdout
                self._pid, self._interrupt = server.pid, self._kill_server
                self._reader, self._writer = server.stdout, server.stdin
            frames.send(self._writer, os.fsencode(scratch))
            frames.receive(self._reader)
        except OSError as error:
            with contextlib.suppress(subprocess.TimeoutExpired):
                server.wait(1)  # it may be in the middle of saying why
            self._kill_server()
            cause = server.stderr.read().decode(errors="replace").strip() or error
            self._stop_server()
            raise GraderFault(f"the worker did not start: {cause}") from None

    def request(
        self, message: bytes, seconds: float, answer: Callable[[bytes], bytes | None]
    ) -> None:
        """Send `message`, then `answer`'s reply to each of the worker's, until that is None.

        `seconds` is CPU time. After any exception the worker is gone.
        """
        self._watchdog.arm(self._pid, WALL_PER_CPU_SECOND * seconds, self._interrupt)
        reply: bytes | None = message
        try:
            with contextlib.suppress(OSError):
                frames.send(self._writer, str(seconds).encode())
            while reply is not None:
                try:
                    frames.send(self._writer, reply)
                    received = frames.receive(self._reader)
                except OSError:
                    break
                reply = answer(received)
        except BaseException:
            self.stop()
            raise
        finally:
            interrupted = self._watchdog.disarm()
        if reply is None and not interrupted:
            return
        code = self.stop()
        if interrupted or -code == getattr(signal, "SIGPROF", None):
            raise OutOfTime
        killed = -code in signal.valid_signals()
        raise Crashed(signal.strsignal(-code) if killed else f"exit code {code}")

    def stop(self) -> int:
        """End the worker, if there is one, and return its exit code."""
        pid, self._pid, status = self._pid, 0, b""
        if pid and self._mode == "fork":
            with contextlib.suppress(OSError):
                self._control.send(b"k")
                status = self._control.recv(4)
        if pid and not status:  # the worker is the server, or has brought it down
            return self._stop_server()
        self._release(self._worker_resources)
        return int.from_bytes(status, "big", signed=True)

    def close(self) -> None:
        self._stop_server()
        self._watchdog.close()

    def _start_server(self) -> None:
        keep = self._server_resources.enter_context
        self._root = keep(tempfile.TemporaryDirectory(prefix="hwgrader-"))
        paths = [str(Path(numpy.__file__).parents[1]), str(Path(__file__).parents[2])]
        settings = json.dumps(
            [self._mode, paths[::-1], [*paths, *site.getsitepackages()], self._memory_mb]
        )
        wanted = (*_LOADER_VARIABLES, "PATH") if sys.platform == "win32" else _LOADER_VARIABLES
        environment = {name: os.environ[name] for name in wanted if name in os.environ}
        with contextlib.ExitStack() as handed_over:
            stdin = stdout = subprocess.PIPE
            if self._mode == "fork":
                self._control, theirs = socket.socketpair()
                keep(self._control)
                stdin, stdout = handed_over.enter_context(theirs).fileno(), subprocess.DEVNULL
            self._server = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _BOOT, settings],
                stdin=stdin,
                stdout=stdout,
                stderr=subprocess.PIPE,
                cwd=self._root,
                env=environment | dict.fromkeys(_ONE_THREAD, "1"),
                start_new_session=True,  # Ctrl-C is for the grader, which then cleans up
            )
        keep(self._server)

    def _kill_server(self) -> None:
        assert self._server
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                self._server.kill()
            else:
                os.killpg(self._server.pid, signal.SIGKILL)

    def _stop_server(self) -> int:
        code = 0
        if self._server:
            self._kill_server()
            code = self._server.wait()
        self._server, self._pid = None, 0
        self._release(self._worker_resources)
        self._release(self._server_resources)
        return code

    @staticmethod
    def _release(resources: contextlib.ExitStack) -> None:
        # A pipe to a dead worker cannot be flushed, and a student can nest folders too
        # deeply to delete. Neither should stop the grading.
        with contextlib.suppress(OSError, RecursionError):
            resources.close()
