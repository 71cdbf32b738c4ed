"""The HW2 mathematics against independent oracles, and its symmetries."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hw2_linear_regression as linear
import hw2_logistic_regression as logistic

X1, X2 = [0, 1, 0, 1], [0, 0, 1, 1]
seeds = pytest.mark.parametrize("seed", range(10))


def mse_at(x1, x2, y, w):
    return linear.compute_mse_loss(y, linear.predict_interaction_linear_regression(x1, x2, w))


def bce_at(x1, x2, y, w):
    return logistic.compute_bce_loss(y, logistic.predict_proba_logistic_regression(x1, x2, w))


# The last entry bounds the loss's Hessian as a multiple of X'X / N.
problems = pytest.mark.parametrize(
    ("loss", "gradient", "fit", "curvature"),
    [
        pytest.param(
            mse_at, linear.compute_mse_gradient, linear.fit_linear_regression_gd, 2, id="linear"
        ),
        pytest.param(
            bce_at,
            logistic.compute_bce_gradient,
            logistic.fit_logistic_regression_gd,
            1 / 4,
            id="logistic",
        ),
    ],
)


def sample(seed):
    """Lopsided features, targets that suit both problems, and weights."""
    rng = np.random.default_rng(seed)
    n = rng.integers(20, 60)
    return rng.normal(0.5, 1, n), rng.uniform(-1, 2, n), rng.random(n), rng.normal(0, 0.5, 4)


def design(x1, x2):
    return np.column_stack([np.ones(len(x1)), x1, x2, x1 * x2])


def stable_limit(x1, x2, curvature):
    return 2 * len(x1) / (curvature * np.linalg.norm(design(x1, x2), 2) ** 2)


def test_linear_known_values():
    y = [1, 3, 4, 10]
    assert mse_at(X1, X2, y, np.zeros(4)) == 31.5
    assert linear.compute_mse_gradient(X1, X2, y, np.zeros(4)).tolist() == [-9, -6.5, -7, -5]
    w, _ = linear.fit_linear_regression_gd(X1, X2, y)
    assert_allclose(w, [0.9998292, 2.00027635, 3.00027635, 3.99955285], atol=1e-8)


def test_the_corners_converge_below_a_rate_of_0_5836():
    w, _ = linear.fit_linear_regression_gd(X1, X2, [1, 3, 4, 10], 0.583, 10_000)
    assert_allclose(w, [1, 2, 3, 4], atol=1e-6)
    with pytest.warns(RuntimeWarning, match="lr"):
        linear.fit_linear_regression_gd(X1, X2, [1, 3, 4, 10], 0.584, 1000)


def test_logistic_known_values():
    y = [0, 0, 0, 1]
    assert bce_at(X1, X2, y, np.zeros(4)) == pytest.approx(math.log(2), rel=1e-15)
    assert logistic.compute_bce_gradient(X1, X2, y, np.zeros(4)).tolist() == [0.25, 0, 0, -0.125]
    w, _ = logistic.fit_logistic_regression_gd(X1, X2, y, 1, 2000)
    assert logistic.predict_proba_logistic_regression(X1, X2, w).round().tolist() == y


def test_linear_iterates_match_exact_fractions():
    x1, x2, y = [1, 2, 3], [2, 0, -1], [16, 7, -11]
    rows = np.array([[1, a, b, a * b] for a, b in zip(x1, x2)], dtype=object)
    w, losses = np.full(4, Fraction(0)), []
    for _ in range(12):
        r = rows.dot(w) - y
        losses.append(r.dot(r) / 3)
        w = w - Fraction(1, 20) * Fraction(2, 3) * r.dot(rows)
    got_w, got_losses = linear.fit_linear_regression_gd(x1, x2, y, 0.05, 12)
    assert_allclose(got_w, w.astype(float), rtol=1e-12)
    assert_allclose(got_losses, np.array(losses, float), rtol=1e-12)


@seeds
def test_logistic_iterates_match_the_matrix_form(seed):
    x1, x2, y, _ = sample(seed)
    X, w, losses = design(x1, x2), np.zeros(4), []
    for _ in range(15):
        losses.append(np.mean(np.logaddexp(0, X @ w) - y * (X @ w)))
        w = w - 0.3 * X.T @ ((1 + np.tanh(X @ w / 2)) / 2 - y) / len(y)
    got_w, got_losses = logistic.fit_logistic_regression_gd(x1, x2, y, 0.3, 15)
    assert_allclose(got_w, w, atol=1e-14)
    assert_allclose(got_losses, losses, rtol=1e-13)


@pytest.mark.parametrize("z", [-700, -300, -37, -1, 0, 0.25, 37])
def test_sigmoid_keeps_its_relative_accuracy(z):
    exact = float(1 / (1 + Decimal(-z).exp()))
    assert logistic.sigmoid(z) == pytest.approx(exact, rel=1e-15, abs=0)


@seeds
def test_linear_fit_reaches_the_least_squares_optimum(seed):
    x1, x2, y, _ = sample(seed)
    w, _ = linear.fit_linear_regression_gd(x1, x2, y, 0.9 * stable_limit(x1, x2, 2), 2000)
    assert_allclose(w, np.linalg.lstsq(design(x1, x2), y, rcond=None)[0], atol=1e-8)


@seeds
@problems
class TestProperties:
    def test_gradient_matches_finite_differences(self, seed, loss, gradient, fit, curvature):
        *data, w = sample(seed)
        slopes = [(loss(*data, w + h) - loss(*data, w - h)) / 2e-6 for h in 1e-6 * np.eye(4)]
        assert_allclose(gradient(*data, w), slopes, atol=1e-7)

    def test_swapping_features_swaps_weights(self, seed, loss, gradient, fit, curvature):
        x1, x2, y, _ = sample(seed)
        swapped = fit(x2, x1, y, 0.05, 20)[0]
        assert_allclose(swapped[[0, 2, 1, 3]], fit(x1, x2, y, 0.05, 20)[0], atol=1e-14)

    def test_row_order_does_not_matter(self, seed, loss, gradient, fit, curvature):
        x1, x2, y, _ = sample(seed)
        order = np.random.default_rng(seed).permutation(len(y))
        shuffled = fit(x1[order], x2[order], y[order], 0.05, 20)
        assert_allclose(np.hstack(shuffled), np.hstack(fit(x1, x2, y, 0.05, 20)), atol=1e-14)

    def test_a_stable_rate_never_raises_the_loss(self, seed, loss, gradient, fit, curvature):
        x1, x2, y, _ = sample(seed)
        _, losses = fit(x1, x2, y, 0.99 * stable_limit(x1, x2, curvature), 100)
        assert np.diff(losses).max() <= 1e-15

    def test_inputs_are_never_written(self, seed, loss, gradient, fit, curvature):
        arrays = sample(seed)
        for array in arrays:
            array.setflags(write=False)
        loss(*arrays), gradient(*arrays), fit(*arrays[:3], 0.01, 2)
        assert_array_equal(np.hstack(arrays), np.hstack(sample(seed)))


@seeds
def test_generators_draw_x1_then_x2_then_the_noise(seed):
    rng = np.random.default_rng(seed)
    x1, x2, noise = 2 * rng.random(50), 2 * rng.random(50), 1.5 * rng.standard_normal(50)
    score = design(x1, x2) @ [1, 2, 3, 4] + noise
    assert_allclose(linear.generate_interaction_synthetic_data(50, 1.5, seed), [x1, x2, score])
    labelled = logistic.generate_interaction_synthetic_classification_data(50, 1.5, 8, seed)
    assert_allclose(labelled, [x1, x2, score >= 8])
    assert labelled[2].dtype == np.int64


def test_a_score_equal_to_the_threshold_is_class_1():
    score = linear.generate_interaction_synthetic_data(1)[2][0]
    assert logistic.generate_interaction_synthetic_classification_data(1, threshold=score)[2] == [1]
