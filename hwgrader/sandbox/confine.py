"""The audit hook that confines a worker on every system. docs/sandbox.md has the policy."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable, Iterable
from types import FrameType
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from hwgrader.sandbox.libraries import Libraries

OUTPUT_BYTES = 10 * 2**20

# Audit events, from https://docs.python.org/3/library/audit_events.html, by prefix.
_FORBIDDEN = {
    "start or signal processes": (
        *("subprocess.", "os.system", "os.exec", "os.fork", "os.spawn", "os.posix_spawn"),
        *("os.startfile", "os.kill", "pty.", "webbrowser.", "_posixsubprocess."),
    ),
    "use the network": ("socket.", "syslog."),
    "make links": ("os.link", "os.symlink"),
    "change the permissions, owner or times of files": (
        *("os.chflags", "os.chmod", "os.chown", "os.removexattr", "os.setxattr", "os.utime"),
    ),
    "reach into the interpreter or the system": (
        *("ctypes.", "gc.get_", "resource.", "sqlite3.", "winreg.", "_winapi.", "fcntl."),
        "cpython.PyInterpreterState_New",
    ),
}
_LISTS = frozenset({"os.listdir", "os.scandir"})
_CHANGES = frozenset({"os.chdir", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.truncate"})
# These modules reach files or processes from C, where no audit event is raised.
_UNAUDITED = frozenset(
    {"_dbm", "_gdbm", "_posixshmem", "_posixsubprocess", "_tkinter", "readline"}
    | {"_testcapi", "_testinternalcapi", "_xxsubinterpreters", "_interpreters"}
)
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND


class TooMuchOutput(BaseException):
    """A request printed too much. A student's `except Exception` does not catch this."""


class DiscardedOutput(io.RawIOBase):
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


def _refuse(action: str) -> NoReturn:
    raise PermissionError(f"a submission may not {action}")


def block_unaudited_calls() -> None:
    """Replace the forbidden functions that raise no audit event with ones that refuse."""
    for name in ("mkfifo", "mknod"):
        setattr(os, name, lambda *args, **kwargs: _refuse("make special files"))
    if sys.platform != "win32":
        import _posixsubprocess

        _posixsubprocess.fork_exec = lambda *args: _refuse("start or signal processes")


def _canonical(path: str) -> str:
    """One spelling for a path, whatever links, short names or letter case it was given with."""
    return os.path.normcase(os.path.realpath(path))


def _depth(path: str, folders: Iterable[str]) -> int:
    """The length of the innermost of the folders that is or holds `path`, or 0."""
    inside = path + os.sep
    return max((len(each) for each in folders if inside.startswith(each + os.sep)), default=0)


def audit_hook(
    scratch: str, libraries: Libraries, on_write: Callable[[], None]
) -> Callable[[str, tuple[Any, ...]], None]:
    """Make a hook that allows writing in `scratch`, and reading there and in the libraries.

    It calls `on_write` before each change to `scratch`.
    """
    writable = [_canonical(scratch)]
    readable, hidden, packages = (
        [*map(_canonical, paths)]
        for paths in (libraries.readable, libraries.hidden, libraries.packages)
    )

    def check_path(target: Any, reading: bool, listing: bool = False) -> None:
        if isinstance(target, int):  # a descriptor that is already open
            return
        name = os.fsdecode(target or ".")
        path = _canonical(name)
        # A relative path may be resolved against a folder's descriptor, which the event does
        # not show. So it may not hold `..`, and no outside folder can be opened.
        if os.path.isabs(name) or ".." not in name.replace("\\", "/").split("/"):
            if _depth(path, writable):
                if not reading:
                    on_write()
                return
            in_library = _depth(path, readable) > _depth(path, hidden)
            if reading and in_library and (listing or not os.path.isdir(name)):
                return
        _refuse(f"{'read' if reading else 'change'} files outside its own folder")

    def called_by_allowed_package() -> bool:
        """Whether a package is using ctypes, as scikit-learn does to limit its threads."""
        frame: FrameType | None = sys._getframe(2)
        while frame and frame.f_globals.get("__package__") == "ctypes":
            frame = frame.f_back
        if frame is None or str(frame.f_globals.get("__name__")).startswith("numpy.ctypeslib"):
            return False
        return bool(_depth(_canonical(frame.f_code.co_filename), packages))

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
                raise ImportError(f"a submission may not import {args[0]}", name=args[0])
        elif event == "builtins.input":
            raise EOFError("input() waits for a keyboard, and the grader has none")
        elif not (event.startswith("ctypes.") and called_by_allowed_package()):
            for action, prefixes in _FORBIDDEN.items():
                if event.startswith(prefixes):
                    _refuse(action)
            harmless.add(event)

    return hook
