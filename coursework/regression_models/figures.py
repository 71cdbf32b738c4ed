"""The figures of both studies. Each function takes a finished study and returns a Picture."""

from __future__ import annotations

import io
import logging
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator, LogLocator, NullLocator
from sklearn.metrics import roc_curve

from .._checks import Array
from .._cli import printable
from .objectives import sigmoid
from .page import Picture
from .study import SCALINGS, Study
from .tasks import LABELS, REGRESSION

log = logging.getLogger(__name__)

MAX_POINTS = 3000  # more only hide each other
_BLUE, _ORANGE, _GREEN, _RED, _GREY = "#0072b2", "#e69f00", "#009e73", "#c9301c", "#666666"
_COLOURS = {"none": _GREY, "ridge": _BLUE, "lasso": _ORANGE, "both": _GREEN}
_RATE_COLOURS = ("#56b4e9", _BLUE, _GREEN, _ORANGE, "#cc79a7", _RED)
_SIDES = {"train": _BLUE, "test": _ORANGE}
_STYLE: Any = {
    "text.parse_math": False,  # a dollar sign in a column's name stays a dollar sign
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.fontsize": 8,
}

Draw = Callable[[Study, Figure], None]


def _picture(width: float, height: float) -> Callable[[Draw], Callable[[Study], Picture]]:
    """Turn a function that draws on a figure into one that returns the finished Picture."""

    def decorate(draw: Draw) -> Callable[[Study], Picture]:
        def finish(study: Study) -> Picture:
            log.info("drawing %s", draw.__name__)
            with mpl.rc_context(_STYLE), warnings.catch_warnings():
                # Such a letter is drawn as a box; the report's tables spell the name out.
                warnings.filterwarnings(
                    "ignore", "Glyph .* missing|.* does not support .* natively"
                )
                figure, png = Figure((width, height), layout="constrained"), io.BytesIO()
                draw(study, figure)
                figure.savefig(png, format="png", dpi=100)
            return Picture(draw.__name__, draw.__doc__ or "", png.getvalue())

        return finish

    return decorate


@_picture(10, 4.8)
def loss_curves(study: Study, figure: Figure) -> None:
    """Training loss by epoch at each rate, on unscaled and on scaled features."""
    trials = study.trials
    start = trials["scaled"].best.losses[0]
    floor = min(run.losses.min() for trial in trials.values() for run in trial.runs)
    floor = max(min(floor, trials["scaled"].minimum or floor), 1e-12 * start)
    bottom, top = floor / 1.3, start * max(2, (start / floor) ** 0.25)
    panels = figure.subplots(1, 2, sharey=True)
    for ax, (scaling, trial) in zip(panels, trials.items()):
        best = trial.best
        for run, colour in zip(trial.runs, _RATE_COLOURS):
            label = f"{run.rate:g}: {run.status}"
            label += "" if run.converged_at is None else f" at epoch {run.converged_at}"
            label += " (best)" if run is best else ""
            losses = np.clip(run.losses, bottom / 10, top * 10)
            steady = run.status in ("converged", "still falling")
            style: dict[str, Any] = {"lw": 2.6 if run is best else 1.3}
            if not steady:
                style = {"lw": 0.8, "alpha": 0.7, "zorder": 1}
            if run.status == "diverged":  # a cross where it first leaves the plot, or at its end
                end = min([*np.flatnonzero(losses > top)[:1], len(losses) - 1])
                losses = np.minimum(losses[: end + 1], top)
                style = {"lw": 1.2, "ls": "--", "marker": "X", "markevery": [end], "clip_on": False}
            ax.plot(np.arange(1, len(losses) + 1), losses, color=colour, label=label, **style)
        if trial.minimum and trial.minimum > bottom:
            ax.axhline(trial.minimum, color=_GREY, ls=":", label=f"minimum, {trial.minimum:.4g}")
        title = f"{scaling.capitalize()} features: best rate {best.rate:g}, "
        ax.set(title=title + f"loss {best.losses[-1]:.4g}", xlabel="epoch")
        ax.set(xscale="log", yscale="log", ylim=(bottom, top))
        _plain_ticks(ax.xaxis)
        _plain_ticks(ax.yaxis)
        ax.legend(title="rate", loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=2)
    panels[0].set_ylabel("mean squared error" if study.task is REGRESSION else "cross-entropy")


