"""The filters of both architectures, against the kernel's headers and a small interpreter."""

import errno
import re
import struct
from pathlib import Path

import pytest

from hwgrader.sandbox.seccomp import Filters

HEADERS = {"x86_64": "**/asm/unistd_64.h", "aarch64": "asm-generic/unistd.h"}
FOUND = {name: path for name in HEADERS for path in Path("/usr/include").glob(HEADERS[name])}
AUDIT_ARCH = {"x86_64": 0xC0000000 | 62, "aarch64": 0xC0000000 | 183}  # 64-bit, little, EM_...
ALLOW, KILL, EPERM, ENOSYS = 0x7FFF0000, 0x80000000, 0x50000 + errno.EPERM, 0x50000 + errno.ENOSYS


def verdict(program, architecture, number, *arguments):
    data = struct.pack("<IIQ6Q", number, architecture, 0, *(*arguments, *[0] * 6)[:6])
    steps, position, value = list(struct.iter_unpack("<HBBI", program)), 0, 0
    while True:
        code, if_true, if_false, constant = steps[position]
        position += 1
        if code == 0x06:
            return constant
        if code == 0x20:
            (value,) = struct.unpack_from("<I", data, constant)
        elif code == 0x54:
            value &= constant
        else:
            holds = {0x15: value == constant, 0x35: value >= constant}[code]
            position += if_true if holds else if_false


@pytest.mark.parametrize("machine", FOUND)
def test_the_filters_agree_with_the_kernels_headers(machine):
    defined = re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", FOUND[machine].read_text())
    numbers = {"newfstatat" if name == "fstatat" else name: int(n) for name, n in defined}
    filters = Filters(machine)
    assert filters.numbers == {name: numbers[name] for name in filters.numbers}

    def call(name, *arguments):
        programs = filters.for_server(), filters.for_worker(pid=77)
        number = numbers.get(name, name)
        return min(verdict(each, AUDIT_ARCH[machine], number, *arguments) for each in programs)

    for name in numbers.keys() - filters.numbers.keys():
        if numbers[name] not in filters.numbers.values():
            assert call(name) == (EPERM if numbers[name] < 424 else ENOSYS), name
    assert call("read") == call("clone", 0x3D0F00) == call("tgkill", 77, 78, 6) == ALLOW
    assert call("clone", 17) == call("kill", 78, 9) == call("kill", 2**64 - 1, 9) == EPERM
    assert call("socket") == call("fchmodat") == call("ptrace") == call("execve") == EPERM
    assert call("memfd_create") == call("shmget") == EPERM  # memory that no limit counts
    assert [call("prlimit64", 0, 9, new) for new in (0, 8, 2**32)] == [ALLOW, EPERM, EPERM]
    assert call("clone3") == call("io_uring_setup") == call(0x40000000 | 41) == ENOSYS  # x32
    assert verdict(filters.for_server(), 0x40000003, 0) == KILL  # i386
