"""A student's own modules are part of the submission, and cost only where the assignment says."""

import pytest

from hwgrader.feedback import feedback
from hwgrader.grader import Grader
from tests.grader.corpus import LINEAR, MSE, edited

SOLUTION = """
def loss(y, guess): return np.mean((y - guess) ** 2) / 2
def spread(y): return loss(y, y.mean())
"""
TESTS = """
    Y, Z = np.array([1.0, 4.0, -2.0]), np.array([0.5, 3.0, 7.0, 9.0])
    @grades("loss", 6)
    def test_loss(submitted): expect(submitted, Y, 1.0, want=3); expect(submitted, Z, -2.0)
    @grades("spread", 4)
    def test_spread(submitted): expect(submitted, Y, want=3); expect(submitted, Z)
"""
SQUARE = "import numpy as np\ndef half_square(e):\n    return np.mean(e**2) / 2\n"
WORK = "def loss(y, guess): return CALL(y - guess)\ndef spread(y): return loss(y, y.mean())\n"


@pytest.fixture(scope="module")
def grade_files(assignment_of):
    with Grader(assignment_of(SOLUTION, TESTS)) as grader:
        yield lambda files: grader.grade({path: text.encode() for path, text in files.items()})


def work(line, call="half_square"):
    return f"{line}\n{WORK.replace('CALL', call)}"


LAYOUTS = [
    ("from costs import half_square", "half_square", {"costs.py": SQUARE}),
    ("from costs import *", "half_square", {"costs.py": SQUARE}),
    ("from .costs import half_square as f", "f", {"costs.py": SQUARE}),
    ("from . import costs", "costs.half_square", {"costs.py": SQUARE}),
    ("import lib.costs", "lib.costs.half_square", {"lib/costs.py": SQUARE}),
    (
        "import lib as L",
        "L.half_square",
        {"lib/__init__.py": "from .costs import *", "lib/costs.py": SQUARE},
    ),
]


@pytest.mark.slow
@pytest.mark.parametrize(("line", "call", "modules"), LAYOUTS)
def test_a_helper_in_a_module_is_imported_and_searched_for_the_cause(
    line, call, modules, grade_files
):
    assert feedback(grade_files({"work.py": work(line, call)} | modules)).endswith("10 / 10\n")
    wrong = {path: text.replace("np.mean", "np.sum") for path, text in modules.items()}
    result = grade_files({"work.py": work(line, call)} | wrong)
    (fault,), home = result["loss"].faults, list(modules)[-1]
    assert (fault.file, fault.line) == (home, 3) and "should be `np.mean(e**2)`" in fault.fix
    assert result["spread"].score == 4 and f"file      {home}\n    line 3" in feedback(result)


def test_a_graded_function_may_live_in_a_module(grade_files):
    files = {
        "work.py": "from losses import *\nfrom spreads import spread",
        "losses.py": "import numpy as np\ndef loss(y, guess): return np.mean((y + guess) ** 2) / 2",
        "spreads.py": "import losses\ndef spread(y): return losses.loss(y, y.mean())",
    }
    result = grade_files(files)
    assert result["spread"].score == 4
    assert [(fault.file, fault.fix) for fault in result["loss"].faults] == [
        ("losses.py", "`y + guess` should be `y - guess`")
    ]


@pytest.mark.parametrize(
    "line", ["import matplotlib", "open('../data/train.csv')", "def plot(:\n    pass", "exit()"]
)
def test_what_fails_in_a_module_is_passed_over_and_told(line, grade_files):
    result = grade_files({"work.py": work("from costs import *"), "costs.py": f"{line}\n{SQUARE}"})
    (slip,) = result.files[0].slips
    assert result.perfect and (slip.file, slip.line) == ("costs.py", 1)
    assert "work.py, at no cost" in feedback(result)


def test_a_module_that_was_not_handed_in_is_named(grade_files):
    result = grade_files({"work.py": work("from costs import half_square")})
    assert (result["loss"].score, result["spread"].score) == (0, 4)
    assert "imports costs, which is neither a file that was handed in" in feedback(result)


@pytest.mark.parametrize("name", ["numpy", "math", "statistics", "numpy/linalg"])
def test_a_module_cannot_stand_in_for_a_library(name, grade_files):
    line = "import numpy.linalg, math, statistics\nfrom costs import *"
    result = grade_files({"work.py": work(line), "costs.py": SQUARE, f"{name}.py": "1 / 0"})
    assert result.perfect and not result.files[0].slips


def test_a_module_is_confined(grade_files, tmp_path):
    writes = SQUARE.replace("    return", f"    open({str(tmp_path / 'x')!r}, 'w')\n    return")
    result = grade_files({"work.py": work("from costs import *"), "costs.py": writes})
    assert "does not allow" in feedback(result) and not list(tmp_path.iterdir())


def test_hw2s_files_must_stand_alone(grade, told):
    files = edited((MSE, "r**2", "square(r)"))
    files[LINEAR] = b"from utils import square\n" + files[LINEAR]
    result = grade(files | {"utils.py": b"def square(r): return r * r"})
    assert (result.score, told(result)) == (98, {})
    assert "it imports utils.py, but each file must stand alone" in feedback(result)


@pytest.mark.slow
def test_packages_can_be_allowed_by_file(assignment_of):
    pytest.importorskip("scipy")
    assignment = assignment_of(
        "def by_hand(z): return 1 / (1 + np.exp(-z))",
        "@grades(['by_hand', 'by_library'], 1)\n"
        "def test_both(submitted): expect(submitted, 0.5); expect(submitted, -2.0)",
        'packages = { "library.py" = ["scipy"] }',
        files=["work.py", "library.py"],
        library="from scipy.special import expit\ndef by_library(z): return expit(z)",
    )
    wrappers = [
        "from scipy.special import expit",
        "from library import expit",
        "from mine import expit",
        "import importlib; expit = importlib.import_module('scipy.special').expit",
    ]
    with Grader(assignment) as grader:
        assert grader.grade(assignment.sources).score == 2
        for line in wrappers:
            wrapping = {"work.py": f"{line}\ndef by_hand(z): return expit(z)".encode()}
            result = grader.grade(assignment.sources | wrapping | {"mine.py": wrappers[0].encode()})
            assert (result["by_hand"].score, result["by_library"].score) == (0, 1), line
            assert "NumPy, scipy" not in feedback(result), line
            assert "where it needs" not in feedback(result), line


def test_no_edit_is_advised_in_a_module_that_the_course_handed_out(assignment_of):
    assignment = assignment_of(
        "from given import square\ndef energy(x): return square(x) / 2",
        "@grades('energy', 1)\n"
        "def test_energy(submitted): expect(submitted, 3.0); expect(submitted, -2.0)",
        'handout = ["given.py"]',
        given="def square(x): return x * x\ndef cube(x): return x**3",
    )
    wrong = b"import given as g\ndef energy(x): return g.cube(x) / 2"
    with Grader(assignment) as grader:
        result = grader.grade({"work.py": wrong})
    assert result.score < 1 and "x**2" not in feedback(result)
