"""Run from-scratch gradient descent at several rates, derived from the data, and rank them."""

from __future__ import annotations

import logging
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._checks import Array
from .linear import rate_limit
from .objectives import predict
from .splitting import Rows
from .tasks import REGRESSION, Task

log = logging.getLogger(__name__)

CLOSE = 1e-3  # a run has converged once its loss is within this share of the minimum


@dataclass(frozen=True)
class Run:
    """`status` is "converged", "still falling", "overshot", "oscillating" or "diverged"."""

    rate: float
    theta: Array
    losses: Array
    status: str
    converged_at: int | None
    checkpoints: list[dict[str, float]]  # the train and test error under each limit on epochs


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

    def summary(self) -> dict[str, Any]:
        runs = [
            {
                "rate": run.rate,
                "status": run.status,
                "epochs": len(run.losses),
                "converged_at": run.converged_at,
                "last_loss": float(run.losses[-1]),
                "checkpoints": run.checkpoints,
            }
            for run in self.runs
        ]
        best = self.best.rate
        return {"rate_limit": self.limit, "minimum": self.minimum, "best_rate": best, "runs": runs}


def try_rates(task: Task, train: Rows, test: Rows, epochs: int, minimum: float | None) -> Trial:
    """`minimum` is the least training loss, if known. The test rows are only ever scored."""
    if task is REGRESSION:
        limit, multiples = rate_limit(train.X), [0.001, 0.01, 0.1, 0.5, 0.9, 1.1]
    else:  # cross-entropy curves at most 1/8 as much, and far less once the classes part
        limit, multiples = 8 * rate_limit(train.X), [0.01, 0.1, 0.9, 10, 100]
    runs = []
    for multiple in multiples:
        rate = float(f"{multiple * limit:.2g}")
        log.info("gradient descent at rate %g", rate)
        doomed = task is REGRESSION and rate > limit  # stop it well before it overflows
        length = min(epochs, 100) if doomed else epochs
        checkpoints = []
        for stop in [*(10**k for k in range(1, 7) if 10**k < length), length]:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "the loss rose", RuntimeWarning)
                theta, losses = task.trainer(train.X, train.y, rate, stop)
            errors = [task.error(rows.y, predict(rows.X, theta)) for rows in (train, test)]
            checkpoints.append({"epochs": stop, "train": errors[0], "test": errors[1]})
        verdict = ("diverged", None) if doomed else _judge(losses, minimum)
        runs.append(Run(rate, theta, losses, *verdict, checkpoints))
    return Trial(limit, minimum, runs)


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
