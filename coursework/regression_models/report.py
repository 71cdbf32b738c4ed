"""Arrange a study's sentences, tables and figures into sections, and write its files."""

from __future__ import annotations

import json
from pathlib import Path

import numpy as np

from . import figures, statements
from .diagnostics import outputs
from .page import Grid, Part, Picture, Sections, Text, render
from .study import SCALINGS, Study
from .tasks import LABELS, REGRESSION

_MOST_TERMS = 40  # rows in a table of coefficients; metrics.json has them all


def sections(study: Study) -> Sections:
    """Return the report as lists of parts under headings. A notebook can display any part."""
    task, results = study.task, study.results
    facts = {**results["settings"], **results["versions"]}
    return {
        "Results": [
            Text(statements.headline(task, results)),
            Text(statements.model_names(results)),
            scores(study, "test"),
            scores(study, "train"),
            Text(statements.convergence(results)),
        ],
        "Data": _data(study),
        "From scratch": [Text(statements.comparison(task, results)), *_side_by_side(study)],
        "Learning rate": [
            *(Text(statements.rates(results, scaling)) for scaling in study.trials),
            figures.loss_curves(study),
            figures.rates(study),
        ],
        "Regularisation": _regularisation(study),
        "Scaling": _scaling(study),
        "Diagnostics": _diagnostics(study),
        "Reproducing this": [
            Grid("Settings and versions", ["name", "value"], [_fact(*x) for x in facts.items()])
        ],
    }


def write(study: Study, folder: Path) -> None:
    """Write metrics.json, predictions.csv, the figures and report.html into an existing folder."""
    metrics = json.dumps(study.results, indent=2, allow_nan=False)
    (folder / "metrics.json").write_text(metrics + "\n", encoding="utf-8")
    _write_predictions(study, folder / "predictions.csv")
    parts = sections(study)
    for part in (part for section in parts.values() for part in section):
        if isinstance(part, Picture):
            (folder / f"{part.name}.png").write_bytes(part.png)
    page = render(f"{study.task.name.capitalize()} study: {study.data.name}", parts)
    (folder / "report.html").write_text(page, encoding="utf-8")


def scores(study: Study, side: str) -> Grid:
    """Tabulate every model's scores on the "train" or the "test" rows."""
    knob, keys = study.task.knob, list(study.selected.record[side])
    rows = [
        [name, model.get(knob), *(_score(model[side][key]) for key in keys), model["converged"]]
        for name, model in study.results["models"].items()
    ]
    header = ["model", knob, *(LABELS[key] for key in keys), "converged"]
    return Grid(f"Scores on the {side} rows", header, rows)


def _data(study: Study) -> list[Part]:
    data, keys = study.results["data"], ("mean", "std", "min", "median", "max")
    meanings = {c.name: c.meaning for c in (*study.data.features, study.data.target) if c.meaning}
    numbers, texts = [], []
    for name, summary in data["summary"].items():
        if "counts" in summary:
            texts.append([name, ", ".join(f"{x}: {n:,}" for x, n in summary["counts"].items())])
        else:
            label = f"{name}: {meanings[name]}" if name in meanings else name
            numbers.append([label, *(summary[key] for key in keys)])
    grids = [
        Grid("Numeric columns", ["column", *keys], numbers),
        Grid("Categories", ["column", "rows in each"], texts),
    ]
    sentences = [data["description"], *data["notes"], statements.protocol(study.results)]
    return [*map(Text, sentences), *(grid for grid in grids if grid.rows)]


def _side_by_side(study: Study) -> list[Part]:
    names = [study.results["comparison"][key] for key in ("scratch", "reference")]
    if study.task is REGRESSION:
        names.append("scratch_gd_unscaled")
    test = study.split.test
    columns = [outputs(study.task, study.models[name].z["test"]) for name in names]
    rows = [
        [int(test.lines[i]), test.y[i], *(c[i] for c in columns)] for i in range(len(test.y))[:5]
    ]
    return [
        _coefficients(study, names),
        Grid("Predictions for the first test rows", ["line", "actual", *names], rows),
    ]


