"""Problem 2, logistic regression: 50 points, in a class for each function.

The functions imported from hw2_logistic_regression are the student's. Expected values are worked
out by hand, or come from `reference`. A test's docstring is its title in the feedback. Arguments
go by position, so that a renamed parameter costs only the signature's point.
"""

import numpy as np
import samples
from reference import hw2_logistic_regression as reference
from results import (
    assert_form,
    assert_one_loss_an_epoch,
    assert_repeatable,
    length,
    raises_given_error,
    raises_nothing,
    read_data,
    read_fit,
    unpack,
)

from hw2_logistic_regression import (
    compute_bce_gradient,
    compute_bce_loss,
    fit_logistic_regression_gd,
    generate_interaction_synthetic_classification_data,
    predict_proba_logistic_regression,
    sigmoid,
)
from hwgrader import compare, fail, grades, numbers

# Room for the student's epsilon: added to p in a loss, or clipped off a probability.
LOSS_TOLERANCE = 1e-4
TOLERANCE = 1e-5

# Small enough to follow by hand, with no symmetry for a mistake to hide behind.
X1 = np.array([1.0, 2.0, 3.0])
X2 = np.array([2.0, 0.5, -1.0])
Y = np.array([1, 0, 1])
FLOAT_Y = np.array([1.0, 0.0, 1.0])
W = np.array([0.5, -0.25, -0.75, 0.5])

rng = np.random.default_rng(2)
MANY_X1, MANY_X2, MANY_Y = rng.normal(0.5, 1, 300), rng.uniform(-2, 1, 300), rng.integers(0, 2, 300)
MANY_W = np.array([-0.3, 0.7, 0.45, -0.6])

SEED = 11


def draw(n, noise_std, threshold, seed=SEED):
    """The student's x1, x2 and y, as arrays of floats."""
    result = generate_interaction_synthetic_classification_data(n, noise_std, threshold, seed)
    return read_data(result, n)


