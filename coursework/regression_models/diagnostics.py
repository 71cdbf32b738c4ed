"""Descriptions of the data and of the selected model: summaries, residuals and calibration."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from .._checks import Array
from .cells import Column
from .datasets import Dataset
from .linear import least_squares
from .objectives import predict, sigmoid
from .pipelines import fit_logistic
from .settings import Settings
from .splitting import Split
from .tasks import CLASSIFICATION, Task, confusion


@dataclass(frozen=True)
class Plane:
    """The selected configuration, fitted on two features alone."""

    features: list[int]
    pipeline: Pipeline
    converged: bool
    test_accuracy: float


def outputs(task: Task, z: Array) -> Array:
    """Turn scores into what a user reads: predictions, or probabilities of the positive class."""
    return sigmoid(z) if task is CLASSIFICATION else z


def describe(data: Dataset, split: Split) -> dict[str, Any]:
    """Count the rows, and summarise each column over all complete ones."""
    return {
        "name": data.name,
        "description": data.description,
        "target": data.target.name,
        "classes": data.target.levels or None,
        "rows": len(data.lines),
        "dropped_rows": data.dropped_rows,
        "train_rows": len(split.train.y),
        "test_rows": len(split.test.y),
        "features": split.names,
        "notes": data.notes + split.notes,
        "summary": {column.name: _summary(column) for column in (*data.features, data.target)},
    }


def residuals(y: Array, fitted: Array) -> dict[str, float]:
    """Correlate the residuals with a bend in the fitted values, and their size with the values."""
    residual = y - fitted
    if fitted.std() < 1e-9 * y.std() or residual.std() <= 1e-9 * y.std():
        return {"curvature": 0.0, "fanning": 0.0}  # what is left is rounding
    x = ((fitted - fitted.mean()) / fitted.std())[:, None]
    bend = _unexplained(x, x[:, 0] ** 2)
    return {
        "curvature": _correlation(bend, residual) if bend.std() > 1e-9 else 0.0,
        "fanning": _correlation(fitted, np.abs(residual)),
    }


def classes(y: Array, z: Array) -> dict[str, Any]:
    """Return the confusion matrix, and predicted against observed shares in bins of 0.1 or 0.2."""
    p, count = sigmoid(z), 10 if len(y) >= 500 else 5
    place = np.minimum((p * count).astype(int), count - 1)
    bins = [
        {"rows": int(rows.sum()), "predicted": p[rows].mean(), "observed": y[rows].mean()}
        for rows in (place == i for i in np.unique(place))
    ]
    error = sum(b["rows"] * abs(b["predicted"] - b["observed"]) for b in bins) / len(y)
    return {"confusion": confusion(y, z), "calibration": {"error": error, "bins": bins}}


def plane(split: Split, record: dict[str, Any], settings: Settings) -> Plane | None:
    """Refit on the feature that best follows the training labels, and the one that adds most."""
    X, y, _ = split.train
    if X.shape[1] < 2:
        return None
    measured = [j for j in range(X.shape[1]) if not np.isin(X[:, j], (0, 1)).all()]
    pool = measured if len(measured) > 1 else list(range(X.shape[1]))
    first = max(pool, key=lambda j: abs(_correlation(X[:, j], y)))
    pool.remove(first)
    pair = sorted([first, min(pool, key=lambda j: _unexplained(X[:, [first, j]], y).std())])
    pipeline, converged = fit_logistic(X[:, pair], y, record["penalty"], record["C"], settings)
    return Plane(pair, pipeline, converged, pipeline.score(split.test.X[:, pair], split.test.y))


def _summary(column: Column) -> dict[str, Any]:
    values = column.values
    if column.levels:
        counts = np.bincount(values.astype(int), minlength=len(column.levels))
        return {"counts": dict(zip(column.levels, counts.tolist()))}
    low, median, high = np.quantile(values, [0, 0.5, 1]).tolist()
    mean, std = float(values.mean()), float(values.std(ddof=1))
    return {"mean": mean, "std": std, "min": low, "median": median, "max": high}


def _unexplained(X: Array, y: Array) -> Array:
    return y - predict(X, least_squares(X, y))


def _correlation(a: Array, b: Array) -> float:
    return float(np.corrcoef(a, b)[0, 1]) if a.std() and b.std() else 0.0
