"""Run a study, and lay out its results as metrics.json has them."""

import json
import platform
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import asdict
from importlib.metadata import version
from threading import Event
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from . import verdict
from .classification import CLASSIFICATION, CLASSIFICATION_PRESENTATION
from .datasets import Dataset
from .fitting import Model, Study
from .pipelines import quiet
from .rates import RateSearch
from .regression import REGRESSION, REGRESSION_PRESENTATION
from .settings import Settings

PRESENTATIONS = {
    CLASSIFICATION.name: CLASSIFICATION_PRESENTATION,
    REGRESSION.name: REGRESSION_PRESENTATION,
}
_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "glum", "matplotlib")


def run_study(data: Dataset, settings: Settings | None = None) -> Study:
    """Run the classification study if the target has classes, and the regression study if not."""
    task, stop = CLASSIFICATION if data.classes else REGRESSION, Event()

    def poll() -> None:
        if stop.is_set():
            raise CancelledError

    # Our descents run beside the libraries' fits. Those stay on this thread, since they change the
    # warning filters, and without threads of their own, which would tie rounding to the cores.
    with threadpool_limits(1), quiet(), ThreadPoolExecutor(2) as pool:
        try:
            study = Study(task, data, settings or Settings(), pool, poll)
        finally:
            stop.set()  # or Ctrl-C would wait for the descents
        text = json.dumps(_results(study))
    study.results = json.loads(text, parse_constant=lambda _: None)  # NaN becomes null
    return study


def _results(study: Study) -> dict[str, Any]:
    task, data, split = study.task, study.data, study.split
    presentation = PRESENTATIONS[task.name]
    return {
        "study": task.name,
        "answer": verdict.answer(study, presentation.answer(study)),
        "doubts": verdict.doubts(study),
        "seed": study.settings.seed,
        "settings": asdict(study.settings) | {"grid": sorted(task.grid), "folds": len(split.folds)},
        "versions": {"python": platform.python_version()} | {x: version(x) for x in _LIBRARIES},
        "data": {
            "name": data.name,
            "description": data.description,
            "target": data.target.name,
            "classes": data.classes or None,
            "rows": len(data.target),
            "dropped_rows": data.dropped_rows,
            "train_rows": len(split.train),
            "test_rows": len(split.test),
            "features": study.design(False).terms,
            "notes": [*data.doubts, *split.doubts, *data.notes, *split.notes],
            "summary": _summary(data),
        },
        "selected": study.selected_name,
        "models": {
            name: _model(model) | {"coefficients": model.weights.to_dict()}
            for name, model in study.models.items()
        },
        "comparison": vars(study.comparison),
        "sweep": {
            penalty: [_model(model) for model in sorted(path, key=lambda m: m.strength or 0)]
            for penalty, path in study.sweep.items()
        },
        "gradient_descent": {name: _trial(trial) for name, trial in study.trials.items()},
        **presentation.findings(study),
    }


def _summary(data: Dataset) -> dict[str, dict[str, Any]]:
    """Summarise each column: statistics for numbers, and `counts` for categories."""
    target = data.target.map(dict(enumerate(data.classes))) if data.classes else data.target
    return {
        name: column.agg(["mean", "std", "min", "median", "max"]).to_dict()
        | {"missing": int(column.isna().sum())}
        if column.dtype == float
        else {"counts": column.value_counts().sort_index().to_dict()}
        for name, column in pd.concat([data.features, target], axis=1).items()
    }


def _model(model: Model) -> dict[str, Any]:
    record: dict[str, Any] = {"scaled": model.scaled, "converged": model.converged}
    if model.rate:
        record["rate"] = model.rate
    if model.penalty:
        record |= {"penalty": model.penalty, model.task.knob: model.strength}
        record["degree"] = model.degree
    if model.fold_errors:
        record |= {"validation": model.validation, "folds_converged": model.folds_converged}
    sizes = {"nonzero": model.nonzero, "norm": model.norm, "intercept": model.theta.iloc[0]}
    return record | model.scores | sizes


def _trial(trial: RateSearch) -> dict[str, Any]:
    runs = [
        {
            "rate": run.rate,
            "status": run.status,
            "epochs": len(run.losses),
            "converged_at": run.converged_at,
            "last_loss": run.losses[-1],
            "checkpoints": [{"epochs": n, **both} for n, both in trial.errors[run.rate].items()],
        }
        for run in trial.runs
    ]
    best = trial.best.rate
    return {"rate_limit": trial.limit, "minimum": trial.minimum, "best_rate": best, "runs": runs}
