"""HW1's hidden tests accept each reading of the handout, and charge each mistake once."""

import pytest

UPDATE, LOSS, DESCENT = "linreg_grad_update", "mse_loss", "linreg_grad_descent"
PLAIN = """\
import numpy as np

def linreg_grad_update(w_old, X, y, alpha):
    assert w_old.shape == (3,)
    error = w_old[0] + w_old[1] * X[:, 0] + w_old[2] * X[:, 1] - y
    slopes = 2 * np.array([error.mean(), (error * X[:, 0]).mean(), (error * X[:, 1]).mean()])
    return w_old - alpha * slopes

def mse_loss(y_hat, y):
    assert y_hat.shape == y.shape
    return np.mean((y_hat - y) ** 2)

def linreg_grad_descent(X, y, alpha, stopping_threshold=1e-6, max_iters=10000):
    w_old = np.random.randn(3)
    losses, history, count = [], [], 0
    while True:
        losses.append(mse_loss(w_old[0] + X @ w_old[1:], y))
        history.append(w_old)
        w_new = linreg_grad_update(w_old, X, y, alpha)
        if np.sqrt(np.sum((w_new - w_old) ** 2)) < stopping_threshold:
            break
        if count > max_iters:
            break
        w_old = w_new
        count += 1
    return w_new, losses, history
"""
RECORD, STEP = (
    "        history.append(w_old)\n",
    "        w_new = linreg_grad_update(w_old, X, y, alpha)\n",
)


def edited(old, new):
    assert PLAIN.count(old) == 1
    return {"hw1_foundations.py": PLAIN.replace(old, new).encode()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("count > max_iters", "count > max_iters"),
        ("count > max_iters", "count >= max_iters"),
        ("count > max_iters", "count + 1 >= max_iters"),
        ("np.random.randn(3)", "np.zeros(3)"),
        ("np.random.randn(3)", "np.random.default_rng().normal(size=3)"),
        ("np.random.randn(3)", "np.full(3, 1e4)"),
        ("< stopping", "<= stopping"),
        (RECORD + STEP, STEP + RECORD.replace("old", "new")),
        ("return w_new, losses, history", "return w_new, losses, [*history, w_new]"),
        ("return w_new, losses, history", "return w_new, np.array(losses), np.array(history)"),
        ("append(w_old)", "append(w_old.tolist())"),
        ("return w_new,", "return w_old,"),
    ],
)
def test_a_reasonable_reading_gets_full_marks(old, new, grade_hw1, told):
    result = grade_hw1(edited(old, new))
    assert (told(result), result.score) == ({}, 2.5)
    assert [function.points for function in result.functions] == [1, 0.5, 1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "old", "new", "score", "words"),
    [
        (UPDATE, "2 * np.array", "np.array", 2, "factor 2 is lost"),
        (UPDATE, "w_old - alpha", "w_old + alpha", 2, "uphill"),
        (UPDATE, "(error * X[:, 1])", "(error * X[:, 0])", 2, "entry [2]"),
        (UPDATE, "    assert w_old.shape == (3,)\n", "", 2.4, "given check"),
        (
            UPDATE,
            "return w_old - alpha * slopes",
            "w_old -= alpha * slopes; return w_old",
            2,
            "integers",
        ),
        (LOSS, "np.mean((y_hat", "np.sum((y_hat", 2.25, "sums"),
        (LOSS, "return np.mean((y_hat - y) ** 2)", "return None", 2, "stub"),
        (DESCENT, "np.sqrt(np.sum", "(np.sum", 2, "root"),
        (
            DESCENT,
            "np.sqrt(np.sum((w_new - w_old) ** 2))",
            "abs(w_new - w_old).max()",
            2.3,
            "Euclidean",
        ),
        (DESCENT, "count > max_iters", "count > 10000", 2.4, "max_iters"),
        (DESCENT, "        count += 1\n", "", 2.4, "max_iters"),
        (DESCENT, "w_old[0] + X @", "X @", 2.3, "loss"),
        (DESCENT, "append(w_old)", "append(history[0] if history else w_old)", 2.3, "w_history"),
        (
            DESCENT,
            "w_new, losses, history",
            "w_new, history, losses",
            2,
            "in the wrong order",
        ),
    ],
)
def test_a_mistake_is_charged_to_its_function(function, old, new, score, words, grade_hw1, told):
    result = grade_hw1(edited(old, new))
    assert (list(told(result)), result.score) == ([function], score)
    assert words in told(result)[function]
