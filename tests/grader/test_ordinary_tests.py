"""A course's own pytest files and doctests grade as they are."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from hwgrader.assignment.folder import load
from hwgrader.authoring.verify import verify
from hwgrader.errors import GraderFault
from hwgrader.feedback import feedback
from hwgrader.grader import Grader

ROOT = Path(__file__).parents[2]
STATS = '''\
import warnings
import numpy as np

def centre(x):
    """
    >>> centre(np.array([1.0, 3.0])).tolist()
    [-1.0, 1.0]
    """
    if not len(x):
        raise ValueError("x is empty")
    return x - np.mean(x)

def scale(x):
    if np.std(x) == 0:
        warnings.warn("x is constant")
        return centre(x)
    return centre(x) / np.std(x)

def report(x):
    print(f"mean {np.mean(x):.1f}")

class Scaler:
    def fit(self, x):
        self.top = np.max(x)
        return self
    def transform(self, x):
        return x / self.top
'''
TESTS = """\
import unittest
import numpy as np, pytest
import stats
from stats import Scaler, centre, report, scale

@pytest.fixture(scope="module")
def x(): return np.array([1.0, 2.0, 6.0])

def test_centre(x): np.testing.assert_allclose(centre(x), [-2, -1, 3])
@pytest.mark.parametrize("shift", [5, -1])
def test_shift(x, shift): assert stats.centre(x + shift) == pytest.approx([-2, -1, 3])
def test_empty():
    with pytest.raises(ValueError, match="empty"): centre(np.array([]))
def test_scale(x):
    assert np.std(scale(x)) == pytest.approx(1)
    np.testing.assert_allclose(scale(x) * np.std(x), centre(x))
def test_constant():
    with pytest.warns(UserWarning, match="constant"): assert not scale(np.ones(2)).any()
def test_output(x, capsys):
    report(x)
    assert capsys.readouterr().out == "mean 3.0\\n"
class TestScaler(unittest.TestCase):
    def setUp(self): self.scaler = Scaler().fit(np.array([1.0, 4.0]))
    def test_fit(self):
        self.assertIsInstance(self.scaler, Scaler)
        self.assertEqual(self.scaler.top, 4)
    def test_transform(self): self.assertAlmostEqual(self.scaler.transform(2.0), 0.5)
"""
EXAMPLES = """\
>>> import numpy as np
>>> from stats import *
>>> x = np.array([1.0, 3.0])

centre
------
>>> z = centre(x)
>>> z.tolist()
[-1.0, 1.0]
>>> centre(x[:0])
Traceback (most recent call last):
ValueError: x is empty

scale
-----
>>> scale(5 * z).tolist()
[-1.0, 1.0]

