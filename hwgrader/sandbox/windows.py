"""A worker's limits on Windows, through a job object. The layouts are those of <winnt.h>."""

from __future__ import annotations

import ctypes
import sys
from ctypes import c_int64, c_size_t, c_uint32, c_uint64, c_void_p

assert sys.platform == "win32"

_JOB_TIME, _ACTIVE_PROCESS, _PROCESS_MEMORY, _DIE_ON_UNHANDLED_EXCEPTION = 0x4, 0x8, 0x100, 0x400
_EXTENDED_LIMIT_INFORMATION = 9
_THIS_PROCESS = c_void_p(-1)
_KERNEL = ctypes.WinDLL("kernel32", use_last_error=True)
_KERNEL.CreateJobObjectW.restype = c_void_p


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("PerProcessUserTimeLimit", c_int64),
        ("PerJobUserTimeLimit", c_int64),
        ("LimitFlags", c_uint32),
        ("WorkingSetSizes", c_size_t * 2),
        ("ActiveProcessLimit", c_uint32),
        ("Affinity", c_size_t),
        ("Classes", c_uint32 * 2),
    )


class _ExtendedLimits(ctypes.Structure):
    _fields_ = (
        ("Basic", _BasicLimits),
        ("IoInfo", c_uint64 * 6),
        ("ProcessMemoryLimit", c_size_t),
        ("OtherMemory", c_size_t * 3),
    )


class _MemoryCounters(ctypes.Structure):  # <psapi.h>
    _fields_ = (
        ("Header", c_uint32 * 2),
        ("WorkingSetAndPools", c_size_t * 6),
        ("PagefileUsage", c_size_t),
        ("PeakPagefileUsage", c_size_t),
    )


def _check(succeeded: int) -> None:
    if not succeeded:
        raise ctypes.WinError(ctypes.get_last_error())


class Job:
    """Holds this process to `memory` bytes more than it has, no children and no crash dialog."""

    def __init__(self, memory: int) -> None:
        used = _MemoryCounters()
        size = ctypes.sizeof(used)
        _check(_KERNEL.K32GetProcessMemoryInfo(_THIS_PROCESS, ctypes.byref(used), size))
        self._limits = _ExtendedLimits(ProcessMemoryLimit=used.PagefileUsage + memory)
        self._limits.Basic.ActiveProcessLimit = 1
        self._limits.Basic.LimitFlags = (
            _ACTIVE_PROCESS | _PROCESS_MEMORY | _DIE_ON_UNHANDLED_EXCEPTION
        )
        self._handle = c_void_p(_KERNEL.CreateJobObjectW(None, None))
        self._apply()
        _check(_KERNEL.AssignProcessToJobObject(self._handle, _THIS_PROCESS))

    def allow(self, seconds: float) -> None:
        """End the process after this much more CPU time: Windows adds what has been used."""
        self._limits.Basic.LimitFlags |= _JOB_TIME
        self._limits.Basic.PerJobUserTimeLimit = int(seconds * 1e7)
        self._apply()

    def _apply(self) -> None:
        limits = ctypes.byref(self._limits), ctypes.sizeof(self._limits)
        _check(_KERNEL.SetInformationJobObject(self._handle, _EXTENDED_LIMIT_INFORMATION, *limits))
