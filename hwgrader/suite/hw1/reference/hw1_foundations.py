"""HW1 in matrix form: the source of expected values, stand-ins and named mistakes."""

import numpy as np


def linreg_grad_update(w_old, X, y, alpha):
    assert w_old.shape == (3,)
    A = np.column_stack([np.ones(len(X)), X])
    r = A @ w_old - y
    gradient = 2 * r @ A / len(A)
    return w_old - alpha * gradient


def mse_loss(y_hat, y):
    assert y_hat.shape == y.shape, "y-hat predictions and y targets must have the same shape"
    r = y_hat - y
    return r @ r / len(r)


def linreg_grad_descent(X, y, alpha, stopping_threshold=1e-6, max_iters=10000):
    w_old = np.random.randn(3)
    losses, history = [], []
    for _ in range(max_iters):
        losses.append(mse_loss(w_old[0] + X @ w_old[1:], y))
        history.append(w_old)
        w_new = linreg_grad_update(w_old, X, y, alpha)
        if np.linalg.norm(w_new - w_old) < stopping_threshold:
            break
        w_old = w_new
    return w_new, losses, history
