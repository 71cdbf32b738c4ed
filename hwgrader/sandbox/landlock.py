"""Restrict access to files with Landlock, on Linux 5.13 and later.

The numbers are those of <linux/landlock.h>.
"""

from __future__ import annotations

import os
import struct
import sys
from collections.abc import Collection, Iterable, Iterator

from hwgrader.errors import GraderFault
from hwgrader.sandbox import linux

assert sys.platform == "linux"

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_DEVICES = 1 << 6 | 1 << 11
_BIND_AND_CONNECT_TCP = _SCOPE_SOCKETS_AND_SIGNALS = 1 | 2


def version() -> int:
    """Return the kernel's Landlock version, or 0 if it has none."""
    try:
        return linux.syscall(_CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def _read_rules(path: str, hidden: Collection[str]) -> Iterator[tuple[str, int]]:
    """Yield (path, rights) for all under `path` but `hidden`. A rule can allow, never deny."""
    if any(secret.startswith(path + os.sep) for secret in hidden):
        yield path, _READ_DIR  # importing needs the list of names
        for child in os.scandir(path):
            if not child.is_symlink() and child.path not in hidden:
                yield from _read_rules(child.path, hidden)
    elif os.path.isdir(path):
        yield path, _READ_FILE | _READ_DIR
    else:
        yield path, _READ_FILE


def restrict(scratch: str, readable: Iterable[str], hidden: Collection[str]) -> None:
    """Confine this process and its children to these real paths, with no programs and no TCP."""
    abi = version()
    files = (1 << {1: 13, 2: 14}.get(abi, 15)) - 1  # every right that this version knows
    tcp = _BIND_AND_CONNECT_TCP if abi >= 4 else 0
    signals = _SCOPE_SOCKETS_AND_SIGNALS if abi >= 6 else 0
    rules = dict(rule for root in readable for rule in _read_rules(root, hidden))
    rules |= {scratch: files & ~(_EXECUTE | _MAKE_DEVICES), os.devnull: _READ_FILE | _WRITE_FILE}
    step = "to make a set of rules"
    try:
        ruleset = linux.syscall(_CREATE_RULESET, struct.pack("QQQ", files, tcp, signals), 24, 0)
        for path, rights in rules.items():
            step = f"the rule for {path}"
            descriptor = os.open(path, os.O_PATH)
            linux.syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)
            os.close(descriptor)
        step = "to enforce its rules"
        linux.syscall(_RESTRICT_SELF, ruleset, 0)
    except OSError as error:
        raise _fault(f"refused {step} ({error.strerror})") from None
    os.close(ruleset)


def verify(paths: Iterable[str]) -> None:
    """Open what the rules allow, since some file systems accept a rule and never match it."""
    for path in paths:
        try:
            os.close(os.open(path, os.O_RDONLY))
        except PermissionError:
            raise _fault(f"does not let {path} be read, although a rule allows it") from None


def _fault(what: str) -> GraderFault:
    return GraderFault(
        f"Landlock, the kernel's wall around files, {what}. It may not work on a shared or network"
        " drive, such as /mnt/c under WSL: keep Python, its packages and TMPDIR on a Linux disk."
    )
