"""The kernel matrix, the kernel fit and its predictions."""

import math
from unittest.mock import Mock

import numpy as np
import pytest

from coursework.hw4_logistic import (
    ConvergenceError,
    fit_kernel_logistic,
    fit_logistic,
    kernel_matrix,
    kernel_scores,
    linear_scores,
    predict_kernel_proba,
)
from coursework.hw4_logistic.points import read_classes, sample_classes, stack_classes


def with_repeats(seed, n=60):
    """Two classes, with one point repeated inside its class and one under both labels."""
    X, y = stack_classes(*sample_classes(n, seed))
    X[1], X[-1] = X[0], X[2]
    return X, y


def residual(alpha, K, y, lam):
    p = (1 + np.tanh(K @ alpha / 2)) / 2
    return abs(p - y + 2 * lam * len(y) * alpha).max()


def objective(alpha, K, y, lam):
    z = K @ alpha
    return np.mean(np.logaddexp(0, z) - y * z) + lam * alpha @ z


def test_kernel_by_hand():
    K = kernel_matrix(np.uint8([[0, 0], [3, 4]]), np.uint8([[0, 0], [0, 4], [20, 0]]), h=2)
    np.testing.assert_allclose(np.log(K), [[0, -8, -200], [-12.5, -4.5, -152.5]])


@pytest.mark.parametrize("offset", [0, 1e8])
@pytest.mark.parametrize("d", [1, 2, 40])
def test_kernel_is_accurate_in_its_tails_and_far_from_the_origin(d, offset):
    rng = np.random.default_rng(d)
    X, Z = (offset + rng.uniform(0, 25 / d**0.5, (n, d)) for n in (90, 50))
    expected = [[math.exp(-(math.dist(x, z) ** 2)) for z in Z] for x in X]
    np.testing.assert_allclose(kernel_matrix(X, Z, 1), expected, rtol=1e-12)


def test_kernel_is_exactly_symmetric_with_a_unit_diagonal():
    X = np.random.default_rng(0).normal(1e6, 2, (301, 3))
    K = kernel_matrix(X, X, 0.7)
    assert (K == K.T).all()
    assert (K.diagonal() == 1).all()


def test_distances_that_overflow_give_zero():
    assert kernel_matrix([[1e308], [40]], [[-1e308], [0]], 1).tolist() == [[0, 0], [0, 0]]


def test_isolated_points_by_hand():
    # With K = I, each alpha solves 4*lam*|alpha| = 1/(1 + e**|alpha|); this lam gives ln 3.
    alpha = fit_kernel_logistic(np.eye(2), [0, 1], lam=1 / (16 * np.log(3)))
    np.testing.assert_allclose(alpha, [-np.log(3), np.log(3)])
    p = predict_kernel_proba([[0], [100], [50], [2]], [[0], [100]], alpha, h=4 / np.log(2))
    np.testing.assert_allclose(p, [0.25, 0.75, 0.5, 1 / (1 + np.sqrt(3))])


@pytest.mark.parametrize("lam", [1e3, 1e-2, 1e-4, 1e-8])
@pytest.mark.parametrize("seed", range(25))
def test_newton_reaches_its_tolerance_on_hard_problems(seed, lam):
    rng = np.random.default_rng(seed)
    n = rng.choice([1, 2, 3, 10, 40, 150])
    X = rng.normal(size=(n, 2))[rng.integers(0, n, n)]  # drawn with replacement
    y = [rng.integers(0, 2, n), X[:, 0] > 0, rng.random(n)][seed % 3]
    K = kernel_matrix(X, X, h=10 ** rng.uniform(-2, 4))
    assert residual(fit_kernel_logistic(K, y, lam), K, y, lam) < 1e-8


@pytest.mark.parametrize("lam", [1e-4, 1e-8])
def test_newton_reaches_its_tolerance_on_many_points(lam):
    X, y = with_repeats(0, n=600)
    K = kernel_matrix(X, X, 1)
    alpha = fit_kernel_logistic(K, y, lam)
    assert residual(alpha, K, y, lam) < 1e-8
    assert alpha[0] == pytest.approx(alpha[1])
    np.testing.assert_allclose(kernel_scores(X, X, alpha, 1), K @ alpha, atol=1e-8)


def test_a_small_residual_alone_does_not_end_the_fit():
    alpha = fit_kernel_logistic([[1]], [1], lam=1e-20)[0]
    assert 2e-20 * alpha * (1 + np.exp(alpha)) == pytest.approx(1, rel=1e-8)


