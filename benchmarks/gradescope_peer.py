"""A 30-check HW2 suite as it would be written for gradescope-utils: in-process, with no limits.

Run as a script in a student's folder. Its fits are as short as ours, so that the comparison
is between the two graders and not between their epoch counts.
"""

import importlib
import sys
import unittest

import numpy as np
from gradescope_utils.autograder_utils.decorators import weight
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
from numpy.testing import assert_allclose

X1, X2, Y = np.array([1.0, 2, 3]), np.array([2.0, 0.5, -2]), np.array([1, 0, 1])
W = np.array([0.5, -0.25, -0.75, 0.5])
X = np.column_stack([np.ones(3), X1, X2, X1 * X2])


def checks(problem, generate, predict, loss, link, factor):
    def function(name):
        return getattr(importlib.import_module(f"hw2_{problem}_regression"), name)

    def draw(*args, **kwargs):
        return function(generate)(*args, **kwargs)

    def gradient(*args):
        return function(f"compute_{loss}_gradient")(*args)

    def fit(*args):
        return function(f"fit_{problem}_regression_gd")(X1, X2, Y, *args)

    def true_gradient(w):
        return factor * (link(X @ w) - Y) @ X / 3

    def true_weights(lr, epochs):
        w = np.zeros(4)
        for _ in range(epochs):
            w = w - lr * true_gradient(w)
        return w

    at_half = 0.25 if loss == "mse" else np.log(2)
    return [
        lambda t: t.assertEqual(np.shape(draw(7)), (3, 7)),
        lambda t: assert_allclose(draw(50, seed=1), draw(50, seed=1)),
        lambda t: t.assertFalse(np.allclose(draw(50, seed=1), draw(50, seed=2))),
        lambda t: assert_allclose(np.mean(draw(4000)[:2], axis=1), 1, atol=0.06),
        lambda t: t.assertRaises(ValueError, draw, 0),
        lambda t: assert_allclose(function(predict)(X1, X2, W), link(X @ W)),
        lambda t: t.assertRaises(ValueError, function(predict), X1, X2, W[:3]),
        lambda t: assert_allclose(function(f"compute_{loss}_loss")(Y, np.full(3, 0.5)), at_half),
        lambda t: t.assertRaises(ValueError, function(f"compute_{loss}_loss"), Y, W),
        lambda t: assert_allclose(gradient(X1, X2, Y, W), true_gradient(W)),
        lambda t: t.assertRaises(ValueError, gradient, X1, W, Y, W),
        lambda t: assert_allclose(fit(0.02, 1)[0], true_weights(0.02, 1)),
        lambda t: assert_allclose(fit(0.01, 120)[0], true_weights(0.01, 120)),
        lambda t: t.assertTrue(np.all(np.diff(fit(0.02, 50)[1]) < 0)),
        lambda t: t.assertRaises(ValueError, fit, 0.1, 0),
    ]


if __name__ == "__main__":
    sys.path[0] = "."
    everything = checks(
        "linear",
        "generate_interaction_synthetic_data",
        "predict_interaction_linear_regression",
        "mse",
        lambda z: z,
        2,
    ) + checks(
        "logistic",
        "generate_interaction_synthetic_classification_data",
        "predict_proba_logistic_regression",
        "bce",
        lambda z: 1 / (1 + np.exp(-z)),
        1,
    )
    methods = {f"test_{i}": weight(1)(check) for i, check in enumerate(everything)}
    suite = unittest.defaultTestLoader.loadTestsFromTestCase(
        type("HW2", (unittest.TestCase,), methods)
    )
    with open("results.json", "w") as stream:
        JSONTestRunner(stream=stream).run(suite)
