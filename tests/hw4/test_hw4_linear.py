"""The regularised linear fit, and what happens without its penalty."""

import numpy as np
import pytest

from coursework.hw4_logistic import ConvergenceError, fit_logistic, linear_scores, predict_proba
from coursework.hw4_logistic.separability import descent_path, mirrored_classes


def random_problem(seed, n=60, d=3):
    rng = np.random.default_rng(seed)
    X = rng.normal(1, 2, (n, d))
    return X, (X @ rng.normal(size=d) + rng.normal(0, 3, n) > 0.5).astype(float)


def objective(theta, X, y, lam):
    z = X @ theta[:-1] + theta[-1]
    return np.mean(np.logaddexp(0, z) - y * z) + lam * theta @ theta


def test_two_points_by_hand():
    # The intercept is 0 by symmetry, and dJ/dw = 2*lam*w - 1/(1 + e**w) vanishes at w = ln 3.
    theta = fit_logistic([[-1], [1]], [0, 1], lam=1 / (8 * np.log(3)))
    np.testing.assert_allclose(theta, [np.log(3), 0], atol=1e-12)
    np.testing.assert_allclose(predict_proba([[-1], [2], [-1e4]], theta), [0.25, 0.9, 0])


def test_no_penalty_gives_the_observed_log_odds():
    theta = fit_logistic([[0]] * 4 + [[1]] * 3, [0, 0, 0, 1, 0, 1, 1], lam=0)
    np.testing.assert_allclose(theta, [np.log(6), -np.log(3)])


@pytest.mark.parametrize("lam", [0, 1e-8, 1e-4, 10])
@pytest.mark.parametrize("seed", range(5))
def test_finite_differences_vanish_at_the_fit(seed, lam):
    X, y = random_problem(seed)
    y = 0.1 + 0.7 * y if seed % 2 else y  # the formula covers fractional labels
    theta = fit_logistic(X, y, lam)
    for e in 1e-5 * np.eye(4):
        assert abs(objective(theta + e, X, y, lam) - objective(theta - e, X, y, lam)) < 2e-13


@pytest.mark.parametrize("lam", [0, 1e-8, 1e-4, 1])
@pytest.mark.parametrize("seed", range(3))
def test_newton_and_cvxpy_agree(seed, lam):
    pytest.importorskip("cvxpy")
    X, y = random_problem(seed)
    newton, program = fit_logistic(X, y, lam), fit_logistic(X, y, lam, solver="cvxpy")
    np.testing.assert_allclose(newton, program, atol=1e-3)
    assert objective(newton, X, y, lam) <= objective(program, X, y, lam) + 1e-14


@pytest.mark.parametrize(("n", "d"), [(200, 4), (5, 30)])
def test_scikit_learn_agrees(n, d):
    linear_model = pytest.importorskip("sklearn.linear_model")
    X, y = random_problem(0, n, d)
    peer = linear_model.LogisticRegression(
        C=1 / (2 * 1e-3 * n), fit_intercept=False, solver="newton-cholesky", tol=1e-13
    ).fit(np.column_stack([X, np.ones(n)]), y)
    np.testing.assert_allclose(fit_logistic(X, y, 1e-3), peer.coef_[0], atol=1e-8)