@_picture(10, 3.4)
def rates(study: Study, figure: Figure) -> None:
    """Train and test error against the learning rate, under each limit on epochs."""
    panels = figure.subplots(1, 2, sharey=True)
    for ax, (scaling, trial) in zip(panels, study.trials.items()):
        runs = [run for run in trial.runs if run.status != "diverged"]
        for i, colour in zip(range(len(runs[0].checkpoints)), (*_RATE_COLOURS[1:], "black")):
            points = [run.checkpoints[i] for run in runs]
            label = f"{points[0]['epochs']} epochs"
            _train_and_test(ax, [run.rate for run in runs], points, colour, label)
        ax.set(title=f"{scaling.capitalize()} features, without diverged runs", xlabel="rate")
        ax.set_xscale("log")
        _plain_ticks(ax.xaxis)
    panels[0].set_ylabel(LABELS[study.task.criterion])
    if study.task is not REGRESSION:  # a large rate can multiply the loss by a hundred
        panels[0].set_yscale("log")
        _plain_ticks(panels[0].yaxis)
    _legend_below(figure, "solid: test, dashed: train")


@_picture(10, 3.4)
def rmse_by_strength(study: Study, figure: Figure) -> None:
    """Train, validation and test RMSE against the strength of each penalty."""
    paths = {name: path for name, path in study.results["sweep"].items() if name != "none"}
    panels = figure.subplots(1, len(paths), sharey=True, squeeze=False)[0]
    for ax, (penalty, path) in zip(panels, paths.items()):
        strengths = [point["lambda"] for point in path]
        for side, colour in _SIDES.items():
            errors = [point[side]["rmse"] for point in path]
            ax.plot(strengths, errors, "o-", ms=4, color=colour, label=side)
            _mark_unconverged(ax, strengths, errors, path)
        errors = [point["validation"] for point in path]
        ax.plot(strengths, errors, "s--", ms=4, color=_GREEN, label="validation")
        chosen = study.models[f"{penalty}_{SCALINGS[study.settings.scale]}"].record["lambda"]
        ax.axvline(chosen, color=_GREY, ls=":", label="chosen")
        ax.set(title=penalty, xlabel="penalty strength, lambda", xscale="log")
        _plain_ticks(ax.xaxis)
    panels[0].set_ylabel("RMSE")
    _legend_below(figure)


@_picture(10, 5.6)
def scores_by_c(study: Study, figure: Figure) -> None:
    """Six train and test scores against C, for each penalty."""
    panels = figure.subplots(2, 3, sharex=True).ravel()
    for ax, score in zip(panels, ("accuracy", "precision", "recall", "f1", "roc_auc", "rmse")):
        for penalty, path in study.results["sweep"].items():
            points = [{side: point[side][score] for side in _SIDES} for point in path]
            if penalty == "none":
                ax.axhline(points[0]["test"], color=_GREY, ls=":", label="no penalty (test)")
            else:
                grid = [point["C"] for point in path]
                _train_and_test(ax, grid, points, _COLOURS[penalty], penalty)
                _mark_unconverged(ax, grid, [point["test"] for point in points], path)
        ax.set(title=LABELS[score], xscale="log")
        _plain_ticks(ax.xaxis)
    panels[4].set_xlabel("C (a larger C is a weaker penalty)")
    _legend_below(figure, "solid: test, dashed: train")


