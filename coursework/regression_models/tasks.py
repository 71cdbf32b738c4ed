"""What sets the two studies apart: their models, grids and scores."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.pipeline import Pipeline

from .._checks import Array
from . import objectives, pipelines
from .linear import linear_gd
from .logistic import logistic_gd
from .settings import Settings

LABELS = {
    "rmse": "RMSE",
    "r2": "R\N{SUPERSCRIPT TWO}",
    "accuracy": "accuracy",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "roc_auc": "ROC AUC",
    "log_loss": "log loss",
}


@dataclass(frozen=True)
class Task:
    """Functions of (y, z) take the targets and a model's scores: predictions, or log-odds."""

    name: str
    knob: str  # what the grid varies
    grid: tuple[float, ...]  # from the strongest penalty to the weakest, so a tie picks the simpler
    criterion: str  # the score that cross-validation minimises
    error: Callable[[Array, Array], float]  # that score
    scores: Callable[[Array, Array], dict[str, float]]
    fit: Callable[[Array, Array, str, float | None, Settings], tuple[Pipeline, bool]]
    objective: objectives.Objective
    trainer: Callable[[Array, Array, float, int], tuple[Array, Array]]


def rmse(y: Array, predictions: Array) -> float:
    return float(np.sqrt(np.mean((predictions - y) ** 2)))


def regression_scores(y: Array, z: Array) -> dict[str, float]:
    return {"rmse": rmse(y, z), "r2": float(r2_score(y, z))}


def confusion(y: Array, z: Array) -> list[list[int]]:
    """Count [[TN, FP], [FN, TP]], calling a row positive when its probability is above 1/2."""
    return np.bincount(2 * (y == 1) + (z > 0), minlength=4).reshape(2, 2).tolist()


def classification_scores(y: Array, z: Array) -> dict[str, float]:
    """RMSE compares probabilities with labels. Precision is 0 if no row is called positive."""
    (tn, fp), (fn, tp) = confusion(y, z)
    return {
        "accuracy": (tp + tn) / len(y),
        "precision": tp / max(tp + fp, 1),
        "recall": tp / (tp + fn),
        "f1": 2 * tp / (2 * tp + fp + fn),
        "roc_auc": float(roc_auc_score(y, z)),
        "rmse": rmse(y, objectives.sigmoid(z)),
        "log_loss": objectives.log_loss(y, z),
    }


REGRESSION = Task(
    name="regression",
    knob="lambda",
    grid=(10, 1, 1e-1, 1e-2, 1e-3),
    criterion="rmse",
    error=rmse,
    scores=regression_scores,
    fit=pipelines.fit_linear,
    objective=objectives.mean_squared_error,
    trainer=linear_gd,
)
CLASSIFICATION = Task(
    name="classification",
    knob="C",
    grid=(1e-3, 1e-2, 1e-1, 1, 10, 100),
    criterion="log_loss",
    error=objectives.log_loss,
    scores=classification_scores,
    fit=pipelines.fit_logistic,
    objective=objectives.cross_entropy,
    trainer=logistic_gd,
)
