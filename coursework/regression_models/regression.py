"""The regression study: its models, scores, commentary and figures."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import ElasticNet, LinearRegression, Ridge
from sklearn.metrics import PredictionErrorDisplay, r2_score
from sklearn.preprocessing import StandardScaler

from .._checks import Array
from .figures import BLUE, SIDES, legend_below, picture, short, thin
from .fitting import Study
from .linear import descend, least_squares
from .objectives import linear_objective, rmse
from .page import cell, paragraph
from .pipelines import Rows
from .presentation import Presentation
from .rounding import RANK_CUTOFF, RawRidge
from .settings import L1_SHARE, Settings
from .task import Grid, Solution, Task


def linear_model(penalty: str, strength: float | None, settings: Settings) -> Any:
    """Return the last step of the pipeline. `strength` is the handout's lambda."""
    if penalty == "none":
        return LinearRegression(tol=RANK_CUTOFF) if settings.scale else RawRidge(0)
    if penalty == "ridge":
        return Ridge(strength, solver="svd") if settings.scale else RawRidge(strength)
    # With an L1 share of 1, ElasticNet is the lasso. Unlike ridge, it would choose other terms
    # for a price in dollars than in thousands, so it sees the target in standard deviations.
    share, limit = L1_SHARE[penalty], settings.max_iter or 100_000
    net = ElasticNet(strength, l1_ratio=share, precompute=True, tol=1e-6, max_iter=limit)
    return TransformedTargetRegressor(net, transformer=StandardScaler(), check_inverse=False)


def fit_path(penalty: str, grid: Grid, settings: Settings, rows: Rows) -> list[Solution]:
    return [solution(linear_model(penalty, x, settings).fit(*rows)) for x in grid]


def solution(fitted: Any) -> Solution:
    if not isinstance(fitted, TransformedTargetRegressor):
        return np.append(fitted.intercept_, fitted.coef_), True
    net, scaler = fitted.regressor_, fitted.transformer_
    theta = np.append(net.intercept_, net.coef_) * scaler.scale_
    theta[0] += scaler.mean_[0]
    return theta, bool(net.n_iter_ < net.max_iter)  # it stops when its duality gap closes


def answer(study: Study) -> str:
    scores = study.selected.scores["test"]
    return (
        f"predicts {study.data.target.name!r} with a typical error of {cell(scores['rmse'])} "
        f"(RMSE), where always guessing the mean gives {cell(study.guessing_error)}. It explains "
        f"{max(scores['r2'], 0):.1%} of the variance (R\N{SUPERSCRIPT TWO} {scores['r2']:.3f})."
    )


def residual_shape(y: Array, fitted: Array) -> dict[str, float]:
    """Correlate the residuals with a bend in the fitted values, and their size with the values."""
    residual = (y - fitted) / y.std()
    if min(fitted.std() / y.std(), residual.std()) <= 1e-9:
        return {"curvature": 0.0, "fanning": 0.0}  # what is left is rounding
    x = (fitted - fitted.mean()) / fitted.std()
    bend = x**2 - x * np.mean(x**3)  # the part of a parabola that no line explains
    return {
        name: np.corrcoef(a, b)[0, 1] if min(a.std(), b.std()) > 1e-9 else 0.0
        for name, a, b in [("curvature", bend, residual), ("fanning", x, abs(residual))]
    }


def comment(rows: int, curvature: float, fanning: float) -> str:
    notable = max(0.1, 3 / rows**0.5)  # three standard errors
    bend, spread = "show no clear bend against the fitted values", "shows no clear trend"
    if abs(curvature) > notable:
        bend = "bend with the fitted values, so a higher --degree may help"
    if abs(fanning) > notable:
        spread = f"{'grows' if fanning > 0 else 'shrinks'} with the fitted value"
    return (
        f"The training residuals {bend} (correlation {curvature:.2f} with a parabola). "
        f"Their size {spread} (correlation {fanning:.2f})."
    )


def predictions(study: Study, figure: Figure) -> None:
    """Actual against predicted values, on the test rows. A perfect model lies on the line."""
    figure.set_size_inches(6, 4.6)
    ax, target = figure.subplots(), short(study.data.target.name)
    y, z = study.selected.outcome("test")
    ax.scatter(thin(z), thin(y), s=12, alpha=0.6, lw=0, color=BLUE)
    ax.axline((y.mean(), y.mean()), slope=1, color="black", ls="--", lw=1)
    ax.set(title="The test rows", xlabel=f"predicted {target}", ylabel=f"actual {target}")


def residuals(study: Study, figure: Figure) -> None:
    """Residuals against fitted values."""
    figure.set_size_inches(8, 4)
    ax = figure.subplots()
    for side, colour in SIDES.items():
        y, z = map(thin, study.selected.outcome(side))
        dots = {"s": 12, "alpha": 0.6, "lw": 0, "color": colour, "label": side}
        PredictionErrorDisplay(y_true=y, y_pred=z).plot(ax, scatter_kwargs=dots)
    ax.set(title="Residuals of the best model", xlabel=f"fitted {short(study.data.target.name)}")
    legend_below(figure)


REGRESSION = Task(
    name="regression",
    loss="mean squared error",
    objective=linear_objective,
    trainer=lambda X, y, rates, n, poll: [descend(X, y, lr, n, poll) for lr in rates],
    exact_fit=least_squares,
    curvature=1,
    rate_multiples=(0.001, 0.01, 0.1, 0.5, 0.9, 1.1),
    reference="sklearn_linear_regression",
    compare_scaled=False,
    knob="lambda",
    grid=(10, 1, 1e-1, 1e-2, 1e-3),
    fit_path=fit_path,
    outputs=np.asarray,
    link=float,
    scores=lambda y, z: {"rmse": rmse(y, z), "r2": float(r2_score(y, z))},
    labels={"rmse": "RMSE", "r2": "R\N{SUPERSCRIPT TWO}"},
    criterion="rmse",
    error=rmse,
    quality="r2",
)
REGRESSION_PRESENTATION = Presentation(
    answer=answer,
    main_figure=predictions,
    sweep_figure="rmse_by_strength",
    findings=lambda study: {"residuals": residual_shape(*study.selected.outcome("train"))},
    diagnostics=lambda study: [
        paragraph(comment(len(study.split.train), **study.results["residuals"])),
        picture(residuals, study),
    ],
)
