"""Put the columns of a table on one scale."""

import numpy as np


def column_means(X_NF):
    """Return the mean of each column of X_NF, with shape (F,).

    >>> column_means(np.array([[0.0, 1.0], [4.0, 2.0]])).tolist()
    [2.0, 1.5]
    """
    # BEGIN SOLUTION
    # 1. Average over the rows.
    return np.mean(X_NF, axis=0)
    # END SOLUTION


def standardise(X_NF):
    """Return a copy of X_NF in which each column has mean 0 and standard deviation 1.

    >>> standardise(np.array([[0.0, 2.0], [4.0, 1.0]])).tolist()
    [[-1.0, 1.0], [1.0, -1.0]]
    """
    if X_NF.ndim != 2:
        raise ValueError("X_NF must be 2-D")
    # BEGIN SOLUTION
    # 1. Take each column's mean from it, using column_means.
    centred_NF = X_NF - column_means(X_NF)
    # 2. Divide each column by its standard deviation.
    return centred_NF / np.std(X_NF, axis=0)
    # END SOLUTION
