"""The usual mistakes. Each function maps a sentence to the result that the mistake would give.

A list holds several results that the same mistake can give.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from hwgrader import formulas
from hwgrader.formulas import Array

Mistakes = dict[str, Any]
SUMMED = "it sums over the samples where it should take their mean"
SWAPPED = "w1 and w2 are swapped: w1 goes with x1, and w2 with x2"


def scores(x1: Array, x2: Array, w: Array) -> Mistakes:
    b, w1, w2, w3 = w
    additive = b + w1 * x1 + w2 * x2
    return {
        "the interaction term w3*x1*x2 is missing": additive,
        "the intercept b is missing": formulas.score(x1, x2, w) - b,
        SWAPPED: formulas.score(x2, x1, w),
        "the interaction adds x1 and x2 where it should multiply them": additive + w3 * (x1 + x2),
        "the interaction squares x1 where it should be x1*x2": additive + w3 * x1**2,
        "the interaction squares x2 where it should be x1*x2": additive + w3 * x2**2,
        "the interaction term is not multiplied by w3": additive + x1 * x2,
        "the interaction term has the opposite sign": additive - w3 * x1 * x2,
        "the intercept is the first weight, not the last": formulas.score(x1, x2, np.roll(w, 1)),
        "it uses the true weights in place of w_D": formulas.score(x1, x2, np.arange(1, 5)),
    }


def probabilities(x1: Array, x2: Array, w: Array) -> Mistakes:
    z = formulas.score(x1, x2, w)
    p = formulas.sigmoid(z)
    return {sentence: formulas.sigmoid(s) for sentence, s in scores(x1, x2, w).items()} | {
        "it returns the score: the sigmoid is missing": z,
        "it returns labels where it should return probabilities": 1.0 * (z >= 0),
        "it returns the probability of class 0, not of class 1": 1 - p,
        "the sigmoid is applied twice": formulas.sigmoid(p),
    }


def sigmoid(z: Array) -> Mistakes:
    z = np.asarray(z, float)
    return {
        "the exponent has the opposite sign: it should be exp(-z)": formulas.sigmoid(-z),
        "the denominator 1 + exp(-z) needs brackets": 1 + np.exp(-z),
        "the denominator should be 1 + exp(-z), not 1 - exp(-z)": 1 / (1 - np.exp(-z)),
    }


def mse(y: Array, yhat: Array) -> Mistakes:
    r, loss = yhat - y, formulas.mse(y, yhat)
    return {
        SUMMED: loss * len(y),
        "the loss is halved: this handout's MSE has no factor of 1/2": loss / 2,
        "it takes a square root, which makes it the RMSE": loss**0.5,
        "it takes absolute values where it should square the residuals": np.abs(r).mean(),
        "the residuals are not squared": r.mean(),
        "the residuals are doubled where they should be squared: r**2, not r*2": 2 * r.mean(),
        "it squares the mean where it should average the squares": r.mean() ** 2,
        "it divides by N - 1 where it should divide by N": r @ r / (len(y) - 1),
    }


def bce(y: Array, p: Array) -> Mistakes:
    loss = formulas.bce(y, p)
    # With y in the logarithms the loss is -log(eps) * mean|y - p|, for whichever eps was chosen.
    epsilons = [*10.0 ** np.arange(-16, -4), np.finfo(float).eps]
    return {
        "labels and probabilities are mixed up: the logarithms take p, not y": [
            -np.log(eps) * np.abs(y - p).mean() for eps in epsilons
        ],
        "the leading minus sign is missing": -loss,
        SUMMED: loss * len(y),
        "the term (1 - y)*log(1 - p) is missing": -np.mean(y * np.log(p)),
        "the term y*log(p) is missing": -np.mean((1 - y) * np.log(1 - p)),
        "the two classes are swapped: y goes with log(p)": formulas.bce(1 - y, p),
        "it uses log2 where it should use the natural logarithm": loss / np.log(2),
        "it uses log10 where it should use the natural logarithm": loss / np.log(10),
        "it applies the sigmoid to values that are already probabilities": formulas.bce(
            y, formulas.sigmoid(p)
        ),
    }


def _gradients(x1: Array, x2: Array, error: Array, factor: int) -> Mistakes:
    X = formulas.design(x1, x2)
    g = factor * error @ X / len(X)

    def last(column: Array) -> Array:
        return np.append(g[:3], factor * np.mean(error * column))

    return {
        "the gradient has the opposite sign: the residual is prediction minus target": -g,
        SUMMED: g * len(X),
        SWAPPED: g[[0, 2, 1, 3]],
        "the derivative for b belongs first, not last": np.roll(g, -1),
        "the derivative for b is missing": g * [0, 1, 1, 1],
        "the interaction term is dropped: the derivative for w3 is missing": g * [1, 1, 1, 0],
        "the derivative for w3 lacks x2: it should use x1*x2": last(x1),
        "the derivative for w3 lacks x1: it should use x1*x2": last(x2),
        "the derivative for w3 adds x1 and x2 where it should multiply them": last(x1 + x2),
        "the derivative for w3 squares x1 where it should use x1*x2": last(x1**2),
        "the derivative for w3 squares x2 where it should use x1*x2": last(x2**2),
    }


def mse_gradient(x1: Array, x2: Array, y: Array, w: Array) -> Mistakes:
    g = formulas.mse_gradient(x1, x2, y, w)
    return _gradients(x1, x2, formulas.score(x1, x2, w) - y, 2) | {
        "the factor 2 is lost: the derivative of r**2 is 2*r": g / 2,
        "the factor 2 is applied twice": g * 2,
        "the residual leaves out the interaction term": formulas.mse_gradient(
            x1, x2, y, w * [1, 1, 1, 0]
        ),
    }


def bce_gradient(x1: Array, x2: Array, y: Array, w: Array) -> Mistakes:
    X, p = formulas.design(x1, x2), formulas.proba(x1, x2, w)
    errors = {
        "the factor 2 belongs to the MSE gradient, not to this one": 2 * (p - y),
        "the sigmoid's derivative p*(1 - p) should have cancelled": (p - y) * p * (1 - p),
        "the error uses the score where it should use the probability": X @ w - y,
        "the error uses predicted labels where it should use probabilities": (p >= 0.5) - y,
    }
    return _gradients(x1, x2, p - y, 1) | {s: e @ X / len(X) for s, e in errors.items()}


BY_NAME: dict[str, Callable[..., Mistakes]] = {
    "predict_interaction_linear_regression": scores,
    "compute_mse_loss": mse,
    "compute_mse_gradient": mse_gradient,
    "sigmoid": sigmoid,
    "predict_proba_logistic_regression": probabilities,
    "compute_bce_loss": bce,
    "compute_bce_gradient": bce_gradient,
}
