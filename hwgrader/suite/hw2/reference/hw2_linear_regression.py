"""Problem 1 in matrix form: the source of expected values, stand-ins and named mistakes."""

import numpy as np


def generate_interaction_synthetic_data(n, noise_std=0.5, seed=42):
    n = int(n)
    if n < 1:
        raise ValueError("n must be at least 1")
    rng = np.random.default_rng(seed)
    x1, x2 = rng.uniform(0, 2, (2, n))
    noise = rng.normal(0, noise_std, n)
    X = np.array([np.ones(n), x1, x2, x1 * x2]).T
    y = X @ [1, 2, 3, 4] + noise
    return x1, x2, y


def predict_interaction_linear_regression(x1_N, x2_N, w_D):
    if len(x1_N) != len(x2_N):
        raise ValueError("x1_N and x2_N must have the same length")
    if len(w_D) != 4:
        raise ValueError("w_D must have length 4")
    x1, x2 = np.asarray([x1_N, x2_N], float)
    X = np.array([np.ones(len(x1)), x1, x2, x1 * x2]).T
    return X @ w_D


def compute_mse_loss(y_N, yhat_N):
    if len(y_N) != len(yhat_N):
        raise ValueError("y_N and yhat_N must have the same length")
    r = np.subtract(yhat_N, y_N)
    return r @ r / len(r)


def compute_mse_gradient(x1_N, x2_N, y_N, w_D):
    if not len(x1_N) == len(x2_N) == len(y_N):
        raise ValueError("x1_N, x2_N, and y_N must have the same length")
    if len(w_D) != 4:
        raise ValueError("w_D must have length 4")
    r = predict_interaction_linear_regression(x1_N, x2_N, w_D) - y_N
    x1, x2 = np.asarray([x1_N, x2_N], float)
    X = np.array([np.ones(len(x1)), x1, x2, x1 * x2]).T
    return 2 * r @ X / len(X)


def fit_linear_regression_gd(x1_N, x2_N, y_N, lr=0.1, num_epochs=1000):
    if not len(x1_N) == len(x2_N) == len(y_N):
        raise ValueError("x1_N, x2_N, and y_N must have the same length")
    num_epochs = int(num_epochs)
    if num_epochs < 1:
        raise ValueError("num_epochs must be at least 1")
    path = [np.zeros(4)]
    for _ in range(num_epochs):
        path.append(path[-1] - lr * compute_mse_gradient(x1_N, x2_N, y_N, path[-1]))
    outputs = [predict_interaction_linear_regression(x1_N, x2_N, w) for w in path[:-1]]
    return path[-1], np.array([compute_mse_loss(y_N, output) for output in outputs])
