"""The grader's side: starting, asking and stopping one worker at a time."""

from __future__ import annotations

import contextlib
import errno
import os
import signal
import site
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from hwgrader.errors import GraderFault
from hwgrader.sandbox.channel import WROTE_A_FILE, Channel, Garbled
from hwgrader.sandbox.launch import Forker, Spawner
from hwgrader.sandbox.limits import FILE_BYTES, OUT_OF_CPU
from hwgrader.sandbox.packages import locate
from hwgrader.sandbox.scratch import Scratch
from hwgrader.sandbox.watchdog import Watchdog

WALL_PER_CPU_SECOND = 3
START_SECONDS = 300
# A full disk is a worker's own doing only if this much is free once its files are gone.
ROOM_BYTES, ROOM_FILES = 50 * 2**20, 100
# A worker of another grading process may fill the disk, until its request ends.
FULL_DISK_WAIT_SECONDS = 10.0
_HERE = Path(__file__).parent


class OutOfTime(Exception):
    """A request used up its CPU time or its waiting time."""


class Crashed(Exception):
    """The worker ended during a request, or had to be stopped. The message says why."""


class DiskFull(GraderFault):
    """The temporary folder is out of space, inodes or quota."""


def start_method() -> str:
    """Fork on Linux; elsewhere system libraries are not safe to use after a fork."""
    can_fork = sys.platform == "linux"
    return "fork" if can_fork and os.environ.get("HWGRADER_START") != "spawn" else "spawn"


