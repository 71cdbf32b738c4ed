"""Time HW4's Newton fits beside the CVXPY program and scikit-learn, and compare objectives."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg import lapack
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel

from benchmarks.timing import best_times
from coursework._checks import Array
from coursework.hw4_logistic import fit_kernel_logistic, fit_logistic, kernel_matrix
from coursework.hw4_logistic.points import sample_classes, stack_classes

LAM = 1e-4
SEED = 7
PEER_SOLVERS = ("lbfgs", "newton-cholesky")

Fit = Callable[[], float]  # runs a fit and returns its objective


def objective(z: Array, y: Array, penalty: Array) -> float:
    return float(np.mean(np.logaddexp(0, z) - y * z) + LAM * penalty)


def our_kernel(K: Array, y: Array, solver: str) -> float:
    alpha = fit_kernel_logistic(K, y, LAM, solver)
    z = K @ alpha
    return objective(z, y, alpha @ z)


def our_linear(X: Array, y: Array, solver: str) -> float:
    theta = fit_logistic(X, y, LAM, solver)
    return objective(X @ theta[:-1] + theta[-1], y, theta @ theta)


def peer_linear(A: Array, y: Array, solver: str) -> float:
    """Minimise the same J with scikit-learn; an intercept must be a column of A."""
    model = LogisticRegression(
        C=1 / (2 * LAM * len(y)), fit_intercept=False, solver=solver, tol=1e-8, max_iter=10_000
    )
    theta = model.fit(A, y).coef_[0]
    return objective(A @ theta, y, theta @ theta)


def peer_kernel(K: Array, y: Array, solver: str) -> float:
    """scikit-learn has no kernel fit, but a linear one on a factor of K is the same problem."""
    factor, pivots, rank, _ = lapack.dpstrf(K, lower=True)
    return peer_linear(np.tril(factor[:, :rank]), y[pivots - 1], solver)


def race(label: str, ours: Fit, peer: Fit, rounds: int) -> None:
    """Print both times and our objective less the peer's. Ours is repeated, for it is short."""
    objectives: dict[Fit, float] = {}

    def run(fit: Fit) -> None:
        objectives[fit] = fit()

    peer_time, *our_times = best_times(partial(run, peer), *[partial(run, ours)] * 3, rounds=rounds)
    ratio = peer_time / min(our_times)
    print(
        f"{label:46}{min(our_times):9.4f}{peer_time:9.4f}{ratio:9.1f}x"
        f"{objectives[ours] - objectives[peer]:12.1e}",
        flush=True,
    )


def main() -> None:
    our_kernel(np.eye(2), np.array([0.0, 1.0]), "cvxpy")  # keeps its import out of the timings
    print(f"{'':46}{'ours, s':>9}{'peer, s':>9}{'ratio':>10}{'J - peer':>12}")
    for n, rounds in [(100, 5), (400, 3), (1000, 1), (3000, 0)]:
        X, y = stack_classes(*sample_classes(n, SEED))
        K = kernel_matrix(X, X, 1)
        ours = partial(our_kernel, K, y, "newton")
        if rounds:
            program = partial(our_kernel, K, y, "cvxpy")
            race(f"kernel fit, n = {n}, CVXPY", ours, program, rounds)
        for solver in PEER_SOLVERS:
            race(f"kernel fit, n = {n}, {solver}", ours, partial(peer_kernel, K, y, solver), 3)

    for n in (100, 10_000, 100_000, 1_000_000):
        X, y = stack_classes(*sample_classes(n, SEED))
        A = np.column_stack([X, np.ones(n)])
        ours = partial(our_linear, X, y, "newton")
        for solver in PEER_SOLVERS:
            race(f"linear fit, n = {n}, {solver}", ours, partial(peer_linear, A, y, solver), 3)

    for n in (100, 3000):
        X, _ = stack_classes(*sample_classes(n, SEED))
        our_time, peer_time = best_times(
            partial(kernel_matrix, X, X, 1), partial(rbf_kernel, X, gamma=1)
        )
        label = f"kernel matrix, n = {n}, rbf_kernel"
        print(f"{label:46}{our_time:9.4f}{peer_time:9.4f}{peer_time / our_time:9.1f}x")


if __name__ == "__main__":
    main()
