"""HW1's three functions: 2.5 points.

The handout leaves the start of the descent open, so a run is judged by its own history.
"""

import numpy as np

from hwgrader import compare, expect, fail, grades, numbers

UPDATE, LOSS, DESCENT = "linreg_grad_update", "mse_loss", "linreg_grad_descent"

X, Y = np.array([[1, 2], [2, 3], [3, 3]]), np.array([0, 1, 2])  # the handout's example

rng = np.random.default_rng(1)
MANY_X = rng.normal([0.3, -0.2], [1.0, 0.7], (40, 2))
MANY_Y = 5 + MANY_X @ [-4, 7] + rng.normal(0, 1, 40)
A = np.column_stack([np.ones(40), MANY_X])


def refuses(submitted, *args):
    try:
        outcome = submitted(*args)
    except Exception as error:
        if isinstance(error, AssertionError):
            return
        outcome = type(error).__name__
    fail("the given check of the shapes is missing or changed", "AssertionError", outcome)


@grades(UPDATE, 0.9)
def test_update(submitted):
    """One step."""
    expect(submitted, np.array([0, 0, 0]), X, Y, 0.5, want=[1, 8 / 3, 3])
    expect(submitted, np.array([1.0, -2.0, 0.5]), 1.0 * X, 1.0 * Y, 0.25)
    expect(submitted, np.array([0.3, 1.5, -0.8]), MANY_X, MANY_Y, 0.01)


@grades(UPDATE, 0.1, checks=["signature", "inputs", "shape"])
def test_update_interface(submitted):
    """Signature, the given check, an array as the result, and the inputs left unchanged."""
    assert isinstance(submitted(np.ones(3), X, Y, 0.1), np.ndarray), "it should return an array"
    for shape in (2, 4):
        refuses(submitted, np.ones(shape), X, Y, 0.1)


@grades(LOSS, 0.4)
def test_loss(submitted):
    """Values."""
    expect(submitted, np.array([1, 2, 4]), Y, want=2)
    expect(submitted, Y, Y, want=0)
    expect(submitted, MANY_X[:, 0], MANY_Y)


@grades(LOSS, 0.1, checks=["signature", "inputs", "shape"])
def test_loss_interface(submitted):
    """Signature, the given check, and the inputs left unchanged."""
    numbers(submitted(np.array([0.5, 1.0, -2.0]), Y))
    refuses(submitted, np.ones(1), Y)


def step(w, alpha):
    return w - alpha * 2 * (w @ A.T - MANY_Y) @ A / len(A)


def descend(submitted, alpha, threshold, max_iters=1000):
    """Return the final weights, the losses and the history, as arrays."""
    result = submitted(MANY_X, MANY_Y, alpha, threshold, max_iters)
    if not isinstance(result, (tuple, list)) or len(result) != 3:
        fail("it should return three things", "(w, loss_values, w_history)", result)
    w, losses, history = result
    for name, value in (("loss_values", losses), ("w_history", history)):
        if not isinstance(value, (list, np.ndarray)) or not np.size(value):
            fail(f"{name} should be a list with an entry for each update", "a list", value)
    return numbers(w, 3), numbers(losses, len(losses)), numbers(history, (len(history), 3))


@grades(DESCENT, 0.3)
def test_convergence(submitted):
    """It reaches the least-squares weights."""
    best = np.linalg.lstsq(A, MANY_Y, rcond=None)[0]
    w = descend(submitted, 0.4, 1e-6)[0]
    compare(w, best, "it does not reach the weights of least loss", tolerance=1e-4)


@grades(DESCENT, 0.2)
def test_history(submitted):
    """The weights of each update are recorded."""
    w, _, history = descend(submitted, 0.2, 0.01)
    assert len(history) > 3, "w_history should have an entry for each update"
    sentence = "each entry of w_history should be one update on from the one before"
    compare(history[1:], step(history[:-1], 0.2), sentence, name="w_history")
    if not np.array_equal(w, history[-1]):
        compare(w, step(history[-1], 0.2), "the result should be the weights after the last update")


@grades(DESCENT, 0.2)
def test_losses(submitted):
    """The loss of each update is recorded."""
    w, losses, history = descend(submitted, 0.2, 0.01)
    if np.allclose(history[1:], step(history[:-1], 0.2)) and len(history) > 3:
        want = np.mean((history @ A.T - MANY_Y) ** 2, axis=1)
        if np.array_equal(w, history[-1]):  # a history of new weights, or of the start and all
            if len(losses) == len(want) and np.allclose(losses[1:], want[:-1], 1e-9, 0):
                return
            want = want[: max(len(losses), len(want) - 1)]
        sentence = "loss_values should hold the loss of the old weights, at each update"
        compare(losses, want, sentence, name="loss_values")
    else:  # the history has its own test, so ask only what needs none
        least = np.linalg.lstsq(A, MANY_Y, rcond=None)[1][0] / len(A)
        falls = len(losses) > 3 and (np.diff(losses) < 0).all() and 0 < losses[-1] - least < 0.1
        assert falls, "loss_values should fall, with an entry for each update, to the least loss"


@grades(DESCENT, 0.2)
def test_stopping(submitted):
    """It stops at the first update shorter than the threshold."""
    for threshold in (0.1, 0.004):
        w = descend(submitted, 0.05, threshold)[0]
        # Undo the last updates, so that a faulty history is not charged again here.
        back = np.linalg.inv(np.eye(3) - 0.05 * 2 * A.T @ A / len(A))
        ahead = step(w, 0.05) - w  # it counts too, if the old weights are the ones returned
        lengths = [np.linalg.norm(move) for move in (back @ back @ ahead, back @ ahead, ahead)]
        if not lengths[2] < threshold <= lengths[0]:
            sentence = (
                "it should stop once an update's Euclidean length is below stopping_threshold"
            )
            fail(sentence, f"a length just above {threshold}, then one below", lengths[:2])


@grades(DESCENT, 0.1)
def test_limit(submitted):
    """It stops at max_iters."""
    for limit in (3, 20):
        _, losses, history = descend(submitted, 0.2, 1e-9, limit)
        # Counting from 0, and stopping once the count exceeds the limit, makes two more.
        # A last entry for the final weights makes three.
        count = min(len(losses), len(history))
        if not limit <= count <= limit + 3:
            fail("it should stop after max_iters updates", f"about {limit} updates", count)
