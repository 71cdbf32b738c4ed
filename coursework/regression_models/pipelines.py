"""The scikit-learn models: optional scaling and polynomial terms, then one of four penalties."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from scipy.linalg import LinAlgWarning
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from .._checks import Array
from .objectives import column_sizes, log_loss, predict, sigmoid
from .settings import L1_SHARE, Settings

# LinearRegression's tol is a rank cut-off. Its default, 1e-6, discards real columns; 1e-16
# would keep the rounding noise of collinear ones.
_RANK_CUTOFF = 1e-13


class UnitFreeLinearRegression(LinearRegression):  # type: ignore[misc]
    """LinearRegression whose rank cut-off ignores units. Coefficients are in X's own units."""

    def fit(self, X: Array, y: Array) -> UnitFreeLinearRegression:
        sizes = column_sizes(X)[1:]
        super().fit(X / sizes, y)
        self.coef_ /= sizes
        return self


def fit_linear(
    X: Array, y: Array, penalty: str, strength: float | None, settings: Settings
) -> tuple[Pipeline, bool]:
    """Fit with strength lambda, scikit-learn's alpha. Returns the model, and if it converged."""
    steps, terms = _preprocess(X, settings)
    if penalty == "none":
        model = (LinearRegression if settings.scale else UnitFreeLinearRegression)(tol=_RANK_CUTOFF)
    elif penalty == "ridge":
        model = Ridge(strength, solver="svd")
    else:
        rows, width = terms.shape
        limit = settings.max_iter or int(np.clip(2e8 / width**2, 1000, 100_000))
        shared = {"tol": 1e-6, "max_iter": limit, "precompute": rows > width}
        if penalty == "lasso":
            model = Lasso(strength, **shared)
        else:
            model = ElasticNet(strength, l1_ratio=L1_SHARE[penalty], **shared)
    _fit_quietly(model, terms, y)
    converged = not L1_SHARE[penalty] or model.n_iter_ < model.max_iter
    return Pipeline([*steps, ("model", model)]), bool(converged)


def fit_logistic(
    X: Array, y: Array, penalty: str, C: float | None, settings: Settings, solver: str = ""
) -> tuple[Pipeline, bool]:
    """Fit with inverse strength C. Returns the model, and whether it converged."""
    steps, terms = _preprocess(X, settings)
    options: dict[str, Any] = {"solver": "newton-cholesky", "tol": 1e-8, "max_iter": 100}
    tall = len(y) > 10_000  # tight tolerances then cost seconds, and move only a fourth digit
    if penalty == "lasso" and np.abs(terms).max() < 1e30:  # liblinear refuses larger values
        # It penalises the intercept too, unless that is scaled far up.
        options.update(solver="liblinear", intercept_scaling=1e4)
        options.update(tol=1e-6 if tall else 1e-8, max_iter=300 if settings.scale else 100)
    elif L1_SHARE[penalty]:  # saga alone takes both penalties
        limit = int(np.clip(1.2e7 / terms.size, 30 if tall else 200, 3000))
        options.update(solver="saga", tol=1e-3 if tall else 1e-5, max_iter=limit)
    options.update(solver=solver or options["solver"])
    options.update(max_iter=settings.max_iter or options["max_iter"])
    model = LogisticRegression(
        C=C or np.inf, l1_ratio=L1_SHARE[penalty], random_state=settings.seed, **options
    )
    _fit_quietly(model, terms, y)
    if not model.coef_.any():  # saga stops once no weight moves, wherever the intercept is
        model.intercept_[:] = np.log(y.mean() / (1 - y.mean()))
    pipeline = Pipeline([*steps, ("model", model)])
    converged = _near_minimum(terms, y, theta_of(pipeline), 1 / (model.C * len(y)), model.l1_ratio)
    return pipeline, converged


def theta_of(pipeline: Pipeline) -> Array:
    """Return a fitted pipeline's intercept, followed by its coefficients."""
    return np.append(pipeline[-1].intercept_, pipeline[-1].coef_)


def term_names(pipeline: Pipeline, names: list[str]) -> list[str]:
    """Name the columns that reach the model."""
    if "polynomial" not in pipeline.named_steps:
        return names
    return [
        " * ".join(name if n == 1 else f"{name}^{n}" for name, n in zip(names, powers) if n)
        for powers in pipeline["polynomial"].powers_
    ]


def _preprocess(X: Array, settings: Settings) -> tuple[list[tuple[str, Any]], Array]:
    """Fit the steps that come before the model. Returns them, and what they make of X."""
    steps = [("scale", StandardScaler())] if settings.scale else []
    if settings.degree > 1:  # powers of centred columns are far less collinear than raw ones
        steps.append(("polynomial", PolynomialFeatures(settings.degree, include_bias=False)))
        steps += [("rescale", StandardScaler())] if settings.scale else []
    return steps, Pipeline(steps).fit_transform(X) if steps else X


def _fit_quietly(model: Any, X: Array, y: Array) -> None:
    with warnings.catch_warnings():  # the results record convergence instead
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("ignore", LinAlgWarning)
        model.fit(X, y)


def _near_minimum(X: Array, y: Array, theta: Array, weight: float, l1_share: float) -> bool:
    """Say whether a Newton step would lower the penalised log loss by less than 0.1%.

    The solvers' own tests will not do: saga and lbfgs stop when progress is slow, however far
    the minimum, and all of them stop on separable classes, where no minimum exists.
    """
    z = predict(X, theta)
    penalised = np.append(0, np.full(X.shape[1], weight))
    l1, l2 = l1_share * penalised, (1 - l1_share) * penalised
    objective = log_loss(y, z) + l1 @ np.abs(theta) + l2 @ theta**2 / 2
    # Centring changes only the free intercept, and keeps a column far from 0 distinct from it.
    A, p, q = np.column_stack([np.ones(len(X)), X - X.mean(axis=0)]), sigmoid(z), sigmoid(-z)
    smooth = ((1 - y) * p - y * q) @ A / len(y) + l2 * theta
    gradient = smooth + np.where(theta == 0, -np.clip(smooth, -l1, l1), l1 * np.sign(theta))
    free = (theta != 0) | (gradient != 0)
    hessian = ((A.T * (p * q)) @ A / len(y) + np.diag(l2))[np.ix_(free, free)]
    units = np.sqrt(np.diag(hessian)) + 1e-150
    gradient = gradient[free] / units
    hessian = hessian / np.outer(units, units) + 1e-12 * np.eye(len(units))
    return bool(gradient @ np.linalg.solve(hessian, gradient) / 2 < 1e-3 * objective)
