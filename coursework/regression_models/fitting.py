"""Every fit, choice and score of a study. Nothing here draws or writes."""

from concurrent.futures import Executor
from dataclasses import InitVar, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from .._checks import Array
from .._cli import announce
from .datasets import Dataset
from .descent import Poll
from .objectives import check_gradient, score
from .pipelines import Design
from .rates import RateSearch
from .settings import PENALTIES, Settings
from .splitting import split_rows
from .task import Grid, Solution, Task

SCALINGS = {False: "unscaled", True: "scaled"}
METHODS = {"none": "no penalty", "ridge": "ridge", "lasso": "lasso", "both": "elastic net"}


@dataclass(eq=False)
class Model:
    """A `theta` by term, with its `z` and its `scores` on the "train" and the "test" rows.

    All numbers are NaN for a penalised fit that did not converge: they would describe
    where a solver stopped, and not the penalty.
    """

    task: Task = field(repr=False)
    design: Design = field(repr=False)
    solution: InitVar[Solution]
    method: str  # in plain words
    penalty: str | None = None  # of a library's model
    strength: float | None = None
    rate: float | None = None  # of gradient descent

    def __post_init__(self, solution: Solution) -> None:
        (theta, self.converged), sides = solution, self.design.sides
        self.scaled, self.degree = self.design.settings.scale, self.design.settings.degree
        if blank := np.isnan(theta).any() or (self.strength and not self.converged):
            theta = theta * np.nan
        self.label = f"{self.method}, {SCALINGS[self.scaled]}"
        self.theta = pd.Series(theta, ["(intercept)", *self.design.terms])
        self.weights = self.theta.iloc[1:]
        self.nonzero = None if blank else int(np.count_nonzero(self.weights))
        self.norm = float(np.linalg.norm(self.weights))
        self.z = {side: score(rows.X, theta) for side, rows in sides.items()}
        nothing = dict.fromkeys(self.task.labels, np.nan)
        self.scores = {x: nothing if blank else self.task.scores(*self.outcome(x)) for x in sides}
        self.errors = {side: scores[self.task.criterion] for side, scores in self.scores.items()}
        self.fold_errors: list[float] = []
        self.folds_converged = True

    @property
    def validation(self) -> float:
        """The mean error over the folds. NaN if there are none, or a penalised fit failed."""
        failed = self.theta.hasnans or (self.strength and not self.folds_converged)
        return float(np.mean(self.fold_errors)) if self.fold_errors and not failed else np.nan

    def outcome(self, side: str) -> tuple[Array, Array]:
        """Return y and z on the "train" or the "test" rows."""
        return self.design.sides[side].y, self.z[side]

    def effects(self) -> pd.Series:
        """Return how far one standard deviation of each term moves z, the largest first."""
        spreads = self.design.train.X.std(axis=0)
        return (self.weights * spreads).sort_values(key=abs, ascending=False, kind="stable")

    def cancelling(self) -> list[str]:
        """Name the terms that move z over ten times as far as all the terms together do."""
        effects, together = self.effects().abs(), np.std(self.design.train.X.dot(self.weights))
        return list(effects.index[effects > 10 * together])


