"""What a worker gives up before it runs student code. docs/sandbox.md has the whole policy."""

from __future__ import annotations

import contextlib
import io
import os
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any, NoReturn

OUTPUT_BYTES = 10 * 2**20
PACKAGE_FOLDERS = frozenset({"site-packages", "dist-packages"})

# Audit events, from https://docs.python.org/3/library/audit_events.html, by prefix.
_FORBIDDEN = {
    "start or signal processes": (
        *("subprocess.", "os.system", "os.exec", "os.fork", "os.spawn", "os.posix_spawn"),
        *("os.startfile", "os.kill", "pty.", "webbrowser.", "_posixsubprocess."),
    ),
    "use the network": ("socket.", "syslog."),
    "make links": ("os.link", "os.symlink"),
    "reach into the interpreter or the system": (
        *("ctypes.", "gc.get_", "resource.", "sqlite3.", "winreg.", "_winapi.", "fcntl."),
        "cpython.PyInterpreterState_New",
    ),
}
_LISTS = frozenset({"os.listdir", "os.scandir"})
_CHANGES = frozenset(
    f"os.{name}"
    for name in (
        *("chdir", "chflags", "chmod", "chown", "mkdir", "remove", "removexattr"),
        *("rename", "rmdir", "setxattr", "truncate", "utime"),
    )
)
# These modules reach files or processes from C, where no audit event is raised.
_UNAUDITED = frozenset(
    {"_dbm", "_gdbm", "_posixshmem", "_posixsubprocess", "_tkinter", "readline"}
    | {"_testcapi", "_testinternalcapi", "_xxsubinterpreters", "_interpreters"}
)
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND


class TooMuchOutput(BaseException):
    """Not an Exception, so that a student's `except Exception` does not swallow it."""


class Sink(io.RawIOBase):
    """Standard output that is counted and thrown away."""

    written = 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.written += len(data)
        if self.written > OUTPUT_BYTES:
            raise TooMuchOutput
        return len(data)

    def fileno(self) -> int:
        return 1


class _Inert(ModuleType):
    """A module in which every name exists and does nothing."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return lambda *args, **kwargs: None


def limit_resources(memory_mb: int) -> None:
    """Cap memory and the size of files, where the system can."""
    if sys.platform == "win32":
        return
    import resource

    limits = {resource.RLIMIT_FSIZE: OUTPUT_BYTES, resource.RLIMIT_CORE: 0}
    if sys.platform == "linux":
        with open("/proc/self/statm", "rb") as statm:
            in_use = int(statm.read().split()[0]) * resource.getpagesize()
        limits[resource.RLIMIT_AS] = in_use + memory_mb * 2**20
    for kind, limit in limits.items():
        with contextlib.suppress(ValueError):  # the limit in force is lower still
            resource.setrlimit(kind, (limit, limit))


def _refuse(action: str) -> NoReturn:
    raise PermissionError(f"a submission may not {action}")


def disarm_unaudited_calls() -> None:
    """Replace the functions that would slip past the audit hook."""
    os.mkfifo = os.mknod = lambda *args, **kwargs: _refuse("make special files")
    if sys.platform != "win32":
        import _posixsubprocess

        _posixsubprocess.fork_exec = lambda *args: _refuse("start or signal processes")
    # Editors add lines such as `from tkinter import N` unasked, and those should cost nothing.
    for name in ("readline", "tkinter", "turtle"):
        sys.modules[name] = _Inert(name)


def install_audit_hook(scratch: str, libraries: Sequence[str]) -> None:
    """Allow writing in `scratch`, and reading there and in `libraries`. Both are real paths."""

    def within(path: str, folder: str) -> bool:
        return (path + os.sep).startswith(folder + os.sep)

    def check_path(target: Any, reading: bool, listing: bool = False) -> None:
        if isinstance(target, int):  # a descriptor that is already open
            return
        name = os.fsdecode(target or ".")
        path = os.path.realpath(name)
        # A relative path may be resolved against a folder's descriptor, which the event does
        # not show. So it may not climb, and no folder outside the scratch can be opened.
        if os.path.isabs(name) or ".." not in name.replace("\\", "/").split("/"):
            if within(path, scratch):
                return
            for folder in libraries:
                if (
                    reading
                    and within(path, folder)
                    and PACKAGE_FOLDERS.isdisjoint(path[len(folder) :].split(os.sep))
                    and (listing or not os.path.isdir(path))
                ):
                    return
        _refuse(f"{'read' if reading else 'change'} files outside its own folder")

    harmless = set()

    def hook(event: str, args: tuple[Any, ...]) -> None:
        if event in harmless:
            return
        if event == "open":
            if args[0] != os.devnull:
                check_path(args[0], reading=not args[2] & _WRITING)
        elif event in _LISTS:
            check_path(args[0], reading=True, listing=True)
        elif event in _CHANGES:
            for target in args[: 2 if event == "os.rename" else 1]:
                check_path(target, reading=False)
        elif event == "import":
            if args[0] in _UNAUDITED:
                raise ImportError(f"a submission may not import {args[0]}")
        elif event == "builtins.input":
            raise EOFError("input() waits for a keyboard, and the grader has none")
        else:
            for action, prefixes in _FORBIDDEN.items():
                if event.startswith(prefixes):
                    _refuse(action)
            harmless.add(event)

    sys.addaudithook(hook)
