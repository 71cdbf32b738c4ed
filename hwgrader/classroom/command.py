"""The `class` and `example` commands. What they run is imported late, so the others start soon."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

NONE = "none"  # takes back a setting that the marks folder remembers


def available_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def percentage(text: str) -> float:
    value = 0 if text == NONE else float(text.removesuffix("%"))
    if not 0 <= value <= 100:
        raise argparse.ArgumentTypeError("must be from 0 to 100")
    return value


def _time(text: str) -> datetime | str:
    from hwgrader.times import parse_times

    if text == NONE:
        return text
    if len(found := parse_times(text)) != 1:
        problem = "can be read in two ways" if found else "is not a time"
        raise argparse.ArgumentTypeError(f'{text!r} {problem}: write it as "2027-02-03 23:59"')
    return found[0]


def _class(args: argparse.Namespace) -> int:
    from hwgrader.assignment.folder import load
    from hwgrader.classroom.batch import grade_class
    from hwgrader.classroom.course import Request

    policy = {name: getattr(args, name) for name in ("due", "late_penalty", "cutoff", "time_zone")}
    given = {name: None if v == NONE else v for name, v in policy.items() if v is not None}
    request = Request(
        load(args.given_assignment) if args.given_assignment else None,
        args.download,
        args.roster,
        args.column,
        given,
        args.remove_download,
        args.forget,
    )
    return grade_class(request, args.out, args.workers)


def _example(args: argparse.Namespace) -> int:
    from hwgrader.classroom.example import write_example

    write_example(args.assignment, args.file, args.students)
    return 0


def add_commands(
    add_parser: Callable[..., argparse.ArgumentParser], common: argparse.ArgumentParser
) -> None:
    command = add_parser(
        "class",
        help="grade a course system's download",
        epilog="DIR keeps the assignment, the downloads, the roster and the late policy. Times are "
        f"the course system's local ones; `{NONE}` takes one back. Put your decisions in "
        "DIR/adjustments.csv.",
    )
    add = command.add_argument
    add("download", metavar="ZIP_OR_FOLDER", type=Path, nargs="?", help="added to what DIR has")
    add("--out", metavar="DIR", type=Path, required=True, help="the marks folder")
    add(
        "--assignment",
        dest="given_assignment",
        metavar="NAME_OR_FOLDER",
        help="hw2, hw1, or an assignment's folder (default: the one that DIR has, or else hw2)",
    )
    add("--roster", metavar="EXPORT", type=Path, help="the course system's gradebook export")
    add("--column", metavar="NAME", help="the roster's item to fill, if it has several")
    add("--due", metavar="TIME", type=_time, help='such as "2027-02-03 23:59"')
    add("--late-penalty", metavar="PERCENT", type=percentage, help="of the maximum, a day begun")
    add("--cutoff", metavar="TIME", type=_time, help="later attempts are not graded")
    add("--time-zone", metavar="NAME", help="such as America/New_York, for clock changes")
    add("--remove-download", metavar="NUMBER", help="take back a download, by number or name")
    add("--forget", metavar="ID", help="erase one student from DIR")
    add("--workers", metavar="N", type=count, default=available_cores(), help="default: all cores")
    command.set_defaults(run=_class)

    command = add_parser("example", parents=[common], help="write a made-up class and its roster")
    command.add_argument("file", metavar="FILE.zip", type=Path)
    command.add_argument("--students", metavar="N", type=count, default=30, help="default: 30")
    command.set_defaults(run=_example)