@_picture(10, 3.9)
def coefficients(study: Study, figure: Figure) -> None:
    """The largest coefficients under each penalty, at its chosen strength."""
    suffix = SCALINGS[study.settings.scale]
    models = {name: study.models[f"{name}_{suffix}"] for name in study.results["sweep"]}
    # Weights that never settled can be of any size, and would flatten all the others.
    shown = {name: model for name, model in models.items() if model.record["converged"]} or models
    order = np.argsort(-np.abs(study.selected.theta[1:]), kind="stable")[:15]
    ax, width = figure.subplots(), 0.8 / len(shown)
    for i, (name, model) in enumerate(shown.items()):
        places = np.arange(len(order)) - 0.4 + (i + 0.5) * width
        ax.bar(places, model.theta[1:][order], width, color=_COLOURS[name], label=name)
    names = list(study.selected.record["coefficients"])
    ax.set_xticks(range(len(order)), [_short(names[j]) for j in order], rotation=30, ha="right")
    ax.axhline(0, color="black", lw=0.6)
    left_out = ", ".join(f"{name}_{suffix}" for name in models if name not in shown)
    title = f"{len(order)} of {len(names)} coefficients, on {suffix} features"
    ax.set_title(title + (f" (not converged, so not shown: {left_out})" if left_out else ""))
    ax.legend(title="penalty", loc="center left", bbox_to_anchor=(1, 0.5))


