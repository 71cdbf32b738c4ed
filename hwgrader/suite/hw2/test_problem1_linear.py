"""Problem 1, linear regression: 50 points, in a class for each function.

The functions imported from hw2_linear_regression are the student's. Expected values are worked
out by hand, or come from `reference`. A test's docstring is its title in the feedback. Arguments
go by position, so that a renamed parameter costs only the signature's point.
"""

import numpy as np
import samples
from reference import hw2_linear_regression as reference
from results import (
    assert_form,
    assert_one_loss_an_epoch,
    assert_repeatable,
    raises_given_error,
    raises_nothing,
    read_data,
    read_fit,
    unpack,
)

from hw2_linear_regression import (
    compute_mse_gradient,
    compute_mse_loss,
    fit_linear_regression_gd,
    generate_interaction_synthetic_data,
    predict_interaction_linear_regression,
)
from hwgrader import compare, fail, grades, numbers

TOLERANCE = 1e-9

# Small enough to follow by hand, with no symmetry for a mistake to hide behind.
X1 = np.array([1.0, 2.0, 3.0])
X2 = np.array([2.0, 0.5, -2.0])
Y = np.array([4.0, -3.0, 7.0])
W = np.array([0.5, -1.0, 2.0, 3.0])

rng = np.random.default_rng(1)
MANY_X1, MANY_X2, MANY_Y = rng.normal(1, 2, 300), rng.uniform(-3, 1, 300), rng.normal(5, 40, 300)
MANY_W = rng.normal(0, 3, 4)

SEED = 11


class TestGenerateData:
    """generate_interaction_synthetic_data(n, noise_std, seed)"""

    @grades("generate_interaction_synthetic_data", 1, checks="signature")
    def test_interface(self):
        """Signature and given argument checks."""
        generate_interaction_synthetic_data(40, 2.0, SEED)  # a stub stops here
        for n in (0, -2, 0.5):
            with raises_given_error("n must be at least 1"):
                generate_interaction_synthetic_data(n, 0.5, SEED)
        with raises_nothing("the given line n = int(n) is missing"):
            generate_interaction_synthetic_data(2.0, 0.5, SEED)

    @grades("generate_interaction_synthetic_data", 1, checks=["inputs", "shape"])
    def test_form(self):
        """Types and shapes, with the inputs left unchanged."""
        for n in (3, 1):
            result = generate_interaction_synthetic_data(n, 0.5, SEED)
            x1, x2, y = unpack(result, "x1_N", "x2_N", "y_N")
            assert_form(x1, f"float array of shape ({n},)", "x1_N")
            assert_form(x2, f"float array of shape ({n},)", "x2_N")
            assert_form(y, f"float array of shape ({n},)", "y_N")

    @grades("generate_interaction_synthetic_data", 2)
    def test_features(self):
        """Features are independent and uniform on [0, 2]."""
        x1, x2, _ = read_data(generate_interaction_synthetic_data(4000, 0.5, SEED), 4000)
        samples.assert_uniform_from_0_to_2(x1, "x1")
        samples.assert_uniform_from_0_to_2(x2, "x2")
        if not samples.are_independent(x1 / 2, x2 / 2):
            sentence = "x1 and x2 are not independent: draw each afresh from the same generator"
            fail(sentence, "unrelated values", [x1, x2])

    @grades("generate_interaction_synthetic_data", 2)
    def test_targets(self):
        """Targets follow the rule."""
        x1, x2, y = read_data(generate_interaction_synthetic_data(200, 0.0, SEED), 200)
        samples.noiseless_rule(x1, x2, y)  # or noise would be blamed on the rule
        sentence = "without noise, y should follow 1 + 2*x1 + 3*x2 + 4*x1*x2"
        compare(y, 1 + 2 * x1 + 3 * x2 + 4 * x1 * x2, sentence, tolerance=1e-6)

    @grades("generate_interaction_synthetic_data", 2)
    def test_noise(self):
        """Noise is Gaussian, of the given size."""
        # Measure the noise from the student's own rule, so that a wrong rule is charged once.
        x1, x2, y = read_data(generate_interaction_synthetic_data(200, 0.0, SEED), 200)
        rule = samples.noiseless_rule(x1, x2, y)

        for n, noise_std in ((6000, 3.0), (1000, 0.25)):
            x1, x2, y = read_data(generate_interaction_synthetic_data(n, noise_std, SEED), n)
            noise = y - samples.quadratic_terms(x1, x2) @ rule
            if not abs(noise.std() / noise_std - 1) < 6 / np.sqrt(2 * n):
                sentence = "the noise's standard deviation is not noise_std"
                if noise.std() < 1e-4 * noise_std:
                    sentence = "the noise is missing, or one value is shared by all samples"
                got = f"a standard deviation of {noise.std():.2f}"
                fail(sentence, f"a standard deviation of {noise_std:.2f}", got)
            if not abs(noise.mean()) < 6 * noise_std / np.sqrt(n):
                fail("the noise's mean is not 0", "a mean of 0", f"{noise.mean():.2f}")
            quantiles = samples.normal_cdf(noise / noise_std)
            if not samples.is_uniform(quantiles):
                fail("the noise is not Gaussian", "a bell curve", noise)
            for x in (x1, x2):
                ranks = np.argsort(np.argsort(x))
                if not samples.are_independent(quantiles, ranks / n):
                    fail("the noise depends on the features", "the same law everywhere", noise)

    @grades("generate_interaction_synthetic_data", 2)
    def test_seed(self):
        """The seed decides the data."""
        data = {}
        for seed in (0, 1):  # 0 is a seed like any other, though it is false
            data[seed] = read_data(generate_interaction_synthetic_data(200, 8.0, seed), 200)
            again = read_data(generate_interaction_synthetic_data(200, 8.0, seed), 200)
            if not np.array_equal(data[seed], again):
                advice = "every draw must come from the given seed"
                fail(f"equal seeds give different data: {advice}", data[seed], again)
        samples.assert_drawn_afresh(data[1], data[0])

        # Nor may 0 fall back on the default.
        data[42] = read_data(generate_interaction_synthetic_data(200, 8.0, 42), 200)
        samples.assert_drawn_afresh(data[42], data[0])


