"""Arrange a study's sentences, tables and figures into sections, and write its files."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from . import figures, verdict
from .figures import picture
from .fitting import SCALINGS, Model, Study
from .page import Part, callout, cell, paragraph, render, table
from .rates import CLOSE
from .study import PRESENTATIONS

_MOST_TERMS = 30  # rows in a table of coefficients; metrics.json has them all


def sections(study: Study) -> dict[str, list[Part]]:
    """Return the report as lists of parts under headings. A notebook can display any part."""
    facts = study.results["settings"] | study.results["versions"]
    presentation = PRESENTATIONS[study.task.name]
    return {
        "Results": [*opening(study), picture(presentation.main_figure, study), overview(study)],
        "Data": [*_data(study)],
        "From scratch": [*_from_scratch(study)],
        "Learning rate": [*_rates(study)],
        "Regularisation": [*_regularisation(study)],
        "Scaling": [*_scaling(study)],
        "Diagnostics": presentation.diagnostics(study),
        "All scores": [*_all_scores(study)],
        "Reproducing this": [table("Settings and versions", pd.Series(facts).to_frame("value"))],
    }


def write(study: Study, folder: Path) -> None:
    """Write metrics.json, predictions.csv, the figures and report.html into an existing folder."""
    text = json.dumps(study.results, indent=2, allow_nan=False)
    (folder / "metrics.json").write_text(text + "\n", encoding="utf-8")
    # Numbers alone, with a class as 0 or 1, so that no user's text can become a formula.
    predictions = _predictions(study)
    header = ",".join(predictions)
    np.savetxt(folder / "predictions.csv", predictions, "%.12g", ",", header=header, comments="")
    parts = sections(study)
    for figure in (part for section in parts.values() for part in section if part.png):
        (folder / f"{figure.name}.png").write_bytes(figure.png)
    page = render(f"{study.task.name.capitalize()} study: {study.data.name}", parts)
    (folder / "report.html").write_text(page, encoding="utf-8")


def opening(study: Study) -> list[Part]:
    """Return the answer, and any reasons to doubt it."""
    answer, doubts = paragraph(study.results["answer"]), study.results["doubts"]
    return [answer, callout("Before you rely on it", doubts)] if doubts else [answer]


def overview(study: Study) -> Part:
    """Tabulate the test scores of each penalty's best model, and of the one from scratch."""
    models = [*study.winners.values(), study.models[study.comparison.scratch]]
    names = [f"{m.method} (best)" if m is study.selected else m.method for m in models]
    return table("Scores on the test rows", _scores(study, models, "test").set_axis(names))


def _scores(study: Study, models: Iterable[Model], side: str) -> pd.DataFrame:
    knob = study.task.knob
    rows = {m.label: {knob: m.strength, **m.scores[side], "converged": m.converged} for m in models}
    return pd.DataFrame.from_dict(rows, "index").rename(columns=study.task.labels)


def _all_scores(study: Study) -> Iterator[Part]:
    yield paragraph(
        "Each penalty's strength is chosen once, and reused for the other scaling. A penalised fit "
        "that did not converge has no scores. Any other is scored where it stopped; --epochs and "
        "--max-iter give the solvers longer."
    )
    for side in ("test", "train"):
        frame = _scores(study, study.models.values(), side)
        frame["in metrics.json"] = list(study.models)
        yield table(f"Scores on the {side} rows", frame)


def _data(study: Study) -> Iterator[Part]:
    data, split, columns = study.data, study.split, study.results["data"]["summary"]
    stratified = ", keeping the share of each class," if data.classes else ""
    protocol = (
        f"The {len(data.target):,} rows were split at random"
        f"{stratified} into {len(split.train):,} "
        f"for training and {len(split.test):,} for testing. Filling in, encoding, scaling and "
        "every choice of rate, penalty and strength used the training rows alone."
    )
    yield from map(paragraph, [data.description, protocol, *data.notes, *split.notes])
    if numbers := {name: column for name, column in columns.items() if "counts" not in column}:
        yield table("Numeric columns", pd.DataFrame.from_dict(numbers, "index"))
    if texts := {name: column["counts"] for name, column in columns.items() if name not in numbers}:
        counts = [", ".join(f"{x}: {n:,}" for x, n in each.items()) for each in texts.values()]
        yield table("Categories", pd.DataFrame({"rows in each": counts}, list(texts)))


def _from_scratch(study: Study) -> Iterator[Part]:
    gaps = study.comparison
    ours, library = study.models[gaps.scratch], study.models[gaps.reference]
    text = (
        f"{ours.method.capitalize()} and {library.method} solve the same problem, with no penalty "
        f"and no polynomial terms. Their coefficients differ by at most {gaps.coefficient_gap:.2g},"
        f" and their test predictions by at most {gaps.prediction_gap:.2g}. "
    )
    if not library.converged and library.scores["train"][study.task.quality] == 1:
        text += (
            "A hyperplane separates the training classes, so the loss has no minimum to agree on: "
            "the weights grow until each solver stops. "
        )
    elif not (ours.converged and library.converged):
        text += "They need not agree, since at least one stopped short of the minimum. "
    elif gaps.collinear:
        text += "They need not agree: the columns are collinear, so many fits tie for the minimum. "
    text += "Our gradient differs from central differences by a relative "
    yield paragraph(f"{text}{gaps.gradient_check:.1e}.")

    descent = study.models[f"scratch_gd_{SCALINGS[ours.scaled]}"]
    models = [ours, library] if descent is ours else [ours, library, descent]
    yield _coefficients(study, models)
    first = {"actual": study.data.target.iloc[study.split.test[:5]]}
    first |= {model.method: study.task.outputs(model.z["test"][:5]) for model in models}
    yield table("The first test predictions", pd.DataFrame(first).rename(index="line {}".format))


