"""The two ways to start a worker: fork one server, or start a new interpreter each time."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from typing import Any

from hwgrader.sandbox import janitor
from hwgrader.sandbox.channel import Channel
from hwgrader.sandbox.scratch import DETACHED, PYTHON, Scratch

# An empty module stands in for hwgrader, whose own __init__.py could bring the tests' code along.
_BOOT = """
import sys
del sys.path[0]
sys.modules["hwgrader"] = package = type(sys)("hwgrader")
package.__path__ = [sys.argv.pop()]
from hwgrader.sandbox.server import main
main()
"""
# Needed to load Python and NumPy. The server removes them before any student code runs.
_LOADER_VARIABLES = ["LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "SYSTEMROOT"]
if sys.platform == "win32":
    _LOADER_VARIABLES += ["PATH", "USERPROFILE"]
_VARIABLES = {
    **dict.fromkeys(["MKL_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),
    "JOBLIB_MULTIPROCESSING": "0",  # scikit-learn's n_jobs must do without processes
    "MALLOC_ARENA_MAX": "1",  # or each thread would reserve 64 MB of the student's memory
    "PYTHONHASHSEED": "0",  # a set has the same order on every run
    "PYTHONUTF8": "1",  # and a file the same encoding on every system
}


class _Server:
    """A running server.py."""

    def __init__(self, settings: dict[str, Any], stdin: int, stdout: int) -> None:
        loader = {name: os.environ[name] for name in _LOADER_VARIABLES if name in os.environ}
        encoded = json.dumps(settings | {"variables": list(_VARIABLES)})
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [PYTHON, "-S", "-c", _BOOT, os.path.dirname(os.path.dirname(__file__))],
            stdin=stdin,
            stdout=stdout,
            stderr=self._errors,
            cwd=sys.base_prefix,
            env=loader | _VARIABLES | {"HWGRADER_SETTINGS": encoded},
            **DETACHED,
        )

    def kill(self) -> None:
        if self.process.returncode is None:  # once it has been reaped, its pid may be reused
            janitor.kill(self.process.pid)

    def error_output(self) -> str:
        """Return what the server wrote to standard error, such as why it failed to start."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(1)  # it may be in the middle of saying why
        self._errors.seek(0)
        return self._errors.read().decode(errors="replace").strip()

    def end(self) -> int:
        self.kill()
        return self.process.wait()

    def close(self) -> int:
        self._errors.close()
        return self.end()


class Forker:
    """Workers are forks of a server that has imported everything."""

    def __init__(self, settings: dict[str, Any], scratch: Scratch) -> None:
        self._control, theirs = socket.socketpair()
        try:
            self.server = _Server(settings | {"fork": True}, theirs.fileno(), subprocess.DEVNULL)
        except OSError:
            self._control.close()
            raise
        finally:
            theirs.close()
        scratch.kill_on_exit(self.server.process.pid)

    def start(self) -> Channel:
        (their_input, output), (incoming, their_output) = os.pipe(), os.pipe()
        with contextlib.suppress(OSError):  # a dead server is noticed on the channel
            socket.send_fds(self._control, [b"w"], [their_input, their_output])
        os.close(their_input)
        os.close(their_output)
        return Channel(incoming, output)

    def interrupt(self, pid: int) -> None:
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGKILL)

    def stop(self) -> int:
        """End the worker, and return its exit code."""
        with contextlib.suppress(OSError):
            self._control.send(b"k")
            if status := self._control.recv(4):
                return int.from_bytes(status, "big", signed=True)
        return self.server.end()

    def close(self) -> None:
        self._control.close()
        self.server.close()


class Spawner:
    """Each worker is a new interpreter. The next one is started ahead of time."""

    def __init__(self, settings: dict[str, Any], scratch: Scratch) -> None:
        self._settings, self._scratch = settings | {"fork": False}, scratch
        self._next = self._spawn()
        self.server = self._next[0]

    def _spawn(self) -> tuple[_Server, Channel]:
        (their_input, output), (incoming, their_output) = os.pipe(), os.pipe()
        try:
            return _Server(self._settings, their_input, their_output), Channel(incoming, output)
        except OSError:
            os.close(incoming)
            os.close(output)
            raise
        finally:
            os.close(their_input)
            os.close(their_output)

    def start(self) -> Channel:
        self._scratch.kill_on_exit(self._next[0].process.pid)
        (self.server, channel), self._next = self._next, self._spawn()
        return channel

    def interrupt(self, pid: int) -> None:
        self.server.kill()

    def stop(self) -> int:
        """End the worker, and return its exit code."""
        self.server.kill()
        with contextlib.suppress(OSError):  # a dead janitor is noticed at the next start
            self._scratch.kill_on_exit(0)
        return self.server.close()

    def close(self) -> None:
        self.server.close()
        for resource in self._next:
            resource.close()
