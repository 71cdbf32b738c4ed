"""`hwgrader class` beside gradescope-utils, on one class of distinct submissions.

Needs `pip install gradescope-utils`. An argument sets the size of the class (default 300).
"""

from __future__ import annotations

import csv
import json
import random
import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import best_times
from hwgrader.classroom.pool import available_cores
from tests.grader.corpus import WRONG, edited

PEER = Path(__file__).with_name("gradescope_peer.py")


def write_class(folder: Path, size: int) -> None:
    """A third have no mistake, a third have one, and a third have two."""
    rng = random.Random(size)
    for number in range(size):
        slips = {case[0]: case[:3] for case in rng.sample(WRONG, number % 3)}
        (folder / f"s{number}").mkdir(parents=True)
        for name, source in edited(*slips.values()).items():
            (folder / f"s{number}" / name).write_bytes(source + f"# {number}\n".encode())


def python(*args: object, cwd: Path | None = None) -> None:
    subprocess.run(
        [sys.executable, "-B", *map(str, args)], cwd=cwd, capture_output=True, check=True
    )


def ours(folder: Path, cores: int) -> None:
    pin = f"import os; os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:{cores}])"
    run = "import hwgrader.cli; raise SystemExit(hwgrader.cli.main())"
    python("-c", f"{pin}; {run}", "class", folder / "class", "--out", folder / "out")


def peer(students: list[Path]) -> None:
    for student in students:
        python(PEER, cwd=student)


def main() -> None:
    size, cores = int(sys.argv[1]) if sys.argv[1:] else 300, available_cores()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_class(folder / "class", size)
        sample = [folder / f"class/s{number}" for number in range(min(size, 300))]
        (check,) = best_times(partial(python, "-m", "hwgrader", "check"))
        rivals = partial(ours, folder, cores), partial(ours, folder, 1), partial(peer, sample)
        *times, theirs = best_times(*rivals, rounds=3 if size <= 300 else 1)
        with (folder / "out/gradebook.csv").open(encoding="utf-8-sig") as stream:
            assert sum(row["total"] == "100" for row in csv.DictReader(stream)) == (size + 2) // 3
        assert json.loads((sample[0] / "results.json").read_text())["score"] == 30

    theirs /= len(sample)
    print(f"check, start-up included: {check:.2f} s")
    print(f"gradescope-utils, one student after another: {1000 * theirs:.0f} ms a student")
    for used, seconds in zip((cores, 1), times):
        each = seconds / size
        print(
            f"{used} core(s): {seconds:.1f} s, {1000 * each:.0f} ms a student, {theirs / each:.2f}x"
        )
    print(f"largest process: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10} MB")


if __name__ == "__main__":
    main()
