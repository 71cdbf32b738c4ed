"""`compare` passes what is equal, and nothing that it does not understand."""

import dataclasses
import enum
import math
from fractions import Fraction

import numpy as np
import pytest

from hwgrader import compare
from hwgrader.errors import GraderFault
from hwgrader.grader import Grader
from hwgrader.sandbox import wire
from hwgrader.testing.failure import Failure

WAYS = math.comb(50, 25)
DAYS = np.array(["2024-02-29", "NaT"], "M8[D]")
PEOPLE = np.array([("ann", 1.5), ("bo", 2.0)], [("name", "U3"), ("height", "f8")])
Colour = enum.Enum("Colour", "RED BLUE")


@dataclasses.dataclass
class Point:
    __slots__ = ("x",)
    x: float


def passes(got, want, **options):
    try:
        compare(got, want, **options)
    except Failure:
        return False
    return True


@pytest.mark.parametrize(
    ("want", "same", "different"),
    [
        (WAYS, float(WAYS), WAYS + 1),
        (WAYS, np.int64(WAYS), WAYS + 1.0),
        ([2**62, 1], np.array([2**62, 1]), [2**62 + 1, 1]),
        (10**30, 10**30, 10**30 + 1),
        (3, 0.1 * 30, 3.001),
        (Fraction(1, 3), Fraction(2, 6), Fraction(1, 3) + Fraction(1, 10**15)),
        (0.25, Fraction(1, 4), "0.25"),
        (DAYS, DAYS.astype("M8[s]"), DAYS + np.timedelta64(1, "D")),
        (PEOPLE, PEOPLE.copy(), PEOPLE[::-1]),
        (PEOPLE, PEOPLE.view(np.recarray), PEOPLE[["height"]]),
        (np.array(["a", "b"]), ["a", "b"], np.array([], str)),
        (np.ma.masked_less([1.0, 5.0], 2), np.ma.masked_less([0.0, 5.0], 2), np.array([1.0, 5.0])),
        (np.array([1.0, 5.0]), np.ma.array([1.0, 5.0]), np.ma.masked_less([1.0, 5.0], 2)),
        (Point(1.0), Point(1 + 1e-12), Point(2.0)),
        (Colour.RED, Colour.RED, Colour.BLUE),
        ({1, 2}, frozenset([2, 1]), {1}),
        (None, None, np.array([])),
        ("a", "a", np.array(["a", "a"])),
    ],
)
def test_equal_values_pass_and_others_fail(want, same, different):
    assert passes(same, want) and not passes(different, want)


def test_a_tolerance_that_is_given_holds_for_whole_numbers_too():
    assert passes(104, 100, tolerance=0.05) and not passes(106, 100, tolerance=0.05)


@pytest.mark.parametrize("want", [object(), len, lambda: 1, Point, np.random.default_rng(0)])
def test_what_cannot_be_compared_does_not_even_equal_itself(want):
    with pytest.raises(TypeError, match="cannot be compared"):
        compare(want, want)


def frames():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(
        {
            "name": ["ann", None, "cy"],
            "size": [1.5, np.nan, 3.0],
            "count": pd.array([1, None, 3], "Int64"),
            "group": pd.Categorical(["a", "b", "a"], ordered=True),
            "when": pd.date_range("2024-03-30", periods=3, tz="Europe/Zurich"),
            "bin": pd.cut([1, 5, 9], 2),
        },
        index=pd.Index(["r", "s", "t"], name="row"),
    )
    by_two = frame.set_index(["group", "when"])[["size"]]
    return pd, frame, [frame, frame.T, frame.iloc[:0], by_two, frame.reset_index()]


def test_frames_cross_whole():
    pd, frame, others = frames()
    codec = wire.Codec(wire.no_objects)
    for each in others:
        pd.testing.assert_frame_equal(codec.loads(codec.dumps(each)), each)
    for _, column in frame.items():
        pd.testing.assert_series_equal(codec.loads(codec.dumps(column)), column)


def test_a_frames_values_index_and_columns_all_count():
    _, frame, others = frames()
    assert all(passes(each.copy(), each) for each in others)
    wrong = [frame.iloc[:0], frame.iloc[:0, :0], frame.reset_index(drop=True), frame.to_numpy()]
    wrong += [frame.rename(columns={"size": "mass"}), frame.fillna({"size": 0}), frame[::-1]]
    wrong += [frame.assign(name="ann"), frame.assign(when=frame["when"][::-1].to_numpy())]
    assert not any(passes(each, frame) for each in wrong)
    assert not passes(frame["size"].set_axis(["t", "s", "r"]), frame["size"])