class TestGenerateData:
    """generate_interaction_synthetic_classification_data(n, noise_std, threshold, seed)"""

    MISHANDLED = "this threshold is mishandled: 0, a negative number and a fraction all count"

    @grades("generate_interaction_synthetic_classification_data", 1, checks="signature")
    def test_interface(self):
        """Signature and given argument checks."""
        generate_interaction_synthetic_classification_data(40, 2.0, 9.0, SEED)  # a stub stops here
        for n in (0, -2, 0.5):
            with raises_given_error("n must be at least 1"):
                generate_interaction_synthetic_classification_data(n, 0.5, 5.0, SEED)
        with raises_nothing("the given line n = int(n) is missing"):
            generate_interaction_synthetic_classification_data(2.0, 0.5, 5.0, SEED)

    @grades("generate_interaction_synthetic_classification_data", 1, checks=["inputs", "shape"])
    def test_form(self):
        """Types and shapes, with the inputs left unchanged."""
        for n in (3, 1):
            result = generate_interaction_synthetic_classification_data(n, 0.5, 5.0, SEED)
            x1, x2, y = unpack(result, "x1_N", "x2_N", "y_N")
            assert_form(x1, f"float array of shape ({n},)", "x1_N")
            assert_form(x2, f"float array of shape ({n},)", "x2_N")
            assert_form(y, f"int array of shape ({n},)", "y_N")

    @grades("generate_interaction_synthetic_classification_data", 2)
    def test_features(self):
        """Features are independent and uniform on [0, 2]."""
        x1, x2, _ = draw(n=4000, noise_std=0.5, threshold=5.0)
        samples.assert_uniform_from_0_to_2(x1, "x1")
        samples.assert_uniform_from_0_to_2(x2, "x2")
        if not samples.are_independent(x1 / 2, x2 / 2):
            sentence = "x1 and x2 are not independent: draw each afresh from the same generator"
            fail(sentence, "unrelated values", [x1, x2])

    @grades("generate_interaction_synthetic_classification_data", 2)
    def test_labels(self):
        """Labels follow the score and the threshold."""
        x1, x2, y = draw(n=400, noise_std=0.0, threshold=9.0)
        samples.assert_labels(x1, x2, y, 9.0)
        for threshold in (2.5, 16.0, 0.0, -3.0):
            x1, x2, y = draw(n=200, noise_std=0.0, threshold=threshold)
            samples.assert_labels(x1, x2, y, threshold, self.MISHANDLED)

        # A threshold equal to a sample's score gives class 1. The student's score may differ from
        # ours in its last bit, so a single success is enough.
        ties = samples.exact_scores(x1, x2)[:24]
        for i, score in ties:
            x1_again, _, y = draw(n=200, noise_std=0.0, threshold=score)
            if y[i] == 1 or x1_again[i] != x1[i]:  # unseeded data has its own test
                return
        if ties:
            sentence = "a score equal to the threshold should be class 1: use >=, not >"
            fail(sentence, "label 1 for that sample", "label 0")

    @grades("generate_interaction_synthetic_classification_data", 1)
    def test_noise(self):
        """Noise is Gaussian, of the given size."""
        # The noise shows only through the labels, so those must first be right without it.
        x1, x2, y = draw(n=400, noise_std=0.0, threshold=9.0)
        samples.assert_labels(x1, x2, y, 9.0)
        for threshold in (2.5, 0.0):
            x1, x2, y = draw(n=200, noise_std=0.0, threshold=threshold)
            samples.assert_labels(x1, x2, y, threshold, self.MISHANDLED)

        # A score that is z standard deviations from the threshold crosses it with chance Phi(-|z|).
        for n, noise_std, threshold in ((10_000, 3.0, 8.0), (4000, 0.25, 6.0)):
            x1, x2, y = draw(n, noise_std, threshold)
            z = (samples.score(x1, x2) - threshold) / noise_std
            crossed, chance = y != (z >= 0), samples.normal_cdf(-abs(z))
            for band in (z < 0, z >= 0, abs(z) < 1, abs(z) >= 1, abs(z) >= 1.75):
                count, expected = crossed[band].sum(), chance[band].sum()
                if band.any() and not samples.is_likely_count(count, expected):
                    sentence = (
                        "the noise is not Gaussian with mean 0 and standard deviation noise_std"
                    )
                    if not crossed.any():
                        sentence = "the noise is missing from the score"
                    want = f"about {expected:.0f} of {band.sum()} labels changed by the noise"
                    fail(sentence, want, count)

    @grades("generate_interaction_synthetic_classification_data", 2)
    def test_seed(self):
        """The seed decides the data."""
        data = {}
        for seed in (0, 1):  # 0 is a seed like any other, though it is false
            data[seed] = draw(n=200, noise_std=8.0, threshold=5.0, seed=seed)
            again = draw(n=200, noise_std=8.0, threshold=5.0, seed=seed)
            if not np.array_equal(data[seed], again):
                advice = "every draw must come from the given seed"
                fail(f"equal seeds give different data: {advice}", data[seed], again)
        samples.assert_drawn_afresh(data[1], data[0])

        # Nor may 0 fall back on the default.
        data[42] = draw(n=200, noise_std=8.0, threshold=5.0, seed=42)
        samples.assert_drawn_afresh(data[42], data[0])


class TestSigmoid:
    """sigmoid(z_N)"""

    @grades("sigmoid", 1, checks="signature")
    def test_interface(self):
        """Signature and given argument checks."""
        assert_repeatable(sigmoid(X2), sigmoid(X2))  # it has no given checks

    @grades("sigmoid", 1, checks=["inputs", "shape"])
    def test_form(self):
        """Types and shapes, with the inputs left unchanged."""
        z = np.array([-600.0, 0.5, 600.0])  # a clip in place shows at the ends
        p = sigmoid(z)
        assert_repeatable(p, sigmoid(z))
        assert_form(p, "float array of shape (3,)")
        assert_form(sigmoid(np.array([-2.0])), "float array of shape (1,)")

    @grades("sigmoid", 2)
    def test_arrays(self):
        """Values on arrays."""
        compare(sigmoid(np.log([1 / 4, 1, 3])), [1 / 5, 1 / 2, 3 / 4], tolerance=1e-7)

        z = np.array([[-9.0, -3.0, 0.1], [2.0, 6.0, 11.0]])
        compare(sigmoid(z), reference.sigmoid(z), tolerance=1e-7)

    @grades("sigmoid", 1)
    def test_scalars_and_extremes(self):
        """Scalar and extreme inputs."""
        for z in (1.5, -2, np.array(800.0)):
            p = sigmoid(z)
            compare(numbers(p), 1 / (1 + np.exp(-z)), tolerance=1e-6)
            if np.ndim(p):
                fail("a scalar input should give a scalar", "a number", p)

        compare(sigmoid(np.array([-800.0, -40.0, 40.0, 800.0])), [0, 0, 1, 1], tolerance=1e-6)