def _regularisation(study: Study) -> list[Part]:
    task, sweep = study.task, study.results["sweep"]
    parts: list[Part] = [Text(statements.penalty(task, study.results, name)) for name in sweep]
    if set(sweep) != {"none"}:
        parts.append(
            (figures.rmse_by_strength if task is REGRESSION else figures.scores_by_c)(study)
        )
    header = ["penalty", task.knob, "train", "validation", "test", "in use", "norm"]
    rows = [
        [
            *(name, point[task.knob]),
            *map(_score, (point["train"][task.criterion], point["validation"])),
            _score(point["test"][task.criterion]),
            *(point[key] for key in ("nonzero", "norm", "converged", "folds_converged")),
        ]
        for name, path in sweep.items()
        for point in path
    ]
    caption = f"Error ({LABELS[task.criterion]}) and coefficients over the grid"
    return [
        *parts,
        Grid(caption, [*header, "converged", "in every fold"], rows),
        figures.coefficients(study),
        _coefficients(study, [f"{name}_{SCALINGS[study.settings.scale]}" for name in sweep]),
    ]


def _scaling(study: Study) -> list[Part]:
    parts: list[Part] = [Text(statements.scaling(study.task, study.results))]
    if study.task is not REGRESSION:
        keys = ("max_iter", "train", "test", "converged")
        rows = [[SCALINGS[r["scaled"]], *(r[key] for key in keys)] for r in study.results["lbfgs"]]
        caption = (
            "Log loss of LogisticRegression's default (lbfgs, ridge, C = 1) by iteration limit"
        )
        parts.append(Grid(caption, ["features", *keys], rows))
    return parts


def _diagnostics(study: Study) -> list[Part]:
    if study.task is REGRESSION:
        return [Text(statements.residuals(study.results)), figures.residuals(study)]
    parts: list[Part] = [
        Text(statements.errors(study.results)),
        figures.confusion_matrix(study),
        figures.roc_curves(study),
        figures.calibration(study),
    ]
    if plane := study.plane:
        pair = " and ".join(study.split.names[j] for j in plane.features)
        text = f"Fitted on {pair} alone, the selected configuration has a test accuracy of "
        text += f"{plane.test_accuracy:.3f}{'' if plane.converged else ' (not converged)'}."
        parts += [Text(text), figures.decision_regions(study)]
    return parts


def _coefficients(study: Study, names: list[str]) -> Grid:
    first, thetas = study.models[names[0]].record, [study.models[name].theta for name in names]
    terms = ["(intercept)", *first["coefficients"]]
    rows = [[term, *values] for term, *values in zip(terms, *thetas)]
    caption = "Coefficients, per " + ("standard deviation" if first["scaled"] else "raw unit")
    if len(rows) > _MOST_TERMS:
        caption += f" (the first {_MOST_TERMS} of {len(rows)}; metrics.json has all)"
    return Grid(caption, ["term", *names], rows[:_MOST_TERMS])


def _score(value: float) -> object:
    return f"{value:.4f}" if value == 0 or 1e-3 <= abs(value) < 1e4 else value


def _fact(name: str, value: object) -> list[object]:
    return [name, ", ".join(map(str, value)) if isinstance(value, (list, tuple)) else value]


def _write_predictions(study: Study, path: Path) -> None:
    """Write numbers alone, a class as 0 or 1, so that no user's text can become a formula."""
    names = [study.results["selected"], *(x for x in study.models if x.startswith("scratch"))]
    names.append(study.results["comparison"]["reference"])
    blocks = []
    for side, rows in study.split.sides.items():
        columns = [outputs(study.task, study.models[name].z[side]) for name in names]
        is_test = np.full(len(rows.y), side == "test")
        blocks.append(np.column_stack([rows.lines, is_test, rows.y, *columns]))
    table, header = np.vstack(blocks), ",".join(["line", "is_test", "actual", *names])
    np.savetxt(path, table[table[:, 0].argsort()], "%.12g", ",", header=header, comments="")
