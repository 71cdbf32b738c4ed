"""Run a study: every fit, choice and score. Nothing here draws or writes."""

from __future__ import annotations

import logging
import math
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from .._checks import Array
from . import metrics
from .classification import CLASSIFICATION
from .datasets import Dataset
from .models import METHODS, SCALINGS, Model, quiet
from .objectives import check_gradient, score
from .pipelines import Design, Rows, build_pipeline
from .rates import Trial, try_rates
from .regression import REGRESSION
from .settings import PENALTIES, Settings
from .splitting import Places, Split, split_rows
from .task import Task

log = logging.getLogger(__name__)


def run_study(data: Dataset, settings: Settings | None = None) -> Study:
    """Run the classification study if the target has classes, and the regression study if not."""
    task = CLASSIFICATION if data.classes else REGRESSION
    # Our descents run beside the libraries' fits. Those stay on this thread, since they change the
    # warning filters, and without threads of their own, which would tie rounding to the cores.
    pool = ThreadPoolExecutor(1)
    try:
        with threadpool_limits(1), quiet():
            return Study(task, data, settings or Settings(), pool)
    finally:
        pool.shutdown(cancel_futures=True)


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

    def __init__(self, task: Task, data: Dataset, settings: Settings, pool: Executor) -> None:
        self.task, self.data, self.settings = task, data, settings
        self.split: Split = split_rows(data, settings)
        self.models: dict[str, Model] = {}
        self._designs: dict[tuple[bool, int], Design] = {}
        (reference,) = self._fit("none", [None], task.compare_scaled, 1)
        lowest, _ = task.objective(*self.design(reference.scaled).train, reference.theta.to_numpy())
        minimum = lowest if reference.converged else None
        pending = {
            scaling: pool.submit(try_rates, task, self.design(scale), settings.epochs, minimum)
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

        log.info("checking the gradient")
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
        pipeline = self.design(settings.scale, settings.degree).pipeline
        grids: dict[str, list[float | None]] = {
            penalty: [None] if penalty == "none" else list(task.grid)
            for penalty in PENALTIES
            if penalty in settings.penalties
        }

        def validate(fold: tuple[Places, Places]) -> list[tuple[float, bool]]:
            log.info("validating on %d rows", len(fold[1]))
            design = Design.of(pipeline, self.split.features, y, *fold)
            return [
                (task.error(design.test.y, score(design.test.X, theta)), converged)
                for penalty, grid in grids.items()
                for theta, converged in self._solve(design.train, penalty, grid, settings)
            ]

        by_fold = [validate(fold) for fold in self.split.folds]
        sweep = {
            x: self._fit(x, grid, settings.scale, settings.degree) for x, grid in grids.items()
        }
        for model, outcomes in zip((m for path in sweep.values() for m in path), zip(*by_fold)):
            errors, converged = zip(*outcomes)
            model.validation = math.nan if model.theta.hasnans else float(np.mean(errors))
            model.folds_converged = all(converged)
        return sweep

    def _fit(self, penalty: str, grid: list[float | None], scale: bool, degree: int) -> list[Model]:
        """Fit the library's model at each strength, on all the training rows."""
        log.info("fitting %s, %s", METHODS[penalty], SCALINGS[scale])
        design, settings = self.design(scale, degree), replace(self.settings, scale=scale)
        facts = {"method": METHODS[penalty], "penalty": penalty, "scaled": scale, "degree": degree}
        return [
            Model.scored(self.task, design, theta, strength=strength, converged=converged, **facts)
            for strength, (theta, converged) in zip(
                grid, self._solve(design.train, penalty, grid, settings)
            )
        ]

    def _solve(
        self, rows: Rows, penalty: str, grid: list[float | None], settings: Settings
    ) -> list[tuple[Array, bool]]:
        """Return each strength's theta and whether it converged. If not, a penalised one is NaN."""
        model, found = None, list[tuple[Array, bool]]()
        for strength in grid:
            fresh = self.task.estimator(penalty, strength, settings, rows.X.shape)
            # One estimator serves the whole grid, so that a fit may start from the last.
            model = fresh if model is None else model.set_params(**fresh.get_params(deep=False))
            if getattr(model, "warm_start", False) and [x[1] for x in found[-2:]] == [True, True]:
                trend = found[-1][0] - found[-2][0]  # the next minimum tends to lie further on
                model.intercept_, model.coef_ = model.intercept_ + trend[0], model.coef_ + trend[1:]
            theta, converged = self.task.solution(model.fit(*rows), rows)
            found.append((theta if converged or penalty == "none" else theta * np.nan, converged))
        return found


def _name(model: Model) -> str:
    return f"{model.penalty}_{SCALINGS[model.scaled]}"


def _rank(model: Model) -> tuple[bool, bool, float]:
    return math.isnan(model.validation), not model.converged, model.validation