class TestPredict:
    """predict_proba_logistic_regression(x1_N, x2_N, w_D)"""

    @grades("predict_proba_logistic_regression", 1, checks="signature")
    def test_interface(self):
        """Signature and given argument checks."""
        p = predict_proba_logistic_regression(X2, X1, W)
        assert_repeatable(p, predict_proba_logistic_regression(X2, X1, W))
        for size in (3, 5):
            with raises_given_error("w_D must have length 4"):
                predict_proba_logistic_regression(X1, X2, np.ones(size))
        for size in (1, 4):  # a single value would broadcast in silence
            with raises_given_error("x1_N and x2_N must have the same length"):
                predict_proba_logistic_regression(X1, np.ones(size), W)

    @grades("predict_proba_logistic_regression", 1, checks=["inputs", "shape"])
    def test_form(self):
        """Types and shapes, with the inputs left unchanged."""
        p = predict_proba_logistic_regression(X1, X2, -W)
        assert_repeatable(p, predict_proba_logistic_regression(X1, X2, -W))
        assert_form(p, "float array of shape (3,)")
        p = predict_proba_logistic_regression(X1[:1], X2[:1], W)
        assert_form(p, "float array of shape (1,)")

    @grades("predict_proba_logistic_regression", 3)
    def test_probabilities(self):
        """Probabilities."""
        for x1, x2, w in [(X1, X2, W), (MANY_X1, MANY_X2, 3 * MANY_W)]:
            p = predict_proba_logistic_regression(x1, x2, w)
            compare(p, reference.predict_proba_logistic_regression(x1, x2, w), tolerance=1e-6)

    @grades("predict_proba_logistic_regression", 1, checks="loops")
    def test_no_loop(self):
        """No Python loop over the samples."""
        # The check of loops compares the lines of Python run by the first call and by the last.
        p = predict_proba_logistic_regression(MANY_X1[:5], MANY_X2[:5], W)
        assert_repeatable(p, predict_proba_logistic_regression(MANY_X1[:5], MANY_X2[:5], W))
        predict_proba_logistic_regression(MANY_X1[:205], MANY_X2[:205], W)


class TestLoss:
    """compute_bce_loss(y_N, p_N)"""

    @grades("compute_bce_loss", 1, checks="signature")
    def test_interface(self):
        """Signature and given argument checks."""
        p = np.array([0.75, 0.5, 0.125])
        assert_repeatable(compute_bce_loss(FLOAT_Y, p), compute_bce_loss(FLOAT_Y, p))
        for size in (1, 4):
            with raises_given_error("y_N and p_N must have the same length"):
                compute_bce_loss(FLOAT_Y, np.ones(size))

    @grades("compute_bce_loss", 1, checks=["inputs", "shape"])
    def test_form(self):
        """Types and shapes, with the inputs left unchanged."""
        p = np.array([0.0, 0.5, 1.0])  # a clip in place shows at the ends
        loss = compute_bce_loss(FLOAT_Y, p)
        assert_repeatable(loss, compute_bce_loss(FLOAT_Y, p))
        assert_form(loss, "float")
        assert_form(compute_bce_loss(np.array([1.0]), np.array([0.75])), "float")

    @grades("compute_bce_loss", 4)
    def test_loss(self):
        """Values."""
        loss = compute_bce_loss(Y, np.array([0.8, 0.6, 0.3]))
        compare(loss, -np.log(0.8 * 0.4 * 0.3) / 3, tolerance=LOSS_TOLERANCE)

        p = np.linspace(0.02, 0.97, 300)
        loss = compute_bce_loss(MANY_Y, p)
        compare(loss, reference.compute_bce_loss(MANY_Y, p), tolerance=LOSS_TOLERANCE)

        # That tolerance would let rounding through.
        loss = numbers(compute_bce_loss(Y, np.full(3, 0.4)))
        nearby = numbers(compute_bce_loss(Y, np.full(3, 0.4 + 1e-7)))
        if nearby == loss:
            fail("the loss is rounded", "every digit", nearby)

    @grades("compute_bce_loss", 2)
    def test_guard(self):
        """An epsilon guards the logarithm at both ends."""
        # Certain and wrong costs -log(eps). This admits any eps from 1e-5 to the smallest float.
        for y, p, low, high, want in [
            (1, 0.0, 11, 750, "-log(eps)"),
            (0, 1.0, 11, 750, "-log(eps)"),
            (1, 1.0, -1e-4, 1e-4, "about 0"),
            (0, 0.0, -1e-4, 1e-4, "about 0"),
        ]:
            loss = numbers(compute_bce_loss(np.array([y]), np.array([p])))
            if not np.isfinite(loss) or loss >= 1e300:
                advice = "keep both p and 1 - p above a small epsilon"
                fail(f"log(0) is not guarded at p = {p:g}: {advice}", want, loss)
            if not low <= loss <= high:
                self.test_loss()  # a mistake in the formula comes first
                compute_bce_loss(np.array([y]), np.array([p]))  # feedback quotes the latest call
                fail("the guard distorts the loss: use an epsilon such as 1e-12", want, loss)