def test_units_and_origin_do_not_matter_without_a_penalty():
    X, y = random_problem(0)
    moved = X * [1e-6, 1, 1e6] + [0, 1e7, 0]
    expected = linear_scores(X, fit_logistic(X, y, 0))
    np.testing.assert_allclose(linear_scores(moved, fit_logistic(moved, y, 0)), expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_columns_may_come_in_any_order_of_sizes(seed):
    X, y = random_problem(0)
    units = np.random.default_rng(seed).permutation([1e-9, 1e3, 1e9])
    theta = fit_logistic(X * units, y, 0) * [*units, 1]
    np.testing.assert_allclose(theta, fit_logistic(X, y, 0), rtol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_the_gradient_vanishes_in_each_columns_own_unit(seed):
    X, y = random_problem(seed, n=400, d=12)
    rng = np.random.default_rng(seed)
    units = np.append(rng.choice(10.0 ** rng.uniform(-100, 100, 5), 12), 1)
    A = np.column_stack([X, np.ones(len(X))]) * units
    theta = fit_logistic(A[:, :-1], y, 1e-4)
    gradient = (1 / (1 + np.exp(-A @ theta)) - y) @ A / len(y) + 2e-4 * theta
    np.testing.assert_allclose(gradient / units, 0, atol=1e-9)


def test_twin_columns_share_their_weight():
    X, y = random_problem(1, d=1)
    # At this size the penalty is lost in the rounding of X.T @ X.
    w, w0 = fit_logistic(1e6 * X, y, 1e-6)
    twins = fit_logistic(1e6 * np.hstack([X, X]), y, 1e-6)
    np.testing.assert_allclose([twins[0] + twins[1], twins[2]], [w, w0], rtol=1e-6)
    assert abs(twins[0] - twins[1]) < 1e-4


@pytest.mark.parametrize("lam", [1e-8, 1e-30])
def test_a_tiny_penalty_on_separable_classes_is_solved_to_full_accuracy(lam):
    w = fit_logistic([[-1], [1]], [0, 1], lam)[0]
    assert 2 * lam * w * (1 + np.exp(w)) == pytest.approx(1, rel=1e-9)


@pytest.mark.parametrize("solver", ["newton", "cvxpy"])
@pytest.mark.parametrize(
    ("X", "y"),
    [
        pytest.param(*mirrored_classes((2, 2)), id="separable"),
        pytest.param([[1], [2], [2], [3]], [0, 0, 1, 1], id="touching"),
        pytest.param([[1], [2]], [1, 1], id="one class"),
        pytest.param([[1, 2], [2, 4], [3, 6], [4, 8]], [0, 1, 0, 1], id="collinear"),
        pytest.param([[1, 0], [2, 0], [3, 0]], [0, 1, 0], id="zero column"),
    ],
)
def test_no_single_minimum_is_an_error(X, y, solver):
    with pytest.raises(ConvergenceError, match=r"lam=0.*separable.*collinear"):
        fit_logistic(X, y, 0, solver)


@pytest.mark.parametrize("size", [1e200, 1.7e308])
def test_overflow_is_an_error(size):
    with pytest.raises(ValueError, match="rescale"):
        fit_logistic([[size], [-size], [size]], [0, 1, 1], 1e-4)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"X": [1, 2]}, "X must be 2-D"),
        ({"X": [[1], [np.nan]]}, "X must not contain NaN"),
        ({"y": [-1, 1]}, r"y must lie in \[0, 1\]"),
        ({"y": [0, 1, 1]}, "2 rows, but y has 3"),
        ({"lam": -1}, "lam must be"),
        ({"lam": np.nan}, "lam must be"),
        ({"solver": "lbfgs"}, "solver must be 'newton' or 'cvxpy'"),
    ],
)
def test_bad_arguments_are_named(bad, message):
    with pytest.raises(ValueError, match=message):
        fit_logistic(**{"X": [[1], [2]], "y": [0, 1], "lam": 0.1, **bad})


def test_theta_needs_its_intercept():
    with pytest.raises(ValueError, match=r"length 3, an intercept .* of X_new, got 2"):
        linear_scores([[1, 2]], [1, 2])


@pytest.mark.parametrize("centre", [(0, 0), (2, 2)])
def test_descent_on_separable_classes_gains_in_every_decade(centre):
    path = descent_path(*mirrored_classes(centre), [100, 1000, 10000])
    gains = np.diff(np.linalg.norm(path[:, :-1], axis=1))
    assert gains.min() > 2
    assert gains[1] > 0.9 * gains[0]
    if any(centre):
        assert np.diff(abs(path[:, -1])).min() > 2
    else:
        assert abs(path[:, -1]).max() < 1e-12


@pytest.mark.parametrize("lam", [1e-12, 1e-4])
@pytest.mark.parametrize("sampled", ["typical", "one class", "reversed", "separable"])
def test_many_rows_reach_the_minimum_whatever_the_first_sample_holds(sampled, lam):
    X, y = random_problem(0, n=5000)
    labels = {"typical": y, "one class": 0 * y, "reversed": 1 - y, "separable": X[:, 0] > 1}
    y[::31] = labels[sampled][::31]
    theta = fit_logistic(X, y, lam)
    error = predict_proba(X, theta) - y
    assert abs(np.append(error @ X, error.sum()) / len(y) + 2 * lam * theta).max() < 1e-12
