"""Least squares with a penalty on the weights."""

import numpy as np
from scipy import linalg


# BEGIN GIVEN
class NotFittedError(RuntimeError):
    """The model was used before fit."""


# END GIVEN


class Ridge:
    """Minimise |y - X @ coef_ - intercept_|^2 + alpha * |coef_|^2."""

    def __init__(self, alpha=1.0):
        """Keep alpha as self.alpha. Raise ValueError if it is negative."""
        # BEGIN SOLUTION
        if alpha < 0:
            raise ValueError("alpha must not be negative")
        self.alpha = alpha
        # END SOLUTION

    def fit(self, X, y):
        """Set coef_ (F,) and intercept_ from X (N, F) and y (N,), and return self."""
        # BEGIN SOLUTION
        # 1. Centre X and y, so that the intercept is not penalised.
        x_mean, y_mean = X.mean(axis=0), y.mean()
        centred = X - x_mean
        # 2. Solve the normal equations.
        gram = centred.T @ centred + self.alpha * np.eye(X.shape[1])
        self.coef_ = linalg.solve(gram, centred.T @ (y - y_mean))
        # 3. Recover the intercept.
        self.intercept_ = y_mean - x_mean @ self.coef_
        return self
        # END SOLUTION

    def predict(self, X):
        """Return a prediction for each row of X. Before fit, raise NotFittedError."""
        # BEGIN SOLUTION
        if not hasattr(self, "coef_"):
            raise NotFittedError("call fit first")
        return X @ self.coef_ + self.intercept_
        # END SOLUTION