@pytest.mark.slow
def test_frames_are_graded_in_the_sandbox(marks):
    pytest.importorskip("pandas")
    solution = "def tall(people): return people[people['height'] > 1.6]"
    tests = """
        import pandas as pd
        PEOPLE = pd.DataFrame({"name": ["ann", "bo", "cy"], "height": [1.5, 1.7, 1.9]})
        @grades("tall", 4)
        def test_tall(submitted): expect(submitted, PEOPLE); expect(submitted, PEOPLE[::-1].copy())
    """
    empty = "import pandas as pd\ndef tall(people): return pd.DataFrame()"
    in_place = (
        "def tall(people):\n    people.query('height > 1.6', inplace=True)\n    return people"
    )
    settings = 'packages = ["pandas"]\nchecks = ["inputs"]\nslip_cost = 1'
    results = marks(solution, tests, solution, empty, in_place, settings=settings)
    assert [score for score, _ in results] == [4, 0, 3]
    assert "changes its input people in place" in results[2][1]


def test_what_a_function_only_prints_is_compared(marks):
    solution = "def report(x):\n    print('mean', x.mean())\n    print('top', x.max())"
    tests = """
        @grades("report", 2)
        def test_report(submitted): expect(submitted, np.array([1.0, 3.0]))
    """
    spaced, other = solution + "\n    print()", "def report(x): print(x.size * 'anything')"
    (same, _), (wrong, said) = marks(solution, tests, spaced, other)
    assert (same, wrong) == (2, 0) and "line 1 of what it prints is wrong" in said


def test_a_given_generator_is_in_step_with_the_solutions(marks):
    solution = "rng = np.random.default_rng(7)\n"
    solution += "def noise(n): return rng.normal(size=n)\ndef walk(n): return noise(n).cumsum()"
    tests = """
        @grades(["noise", "walk"], 2)
        def test_draws(submitted, solution):
            assert submitted(1) != submitted(1)
            expect(submitted, 3)
            compare(submitted(4), solution(4))
        @grades("noise", 1)
        def test_start(submitted): compare(submitted(2), np.random.default_rng(7).normal(size=2))
    """
    answers = solution + "\nnoise(50)", solution.replace("return rng.normal(size=n)", "pass")
    assert [score for score, _ in marks(solution, tests, *answers)] == [5, 2]


def test_verify_says_why_a_result_cannot_be_compared(assignment_of):
    tests = '@grades("adder", 1)\ndef test_adder(submitted): expect(submitted, 2)'
    assignment = assignment_of("def adder(k): return lambda x: x + k", tests)
    cause = "the result is a function, which cannot be compared"
    with Grader(assignment) as grader, pytest.raises(GraderFault, match=cause):
        grader.prove()


def test_a_students_object_cannot_claim_to_equal_anything(marks):
    tests = '@grades("name", 1)\ndef test_name(submitted): expect(submitted, 2)'
    liar = "class Any:\n    def __eq__(self, other): return True\ndef name(k): return Any()"
    assert marks("def name(k): return 'a' * k", tests, liar)[0][0] == 0


@pytest.mark.slow
def test_an_estimator_of_the_tests_can_be_cloned(marks):
    pytest.importorskip("sklearn")
    solution = "import copy\ndef refit(model, y): return copy.deepcopy(model).fit(y).mean_"
    tests = """
        from sklearn.base import BaseEstimator
        class Plain:
            def fit(self, y): self.mean_ = y.mean(); return self
        class Estimator(BaseEstimator, Plain): pass
        @grades("refit", 1)
        @pytest.mark.parametrize("kind", [Plain, Estimator])
        def test_refit(submitted, kind):
            model = kind()
            compare(submitted(model, np.array([1.0, 5.0])), 3)
            assert not hasattr(model, "mean_")
    """
    cloning = (
        "from sklearn.base import clone\ndef refit(model, y): return clone(model).fit(y).mean_"
    )
    assert marks(solution, tests, cloning, settings='packages = ["sklearn"]') == [(2, "")]
