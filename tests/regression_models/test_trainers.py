"""The from-scratch trainers against the handout's loop, written out here in wide floats."""

import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from coursework.regression_models import least_squares, linear_gd, logistic, logistic_gd
from coursework.regression_models.linear import rate_limit

TRAINERS = [linear_gd, logistic_gd]
# One row; wider than tall; a batch of epochs; ragged blocks; two threads.
SHAPES = [(1, 1), (7, 30), (203, 3), (4_001, 120), (8_011, 120)]


def textbook(trainer, X, y, lr, epochs):
    A = np.column_stack([np.ones(len(X)), X]).astype(np.longdouble)
    theta, losses = np.zeros(A.shape[1], np.longdouble), []
    for _ in range(epochs):
        z = A @ theta
        if trainer is linear_gd:
            losses.append(np.mean((z - y) ** 2))
            slopes = 2 * (z - y)
        else:
            minus_log_p, minus_log_q = np.logaddexp(0, -z), np.logaddexp(0, z)
            losses.append(np.mean(y * minus_log_p + (1 - y) * minus_log_q))
            slopes = (1 - y) * np.exp(-minus_log_p) - y * np.exp(-minus_log_q)
        theta = theta - lr * (slopes @ A) / len(y)
    return theta.astype(float), np.array(losses, float)


def assert_textbook(trainer, X, y, lr, epochs):
    for ours, expected in zip(trainer(X, y, lr, epochs), textbook(trainer, X, y, lr, epochs)):
        assert ours.dtype == np.float64
        assert_allclose(ours, expected, rtol=1e-9)


def draw(seed, rows, columns):
    rng = np.random.default_rng(seed)
    X = rng.normal(0.3, 1, (rows, columns))
    return X, X @ rng.normal(size=columns) + rng.normal(size=rows)


def test_first_steps_by_hand():
    X, y = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 1]] * 4, [1, 3, 4, 10] * 4
    theta, losses = linear_gd(X, y, 0.1, 1)
    assert_allclose([*theta, *losses], [0.9, 0.65, 0.7, 0.5, 31.5])
    assert_allclose(linear_gd(X, y)[0], [0.9998292, 2.00027635, 3.00027635, 3.99955285])
    theta, losses = logistic_gd(X, [0, 0, 0, 1] * 4, 1, 1)
    assert_allclose([*theta, *losses], [-0.25, 0, 0, 0.125, np.log(2)])
    assert rate_limit(np.array(X, float)) == pytest.approx(0.5836, abs=1e-4)


@pytest.mark.parametrize("trainer", TRAINERS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(2))
def test_iterates_and_losses_are_the_textbooks(trainer, shape, seed):
    X, y = draw(seed, *shape)
    assert_textbook(trainer, X, y if trainer is linear_gd else 1.0 * (y > 0), 0.02, 20)


@pytest.mark.parametrize("trainer", TRAINERS)
@pytest.mark.parametrize("epochs", [1, 2, 255, 256, 257, 640, 641, 1300])
def test_any_number_of_epochs(trainer, epochs):
    X, y = draw(3, 203, 3)
    assert_textbook(trainer, X, 1 / (1 + np.exp(-y)), 0.01, epochs)  # fractional labels


@pytest.mark.parametrize("seed", range(3))
def test_linear_on_raw_collinear_columns_near_the_rate_limit(seed):
    X, y = draw(seed, 300, 4)
    X = np.column_stack([X * [1e-6, 1, 30, 500] + [0, 2000, 0, 0], X[:, 1], np.full(300, 7)])
    assert_textbook(linear_gd, X, y, 0.99 * rate_limit(X), 3000)


@pytest.mark.parametrize("noise", [1e-5, 1e-9, 0])
def test_linear_loss_stays_accurate_for_a_near_perfect_fit(noise):
    X, wobble = draw(0, 500, 3)
    y = 5 + X @ [1, -2, 3] + noise * wobble
    losses, expected = linear_gd(X, y, 0.2, 400)[1], textbook(linear_gd, X, y, 0.2, 400)[1]
    # Float64 holds a residual to about 1e-15 here. The expanded square would be off by 1e-7.
    assert_allclose(np.sqrt(losses), np.sqrt(expected), rtol=1e-10, atol=2e-14)
    assert (np.diff(losses) <= 0).all()


@pytest.mark.parametrize("lr", [1, 30, 300])
def test_logistic_loss_stays_accurate_when_it_is_tiny(lr):
    X = np.array([[-2.0], [-1], [-1.5], [1], [3], [1.2]])
    assert_textbook(logistic_gd, X, 1.0 * (X[:, 0] > 0), lr, 300)


