"""A process that kills the worker and deletes its folder when the grader exits or is killed.

It is run as a script, with the folder to remove. Each line of its input replaces the process
that it is to kill, 0 being none. It acts on an empty line, or when the input ends.
"""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import time


def kill(pid: int) -> None:
    """Kill a process that leads its own group, and all that it has forked."""
    with contextlib.suppress(OSError):  # it has ended already
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


def empty(folder: str) -> None:
    """Delete all that a folder holds.

    A student can lock folders, and nest them more deeply than shutil.rmtree or any path can
    follow. So each is unlocked, and moved up to the top before it is entered.
    """
    pending = [folder]
    while pending:
        current = pending.pop()
        for entry in list(os.scandir(current)):
            if entry.is_dir(follow_symlinks=False):
                os.chmod(entry, 0o700)
                pending.append(os.path.join(folder, os.urandom(8).hex()))
                os.rename(entry, pending[-1])
            else:
                if sys.platform == "win32":  # where a read-only file cannot be deleted
                    os.chmod(entry, 0o600)
                os.unlink(entry)
        if current != folder:
            os.rmdir(current)


def remove(folder: str) -> None:
    """Delete a folder, waiting a while for a dying process or a virus scanner to let go."""
    for _ in range(100):
        with contextlib.suppress(OSError):
            empty(folder)
            os.rmdir(folder)
        if not os.path.exists(folder):
            return
        time.sleep(0.05)


def main(folder: str) -> None:
    for name in ("SIGHUP", "SIGINT", "SIGTERM"):  # such as a logout sends to every process
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    pid = 0
    while line := sys.stdin.readline().strip():
        pid = int(line)
    if pid:
        kill(pid)
    remove(folder)


if __name__ == "__main__":
    main(sys.argv[1])