class TestPredict:
    """predict_interaction_linear_regression(x1_N, x2_N, w_D)"""

    @grades("predict_interaction_linear_regression", 1, checks="signature")
    def test_interface(self):
        """Signature and given argument checks."""
        yhat = predict_interaction_linear_regression(X2, X1, W)
        assert_repeatable(yhat, predict_interaction_linear_regression(X2, X1, W))
        for size in (3, 5):
            with raises_given_error("w_D must have length 4"):
                predict_interaction_linear_regression(X1, X2, np.ones(size))
        for size in (1, 4):  # a single value would broadcast in silence
            with raises_given_error("x1_N and x2_N must have the same length"):
                predict_interaction_linear_regression(X1, np.ones(size), W)

    @grades("predict_interaction_linear_regression", 1, checks=["inputs", "shape"])
    def test_form(self):
        """Types and shapes, with the inputs left unchanged."""
        yhat = predict_interaction_linear_regression(X1, X2, -W)
        assert_repeatable(yhat, predict_interaction_linear_regression(X1, X2, -W))
        assert_form(yhat, "float array of shape (3,)")
        yhat = predict_interaction_linear_regression(X1[:1], X2[:1], W)
        assert_form(yhat, "float array of shape (1,)")

    @grades("predict_interaction_linear_regression", 2)
    def test_additive_predictions(self):
        """Predictions with w3 = 0."""
        yhat = predict_interaction_linear_regression(X1, X2, np.array([0.5, -1.0, 2.0, 0.0]))
        compare(yhat, [3.5, -0.5, -6.5], tolerance=TOLERANCE)

    @grades("predict_interaction_linear_regression", 3)
    def test_predictions(self):
        """Predictions with the interaction."""
        yhat = predict_interaction_linear_regression(X1, X2, W)
        compare(yhat, [9.5, 2.5, -24.5], tolerance=TOLERANCE)

        yhat = predict_interaction_linear_regression(MANY_X1, MANY_X2, MANY_W)
        want = reference.predict_interaction_linear_regression(MANY_X1, MANY_X2, MANY_W)
        compare(yhat, want, tolerance=TOLERANCE)

    @grades("predict_interaction_linear_regression", 1, checks="loops")
    def test_no_loop(self):
        """No Python loop over the samples."""
        # The check of loops compares the lines of Python run by the first call and by the last.
        yhat = predict_interaction_linear_regression(MANY_X1[:5], MANY_X2[:5], W)
        assert_repeatable(yhat, predict_interaction_linear_regression(MANY_X1[:5], MANY_X2[:5], W))
        predict_interaction_linear_regression(MANY_X1[:205], MANY_X2[:205], W)


