"""Classify seeds by their nearest neighbours. The measurements in seeds.csv are made up."""

import numpy as np


def load_seeds(path="seeds.csv"):
    """Return the features (N, 2) and the integer labels (N,) in a CSV file with a header."""
    # BEGIN SOLUTION
    # 1. Read the table. Its last column is the label.
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    return table[:, :-1], table[:, -1].astype(int)
    # END SOLUTION


def split(X, y, rng, *, test_share=0.25):
    """Return {"train": (X, y), "test": (X, y)}, in the order of rng.permutation(N).

    The first int(N * test_share) rows of that order are the test set.
    """
    # BEGIN SOLUTION
    # 1. Shuffle the row numbers.
    order = rng.permutation(len(X))
    # 2. Cut them in two.
    n_test = int(len(X) * test_share)
    test, train = order[:n_test], order[n_test:]
    return {"train": (X[train], y[train]), "test": (X[test], y[test])}
    # END SOLUTION


def bootstrap(X, y):
    """Return N rows of X and their labels, drawn with replacement using np.random."""
    # BEGIN SOLUTION
    rows = np.random.randint(len(X), size=len(X))
    return X[rows], y[rows]
    # END SOLUTION


def euclidean(A, B):
    """Return the distance from each row of A (M, F) to each row of B (N, F). Use no loop."""
    # BEGIN SOLUTION
    gaps = A[:, None, :] - B[None, :, :]
    return np.sqrt(np.sum(gaps**2, axis=2))
    # END SOLUTION


def kernel_weights(distances, width=1.0):
    """Return exp(-d**2 / (2 * width**2)) for each distance d, however small that is."""
    # BEGIN SOLUTION
    return np.exp(-(distances**2) / (2 * width**2))
    # END SOLUTION


def predict(X_train, y_train, X_query, k=3, distance=euclidean):
    """Return the commonest label among each query's k nearest rows, the lowest in a tie."""
    if not 1 <= k <= len(X_train):
        raise ValueError("k must be between 1 and the number of training rows")
    # BEGIN SOLUTION
    # 1. Find the k nearest rows by distance(X_query, X_train).
    nearest = np.argsort(distance(X_query, X_train), axis=1)[:, :k]
    # 2. Let them vote.
    return np.array([np.bincount(votes).argmax() for votes in y_train[nearest]])
    # END SOLUTION
