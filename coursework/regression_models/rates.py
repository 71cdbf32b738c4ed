"""Run from-scratch gradient descent at several rates, derived from the data, and rank them."""

from __future__ import annotations

import logging
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._checks import Array
from .linear import rate_limit
from .objectives import score
from .pipelines import Design
from .task import Task

log = logging.getLogger(__name__)

CLOSE = 1e-3  # a run has converged once its loss is within this share of the minimum


class Checkpoint(NamedTuple):
    """The train and the test error under one limit on epochs."""

    epochs: int
    train: float
    test: float


@dataclass(frozen=True)
class Run:
    """`status` is "converged", "still falling", "overshot", "oscillating" or "diverged"."""

    rate: float
    theta: Array
    losses: Array
    status: str
    converged_at: int | None
    checkpoints: list[Checkpoint]


@dataclass(frozen=True)
class Trial:
    """Below the rate `limit`, every step is sure to lower the loss."""

    limit: float
    minimum: float | None
    runs: list[Run]

    @property
    def best(self) -> Run:
        """The first run to converge or, failing that, the steady one with the lowest loss."""
        steady = [run for run in self.runs if run.status in ("converged", "still falling")]
        return min(steady, key=lambda r: (r.converged_at is None, r.converged_at, r.losses[-1]))


def start_trial(
    task: Task, design: Design, epochs: int, minimum: float | None, pool: Executor
) -> Callable[[], Trial]:
    """Start the runs, and return a function that waits for them.

    `minimum` is the least training loss, if known. The test rows are only ever scored.
    """
    limit = rate_limit(design.train.X) / task.curvature

    def run(multiple: float) -> Run:
        rate = float(f"{multiple * limit:.2g}")
        log.info("gradient descent at rate %g", rate)
        doomed = task.exact_fit is not None and rate > limit  # stop it well before it overflows
        length, checkpoints = min(epochs, 100) if doomed else epochs, []
        for stop in [*(10**k for k in range(1, 7) if 10**k < length), length]:
            theta, losses = task.trainer(*design.train, rate, stop)
            errors = (task.error(y, score(X, theta)) for X, y in design.sides.values())
            checkpoints.append(Checkpoint(stop, *errors))
        verdict = ("diverged", None) if doomed else _judge(losses, minimum)
        return Run(rate, theta, losses, *verdict, checkpoints)

    runs = pool.map(run, task.rate_multiples)
    return lambda: Trial(limit, minimum, list(runs))


def _judge(losses: Array, minimum: float | None) -> tuple[str, int | None]:
    rounding = 1e-10 * losses[0]
    if losses[-1] > losses[0] + rounding:
        return "diverged", None
    if (np.diff(losses[len(losses) // 2 :]) > rounding).any():
        return "oscillating", None
    if minimum is not None:
        # The second term stands in for an exact fit's minimum, which is rounding alone.
        far = np.flatnonzero(losses > max((1 + CLOSE) * minimum, 1e-24 * losses[0]))
        if (epoch := int(far[-1]) + 1 if len(far) else 0) < len(losses):
            return "converged", epoch
    return "overshot" if losses.max() > losses[0] + rounding else "still falling", None