The report
----------
>>> report(z + 2)
mean 2.0
"""


def write(folder, settings="", **texts):
    texts = {"stats.py": STATS, "test_stats.py": TESTS} | texts
    texts["assignment.toml"] = f'title = "Stats"\nfiles = ["stats.py"]\n{settings}'
    for name, text in texts.items():
        (folder / name).write_text(textwrap.dedent(text))
    return load(folder)


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stats")
    with Grader(write(folder, "points = { test_centre = 3, test_shift = 0.5 }")) as grader:
        yield grader


def graded(grader, old, new):
    assert STATS.count(old) == 1
    return grader.grade({"stats.py": STATS.replace(old, new).encode()})


def test_each_test_goes_to_the_function_that_it_is_about(grader):
    points = {function.name: function.points for function in grader.prove().functions}
    assert points == {"centre": 5, "scale": 2, "report": 1, "Scaler.fit": 1, "Scaler.transform": 1}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "old", "new", "line"),
    [
        ("centre", "x - np.mean(x)", "x - np.sum(x)", 11),
        ("centre", "x - np.mean(x)", "x + np.mean(x)", 11),
        ("scale", "/ np.std(x)", "/ np.var(x)", 17),
        ("Scaler.fit", "np.max", "np.min", 24),
        ("Scaler.transform", "x / self.top", "x * self.top", 27),
    ],
)
def test_one_mistake_costs_once_and_its_line_is_named(function, old, new, line, grader):
    result = graded(grader, old, new)
    assert [each.name for each in result.functions if each.score < each.points] == [function]
    assert result[function].faults[0].line == line and result[function].faults[0].fix


@pytest.mark.parametrize(
    ("old", "new", "failing"),
    [
        ('"x is empty"', '"no data"', "test_empty"),
        ('warnings.warn("x is constant")', "pass", "test_constant"),
        ("mean {np", "Mean: {np", "test_output"),
    ],
)
def test_exceptions_warnings_and_output_count(old, new, failing, grader):
    outcomes = [o for function in graded(grader, old, new).functions for o in function.outcomes]
    assert [outcome.title for outcome in outcomes if outcome.fault] == [failing]


def test_a_failing_assertion_is_quoted_with_the_functions_own_input(grader):
    text = feedback(graded(grader, "centre(x) / np.std(x)", "np.sin(x) * np.cos(x) ** 3"))
    assert "assert np.std(scale(x)) == pytest.approx(1)" in text and "x=[1, 2, 6]" in text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "files", "points"),
    [
        ("", {"test_stats.py": f'"""\n{EXAMPLES}"""'}, {"centre": 1, "scale": 1, "report": 1}),
        (
            'tests = ["examples.txt"]\npoints = { scale = 2 }',
            {"examples.txt": EXAMPLES},
            {"centre": 1, "scale": 2, "report": 1},
        ),
        ('tests = ["stats.py", "test_*.py::test_sc*"]', {}, {"centre": 1, "scale": 1}),
    ],
    ids=["a docstring", "a text file", "the solution's own"],
)
def test_doctests_grade_by_section(settings, files, points, tmp_path):
    with Grader(write(tmp_path, settings, **files)) as grader:
        assert {f.name: f.points for f in grader.prove().functions} == points
        result = graded(grader, "x - np.mean(x)", "np.cos(x) ** 2 / 9")
    assert {f.name: f.score for f in result.functions} == points | {"centre": 0}
    assert "expected  [-1.0, 1.0]" in feedback(result)


def test_grades_can_price_a_test_that_imports_the_function(tmp_path):
    tests = """
        import numpy as np
        from hwgrader import grades
        from stats import centre, scale
        @grades("scale", 4, checks="inputs")
        def test_it(): assert scale(centre(np.array([1.0, 5.0]))).tolist() == [-1, 1]
    """
    with Grader(write(tmp_path, **{"test_stats.py": tests})) as grader:
        assert grader.prove()["scale"].points == 4
        assert graded(grader, "/ np.std(x)", "/ np.sin(x) * 9").score == 0


def test_each_run_of_a_method_gets_a_new_instance_and_its_set_up(tmp_path):
    tests = """
        import numpy as np
        from stats import centre
        class TestPlain:
            def test_centre(self):
                assert not vars(self)
                self.z = centre(np.array([1.0, 3.0]))
                assert self.z.tolist() == [-1, 1]
        class TestWithSetUp:
            def setup_method(self): self.x = np.array([1.0, 5.0])
            def test_centre(self): assert centre(self.x).tolist() == [-2, 2]
    """
    with Grader(write(tmp_path, **{"test_stats.py": tests})) as grader:
        assert grader.prove().score == 2
        assert graded(grader, "x - np.mean(x)", "x - x.mean()").score == 2


def test_verify_gives_all_its_refusals_at_once_each_with_what_to_do(tmp_path):
    tests = """
        import os, numpy as np, pytest, stats
        class Mine(stats.Scaler): pass
        def test_fine(): assert stats.centre(np.ones(2)).sum() == 0
        def test_readme(): assert os.path.exists("stats.py")
        def test_typo(): assert stats.centre(np.ones(2)).sum() == 1
        def test_vars(): assert vars(stats.Scaler()) == {}
        def test_subclass(): assert Mine().fit(np.ones(2)).top == 1
        @pytest.mark.skip(reason="later")
        def test_later(): pass
    """
    files = {"test_stats.py": tests, "mistakes.py": "MISTAKES = [1]"}
    with Grader(write(tmp_path, "points = { test_fnie = 2 }", **files)) as grader:
        with pytest.raises(GraderFault) as refusal:
            list(verify(grader))
        assert grader.grade(grader.assignment.sources).grader_fault
    expected = [
        "points names test_fnie",
        "test_readme calls no function of a student's, so it tests nobody: leave it out",
        "the solution fails test_stats.py::test_typo, at test_stats.py, line 6",
        "test_later was skipped (later): make it run",
        "It passes under plain pytest",
        "test_subclass runs the solution's code",
        "no # BEGIN SOLUTION: add the marks, or name the course's own `starter`",
        "MISTAKES must hold only",
    ]
    assert len(refusal.value.problems) == len(expected)
    for words, problem in zip(expected, refusal.value.problems):
        assert words in problem


@pytest.mark.slow
@pytest.mark.parametrize(
    ("test", "words"),
    [
        (
            "def test_it(monkeypatch): monkeypatch.setattr(np, 'average', None); centre(X)",
            "a patch",
        ),
        ("def test_it():\n    with mock.patch('numpy.average'): centre(X)", "a patch"),
        ("def test_it(): centre(X); assert 'for' not in inspect.getsource(centre)", "code"),
        ("def test_it(): centre(X); assert centre.__doc__", "function's code"),
        ("Z = centre(X)\ndef test_it(): assert centre(Z).sum() == 0", "when it is imported"),
        ("def test_it(): assert centre(X)[0] < stats.RATE", "the variable RATE"),
        (
            'def test_it():\n    """\n    >>> centre(X).size, stats.RATE\n    (2, 0.1)\n    """',
            "RATE",
        ),
    ],
)
def test_what_would_judge_the_solution_in_the_students_place_is_refused(test, words, tmp_path):
    opening = "import inspect, numpy as np, stats\nfrom unittest import mock\n"
    opening += "from stats import centre\nX = np.array([1.0, 3.0])\n"
    files = {"stats.py": f"{STATS}RATE: float = 0.1\n", "test_stats.py": opening + test}
    with Grader(write(tmp_path, **files)) as grader, pytest.raises(GraderFault, match=words):
        grader.prove()


def test_nothing_that_a_test_keeps_reaches_the_next_student(tmp_path):
    tests = """
        import functools, numpy as np
        from stats import centre
        np.random.seed(42)
        rng, seen = np.random.default_rng(0), []
        @functools.cache
        def centred(): return centre(np.array([1.0, 3.0]))
        def test_cached(): assert centred().tolist() == [-1, 1]
        def test_list(): seen.append(centre(np.ones(2))); assert len(seen) == 1
        def test_first_draw(): assert centre(rng.random(2))[0] > 0.18  # 0.637 and 0.270
        def test_second_draw(): assert 0 < centre(rng.random(2))[0] < 0.02  # 0.041 and 0.017
        def test_seed(): assert centre(np.random.rand(2))[1] > 0.28  # 0.375 and 0.951
    """
    with Grader(write(tmp_path, **{"test_stats.py": tests})) as grader:
        junk = "np.cos(0 * x) * x[0] ** 0.5 - 9"
        results = [graded(grader, "x - np.mean(x)", code) for code in ["x - x.mean()", junk] * 2]
    passed = [[not o.fault for o in result["centre"].outcomes] for result in results]
    assert all(passed[0]) and not passed[1][0] and passed[2:] == passed[:2]


def test_a_doctests_section_may_check_what_an_earlier_one_computed(tmp_path):
    text = "Set up\n---\n>>> import stats, numpy as np\n>>> z = stats.centre(np.arange(3.0))\n\n"
    text += "Values\n---\n>>> z.tolist()\n[-1.0, 0.0, 1.0]\n"
    with Grader(write(tmp_path, 'tests = ["a.txt"]', **{"a.txt": text})) as grader:
        result = graded(grader, "x - np.mean(x)", "np.cos(x) ** 2 / 9")
    assert (result.score, result.points) == (0, 1)


def test_enums_and_exceptions_keep_their_class_both_ways(tmp_path):
    solution = """
        import enum, numpy as np
        class Kind(enum.Enum):
            LOW, HIGH = 1, 2
        def invert(a): return np.linalg.inv(a)
        def kind(a, on_high):
            try:
                invert(a)
                return on_high()
            except (np.linalg.LinAlgError, ZeroDivisionError):
                return Kind.LOW
    """
    tests = """
        import numpy as np
        from stats import Kind, invert, kind
        def test_invert(): assert invert(2 * np.eye(1)) == 0.5
        def test_kind():
            assert kind(np.eye(2), lambda: Kind.HIGH) is Kind.HIGH
            assert kind(np.eye(2), lambda: 1 / 0) == kind(np.ones((2, 2)), None) == Kind.LOW
    """
    with Grader(write(tmp_path, **{"stats.py": solution, "test_stats.py": tests})) as grader:
        answer = textwrap.dedent(solution).replace("return np.linalg.inv(a)", "pass")
        result = grader.grade({"stats.py": answer.encode()})
    assert (result["invert"].score, result["kind"].score) == (0, 1)


def test_a_test_with_no_points_is_left_out(tmp_path):
    files = {"test_stats.py": TESTS + "def test_readme(): open('README.md')\n"}
    with Grader(write(tmp_path, "points = { test_readme = 0, test_scale = 0 }", **files)) as grader:
        assert [outcome.title for outcome in grader.prove()["scale"].outcomes] == ["test_constant"]


@pytest.mark.slow
def test_k_runs_only_what_it_selects(tmp_path, folder_of):
    log = tmp_path / "log"
    noting = f"def test_other():\n    open({str(log)!r}, 'w').close()\n    centre(np.ones(2))\n"
    folder = folder_of({})
    write(folder, **{"test_stats.py": TESTS + noting})
    command = [sys.executable, "-m", "pytest", "-q", "-p", "hwgrader.plugin", folder, "-k"]
    for selection, outcome in (("test_scale or test_empty", "2 passed"), ("other", "1 passed")):
        assert not log.exists()
        done = subprocess.run([*command, selection], cwd=ROOT, capture_output=True, text=True)
        assert outcome in done.stdout
    assert log.exists()
