"""A fitted model and its scores."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import LinAlgWarning
from sklearn.exceptions import ConvergenceWarning

from .._checks import Array
from .objectives import score
from .pipelines import Design
from .task import Task

SCALINGS = {False: "unscaled", True: "scaled"}
METHODS = {"none": "no penalty", "ridge": "ridge", "lasso": "lasso", "both": "elastic net"}


@dataclass
class Model:
    """`z` and `scores` have an entry for "train" and one for "test".

    All numbers are NaN for a penalised fit that did not converge: they would describe
    where a solver stopped, and not the penalty.
    """

    theta: pd.Series  # by term, the intercept first
    z: dict[str, Array]
    scores: dict[str, dict[str, float]]
    method: str  # in plain words
    scaled: bool
    converged: bool
    rate: float | None = None  # of gradient descent
    penalty: str | None = None  # this and the rest are for the library's models
    strength: float | None = None
    degree: int = 1
    folds: list[tuple[float, bool]] = field(default_factory=list)  # the error, and if it converged

    @classmethod
    def scored(cls, task: Task, design: Design, theta: Array, **facts: Any) -> Model:
        if facts.get("strength") and not facts["converged"]:
            theta = theta * np.nan
        z = {side: score(rows.X, theta) for side, rows in design.sides.items()}
        if np.isnan(theta).any():
            blank = dict.fromkeys(task.scores(np.arange(2.0), np.zeros(2)), math.nan)
            scores = dict.fromkeys(z, blank)
        else:
            scores = {side: task.scores(rows.y, z[side]) for side, rows in design.sides.items()}
        return cls(pd.Series(theta, ["(intercept)", *design.terms]), z, scores, **facts)

    @property
    def folds_converged(self) -> bool:
        return all(converged for _, converged in self.folds)

    @property
    def validation(self) -> float:
        """The mean error over the folds. NaN if there are none, or a penalised fit failed."""
        if not self.folds or self.theta.hasnans or (self.strength and not self.folds_converged):
            return math.nan
        return float(np.mean([error for error, _ in self.folds]))

    @property
    def label(self) -> str:
        return f"{self.method}, {SCALINGS[self.scaled]}"

    @property
    def weights(self) -> pd.Series:
        return self.theta.iloc[1:]

    @property
    def nonzero(self) -> int | None:
        return None if self.theta.hasnans else int(np.count_nonzero(self.weights))

    @property
    def norm(self) -> float:
        return float(np.linalg.norm(self.weights))


@contextmanager
def quiet() -> Iterator[None]:
    """Silence the warnings about what a study records for itself."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("ignore", LinAlgWarning)
        warnings.filterwarnings("ignore", "Found unknown categories")
        yield
