"""Problem 1, linear regression: 50 points. A test's first line is its title in the feedback."""

import contract
import fits
import generators
import numpy as np

from hwgrader import expect, grades

GENERATE = "generate_interaction_synthetic_data"
PREDICT = "predict_interaction_linear_regression"
LOSS = "compute_mse_loss"
GRADIENT = "compute_mse_gradient"
FIT = "fit_linear_regression_gd"

# Small enough to follow by hand, with no symmetry for a mistake to hide behind.
X1 = np.array([1.0, 2.0, 3.0])
X2 = np.array([2.0, 0.5, -2.0])
Y = np.array([4.0, -3.0, 7.0])
W = np.array([0.5, -1.0, 2.0, 3.0])

rng = np.random.default_rng(1)
MANY_X1, MANY_X2, MANY_Y = rng.normal(1, 2, 300), rng.uniform(-3, 1, 300), rng.normal(5, 40, 300)
MANY_W = rng.normal(0, 3, 4)

RUNS = [
    fits.Run(X1, X2, Y, lr=0.02, epochs=3),
    fits.Run(X1, X2, Y, lr=0.1, epochs=1),
    fits.Run(X1, X2, Y, lr=0.3, epochs=4),  # too large: the loss rises, and so it should
    fits.Run(MANY_X1, MANY_X2, MANY_Y, lr=0.005, epochs=12),
]


@grades([GENERATE, PREDICT, LOSS, GRADIENT, FIT], 1, checks="signature")
def test_interface(submitted):
    """Signature and given argument checks."""
    contract.interface(submitted)


@grades([GENERATE, PREDICT, LOSS, GRADIENT, FIT], 1, checks=["inputs", "shape"])
def test_form(submitted):
    """Types and shapes, with the inputs left unchanged."""
    contract.form(submitted)


@grades(GENERATE, 2)
def test_features(submitted):
    """Features are independent and uniform on [0, 2]."""
    generators.features(submitted)


@grades(GENERATE, 2)
def test_targets(submitted):
    """Targets follow the rule."""
    generators.targets(submitted)


@grades(GENERATE, 2)
def test_noise(submitted):
    """Noise is Gaussian, of the given size."""
    generators.noise(submitted)


@grades(GENERATE, 2)
def test_seed(submitted):
    """The seed decides the data."""
    generators.seeding(submitted)


@grades(PREDICT, 2)
def test_additive_predictions(submitted):
    """Predictions with w3 = 0."""
    expect(submitted, X1, X2, np.array([0.5, -1.0, 2.0, 0.0]), want=[3.5, -0.5, -6.5])


@grades(PREDICT, 3)
def test_predictions(submitted):
    """Predictions with the interaction."""
    expect(submitted, X1, X2, W, want=[9.5, 2.5, -24.5])
    expect(submitted, MANY_X1, MANY_X2, MANY_W)


@grades(PREDICT, 1, checks="loops")
def test_no_loop(submitted):
    """No Python loop over the samples."""
    contract.few_then_many(submitted)


@grades(LOSS, 5)
def test_loss(submitted):
    """Values."""
    expect(submitted, Y, np.array([5.0, -5.0, 13.0]), want=(1 + 4 + 36) / 3)
    expect(submitted, Y, Y, want=0)
    expect(submitted, MANY_Y, MANY_X1)


@grades(GRADIENT, 6)
def test_first_three_derivatives(submitted):
    """Derivatives for b, w1 and w2."""
    expect(submitted, X1, X2, Y, W, only=slice(3))
    expect(submitted, MANY_X1, MANY_X2, MANY_Y, MANY_W, only=slice(3))


@grades(GRADIENT, 4)
def test_interaction_derivative(submitted):
    """Derivative for w3."""
    expect(submitted, X1, X2, Y, W, only=3)
    expect(submitted, MANY_X1, MANY_X2, MANY_Y, MANY_W, only=3)


@grades(FIT, 6)
def test_weights(submitted):
    """Weights, for several rates and epoch counts."""
    for run in RUNS:
        fits.weights(submitted, run, tolerance=1e-9)


@grades(FIT, 4)
def test_loss_history(submitted):
    """Each loss is recorded before its update."""
    for run in RUNS:
        fits.losses(submitted, run, tolerance=1e-9)


@grades(FIT, 1)
def test_no_early_stop(submitted):
    """Every epoch is run."""
    fits.no_early_stop(submitted, tolerance=1e-9)
