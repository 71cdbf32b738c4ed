"""Run a study: every fit, choice and score. Nothing here draws or writes."""

from __future__ import annotations

import logging
import platform
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from .._checks import Array
from . import diagnostics, pipelines
from .datasets import Dataset
from .linear import least_squares
from .objectives import check_gradient, predict
from .rates import Trial, try_rates
from .settings import PENALTIES, Settings
from .splitting import Split, split_rows
from .tasks import CLASSIFICATION, REGRESSION, Task

log = logging.getLogger(__name__)

SCALINGS = {False: "unscaled", True: "scaled"}


@dataclass(frozen=True)
class Model:
    """A fitted model: its entry in metrics.json, and its score for each "train" and "test" row."""

    record: dict[str, Any]
    z: dict[str, Array]
    theta: Array


@dataclass
class Study:
    """`results` is the content of metrics.json; the rest is what the figures need besides."""

    task: Task
    data: Dataset
    split: Split
    settings: Settings
    models: dict[str, Model] = field(default_factory=dict)
    trials: dict[str, Trial] = field(default_factory=dict)
    plane: diagnostics.Plane | None = None
    results: dict[str, Any] = field(default_factory=dict)

    @property
    def selected(self) -> Model:
        """The scikit-learn model with the lowest validation error."""
        return self.models[self.results["selected"]]


def run_study(data: Dataset, settings: Settings | None = None) -> Study:
    """Run the classification study if the target has classes, and the regression study if not."""
    settings = settings or Settings()
    task = CLASSIFICATION if data.target.levels else REGRESSION
    study = Study(task, data, split_rows(data, settings), settings)
    # Threads slow such narrow products down, and would tie the rounding to the number of cores.
    with threadpool_limits(1):
        comparison = _from_scratch(study)
        sweep, selected = _sweep(study)
        found = study.models[selected]
        extras: dict[str, Any]
        if task is REGRESSION:
            extras = {"residuals": diagnostics.residuals(study.split.train.y, found.z["train"])}
        else:
            extras = diagnostics.classes(study.split.test.y, found.z["test"])
            extras["lbfgs"] = _iteration_limits(study)
            study.plane = diagnostics.plane(study.split, found.record, settings)
    libraries = ("numpy", "scipy", "scikit-learn", "matplotlib")
    study.results = {
        "study": task.name,
        "seed": settings.seed,
        "settings": {
            **asdict(settings),
            "grid": sorted(task.grid),
            "folds": len(study.split.folds),
        },
        "versions": {"python": platform.python_version(), **{x: version(x) for x in libraries}},
        "data": diagnostics.describe(data, study.split),
        "selected": selected,
        "models": {name: model.record for name, model in study.models.items()},
        "comparison": comparison,
        "sweep": sweep,
        "gradient_descent": {name: trial.summary() for name, trial in study.trials.items()},
        **extras,
    }
    return study


def _from_scratch(study: Study) -> dict[str, Any]:
    """Fit our own models and their plain scikit-learn counterpart, and measure how they differ."""
    task, split, train = study.task, study.split, study.split.train
    plain = replace(study.settings, scale=task is CLASSIFICATION, degree=1)
    reference = _library_model(study, "none", None, plain)
    if task is REGRESSION:
        ours, theirs = "scratch_least_squares", "sklearn_linear_regression"
        theta = least_squares(train.X, train.y)
        z = {side: predict(rows.X, theta) for side, rows in split.sides.items()}
        study.models[ours] = _model(study, split.names, theta, z, scaled=False, converged=True)
        minimum = study.models[ours].record["train"]["rmse"] ** 2
    else:
        ours, theirs = "scratch_gd_scaled", "sklearn_logistic_regression"
        minimum = reference.record["train"]["log_loss"] if reference.record["converged"] else None

    scaler = StandardScaler().fit(train.X)
    standard = {side: r._replace(X=scaler.transform(r.X)) for side, r in split.sides.items()}
    for scaled, sides in ((False, split.sides), (True, standard)):
        trial = try_rates(task, sides["train"], sides["test"], study.settings.epochs, minimum)
        best = trial.best
        z = {side: predict(rows.X, best.theta) for side, rows in sides.items()}
        facts = {"scaled": scaled, "rate": best.rate, "converged": best.status == "converged"}
        study.trials[SCALINGS[scaled]] = trial
        study.models[f"scratch_gd_{SCALINGS[scaled]}"] = _model(
            study, split.names, best.theta, z, **facts
        )
    study.models[theirs] = reference

    log.info("checking the gradient")
    X, y, _ = (part[:200] for part in standard["train"])
    somewhere = np.random.default_rng(study.settings.seed).normal(size=X.shape[1] + 1)
    mine, spreads = study.models[ours], np.linalg.svd(standard["train"].X, compute_uv=False)
    gaps = diagnostics.outputs(task, mine.z["test"]) - diagnostics.outputs(
        task, reference.z["test"]
    )
    return {
        "scratch": ours,
        "reference": theirs,
        "collinear": bool(spreads[-1] < 1e-10 * spreads[0]),
        "coefficient_gap": float(np.abs(mine.theta - reference.theta).max()),
        "prediction_gap": float(np.abs(gaps).max()),
        "gradient_check": check_gradient(task.objective, X, y, y.std() * somewhere),
    }


