"""Logistic regression from scratch, by gradient descent.

The update is the handout's, theta <- theta - lr * [1 X].T @ (p - y) / n, rearranged so that
an epoch costs one exp a row. Let a be a row of [1 X], negated if its label is below 1/2.
Then v = a @ theta is its margin, and w = min(y, 1 - y) is 0 for a label of 0 or 1. With
d = 1 + exp(v), the row's share of

    the gradient is   (w - 1/d) * a
    the loss is       log(d) - (1 - w)*v  =  softplus(-v) + w*v

The first form of the loss reuses d. The second is slower, but never cancels or overflows.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._checks import Array
from ._descent import check_descent, row_blocks
from .objectives import softplus

_TAPE_CELLS = 32_000  # with few rows, the losses of many epochs are worked out in one go
_GROUP = 8  # values of d that are multiplied together to share one logarithm


def logistic_gd(
    X: ArrayLike, y: ArrayLike, lr: float = 0.5, num_epochs: int = 1000
) -> tuple[Array, Array]:
    """Start from zero and take num_epochs full-batch steps down the mean cross-entropy.

    Labels lie in [0, 1]. Returns (theta, losses): the weights after the last step, the
    intercept first, and the loss as it stood before each step. If the loss ends above
    where it began there is a RuntimeWarning; overflow raises ValueError.
    """
    X, y = _checks.samples(X, y)
    _checks.unit_interval(y, "y")
    lr, num_epochs = _checks.non_negative(lr, "lr"), _checks.count(num_epochs, "num_epochs")
    theta, losses = np.zeros(X.shape[1] + 1), np.full(num_epochs, np.inf)
    with np.errstate(all="ignore"):  # check_descent reports overflow in plainer words
        batch = min(max(1, _TAPE_CELLS // max(X.shape)), num_epochs)
        rows = _SignedRows(X, y, batch)
        for start in range(0, num_epochs, batch):
            thetas = rows.descend(theta, lr, min(batch, num_epochs - start))
            theta, losses[start : start + batch] = thetas[-1], rows.losses(thetas[:-1])
            if not np.isfinite(losses[start]):
                break
    check_descent(theta, losses, lr)
    return theta.copy(), losses


class _SignedRows:
    """The rows a, in transposed blocks, and a tape of d for the latest batch of epochs."""

    def __init__(self, X: Array, y: Array, batch: int) -> None:
        self.n, width = len(y), X.shape[1] + 1
        self.sum_a, self.sum_wa = np.zeros((2, width))
        self.tape = _aligned(batch, self.n + -self.n % _GROUP)
        self.tape[:, self.n :] = 1  # padding, whose logarithm is 0
        slices = row_blocks(X)
        scratch = _aligned(1, slices[0].stop)[0]
        self.blocks = []
        for rows in slices:
            block = _aligned(width, rows.stop - rows.start)
            np.copysign(1, y[rows] - 0.5, out=block[0])
            block[1:] = X[rows].T
            block[1:] *= block[0]
            self.sum_a += block.sum(axis=1)
            self.sum_wa += block @ np.minimum(y[rows], 1 - y[rows])
            self.blocks.append((block, scratch[: block.shape[1]], list(self.tape[:, rows])))

    def descend(self, theta: Array, lr: float, epochs: int) -> Array:
        """Return theta and the iterates after it, one a row, leaving each epoch's d on the tape."""
        one, rate, pull = np.array(1.0), np.array(lr / self.n), lr / self.n * self.sum_wa
        thetas = [theta]
        for epoch in range(epochs):
            following = theta - pull
            for block, v, tape in self.blocks:
                d = tape[epoch]
                np.add(np.exp(theta.dot(block, v), v), one, d)
                following += block.dot(np.divide(rate, d, v))
            thetas.append(theta := following)
            self.blocks.reverse()  # begin the next epoch on what is still in the cache
        return np.array(thetas)

    def losses(self, thetas: Array) -> Array:
        """Return the loss at each of the thetas whose d are on the tape."""
        products = self.tape[: len(thetas)].reshape(len(thetas), _GROUP, -1).prod(axis=1)
        logs = np.log(products, out=products).sum(axis=1)
        slope = self.sum_a - self.sum_wa
        totals = logs - thetas @ slope
        # Take the slow form where the quick one overflowed or lost over four digits.
        unsure = ~(totals > 1e-4 * (logs + np.abs(thetas) @ np.abs(slope)))
        if unsure.any():
            thetas = thetas[unsure]
            totals[unsure] = thetas @ self.sum_wa + sum(
                softplus(-thetas @ block).sum(axis=1) for block, _, _ in self.blocks
            )
        return totals / self.n


def _aligned(height: int, width: int) -> Array:
    """Return an empty matrix that starts on a cache line, which speeds up vector loads."""
    memory = np.empty(height * width + 7)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + height * width].reshape(height, width)
