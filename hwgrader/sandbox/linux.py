"""Raw system calls, and giving up root."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Iterable

assert sys.platform == "linux"

NOBODY = 65534
_PR_SET_DUMPABLE, _PR_SET_NO_NEW_PRIVS = 4, 38
_LIBC = ctypes.CDLL(None, use_errno=True)


def syscall(*args: int | bytes | None) -> int:
    result = _LIBC.syscall(*[ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in args])
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def lock_privileges() -> None:
    """Set no_new_privs, which Landlock and seccomp require, and forbid debuggers to attach."""
    for option, value in ((_PR_SET_NO_NEW_PRIVS, 1), (_PR_SET_DUMPABLE, 0)):
        _LIBC.prctl(*map(ctypes.c_long, (option, value, 0, 0, 0)))


def _can_read(path: str) -> bool:
    return os.access(path, os.R_OK | os.X_OK if os.path.isdir(path) else os.R_OK)


def drop_root(scratch: str, needed: Iterable[str]) -> bool:
    """Become the user nobody, owning `scratch`, unless that user could not read `needed`."""
    try:
        os.setgroups([])
        os.setresgid(NOBODY, -1, -1)
        os.setresuid(NOBODY, -1, -1)  # only the real ids, which are those that access() tries
        if os.access(scratch, os.F_OK) and all(map(_can_read, needed)):
            os.chown(scratch, NOBODY, NOBODY)
            os.setresgid(NOBODY, NOBODY, NOBODY)
            os.setresuid(NOBODY, NOBODY, NOBODY)
            return True
    except OSError:  # a container that has no other user, or may not change to one
        pass
    os.setresuid(os.geteuid(), -1, -1)
    os.setresgid(os.getegid(), -1, -1)
    return False