class Study:
    """What `run_study` returns. `sweep` holds each penalty's models, the strongest first."""

    results: dict[str, Any]  # the content of metrics.json, which run_study adds

    def __init__(
        self, task: Task, data: Dataset, settings: Settings, pool: Executor, poll: Poll
    ) -> None:
        self.task, self.data, self.settings = task, data, settings
        self.split = split_rows(data, settings)
        self._designs: dict[tuple[bool, int], Design] = {}
        plain = self.design(task.compare_scaled)
        (self.reference,) = self._fit("none", [None], plain, "scikit-learn's plain fit")
        lowest, _ = task.objective(*plain.train, self.reference.theta.to_numpy())
        minimum = lowest if self.reference.converged else None
        designs = [self.design(scale) for scale in SCALINGS]
        trials = pool.map(lambda x: RateSearch(task, x, settings.epochs, minimum, poll), designs)
        self.sweep = self._sweep()
        self.winners = {penalty: min(path, key=_rank) for penalty, path in self.sweep.items()}
        # Weights that cancel may hang on one odd row, which no fold shows. They must win clearly.
        finalists = self.winners.values()
        self.selected = min(finalists, key=lambda m: _rank(m, 1.02 if m.cancelling() else 1))
        self.selected_name = f"{self.selected.penalty}_{SCALINGS[settings.scale]}"
        if np.isnan(self.selected.validation):
            raise ValueError("no penalised fit converged: raise --max-iter, or use --scale")
        library, switched = {}, self.design(not settings.scale, settings.degree)
        for penalty, best in self.winners.items():
            for model in (best, *self._fit(penalty, [best.strength], switched)):
                library[f"{penalty}_{SCALINGS[model.scaled]}"] = model

        announce("gradient descent at each rate")
        self.trials = dict(zip(SCALINGS.values(), trials))
        self.models = self._from_scratch() | {task.reference: self.reference} | library
        self.comparison = Comparison(self)
        guesses = np.full(len(plain.test.y), task.link(plain.train.y.mean()))
        self.guessing_error = task.error(plain.test.y, guesses)

    def design(self, scale: bool, degree: int = 1) -> Design:
        """Return the training and the test rows, as the pipeline with these toggles gives them."""
        if (scale, degree) not in self._designs:
            settings = replace(self.settings, scale=scale, degree=degree)
            self._designs[scale, degree] = Design(self.split, settings)
        return self._designs[scale, degree]

    def _from_scratch(self) -> dict[str, Model]:
        task, design, models = self.task, self.reference.design, {}
        if task.exact_fit:
            exact = task.exact_fit(*design.train), True
            models["scratch_least_squares"] = Model(task, design, exact, "our least squares")
        for scale, scaling in SCALINGS.items():
            run, design = self.trials[scaling].best, self.design(scale)
            fit, method = (run.theta, run.status == "converged"), "our gradient descent"
            models[f"scratch_gd_{scaling}"] = Model(task, design, fit, method, rate=run.rate)
        return models

    def _sweep(self) -> dict[str, list[Model]]:
        """Fit each penalty at each strength, and validate it on folds with their own pipelines."""
        task, settings = self.task, self.settings
        design = self.design(settings.scale, settings.degree)
        asked = [penalty for penalty in PENALTIES if penalty in settings.penalties]
        sweep = {x: self._fit(x, [None] if x == "none" else task.grid, design) for x in asked}
        for fold in self.split.folds:
            announce(f"validating on {len(fold[1]):,} rows")
            train, held = Design(self.split, settings, fold).sides.values()
            for penalty, path in sweep.items():
                solutions = task.fit_path(penalty, [m.strength for m in path], settings, train)
                for model, (theta, converged) in zip(path, solutions):
                    model.fold_errors.append(task.error(held.y, score(held.X, theta)))
                    model.folds_converged &= converged
        return sweep

    def _fit(self, penalty: str, grid: Grid, design: Design, method: str = "") -> list[Model]:
        """Fit the library's model at each strength, on all the training rows."""
        method = method or METHODS[penalty]
        announce(f"fitting {method}, {SCALINGS[design.settings.scale]}")
        path = zip(self.task.fit_path(penalty, grid, design.settings, design.train), grid)
        return [Model(self.task, design, fit, method, penalty, x) for fit, x in path]


class Comparison:
    """How far our model is from scikit-learn's. Its attributes are the keys in metrics.json."""

    def __init__(self, study: Study) -> None:
        task, library, (X, y) = study.task, study.reference, study.design(True).train
        descent = f"scratch_gd_{SCALINGS[library.scaled]}"
        self.scratch = "scratch_least_squares" if task.exact_fit else descent
        self.reference, ours = task.reference, study.models[self.scratch]
        self.collinear = bool(np.linalg.matrix_rank(X.T @ X, hermitian=True) < X.shape[1])
        self.coefficient_gap = float((ours.theta - library.theta).abs().max())
        gaps = task.outputs(ours.z["test"]) - task.outputs(library.z["test"])
        self.prediction_gap = float(np.abs(gaps).max())
        somewhere = y.std() * np.random.default_rng(study.settings.seed).normal(size=X.shape[1] + 1)
        self.gradient_check = check_gradient(task.objective, X[:200], y[:200], somewhere)


def _rank(model: Model, handicap: float = 1) -> tuple[bool, bool, float]:
    return np.isnan(model.validation), not model.converged, handicap * model.validation
