"""The layout of metrics.json. Only programs outside this package read these dictionaries."""

from __future__ import annotations

import json
import platform
from dataclasses import asdict
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import pandas as pd

from . import verdict
from .datasets import Dataset
from .models import Model
from .rates import Trial

if TYPE_CHECKING:
    from .study import Study

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "glum", "matplotlib")


def collect(study: Study) -> dict[str, Any]:
    task, data, split = study.task, study.data, study.split
    results = {
        "study": task.name,
        "answer": verdict.answer(study),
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
            "summary": _summary(study.data),
        },
        "selected": study.selected_name,
        "models": {
            name: _model(model, task.knob) | {"coefficients": model.weights.to_dict()}
            for name, model in study.models.items()
        },
        "comparison": asdict(study.comparison),
        "sweep": {
            penalty: [_model(m, task.knob) for m in sorted(path, key=lambda m: m.strength or 0)]
            for penalty, path in study.sweep.items()
        },
        "gradient_descent": {name: _trial(trial) for name, trial in study.trials.items()},
        **task.findings(study),
    }
    return json.loads(json.dumps(results), parse_constant=lambda _: None)  # NaN becomes null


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


def _model(model: Model, knob: str) -> dict[str, Any]:
    record: dict[str, Any] = {"scaled": model.scaled, "converged": model.converged}
    if model.rate:
        record["rate"] = model.rate
    if model.penalty:
        record |= {"penalty": model.penalty, knob: model.strength, "degree": model.degree}
    if model.folds:
        record |= {"validation": model.validation, "folds_converged": model.folds_converged}
    sizes = {"nonzero": model.nonzero, "norm": model.norm, "intercept": model.theta.iloc[0]}
    return record | model.scores | sizes


def _trial(trial: Trial) -> dict[str, Any]:
    runs = [
        {
            "rate": run.rate,
            "status": run.status,
            "epochs": len(run.losses),
            "converged_at": run.converged_at,
            "last_loss": run.losses[-1],
            "checkpoints": [point._asdict() for point in run.checkpoints],
        }
        for run in trial.runs
    ]
    best = trial.best.rate
    return {"rate_limit": trial.limit, "minimum": trial.minimum, "best_rate": best, "runs": runs}
