"""Classes, generators and other objects, which stay in the sandbox while a test uses them."""

from pathlib import Path

import pytest

from hwgrader.assignment.folder import load
from hwgrader.grader import Grader

ASSIGNMENTS = Path(__file__).with_name("assignments")
MEAN = """
class Mean:
    def fit(self, y):
        self.mean_ = y.mean()
        return self
    def predict(self, n): return np.full(n, self.mean_)
def error(y): return abs(Mean().fit(y).predict(len(y)) - y)
"""
TEST_MEAN = """
    Y = np.array([1.0, 2.0, 6.0])
    @pytest.fixture
    def model(submitted): return submitted().fit(Y)
    @grades("Mean.fit", 2)
    def test_fit(model): compare(model.mean_, 3)
    @grades("Mean.predict", 4)
    def test_predict(model): compare(model.predict(2), [3, 3])
    @grades("error", 8)
    def test_error(submitted): expect(submitted, Y, want=[2, 1, 3])
"""
FLAGGED = MEAN.replace("return self", "self._ready = True; return self").replace(
    "(n, ", "(self._ready * n, "
)
HIDDEN = MEAN.replace("self.mean_", "self._m").replace(
    "    def fit", "    mean_ = property(lambda self: self._m)\n    def fit"
)


@pytest.mark.slow
def test_a_wrong_method_costs_neither_the_next_nor_the_functions_that_use_its_class(marks):
    cases = [
        (MEAN, "y.mean()", 14),
        (MEAN, "y.sum()", 13),
        (MEAN, "y.mean(", 12),
        (FLAGGED, "np.sin(y).prod() ** 9", 12),
        (HIDDEN, "y.sum()", 13),
        (HIDDEN, "np.sin(y).prod() ** 9", 8),
    ]
    results = marks(MEAN, TEST_MEAN, *(text.replace("y.mean()", new) for text, new, _ in cases))
    assert [score for score, _ in results] == [score for *_, score in cases]
    assert "should be `self.mean_ = y.mean()`" in results[1][1] and "syntax error" in results[2][1]
    assert "a person should look" in results[-1][1]


def test_a_stand_in_reaches_a_default_and_a_table(marks):
    solution = "def gap(a, b): return abs(a - b)\n"
    solution += "def near(a, b, by=gap): return by(a, b) + ALL[0](a, 0)\nALL = [gap]"
    tests = """
        @grades(["gap", "near"], 1)
        def test_both(submitted): expect(submitted, 2.0, 7.0); expect(submitted, -3.0, 1.0)
    """
    assert marks(solution, tests, solution.replace("return abs(a - b)", "pass"))[0][0] == 1


def test_edits_of_what_an_object_holds_are_carried_both_ways(marks):
    solution = """
class Descent:
    def __init__(self, params, grads): self.params, self.grads = params, grads
    def step(self): self.params["w"] -= self.grads["w"]
"""
    tests = """
        @grades("Descent", 2)
        def test_step(submitted):
            params, grads = {"w": np.array([5.0, 7.0])}, {"w": np.zeros(2)}
            w, descent = params["w"], submitted(params, grads)
            grads["w"][:] = 1, 2
            descent.step()
            compare(w, [4, 5])
            descent.grads["w"][0] = 3
            descent.step()
            compare(descent.params, {"w": [1, 3]})
    """
    scores = [score for score, _ in marks(solution, tests, solution, solution.replace("-=", "+="))]
    assert scores == [2, 1]


def test_generators_and_dataclasses_are_compared(marks):
    solution = """
import dataclasses
@dataclasses.dataclass
class Span:
    low: float
    high: float
def span(x): return Span(x.min(), x.max())
def batches(x, n):
    for i in range(0, len(x), n): yield x[i : i + n]
"""
    tests = """
        X = np.array([3.0, 1.0, 4.0, 9.0, 5.0])
        @grades("span", 2)
        def test_span(submitted): expect(submitted, X)
        @grades("batches", 4)
        def test_batches(submitted):
            expect(submitted, X, 2)
            compare(next(submitted(X, 1)), [3])
    """
    endless = solution.replace("for i in range(0, len(x), n)", "while not (i := 0)")
    answers = solution, solution.replace("x.max()", "x.sum()"), endless
    (right, _), (wrong, said), (unending, _) = marks(solution, tests, *answers)
    assert (right, unending) == (6, 2) and wrong < 6 and "the result.high is wrong" in said


def test_a_tests_objects_run_in_the_grader_behind_their_public_names(marks):
    solution = "def apply(f, model): return f(model.predict(model.k))"
    tests = """
        class Model:
            k, _answer = 3, 12
            def predict(self, x): return 2 * x
        @grades("apply", 1)
        def test_apply(submitted): compare(submitted(lambda v: 2 * v, Model()), 12)
    """
    prying = [f"def apply(f, model): return {x}" for x in ("model._answer", "f.__globals__")]
    assert [score for score, _ in marks(solution, tests, solution, *prying)] == [1, 0, 0]


@pytest.mark.slow
def test_a_second_file_keeps_its_marks_without_the_first():
    pytest.importorskip("scipy")
    assignment = load(ASSIGNMENTS / "ridge")
    _, second = assignment.files
    with Grader(assignment) as grader:
        result = grader.grade({second: assignment.sources[second]})
    assert result.score == sum(f.points for f in result.functions if f.file == second) > 0
