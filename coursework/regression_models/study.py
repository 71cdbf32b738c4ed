"""Run a study: every fit, choice and score. Nothing here draws or writes."""

from __future__ import annotations

import math
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from threading import Event
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from .._checks import Array
from .._cli import announce
from . import metrics
from .classification import CLASSIFICATION
from .datasets import Dataset
from .models import METHODS, SCALINGS, Model, quiet
from .objectives import check_gradient, score
from .pipelines import Design, build_pipeline
from .rates import Trial, try_rates
from .regression import REGRESSION
from .settings import PENALTIES, Settings
from .splitting import Split, split_rows
from .task import Grid, Task


def run_study(data: Dataset, settings: Settings | None = None) -> Study:
    """Run the classification study if the target has classes, and the regression study if not."""
    task = CLASSIFICATION if data.classes else REGRESSION
    # Our descents run beside the libraries' fits. Those stay on this thread, since they change the
    # warning filters, and without threads of their own, which would tie rounding to the cores.
    with threadpool_limits(1), quiet(), ThreadPoolExecutor(2) as pool:
        stop = Event()
        try:
            return Study(task, data, settings or Settings(), pool, stop)
        finally:
            stop.set()  # or Ctrl-C would wait for the descents


@dataclass(frozen=True)
class Comparison:
    """How far the model named `scratch` is from scikit-learn's, named `reference`."""

    scratch: str
    reference: str
    collinear: bool
    coefficient_gap: float
    prediction_gap: float
    gradient_check: float


class Study:
    """A finished study. `sweep` holds each penalty's models, from the strongest to the weakest."""

    def __init__(
        self, task: Task, data: Dataset, settings: Settings, pool: Executor, stop: Event
    ) -> None:
        self.task, self.data, self.settings = task, data, settings
        self.split: Split = split_rows(data, settings)
        self.models: dict[str, Model] = {}
        self._designs: dict[tuple[bool, int], Design] = {}
        (reference,) = self._fit("none", [None], task.compare_scaled, 1)
        lowest, _ = task.objective(*self.design(reference.scaled).train, reference.theta.to_numpy())
        minimum, epochs = lowest if reference.converged else None, settings.epochs
        pending = {
            scaling: pool.submit(try_rates, task, self.design(scale), epochs, minimum, stop)
            for scale, scaling in SCALINGS.items()
        }
        self.sweep = self._sweep()
        self.winners = {penalty: min(path, key=_rank) for penalty, path in self.sweep.items()}
        library = [
            model
            for penalty, best in self.winners.items()
            for model in (best, *self._fit(penalty, [best.strength], not best.scaled, best.degree))
        ]
        self.trials: dict[str, Trial] = {scaling: job.result() for scaling, job in pending.items()}
        self.comparison = self._from_scratch(reference)
        self.models |= {_name(model): model for model in library}
        self.selected = min(self.winners.values(), key=_rank)
        self.selected_name = _name(self.selected)
        if math.isnan(self.selected.validation):
            raise ValueError("no penalised fit converged: raise --max-iter, or use --scale")
        (_, y), (_, y_test) = self.design(False).sides.values()
        self.guessing_error = task.error(y_test, np.full(len(y_test), task.link(y.mean())))
        self.results: dict[str, Any] = metrics.collect(self)  # the content of metrics.json

    def outcome(self, side: str, name: str = "") -> tuple[Array, Array]:
        """Return y on the "train" or "test" rows, and a model's z: by default, the selected one."""
        return self.design(False).sides[side].y, self.models[name or self.selected_name].z[side]

    def design(self, scale: bool, degree: int = 1) -> Design:
        """Return the training and the test rows, as the pipeline with these toggles gives them."""
        if (scale, degree) not in self._designs:
            split, settings = self.split, replace(self.settings, scale=scale, degree=degree)
            pipeline = build_pipeline(split.features.iloc[split.train], settings)
            y = self.data.target.to_numpy()
            self._designs[scale, degree] = Design.of(
                pipeline, split.features, y, split.train, split.test
            )
        return self._designs[scale, degree]

    def _from_scratch(self, reference: Model) -> Comparison:
        """Score our own models, and compare one with its plain scikit-learn counterpart."""
        task, scaled = self.task, reference.scaled
        design, name = self.design(scaled), f"scratch_gd_{SCALINGS[scaled]}"
        if task.exact_fit:
            name, theta = "scratch_least_squares", task.exact_fit(*design.train)
            facts: Any = {"method": "our least squares", "scaled": scaled, "converged": True}
            self.models[name] = Model.scored(task, design, theta, **facts)
        for scale, scaling in SCALINGS.items():
            best = self.trials[scaling].best
            facts = {"scaled": scale, "rate": best.rate, "converged": best.status == "converged"}
            self.models[f"scratch_gd_{scaling}"] = Model.scored(
                task, self.design(scale), best.theta, method="our gradient descent", **facts
            )
        self.models[task.reference] = replace(reference, method="scikit-learn's plain fit")

        announce("checking the gradient")
        ours, (X, y) = self.models[name], self.design(True).train
        somewhere = y.std() * np.random.default_rng(self.settings.seed).normal(size=X.shape[1] + 1)
        gaps = task.outputs(ours.z["test"]) - task.outputs(reference.z["test"])
        return Comparison(
            scratch=name,
            reference=task.reference,
            collinear=bool(np.linalg.matrix_rank(X.T @ X, hermitian=True) < X.shape[1]),
            coefficient_gap=float((ours.theta - reference.theta).abs().max()),
            prediction_gap=float(np.abs(gaps).max()),
            gradient_check=check_gradient(task.objective, X[:200], y[:200], somewhere),
        )

    def _sweep(self) -> dict[str, list[Model]]:
        """Fit each penalty at each strength, and validate it on folds with their own pipelines."""
        task, settings, y = self.task, self.settings, self.data.target.to_numpy()
        grids: dict[str, Grid] = {
            penalty: [None] if penalty == "none" else task.grid
            for penalty in PENALTIES
            if penalty in settings.penalties
        }
        sweep = {x: self._fit(x, grids[x], settings.scale, settings.degree) for x in grids}
        pipeline = self.design(settings.scale, settings.degree).pipeline
        for fold in self.split.folds:
            announce(f"validating on {len(fold[1]):,} rows")
            train, held = Design.of(pipeline, self.split.features, y, *fold).sides.values()
            for penalty, grid in grids.items():
                solutions = task.fit_path(penalty, grid, settings, train)
                for model, (theta, converged) in zip(sweep[penalty], solutions):
                    model.folds.append((task.error(held.y, score(held.X, theta)), converged))
        return sweep

    def _fit(self, penalty: str, grid: Grid, scale: bool, degree: int) -> list[Model]:
        """Fit the library's model at each strength, on all the training rows."""
        announce(f"fitting {METHODS[penalty]}, {SCALINGS[scale]}")
        design, settings = self.design(scale, degree), replace(self.settings, scale=scale)
        facts = {"method": METHODS[penalty], "penalty": penalty, "scaled": scale, "degree": degree}
        solutions = self.task.fit_path(penalty, grid, settings, design.train)
        return [
            Model.scored(self.task, design, theta, strength=strength, converged=converged, **facts)
            for strength, (theta, converged) in zip(grid, solutions)
        ]


def _name(model: Model) -> str:
    return f"{model.penalty}_{SCALINGS[model.scaled]}"


def _rank(model: Model) -> tuple[bool, bool, float]:
    return math.isnan(model.validation), not model.converged, model.validation