@pytest.mark.parametrize(("lam", "tolerance"), [(1, 1e-5), (1e-4, 1e-4), (1e-6, 1e-3)])
@pytest.mark.parametrize("seed", range(3))
def test_newton_and_cvxpy_agree_on_alpha_despite_repeats(seed, lam, tolerance):
    pytest.importorskip("cvxpy")
    X, y = with_repeats(seed)
    K = kernel_matrix(X, X, 1)
    newton, program = (fit_kernel_logistic(K, y, lam, solver) for solver in ("newton", "cvxpy"))
    assert abs(newton - program).max() < tolerance * abs(newton).max()
    np.testing.assert_allclose(K @ newton, K @ program, atol=20 * tolerance)
    assert objective(newton, K, y, lam) <= objective(program, K, y, lam) + 1e-12


@pytest.mark.parametrize("seed", range(3))
def test_the_linear_kernel_gives_the_linear_fit(seed):
    X, y = with_repeats(seed)
    K = X @ X.T + 1
    expected = linear_scores(X, fit_logistic(X, y, 1e-3))
    np.testing.assert_allclose(K @ fit_kernel_logistic(K, y, 1e-3), expected, atol=1e-6)


def test_a_kernel_rounded_to_float32_is_accepted():
    X, y = with_repeats(0, n=300)
    K = kernel_matrix(X, X, 20)
    rounded = fit_kernel_logistic(K.astype(np.float32), y, 1e-3)
    np.testing.assert_allclose(rounded, fit_kernel_logistic(K, y, 1e-3), atol=1e-5)


def test_newton_says_when_rounding_defeats_it():
    with pytest.raises(ConvergenceError, match="did not converge with lam=1e-18"):
        fit_kernel_logistic(np.ones((3, 3)), [0, 1, 1], 1e-18)


@pytest.mark.parametrize(("iterations", "fails"), [(2, True), (200, False)])
def test_cvxpy_says_when_it_stops_short(monkeypatch, iterations, fails):
    cp = pytest.importorskip("cvxpy")
    solve = cp.Problem.solve
    # Tolerances out of reach, so that the status is never "optimal".
    options = {"max_iter": iterations, "tol_gap_abs": 0, "tol_gap_rel": 0, "tol_feas": 0}
    monkeypatch.setattr(cp.Problem, "solve", lambda self, **kw: solve(self, **kw, **options))
    X, y = with_repeats(0)
    K = kernel_matrix(X, X, 1)
    if fails:
        with pytest.raises(ConvergenceError, match="CVXPY did not converge"):
            fit_kernel_logistic(K, y, 1e-3, "cvxpy")
    else:
        assert residual(fit_kernel_logistic(K, y, 1e-3, "cvxpy"), K, y, 1e-3) < 1e-5


def test_a_failure_of_cvxpys_solver_is_a_convergence_error(monkeypatch):
    cp = pytest.importorskip("cvxpy")
    monkeypatch.setattr(cp.Problem, "solve", Mock(side_effect=cp.SolverError))
    with pytest.raises(ConvergenceError, match="solver_error"):
        fit_kernel_logistic(np.eye(2), [0, 1], 1e-3, "cvxpy")


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (kernel_matrix, ([[1, 2]], [[1]], 1), "X has 2 columns, but Z has 1"),
        (kernel_matrix, ([[1]], [[np.inf]], 1), "Z must not contain"),
        (kernel_matrix, ([[1]], [[1]], 0), "h must be finite and above 0"),
        (kernel_scores, ([[1]], [[1]], [1, 2]), "alpha has 2 values"),
        (kernel_scores, ([1], [[1]], [1]), "X_new must be 2-D"),
        (fit_kernel_logistic, (np.ones((2, 3)), [0, 1], 1), "K must be square"),
        (fit_kernel_logistic, ([[1, 0.5], [0, 1]], [0, 1], 1), "K must be symmetric"),
        (fit_kernel_logistic, ([[1, 2], [2, 1]], [0, 1], 1), "positive semidefinite"),
        (fit_kernel_logistic, ([[0, 1], [1, 0]], [0, 1], 1), "positive semidefinite"),
        (fit_kernel_logistic, (np.eye(2), [0], 1), "K has 2 rows"),
        (fit_kernel_logistic, (np.eye(2), [-1, 1], 1), "y must lie in"),
        (fit_kernel_logistic, (np.eye(2), [0, 1], 0), "lam must be finite and above 0"),
        (fit_kernel_logistic, (np.eye(2), [0, 1], 1, "scs"), "solver must be"),
    ],
)
def test_bad_arguments_are_named(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)


def test_published_alphas_at_the_stronger_penalty(course_files):
    X, y = stack_classes(*read_classes(*course_files))
    alpha = fit_kernel_logistic(kernel_matrix(X, X, 1), y, 1e-3)
    np.testing.assert_allclose(alpha[:2], [-0.52323882, -0.60297918], rtol=0, atol=1e-8)