def _rates(study: Study) -> Iterator[Part]:
    for scaling, trial in study.trials.items():
        best, test = trial.best, pd.DataFrame(trial.errors[trial.best.rate]).loc["test"]
        text = f"On {scaling} features every step lowers the loss at rates below {trial.limit:.3g}."
        text += f" The best rate tried, {best.rate:g}, "
        if best.status == "converged":
            text += f"came within {CLOSE:.1%} of the minimum at epoch {best.converged_at}."
        else:
            text += f"reached a loss of {best.losses[-1]:.4g} in {len(best.losses)} epochs"
            text += f"; the minimum is {trial.minimum:.4g}." if trial.minimum else "."
        for status in ("overshot", "oscillating", "diverged"):
            if failed := [f"{run.rate:g}" for run in trial.runs if run.status == status]:
                text += f" {status.capitalize()}: {', '.join(failed)}."
        if test.min() < 0.95 * test.iloc[-1]:
            text += f" At the best rate the test error rose from {test.min():.3g} after "
            text += f"{test.idxmin()} epochs to {test.iloc[-1]:.3g}: the longer run overfits."
        yield paragraph(text)
    yield from (picture(figures.loss_curves, study), picture(figures.rates, study))


def _regularisation(study: Study) -> Iterator[Part]:
    task, models = study.task, [model for path in study.sweep.values() for model in path]
    yield from (paragraph(_penalty(study.winners[x], path)) for x, path in study.sweep.items())
    if set(study.sweep) != {"none"}:
        yield picture(figures.sweep, study, PRESENTATIONS[task.name].sweep_figure)
    rows = [
        {
            task.knob: model.strength,
            "train": model.errors["train"],
            "validation": model.validation,
            "test": model.errors["test"],
            "in use": model.nonzero,
            "norm": model.norm,
            "converged": model.converged,
            "in every fold": model.folds_converged,
        }
        for model in models
    ]
    caption = f"Error ({task.labels[task.criterion]}) and coefficients over the grid"
    yield table(caption, pd.DataFrame(rows, [model.method for model in models]))
    yield picture(figures.coefficients, study)
    yield _coefficients(study, study.winners.values())


def _penalty(best: Model, path: list[Model]) -> str:
    task, text = best.task, f"{best.method.capitalize()}: "
    label = task.labels[task.criterion]
    if np.isnan(best.validation):
        return text + "at no strength did every fit converge."
    text += f"{task.knob} = {best.strength:g} was chosen; " if best.strength else ""
    text += (
        f"validation {label} {cell(best.validation)}, with {best.nonzero} of {len(best.weights)} "
        f"coefficients in use and a norm of {cell(best.norm)}."
    )
    for end, fault in ((path[0], "underfits"), (path[-1], "overfits")):
        if end.validation > 1.02 * best.validation:
            text += f" {task.knob} = {end.strength:g} {fault}: train {label} "
            text += f"{cell(end.errors['train'])}, validation {cell(end.validation)}."
    if best.strength and all(model.validation <= 1.02 * best.validation for model in path):
        text += " No strength on the grid is more than 2% worse."
    return f"{text} {verdict.grid_edge(best) if best.converged else 'It did not converge.'}"


def _scaling(study: Study) -> Iterator[Part]:
    key, gain = study.task.criterion, study.trials["scaled"].limit / study.trials["unscaled"].limit
    errors: dict[str, dict[str, str]] = {}
    for name in ("scratch_gd", *study.sweep):
        for scaling in SCALINGS.values():
            model = study.models[f"{name}_{scaling}"]
            error = cell(model.errors["test"])
            if not model.converged:
                error += " (not converged)"
            errors.setdefault(scaling, {})[model.method] = error
    yield paragraph(f"Scaling multiplies the largest safe rate by {cell(float(f'{gain:.2g}'))}.")
    yield table(f"Test {study.task.labels[key]}", pd.DataFrame(errors))


def _coefficients(study: Study, models: Iterable[Model]) -> Part:
    """Tabulate the coefficients of models that share their terms."""
    first, *_ = models = sorted(models, key=lambda model: model is not study.selected)
    frame = pd.concat({model.method: model.theta for model in models}, axis=1)
    caption = "Coefficients, per " + ("standard deviation" if first.scaled else "raw unit")
    if len(first.weights) > _MOST_TERMS:
        frame = frame.loc[["(intercept)", *first.effects().index[:_MOST_TERMS]]]
        caption += f": the {_MOST_TERMS} of {len(first.weights)} that matter most"
    return table(caption, frame)


def _predictions(study: Study) -> pd.DataFrame:
    actual = study.data.target.iloc[np.append(study.split.train, study.split.test)]
    is_test = np.repeat([0, 1], [len(study.split.train), len(study.split.test)])
    frame = pd.DataFrame({"line": actual.index, "is_test": is_test, "actual": actual})
    scratch = [name for name in study.models if name.startswith("scratch")]
    for name in (study.selected_name, *scratch, study.task.reference):
        frame[name] = study.task.outputs(np.concatenate([*study.models[name].z.values()]))
    return frame.sort_index()
