"""The figures that both studies have, and the style and helpers of all their figures."""

import io
from base64 import b64encode
from collections.abc import Callable
from html import escape
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator, LogLocator, NullLocator

from .._checks import Array
from .._cli import announce, printable
from .fitting import METHODS, SCALINGS, Study
from .page import Part
from .pipelines import quiet

MAX_POINTS = 3000  # more only hide each other
BLUE, ORANGE, GREEN, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#c9301c", "#666666"
PENALTY_COLOURS = {"none": GREY, "ridge": BLUE, "lasso": ORANGE, "both": GREEN}
SIDES = {"train": BLUE, "test": ORANGE}
_RATE_COLOURS = ("#56b4e9", BLUE, GREEN, ORANGE, "#cc79a7", RED)
_UNSTEADY = {"lw": 0.8, "alpha": 0.7, "zorder": 1}  # so that a zigzag hides no other curve
_STYLE: Any = {
    "text.parse_math": False,  # a dollar sign in a column's name stays a dollar sign
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # or each pass of the layout measures all the ticks again to place it
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.fontsize": 8,
}


def picture(draw: Callable[[Study, Figure], None], study: Study, name: str = "") -> Part:
    """Draw a figure. The Part has the function's docstring and, by default, its name."""
    announce(f"drawing {draw.__name__}")
    with matplotlib.style.context(["default", _STYLE]), quiet():
        canvas: Any = FigureCanvasAgg(Figure((4.8, 4.4), layout="constrained"))
        draw(study, canvas.figure)
        canvas.print_png(png := io.BytesIO())  # savefig would draw it twice
    text, source = draw.__doc__ or "", b64encode(png.getvalue()).decode()
    html = f'<img alt="{escape(text)}" src="data:image/png;base64,{source}">'
    return Part(text, html, name or draw.__name__, png.getvalue())


def loss_curves(study: Study, figure: Figure) -> None:
    """Training loss by epoch at each rate, on unscaled and on scaled features."""
    figure.set_size_inches(10, 4.8)
    panels, scaled = figure.subplots(1, 2, sharey=True), study.trials["scaled"]
    lowest = min(run.losses.min() for trial in study.trials.values() for run in trial.runs)
    start = scaled.best.losses[0]
    floor = max(min(lowest, scaled.minimum or lowest), 1e-12 * start)
    bottom, top = floor / 1.3, start * max(2, (start / floor) ** 0.25)
    for ax, (scaling, trial) in zip(panels, study.trials.items()):
        for run, colour in zip(trial.runs, _RATE_COLOURS):
            label = f"{run.rate:g}: {run.status}"
            label += "" if run.converged_at is None else f" at epoch {run.converged_at}"
            if run is trial.best:
                label += " (best)"
            style: Any = {"lw": 2.6 if run is trial.best else 1.3} if run.steady else _UNSTEADY
            losses = np.clip(run.losses, bottom / 10, top * 10)
            if run.status == "diverged":  # a cross where it first leaves the plot, or at its end
                end = min([*np.flatnonzero(losses > top)[:1], len(losses) - 1])
                losses = np.minimum(losses[: end + 1], top)
                style = {"lw": 1.2, "ls": "--", "marker": "X", "markevery": [end], "clip_on": False}
            ax.plot(np.arange(1, len(losses) + 1), losses, color=colour, label=label, **style)
        if trial.minimum and trial.minimum > bottom:
            ax.axhline(trial.minimum, color=GREY, ls=":", label=f"minimum, {trial.minimum:.4g}")
        best = f"best rate {trial.best.rate:g}, loss {trial.best.losses[-1]:.4g}"
        ax.set(title=f"{scaling.capitalize()} features: {best}", xlabel="epoch", ylim=(bottom, top))
        log_axis(ax, "x")
        log_axis(ax, "y")
        ax.legend(title="rate", loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=2)
    panels[0].set_ylabel(study.task.loss)


