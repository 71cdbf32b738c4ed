"""Mistakes of the kinds that real students make, in an assignment of plain asserts."""

import json
import textwrap

import numpy as np
import pytest

from hwgrader.assignment.folder import load
from hwgrader.authoring.gradescope import results_json
from hwgrader.feedback import feedback
from hwgrader.grader import Grader

SOLUTION = """\
import numpy as np

def cost(y, X, w):
    return np.mean((y - X @ w) ** 2) / 2

def slope(y, X, w):
    return X.T @ (X @ w - y) / len(y)

def descend(y, X, start, steps, rate):
    w = start
    for _ in range(steps):
        w = w - rate * slope(y, X, w)
    return w, cost(y, X, w)

def sample(y, X, start, steps, rate):
    w = start
    for _ in range(steps):
        i = np.random.randint(len(y))
        w = w - rate * slope(y[i : i + 1], X[i : i + 1], w)
    return w, cost(y, X, w)

def ridge(y, X, penalty):
    w = np.linalg.solve(X.T @ X + 2 * len(y) * penalty * np.eye(X.shape[1]), X.T @ y)
    return w, cost(y, X, w)

def nearest(X, point, k):
    gaps = np.sum((X - point) ** 2, axis=1)
    return np.sort(np.argsort(gaps, kind="stable")[:k])

class Scaler:
    def fit(self, X):
        self.centre, self.spread = X.mean(axis=0), X.std(axis=0)
        return self

    def apply(self, X):
        return (X - self.centre) / self.spread
"""
TESTS = '''\
import numpy as np
from hwgrader import grades

rng = np.random.default_rng(0)
X, Y, W = rng.normal(size=(6, 2)), rng.normal(size=6), np.array([0.5, -1.0])

def same(got, want):
    assert np.shape(got[0]) == (2,) and np.allclose(got[0], want[0], rtol=1e-6)
    assert np.shape(got[1]) == () and np.isclose(got[1], want[1], rtol=1e-6)

@grades("descend", 2)
def test_none(submitted, solution):
    """No step."""
    same(submitted(Y, X, W.copy(), 0, 0.1), solution(Y, X, W, 0, 0.1))

@grades("descend", 8)
def test_some(submitted, solution):
    """Some steps."""
    same(submitted(Y, X, W.copy(), 3, 0.3), solution(Y, X, W, 3, 0.3))
    same(submitted(Y, X, W.copy(), 40, 1e-4), solution(Y, X, W, 40, 1e-4))

@grades("sample", 10)
def test_sample(submitted):
    """It learns, and gives the loss on all the data."""
    w, loss = submitted(X @ W, X, np.zeros(2), 30, 0.1)
    assert np.abs(w - W).max() < 0.8
    np.testing.assert_allclose(loss, np.mean((X @ W - X @ w) ** 2) / 2)

@grades("ridge", 10)
def test_ridge(submitted, solution):
    """Weights and loss."""
    same(submitted(Y, X, 0.4), solution(Y, X, 0.4))

@grades("nearest", 6)
def test_nearest(submitted, solution):
    """The k nearest rows."""
    for k in (1, 3, 6):
        assert list(submitted(X, W, k)) == list(solution(X, W, k))

@grades("nearest", 4)
def test_ties(submitted):
    """Ties go to the earlier row."""
    assert list(submitted(np.array([[1.0], [1.0], [5.0]]), np.zeros(1), 1)) == [0]

@grades("Scaler", 10)
def test_scaler(submitted):
    """Columns get mean 0 and spread 1."""
    scaled = submitted().fit(X).apply(X)
    assert np.allclose([scaled.mean(axis=0), scaled.std(axis=0)], [[0, 0], [1, 1]])
'''
STEP, END = "w = w - rate * slope(y, X, w)", "\n    return w, cost(y, X, w)"
DRAW = "w = w - rate * slope(y[i : i + 1], X[i : i + 1], w)"
SOLVED = "X.T @ y)"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """Grade the solution with each (old, new) replaced."""
    folder = tmp_path_factory.mktemp("assignment")
    (folder / "assignment.toml").write_text('title = "T"\nfiles = ["work.py"]')
    (folder / "work.py").write_text(SOLUTION)
    (folder / "test_work.py").write_text(TESTS)
    with Grader(load(folder)) as grader:

        def grade(*edits, **modules):
            text = SOLUTION
            for old, new in edits:
                assert text.count(old) == 1, old
                text = text.replace(old, new)
            files = {"work": text} | modules
            result = grader.grade(
                {f"{n}.py": textwrap.dedent(t).encode() for n, t in files.items()}
            )
            assert result.grader_fault is None
            return result

        yield grade


