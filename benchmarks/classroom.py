"""A first run of `hwgrader class`, a rerun and one late student, with the peak memory of each.

Arguments set the sizes of the classes (default 300 and 3000). Linux and macOS only.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from hwgrader.assignment.folder import load
from hwgrader.classroom.example import DUE


def hwgrader(*args: object) -> str:
    """Return the time taken and the memory of the largest process."""
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    command = [sys.executable, "-m", "hwgrader", *map(str, args)]
    with subprocess.Popen(command, stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    megabytes = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    return f"{time.perf_counter() - start:6.2f} s {megabytes:4} MB"


def measure(folder: Path, size: int) -> None:
    hwgrader("example", folder / "class.zip", "--students", size)
    with zipfile.ZipFile(folder / "late.zip", "w") as late:
        for name, source in load().sources.items():
            late.writestr(f"HW2_student{size + 1:03}_attempt_2027-02-06-10-00-00_{name}", source)
    out = "--out", folder / "marks"
    policy = "--roster", folder / "class-roster.csv", "--due", DUE, "--late-penalty", 10
    for label, download in [("first run", "class"), ("rerun", "class"), ("one more", "late")]:
        figures = hwgrader("class", folder / f"{download}.zip", *out, *policy)
        print(f"{size:5} students, {label:10}{figures}", flush=True)


def main() -> None:
    for size in map(int, sys.argv[1:] or (300, 3000)):
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), size)


if __name__ == "__main__":
    main()
