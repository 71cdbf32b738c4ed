"""Run from-scratch gradient descent at several rates, derived from the data, and rank them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from threading import Event
from typing import NamedTuple

import numpy as np

from .._checks import Array
from .._cli import announce
from .linear import rate_limit
from .objectives import score
from .pipelines import Design
from .task import Task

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


def try_rates(task: Task, design: Design, epochs: int, minimum: float | None, stop: Event) -> Trial:
    """`minimum` is the least training loss, if known. The test rows are only ever scored."""
    limit = rate_limit(design.train.X) / task.curvature
    rates = [float(f"{multiple * limit:.2g}") for multiple in task.rate_multiples]
    # Past the limit a quadratic loss is sure to diverge, so stop well before it overflows.
    doomed = [rate for rate in rates if task.exact_fit and rate > limit]
    hopeful = [rate for rate in rates if rate not in doomed]
    runs = _runs(task, design, hopeful, epochs, minimum, stop)
    if doomed:
        brief = _runs(task, design, doomed, min(epochs, 100), None, stop)
        runs += [replace(run, status="diverged") for run in brief]
    return Trial(limit, minimum, runs)


def _runs(
    task: Task, design: Design, rates: list[float], epochs: int, minimum: float | None, stop: Event
) -> list[Run]:
    announce(f"gradient descent at {len(rates):,} rates")
    checkpoints: list[list[Checkpoint]] = [[] for _ in rates]
    for length in [*(10**k for k in range(1, 7) if 10**k < epochs), epochs]:
        fits = list(task.trainer(*design.train, rates, length, stop))
        for (theta, _), points in zip(fits, checkpoints):
            errors = (task.error(y, score(X, theta)) for X, y in design.sides.values())
            points.append(Checkpoint(length, *errors))
    return [
        Run(rate, theta, losses, *_judge(losses, minimum), points)
        for rate, (theta, losses), points in zip(rates, fits, checkpoints)
    ]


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