def test_a_loss_from_before_the_last_update_is_one_mistake_though_it_also_crashes(graded):
    mark = graded((STEP + END, f"loss = cost(y, X, w)\n        {STEP}\n    return w, loss"))[
        "descend"
    ]
    stale, crash = mark.faults
    assert "from before the last update" in stale.sentence
    assert (stale.code, stale.test, stale.cost) == ("loss = cost(y, X, w)", "Some steps", 5)
    assert "when steps is 0" in crash.sentence
    assert (crash.code, crash.cost, mark.score) == ("return w, loss", 0, 5)


def test_swapped_results_are_undone_and_the_next_fault_is_found(graded):
    body = f"{STEP}\n        loss = cost(y, X, w)\n    return loss, w"
    result = graded(
        (STEP + END, body),
        (
            "def descend(y, X, start, steps, rate):",
            "def descend(y, X, start, steps, rate):\n    loss = 0",
        ),
    )
    swap, zero = result["descend"].faults
    assert (swap.sentence, swap.fix) == (
        "the two results are swapped",
        "`loss, w` should be `w, loss`",
    )
    assert "when steps is 0" in zero.sentence and zero.code == "loss = 0"
    assert [(fault.test, fault.cost) for fault in (swap, zero)] == [
        ("Some steps", 5),
        ("No step", 2),
    ]

    tests = {test["name"]: test for test in json.loads(results_json(result, []))["tests"]}
    none, some = tests["descend: No step"], tests["descend: Some steps"]
    assert (none["score"], some["score"]) == (0, 3)
    assert none["output"].startswith("descend loses 2 points: the second result is wrong when")
    assert some["output"].startswith("descend loses 5 points: the two results are swapped")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "old", "new", "words", "line"),
    [
        (
            "sample",
            DRAW + END,
            f"{DRAW}\n    return w, cost(y[[i]], X[[i]], w)",
            "one sample alone",
            "return w, cost(y[[i]]",
        ),
        (
            "descend",
            STEP,
            "g = X.T @ (X @ w - y)\n        w = w - rate * g",
            "a division by N is missing",
            "g = X.T",
        ),
        ("ridge", "2 * len(y) * penalty", "penalty", "lacks a factor of 2 * N", "w = np.linalg"),
        (
            "ridge",
            SOLVED + END,
            f"{SOLVED}{END} + penalty * w @ w",
            "includes a term with penalty",
            "return w, cost",
        ),
        ("ridge", SOLVED + END, f"{SOLVED}\n    return w", "leaves out the second", "return w"),
        (
            "descend",
            f"steps):\n        {STEP}",
            f"steps + 1):\n        {STEP}",
            "one step too many",
            "for _ in",
        ),
        (
            "descend",
            STEP,
            "i = np.random.permutation(len(y))[:2]\n        w = w - rate * slope(y[i], X[i], w)",
            "random draws",
            "w = w - rate",
        ),
        (
            "descend",
            STEP,
            f"{STEP}\n        if rate * abs(slope(y, X, w)).max() < 1e-3: break",
            "do not stop early",
            "if rate",
        ),
        (
            "sample",
            "y[i : i + 1], X[i : i + 1]",
            "y[i], X[i]",
            "one number out of an array",
            "w = w - rate",
        ),
        (
            "ridge",
            SOLVED + END,
            f"{SOLVED}{END}[0][0]",
            "index of a single number",
            "return w, cost",
        ),
        ("ridge", SOLVED, f"{SOLVED}\n    w = w.reshape(-1, 1)", "mixes a column", "w = w.reshape"),
        (
            "ridge",
            "def ridge(y, X, penalty)",
            "def ridge(y, X, size, penalty)",
            "more arguments",
            "def ridge",
        ),
        ("ridge", SOLVED, f"{SOLVED}\n    assert y.ndim == 2", "refuses an input", "assert y.ndim"),
        ("Scaler", "X.std(axis=0)", "X.var(axis=0)", "", "self.centre, self.spread"),
    ],
)
def test_the_cause_and_its_line_are_found(function, old, new, words, line, graded):
    result = graded((old, new))
    assert [mark.name for mark in result.functions if mark.faults] == [function]
    fault = result[function].faults[0]
    assert words in fault.sentence and fault.code.startswith(line)
    assert sum(each.cost for each in result[function].faults) == 10 - result[function].score > 0


