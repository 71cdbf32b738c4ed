import subprocess
import sys
from pathlib import Path

import pytest

from hwgrader.handout import FUNCTIONS
from hwgrader.runner import grade_each

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def grade_all():
    """Grade submissions in one run of the suite, and return their results."""

    def run(submissions):
        results = []
        grade_each(submissions, results.append)
        assert [result.grader_fault for result in results if result.grader_fault] == []
        return results

    return run


@pytest.fixture(scope="session")
def charged():
    """Map each function that lost points to its feedback."""

    def run(result):
        found = {name: result.mistakes(name) for name in FUNCTIONS}
        return {name: str([*mistakes.items()]) for name, mistakes in found.items() if mistakes}

    return run


@pytest.fixture
def hwgrader(monkeypatch):
    """Run the command, as a user would."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT))

    def run(*args, cwd=ROOT):
        command = [sys.executable, "-m", "hwgrader", *map(str, args)]
        done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", timeout=120)
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def folder_of(tmp_path):
    """Write files, given by relative path, into a new folder."""

    def write(files, name="files"):
        (tmp_path / name).mkdir()
        for path, content in files.items():
            (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / path).write_bytes(content)
        return tmp_path / name

    return write
