"""A first run of `hwgrader class`, a rerun and one late student, with the peak memory of each.

Arguments set the sizes of the classes (default 300 and 3000). Linux and macOS only.
"""

from __future__ import annotations

import itertools
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from hwgrader.assignment.file import read_all
from hwgrader.assignment.folder import load
from hwgrader.classroom.example import DUE, example_roster


def hwgrader(*args: object) -> str:
    """Return the time taken, the processor time and the memory of the largest process."""
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    command = [sys.executable, "-m", "hwgrader", *map(str, args)]
    with subprocess.Popen(command, stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    megabytes = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    seconds, processor = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{seconds:6.2f} s, {processor:6.2f} s of processor time, {megabytes:4} MB"


def write_download(path: Path, numbers: range) -> None:
    """Right answers, each with a comment of its own: finding causes is the engine's cost."""
    solution = read_all(load().solution)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, (name, source) in itertools.product(numbers, solution.items()):
            stem = f"HW2_student{number:03}_attempt_2027-02-03-21-15-00"
            archive.writestr(f"{stem}_{name}", source + f"# {number}\n".encode())


def measure(folder: Path, size: int) -> None:
    write_download(folder / "class.zip", range(1, size + 1))
    write_download(folder / "late.zip", range(size + 1, size + 2))
    (folder / "roster.csv").write_bytes(example_roster(load(), size))
    out = "--out", folder / "marks"
    policy = "--roster", folder / "roster.csv", "--due", DUE, "--late-penalty", 10
    for label, download in [("first run", "class"), ("rerun", "class"), ("one more", "late")]:
        figures = hwgrader("class", folder / f"{download}.zip", *out, *policy)
        print(f"{size:5} students, {label:10}{figures}", flush=True)


def main() -> None:
    for size in map(int, sys.argv[1:] or (300, 3000)):
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), size)


if __name__ == "__main__":
    main()