@_picture(10, 3.8)
def residuals(study: Study, figure: Figure) -> None:
    """Residuals against fitted values, and fitted against actual values."""
    left, right = figure.subplots(1, 2)
    for side, rows in study.split.sides.items():
        y, z = _thin(rows.y), _thin(study.selected.z[side])
        dots = {"s": 9, "alpha": 0.55, "lw": 0, "color": _SIDES[side], "label": side}
        left.scatter(z, y - z, **dots)
        right.scatter(y, z, **dots)
    y, z = study.split.train.y, study.selected.z["train"]
    groups = np.array_split(np.argsort(z), min(10, len(z) // 4))
    means = np.array([(z[group].mean(), (y[group] - z[group]).mean()) for group in groups])
    left.plot(*means.T, "o-", ms=3, color="black", label="mean of training rows")
    left.axhline(0, color=_GREY, lw=0.8)
    right.plot([y.min(), y.max()], [y.min(), y.max()], color=_GREY, lw=0.8)
    target, name = _short(study.data.target.name), study.results["selected"]
    left.set(title=f"Residuals of {name}", xlabel=f"fitted {target}", ylabel="actual - fitted")
    right.set(title="Predictions", xlabel=f"actual {target}", ylabel="fitted")
    _legend_below(figure)


@_picture(4.6, 3.8)
def confusion_matrix(study: Study, figure: Figure) -> None:
    """The test rows by actual and predicted class."""
    ax, counts = figure.subplots(), np.array(study.results["confusion"])
    ax.imshow(counts, cmap="Blues", vmin=0)
    for (i, j), count in np.ndenumerate(counts):
        text = f"{count:,}\n{'true' if i == j else 'false'} {'positive' if j else 'negative'}"
        colour = "white" if count > 0.55 * counts.max() else "black"
        ax.text(j, i, text, ha="center", va="center", color=colour)
    labels = [_short(level, 18) for level in study.data.target.levels]
    ax.set_xticks([0, 1], labels)
    ax.set_yticks([0, 1], labels)
    ax.set(title=f"Test rows, {study.results['selected']}", xlabel="predicted", ylabel="actual")


@_picture(4.6, 3.8)
def roc_curves(study: Study, figure: Figure) -> None:
    """ROC curves of the selected model and of the from-scratch ones."""
    ax, selected = figure.subplots(), study.results["selected"]
    for name, side, colour, line in (
        (selected, "test", _ORANGE, "-"),
        (selected, "train", _BLUE, "--"),
        ("scratch_gd_scaled", "test", _GREEN, "-."),
        ("scratch_gd_unscaled", "test", _GREY, "-."),
    ):
        model = study.models[name]
        false, true, _ = roc_curve(study.split.sides[side].y, model.z[side])
        label = f"{name}, {side}: AUC {model.record[side]['roc_auc']:.3f}"
        ax.plot(false, true, line, color=colour, label=label)
    ax.plot([0, 1], [0, 1], ":", color=_GREY, lw=0.8)
    ax.set(title="ROC", xlabel="false positive rate", ylabel="true positive rate")
    ax.legend(loc="lower right")


@_picture(4.6, 3.8)
def calibration(study: Study, figure: Figure) -> None:
    """The share of positive test rows against their predicted probability."""
    ax, bins = figure.subplots(), study.results["calibration"]["bins"]
    points = [(b["predicted"], b["observed"]) for b in bins]
    ax.plot([0, 1], [0, 1], ":", color=_GREY, label="perfect")
    ax.plot(*zip(*points), "o-", color=_ORANGE, label="test rows, with their count")
    for point, b in zip(points, bins):
        ax.annotate(f"{b['rows']:,}", point, (0, 6), textcoords="offset points", ha="center")
    ax.set(title=f"Calibration of {study.results['selected']}", ylim=(-0.05, 1.1))
    ax.set(xlabel="mean predicted probability", ylabel="share of positive rows")
    ax.legend(loc="best")


@_picture(7, 4.8)
def decision_regions(study: Study, figure: Figure) -> None:
    """Predicted probability over the plane of two features, with the rows on top."""
    assert study.plane is not None
    ax, pair, levels = figure.subplots(), study.plane.features, study.data.target.levels
    points = np.vstack([rows.X[:, pair] for rows in study.split.sides.values()])
    margin = 0.05 * np.ptp(points, axis=0)
    xx, yy = np.meshgrid(*np.linspace(points.min(0) - margin, points.max(0) + margin, 150).T)
    z = study.plane.pipeline.decision_function(np.column_stack([xx.ravel(), yy.ravel()]))
    p = sigmoid(z).reshape(xx.shape)
    shades = ax.contourf(xx, yy, p, np.linspace(0, 1, 11), cmap="RdBu_r", alpha=0.35)
    if p.min() < 0.5 < p.max():
        ax.contour(xx, yy, p, [0.5], colors="black", linewidths=1.2)
    for side, rows in study.split.sides.items():
        X, y = _thin(rows.X[:, pair]), _thin(rows.y)
        style = {"s": 8, "lw": 0, "alpha": 0.6} if side == "train" else {"s": 20, "ec": "white"}
        for code, (colour, marker) in enumerate([(_BLUE, "o"), (_RED, "^")]):
            label = f"{side}: {_short(levels[code], 18)}"
            ax.scatter(*X[y == code].T, color=colour, marker=marker, label=label, **style)
    figure.colorbar(shades, label=f"probability of {_short(levels[1])}")
    first, second = (_short(study.split.names[j]) for j in pair)
    ax.set(title="Decision regions; the line is probability 0.5", xlabel=first, ylabel=second)
    _legend_below(figure)


def _train_and_test(ax: Any, x: list[float], points: list[Any], colour: str, label: str) -> None:
    ax.plot(x, [point["test"] for point in points], "o-", ms=3.5, color=colour, label=label)
    ax.plot(x, [point["train"] for point in points], "--", lw=1, color=colour)


def _mark_unconverged(ax: Any, x: list[float], y: list[float], path: list[Any]) -> None:
    if marks := [(a, b) for a, b, point in zip(x, y, path) if not point["converged"]]:
        ax.plot(*zip(*marks), "x", ms=8, color=_RED, label="not converged")


def _legend_below(figure: Figure, title: str | None = None) -> None:
    """Give the figure one legend, with each label once."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries.update(zip(labels, handles))
    figure.legend(entries.values(), entries, title=title, loc="outside lower center", ncols=6)


def _plain_ticks(axis: Any) -> None:
    """Label a logarithmic axis with ordinary numbers, once its range is set."""
    low, high = axis.get_view_interval()
    multiples = (1, 2, 5) if axis.axis_name == "y" and high < 2000 * low else (1,)
    fine = high < 5 * low  # too short to be sure of two such ticks
    axis.set_major_locator(AutoLocator() if fine else LogLocator(subs=multiples, numticks=15))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())


def _thin(values: Array) -> Array:
    return values[:: -(-len(values) // MAX_POINTS)]


def _short(text: str, most: int = 32) -> str:
    text = printable(text)
    return text if len(text) <= most else text[: most - 1] + "\N{HORIZONTAL ELLIPSIS}"