class TestLoss:
    """compute_mse_loss(y_N, yhat_N)"""

    @grades("compute_mse_loss", 1, checks="signature")
    def test_interface(self):
        """Signature and given argument checks."""
        assert_repeatable(compute_mse_loss(Y, X1), compute_mse_loss(Y, X1))
        for size in (1, 4):
            with raises_given_error("y_N and yhat_N must have the same length"):
                compute_mse_loss(Y, np.ones(size))

    @grades("compute_mse_loss", 1, checks=["inputs", "shape"])
    def test_form(self):
        """Types and shapes, with the inputs left unchanged."""
        loss = compute_mse_loss(Y, X2)
        assert_repeatable(loss, compute_mse_loss(Y, X2))
        assert_form(loss, "float")
        assert_form(compute_mse_loss(Y[:1], X2[:1]), "float")

    @grades("compute_mse_loss", 5)
    def test_loss(self):
        """Values."""
        loss = compute_mse_loss(Y, np.array([5.0, -5.0, 13.0]))
        compare(loss, (1 + 4 + 36) / 3, tolerance=TOLERANCE)

        compare(compute_mse_loss(Y, Y), 0, tolerance=TOLERANCE)

        loss = compute_mse_loss(MANY_Y, MANY_X1)
        compare(loss, reference.compute_mse_loss(MANY_Y, MANY_X1), tolerance=TOLERANCE)


class TestGradient:
    """compute_mse_gradient(x1_N, x2_N, y_N, w_D)"""

    @grades("compute_mse_gradient", 1, checks="signature")
    def test_interface(self):
        """Signature and given argument checks."""
        assert_repeatable(compute_mse_gradient(X2, X1, Y, W), compute_mse_gradient(X2, X1, Y, W))
        for size in (3, 5):
            with raises_given_error("w_D must have length 4"):
                compute_mse_gradient(X1, X2, Y, np.ones(size))
        for size in (1, 4):
            with raises_given_error("x1_N, x2_N, and y_N must have the same length"):
                compute_mse_gradient(X1, np.ones(size), Y, W)
            with raises_given_error("x1_N, x2_N, and y_N must have the same length"):
                compute_mse_gradient(X1, X2, np.ones(size), W)

    @grades("compute_mse_gradient", 1, checks=["inputs", "shape"])
    def test_form(self):
        """Types and shapes, with the inputs left unchanged."""
        gradient = compute_mse_gradient(X1, X2, Y, -W)
        assert_repeatable(gradient, compute_mse_gradient(X1, X2, Y, -W))
        assert_form(gradient, "float array of shape (4,)")
        assert_form(compute_mse_gradient(X1[:1], X2[:1], Y[:1], W), "float array of shape (4,)")

    @grades("compute_mse_gradient", 6)
    def test_first_three_derivatives(self):
        """Derivatives for b, w1 and w2."""
        for x1, x2, y, w in [(X1, X2, Y, W), (MANY_X1, MANY_X2, MANY_Y, MANY_W)]:
            gradient = compute_mse_gradient(x1, x2, y, w)
            want = reference.compute_mse_gradient(x1, x2, y, w)
            compare(gradient, want, tolerance=TOLERANCE, only=slice(3))

    @grades("compute_mse_gradient", 4)
    def test_interaction_derivative(self):
        """Derivative for w3."""
        for x1, x2, y, w in [(X1, X2, Y, W), (MANY_X1, MANY_X2, MANY_Y, MANY_W)]:
            gradient = compute_mse_gradient(x1, x2, y, w)
            want = reference.compute_mse_gradient(x1, x2, y, w)
            compare(gradient, want, tolerance=TOLERANCE, only=3)


