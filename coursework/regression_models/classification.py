"""The classification study: its models, scores, commentary and figures."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from glum import GeneralizedLinearRegressor
from matplotlib.figure import Figure
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import ConfusionMatrixDisplay, RocCurveDisplay, roc_auc_score

from .._checks import Array
from .._cli import announce
from .figures import BLUE, GREY, RED, SIDES, legend_below, picture, short, thin
from .fitting import Study
from .logistic import descend
from .objectives import log_loss, logistic_objective, rmse, score, sigmoid
from .page import Part, table
from .pipelines import Rows, build_pipeline
from .presentation import Presentation
from .settings import L1_SHARE, Settings
from .task import Grid, Solution, Task


def logistic_model(
    penalty: str, C: float | None, settings: Settings, shape: tuple[int, ...]
) -> Any:
    """Return the last step of the pipeline, for terms of this shape. A small C penalises most."""
    rows, columns = shape
    # Along the grid, each fit starts from the last. glum fails at that with a single column.
    shared = {"max_iter": settings.max_iter or 100, "warm_start": columns > 1}
    if not (C and L1_SHARE[penalty]):
        return LogisticRegression(C=C or np.inf, solver="newton-cholesky", tol=1e-8, **shared)
    # LogisticRegression's solvers for an L1 penalty stop short of the minimum when the penalty
    # is weak. glum minimises the same function, divided by C times the number of rows.
    return GeneralizedLinearRegressor(
        family="binomial",
        alpha=1 / (C * rows),
        l1_ratio=L1_SHARE[penalty],
        gradient_tol=1e-7,
        max_inner_iter=1000,
        hessian_approx=1e-3,  # a step skips the rows whose curvature has barely changed
        selection="random",  # far quicker than taking collinear columns in turn
        random_state=settings.seed,
        **shared,
    )


def fit_path(penalty: str, grid: Grid, settings: Settings, rows: Rows) -> list[Solution]:
    """One estimator serves the whole grid, so that each fit starts from the last."""
    model, found = logistic_model(penalty, grid[0], settings, rows.X.shape), list[Solution]()
    for C in grid:
        model.set_params(**logistic_model(penalty, C, settings, rows.X.shape).get_params())
        if model.warm_start and [converged for _, converged in found[-2:]] == [True, True]:
            trend = found[-1][0] - found[-2][0]  # the next minimum tends to lie further on
            model.intercept_, model.coef_ = model.intercept_ + trend[0], model.coef_ + trend[1:]
        found.append(solution(model.fit(*rows), rows))
    return found


@np.errstate(all="ignore")  # a fit that overflows has not converged
def solution(fitted: Any, rows: Rows) -> Solution:
    """Return a fit's theta, and whether a Newton step would lower its objective by under 0.1%.

    The solvers' own tests will not do: lbfgs stops when progress is slow, however far the
    minimum, and all of them stop on separable classes, where no minimum exists.
    """
    (X, y), theta = rows, np.append(fitted.intercept_, fitted.coef_)
    z, weight = score(X, theta), getattr(fitted, "alpha", None) or 1 / (fitted.C * len(y))
    penalised = np.append(0, np.full(X.shape[1], weight))
    l1, l2 = fitted.l1_ratio * penalised, (1 - fitted.l1_ratio) * penalised
    objective = log_loss(y, z) + l1 @ np.abs(theta) + l2 @ theta**2 / 2
    # Centring changes only the free intercept, and keeps a column far from 0 distinct from it.
    A, p, q = np.ones((len(X), len(theta))), sigmoid(z), sigmoid(-z)
    np.subtract(X, X.mean(axis=0), out=A[:, 1:])
    smooth = ((1 - y) * p - y * q) @ A / len(y) + l2 * theta
    gradient = smooth + np.where(theta == 0, -np.clip(smooth, -l1, l1), l1 * np.sign(theta))
    free = (theta != 0) | (gradient != 0)
    A *= np.sqrt(p * q / len(y))[:, None]
    hessian = (A.T @ A + np.diag(l2))[np.ix_(free, free)]
    units = np.sqrt(np.diag(hessian)) + 1e-150
    gradient = gradient[free] / units
    hessian = hessian / np.outer(units, units) + 1e-12 * np.eye(len(units))
    return theta, bool(gradient @ np.linalg.solve(hessian, gradient) / 2 < 1e-3 * objective)


def confusion(y: Array, z: Array) -> list[list[int]]:
    """Count [[TN, FP], [FN, TP]], calling a row positive when its probability is above 1/2."""
    return np.bincount(2 * (y == 1) + (z > 0), minlength=4).reshape(2, 2).tolist()


def scores(y: Array, z: Array) -> dict[str, float]:
    """RMSE compares probabilities with labels. Precision is 0 if no row is called positive."""
    (tn, fp), (fn, tp) = confusion(y, z)
    return {
        "accuracy": (tp + tn) / len(y),
        "precision": tp / max(tp + fp, 1),
        "recall": tp / (tp + fn),
        "f1": 2 * tp / (2 * tp + fp + fn),
        "roc_auc": float(roc_auc_score(y, z)),
        "rmse": rmse(y, sigmoid(z)),
        "log_loss": log_loss(y, z),
    }


def calibrate(y: Array, z: Array) -> dict[str, Any]:
    """Compare predicted with observed shares, in bins of 0.1 or 0.2."""
    p, count = sigmoid(z), 10 if len(y) >= 500 else 5
    place = np.minimum(p * count // 1, count - 1)
    groups = pd.DataFrame({"predicted": p, "observed": y}).groupby(place)
    bins = groups.mean().assign(rows=groups.size())
    error = bins.rows @ (bins.predicted - bins.observed).abs() / len(y)
    return {"error": error, "bins": bins.to_dict("records")}


def findings(study: Study) -> dict[str, Any]:
    """Judge the test predictions, and stop LogisticRegression's default solver early."""
    test, stops = study.selected.outcome("test"), []
    for scaled, limit in product((False, True), (1, 3, 10, 30, 100)):
        announce(f"lbfgs for {limit} iterations")
        design, model = study.design(scaled), LogisticRegression(C=np.inf, max_iter=limit)
        theta, converged = solution(model.fit(*design.train), design.train)
        errors = design.errors(log_loss, theta)
        stops.append({"scaled": scaled, "max_iter": limit, "converged": converged, **errors})
    return {"confusion": confusion(*test), "calibration": calibrate(*test), "lbfgs": stops}


