"""Problem 2 in matrix form: the source of expected values, stand-ins and named mistakes."""

import numpy as np


def generate_interaction_synthetic_classification_data(n, noise_std=0.5, threshold=5.0, seed=42):
    n = int(n)
    if n < 1:
        raise ValueError("n must be at least 1")
    rng = np.random.default_rng(seed)
    x1, x2 = rng.uniform(0, 2, (2, n))
    noise = rng.normal(0, noise_std, n)
    X = np.array([np.ones(n), x1, x2, x1 * x2]).T
    s = X @ [1, 2, 3, 4] + noise
    return x1, x2, np.where(s >= threshold, 1, 0)


def sigmoid(z_N):
    z = np.asarray(z_N, float)
    return np.exp(-np.logaddexp(0, -z))


def predict_proba_logistic_regression(x1_N, x2_N, w_D):
    if len(x1_N) != len(x2_N):
        raise ValueError("x1_N and x2_N must have the same length")
    if len(w_D) != 4:
        raise ValueError("w_D must have length 4")
    x1, x2 = np.asarray([x1_N, x2_N], float)
    X = np.array([np.ones(len(x1)), x1, x2, x1 * x2]).T
    return sigmoid(X @ w_D)


def compute_bce_loss(y_N, p_N):
    if len(y_N) != len(p_N):
        raise ValueError("y_N and p_N must have the same length")
    y, p = np.asarray([y_N, p_N], float)
    log_p, log_q = np.log(np.maximum([p, 1 - p], 1e-15))
    return -np.mean(y * log_p + (1 - y) * log_q)


def compute_bce_gradient(x1_N, x2_N, y_N, w_D):
    if not len(x1_N) == len(x2_N) == len(y_N):
        raise ValueError("x1_N, x2_N, and y_N must have the same length")
    if len(w_D) != 4:
        raise ValueError("w_D must have length 4")
    p = predict_proba_logistic_regression(x1_N, x2_N, w_D)
    x1, x2 = np.asarray([x1_N, x2_N], float)
    X = np.array([np.ones(len(x1)), x1, x2, x1 * x2]).T
    e = p - y_N
    return e @ X / len(X)


def fit_logistic_regression_gd(x1_N, x2_N, y_N, lr=0.5, num_epochs=1000):
    if not len(x1_N) == len(x2_N) == len(y_N):
        raise ValueError("x1_N, x2_N, and y_N must have the same length")
    num_epochs = int(num_epochs)
    if num_epochs < 1:
        raise ValueError("num_epochs must be at least 1")
    path = [np.zeros(4)]
    for _ in range(num_epochs):
        path.append(path[-1] - lr * compute_bce_gradient(x1_N, x2_N, y_N, path[-1]))
    outputs = [predict_proba_logistic_regression(x1_N, x2_N, w) for w in path[:-1]]
    return path[-1], np.array([compute_bce_loss(y_N, output) for output in outputs])
