"""The one folder in which a worker may write. It is emptied between workers."""

from __future__ import annotations

import contextlib
import errno
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from typing import Any

from hwgrader.sandbox import janitor

# What a virtual environment's python.exe starts is another process, with another pid.
PYTHON: str = vars(sys)["_base_executable"] if sys.platform == "win32" else sys.executable
# Ctrl-C and a closed terminal are for the grader alone.
DETACHED: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    DETACHED = {"creationflags": subprocess.DETACHED_PROCESS}


class Scratch:
    """A new temporary folder, and the janitor process that will delete it."""

    def __init__(self) -> None:
        # The inner folder may be given to another user. The outer one keeps that user from
        # replacing it, and its other processes from learning its name.
        self._outer = os.path.realpath(tempfile.mkdtemp(prefix="hwgrader-"))
        try:
            self.path = tempfile.mkdtemp(dir=self._outer)
        except OSError:
            os.rmdir(self._outer)
            raise
        os.chmod(self._outer, 0o711)
        self._janitor = subprocess.Popen(
            [PYTHON, "-I", "-S", janitor.__file__, self._outer],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=sys.base_prefix,
            **DETACHED,
        )

    def kill_on_exit(self, pid: int) -> None:
        """Have the janitor kill this process group when the grader exits. 0 is none."""
        assert self._janitor.stdin
        self._janitor.stdin.write(b"%d\n" % pid)

    def fill(self, files: Mapping[str, bytes]) -> None:
        """Make `files` all that the folder holds."""
        self.empty()
        for name, content in files.items():
            if folder := os.path.dirname(name):
                os.makedirs(os.path.join(self.path, folder), exist_ok=True)
            with open(os.path.join(self.path, name), "xb") as file:
                file.write(content)
        if sys.platform == "linux" and (owner := os.stat(self.path)).st_uid != os.geteuid():
            for folder, folders, names in os.walk(self.path):
                for name in folders + names:
                    os.chown(os.path.join(folder, name), owner.st_uid, owner.st_gid)

    def check_room(self, size: int, files: int) -> None:
        """Raise OSError unless `size` more bytes, in `files` new files, would fit."""
        # Root can write into reserved blocks, which a worker that is not root cannot.
        if shutil.disk_usage(self._outer).free < size:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        # Only a real write shows a quota, or a lack of inodes.
        with contextlib.ExitStack() as probes:
            for _ in range(files):
                probe = probes.enter_context(tempfile.TemporaryFile(dir=self._outer))
                probe.write(bytes(size // files))
                probe.flush()

    def empty(self) -> None:
        janitor.empty(self.path)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._janitor.communicate(b"0\n\n")
        if self._janitor.wait():  # somebody has killed it
            janitor.remove(self._outer)
