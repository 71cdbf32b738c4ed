"""The HW2 fits beside a line-by-line transcription of the handout."""

from __future__ import annotations

from functools import partial

import numpy as np

import hw2_linear_regression as linear
import hw2_logistic_regression as logistic
from benchmarks.timing import best_times
from hw2_linear_regression import Vector


def check_lengths(w: Vector, *samples: Vector) -> None:
    if samples[0].shape[0] != samples[-1].shape[0] or w.shape[0] != 4:
        raise ValueError("wrong length")


def score(x1: Vector, x2: Vector, w: Vector) -> Vector:
    check_lengths(w, x1, x2)
    return w[0] + w[1] * x1 + w[2] * x2 + w[3] * x1 * x2


def proba(x1: Vector, x2: Vector, w: Vector) -> Vector:
    return 1 / (1 + np.exp(-score(x1, x2, w)))


def means(r: Vector, x1: Vector, x2: Vector) -> Vector:
    return np.array([np.mean(r), np.mean(r * x1), np.mean(r * x2), np.mean(r * x1 * x2)])


def handout_linear(x1: Vector, x2: Vector, y: Vector, num_epochs: int) -> tuple[Vector, Vector]:
    w: Vector = np.zeros(4)
    losses = []
    for _ in range(num_epochs):
        losses.append(np.mean((score(x1, x2, w) - y) ** 2))
        w = w - 0.1 * 2 * means(score(x1, x2, w) - y, x1, x2)
    return w, np.array(losses)


def handout_logistic(x1: Vector, x2: Vector, y: Vector, num_epochs: int) -> tuple[Vector, Vector]:
    w: Vector = np.zeros(4)
    losses = []
    for _ in range(num_epochs):
        p = proba(x1, x2, w)
        losses.append(-np.mean(y * np.log(p + 1e-15) + (1 - y) * np.log(1 - p + 1e-15)))
        w = w - 0.5 * means(proba(x1, x2, w) - y, x1, x2)
    return w, np.array(losses)


def main() -> None:
    print("fit              n  epochs   handout      ours  ratio")
    for n, epochs in [(4, 1000), (200, 1000), (3000, 500), (30_000, 100), (10**5, 30), (10**6, 10)]:
        x1, x2, y = linear.generate_interaction_synthetic_data(n, seed=n)
        for name, theirs, ours, target in [
            ("linear", handout_linear, linear.fit_linear_regression_gd, y),
            ("logistic", handout_logistic, logistic.fit_logistic_regression_gd, (y >= 5) * 1),
        ]:
            rivals = [partial(fit, x1, x2, target, num_epochs=epochs) for fit in (theirs, ours)]
            np.testing.assert_allclose(np.hstack(rivals[0]()), np.hstack(rivals[1]()), rtol=1e-8)
            slow, fast = best_times(*rivals, rounds=15)
            print(f"{name:8} {n:9} {epochs:7} {slow:8.4f}s {fast:8.4f}s {slow / fast:5.2f}x")


if __name__ == "__main__":
    main()
