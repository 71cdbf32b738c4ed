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

import math
from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._checks import Array
from .descent import check_descent, row_blocks
from .objectives import softplus

_BLOCK_CELLS = 400_000  # just too few for OpenBLAS to start threads of its own
_TWO_THREAD_CELLS = 700_000  # from here on, a second thread repays the hand-over in each epoch
_TAPE_CELLS = 32_000  # with few rows, the losses of many epochs are worked out in one go
_GROUP = 8  # values of d that are multiplied together to share one logarithm
_ONE = np.array(1.0)  # a ufunc takes an array faster than a float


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
    # check_descent reports overflow in plainer words. The thread starts only if it is used.
    with np.errstate(all="ignore"), ThreadPoolExecutor(1, "", np.seterr, ("ignore",)) as helper:
        theta, losses = _descend(X, y, lr, num_epochs, helper)
    check_descent(theta, losses, lr)
    return theta, losses


def _descend(
    X: Array, y: Array, lr: float, num_epochs: int, helper: Executor
) -> tuple[Array, Array]:
    n, width = len(y), X.shape[1] + 1
    if n * width >= _TWO_THREAD_CELLS and n > 1:
        pending = helper.submit(_Rows, X[n // 2 :], y[n // 2 :], 1)
        parts = [_Rows(X[: n // 2], y[: n // 2], 1), pending.result()]
    else:
        parts = [_Rows(X, y, num_epochs)]
    mine, theirs = parts[0], parts[1:]
    batch = max(len(mine.tape), min(64, n // 16))  # epochs whose losses are finished together
    sum_wa = sum(part.sum_wa for part in parts)
    slope = sum(part.slope for part in parts)
    rate, pull = np.array(lr / n), lr / n * sum_wa

    theta, losses = np.zeros(width), np.full(num_epochs, np.inf)
    for start in range(0, num_epochs, batch):
        history, count = [], min(batch, num_epochs - start)
        for part in parts:
            part.logs = np.full(count, -part.padding)
        for epoch in range(count):
            history.append(theta)
            if theirs:
                job = helper.submit(theirs[0].add_step, np.zeros(width), theta, rate, epoch)
            theta = mine.add_step(theta - pull, theta, rate, epoch)
            if theirs:
                theta += job.result()

        thetas, logs = np.array(history), sum(part.logs for part in parts)
        totals = logs - thetas @ slope
        # Take the slow form where the quick one overflowed or lost over four digits.
        sure = totals > 1e-4 * (logs + _GROUP + np.abs(thetas) @ np.abs(slope))
        if not sure.all():
            thetas = thetas[~sure]
            totals[~sure] = thetas @ sum_wa + sum(part.softplus_sums(thetas) for part in parts)
        losses[start : start + count] = totals / n
        if not math.isfinite(totals[-1]):
            break
    return theta, losses


class _Rows:
    """One thread's rows a, in transposed blocks of one size, padded with zeros."""

    def __init__(self, X: Array, y: Array, most_epochs: int) -> None:
        width = X.shape[1] + 1
        slices = row_blocks(X, min(_BLOCK_CELLS, _TAPE_CELLS * width))
        size = slices[0].stop + -slices[0].stop % _GROUP
        self.slope, self.sum_wa = np.zeros((2, width))  # the sums of (1 - w)*a and of w*a
        self.blocks, self.unpadded = [], []
        for rows, block in zip(slices, _aligned(len(slices), width, size)):
            a = block[:, : rows.stop - rows.start]
            np.copysign(1, y[rows] - 0.5, out=a[0])
            np.multiply(X[rows].T, a[0], out=a[1:])
            block[:, a.shape[1] :] = 0
            w = np.minimum(y[rows], 1 - y[rows])
            self.slope += a @ (1 - w)
            if w.any():
                self.sum_wa += a @ w
            self.blocks.append(block)
            self.unpadded.append(a)
        self.padding = (len(slices) * size - len(y)) * math.log(2)  # its share of sum(log(d))
        batch = _TAPE_CELLS // max(size, width) if len(slices) == 1 else 1
        self.tape = _aligned(max(1, min(batch, most_epochs)), size)  # d, one epoch a row
        self.groups = self.tape.reshape(len(self.tape), _GROUP, -1)
        self.v, self.logs = _aligned(size), np.zeros(0)

    def add_step(self, total: Array, theta: Array, rate: Array, epoch: int) -> Array:
        """Add rate * sum(a/d) to total, and by the end of the batch sum(log(d)) to logs[epoch]."""
        slot = epoch % len(self.tape)
        v, d = self.v, self.tape[slot]
        play = slot == len(self.tape) - 1 or epoch == len(self.logs) - 1
        for block in self.blocks:
            np.add(np.exp(theta.dot(block, v), v), _ONE, d)
            if play:
                products = np.multiply.reduce(self.groups[: slot + 1], 1)
                self.logs[epoch - slot : epoch + 1] += np.add.reduce(np.log(products, products), 1)
            total += block.dot(np.divide(rate, d, v))
        self.blocks.reverse()  # begin the next epoch on what is still in the cache
        return total

    def softplus_sums(self, thetas: Array) -> Array:
        """Return sum(softplus(-v)) for each theta."""
        sums, depth = np.zeros(len(thetas)), len(self.tape)
        for a in self.unpadded:
            for i in range(0, len(thetas), depth):
                sums[i : i + depth] += softplus(-thetas[i : i + depth] @ a).sum(axis=1)
        return sums


def _aligned(*shape: int) -> Array:
    """Return an empty array that starts on a cache line, which speeds up vector loads."""
    memory = np.empty(math.prod(shape) + 7)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + len(memory) - 7].reshape(shape)
