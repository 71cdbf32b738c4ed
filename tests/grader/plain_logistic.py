"""Problem 2 as a student might write it. corpus.py makes its variants by editing this text."""

import numpy as np


def generate_interaction_synthetic_classification_data(n, noise_std=0.5, threshold=5.0, seed=42):
    n = int(n)
    if n < 1:
        raise ValueError("n must be at least 1")
    rng = np.random.default_rng(seed)
    x1_N = rng.uniform(0, 2, n)
    x2_N = rng.uniform(0, 2, n)
    noise = rng.normal(0, noise_std, n)
    s = 1 + 2 * x1_N + 3 * x2_N + 4 * x1_N * x2_N + noise
    y_N = (s >= threshold).astype(int)
    return x1_N, x2_N, y_N


def sigmoid(z_N):
    return 1 / (1 + np.exp(-z_N))


def predict_proba_logistic_regression(x1_N, x2_N, w_D):
    if len(x1_N) != len(x2_N):
        raise ValueError("x1_N and x2_N must have the same length")
    if len(w_D) != 4:
        raise ValueError("w_D must have length 4")
    b, w1, w2, w3 = w_D
    return sigmoid(b + w1 * x1_N + w2 * x2_N + w3 * x1_N * x2_N)


def compute_bce_loss(y_N, p_N):
    if len(y_N) != len(p_N):
        raise ValueError("y_N and p_N must have the same length")
    eps = 1e-12
    p = np.clip(p_N, eps, 1 - eps)
    return -np.mean(y_N * np.log(p) + (1 - y_N) * np.log(1 - p))


def compute_bce_gradient(x1_N, x2_N, y_N, w_D):
    if len(x1_N) != len(x2_N) or len(x1_N) != len(y_N):
        raise ValueError("x1_N, x2_N, and y_N must have the same length")
    if len(w_D) != 4:
        raise ValueError("w_D must have length 4")
    r = predict_proba_logistic_regression(x1_N, x2_N, w_D) - y_N
    db = np.mean(r)
    d1 = np.mean(r * x1_N)
    d2 = np.mean(r * x2_N)
    d3 = np.mean(r * x1_N * x2_N)
    return np.array([db, d1, d2, d3])


def fit_logistic_regression_gd(x1_N, x2_N, y_N, lr=0.5, num_epochs=1000):
    if len(x1_N) != len(x2_N) or len(x1_N) != len(y_N):
        raise ValueError("x1_N, x2_N, and y_N must have the same length")
    num_epochs = int(num_epochs)
    if num_epochs < 1:
        raise ValueError("num_epochs must be at least 1")
    w = np.zeros(4)
    losses = []
    for _ in range(num_epochs):
        out = predict_proba_logistic_regression(x1_N, x2_N, w)
        losses.append(compute_bce_loss(y_N, out))
        grad = compute_bce_gradient(x1_N, x2_N, y_N, w)
        w = w - lr * grad
    return w, np.array(losses)