def test_logistic_is_exact_for_huge_scores():
    X, y = draw(1, 50, 2)
    with pytest.warns(RuntimeWarning, match="lr=1"):
        assert_textbook(logistic_gd, 1e4 * X, 1.0 * (y > 0), 1, 8)


def test_a_rising_loss_warns_and_overflow_raises():
    X, y = np.tile([[10, 1], [20, 3], [30, 2]], (9, 1)), np.tile([1, 2, 3], 9)
    with pytest.warns(RuntimeWarning, match=r"loss rose .* lr=0\.1") as caught:
        assert_textbook(linear_gd, X, y, 0.1, 20)
    assert caught[0].filename == __file__
    with pytest.raises(ValueError, match=r"overflowed with lr=0\.1"):
        linear_gd(X, y, 0.1, 200)
    for trainer in TRAINERS:
        for copies in (1, 10_000):  # the second thread must keep NumPy's warnings quiet too
            with pytest.raises(ValueError, match="overflowed with lr"):
                trainer(np.tile(X * 1e200, (copies, 1)), np.tile(y / 3, copies), 1, 5)


@pytest.mark.parametrize("trainer", TRAINERS)
def test_a_zero_rate_stays_put(trainer):
    X, y = draw(0, 100, 2)
    theta, losses = trainer(X, y > 0, 0, 5)
    assert not theta.any()
    assert_array_equal(losses, losses[0])


@pytest.mark.parametrize("trainer", TRAINERS)
def test_small_integers_do_not_wrap_and_inputs_are_untouched(trainer):
    X = np.random.default_rng(0).integers(0, 127, (40, 2)).astype(np.int8)
    y = (X[:, 0] > 60).astype(np.uint8)
    floats = np.asfortranarray(X, float)
    floats.flags.writeable = False
    assert_allclose(trainer(X, y, 1e-5, 9)[0], trainer(floats, y.tolist(), 1e-5, 9)[0])


@pytest.mark.parametrize("fit", [*TRAINERS, least_squares])
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([1, 2], [0, 1], r"X must be 2-D .* \(2,\)"),
        ([[1], [2]], [[0], [1]], r"y must be 1-D .* \(2, 1\)"),
        (np.empty((0, 2)), [], "X must be 2-D and not empty"),
        ([[1], [2]], [0, 1, 1], "X has 2 rows, but y has 3"),
        ([[1], [np.nan]], [0, 1], "X must not contain NaN"),
        ([[1], [2]], [0, np.inf], "y must not contain NaN or inf"),
        ([["a"], ["b"]], [0, 1], "X must hold real numbers"),
        (np.array([[1j], [2]]), [0, 1], "X must hold real numbers"),
    ],
)
def test_bad_data_is_named(fit, X, y, message):
    with pytest.raises(ValueError, match=message):
        fit(X, y)


@pytest.mark.parametrize("trainer", TRAINERS)
@pytest.mark.parametrize(
    ("name", "value"), [("lr", -1), ("lr", np.nan), ("lr", np.inf), ("num_epochs", 0)]
)
def test_bad_settings_are_named(trainer, name, value):
    with pytest.raises(ValueError, match=name):
        trainer([[1], [2]], [0, 1], **{name: value})


def test_labels_outside_the_unit_interval_are_refused():
    with pytest.raises(ValueError, match=r"y must lie in \[0, 1\]"):
        logistic_gd([[1], [2]], [-1, 1])


@pytest.mark.parametrize("trainer", TRAINERS)
@pytest.mark.parametrize("shape", [(200_000, 10), (400_000, 1), (50, 20_000)])
def test_working_memory_is_under_twice_the_data(trainer, shape):
    X, y = draw(0, *shape)
    y = 1.0 * (y > 0)
    tracemalloc.start()
    trainer(X, y, 1e-5, 20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * (X.nbytes + y.nbytes)


def test_importing_the_package_needs_numpy_alone():
    extras = {"sklearn", "scipy", "pandas", "matplotlib", "clevercsv"}
    code = f"import sys, coursework.regression_models; sys.exit(bool({extras} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])


@pytest.mark.parametrize("shape", SHAPES)
def test_rates_that_share_their_passes_do_not_disturb_each_other(shape):
    X, y = draw(0, *shape)
    y, rates = 1.0 * (y > 0), [0.02, 3e4, 0.5]  # the second overflows exp
    for lr, *fit in zip(rates, *logistic.descend(X, y, rates, 4, lambda: None)):
        for ours, expected in zip(fit, textbook(logistic_gd, X, y, lr, 4)):
            assert_allclose(ours, expected, rtol=1e-8, atol=1e-200)
