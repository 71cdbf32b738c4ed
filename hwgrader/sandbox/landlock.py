"""A second wall on Linux 5.13 and later, which the kernel enforces and Python cannot undo.

The numbers are those of <linux/landlock.h>.
"""

from __future__ import annotations

import ctypes
import os
import struct
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PR_SET_NO_NEW_PRIVS = 38
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_DEVICES = 1 << 6 | 1 << 11


def _syscall(*args: int | bytes | None) -> int:
    words = [ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in args]
    return ctypes.CDLL(None).syscall(*words)


def version() -> int:
    """Return the kernel's Landlock version, or 0 if it has none."""
    return max(0, _syscall(_CREATE_RULESET, None, 0, 1)) if sys.platform == "linux" else 0


def _without(path: Path, hidden: set[Path]) -> Iterator[Path]:
    """Cover `path` with subtrees that avoid `hidden`: a rule can only allow, never deny."""
    if path.is_dir() and any(path in folder.parents for folder in hidden):
        for child in path.iterdir():
            if not child.is_symlink():
                yield from _without(child, hidden)
    elif path not in hidden and path.exists():
        yield path


def restrict(writable: str, readable: Iterable[str], hidden: Iterable[str]) -> None:
    """Confine this process and its children to these paths, with no programs and no TCP."""
    abi = version()
    if sys.platform != "linux" or not abi:
        return
    files = (1 << {1: 13, 2: 14}.get(abi, 15)) - 1
    tcp, signals = 3 * (abi >= 4), 3 * (abi >= 6)
    ruleset = _syscall(_CREATE_RULESET, struct.pack("QQQ", files, tcp, signals), 24, 0)

    rules = {
        Path(writable): files & ~(_EXECUTE | _MAKE_DEVICES),
        Path(os.devnull): _READ_FILE | _WRITE_FILE,
    }
    secrets = {Path(folder).resolve() for folder in hidden}
    for root in readable:
        for path in _without(Path(root).resolve(), secrets):
            rules[path] = _READ_FILE | _READ_DIR * path.is_dir()
    for path, rights in rules.items():
        descriptor = os.open(path, os.O_PATH)
        _syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)
        os.close(descriptor)

    ctypes.CDLL(None).prctl(*map(ctypes.c_long, (_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)))
    if _syscall(_RESTRICT_SELF, ruleset, 0):
        raise OSError("the kernel offers Landlock but refused the rules")
    os.close(ruleset)