def rates(study: Study, figure: Figure) -> None:
    """Train and test error against the learning rate, under each limit on epochs."""
    figure.set_size_inches(10, 3.4)
    panels = figure.subplots(1, 2, sharey=True)
    for ax, (scaling, trial) in zip(panels, study.trials.items()):
        shown = [run.rate for run in trial.runs if run.status != "diverged"]
        for epochs, colour in zip(trial.errors[shown[0]], (*_RATE_COLOURS[1:], "black")):
            errors = pd.DataFrame([trial.errors[rate][epochs] for rate in shown], shown)
            train_and_test(ax, errors, colour, f"{epochs} epochs")
        ax.set(title=f"{scaling.capitalize()} features, without diverged runs", xlabel="rate")
        log_axis(ax, "x")
    panels[0].set_ylabel(study.task.labels[study.task.criterion])
    log_axis(panels[0], "y")  # a large rate can multiply the error by a hundred
    legend_below(figure, "solid: test, dashed: train")


def sweep(study: Study, figure: Figure) -> None:
    """Train, test and validation scores against the strength of each penalty."""
    figure.set_size_inches(10, 5)
    task, keys = study.task, list(study.task.labels)[:5]
    *panels, last = figure.subplots(len(keys) // 3 + 1, 3, sharex=True).ravel()
    for penalty, path in study.sweep.items():
        path = path if penalty != "none" else path * len(task.grid)  # a level line
        style = {"color": PENALTY_COLOURS[penalty], "label": METHODS[penalty]}
        for ax, key in zip(panels, keys):
            scores = {side: [model.scores[side][key] for model in path] for side in SIDES}
            train_and_test(ax, pd.DataFrame(scores, task.grid), **style)
            ax.set_title(task.labels[key])
        last.plot(task.grid, [model.validation for model in path], "s-", ms=3.5, **style)
    last.set_title(f"validation {task.labels[task.criterion]}, which chooses")
    last.set_xlim(min(task.grid) / 2, max(task.grid) * 2)
    log_axis(last, "x")
    panels[-1].set_xlabel(f"{task.knob} (the strongest penalty is {task.grid[0]:g})")
    legend_below(figure, "solid: test, dashed: train")


def coefficients(study: Study, figure: Figure) -> None:
    """The largest coefficients under each penalty, at its chosen strength."""
    figure.set_size_inches(10, 3.9)
    best, ax = study.selected, figure.subplots()
    # Weights that never settled can be of any size, and would flatten all the others.
    shown = {x: m.weights for x, m in study.winners.items() if m.converged or m is best}
    frame = pd.DataFrame(shown).loc[best.weights.abs().nlargest(15).index]
    colours = [PENALTY_COLOURS[penalty] for penalty in shown]
    frame.rename(index=short, columns=METHODS).plot.bar(ax=ax, width=0.8, color=colours)
    ax.set_xticklabels(ax.get_xticklabels(), rotation=30, ha="right")
    ax.axhline(0, color="black", lw=0.6)
    title = f"{len(frame)} of {len(best.weights)} coefficients, on {SCALINGS[best.scaled]} features"
    if len(shown) < len(study.winners):
        title += " (fits that converged)"
    ax.set_title(title)
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def train_and_test(ax: Any, scores: pd.DataFrame, color: str, label: str) -> None:
    ax.plot(scores["test"], "o-", ms=3.5, color=color, label=label)
    ax.plot(scores["train"], "--", lw=1, color=color)


def legend_below(figure: Figure, title: str | None = None) -> None:
    """Give the figure one legend: that of its first panel."""
    entries = figure.axes[0].get_legend_handles_labels()
    figure.legend(*entries, title=title, loc="outside lower center", ncols=6)


def log_axis(ax: Any, name: str) -> None:
    """Make the "x" or "y" axis of a finished plot logarithmic, with ordinary numbers on it."""
    ax.set(**{f"{name}scale": "log"})
    axis = getattr(ax, f"{name}axis")
    low, high = axis.get_view_interval()
    multiples = (1, 2, 5) if name == "y" and high < 2000 * low else (1,)
    fine = high < 5 * low  # too short to be sure of two such ticks
    axis.set_major_locator(AutoLocator() if fine else LogLocator(subs=multiples, numticks=15))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())


def thin(values: Array) -> Array:
    return values[:: -(-len(values) // MAX_POINTS)]


def short(text: str, most: int = 32) -> str:
    text = printable(text)
    return text if len(text) <= most else text[: most - 1] + "\N{HORIZONTAL ELLIPSIS}"
