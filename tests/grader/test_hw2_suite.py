"""HW2's hidden tests are ordinary pytest: they run without the grader's plugin or its sandbox."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.grader.corpus import FILES, GRAD1, edited

ROOT = Path(__file__).parents[2]


@pytest.fixture
def plain_pytest(folder_of):
    """Run the suite with these two files first on the path, and none of our configuration."""

    def run(files, *options):
        folder = folder_of(files | {"pytest.ini": b"[pytest]\n"})
        env = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)])}
        command = [sys.executable, "-B", "-m", "pytest", "-q", "-c", "pytest.ini", "--tb=no"]
        command += ["--strict-markers", str(ROOT / "hwgrader/suite/hw2"), *options]
        return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True).stdout

    return run


@pytest.mark.slow
def test_the_worked_solution_passes(plain_pytest):
    output = plain_pytest({name: (ROOT / name).read_bytes() for name in FILES})
    assert output.splitlines()[-1].startswith("50 passed")


@pytest.mark.slow
def test_a_mistake_fails_its_own_test_among_those_selected(plain_pytest):
    output = plain_pytest(edited((GRAD1, "d2, d3]", "d2, 0]")), "-k", "TestGradient")
    assert re.findall(r"FAILED \S*::(\w+::\w+)", output) == [
        "TestGradient::test_interaction_derivative"
    ]
    assert "1 failed, 7 passed, 42 deselected" in output
