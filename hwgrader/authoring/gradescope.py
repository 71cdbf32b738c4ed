"""Gradescope's two formats: results.json, and the autograder bundle."""

from __future__ import annotations

import io
import json
import os
import shlex
import zipfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from hwgrader.assignment.folder import BUILT_IN, Assignment
from hwgrader.authoring.checker import Checker
from hwgrader.authoring.rules import Graded
from hwgrader.authoring.starter import distributions, starter_sources
from hwgrader.errors import GraderFault, InputError
from hwgrader.feedback import about_file, about_function
from hwgrader.intake.submission import Submission
from hwgrader.output import printable
from hwgrader.result import FunctionMark, Result
from hwgrader.runner.messages import PYTHON

# AUTOGRADER_DIR lets a bundle be tried in any folder. The image's own Python may be older than
# the starter's, so it only runs rattler, the library with which pixi installs from conda-forge.
SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
root=${AUTOGRADER_DIR:-/autograder}
version=PYTHON_VERSION
umask 022  # student code runs as another user, who must be able to read Python
if ! python3 -c 'import ensurepip' 2>/dev/null; then
  apt-get update
  apt-get install -y python3 python3-venv
fi

installer=$(mktemp -d)
trap 'rm -rf "$installer"' EXIT
install_python() {
  python3 -m venv "$installer" &&
    "$installer/bin/python" -m pip install --only-binary :all: 'py-rattler==0.30.*' &&
    RATTLER_CACHE_DIR="$installer/cache" "$installer/bin/python" - "$version" "$root/python" <<'END'
import asyncio, sys
import rattler

async def install(version, prefix):
    wanted, machine = [f"python {version}.*", "pip"], rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], wanted, virtual_packages=machine)
    await rattler.install(packages, prefix, show_progress=False)

asyncio.run(install(*sys.argv[1:]))
END
}
if ! install_python; then
  echo "Python $version, which the starter uses, could not be installed from conda-forge." >&2
  echo "The cause is above. No other version will do: it could refuse students' right code." >&2
  exit 1
fi
"$root/python/bin/python3" -m pip install 'numpy>=1.26' 'pytest>=8.4' PACKAGES
"""
RUN = """\
#!/usr/bin/env bash
set -uo pipefail
root=${AUTOGRADER_DIR:-/autograder}
export PATH="$root/python/bin:$PATH"
mkdir -p "$root/results"
chmod 755 "$root"
chmod 700 "$root/source" "$root/results" "$root/submission"
# It holds the student's earlier results, hidden tests included.
test ! -e "$root/submission_metadata.json" || chmod 600 "$root/submission_metadata.json"
cd "$root/source" || exit
python3 -m hwgrader check "$root/submission" --assignment FOLDER --json "$root/results/results.json"
# Lost marks are no failure of the autograder; having no results is.
test -s "$root/results/results.json"
"""


def _test(name: str, score: float, points: float, output: str, visibility: str) -> dict[str, Any]:
    return {
        "name": name,
        "name_format": "text",
        "score": score,
        "max_score": points,
        "status": "failed" if score < points else "passed",
        "output": printable(output),
        "output_format": "text",
        "visibility": visibility,
    }


def _outputs(function: FunctionMark) -> list[str]:
    """For each test. A fault stands in full under the test that it names, and by its sentence
    under any other that it fails. Whatever names no test stands under the first that failed.
    """
    titles = [outcome.title for outcome in function.outcomes]
    place = next((i for i, outcome in enumerate(function.outcomes) if outcome.fault), 0)
    paragraphs: list[list[str]] = [[] for _ in titles]
    for fault, paragraph in zip([*function.faults, *function.advice], about_function(function)):
        place = titles.index(fault.test) if fault.test else place
        paragraphs[place].append(paragraph)
    sentences = [outcome.fault.sentence if outcome.fault else "" for outcome in function.outcomes]
    return ["\n\n".join(own) or sentence for own, sentence in zip(paragraphs, sentences)]


def results_json(result: Result, notes: list[str], readiness: str = "") -> str:
    """Hide each test until grades are published, but show at once what is wrong with a file.

    `readiness`, which is shown at once too, is what the starter's check says of the work.
    """
    report: dict[str, Any] = {"output_format": "text", "stdout_visibility": "hidden"}
    if result.grader_fault:  # with no score, Gradescope reports an autograder error, not a zero
        output = printable(f"The grader failed: {result.grader_fault}")
        return json.dumps(report | {"output": output}, indent=2)
    tests, hidden = [], "after_published"
    for file in result.files:
        about = "\n\n".join(about_file(file))
        for function in (f for f in result.functions if f.file == file.name):
            if file.fault:
                tests.append(_test(function.name, 0, function.points, about, "visible"))
                continue
            for outcome, output in zip(function.outcomes, _outputs(function)):
                name = f"{function.name}: {outcome.title}"
                tests.append(_test(name, outcome.score, outcome.points, output, hidden))
        if file.cost:
            name = f"{file.name}: slips outside the functions"
            tests.append(_test(name, -file.cost, 0, about, hidden))
    status = [paragraph for file in result.files for paragraph in about_file(file)]
    output = printable("\n".join([*(status or ["Every file was received, and imports."]), *notes]))
    if readiness:
        output += f"\n\n{readiness}"
    return json.dumps({"score": result.score, "output": output, **report, "tests": tests}, indent=2)


def readiness(assignment: Assignment, functions: Sequence[Graded], submission: Submission) -> str:
    """What the starter's check says of a submission. No mark depends on it."""
    try:
        return Checker(assignment, functions, starter_sources(assignment)).report(submission)
    except (InputError, GraderFault):  # whose words are for the instructor, from `verify`
        return "The check of the examples could not be run. That does not change your mark."


def bundle(assignment: Assignment) -> bytes:
    """Return a zip of the two scripts, the grader, and the assignment with its reference."""
    package = BUILT_IN.parent
    files = {
        path.relative_to(package.parent).as_posix(): path
        for path in sorted(package.rglob("*.py"))
        if not path.is_relative_to(BUILT_IN)
    }
    # The settings may point outside their folder, so the paths keep their common root.
    own = [*assignment.contents.values(), *assignment.named_paths]
    own = [path for path in own if path.is_file()]
    root = Path(os.path.commonpath([assignment.folder, *own]))
    files |= {f"course/{path.relative_to(root).as_posix()}": path for path in own}
    folder = PurePosixPath("course", assignment.folder.relative_to(root).as_posix())
    setup = SETUP.replace("PYTHON_VERSION", PYTHON)
    scripts = {
        "setup.sh": setup.replace("PACKAGES", shlex.join(distributions(assignment))),
        "run_autograder": RUN.replace("FOLDER", shlex.quote(str(folder))),
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, script in scripts.items():
            info = zipfile.ZipInfo(name)
            info.create_system, info.external_attr = 3, 0o100755 << 16  # Unix, executable
            archive.writestr(info, script)
        for name, path in files.items():
            archive.write(path, name)
    return buffer.getvalue()
