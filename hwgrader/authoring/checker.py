"""Make a starter's check.pyz, and run the same check on a submission, in the sandbox."""

from __future__ import annotations

import contextlib
import io
import pickle
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from hwgrader.assignment.file import read_all
from hwgrader.assignment.folder import Assignment
from hwgrader.assignment.given import Given
from hwgrader.authoring.rules import Graded
from hwgrader.errors import GraderFault
from hwgrader.intake.submission import Submission
from hwgrader.output import printable
from hwgrader.ready.check import TOO_LONG, Problem
from hwgrader.ready.plan import PLAN, FilePlan, FunctionPlan, Plan
from hwgrader.result import Fault
from hwgrader.sandbox.client import Crashed, OutOfTime, Sandbox
from hwgrader.source.imports import imported_paths, imports_in, package_paths
from hwgrader.source.parsing import Source

_ROOT = Path(__file__).parents[2]
_MAIN = """\
import sys
from pathlib import Path

from hwgrader.ready.command import main

sys.exit(main(Path(__file__).parent))
"""
_MAX_SHOWN = 4000  # characters of a report, which a student's code could have written


class Checker:
    """`starter` has the code of the graded files as handed out."""

    def __init__(
        self, assignment: Assignment, functions: Sequence[Graded], starter: Mapping[str, bytes]
    ) -> None:
        self._assignment, self._plan = assignment, _plan(assignment, functions, starter)
        try:
            self._plan = Plan.from_json(self._run(assignment.sources, None))
        except (OutOfTime, Crashed) as error:
            cause = f"{type(error).__name__} {error}".strip()
            raise GraderFault(f"the public examples do not end on the solution: {cause}") from None

    def archive(self) -> bytes:
        """The same bytes every time, since a ZipInfo has a fixed date."""
        files = {"__main__.py": _MAIN.encode(), PLAN: self._plan.to_json().encode()} | _modules()
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in sorted(files.items()):
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        return buffer.getvalue()

    def report(self, submission: Submission) -> str:
        """What `pixi run check` says of these files. No hidden test or input is within reach."""
        files, uploads = self._assignment.files, []
        if submission.slips:
            path, slip = min(submission.slips.items())
            return Problem(path, Fault(f"{slip}: upload the file itself")).report.text
        for path, content in submission.sources.items():
            is_notebook = path in files and Source(path, content).is_notebook
            uploads.append(files[path].handed_out_as if is_notebook else self._plan.root + path)
        if submission.renamed:
            names = " and ".join(file.handed_out_as for file in files.values())
            return Problem("your files' names", Fault(f"name the work {names}")).report.text
        try:
            return printable(self._run(submission.sources, uploads)[:_MAX_SHOWN])
        except OutOfTime:
            return Problem("your code", TOO_LONG).report.text
        except Crashed:
            return Problem("your code", Fault("it crashed the Python interpreter")).report.text

    def _run(self, contents: Mapping[str, bytes], uploads: list[str] | None) -> str:
        assignment, replies = self._assignment, list[bytes]()
        hidden = [assignment.folder, *assignment.solution.values(), *assignment.reference.values()]
        worker = _ROOT / "hwgrader" / "ready" / "worker.py"
        request = pickle.dumps((self._plan.to_json(), dict(contents), uploads))
        sandbox = Sandbox(assignment.packages, assignment.limits.memory_mb, hidden, worker)
        with contextlib.closing(sandbox):
            sandbox.start(read_all(assignment.data))
            sandbox.request(request, self._plan.seconds, replies.append)
        return replies[0].decode(errors="replace")


def _plan(
    assignment: Assignment, functions: Sequence[Graded], starter: Mapping[str, bytes]
) -> Plan:
    """What can be told without running anything."""
    files, given, limits = [], Given(assignment), assignment.limits
    for path, file in assignment.files.items():
        tree, may_import = assignment.outline.sources[path].tree, None
        if assignment.stand_alone:
            may_import = [*imported_paths(tree, path, assignment.files), *assignment.given_modules]
        code, defines = Source(path, starter[path]).whole, [*assignment.defines[path]]
        files.append(
            FilePlan(path, file.handed_out_as, code, defines, [*file.packages], may_import)
        )
    plans = {}
    for function in functions:
        checks = sorted(check.value for check in function.charged_checks)
        for name in function.callables:
            plans[name] = FunctionPlan(*name, checks, given.is_left_to_the_student(name))
    modules = {path: Source(path, code).whole for path, code in assignment.given_modules.items()}
    seconds = 4 * (limits.import_seconds + limits.call_seconds)
    return Plan(
        files,
        [*plans.values()],
        modules,
        [*assignment.data],
        limits.import_seconds,
        seconds,
        assignment.root,
    )


def _modules() -> dict[str, bytes]:
    """The command, and all of the grader that it imports. Packages are left empty."""
    found, waiting = {}, ["hwgrader/ready/command.py"]
    for path in waiting:
        found[path] = (_ROOT / path).read_bytes()
        found |= dict.fromkeys(package_paths(path), b"")
        for each in imports_in(Source(path, found[path]).tree, path):
            for other in (f"{module.replace('.', '/')}.py" for module in each.modules):
                is_ours = other.startswith("hwgrader/") and (_ROOT / other).is_file()
                if is_ours and other not in waiting:
                    waiting.append(other)
    return found
