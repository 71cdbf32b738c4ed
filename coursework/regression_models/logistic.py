"""Logistic regression from scratch, by gradient descent.

The update is the handout's, theta <- theta - lr * [1 X].T @ (p - y) / n, rearranged so that
an epoch costs one exp a row. Let a be a row of [1 X], negated if its label is below 1/2.
Then v = a @ theta is its margin, and w = min(y, 1 - y) is 0 for a label of 0 or 1. With
d = 1 + exp(v), the row's share of

    the gradient is   (w - 1/d) * a
    the loss is       log(d) - (1 - w)*v  =  softplus(-v) + w*v

The first form of the loss reuses d. The second is slower, but never cancels or overflows.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._checks import Array
from .descent import Poll, checked_descent, row_blocks
from .objectives import softplus

_BLOCK_CELLS = 400_000  # just too few for OpenBLAS to start threads of its own
_BLOCK_ROWS = 32_000  # over all rates, so that a block's margins stay in the cache
_TWO_THREAD_CELLS = 700_000  # from here on, a second thread repays the hand-over in each epoch
_BATCH_CELLS = 130_000  # values of d that are kept, so that several epochs' losses share a pass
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
    return checked_descent(descend, *_checks.labelled(X, y), lr, num_epochs)


def descend(X: Array, y: Array, lr: ArrayLike, num_epochs: int, poll: Poll) -> tuple[Array, Array]:
    """logistic_gd without its checks and warnings.

    Given several rates, both results have a row for each. The runs share every pass over X.
    """
    rates, n, width = np.array(lr), len(y), X.shape[1] + 1
    batch = min(num_epochs, max(1, _BATCH_CELLS // (rates.size * max(n, width))))
    theta, losses = np.zeros((*rates.shape, width)), np.full((num_epochs, *rates.shape), np.inf)
    cut = n // 2 if n * width >= _TWO_THREAD_CELLS else 0  # a helper takes the rows before it

    def over_all_rows(method: Callable[..., Array], *arguments: object) -> Array:
        if cut == 0:
            return method(parts[0], *arguments)
        job = helper.submit(method, parts[1], *arguments)
        return method(parts[0], *arguments) + job.result()

    with np.errstate(all="ignore"), ThreadPoolExecutor(1, "", np.seterr, ("ignore",)) as helper:
        jobs = [helper.submit(_SignedRows, X[:cut], y[:cut], rates / n, batch)] if cut else []
        parts = [_SignedRows(X[cut:], y[cut:], rates / n, batch), *(x.result() for x in jobs)]
        sum_rest = sum(part.sum_a - part.sum_wa for part in parts)  # of (1 - w) * a
        for start in range(0, num_epochs, batch):
            poll()
            thetas = np.empty((min(batch, num_epochs - start), *theta.shape))
            for epoch in range(len(thetas)):
                thetas[epoch] = theta
                theta = theta + over_all_rows(_SignedRows.step, theta, epoch)

            sum_log_d = over_all_rows(_SignedRows.sum_log_d, len(thetas))
            totals = sum_log_d - thetas @ sum_rest
            # Take the second form of the loss where the first overflowed or lost over four digits.
            rough = ~(totals > 1e-4 * (sum_log_d + _GROUP + np.abs(thetas) @ np.abs(sum_rest)))
            if rough.any():
                totals[rough] = over_all_rows(_SignedRows.sum_losses, thetas[rough])
            losses[start : start + batch] = totals / n
            if not np.isfinite(totals[-1]).any():
                break
    return theta, losses.T


class _SignedRows:
    """One thread's rows a, in transposed blocks, and their d in each epoch of a batch."""

    def __init__(self, X: Array, y: Array, rate: Array, batch: int) -> None:
        width, runs = X.shape[1] + 1, np.shape(rate)
        slices = row_blocks(X.shape, min(_BLOCK_CELLS, _BLOCK_ROWS * width // rate.size))
        self.sum_a, self.sum_wa = np.zeros((2, width))
        self.d = np.ones((batch, *runs, len(y) + -len(y) % _GROUP))  # the padding adds log(1)
        margins = np.empty(rate.size * slices[0].stop)
        self.blocks = []
        for rows in slices:
            a, w = np.empty((width, rows.stop - rows.start)), np.minimum(y[rows], 1 - y[rows])
            np.copysign(1, y[rows] - 0.5, out=a[0])
            np.multiply(X[rows].T, a[0], out=a[1:])
            self.sum_a += a.sum(axis=1)
            self.sum_wa += a @ w
            v = margins[: rate.size * len(w)].reshape(*runs, -1)
            self.blocks.append((a, a.T, v, list(self.d[..., rows])))
        self.rate = rate[:, None] if runs else np.array(rate)
        self.fixed_step = -self.rate * self.sum_wa

    def step(self, theta: Array, epoch: int) -> Array:
        """Return rate * sum((1/d - w) * a), and keep d for this epoch of the batch."""
        total = self.fixed_step
        for a, a_T, v, d in self.blocks:  # each last argument takes the result
            np.add(np.exp(theta.dot(a, v), v), _ONE, d[epoch])
            total = total + np.divide(self.rate, d[epoch], v).dot(a_T)
        self.blocks.reverse()  # begin the next epoch on what is still in the cache
        return total

    def sum_log_d(self, epochs: int) -> Array:
        """Return sum(log(d)) for each of the batch's first epochs."""
        d = self.d[:epochs]
        return np.log(d.reshape(*d.shape[:-1], _GROUP, -1).prod(axis=-2)).sum(axis=-1)

    def sum_losses(self, thetas: Array) -> Array:
        """Return sum(softplus(-v) + w*v) for each theta."""
        sums = (softplus(-thetas @ a).sum(axis=1) for a, *_ in self.blocks)
        return sum(sums, thetas @ self.sum_wa)