def test_a_mistake_in_each_of_two_helpers_in_another_file(graded):
    helpers = """\
        import numpy as np
        def total(y, X, w):
            r = y - X @ w
            return r @ r / 2
        def pull(y, X, w):
            r = X @ w - y
            return X.T @ r
    """
    body = "w = w - rate * mine.pull(y, X, w)\n    return w, mine.total(y, X, w)"
    mark = graded(("as np", "as np, mine"), (STEP + END, body), mine=helpers)["descend"]
    assert [(fault.file, fault.line) for fault in mark.faults] == [("mine.py", 7), ("mine.py", 4)]
    assert all("a division by N is missing" in fault.sentence for fault in mark.faults)


def test_a_helper_that_overwrites_its_argument(graded):
    helper = "def half(r):\n    r[:] = r / 2\n    return r\n\ndef ridge"
    body = f"{SOLVED}\n    r = y - X @ w\n    return w, half(r) @ r / len(r)"
    (fault,) = graded(("def ridge", helper), (SOLVED + END, body))["ridge"].faults
    assert fault.code == "r[:] = r / 2" and "half overwrites" in fault.sentence


@pytest.mark.skipif(hasattr(np, "Infinity"), reason="this NumPy still has the name")
def test_a_removed_alias_gets_the_name_in_the_message_and_the_next_fault_shows(graded):
    edits = [(SOLVED, f"{SOLVED}\n    best = np.Infinity")]
    mark = graded(*edits)["ridge"]
    assert [fault.fix for fault in mark.faults] == [
        "`best = np.Infinity` should be `best = np.inf`"
    ]
    assert mark.score == 9  # a fiftieth of the assignment
    alias, scale = graded(*edits, ("2 * len(y) * penalty", "len(y) * penalty"))["ridge"].faults
    assert (alias.cost, scale.cost) == (1, 5) and "penalty / 2" in scale.sentence


def test_an_edit_that_only_passes_the_tests_is_not_advised(graded):
    # With `width` for `k`, the tests' own sizes would pass.
    body = "width = X.shape[1]\n    return np.sort(np.argpartition(gaps, k)[:k])"
    mark = graded(('return np.sort(np.argsort(gaps, kind="stable")[:k])', body))["nearest"]
    fault = mark.faults[0]
    assert "argpartition" in fault.code
    assert fault.fix == "" or fault.fix.endswith("`np.argpartition(gaps, k - 1)`")


def test_the_title_of_the_failing_test_is_given_and_no_right_line_is_blamed(graded):
    later_first = "(len(gaps) - 1 - np.argsort(gaps[::-1], kind='stable'))"
    result = graded(('np.argsort(gaps, kind="stable")', later_first))
    (fault,) = result["nearest"].faults
    assert (fault.test, fault.cost) == ("Ties go to the earlier row", 4)
    assert not fault.code.startswith("gaps") and "Ties go to the earlier row" in feedback(result)


def test_an_edit_that_freezes_the_weights_does_not_mend_their_loss(graded):
    body = (
        "loss = cost(y, X, w)\n        w = w - rate * np.tanh(slope(y, X, w))\n    return w, loss"
    )
    mark = graded((STEP + END, body))["descend"]
    stale = next(fault for fault in mark.faults if "before the last update" in fault.sentence)
    assert stale.code == "loss = cost(y, X, w)"
    assert stale.fix in ("", "this belongs after line 13")


def test_an_exception_behind_a_mended_one_has_its_true_line(graded):
    edits = [(SOLVED, f"{SOLVED}\n    top = max(w, 0 * w)\n    top = missing(top)")]
    first, second = graded(*edits)["ridge"].faults
    assert first.fix == "`max(w, 0 * w)` should be `np.maximum(w, 0 * w)`"
    assert second.code == "top = missing(top)" and "missing" in second.sentence
