"""Restrict a worker to a list of system calls, with seccomp.

All others fail, those of future kernels included. The numbers are those of <asm/unistd.h>,
<linux/audit.h>, <linux/filter.h> and <linux/seccomp.h>.
"""

from __future__ import annotations

import ctypes
import errno
import os
import struct
import sys

from hwgrader.sandbox import linux

assert sys.platform == "linux"

# Each is name:number on x86-64:number on arm64, which lacks the older calls. The paragraphs are
# open files, paths, memory, threads, its own signals, time, facts, and what the fork server needs.
_ALLOWED = """
    read:0:63 write:1:64 readv:19:65 writev:20:66 pread64:17:67 pwrite64:18:68 lseek:8:62
    close:3:57 dup:32:23 dup2:33: dup3:292:24 pipe:22: pipe2:293:59 ftruncate:77:46 fsync:74:82
    fdatasync:75:83 sendfile:40:71

    stat:4: lstat:6: fstat:5:80 newfstatat:262:79 statx:332:291 access:21: faccessat:269:48
    readlink:89: readlinkat:267:78 getdents64:217:61 getcwd:79:17 chdir:80:49 fchdir:81:50
    umask:95:166 mkdir:83: mkdirat:258:34 rmdir:84: unlink:87: unlinkat:263:35 rename:82:
    renameat:264:38 renameat2:316:276

    brk:12:214 mmap:9:222 munmap:11:215 mremap:25:216 mprotect:10:226 madvise:28:233
    msync:26:227 mbind:237:235

    futex:202:98 set_robust_list:273:99 set_tid_address:218:96 rseq:334:293 sched_yield:24:124
    sched_getaffinity:204:123 getcpu:309:168 exit:60:93 exit_group:231:94

    rt_sigaction:13:134 rt_sigprocmask:14:135 rt_sigreturn:15:139 rt_sigpending:127:136
    rt_sigtimedwait:128:137 sigaltstack:131:132 restart_syscall:219:128 pause:34: alarm:37:
    setitimer:38:103 getitimer:36:102

    clock_gettime:228:113 clock_getres:229:114 clock_nanosleep:230:115 nanosleep:35:101
    gettimeofday:96:169 time:201: times:100:153 getrusage:98:165 poll:7: ppoll:271:73 select:23:
    pselect6:270:72

    getpid:39:172 getppid:110:173 gettid:186:178 getuid:102:174 geteuid:107:175 getgid:104:176
    getegid:108:177 getresuid:118:148 getresgid:120:150
    getrlimit:97:163 uname:63:160 sysinfo:99:179 getrandom:318:278

    wait4:61:260 recvmsg:47:212 seccomp:317:277
"""
_ALLOWED_IN_PART = """
    clone:56:220 kill:62:129 tgkill:234:131 open:2: openat:257:56 ioctl:16:29 fcntl:72:25
    prlimit64:302:261
"""
_ARCHITECTURES = {"x86_64": (1, 0xC000003E), "aarch64": (2, 0xC00000B7)}  # column, AUDIT_ARCH
_FIRST_RECENT_CALL = 424

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # offsets in struct seccomp_data
_CLONE_THREAD = 0x10000
_IOCTLS = (0x5401, 0x5413, 0x5421, 0x5450, 0x5451)  # TCGETS, TIOCGWINSZ, FIONBIO, FIO(N)CLEX
_FCNTLS = (0, 1, 2, 3, 4, 1030)  # F_DUPFD, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD_CLOEXEC


def _op(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)


_ALLOW, _KILL = _op(_RETURN, 0x7FFF0000), _op(_RETURN, 0x80000000)
_REFUSE, _UNKNOWN = (_op(_RETURN, 0x50000 | code) for code in (errno.EPERM, errno.ENOSYS))


def _when(value: int, then: bytes) -> bytes:
    return _op(_IF_EQUAL, value, 0, len(then) // 8) + then


def _only(argument: int, *values: int, mask: int = 0xFFFFFFFF) -> bytes:
    """Allow a call if the low half of this argument, under the mask, is one of the values."""
    load = _op(_LOAD, _ARGUMENTS + 8 * argument) + _op(_AND, mask)
    return load + b"".join(_when(value, _ALLOW) for value in values) + _REFUSE


class Filters:
    """Builds two BPF filters. A worker inherits the server's, and adds its own."""

    def __init__(self, machine: str) -> None:
        column, self._architecture = _ARCHITECTURES[machine]
        rows = [entry.split(":") for entry in (_ALLOWED + _ALLOWED_IN_PART).split()]
        self.numbers = {row[0]: int(row[column]) for row in rows if row[column]}

    def for_server(self) -> bytes:
        # Before Linux 6.2, Landlock lets a file be truncated by opening it without writing.
        modes = (0, 1, 2, os.O_WRONLY | os.O_TRUNC, os.O_RDWR | os.O_TRUNC)
        no_new_limit = _op(_LOAD, _ARGUMENTS + 8 * 2 + 4) + _when(0, _only(2, 0)) + _REFUSE
        rules = dict.fromkeys(self.numbers, _ALLOW) | {
            "open": _only(1, *modes, mask=3 | os.O_TRUNC),
            "openat": _only(2, *modes, mask=3 | os.O_TRUNC),
            "ioctl": _only(1, *_IOCTLS),
            "fcntl": _only(1, *_FCNTLS),
            "prlimit64": no_new_limit,
        }
        # Told that a recent call such as clone3 does not exist, libc falls back on an older one.
        otherwise = _op(_IF_AT_LEAST, _FIRST_RECENT_CALL, 0, 1) + _UNKNOWN + _REFUSE
        native = _op(_LOAD, _ARCHITECTURE) + _op(_IF_EQUAL, self._architecture, 1, 0) + _KILL
        return native + self._program(rules) + otherwise

    def for_worker(self, pid: int) -> bytes:
        """Return the filter that allows threads but no processes, and signals only to `pid`."""
        threads, itself = _only(0, _CLONE_THREAD, mask=_CLONE_THREAD), _only(0, pid)
        return self._program({"clone": threads, "kill": itself, "tgkill": itself}) + _ALLOW

    def _program(self, rules: dict[str, bytes]) -> bytes:
        known = [_when(self.numbers[name], rules[name]) for name in rules if name in self.numbers]
        return _op(_LOAD, _NUMBER) + b"".join(known)

    def load(self, program: bytes) -> None:
        address = ctypes.cast(program, ctypes.c_void_p).value  # type: ignore[arg-type]
        set_mode_filter = all_threads = 1
        header = struct.pack("HP", len(program) // 8, address)
        linux.syscall(self.numbers["seccomp"], set_mode_filter, all_threads, header)


def restrict() -> Filters | None:
    """Load the server's filter, if this machine can."""
    machine = os.uname().machine
    if machine not in _ARCHITECTURES or sys.maxsize < 2**32:
        return None
    filters = Filters(machine)
    try:
        filters.load(filters.for_server())
    except OSError:  # a kernel built without it, or an emulator
        return None
    return filters
