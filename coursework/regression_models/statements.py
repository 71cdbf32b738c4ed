"""The report's sentences. Each is computed from `results`, the content of metrics.json."""

from __future__ import annotations

import math
from typing import Any

from .page import cell
from .rates import CLOSE
from .tasks import LABELS, REGRESSION, Task

Results = dict[str, Any]


def headline(task: Task, results: Results) -> str:
    name, folds = results["selected"], results["settings"]["folds"]
    model = results["models"][name]
    shown = ("rmse", "r2") if task is REGRESSION else ("accuracy", "f1", "roc_auc")
    scores = ", ".join(
        f"{LABELS[key]} {model['test'][key]:.4g} (train {model['train'][key]:.4g})" for key in shown
    )
    method = f"{folds}-fold cross-validation" if folds > 1 else "A hold-out"
    strength = f" with {task.knob} = {model[task.knob]:g}" if model[task.knob] else ""
    strength += "" if model["converged"] else " (not converged)"
    return f"{method} within the training rows selected {name}{strength}. On test: {scores}."


def model_names(results: Results) -> str:
    degree, tuned = results["settings"]["degree"], results["selected"].rpartition("_")[2]
    terms = f"polynomial terms up to degree {degree}" if degree > 1 else "no polynomial terms"
    return (
        "The scratch models are this package's own. Those named after a penalty are scikit-learn "
        f"pipelines, with {terms}; their strength is chosen on {tuned} features, and reused for "
        "the other scaling."
    )


def convergence(results: Results) -> str:
    names = [name for name, model in results["models"].items() if not model["converged"]]
    if not names:
        return "Every model in the table converged."
    return (
        f"Not converged: {', '.join(names)}. Such a model is scored where its solver stopped. "
        "--epochs and --max-iter give the solvers longer."
    )


def protocol(results: Results) -> str:
    data = results["data"]
    return (
        f"The {data['rows']:,} complete rows were split at random"
        f"{', keeping the share of each class,' if data['classes'] else ''} into "
        f"{data['train_rows']:,} for training and {data['test_rows']:,} for testing. Encoding, "
        "scaling and every choice of rate, penalty and strength used the training rows alone."
    )


def comparison(task: Task, results: Results) -> str:
    gaps = results["comparison"]
    ours, theirs = (results["models"][gaps[key]] for key in ("scratch", "reference"))
    outputs = "predictions" if task is REGRESSION else "probabilities"
    text = (
        f"{gaps['scratch']} and {gaps['reference']} fit the same model, with no penalty and no "
        f"polynomial terms. Their coefficients differ by at most {gaps['coefficient_gap']:.2g}, "
        f"and their test {outputs} by at most {gaps['prediction_gap']:.2g}. "
    )
    if not theirs["converged"] and theirs["train"]["accuracy"] == 1:
        text += (
            "A hyperplane separates the training classes, so the loss has no minimum to agree on: "
            "the weights grow until each solver stops. "
        )
    elif not (ours["converged"] and theirs["converged"]):
        text += "They need not agree, since at least one stopped short of the minimum. "
    elif gaps["collinear"]:
        text += "They need not agree: the columns are collinear, so many fits tie for the minimum. "
    return text + (
        "The from-scratch gradient differs from central differences by a relative "
        f"{gaps['gradient_check']:.1e}."
    )


def rates(results: Results, scaling: str) -> str:
    trial = results["gradient_descent"][scaling]
    best = next(run for run in trial["runs"] if run["rate"] == trial["best_rate"])
    text = (
        f"On {scaling} features every step lowers the loss at rates below "
        f"{trial['rate_limit']:.3g}. The best rate tried, {best['rate']:g}, "
    )
    if best["status"] == "converged":
        text += f"came within {CLOSE:.1%} of the minimum at epoch {best['converged_at']}."
    else:
        text += f"reached a loss of {best['last_loss']:.4g} in {best['epochs']} epochs"
        text += f"; the minimum is {trial['minimum']:.4g}." if trial["minimum"] else "."
    for status in ("overshot", "oscillating", "diverged"):
        if failed := [f"{run['rate']:g}" for run in trial["runs"] if run["status"] == status]:
            text += f" {status.capitalize()}: {', '.join(failed)}."
    early, last = min(best["checkpoints"], key=lambda c: c["test"]), best["checkpoints"][-1]
    if early["test"] < 0.95 * last["test"]:
        text += (
            f" At the best rate the test error rose from {early['test']:.3g} after "
            f"{early['epochs']} epochs to {last['test']:.3g}: the longer run overfits."
        )
    return text


