"""The assignment's figures. None of them opens a window."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from .._checks import Array
from .bayes import bayes_scores
from .kernel import kernel_scores
from .linear import fit_logistic, linear_scores
from .separability import descent_path, mirrored_classes

SIDE = 100  # testing sites along each axis


def save_figures(
    X: Array, y: Array, theta: Array, alpha: Array, lam: float, h: float, folder: Path
) -> None:
    """Draw the three boundaries and exercise 1, as PNG files in folder."""
    sites = grid_sites(X)
    linear = {"logistic boundary": linear_scores(sites, theta)}
    bayes = {"Bayes boundary": bayes_scores(sites, X, y), **linear}
    kernel = {"kernel boundary": kernel_scores(sites, X, alpha, h)}
    for name, title, scores in [
        ("logistic", rf"Logistic regression, $\lambda$ = {lam:g}", linear),
        ("bayes", "The Bayes rule for two Gaussians", bayes),
        ("kernel", rf"Kernel logistic regression, $\lambda$ = {lam:g}, $h$ = {h:g}", kernel),
    ]:
        boundary_figure(X, y, title, scores).savefig(folder / f"{name}.png")
    separability_figure().savefig(folder / "separability.png")


def grid_sites(X: Array) -> Array:
    """Return the grid's points as rows: on [-5, 10] squared, or around X if that hides X."""
    low, high = X.min(axis=0), X.max(axis=0)
    if low.min() >= -5 and high.max() <= 10 and (high - low).max() >= 3:
        low, high = np.full(2, -5.0), np.full(2, 10.0)
    else:
        low, high = low - 0.1 * (high - low), high + 0.1 * (high - low)
    return np.dstack(np.meshgrid(*np.linspace(low, high, SIDE).T)).reshape(-1, 2)


def boundary_figure(X: Array, y: Array, title: str, scores: dict[str, Array]) -> Figure:
    """Plot the classes, and where each of one or two named scores at grid_sites(X) is zero.

    The shading shows the class that the first score picks.
    """
    figure = Figure(figsize=(6, 6.4), layout="constrained")
    axes = figure.subplots()
    x1, x2 = grid_sites(X).T.reshape(2, SIDE, SIDE)
    grids = {name: values.reshape(SIDE, SIDE) for name, values in scores.items()}

    shaded, tiny = next(iter(grids.values())), np.finfo(float).tiny
    size = 24 if len(X) <= 500 else 5
    for label, sign, colour, marker in [(0, -1, "tab:blue", "o"), (1, 1, "tab:orange", "^")]:
        axes.contourf(x1, x2, sign * shaded, [tiny, np.inf], colors=colour, alpha=0.12)
        dots = X[y == label]
        axes.scatter(dots[:, 0], dots[:, 1], size, colour, marker=marker, label=f"class {label}")
    for (name, grid), style in zip(grids.items(), ("solid", "dashed")):
        axes.contour(x1, x2, grid, [0], colors="black", linestyles=style)
        if not grid.min() < 0 < grid.max():
            name += " (none in view)"
        axes.plot([], [], color="black", linestyle=style, label=name)
    axes.set(title=title, xlabel="$x_1$", ylabel="$x_2$")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def separability_figure(lam: float = 0.01) -> Figure:
    """Plot the growth of theta on separable classes, beside the fit that lam holds in place."""
    figure = Figure(figsize=(11, 4), layout="constrained")
    data, weights, intercept = figure.subplots(1, 3)
    epochs = np.geomspace(1, 30_000, 13).round().astype(int)
    for centre, colour in [((2, 2), "tab:purple"), ((0, 0), "tab:green")]:
        X, y = mirrored_classes(centre)
        data.scatter(*X[y == 0].T, color=colour, marker="o", facecolors="none")
        data.scatter(*X[y == 1].T, color=colour, marker="^")
        path, fit = descent_path(X, y, epochs), fit_logistic(X, y, lam)
        data.axline(centre, slope=-path[-1, 0] / path[-1, 1], color=colour, linewidth=0.8)
        for axes, part in [(weights, slice(-1)), (intercept, slice(-1, None))]:
            sizes = np.linalg.norm(path[:, part], axis=1)
            axes.semilogx(epochs, sizes, ".-", color=colour, label=f"centre {centre}: no penalty")
            label = rf"centre {centre}: fit with $\lambda$ = {lam:g}"
            axes.axhline(float(np.linalg.norm(fit[part])), color=colour, ls="--", label=label)
    data.set(title="Two separable data sets", xlabel="$x_1$", ylabel="$x_2$")
    weights.set(title="The weights always grow", xlabel="epochs", ylabel=r"$\|w\|_2$")
    intercept.set(title="The intercept need not", xlabel="epochs", ylabel="$|w_0|$")
    figure.legend(handles=weights.lines, loc="outside lower center", ncols=4, frameon=False)
    return figure
