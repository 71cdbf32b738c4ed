import dataclasses
import textwrap

import pytest

from hwgrader.assignment.folder import load
from hwgrader.assignment.settings import Limits
from hwgrader.feedback import describe
from hwgrader.grader import Grader

collect_ignore = ["assignments"]  # graded by test_assignments.py


def grading_with(assignment):
    with Grader(assignment) as grader:

        def grade(sources, slips=None):
            result = grader.grade(sources, slips)
            assert result.grader_fault is None
            return result

        yield grade


@pytest.fixture(scope="session")
def grade():
    """Grade HW2's files."""
    yield from grading_with(load())


@pytest.fixture(scope="session")
def grade_impatiently():
    yield from grading_with(dataclasses.replace(load(), limits=Limits(0.25, 0.5)))


@pytest.fixture(scope="session")
def grade_hw1():
    yield from grading_with(load("hw1"))


@pytest.fixture(scope="session")
def told():
    """Map each function that has a fault to its feedback."""

    def run(result):
        return {f.name: "\n".join(map(describe, f.faults)) for f in result.functions if f.faults}

    return run


@pytest.fixture(scope="session")
def assignment_of(tmp_path_factory):
    """Write an assignment from its solution, `work.py`, and its tests."""

    def write(solution, tests, settings="", files=("work.py",), **more):
        folder = tmp_path_factory.mktemp("assignment")
        imports = "import numpy as np, pytest\nfrom hwgrader import *\n"
        texts = {
            "assignment.toml": f'title = "T"\nfiles = {list(files)}\n{settings}',
            "work.py": "import numpy as np\n" + textwrap.dedent(solution),
            "test_work.py": imports + textwrap.dedent(tests),
        }
        for name, text in (texts | {f"{stem}.py": text for stem, text in more.items()}).items():
            (folder / name).write_text(text)
        return load(folder)

    return write


@pytest.fixture
def marks(assignment_of, told):
    """Write an assignment, and return the (score, feedback) of each answer to it."""

    def run(solution, tests, *answers, settings=""):
        with Grader(assignment_of(solution, tests, settings)) as grader:
            grader.prove()
            results = [
                grader.grade({"work.py": f"import numpy as np\n{a}".encode()}) for a in answers
            ]
        assert [result.grader_fault for result in results] == [None] * len(answers)
        return [(result.score, "".join(told(result).values())) for result in results]

    return run
