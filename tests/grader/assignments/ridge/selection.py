"""Choose the penalty by cross-validation."""

import numpy as np
from ridge import Ridge


def cross_validate(X, y, alpha, n_folds=5):
    """Return each fold's mean squared error. The folds are runs of rows, as np.array_split cuts."""
    # BEGIN SOLUTION
    errors = []
    # 1. For each fold, fit a Ridge to the other rows, and score it on the fold.
    for held in np.array_split(np.arange(len(y)), n_folds):
        kept = np.setdiff1d(np.arange(len(y)), held)
        model = Ridge(alpha).fit(X[kept], y[kept])
        errors.append(np.mean((model.predict(X[held]) - y[held]) ** 2))
    return np.array(errors)
    # END SOLUTION


def best_alpha(X, y, alphas, n_folds=5):
    """Return the alpha whose folds have the lowest mean error."""
    # BEGIN SOLUTION
    errors = [cross_validate(X, y, alpha, n_folds).mean() for alpha in alphas]
    return alphas[np.argmin(errors)]
    # END SOLUTION