class TestFit:
    """fit_linear_regression_gd(x1_N, x2_N, y_N, lr, num_epochs)"""

    # A few epochs pin a loop down.
    RUNS = (
        (X1, X2, Y, 0.02, 3),
        (X1, X2, Y, 0.1, 1),
        (X1, X2, Y, 0.3, 4),  # too large a rate: the loss rises, and so it should
        (MANY_X1, MANY_X2, MANY_Y, 0.005, 12),
    )
    TINY_STEPS = (np.array([1.0, 2.0]), np.array([0.5, -1.0]), np.array([1, 0]), 1e-9, 105)

    # The right (weights, losses) are worked out once, and not again for each student.
    ANSWERS = tuple(reference.fit_linear_regression_gd(*run) for run in RUNS)
    W_AFTER_TINY_STEPS = reference.fit_linear_regression_gd(*TINY_STEPS)[0]

    WRONG_WEIGHTS = "the weights are not those of num_epochs steps w = w - lr * gradient, from zero"
    WRONG_LOSSES = "the losses are not those of the weights before each update, starting from zero"

    @grades("fit_linear_regression_gd", 1, checks="signature")
    def test_interface(self):
        """Signature and given argument checks."""
        fit_linear_regression_gd(X2, X1, Y, 0.02, 2)  # a stub stops here
        for num_epochs in (0, -2, 0.5):
            with raises_given_error("num_epochs must be at least 1"):
                fit_linear_regression_gd(X1, X2, Y, 0.02, num_epochs)
        for size in (1, 4):
            with raises_given_error("x1_N, x2_N, and y_N must have the same length"):
                fit_linear_regression_gd(X1, np.ones(size), Y, 0.02, 2)
            with raises_given_error("x1_N, x2_N, and y_N must have the same length"):
                fit_linear_regression_gd(X1, X2, np.ones(size), 0.02, 2)
        with raises_nothing("the given line num_epochs = int(num_epochs) is missing"):
            fit_linear_regression_gd(X1, X2, Y, 0.02, 2.0)

    @grades("fit_linear_regression_gd", 1, checks=["inputs", "shape"])
    def test_form(self):
        """Types and shapes, with the inputs left unchanged."""
        for n in (3, 1):
            w, losses = read_fit(fit_linear_regression_gd(X1[:n], X2[:n], Y[:n], 0.01, 2), 2)
            assert_form(w, "float array of shape (4,)", "w_D")
            assert_form(losses, "float array of shape (2,)", "losses_L")

    @grades("fit_linear_regression_gd", 6)
    def test_weights(self):
        """Weights, for several rates and epoch counts."""
        for (x1, x2, y, lr, num_epochs), (want, _) in zip(self.RUNS, self.ANSWERS):
            w, _ = read_fit(fit_linear_regression_gd(x1, x2, y, lr, num_epochs), num_epochs)
            compare(numbers(w, 4), want, self.WRONG_WEIGHTS, tolerance=TOLERANCE, name="w_D")

    @grades("fit_linear_regression_gd", 4)
    def test_loss_history(self):
        """Each loss is recorded before its update."""
        for (x1, x2, y, lr, num_epochs), (_, want) in zip(self.RUNS, self.ANSWERS):
            _, losses = read_fit(fit_linear_regression_gd(x1, x2, y, lr, num_epochs), num_epochs)
            assert_one_loss_an_epoch(losses, num_epochs)
            compare(losses, want, self.WRONG_LOSSES, tolerance=TOLERANCE, name="losses_L")

    @grades("fit_linear_regression_gd", 1)
    def test_no_early_stop(self):
        """Every epoch is run."""
        # Tiny steps tempt a stopping rule.
        w, _ = read_fit(fit_linear_regression_gd(*self.TINY_STEPS), 105)
        want = self.W_AFTER_TINY_STEPS
        compare(numbers(w, 4), want, self.WRONG_WEIGHTS, tolerance=TOLERANCE, name="w_D")

        # The gradient and the loss are zero from the start.
        result = fit_linear_regression_gd(np.ones(2), np.ones(2), np.zeros(2), 0.1, 6)
        _, losses = read_fit(result, 6)
        assert_one_loss_an_epoch(losses, 6)
