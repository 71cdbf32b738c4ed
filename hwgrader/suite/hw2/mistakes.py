"""The usual mistakes, each as an edit of the reference. The first that fits is named."""

from hwgrader import Mistake

GENERATORS = [
    "generate_interaction_synthetic_data",
    "generate_interaction_synthetic_classification_data",
]
PREDICT, PROBA = "predict_interaction_linear_regression", "predict_proba_logistic_regression"
MSE, BCE = "compute_mse_loss", "compute_bce_loss"
MSE_GRADIENT, BCE_GRADIENT = GRADIENTS = ["compute_mse_gradient", "compute_bce_gradient"]
LINEAR_FIT, LOGISTIC_FIT = FITS = ["fit_linear_regression_gd", "fit_logistic_regression_gd"]

SUMMED = "it sums over the samples where it should take their mean"
SWAPPED = "w1 and w2 are swapped: w1 goes with x1, and w2 with x2"


def of(function, right, *rows):
    """Several things that are written in place of one."""
    return [Mistake(function, right, *row) for row in rows]


MISTAKES = [
    *of(
        [*GENERATORS, PREDICT, PROBA],
        "x1, x2, x1 * x2]",
        ("x1, x2, 0 * x1]", "the interaction term w3*x1*x2 is missing"),
        ("x2, x1, x1 * x2]", SWAPPED),
        ("x1, x2, x1 + x2]", "the interaction adds x1 and x2 where it should multiply them"),
        ("x1, x2, x1 * x1]", "the interaction squares x1 where it should be x1*x2"),
        ("x1, x2, x2 * x2]", "the interaction squares x2 where it should be x1*x2"),
    ),
    Mistake(
        [PREDICT, PROBA], "x1 * x2]", "-x1 * x2]", "the interaction term has the opposite sign"
    ),
    *of([*GENERATORS, PREDICT, PROBA], "np.ones", ("np.zeros", "the intercept b is missing")),
    *of(
        [PREDICT, PROBA],
        "X @ w_D",
        ("X @ [*w_D[:3], 1]", "the interaction term is not multiplied by w3"),
        ("X @ np.roll(w_D, 1)", "the intercept is the first weight, not the last"),
        ("X @ [1, 2, 3, 4]", "it uses the true weights in place of w_D"),
    ),
    *of(
        PROBA,
        "sigmoid(X @ w_D)",
        ("X @ w_D", "it returns the score: the sigmoid is missing"),
        ("1.0 * (X @ w_D >= 0)", "it returns labels where it should return probabilities"),
        ("1 - sigmoid(X @ w_D)", "it returns the probability of class 0, not of class 1"),
        ("sigmoid(sigmoid(X @ w_D))", "the sigmoid is applied twice"),
    ),
    *of(
        "sigmoid",
        "np.exp(-np.logaddexp(0, -z))",
        ("1 / (1 + np.exp(z))", "the exponent has the opposite sign: it should be exp(-z)"),
        ("1 + np.exp(-z)", "it gives 1 + exp(-z): divide 1 by all of that, in brackets"),
        ("1 / (1 - np.exp(-z))", "the denominator should be 1 + exp(-z), not 1 - exp(-z)"),
    ),
    *of(
        MSE,
        "r @ r / len(r)",
        ("r @ r", SUMMED),
        ("r @ r / len(r) / 2", "the loss is halved: this handout's MSE has no factor of 1/2"),
        ("np.sqrt(r @ r / len(r))", "it takes a square root, which makes it the RMSE"),
        ("np.abs(r).mean()", "it takes absolute values where it should square the residuals"),
        (["r.mean()", "-r.mean()"], "the residuals are not squared"),
        ("2 * r.mean()", "the residuals are doubled where they should be squared: r**2, not r*2"),
        ("r.mean() ** 2", "it squares the mean where it should average the squares"),
        ("r @ r / (len(r) - 1)", "it divides by N - 1 where it should divide by N"),
    ),
    *of(
        BCE,
        "-np.mean(y * log_p + (1 - y) * log_q)",
        (  # with y in the logarithms, the loss depends on the student's epsilon
            [f"-np.log(1e-{k}) * np.abs(y - p).mean()" for k in (15, 12, 10, 9, 8, 7)],
            "labels and probabilities are mixed up: the logarithms take p, not y",
        ),
        ("np.mean(y * log_p + (1 - y) * log_q)", "the leading minus sign is missing"),
        ("np.mean(-y * log_p + (1 - y) * log_q)", "the term (1 - y)*log(1 - p) has the wrong sign"),
        ("-np.sum(y * log_p + (1 - y) * log_q)", SUMMED),
        ("-np.mean(y * log_p)", "the term (1 - y)*log(1 - p) is missing"),
        ("-np.mean((1 - y) * log_q)", "the term y*log(p) is missing"),
        ("-np.mean(y * log_q + (1 - y) * log_p)", "the classes are swapped: y goes with log(p)"),
    ),
    *of(
        BCE,
        "np.log(",
        ("np.log2(", "it uses log2 where it should use the natural logarithm"),
        ("np.log10(", "it uses log10 where it should use the natural logarithm"),
    ),
    *of(
        BCE,
        "[p, 1 - p]",
        ("sigmoid([p, -p])", "it applies the sigmoid to values that are already probabilities"),
    ),
    *of(
        GRADIENTS,
        " / len(X)",
        (
            " / -len(X)",
            "the gradient has the opposite sign: the residual is prediction minus target",
        ),
        ("", SUMMED),
        (" / len(X) ** 2", "it divides by N twice: a mean has already done so once"),
    ),
    *of(
        GRADIENTS,
        "[np.ones(len(x1)), x1, x2, x1 * x2]",
        ("[x1**0, x2, x1, x1 * x2]", SWAPPED),
        ("[x1, x2, x1 * x2, x1**0]", "the derivative for b belongs first, not last"),
        ("[0 * x1, x1, x2, x1 * x2]", "the derivative for b is missing"),
    ),
    *of(
        GRADIENTS,
        "x1 * x2]",
        ("0 * x1]", "the interaction term is dropped: the derivative for w3 is missing"),
        ("x1]", "the derivative for w3 lacks x2: it should use x1*x2"),
        ("x2]", "the derivative for w3 lacks x1: it should use x1*x2"),
        ("x1 + x2]", "the derivative for w3 adds x1 and x2 where it should multiply them"),
        ("x1 * x1]", "the derivative for w3 squares x1 where it should use x1*x2"),
        ("x2 * x2]", "the derivative for w3 squares x2 where it should use x1*x2"),
    ),
    *of(
        GRADIENTS,
        "x2_N, w_D)",
        ("x2_N, np.multiply(w_D, [1, 1, 1, 0]))", "its predictions leave out the interaction term"),
    ),
    *of(
        GRADIENTS,
        " @ X / len(X)",
        (
            ".mean() * X.mean(axis=0)",
            "it multiplies two means, where it should average the products",
        ),
    ),
    *of(
        MSE_GRADIENT,
        "2 * r",
        ("r", "the factor 2 is lost: the derivative of r**2 is 2*r"),
        ("4 * r", "the factor 2 is applied twice"),
        (
            "2 * np.full(len(r), np.mean(r**2))",
            "it uses the loss, one number, where it needs each sample's residual",
        ),
        ("2 * r**2", "it uses the squared residual: the derivative of r**2 is 2*r"),
    ),
    *of(
        BCE_GRADIENT,
        "p - y_N",
        ("2 * (p - y_N)", "the factor 2 belongs to the MSE gradient, not to this one"),
        ("(p - y_N) * p * (1 - p)", "the sigmoid's derivative p*(1 - p) should have cancelled"),
        (
            "(p - y_N) / (p * (1 - p))",
            "it stops at dL/dp: the chain rule also needs the sigmoid's derivative",
        ),
        ("X @ w_D - y_N", "the error uses the score where it should use the probability"),
        ("(p >= 0.5) - y_N", "the error uses predicted labels where it should use probabilities"),
    ),
    *of(
        FITS,
        "path[-1] - lr *",
        ("path[-1] + lr *", "the update has the opposite sign: subtract lr times the gradient"),
        ("path[-1] - 0 *", "the weights never move from zero"),
        ("path[-1] -", "the gradient is not multiplied by lr"),
        ("path[-1] - lr / len(y_N) *", "the step is divided by N, as the gradient already is"),
        ("path[-1] - 2 * lr *", "the step is twice what it should be"),
        ("path[-1] - lr / 2 *", "the step is half what it should be"),
        ("-lr *", "the update replaces the weights, where it should be taken from them"),
    ),
    Mistake(LINEAR_FIT, "- lr *", "- 0.1 *", "the lr argument is ignored"),
    Mistake(LOGISTIC_FIT, "- lr *", "- 0.5 *", "the lr argument is ignored"),
    Mistake(FITS, "np.zeros(4)", "np.ones(4)", "the weights should start from zero"),
    Mistake(FITS, "y_N, path[-1])", "y_N, path[0])", "the gradient is computed only at the start"),
    *of(
        FITS,
        "range(num_epochs)",
        ("range(num_epochs - 1)", "the weights are one update short"),
        ("range(num_epochs + 1)", "the weights have had one update too many"),
    ),
    *of(
        FITS,
        "path[:-1]]\n    return path[-1]",
        ("path[1:]]\n    return path[-1]", "the loss is taken after the update, not before it"),
        (
            "path[:1] * num_epochs]\n    return path[-1]",
            "the first loss is recorded in every epoch",
        ),
        (
            "path[:1] * num_epochs]\n    return path[1]",
            "the weights have had only their first update",
        ),
    ),
]