def penalty(task: Task, results: Results, name: str) -> str:
    path, label = results["sweep"][name], LABELS[task.criterion]
    chosen = results["models"][f"{name}_{'scaled' if results['settings']['scale'] else 'unscaled'}"]
    terms = len(chosen["coefficients"])
    text = (
        f"validation {label} {chosen['validation']:.4g}, with {chosen['nonzero']} of {terms} "
        f"coefficients in use and a norm of {cell(chosen['norm'])}."
    )
    text += "" if chosen["converged"] else " The fit did not converge."
    if name == "none":
        return f"No penalty: {text}"
    text = f"{name.capitalize()}: {task.knob} = {chosen[task.knob]:g} was chosen; {text}"
    ends = (path[-1], path[0]) if task is REGRESSION else (path[0], path[-1])
    for end, fault in zip(ends, ("underfits", "overfits")):
        fits_closer = end["train"][task.criterion] < chosen["train"][task.criterion]
        if end["validation"] > 1.02 * chosen["validation"] and fits_closer == (fault == "overfits"):
            text += (
                f" {task.knob} = {end[task.knob]:g} {fault}: train {label} "
                f"{end['train'][task.criterion]:.4g}, validation {end['validation']:.4g}."
            )
    if not any(point["nonzero"] for point in path):
        text += " Every strength on the grid removes every coefficient."
        text += " Try the target in smaller units." if task is REGRESSION else ""
    elif max(point["validation"] for point in path) <= 1.02 * chosen["validation"]:
        text += " No strength on the grid is more than 2% worse."
    elif chosen[task.knob] in (path[0][task.knob], path[-1][task.knob]):
        text += " The choice is at an end of the grid."
    return text


def scaling(task: Task, results: Results) -> str:
    raw, scaled = (trial["rate_limit"] for trial in results["gradient_descent"].values())
    lines = [f"Scaling multiplies the largest safe rate by {cell(float(f'{scaled / raw:.2g}'))}."]
    for name in ("scratch_gd", *results["sweep"]):
        before, after = (
            f"{model['test'][task.criterion]:.4g}{'' if model['converged'] else ' (not converged)'}"
            for model in (results["models"][f"{name}_{x}"] for x in ("unscaled", "scaled"))
        )
        subject = {"scratch_gd": "gradient descent", "none": "no penalty", "both": "both penalties"}
        change = f"stays at {after}" if before == after else f"goes from {before} to {after}"
        lines.append(f"With {subject.get(name, name)} the test {LABELS[task.criterion]} {change}.")
    return " ".join(lines)


def residuals(results: Results) -> str:
    curvature, fanning = results["residuals"]["curvature"], results["residuals"]["fanning"]
    notable = max(0.1, 3 / math.sqrt(results["data"]["train_rows"]))  # three standard errors
    bend = (
        "bend with the fitted values, so a higher --degree may help"
        if abs(curvature) > notable
        else "show no clear bend against the fitted values"
    )
    trend = "grows" if fanning > 0 else "shrinks"
    spread = f"{trend} with the fitted value" if abs(fanning) > notable else "shows no clear trend"
    return (
        f"The training residuals {bend} (correlation {curvature:.2f} with a parabola). "
        f"Their size {spread} (correlation {fanning:.2f})."
    )


def errors(results: Results) -> str:
    (tn, fp), (fn, tp) = results["confusion"]
    return (
        f"At a threshold of 0.5, {results['selected']} finds {tp:,} of the {tp + fn:,} positive "
        f"test rows ({results['data']['classes'][1]}) and wrongly flags {fp:,} of the other "
        f"{tn + fp:,}. Always naming the commoner class would be right "
        f"{max(tp + fn, tn + fp) / (tn + fp + fn + tp):.1%} of the time. Averaged over the bins, "
        f"its probabilities are {results['calibration']['error']:.3f} from the observed shares."
    )
