"""Problem 2, logistic regression: 50 points. A test's first line is its title in the feedback."""

import contract
import fits
import generators
import numpy as np

from hwgrader import compare, expect, fail, grades, numbers

GENERATE = "generate_interaction_synthetic_classification_data"
SIGMOID = "sigmoid"
PREDICT = "predict_proba_logistic_regression"
LOSS = "compute_bce_loss"
GRADIENT = "compute_bce_gradient"
FIT = "fit_logistic_regression_gd"

# Room for the student's epsilon: added to p in a loss, or clipped off a probability.
LOSS_TOLERANCE = 1e-4
TOLERANCE = 1e-5

# Small enough to follow by hand, with no symmetry for a mistake to hide behind.
X1 = np.array([1.0, 2.0, 3.0])
X2 = np.array([2.0, 0.5, -1.0])
Y = np.array([1, 0, 1])
W = np.array([0.5, -0.25, -0.75, 0.5])

rng = np.random.default_rng(2)
MANY_X1, MANY_X2, MANY_Y = rng.normal(0.5, 1, 300), rng.uniform(-2, 1, 300), rng.integers(0, 2, 300)
MANY_W = np.array([-0.3, 0.7, 0.45, -0.6])

RUNS = [
    fits.Run(X1, X2, Y, lr=0.2, epochs=3),
    fits.Run(X1, X2, Y, lr=0.5, epochs=1),
    fits.Run(X1, X2, np.array([0, 0, 0]), lr=0.05, epochs=2),
    fits.Run(MANY_X1, MANY_X2, MANY_Y, lr=1.5, epochs=12),
]
OVERSHOOTING = fits.Run(4 * X1, 4 * X2, Y, lr=0.05, epochs=4)


@grades([GENERATE, SIGMOID, PREDICT, LOSS, GRADIENT, FIT], 1, checks="signature")
def test_interface(submitted):
    """Signature and given argument checks."""
    contract.interface(submitted)


@grades([GENERATE, SIGMOID, PREDICT, LOSS, GRADIENT, FIT], 1, checks=["inputs", "shape"])
def test_form(submitted):
    """Types and shapes, with the inputs left unchanged."""
    contract.form(submitted)


@grades(GENERATE, 2)
def test_features(submitted):
    """Features are independent and uniform on [0, 2]."""
    generators.features(submitted)


@grades(GENERATE, 2)
def test_labels(submitted):
    """Labels follow the score and the threshold."""
    generators.labels(submitted)
    generators.ties(submitted)


@grades(GENERATE, 1)
def test_noise(submitted):
    """Noise is Gaussian, of the given size."""
    generators.label_noise(submitted)


@grades(GENERATE, 2)
def test_seed(submitted):
    """The seed decides the data."""
    generators.seeding(submitted)


@grades(SIGMOID, 2)
def test_arrays(submitted):
    """Values on arrays."""
    expect(submitted, np.log([1 / 4, 1, 3]), want=[1 / 5, 1 / 2, 3 / 4], tolerance=1e-7)
    expect(submitted, np.array([[-9.0, -3.0, 0.1], [2.0, 6.0, 11.0]]), tolerance=1e-7)


@grades(SIGMOID, 1)
def test_scalars_and_extremes(submitted):
    """Scalar and extreme inputs."""
    for z in (1.5, -2, np.array(800.0)):
        got = submitted(z)
        compare(numbers(got), 1 / (1 + np.exp(-z)), tolerance=1e-6)
        if np.ndim(got):
            fail("a scalar input should give a scalar", "a number", got)
    expect(submitted, np.array([-800.0, -40.0, 40.0, 800.0]), want=[0, 0, 1, 1], tolerance=1e-6)


@grades(PREDICT, 3)
def test_probabilities(submitted):
    """Probabilities."""
    expect(submitted, X1, X2, W, tolerance=1e-6)
    expect(submitted, MANY_X1, MANY_X2, 3 * MANY_W, tolerance=1e-6)


@grades(PREDICT, 1, checks="loops")
def test_no_loop(submitted):
    """No Python loop over the samples."""
    contract.few_then_many(submitted)


@grades(LOSS, 4)
def test_loss(submitted):
    """Values."""
    want = -np.log(0.8 * 0.4 * 0.3) / 3
    expect(submitted, Y, np.array([0.8, 0.6, 0.3]), want=want, tolerance=LOSS_TOLERANCE)
    expect(submitted, MANY_Y, np.linspace(0.02, 0.97, 300), tolerance=LOSS_TOLERANCE)
    near = [numbers(submitted(Y, np.full(3, p))) for p in (0.4, 0.4 + 1e-7)]
    if near[0] == near[1]:
        fail("the loss is rounded", "every digit", near[1])


@grades(LOSS, 2)
def test_guard(submitted):
    """An epsilon guards the logarithm at both ends."""
    # Certain and wrong costs -log(eps). This admits any eps from 1e-5 to the smallest float.
    for y, p, low, high in [
        (1, 0, 11, 750),
        (0, 1, 11, 750),
        (1, 1, -1e-4, 1e-4),
        (0, 0, -1e-4, 1e-4),
    ]:
        loss = numbers(submitted(np.array([y]), np.array([float(p)])))
        if not low <= loss <= high:
            sentence = (
                f"log(0) is not guarded at p = {p}: keep both p and 1 - p above a small epsilon"
            )
            if np.isfinite(loss) and loss < 1e300:
                test_loss(submitted)  # a mistake in the formula comes first
                submitted(
                    np.array([y]), np.array([float(p)])
                )  # the feedback quotes the latest call
                sentence = "the guard distorts the loss: use an epsilon such as 1e-12"
            fail(sentence, "about 0" if y == p else "-log(eps)", loss)


@grades(GRADIENT, 5)
def test_first_three_derivatives(submitted):
    """Derivatives for b, w1 and w2."""
    expect(submitted, X1, X2, Y, W, tolerance=TOLERANCE, only=slice(3))
    expect(submitted, MANY_X1, MANY_X2, MANY_Y, MANY_W, tolerance=TOLERANCE, only=slice(3))
    # A confidently wrong sample still pulls, with an error of 1.
    expect(submitted, X1, X2, Y, np.array([-40.0, 0, 0, 0]), tolerance=TOLERANCE, only=slice(3))


@grades(GRADIENT, 3)
def test_interaction_derivative(submitted):
    """Derivative for w3."""
    expect(submitted, X1, X2, Y, W, tolerance=TOLERANCE, only=3)
    expect(submitted, MANY_X1, MANY_X2, MANY_Y, MANY_W, tolerance=TOLERANCE, only=3)


@grades(FIT, 6)
def test_weights(submitted):
    """Weights, for several rates and epoch counts."""
    for run in [*RUNS, OVERSHOOTING]:
        fits.weights(submitted, run, TOLERANCE)


@grades(FIT, 3)
def test_loss_history(submitted):
    """Each loss is recorded before its update."""
    for run in RUNS:
        fits.losses(submitted, run, LOSS_TOLERANCE)
    fits.losses_are_not_rounded(submitted)


@grades(FIT, 1)
def test_no_early_stop(submitted):
    """Every epoch is run."""
    fits.no_early_stop(submitted, TOLERANCE)
