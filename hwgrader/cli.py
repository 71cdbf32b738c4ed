"""The command line. Exit codes: 0 for success, 1 for lost marks or a fault, 2 for a wrong call."""

from __future__ import annotations

import argparse
import io
import signal
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hwgrader.assignment import folder
from hwgrader.authoring.copying import TEMPLATE, standalone_copy
from hwgrader.classroom import command as classroom
from hwgrader.errors import GraderFault, InputError
from hwgrader.feedback import feedback, verdict
from hwgrader.intake.submission import Submission, find_submission
from hwgrader.output import printable, write_whole
from hwgrader.result import Result

if TYPE_CHECKING:
    from hwgrader.grader import Grader


def _grader(args: argparse.Namespace) -> Grader:
    from hwgrader.grader import Grader  # it brings pytest and NumPy, which take a while

    return Grader(args.assignment)


def _check(args: argparse.Namespace) -> int:
    from hwgrader.authoring.gradescope import readiness, results_json

    if args.json and (args.json.suffix == ".py" or args.json.is_dir()):
        raise InputError(f"--json would overwrite {args.json}: name a file for the results")
    submission, result = Submission(), Result(grader_fault="it was interrupted")
    ready = ""
    try:
        submission = find_submission(args.paths or [Path()], args.assignment)
        with _grader(args) as grader:
            result = grader.grade(submission.sources, submission.slips)
            if args.json and not result.grader_fault:
                ready = readiness(args.assignment, grader.suite.functions, submission)
    except (InputError, GraderFault) as error:
        result = Result(grader_fault=str(error))
        raise
    finally:
        if args.json:
            write_whole(args.json, results_json(result, submission.notes, ready))
    notes = list(submission.notes)
    if written := [f"{name} ({points:g})" for name, points in args.assignment.written.items()]:
        notes.append(f"a person marks {', '.join(written)}")
    print(feedback(result, notes))
    if not result.grader_fault:
        print(printable(verdict(result, submission.renamed)))
    return 0 if result.perfect else 1


def _write_new(target: Path, files: Mapping[str, bytes]) -> int:
    for path in (target / name for name in files):
        if path.exists() or path.is_symlink():
            raise InputError(f"{path} already exists, so nothing was written")
    for name, content in files.items():
        write_whole(target / name, content)
    print(printable(f"Wrote {', '.join(sorted(files))} in {target}."))
    return 0


def _new(args: argparse.Namespace) -> int:
    return _write_new(args.folder, standalone_copy(args.assignment))


def _verify(args: argparse.Namespace) -> int:
    from hwgrader.authoring.verify import verify

    with _grader(args) as grader:
        for line in verify(grader):
            print(printable(line), flush=True)
    return 0


def _starter(args: argparse.Namespace) -> int:
    from hwgrader.authoring.verify import proved_starter

    with _grader(args) as grader:
        grader.prove()
        return _write_new(args.folder, proved_starter(grader))


def _gradescope(args: argparse.Namespace) -> int:
    from hwgrader.authoring.gradescope import bundle

    if args.file.suffix.lower() != ".zip":
        raise InputError(f"the bundle's name must end in .zip, got {args.file}")
    with _grader(args) as grader:
        grader.prove()
    write_whole(args.file, bundle(args.assignment))
    print(printable(f"Wrote {args.file}."))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hwgrader", description="Grade NumPy homework.")
    add = parser.add_subparsers(required=True, metavar="COMMAND").add_parser
    common = argparse.ArgumentParser(add_help=False)
    choices = "hw2 (the default), hw1, or an assignment's folder"
    common.add_argument("--assignment", metavar="NAME_OR_FOLDER", default="hw2", help=choices)

    command = add("check", parents=[common], help="grade one submission")
    command.add_argument(
        "paths", metavar="PATH", nargs="*", type=Path, help="a folder or files (default: here)"
    )
    command.add_argument("--json", metavar="FILE", type=Path, help="write Gradescope's results")
    command.set_defaults(run=_check)

    classroom.add_commands(add, common)

    command = add("starter", parents=[common], help="write the package that students receive")
    command.add_argument("folder", metavar="DIR", type=Path)
    command.set_defaults(run=_starter)

    command = add("gradescope", parents=[common], help="write an autograder bundle")
    command.add_argument("file", metavar="FILE.zip", type=Path)
    command.set_defaults(run=_gradescope)

    command = add("new", help="write a small working assignment to edit")
    command.add_argument("folder", metavar="DIR", type=Path)
    choices = "write a copy of this one instead: hw2, hw1, or an assignment's folder"
    command.add_argument("--assignment", metavar="NAME_OR_FOLDER", default=TEMPLATE, help=choices)
    command.set_defaults(run=_new)

    add("verify", parents=[common], help="prove an assignment sound").set_defaults(run=_verify)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not fit the console's code
    for name in ("SIGTERM", "SIGHUP"):  # clean up as for Ctrl-C, unless under nohup
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    try:
        if "assignment" in args:
            args.assignment = folder.load(args.assignment)
        return args.run(args)
    except (InputError, OSError, GraderFault) as error:
        print(printable(f"hwgrader: {error}"), file=sys.stderr)
        return 1 if isinstance(error, GraderFault) else 2
    except KeyboardInterrupt:
        print("\nhwgrader: interrupted. Files already written are whole.", file=sys.stderr)
        return 130