class TestGradient:
    """compute_bce_gradient(x1_N, x2_N, y_N, w_D)"""

    @grades("compute_bce_gradient", 1, checks="signature")
    def test_interface(self):
        """Signature and given argument checks."""
        gradient = compute_bce_gradient(X2, X1, FLOAT_Y, W)
        assert_repeatable(gradient, compute_bce_gradient(X2, X1, FLOAT_Y, W))
        for size in (3, 5):
            with raises_given_error("w_D must have length 4"):
                compute_bce_gradient(X1, X2, FLOAT_Y, np.ones(size))
        for size in (1, 4):
            with raises_given_error("x1_N, x2_N, and y_N must have the same length"):
                compute_bce_gradient(X1, np.ones(size), FLOAT_Y, W)
            with raises_given_error("x1_N, x2_N, and y_N must have the same length"):
                compute_bce_gradient(X1, X2, np.ones(size), W)

    @grades("compute_bce_gradient", 1, checks=["inputs", "shape"])
    def test_form(self):
        """Types and shapes, with the inputs left unchanged."""
        gradient = compute_bce_gradient(X1, X2, FLOAT_Y, -W)
        assert_repeatable(gradient, compute_bce_gradient(X1, X2, FLOAT_Y, -W))
        assert_form(gradient, "float array of shape (4,)")
        gradient = compute_bce_gradient(X1[:1], X2[:1], FLOAT_Y[:1], W)
        assert_form(gradient, "float array of shape (4,)")

    @grades("compute_bce_gradient", 5)
    def test_first_three_derivatives(self):
        """Derivatives for b, w1 and w2."""
        for x1, x2, y, w in [
            (X1, X2, Y, W),
            (MANY_X1, MANY_X2, MANY_Y, MANY_W),
            (X1, X2, Y, np.array([-40.0, 0, 0, 0])),  # a confidently wrong sample still pulls
        ]:
            gradient = compute_bce_gradient(x1, x2, y, w)
            want = reference.compute_bce_gradient(x1, x2, y, w)
            compare(gradient, want, tolerance=TOLERANCE, only=slice(3))

    @grades("compute_bce_gradient", 3)
    def test_interaction_derivative(self):
        """Derivative for w3."""
        for x1, x2, y, w in [(X1, X2, Y, W), (MANY_X1, MANY_X2, MANY_Y, MANY_W)]:
            gradient = compute_bce_gradient(x1, x2, y, w)
            want = reference.compute_bce_gradient(x1, x2, y, w)
            compare(gradient, want, tolerance=TOLERANCE, only=3)


