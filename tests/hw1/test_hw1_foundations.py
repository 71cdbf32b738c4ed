"""HW1's three functions: known values, properties over seeds, and bad input."""

import inspect
import shutil
import subprocess
import sys

import numpy as np
import pytest

from coursework import hw1_foundations
from coursework.hw1_foundations import linreg_grad_descent, linreg_grad_update, mse_loss

X = np.array([[1, 2], [2, 3], [3, 3]])
Y = np.array([0, 1, 2])
W = np.zeros(3)


@pytest.fixture(autouse=True)
def seed_start():
    """Seed the global generator that draws the start, and put its state back afterwards."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(0)  # noqa: NPY002
    yield np.random.seed
    np.random.set_state(state)  # noqa: NPY002


def random_problem(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(20, 60)
    return rng.normal(size=3), rng.normal([0.5, -0.2], [1, 0.7], (n, 2)), rng.normal(size=n)


def loss_by_loop(w, X, y):
    return sum((w[0] + w[1] * a + w[2] * b - t) ** 2 for (a, b), t in zip(X, y)) / len(y)


def test_update_of_the_worked_example():
    w_old = np.array([0, 0, 0])
    w_new = linreg_grad_update(w_old, X, Y, 0.5)
    np.testing.assert_allclose(w_new, [1, 8 / 3, 3])
    assert w_new.dtype == np.float64
    assert not w_old.any()


@pytest.mark.parametrize("seed", range(10))
def test_update_follows_the_finite_difference_gradient(seed):
    w, X, y = random_problem(seed)
    slopes = [(loss_by_loop(w + e, X, y) - loss_by_loop(w - e, X, y)) / 2 for e in np.eye(3)]
    np.testing.assert_allclose(linreg_grad_update(w, X, y, 0.3), w - 0.3 * np.array(slopes))


def test_small_integers_do_not_wrap():
    assert mse_loss(np.uint8([40]), np.uint8([8])) == 1024
    w_new = linreg_grad_update(np.int8([0, 10, 0]), np.int8([[20, 1]]), np.int8([0]), 1)
    assert w_new.tolist() == [-400, -7990, -400]


@pytest.mark.parametrize(("y_hat", "expected"), [([0, 1, 2], 0), ((1, 2, 4), 2)])
def test_loss_of_the_worked_examples(y_hat, expected):
    loss = mse_loss(y_hat, Y)
    assert loss == expected
    assert type(loss) is float


def test_series_are_compared_by_position():
    pd = pytest.importorskip("pandas")
    assert mse_loss(pd.Series([5, 7], [0, 1]), pd.Series([5, 7], [8, 9])) == 0


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(30))
def test_descent_solves_the_worked_example_from_any_start(seed, seed_start):
    seed_start(seed)
    w, loss_values, w_history = linreg_grad_descent(X, Y, 0.05)
    np.testing.assert_array_equal(w_history[0], np.random.RandomState(seed).randn(3))
    np.testing.assert_allclose(w, [-1, 1, 0], rtol=0, atol=1e-3)
    assert loss_values[-1] < 1e-4


@pytest.mark.parametrize("seed", range(5))
def test_descent_reaches_least_squares_and_stops_at_the_first_short_step(seed):
    _, X, y = random_problem(seed)
    w, loss_values, w_history = linreg_grad_descent(X, y, 0.1, stopping_threshold=1e-9)

    best = np.linalg.lstsq(np.column_stack([np.ones(len(y)), X]), y, rcond=None)[0]
    np.testing.assert_allclose(w, best, atol=1e-7)
    steps = np.linalg.norm(np.diff([*w_history, w], axis=0), axis=1)
    assert steps[-1] < 1e-9 <= steps[:-1].min()
    np.testing.assert_allclose(loss_values, [loss_by_loop(v, X, y) for v in w_history])


@pytest.mark.parametrize("max_iters", [1, 2, 17])
def test_descent_makes_at_most_max_iters_updates(max_iters):
    w, loss_values, w_history = linreg_grad_descent(X, Y, 0.05, max_iters=max_iters)
    assert type(loss_values) is type(w_history) is list
    assert len(loss_values) == len(w_history) == max_iters
    assert {type(loss) for loss in loss_values} == {float}
    np.testing.assert_allclose(w, linreg_grad_update(w_history[-1], X, Y, 0.05))


def test_a_step_equal_to_the_threshold_does_not_stop_the_descent():
    assert len(linreg_grad_descent(X, Y, 0, stopping_threshold=0, max_iters=4)[1]) == 4
    assert len(linreg_grad_descent(X, Y, 0, max_iters=4)[1]) == 1


def test_descent_has_the_assigned_defaults():
    parameters = inspect.signature(linreg_grad_descent).parameters
    assert parameters["stopping_threshold"].default == 1e-6
    assert parameters["max_iters"].default == 10000


def test_a_rate_too_large_warns_and_keeps_the_iterates():
    with pytest.warns(RuntimeWarning, match="loss rose .* alpha=0.5") as caught:
        w, _, w_history = linreg_grad_descent(X, Y, 0.5, max_iters=20)
    assert [warning.filename for warning in caught] == [__file__]
    np.testing.assert_allclose(w, linreg_grad_update(w_history[-1], X, Y, 0.5))


@pytest.mark.parametrize("alpha", [0.5, 1e308])
def test_overflow_is_an_error_that_names_alpha(alpha):
    with pytest.raises(ValueError, match="overflowed with alpha="):
        linreg_grad_descent(X, Y, alpha)


@pytest.mark.parametrize("w_old", [np.zeros(2), np.zeros(4), np.zeros((3, 1)), 0])
def test_the_shape_of_the_weights_is_asserted(w_old):
    with pytest.raises(AssertionError, match=r"w_old must have shape \(3,\)"):
        linreg_grad_update(w_old, X, Y, 0.1)


@pytest.mark.parametrize("y", [[0], [0, 4, 1], [[0], [4]]])
def test_equal_shapes_are_asserted(y):
    with pytest.raises(AssertionError, match="y targets must have the same shape"):
        mse_loss([0, 4], y)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"X": X.T}, r"X must have shape \(n, 2\).*\(2, 3\)"),
        ({"X": Y}, "X must have shape"),
        ({"X": np.zeros((0, 2)), "y": []}, "X .* not be empty"),
        ({"X": [["a", "b"]] * 3}, "X must hold real numbers"),
        ({"X": X * np.inf}, "X must not contain NaN or inf"),
        ({"y": Y[:, None]}, r"y must have shape \(3,\).*\(3, 1\)"),
        ({"y": [1]}, "y must have shape"),
        ({"y": [0, np.nan, 2]}, "y must not contain NaN"),
        ({"alpha": -0.1}, "alpha must be"),
        ({"alpha": np.nan}, "alpha must be"),
        ({"alpha": np.inf}, "alpha must be"),
    ],
)
def test_bad_data_and_rates_are_named(bad, message):
    arguments = {"X": X, "y": Y, "alpha": 0.05, **bad}
    with pytest.raises(ValueError, match=message):
        linreg_grad_update(W, **arguments)
    with pytest.raises(ValueError, match=message):
        linreg_grad_descent(**arguments)


@pytest.mark.parametrize("name", ["stopping_threshold", "max_iters"])
@pytest.mark.parametrize("value", [-1, np.nan])
def test_bad_stopping_rules_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        linreg_grad_descent(X, Y, 0.05, **{name: value})


def test_weights_that_are_not_finite_are_named():
    with pytest.raises(ValueError, match="w_old must not contain NaN"):
        linreg_grad_update([0, np.nan, 0], X, Y, 0.1)


@pytest.mark.parametrize("values", [[], [[1, 2]], 3])
def test_loss_needs_vectors(values):
    with pytest.raises(ValueError, match="1-D and not empty"):
        mse_loss(values, values)


def test_the_file_runs_alone(tmp_path):
    alone = shutil.copy(hw1_foundations.__file__, tmp_path)
    output = subprocess.check_output([sys.executable, "-E", alone], cwd=tmp_path, text=True)
    learned = next(line for line in output.splitlines() if "learned" in line).split()[2:]
    np.testing.assert_allclose([float(w) for w in learned], [-1, 1, 0], atol=2e-3)


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (lambda v: mse_loss(v, [1, 3, 5]), "y_hat"),
        (lambda v: mse_loss([1, 3, 5], v), "y"),
        (lambda v: linreg_grad_update(v, np.ones((3, 2)), np.ones(3), 0.1), "w_old"),
        (lambda v: linreg_grad_descent(np.ma.column_stack([v, v]), np.ones(3), 0.1), "X"),
    ],
)
def test_masked_entries_are_refused_by_name(function, name):
    with pytest.raises(ValueError, match=f"^{name} has masked entries"):
        function(np.ma.masked_equal([1, 3, -999], -999))
