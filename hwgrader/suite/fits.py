"""Checks on the two training loops. A few epochs pin a loop down, so most runs are short."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from hwgrader import formulas
from hwgrader.formulas import Array
from hwgrader.student import Submitted
from hwgrader.suite.compare import match, numbers, parts

WRONG_SIGN = "the update has the opposite sign: subtract lr times the gradient"


@dataclass(frozen=True, eq=False)
class Run:
    x1: Array
    x2: Array
    y: Array
    lr: float
    epochs: int


@functools.lru_cache(maxsize=256)
def _history(fit: str, run: Run, lr: float) -> tuple[Array, Array]:
    return formulas.descend(fit, run.x1, run.x2, run.y, lr, run.epochs + 1)


def unpack(submitted: Submitted, result: Any, epochs: int) -> list[Any]:
    pair = parts(submitted, result, "w_D", "losses_L")
    sizes = [len(part) for part in pair if isinstance(part, (list, np.ndarray))]
    if sizes == [epochs, 4] and epochs != 4:
        raise submitted.wrong("the weights come first in the result", "(w_D, losses_L)", result)
    return pair


def _train(submitted: Submitted, run: Run) -> list[Any]:
    result = submitted.once(run, run.x1, run.x2, run.y, run.lr, run.epochs)
    return unpack(submitted, result, run.epochs)


def _wrong_rates(submitted: Submitted, run: Run) -> dict[str, float]:
    return {
        WRONG_SIGN: -run.lr,
        "the lr argument is ignored": submitted.handout.defaults["lr"],
        "the gradient is not multiplied by lr": 1.0,
        "the step is divided by N, which the gradient has already done": run.lr / len(run.y),
        "the step is twice what it should be": run.lr * 2,
        "the step is half what it should be": run.lr / 2,
    }


def weights(submitted: Submitted, run: Run, tolerance: float) -> None:
    path, _ = _history(submitted.name, run, run.lr)
    n = run.epochs

    def mistakes() -> dict[str, Any]:
        return {
            "the weights never move from zero": path[0],
            "the weights are one update short": path[n - 1],
            "the weights have had one update too many": path[n + 1],
            "the gradient is computed once, where it should be in every epoch": n * path[1],
            "the weights have had only their first update": path[1],
        } | {
            sentence: _history(submitted.name, run, lr)[0][n]
            for sentence, lr in _wrong_rates(submitted, run).items()
        }

    otherwise = "the weights are not those of num_epochs steps w = w - lr * gradient, from zero"
    match(submitted, _train(submitted, run)[0], path[n], tolerance, mistakes, otherwise)


def losses(submitted: Submitted, run: Run, tolerance: float) -> None:
    _, history = _history(submitted.name, run, run.lr)
    n = run.epochs

    def mistakes() -> dict[str, Any]:
        return {
            "the loss is taken after the update, where it should be before": history[1:-1],
            "the first loss is recorded again and again": np.full(n, history[0]),
        } | {
            sentence: _history(submitted.name, run, lr)[1][:n]
            for sentence, lr in _wrong_rates(submitted, run).items()
        }

    got = _one_loss_an_epoch(submitted, run)
    otherwise = "the losses are not those of the weights before each update, starting from zero"
    match(submitted, got, history[:n], tolerance, mistakes, otherwise)


def _one_loss_an_epoch(submitted: Submitted, run: Run) -> Array:
    got = _train(submitted, run)[1]
    if isinstance(got, (list, np.ndarray)) and len(got) != run.epochs:
        sentence = "it should run all num_epochs epochs, and record one loss in each"
        raise submitted.wrong(sentence, f"{run.epochs} losses", f"{len(got)} losses")
    return numbers(submitted, got, np.zeros(run.epochs))


def losses_are_not_rounded(submitted: Submitted) -> None:
    """For a loss whose tolerance, made for the student's epsilon, would let rounding through."""
    got = _train(submitted, _CRAWL)[1]
    got = numbers(submitted, got, np.zeros(len(got) if isinstance(got, (list, np.ndarray)) else 1))
    if len(got) > 1 and got[0] == got[1]:
        raise submitted.wrong("the losses are rounded", "losses that fall by about 1e-9", got)


def no_early_stop(submitted: Submitted, tolerance: float) -> None:
    """Tempt a stopping rule with tiny steps, then with a gradient and a loss near zero."""
    weights(submitted, _CRAWL, tolerance)
    for run in _SETTLED[submitted.name]:
        _one_loss_an_epoch(submitted, run)


_CRAWL = Run(np.array([1.0, 2.0]), np.array([0.5, -1.0]), np.array([1, 0]), 1e-9, 105)
_ONES = np.ones(2)
_SETTLED = {
    "fit_linear_regression_gd": [Run(_ONES, _ONES, np.zeros(2), 0.1, 6)],
    "fit_logistic_regression_gd": [
        Run(_ONES, _ONES, np.array([0, 1]), 0.1, 6),
        Run(_ONES, _ONES, np.array([1, 1]), 16.0, 6),
    ],
}