class Sandbox:
    """Runs one confined worker after another, and exchanges bytes with it. It must be closed.

    A worker can import `packages` beside NumPy and the standard library, and cannot read `hidden`
    even if it lies among them. It runs `serve(channel)` from the file `worker`, whose `warm_up()`,
    if it has one, is called once before all forks.
    """

    def __init__(
        self,
        packages: Sequence[str] = (),
        memory_mb: float = 512,
        hidden: Iterable[str | Path] = (),
        worker: Path = _HERE / "worker.py",
    ) -> None:
        self.confinement = ""  # one line, known once a worker has started
        self._settings = {
            "packages": list(packages),
            "located": locate(packages),
            "memory": int(memory_mb * 2**20),
            "hidden": list(map(os.path.abspath, [*hidden, _HERE.parent, *site.getsitepackages()])),
            "worker": os.path.abspath(worker),
        }
        self._channel: Channel | None = None
        self._pid = 0
        self._resources = contextlib.ExitStack()
        self._has_server = False
        self._worker_wrote = False
        self._full_disk_wait = FULL_DISK_WAIT_SECONDS
        with contextlib.suppress(DiskFull):  # `start` waits for room, or raises it again
            self._open_server()
        self._watchdog = Watchdog()

    def start(self, files: Mapping[str, bytes]) -> None:
        """Replace the worker with a new one, whose working folder holds `files` and no more."""
        self.stop()
        deadline = time.monotonic() + self._full_disk_wait
        while True:
            try:
                self._start_or_reopen(files)
            except DiskFull:
                if time.monotonic() >= deadline:
                    self._full_disk_wait = 0  # or every remaining student would wait too
                    raise
                time.sleep(0.2)
            else:
                self._full_disk_wait = FULL_DISK_WAIT_SECONDS
                return

    def request(
        self, message: bytes, seconds: float, answer: Callable[[bytes], bytes | None]
    ) -> None:
        """Send `message`, then `answer`'s reply to each of the worker's, until that is None.

        `seconds` is CPU time. Raise OutOfTime or Crashed if the worker is at fault, and GraderFault
        if it may have failed for lack of disk space. After any exception the worker is gone.
        """
        channel, watchdog = self._channel, self._watchdog
        if channel is None:
            raise Crashed("no worker is running")
        watchdog.arm(self._pid, WALL_PER_CPU_SECOND * seconds, self._interrupt)
        reply: bytes | None = message
        broken = None
        try:
            while reply is not None:
                try:
                    channel.send(reply, seconds)
                    watchdog.answering = False
                    while (received := channel.receive()) == WROTE_A_FILE:
                        self._worker_wrote = True
                except OSError as error:
                    broken = error
                    break
                watchdog.answering = True
                reply = answer(received)
        except BaseException:
            watchdog.disarm()
            self.stop()
            raise
        interrupted = watchdog.disarm()
        if broken or interrupted:
            self._check_disk()  # it may have written without living to report it
            code = self.stop()
            if interrupted or code == OUT_OF_CPU:
                raise OutOfTime
            raise Crashed(str(broken) if isinstance(broken, Garbled) else _describe_exit(code))
        if self._worker_wrote:
            self._check_disk()

    def stop(self) -> int:
        """End the worker, if there is one, and return its exit code."""
        channel, self._channel = self._channel, None
        if channel is None:
            return 0
        with contextlib.closing(channel):
            code = self._launcher.stop()
        with contextlib.suppress(OSError):  # the next start will then take a new folder
            self._scratch.empty()
        return code

    def close(self) -> None:
        self._watchdog.close()
        self._close_server()

    def _open_server(self) -> None:
        """Start a new server in a new folder, without waiting for it."""
        self._close_server()
        try:
            self._scratch = Scratch()
            self._resources.callback(self._scratch.close)
            kind = Forker if start_method() == "fork" else Spawner
            settings = self._settings | {"scratch": self._scratch.path}
            self._launcher: Forker | Spawner = kind(settings, self._scratch)
            self._resources.callback(self._launcher.close)
        except OSError as error:
            self._close_server()
            raise _fault("the sandbox cannot be set up", error) from None
        self._has_server = True

    def _close_server(self) -> None:
        self._has_server = False
        self._resources.close()
        if self._channel:
            self._channel.close()
        self._channel = None

    def _start_or_reopen(self, files: Mapping[str, bytes]) -> None:
        if self._has_server:
            # If this fails, perhaps the server was killed, or the folder removed.
            with contextlib.suppress(OSError, GraderFault):
                return self._start(files)
        self._open_server()
        try:
            self._start(files)
        except OSError as error:
            self._close_server()
            raise _fault("the sandbox's folder cannot be used", error) from None

    def _start(self, files: Mapping[str, bytes]) -> None:
        self._channel = self._launcher.start()
        server = self._launcher.server
        self._watchdog.arm(server.process.pid, START_SECONDS, server.kill)
        try:
            pid, _, self.confinement = self._channel.receive().decode().partition(" ")
        except OSError:
            cause = server.error_output() or _describe_exit(self.stop())
            raise GraderFault(f"the sandbox did not start: {cause}") from None
        finally:
            self._watchdog.disarm()
        self._pid, self._worker_wrote = int(pid), False
        self._scratch.fill(files)

    def _check_disk(self) -> None:
        """If a file of the allowed size would not fit, stop the worker and raise for the cause."""
        with contextlib.suppress(OSError):
            return self._scratch.check_room(FILE_BYTES, 1)
        self.stop()  # this frees the worker's files, even those that it has deleted but kept open
        try:
            self._scratch.check_room(ROOM_BYTES, ROOM_FILES)
        except OSError as error:
            raise _fault("the sandbox's folder cannot be used", error) from None
        raise Crashed("it filled the disk with its files")

    def _interrupt(self) -> None:
        self._launcher.interrupt(self._pid)


def _fault(what: str, error: OSError) -> GraderFault:
    if error.errno not in (errno.ENOSPC, errno.EDQUOT):
        return GraderFault(f"{what}: {error}")
    return DiskFull(
        f"the temporary folder {tempfile.gettempdir()} is full ({error.strerror}): make room for"
        f" {ROOM_BYTES >> 20} MB and {ROOM_FILES} files, or set TMPDIR to another folder"
    )


def _describe_exit(code: int) -> str:
    if -code in signal.valid_signals():
        return signal.strsignal(-code) or f"signal {-code}"
    return f"exit code {code:#x}" if code > 0xFFFF else f"exit code {code}"  # as Windows lists them
