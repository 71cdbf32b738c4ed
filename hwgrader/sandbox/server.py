"""The new interpreter that workers start from. It holds no test, solution or submission.

As a fork server it imports and confines itself once, and forks each worker. Otherwise it is
started anew each time, and becomes the worker itself.
"""

from __future__ import annotations

import contextlib
import gc
import importlib.util
import io
import json
import os
import signal
import site
import socket
import sys
import warnings
from types import ModuleType
from typing import Any, NoReturn

from hwgrader.errors import GraderFault
from hwgrader.sandbox import confine
from hwgrader.sandbox.channel import WROTE_A_FILE, Channel
from hwgrader.sandbox.libraries import Libraries, preload
from hwgrader.sandbox.limits import Limits

if sys.platform == "linux":
    from hwgrader.sandbox import landlock, linux, seccomp

# NumPy loads these on first use. A fork server does it once for all.
_OFTEN_USED = ("numpy.fft", "numpy.ma", "numpy.polynomial", "numpy.typing", "dataclasses")


def main() -> None:
    """Serve the grader on standard input. Until a worker is ready, errors go to standard error."""
    settings = json.loads(os.environ["HWGRADER_SETTINGS"])
    incoming, outgoing = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    os.close(nowhere)
    try:
        if sys.platform == "linux" and settings["fork"]:
            control = socket.socket(fileno=incoming)  # while sockets can still be asked about
            Server(settings).fork_workers(control)
        else:
            Server(settings).become_worker(incoming, outgoing)
    except GraderFault as fault:
        sys.exit(str(fault))


class Server:
    """Creating one imports the packages and confines this process."""

    def __init__(self, settings: dict[str, Any]) -> None:
        warnings.simplefilter("ignore")
        libraries = Libraries(settings["located"], settings["hidden"])
        sys.meta_path.append(libraries)
        self._worker = _load(settings)
        _clear_grader_state(settings["variables"])

        os.chdir(settings["scratch"])
        scratch = os.environ["TMPDIR"] = os.path.realpath(os.getcwd())
        self._discarded = confine.DiscardedOutput()
        self._output = io.TextIOWrapper(io.BufferedWriter(self._discarded), "utf-8", "replace")
        self._wrote = self._reported_write = False
        self._hook = confine.audit_hook(scratch, libraries, self._note_write)
        self._limits = Limits(settings["memory"])
        self._filters: Any = None  # seccomp.Filters, on Linux
        self._confinement = self._restrict(scratch, libraries)
        confine.block_unaudited_calls()

    def _restrict(self, scratch: str, libraries: Libraries) -> str:
        """Apply the kernel's restrictions, and return a line that names those in force."""
        if sys.platform == "linux":
            was_root = os.geteuid() == 0
            linux.lock_privileges()
            if has_landlock := landlock.version() > 0:
                landlock.restrict(scratch, libraries.readable, libraries.hidden)
                landlock.verify([scratch, os.__file__, *libraries.python])
            dropped = was_root and linux.drop_root(scratch, libraries.python)
            self._filters = seccomp.restrict()
            layers = {"Landlock": has_landlock, "seccomp": self._filters}
            line = " + ".join(["audit hook", *(name for name in layers if layers[name])])
            if was_root:
                line += ", as the user nobody" if dropped else ", as root"
            missing = " or ".join(name for name in layers if not layers[name])
            return f"{line} (this machine has no {missing})" if missing else line
        elif sys.platform == "win32":
            return "audit hook + job object (no kernel wall around files or the network)"
        else:
            return "audit hook (no kernel wall)"

    def become_worker(self, incoming: int, outgoing: int) -> NoReturn:
        try:
            if self._filters:
                self._filters.load(self._filters.for_worker(os.getpid()))
            self._channel = Channel(incoming, outgoing, self._begin_request, self._before_send)
            os.dup2(1, 2)
            sys.stdout = sys.stderr = self._output
            sys.addaudithook(self._hook)
            self._channel.send(f"{os.getpid()} {self._confinement}".encode())
            self._worker.serve(self._channel)
        except BaseException as error:
            os.write(2, repr(error).encode())
        finally:
            os._exit(1)  # no exit handler or thread of the student's gets to run

    def _begin_request(self, seconds: float) -> None:
        self._limits.allow(seconds)
        self._discarded.written = 0

    def _note_write(self) -> None:
        self._wrote = True

    def _before_send(self) -> None:
        self._limits.check()
        if self._wrote and not self._reported_write:
            self._reported_write = True
            self._channel.send(WROTE_A_FILE)

    def fork_workers(self, control: socket.socket) -> None:
        """For each pair of pipes received: fork, await a byte, kill, send the exit code."""
        descriptor = control.fileno()
        gc.freeze()  # or a collection in the worker would copy every inherited page
        while pipes := socket.recv_fds(control, 1, 2)[1]:
            pid = os.fork()
            if pid == 0:
                control.close()
                self.become_worker(*pipes)
            for pipe in pipes:
                os.close(pipe)
            with contextlib.suppress(OSError):  # if the grader has died, the worker must follow
                os.read(descriptor, 1)
            os.kill(pid, signal.SIGKILL)
            code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            os.write(descriptor, code.to_bytes(4, "big", signed=True))


def _load(settings: dict[str, Any]) -> ModuleType:
    """Import all that should cost a student neither time nor memory, and return the worker."""
    try:
        optional = _OFTEN_USED if settings["fork"] else ()
        for name in ("numpy.linalg", "numpy.random", *optional):
            importlib.import_module(name)
        preload(settings["packages"])
    except Exception as error:
        raise GraderFault(f"a package cannot be imported in it: {error!r}") from None
    spec = importlib.util.spec_from_file_location("hwgrader.sandbox.worker", settings["worker"])
    assert spec and spec.loader
    worker = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(worker)
    if settings["fork"] and hasattr(worker, "warm_up"):
        worker.warm_up()
    return worker


def _clear_grader_state(variables: list[str]) -> None:
    """Remove the grader's modules, and all environment variables but these."""
    for name in [name for name in sys.modules if name.partition(".")[0] == "hwgrader"]:
        del sys.modules[name]
    for name in os.environ.keys() - variables:
        del os.environ[name]
    if "tempfile" in sys.modules:  # it may have settled on a folder that is now out of reach
        vars(sys.modules["tempfile"])["tempdir"] = None
    sys.dont_write_bytecode = True
    site.setquit()  # students expect exit() to exist
