"""Gradescope's two formats: results.json, and the autograder bundle."""

from __future__ import annotations

import io
import json
import zipfile
from pathlib import Path
from typing import Any

from hwgrader.handout import FUNCTIONS
from hwgrader.output import printable
from hwgrader.result import Result

# AUTOGRADER_DIR lets a bundle be tried in any folder.
SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
root=${AUTOGRADER_DIR:-/autograder}
if ! python3 -c 'import ensurepip' 2>/dev/null; then
  apt-get update
  apt-get install -y python3 python3-venv
fi
python3 -m venv "$root/venv"
"$root/venv/bin/python" -m pip install 'numpy>=1.26' 'pytest>=8.4'
"""
RUN = """\
#!/usr/bin/env bash
set -uo pipefail
root=${AUTOGRADER_DIR:-/autograder}
export PATH="$root/venv/bin:$PATH"
cd "$root/source" || exit
python3 -m hwgrader check "$root/submission" --json "$root/results/results.json"
# Lost marks are no failure of the autograder; having no results is.
test -s "$root/results/results.json"
"""


def _test(name: str, score: float, points: float, output: str, visibility: str) -> dict[str, Any]:
    return {
        "name": name,
        "score": score,
        "max_score": points,
        "status": "failed" if output else "passed",
        "output": printable(output),
        "visibility": visibility,
    }


def results_json(result: Result, notes: list[str]) -> str:
    """Hide each test until grades are published, but show at once why a file cannot be graded."""
    if result.grader_fault:  # with no score, Gradescope reports an autograder error, not a zero
        return json.dumps({"output": f"The grader failed: {result.grader_fault}"}, indent=2)
    tests = []
    for name, function in FUNCTIONS.items():
        if fault := result.file_faults.get(function.file):
            tests.append(_test(name, 0, result.points(name), fault, "visible"))
            continue
        for outcome in result.of(name):
            output = f"{outcome.mistake or ''}\n{outcome.detail}".strip()
            title = f"{name}: {outcome.title}"
            tests.append(_test(title, outcome.score, outcome.points, output, "after_published"))
    status = [*result.file_faults.values()] or ["Both files were received, and both import."]
    report = {
        "score": result.score(),
        "output": printable("\n".join([*status, *notes])),
        "stdout_visibility": "hidden",
        "tests": tests,
    }
    return json.dumps(report, indent=2)


def bundle() -> bytes:
    """Return a zip of the two scripts and this package. The solutions are not in it."""
    package = Path(__file__).parent
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, script in (("setup.sh", SETUP), ("run_autograder", RUN)):
            info = zipfile.ZipInfo(name)
            info.create_system, info.external_attr = 3, 0o100755 << 16  # Unix, executable
            archive.writestr(info, script)
        for path in sorted(package.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                archive.write(path, path.relative_to(package.parent))
    return buffer.getvalue()
