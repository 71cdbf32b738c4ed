"""`hwgrader class` beside gradescope-utils, on classes of distinct submissions.

Needs Linux and `pip install gradescope-utils`. `--against` adds another checkout of this project.
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import best_times
from tests.grader.corpus import WRONG, edited

PEER = Path(__file__).with_name("gradescope_peer.py")
# How many mistakes each student of a class makes, in turn.
CLASSES = {"all right": [0], "half wrong": [0, 1], "two thirds wrong": [0, 1, 2]}


def write_class(folder: Path, size: int, mistakes: list[int]) -> None:
    rng = random.Random(size)
    for number in range(size):
        slips = {case[0]: case[:3] for case in rng.sample(WRONG, mistakes[number % len(mistakes)])}
        (folder / f"s{number}").mkdir(parents=True)
        for name, source in edited(*slips.values()).items():
            (folder / f"s{number}" / name).write_bytes(source + f"# {number}\n".encode())


def python(*args: object, cwd: Path, cores: int = 1) -> None:
    pin = partial(os.sched_setaffinity, 0, sorted(os.sched_getaffinity(0))[-cores:])
    command = [sys.executable, *map(str, args)]
    subprocess.run(command, cwd=cwd, preexec_fn=pin, capture_output=True, check=True)


def ours(checkout: Path, download: Path, right: int, cores: int = 1) -> None:
    with tempfile.TemporaryDirectory() as out:
        python("-m", "hwgrader", "class", download, "--out", out, cwd=checkout, cores=cores)
        with Path(out, "gradebook.csv").open(encoding="utf-8-sig") as stream:
            assert sum(row["total"] == "100" for row in csv.DictReader(stream)) == right


def peer(students: list[Path]) -> None:
    for student in students:
        python("-B", PEER, cwd=student, cores=os.cpu_count() or 1)
    assert json.loads((students[0] / "results.json").read_text())["score"] == 30
    for student in students:
        (student / "results.json").unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="?", type=int, default=300)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--rounds", type=int, default=3)
    args, here = parser.parse_args(), Path(__file__).parents[1]
    (check,) = best_times(partial(python, "-m", "hwgrader", "check", cwd=here, cores=2))
    print(f"check, start-up included: {check:.2f} s")
    for label, mistakes in CLASSES.items():
        with tempfile.TemporaryDirectory() as name:
            download, right = Path(name), len(range(0, args.size, len(mistakes)))
            write_class(download, args.size, mistakes)
            sample = [download / f"s{number}" for number in range(min(args.size, 60))]
            rivals = {
                "two cores": partial(ours, here, download, right, 2),
                "one core": partial(ours, here, download, right),
            }
            if args.against:
                rivals["the other checkout, one core"] = partial(
                    ours, args.against, download, right
                )
            *times, theirs = best_times(*rivals.values(), partial(peer, sample), rounds=args.rounds)
        theirs /= len(sample)
        print(f"{label}: gradescope-utils takes {1000 * theirs:.0f} ms a student")
        for rival, seconds in zip(rivals, times):
            each = seconds / args.size
            print(f"  {rival:30}{seconds:6.1f} s {1000 * each:4.0f} ms each {theirs / each:5.2f}x")


if __name__ == "__main__":
    main()
