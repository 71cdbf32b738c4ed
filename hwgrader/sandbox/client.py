"""The grader's side: starting, asking and stopping one worker at a time."""

from __future__ import annotations

import contextlib
import os
import signal
import site
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from hwgrader.errors import GraderFault
from hwgrader.sandbox.channel import Channel, Garbled
from hwgrader.sandbox.launch import Forker, Spawner
from hwgrader.sandbox.limits import OUT_OF_CPU
from hwgrader.sandbox.packages import locate
from hwgrader.sandbox.scratch import Scratch
from hwgrader.sandbox.watchdog import Watchdog

WALL_PER_CPU_SECOND = 3
START_SECONDS = 300
_HERE = Path(__file__).parent


class OutOfTime(Exception):
    pass


class Crashed(Exception):
    pass


def start_method() -> str:
    """Fork on Linux; elsewhere system libraries are not safe to use after a fork."""
    can_fork = sys.platform == "linux"
    return "fork" if can_fork and os.environ.get("HWGRADER_START") != "spawn" else "spawn"


class Sandbox:
    """Runs one confined worker after another, and passes bytes to and fro. It must be closed.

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
        self._open()
        self._watchdog = Watchdog()

    def start(self, files: Mapping[str, bytes]) -> None:
        """Replace the worker with a new one, whose working folder holds `files` and no more."""
        self.stop()
        try:
            self._start(files)
        except (OSError, GraderFault):  # perhaps the server was killed, or the folder removed
            self._open()
            try:
                self._start(files)
            except OSError as error:
                raise GraderFault(f"the sandbox's folder cannot be used: {error}") from None

    def request(
        self, message: bytes, seconds: float, answer: Callable[[bytes], bytes | None]
    ) -> None:
        """Send `message`, then `answer`'s reply to each of the worker's, until that is None.

        `seconds` is CPU time. After any exception the worker is gone.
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
                    received = channel.receive()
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
            code = self.stop()
            if interrupted or code == OUT_OF_CPU:
                raise OutOfTime
            raise Crashed(str(broken) if isinstance(broken, Garbled) else _ending(code))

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
        self._shut()

    def _open(self) -> None:
        """Start a new server in a new folder, without waiting for it."""
        self._shut()
        try:
            self._scratch = Scratch()
            self._resources.callback(self._scratch.close)
            kind = Forker if start_method() == "fork" else Spawner
            settings = self._settings | {"scratch": self._scratch.path}
            self._launcher: Forker | Spawner = kind(settings, self._scratch)
            self._resources.callback(self._launcher.close)
        except OSError as error:
            self._shut()
            raise GraderFault(f"the sandbox cannot be set up: {error}") from None

    def _shut(self) -> None:
        self._resources.close()
        if self._channel:
            self._channel.close()
        self._channel = None

    def _start(self, files: Mapping[str, bytes]) -> None:
        self._channel = self._launcher.start()
        server = self._launcher.server
        self._watchdog.arm(server.process.pid, START_SECONDS, server.kill)
        try:
            pid, _, self.confinement = self._channel.receive().decode().partition(" ")
        except OSError:
            cause = server.last_words() or _ending(self.stop())
            raise GraderFault(f"the sandbox did not start: {cause}") from None
        finally:
            self._watchdog.disarm()
        self._pid = int(pid)
        self._scratch.fill(files)

    def _interrupt(self) -> None:
        self._launcher.interrupt(self._pid)


def _ending(code: int) -> str:
    if -code in signal.valid_signals():
        return signal.strsignal(-code) or f"signal {-code}"
    return f"exit code {code:#x}" if code > 0xFFFF else f"exit code {code}"  # as Windows lists them