def _sweep(study: Study) -> tuple[dict[str, list[dict[str, Any]]], str]:
    """Fit each penalty over the grid, keep its best model, and name the best of those."""
    task, settings, (X, y, _) = study.task, study.settings, study.split.train

    def rank(model: Model) -> float:
        return model.record["validation"]

    sweep, winners = {}, {}
    for penalty in (penalty for penalty in PENALTIES if penalty in settings.penalties):
        path = []
        for strength in [None] if penalty == "none" else task.grid:
            errors, settled = [], True
            for inside, outside in study.split.folds:
                log.info(
                    "validating %s%s", penalty, f", {task.knob} = {strength:g}" if strength else ""
                )
                pipeline, converged = task.fit(X[inside], y[inside], penalty, strength, settings)
                errors.append(task.error(y[outside], _z(pipeline, X[outside])))
                settled &= converged
            model = _library_model(study, penalty, strength, settings)
            model.record.update(validation=float(np.mean(errors)), folds_converged=settled)
            path.append(model)
        sweep[penalty] = [
            {key: value for key, value in model.record.items() if key != "coefficients"}
            for model in sorted(path, key=lambda model: model.record[task.knob] or 0)
        ]
        name, best = f"{penalty}_{SCALINGS[settings.scale]}", min(path, key=rank)
        study.models[name] = winners[name] = best
        flipped = replace(settings, scale=not settings.scale)
        study.models[f"{penalty}_{SCALINGS[flipped.scale]}"] = _library_model(
            study, penalty, best.record[task.knob], flipped
        )
    return sweep, min(winners, key=lambda name: rank(winners[name]))


def _iteration_limits(study: Study) -> list[dict[str, Any]]:
    """Stop LogisticRegression's default solver early, with and without scaling."""
    (X, y, _), rows = study.split.train, []
    for scaled in SCALINGS:
        for limit in (1, 3, 10, 30, 100):
            log.info("lbfgs for %d iterations", limit)
            settings = replace(study.settings, scale=scaled, degree=1, max_iter=limit)
            pipeline, converged = pipelines.fit_logistic(X, y, "ridge", 1, settings, "lbfgs")
            errors = {
                s: study.task.error(r.y, _z(pipeline, r.X)) for s, r in study.split.sides.items()
            }
            rows.append({"scaled": scaled, "max_iter": limit, "converged": converged, **errors})
    return rows


def _library_model(study: Study, penalty: str, strength: float | None, settings: Settings) -> Model:
    log.info("fitting %s, %s", penalty, SCALINGS[settings.scale])
    X, y, _ = study.split.train
    pipeline, converged = study.task.fit(X, y, penalty, strength, settings)
    z = {side: _z(pipeline, rows.X) for side, rows in study.split.sides.items()}
    names = pipelines.term_names(pipeline, study.split.names)
    facts = {"penalty": penalty, study.task.knob: strength, "degree": settings.degree}
    theta = pipelines.theta_of(pipeline)
    return _model(study, names, theta, z, **facts, scaled=settings.scale, converged=converged)


def _model(
    study: Study, names: list[str], theta: Array, z: dict[str, Array], **facts: Any
) -> Model:
    record = {
        **facts,
        **{side: study.task.scores(rows.y, z[side]) for side, rows in study.split.sides.items()},
        "nonzero": int(np.count_nonzero(theta[1:])),
        "norm": float(np.linalg.norm(theta[1:])),
        "intercept": float(theta[0]),
        "coefficients": dict(zip(names, theta[1:].tolist())),
    }
    return Model(record, z, theta)


def _z(pipeline: Pipeline, X: Array) -> Array:
    return getattr(pipeline, "decision_function", pipeline.predict)(X)
