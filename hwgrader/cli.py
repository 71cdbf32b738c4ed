"""The command line. Exit codes: 0 for success, 1 for lost marks or a fault, 2 for a wrong call."""

from __future__ import annotations

import argparse
import io
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from hwgrader import gradescope
from hwgrader.classroom.batch import grade_class
from hwgrader.classroom.pool import available_cores
from hwgrader.errors import InputError
from hwgrader.example import example_class
from hwgrader.feedback import feedback, verdict
from hwgrader.intake.submission import find_submission
from hwgrader.output import printable, write_whole
from hwgrader.result import Result
from hwgrader.starter import write_starter


def _check(args: argparse.Namespace) -> int:
    from hwgrader.runner import grade  # the other commands start sooner without pytest

    def save(result: Result, notes: list[str]) -> None:
        if args.json:
            write_whole(args.json, gradescope.results_json(result, notes))

    if args.json and (args.json.suffix == ".py" or args.json.is_dir()):
        raise InputError(f"--json would overwrite {args.json}: name a file for the results")
    try:
        submission = find_submission(args.paths or [Path()])
    except InputError as error:
        save(Result(grader_fault=str(error)), [])
        raise
    result = grade(submission.sources)
    save(result, submission.notes)
    print(f"{feedback(submission, result)}\n{verdict(submission, result)}")
    return 0 if result.perfect else 1


def _class(args: argparse.Namespace) -> int:
    return grade_class(args.download, args.out, args.workers)


def _starter(args: argparse.Namespace) -> int:
    print(printable(f"Wrote {', '.join(write_starter(args.folder))} in {args.folder}."))
    return 0


def _write_zip(path: Path, content: bytes) -> int:
    write_whole(path, content)
    print(printable(f"Wrote {path}."))
    return 0


def _gradescope(args: argparse.Namespace) -> int:
    if args.file.suffix.lower() != ".zip":
        raise InputError(f"the bundle's name must end in .zip, got {args.file}")
    return _write_zip(args.file, gradescope.bundle())


def _example(args: argparse.Namespace) -> int:
    if args.file.exists():  # it could be a real class
        raise InputError(f"{args.file} already exists, so nothing was written")
    return _write_zip(args.file, example_class(args.students))


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hwgrader", description="Grade HW2.")
    add = parser.add_subparsers(required=True, metavar="COMMAND").add_parser

    command = add("check", help="grade one submission")
    command.add_argument(
        "paths", metavar="PATH", nargs="*", type=Path, help="a folder or files (default: here)"
    )
    command.add_argument("--json", metavar="FILE", type=Path, help="write Gradescope's results")
    command.set_defaults(run=_check)

    command = add("class", help="grade a course system's download")
    command.add_argument("download", metavar="ZIP_OR_FOLDER", type=Path)
    command.add_argument("--out", metavar="DIR", type=Path, required=True)
    command.add_argument(
        "--workers", metavar="N", type=count, default=available_cores(), help="default: all cores"
    )
    command.set_defaults(run=_class)

    command = add("starter", help="write the package that students receive")
    command.add_argument("folder", metavar="DIR", type=Path)
    command.set_defaults(run=_starter)

    command = add("gradescope", help="write an autograder bundle")
    command.add_argument("file", metavar="FILE.zip", type=Path)
    command.set_defaults(run=_gradescope)

    command = add("example", help="write a made-up class to try `class` on")
    command.add_argument("file", metavar="FILE.zip", type=Path)
    command.add_argument("--students", metavar="N", type=count, default=30, help="default: 30")
    command.set_defaults(run=_example)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not fit the console's code
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as for Ctrl-C
    try:
        return args.run(args)
    except (InputError, OSError) as error:
        print(printable(f"hwgrader: {error}"), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nhwgrader: interrupted. Files already written are whole.", file=sys.stderr)
        return 130