def answer(study: Study) -> str:
    (y, z), scores = study.selected.outcome("test"), study.selected.scores["test"]
    (tn, fp), (fn, tp) = confusion(y, z)
    return (
        f"gets {study.data.target.name!r} right {scores['accuracy']:.1%} of the time, where always "
        f"naming the commoner class gives {max(y.mean(), 1 - y.mean()):.1%}. It finds {tp:,} of "
        f"the {tp + fn:,} rows of class {study.data.classes[1]!r}, and wrongly flags {fp:,} of "
        f"the other {tn + fp:,} (F1 {scores['f1']:.3f}, ROC AUC {scores['roc_auc']:.3f})."
    )


def diagnostics(study: Study) -> list[Part]:
    regions = [decision_regions] if len(study.design(False).terms) > 1 else []
    cut = pd.DataFrame(study.results["lbfgs"]).set_index("max_iter").rename_axis(None)
    caption = "Log loss with no penalty, when lbfgs is cut off after so many iterations"
    return [picture(x, study) for x in (roc_curves, calibration, *regions)] + [table(caption, cut)]


def confusion_matrix(study: Study, figure: Figure) -> None:
    """The test rows by actual and predicted class."""
    ax, labels = figure.subplots(), [short(name, 18) for name in study.data.classes]
    display = ConfusionMatrixDisplay(np.array(study.results["confusion"]), display_labels=labels)
    display.plot(ax=ax, cmap="Blues", colorbar=False, values_format=",", text_kw={"size": 14})
    ax.set(title="The test rows", xlabel="predicted", ylabel="actual")


def roc_curves(study: Study, figure: Figure) -> None:
    """ROC curves of the selected model and of the from-scratch ones."""
    ax, curves = figure.subplots(), {f"best model, {x}": study.selected.outcome(x) for x in SIDES}
    for x in study.trials:
        curves[f"our descent, {x}, test"] = study.models[f"scratch_gd_{x}"].outcome("test")
    for (name, (y, z)), line in zip(curves.items(), ("--", "-", ":", "-.")):
        curve = RocCurveDisplay.from_predictions(y, z, ax=ax, curve_kwargs={"ls": line})
        curve.line_.set_label(f"{name}: AUC {curve.roc_auc:.3f}")
    ax.set(title="ROC", xlabel="false positive rate", ylabel="true positive rate")
    ax.legend(loc="lower right")


