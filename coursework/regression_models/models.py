"""A fitted model and its scores."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._checks import Array
from .objectives import score
from .pipelines import Design
from .task import Solution, Task

SCALINGS = {False: "unscaled", True: "scaled"}
METHODS = {"none": "no penalty", "ridge": "ridge", "lasso": "lasso", "both": "elastic net"}


@dataclass(eq=False)
class Model:
    """`z` and `scores` have an entry for "train" and one for "test".

    All numbers are NaN for a penalised fit that did not converge: they would describe
    where a solver stopped, and not the penalty.
    """

    task: Task
    design: Design
    solution: Solution
    method: str  # in plain words
    penalty: str | None = None  # of a library's model
    strength: float | None = None
    rate: float | None = None  # of gradient descent

    def __post_init__(self) -> None:
        (theta, self.converged), sides = self.solution, self.design.sides
        self.scaled, self.degree = self.design.settings.scale, self.design.settings.degree
        if blank := np.isnan(theta).any() or (self.strength and not self.converged):
            theta = theta * np.nan
        self.label = f"{self.method}, {SCALINGS[self.scaled]}"
        self.theta = pd.Series(theta, ["(intercept)", *self.design.terms])
        self.weights = self.theta.iloc[1:]
        self.nonzero = None if blank else int(np.count_nonzero(self.weights))
        self.norm = float(np.linalg.norm(self.weights))
        self.z = {side: score(rows.X, theta) for side, rows in sides.items()}
        nothing = dict.fromkeys(self.task.labels, math.nan)
        self.scores = {x: nothing if blank else self.task.scores(*self.outcome(x)) for x in sides}
        self.fold_errors: list[float] = []
        self.folds_converged = True

    @property
    def validation(self) -> float:
        """The mean error over the folds. NaN if there are none, or a penalised fit failed."""
        failed = self.theta.hasnans or (self.strength and not self.folds_converged)
        return float(np.mean(self.fold_errors)) if self.fold_errors and not failed else math.nan

    def outcome(self, side: str) -> tuple[Array, Array]:
        """Return y and z on the "train" or the "test" rows."""
        return self.design.sides[side].y, self.z[side]

    def errors(self) -> dict[str, float]:
        """Return the score that cross-validation minimises, on each side."""
        return {side: scores[self.task.criterion] for side, scores in self.scores.items()}

    def effects(self) -> pd.Series:
        """Return how far one standard deviation of each term moves z, the largest first."""
        spreads = self.design.train.X.std(axis=0)
        return (self.weights * spreads).sort_values(key=abs, ascending=False, kind="stable")
