"""Checks on the two training loops. A few epochs pin a loop down, so most runs are short."""

import functools

import numpy as np
from generators import length, parts

import hw2_linear_regression as linear
import hw2_logistic_regression as logistic
from hwgrader import compare, fail, numbers

LINEAR, LOGISTIC = "fit_linear_regression_gd", "fit_logistic_regression_gd"


class Run:
    def __init__(self, x1, x2, y, lr, epochs):
        self.args, self.epochs = (x1, x2, y, lr, epochs), epochs


@functools.cache
def right(name, run):
    return getattr(linear if name == LINEAR else logistic, name)(*run.args)


def unpack(result, epochs):
    pair = parts(result, "w_D", "losses_L")
    if [length(part) for part in pair] == [epochs, 4] and epochs != 4:
        fail("the weights come first in the result", "(w_D, losses_L)", result)
    return pair


def train(submitted, run):
    return unpack(submitted(*run.args), run.epochs)


def weights(submitted, run, tolerance):
    sentence = "the weights are not those of num_epochs steps w = w - lr * gradient, from zero"
    got = numbers(train(submitted, run)[0], 4)
    compare(got, right(submitted.name, run)[0], sentence, tolerance=tolerance, name="w_D")


def losses(submitted, run, tolerance):
    sentence = "the losses are not those of the weights before each update, starting from zero"
    got = one_loss_an_epoch(submitted, run)
    compare(got, right(submitted.name, run)[1], sentence, tolerance=tolerance, name="losses_L")


def one_loss_an_epoch(submitted, run):
    got = train(submitted, run)[1]
    if length(got) not in (None, run.epochs):
        sentence = "it should run all num_epochs epochs, and record one loss in each"
        fail(sentence, f"{run.epochs} losses", f"{len(got)} losses")
    return numbers(got, run.epochs)


def losses_are_not_rounded(submitted):
    """For a loss whose tolerance, made for the student's epsilon, would let rounding through."""
    got = train(submitted, CRAWL)[1]
    got = numbers(got, length(got) or 1)
    if len(got) > 1 and got[0] == got[1]:
        fail("the losses are rounded", "losses that fall by about 1e-9", got)


def no_early_stop(submitted, tolerance):
    """Tempt a stopping rule with tiny steps, then with a gradient and a loss near zero."""
    weights(submitted, CRAWL, tolerance)
    for run in SETTLED[submitted.name]:
        one_loss_an_epoch(submitted, run)


CRAWL = Run(np.array([1.0, 2.0]), np.array([0.5, -1.0]), np.array([1, 0]), 1e-9, 105)
ONES = np.ones(2)
SETTLED = {
    LINEAR: [Run(ONES, ONES, np.zeros(2), 0.1, 6)],
    LOGISTIC: [
        Run(ONES, ONES, np.array([0, 1]), 0.1, 6),
        Run(ONES, ONES, np.array([1, 1]), 16.0, 6),
    ],
}