def calibration(study: Study, figure: Figure) -> None:
    """The share of positive test rows against their predicted probability."""
    ax, found = figure.subplots(), study.results["calibration"]
    ax.plot([0, 1], [0, 1], ":", color=GREY)
    ax.plot("predicted", "observed", "o-", data=(bins := pd.DataFrame(found["bins"])))
    for *point, rows in bins.itertuples(index=False):
        ax.annotate(f"{rows:,} rows", point, (0, 6), textcoords="offset points", ha="center")
    ax.set(title=f"Calibration on the test rows: mean gap {found['error']:.3f}", ylim=(-0.05, 1.1))
    ax.set(xlabel="mean predicted probability", ylabel="share of positive rows")


def decision_regions(study: Study, figure: Figure) -> None:
    """The selected configuration, refitted on the two features that best follow the labels."""
    figure.set_size_inches(7, 4.8)
    raw, best, classes, ax = study.design(False), study.selected, study.data.classes, figure.gca()
    pair = _best_pair(*raw.train)
    X, y = thin(raw.test.X)[:, pair], thin(raw.test.y)
    for code, (colour, marker) in enumerate([(BLUE, "o"), (RED, "^")]):
        label = f"class {short(classes[code])}"
        ax.scatter(X[y == code, 0], X[y == code, 1], 18, colour, marker=marker, label=label)
    points = pd.DataFrame(raw.train.X[:, pair], columns=["a", "b"])
    prepare = build_pipeline(points, study.settings)
    rows = Rows(prepare.fit_transform(points), raw.train.y)
    [(theta, converged)] = fit_path(str(best.penalty), [best.strength], study.settings, rows)
    if converged or not best.strength:
        a, b = np.meshgrid(np.linspace(*ax.get_xlim(), 100), np.linspace(*ax.get_ylim(), 100))
        sites = prepare.transform(pd.DataFrame({"a": a.ravel(), "b": b.ravel()}))
        p = sigmoid(score(sites, theta)).reshape(a.shape)
        shades = ax.contourf(a, b, p, np.linspace(0, 1, 11), cmap="RdBu_r", alpha=0.35, zorder=0)
        figure.colorbar(shades, label=f"probability of {short(classes[1])}; line at 0.5")
        ax.contour(a, b, p, [0.5], colors="black", linewidths=1.2)
    title = "The test rows, over a refit on two features"
    if not converged:
        title += " (not converged)"
    ax.set(title=title, xlabel=short(raw.terms[pair[0]]), ylabel=short(raw.terms[pair[1]]))
    legend_below(figure)


def _best_pair(X: Array, y: Array) -> list[int]:
    """Find the column most correlated with y, and the one that adds most. Prefer measurements."""
    measured = np.flatnonzero(((X != 0) & (X != 1)).any(axis=0))
    pool = measured if len(measured) > 1 else np.arange(X.shape[1])
    with np.errstate(all="ignore"):  # a constant column correlates with nothing
        r = np.nan_to_num(np.corrcoef(X[:, pool], y, rowvar=False))
    first = np.abs(r[-1, :-1]).argmax()
    gains = (r[-1, :-1] - r[-1, first] * r[first, :-1]) ** 2 / (1 + 1e-9 - r[first, :-1] ** 2)
    gains[first] = -1
    return sorted(pool[[first, gains.argmax()]])


CLASSIFICATION = Task(
    name="classification",
    loss="cross-entropy",
    objective=logistic_objective,
    trainer=lambda *arguments: zip(*descend(*arguments)),
    exact_fit=None,
    curvature=1 / 8,
    rate_multiples=(0.01, 0.1, 0.9, 10, 100),  # the loss flattens once the classes part
    reference="sklearn_logistic_regression",
    compare_scaled=True,
    knob="C",
    grid=(1e-3, 1e-2, 1e-1, 1, 10, 100),
    fit_path=fit_path,
    outputs=sigmoid,
    link=logit,
    scores=scores,
    labels={x: x for x in ("accuracy", "precision", "recall")}
    | {"f1": "F1", "roc_auc": "ROC AUC", "rmse": "RMSE", "log_loss": "log loss"},
    criterion="log_loss",
    error=log_loss,
    quality="accuracy",
)
CLASSIFICATION_PRESENTATION = Presentation(
    answer=answer,
    main_figure=confusion_matrix,
    sweep_figure="scores_by_c",
    findings=findings,
    diagnostics=diagnostics,
)
