import itertools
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
    numbers = itertools.count()

    def write(files, name=None):
        folder = tmp_path / (name or f"files{next(numbers)}")
        folder.mkdir()
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        return folder

    return write
