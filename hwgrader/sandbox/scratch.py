"""The one folder in which a worker may write. It is emptied between workers."""

from __future__ import annotations

import contextlib
import os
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
    def __init__(self) -> None:
        # The inner folder may be given to another user. The outer one keeps that user from
        # replacing it, and its other processes from learning its name.
        self._outer = os.path.realpath(tempfile.mkdtemp(prefix="hwgrader-"))
        self.path = tempfile.mkdtemp(dir=self._outer)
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

    def used_by(self, pid: int) -> None:
        """Name the process group that must die with the grader, or 0 for none."""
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

    def empty(self) -> None:
        janitor.empty(self.path)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._janitor.communicate(b"0\n\n")
        if self._janitor.wait():  # somebody has killed it
            janitor.remove(self._outer)
