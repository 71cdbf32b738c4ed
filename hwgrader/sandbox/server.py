"""The fresh interpreter behind every worker. It has seen no test, solution or submission.

With a fork server it imports NumPy once and forks a worker for each file. Without one it
is started anew for each file, and becomes the worker itself.
"""

from __future__ import annotations

import contextlib
import gc
import io
import os
import signal
import site
import socket
import sys
import warnings

import numpy
import numpy.linalg
import numpy.random
import numpy.typing

from hwgrader.sandbox import confine, frames, landlock
from hwgrader.sandbox.channel import Channel
from hwgrader.sandbox.worker import serve


def main(mode: str, stdlib: list[str], hidden: list[str], memory_mb: int) -> None:
    """Serve the grader on standard input, from inside the folder that holds the scratches."""
    incoming, outgoing = os.dup(0), os.dup(1)
    libraries = _strip_down(stdlib, hidden, memory_mb)
    if mode == "fork":
        _fork_workers(socket.socket(fileno=incoming), libraries)
    else:
        _work(incoming, outgoing, libraries)


def _strip_down(stdlib: list[str], hidden: list[str], memory_mb: int) -> list[str]:
    """Leave only NumPy and the standard library within reach, and return their folders."""
    sys.path[:] = stdlib
    for name in [name for name in sys.modules if name.startswith("hwgrader")]:
        del sys.modules[name]
    sys.dont_write_bytecode = True
    site.setquit()  # students expect exit() to exist
    warnings.simplefilter("ignore")
    os.environ.clear()
    confine.disarm_unaudited_calls()

    libraries = [os.path.realpath(folder) for folder in (*numpy.__path__, *stdlib)]
    shared_objects = ["/lib", "/lib64", "/usr/lib", "/etc/ld.so.cache", f"{sys.base_prefix}/lib"]
    packages = [os.path.join(folder, name) for folder in stdlib for name in confine.PACKAGE_FOLDERS]
    readable = [*libraries, libraries[0] + ".libs", *shared_objects]
    confine.limit_resources(memory_mb)
    landlock.restrict(os.getcwd(), readable, hidden + packages)

    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(nowhere, standard)
    return libraries


def _work(incoming: int, outgoing: int, libraries: list[str]) -> None:
    try:
        with open(incoming, "rb") as reader, open(outgoing, "wb") as writer:
            scratch = os.path.realpath(os.fsdecode(frames.receive(reader)))
            os.chdir(scratch)
            sink = confine.Sink()
            sys.stdout = sys.stderr = io.TextIOWrapper(io.BufferedWriter(sink), "utf-8", "replace")
            confine.install_audit_hook(scratch, libraries)
            frames.send(writer, b"")
            serve(Channel(reader, writer, sink))
    finally:
        os._exit(1)  # no exit handler or thread of the student's gets to run


def _fork_workers(control: socket.socket, libraries: list[str]) -> None:
    """For each descriptor received: fork, send the pid, await a byte, kill, send the exit code."""
    gc.freeze()  # or a collection in the worker would copy every inherited page
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        (channel,) = descriptors
        pid = os.fork()
        if pid == 0:
            control.close()
            _work(channel, os.dup(channel), libraries)
        os.close(channel)
        with contextlib.suppress(OSError):  # if the grader has died, the worker must follow
            control.send(pid.to_bytes(4, "big"))
            control.recv(1)
        os.kill(pid, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        control.send(code.to_bytes(4, "big", signed=True))
