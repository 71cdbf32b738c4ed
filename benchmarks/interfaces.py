"""Time the functions and commands that no other benchmark covers, to show how each one grows."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import hw2_linear_regression as linear
import hw2_logistic_regression as logistic
from benchmarks.timing import best_times
from coursework import hw1_foundations as hw1
from coursework import hw4_logistic as hw4
from coursework import regression_models as models
from coursework.hw4_logistic.points import sample_classes

SIZES = (200, 20_000, 200_000)


def calls(n: int) -> list[partial[object]]:
    x1, x2, y = logistic.generate_interaction_synthetic_classification_data(n, seed=n)
    X, w, p = np.column_stack([x1, x2]), np.array([0.5, -1, 0.3, 0.2]), x1 / 2
    return [
        partial(linear.generate_interaction_synthetic_data, n),
        partial(linear.predict_interaction_linear_regression, x1, x2, w),
        partial(linear.compute_mse_loss, y, p),
        partial(linear.compute_mse_gradient, x1, x2, y, w),
        partial(logistic.generate_interaction_synthetic_classification_data, n),
        partial(logistic.sigmoid, x1),
        partial(logistic.predict_proba_logistic_regression, x1, x2, w),
        partial(logistic.compute_bce_loss, y, p),
        partial(logistic.compute_bce_gradient, x1, x2, y, w),
        partial(hw1.mse_loss, p, y),
        partial(hw1.linreg_grad_update, w[:3], X, y, 0.1),
        partial(hw1.linreg_grad_descent, X, y, 0.1, 0, 100),
        partial(models.least_squares, X, p),
        partial(models.check_gradient, models.cross_entropy, X, y, w[:3]),
        partial(hw4.bayes_scores, X, X, y),
        partial(hw4.predict_kernel_proba, X, X[:100], p[:100]),
    ]


def command(*args: object) -> Callable[[], object]:
    words = [sys.executable, "-m", *map(str, args)]
    return partial(subprocess.run, words, check=True, capture_output=True)


def main() -> None:
    print(f"{'ms, by rows':52}", *(f"{n:9,}" for n in SIZES))
    for row in zip(*map(calls, SIZES)):
        print(
            f"{row[0].func.__name__:52}", *(f"{1e3 * t:9.3f}" for t in best_times(*row, rounds=9))
        )

    with tempfile.TemporaryDirectory() as name:
        out = Path(name)
        commands = {
            "hw2_linear_regression": command("hw2_linear_regression"),
            "hw2_logistic_regression": command("hw2_logistic_regression"),
            "hwgrader starter": command("hwgrader", "starter", out / "starter"),
            "hwgrader gradescope": command("hwgrader", "gradescope", out / "bundle.zip"),
            "hwgrader example": command("hwgrader", "example", out / "class.zip"),
            "hwgrader class, 30": command(
                "hwgrader", "class", out / "class.zip", "--out", out / "marks"
            ),
            "hwgrader new": command("hwgrader", "new", out / "mine"),
            "hwgrader verify, new": command("hwgrader", "verify", "--assignment", out / "mine"),
            "hwgrader verify, hw2": command("hwgrader", "verify"),
        }
        for n in (100, 1000, 5000):
            files = [out / f"{n}-{label}.txt" for label in (0, 1)]
            for file, points in zip(files, sample_classes(n, seed=n)):
                np.savetxt(file, points)
            commands[f"hw4_logistic, {n}"] = command(
                "coursework.hw4_logistic", *files, "--out", out
            )
        for label, run in commands.items():
            print(f"{label:30}{best_times(run, rounds=1)[0]:6.2f} s")


if __name__ == "__main__":
    main()
