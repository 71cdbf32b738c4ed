"""The usual mistakes, each as an edit of the reference."""

from hwgrader import Mistake

UPDATE, LOSS, DESCENT = "linreg_grad_update", "mse_loss", "linreg_grad_descent"
SUMMED = "it sums over the samples where it should take their mean"
MSE = "r @ r / len(r)"

MISTAKES = [
    Mistake(UPDATE, "w_old - alpha", "w_old + alpha", "the step goes uphill: check each sign"),
    Mistake(UPDATE, "2 * r", "r", "the factor 2 is lost: the derivative of r**2 is 2*r"),
    Mistake(UPDATE, " / len(A)", "", SUMMED),
    Mistake(UPDATE, "alpha * gradient", "gradient", "the gradient is not multiplied by alpha"),
    Mistake(UPDATE, "w_old - alpha * gradient", "gradient", "it returns the gradient, not weights"),
    Mistake(UPDATE, "A @ w_old", "X @ w_old[1:]", "the predictions leave out the intercept w0"),
    Mistake(UPDATE, "* gradient", "* gradient * [0, 1, 1]", "the intercept w0 is never updated"),
    Mistake(LOSS, MSE, "r @ r", SUMMED),
    Mistake(LOSS, MSE, f"{MSE} / 2", "the loss is halved: this handout's has no factor of 1/2"),
    Mistake(LOSS, MSE, f"np.sqrt({MSE})", "it takes a square root, which makes it the RMSE"),
    Mistake(LOSS, MSE, "np.abs(r).mean()", "it takes absolute values where it should square"),
    Mistake(
        DESCENT, "w_old) <", "w_old) ** 2 <", "it compares the squared distance: take its root"
    ),
    Mistake(
        DESCENT, "w_old) <", "w_old, 1) <", "the distance should be Euclidean, not a plain sum"
    ),
    Mistake(DESCENT, "< stopping", "> stopping", "it stops while the weights are still moving"),
    Mistake(DESCENT, "w_old[0] + X", "X", "the recorded loss leaves out the intercept w0"),
]
