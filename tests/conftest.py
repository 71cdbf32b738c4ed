import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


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