class TestFit:
    """fit_logistic_regression_gd(x1_N, x2_N, y_N, lr, num_epochs)"""

    # A few epochs pin a loop down.
    RUNS = (
        (X1, X2, Y, 0.2, 3),
        (X1, X2, Y, 0.5, 1),
        (X1, X2, np.array([0, 0, 0]), 0.05, 2),
        (MANY_X1, MANY_X2, MANY_Y, 1.5, 12),
    )
    TINY_STEPS = (np.array([1.0, 2.0]), np.array([0.5, -1.0]), np.array([1, 0]), 1e-9, 105)
    OVERSHOOTING = (4 * X1, 4 * X2, Y, 0.05, 4)

    # The right (weights, losses) are worked out once, and not again for each student.
    ANSWERS = tuple(reference.fit_logistic_regression_gd(*run) for run in RUNS)
    W_AFTER_TINY_STEPS = reference.fit_logistic_regression_gd(*TINY_STEPS)[0]
    W_AFTER_OVERSHOOTING = reference.fit_logistic_regression_gd(*OVERSHOOTING)[0]

    WRONG_WEIGHTS = "the weights are not those of num_epochs steps w = w - lr * gradient, from zero"
    WRONG_LOSSES = "the losses are not those of the weights before each update, starting from zero"

    @grades("fit_logistic_regression_gd", 1, checks="signature")
    def test_interface(self):
        """Signature and given argument checks."""
        fit_logistic_regression_gd(X2, X1, FLOAT_Y, 0.02, 2)  # a stub stops here
        for num_epochs in (0, -2, 0.5):
            with raises_given_error("num_epochs must be at least 1"):
                fit_logistic_regression_gd(X1, X2, FLOAT_Y, 0.05, num_epochs)
        for size in (1, 4):
            with raises_given_error("x1_N, x2_N, and y_N must have the same length"):
                fit_logistic_regression_gd(X1, np.ones(size), FLOAT_Y, 0.05, 2)
            with raises_given_error("x1_N, x2_N, and y_N must have the same length"):
                fit_logistic_regression_gd(X1, X2, np.ones(size), 0.05, 2)
        with raises_nothing("the given line num_epochs = int(num_epochs) is missing"):
            fit_logistic_regression_gd(X1, X2, FLOAT_Y, 0.05, 2.0)

    @grades("fit_logistic_regression_gd", 1, checks=["inputs", "shape"])
    def test_form(self):
        """Types and shapes, with the inputs left unchanged."""
        for n in (3, 1):
            result = fit_logistic_regression_gd(X1[:n], X2[:n], FLOAT_Y[:n], 0.05, 2)
            w, losses = read_fit(result, 2)
            assert_form(w, "float array of shape (4,)", "w_D")
            assert_form(losses, "float array of shape (2,)", "losses_L")

    @grades("fit_logistic_regression_gd", 6)
    def test_weights(self):
        """Weights, for several rates and epoch counts."""
        for (x1, x2, y, lr, num_epochs), (want, _) in zip(self.RUNS, self.ANSWERS):
            w, _ = read_fit(fit_logistic_regression_gd(x1, x2, y, lr, num_epochs), num_epochs)
            compare(numbers(w, 4), want, self.WRONG_WEIGHTS, tolerance=TOLERANCE, name="w_D")

        w, _ = read_fit(fit_logistic_regression_gd(*self.OVERSHOOTING), 4)
        want = self.W_AFTER_OVERSHOOTING
        compare(numbers(w, 4), want, self.WRONG_WEIGHTS, tolerance=TOLERANCE, name="w_D")

    @grades("fit_logistic_regression_gd", 3)
    def test_loss_history(self):
        """Each loss is recorded before its update."""
        for (x1, x2, y, lr, num_epochs), (_, want) in zip(self.RUNS, self.ANSWERS):
            _, losses = read_fit(fit_logistic_regression_gd(x1, x2, y, lr, num_epochs), num_epochs)
            assert_one_loss_an_epoch(losses, num_epochs)
            compare(losses, want, self.WRONG_LOSSES, tolerance=LOSS_TOLERANCE, name="losses_L")

        # That tolerance would let rounding through.
        _, losses = read_fit(fit_logistic_regression_gd(X1, X2, Y, 1e-9, 2), 2)
        if length(losses) == 2 and np.ptp(numbers(losses, 2)) == 0:
            fail("the losses are rounded", "losses that fall by about 1e-9", losses)

    @grades("fit_logistic_regression_gd", 1)
    def test_no_early_stop(self):
        """Every epoch is run."""
        # Tiny steps tempt a stopping rule.
        w, _ = read_fit(fit_logistic_regression_gd(*self.TINY_STEPS), 105)
        want = self.W_AFTER_TINY_STEPS
        compare(numbers(w, 4), want, self.WRONG_WEIGHTS, tolerance=TOLERANCE, name="w_D")

        for y, lr in [
            (np.array([0, 1]), 0.1),  # the gradient is zero from the start
            (np.array([1, 1]), 16.0),  # the loss is almost zero after one step
        ]:
            _, losses = read_fit(fit_logistic_regression_gd(np.ones(2), np.ones(2), y, lr, 6), 6)
            assert_one_loss_an_epoch(losses, 6)
