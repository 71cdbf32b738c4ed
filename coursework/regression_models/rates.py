"""Run from-scratch gradient descent at several rates, derived from the data, and rank them."""

import numpy as np

from .._checks import Array
from .descent import Poll
from .linear import rate_limit
from .pipelines import Design
from .task import Task

CLOSE = 1e-3  # a run has converged once its loss is within this share of the minimum


class Run:
    """`status` is "converged", "still falling", "overshot", "oscillating" or "diverged"."""

    def __init__(
        self, rate: float, theta: Array, losses: Array, minimum: float | None, diverging: bool
    ) -> None:
        self.rate, self.theta, self.losses = rate, theta, losses
        self.converged_at: int | None = None
        rounding = 1e-10 * losses[0]
        # The second term stands in for an exact fit's minimum, which is rounding alone.
        near = -np.inf if minimum is None else max((1 + CLOSE) * minimum, 1e-24 * losses[0])
        if diverging or losses[-1] > losses[0] + rounding:
            self.status = "diverged"
        elif (np.diff(losses[len(losses) // 2 :]) > rounding).any():
            self.status = "oscillating"
        elif losses[-1] <= near:
            self.status = "converged"
            self.converged_at = int(np.flatnonzero(losses > near).max(initial=-1)) + 1
        else:
            self.status = "overshot" if losses.max() > losses[0] + rounding else "still falling"
        self.steady = self.status in ("converged", "still falling")


class RateSearch:
    """Gradient descent at several rates. Below the rate `limit`, every step lowers the loss.

    `minimum` is the least training loss, if known. `errors[rate][epochs]` holds the train and
    the test error under that limit on epochs. The test rows are only ever scored.
    """

    def __init__(
        self, task: Task, design: Design, epochs: int, minimum: float | None, poll: Poll
    ) -> None:
        self.limit, self.minimum = rate_limit(design.train.X) / task.curvature, minimum
        rates = [float(f"{multiple * self.limit:.2g}") for multiple in task.rate_multiples]
        self.errors: dict[float, dict[int, dict[str, float]]] = {rate: {} for rate in rates}
        # Past the limit a quadratic loss is sure to diverge, so stop well before it overflows.
        diverging = [rate for rate in rates if task.exact_fit and rate > self.limit]
        longest = {}
        for length in [*(10**k for k in range(1, 7) if 10**k < epochs), epochs]:
            going = [rate for rate in rates if length <= 100 or rate not in diverging]
            fits = task.trainer(*design.train, going, length, poll)
            for rate, (theta, losses) in zip(going, fits):
                self.errors[rate][length] = design.errors(task.error, theta)
                longest[rate] = Run(rate, theta, losses, minimum, rate in diverging)
        self.runs = list(longest.values())
        # The first run to converge or, failing that, the steady one with the lowest loss.
        runs = [run for run in self.runs if run.steady]
        self.best = min(runs, key=lambda r: (r.converged_at is None, r.converged_at, r.losses[-1]))
