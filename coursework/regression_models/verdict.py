"""What a report opens with: the answer in plain words, and the reasons to doubt it."""

import pandas as pd

from .fitting import Model, Study
from .tables import listing


def answer(study: Study, performance: str) -> str:
    """Describe the best model. `performance` ends the sentence that says how well it does."""
    model, folds = study.selected, len(study.split.folds)
    kind = f"{model.method} at {study.task.knob} = {model.strength:g}" if model.strength else ""
    terms = f", with terms up to degree {model.degree}" if model.degree > 1 else ""
    method = f"{folds}-fold cross-validation" if folds > 1 else "a hold-out"
    text = (
        f"On {len(study.split.test):,} rows that it had not seen, the best model "
        f"{performance} The model is {kind or 'a fit with no penalty'}{terms}, "
        f"chosen by {method} within the training rows."
    )
    if signs := [f"{x!r} ({'+' if size > 0 else '-'})" for x, size in _leading(model).items()]:
        text += f" Its largest weights are on {', '.join(signs)}."
    return text


def doubts(study: Study) -> list[str]:
    """List what should make a reader doubt the answer, the gravest first."""
    task, chosen, found = study.task, study.selected, []
    for model in (study.reference, chosen):
        if (miss := 1 - min(scores[task.quality] for scores in model.scores.values())) < 1e-4:
            exactness = "exactly" if miss < 1e-10 else "almost exactly"
            found.append(
                f"The features determine {study.data.target.name!r} {exactness}, on the test rows "
                "too. If one of them is derived from it, that is a leak, which --drop removes. "
                f"Look first at {listing(_leading(model).index)}."
            )
            break
    train, test = chosen.errors["train"], chosen.errors["test"]
    if test >= 0.95 * study.guessing_error:
        found.append(
            "On the test rows the model is little or no better than ignoring the features."
        )
    elif test > 2 * train and not found:
        found.append(
            f"The test {task.labels[task.criterion]} is {test:.4g}, over twice the training rows' "
            f"{train:.4g}: the model overfits, or a few test rows are unlike the rest."
        )
    found += [*study.data.doubts, *study.split.doubts]
    if terms := chosen.cancelling():
        found.append(
            "Nearly collinear terms have large weights that mostly cancel, above all "
            f"{listing(terms, 3)}. Read them together, not one by one."
        )
    if not chosen.converged:
        found.append("The chosen model did not converge, so it is scored where its solver stopped.")
    if edge := grid_edge(chosen):
        found.append(edge)
    if failed := sum(pd.isna(m.validation) for path in study.sweep.values() for m in path):
        found.append(
            f"{failed} penalised model(s) did not converge in every fit, and could not be chosen. "
            "--max-iter gives the solvers longer."
        )
    if len(study.split.test) < 30:
        found.append(f"There are only {len(study.split.test)} test rows, so scores are rough.")
    return found


def grid_edge(model: Model) -> str:
    """Say so if a model's strength is at an end of the grid."""
    grid = model.task.grid
    if model.strength not in (grid[0], grid[-1]):
        return ""
    most, more = ("strongest", "stronger") if model.strength == grid[0] else ("weakest", "weaker")
    return (
        f"{model.task.knob} = {model.strength:g} is at the edge of the grid: it is the {most} "
        f"penalty tried, and a {more} one might do better."
    )


def _leading(model: Model) -> pd.Series:
    largest = model.effects().head(3)
    return largest[largest.abs() > 0.01 * largest.abs().max()]
