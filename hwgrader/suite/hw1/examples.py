"""Examples for HW1, on three samples whose targets are y = x1 - 1 exactly.

>>> X = np.array([[1, 2], [2, 3], [3, 3]])
>>> y = np.array([0, 1, 2])
>>> def is_refused(function, *args):
...     try:
...         function(*args)
...     except Exception as error:
...         return isinstance(error, AssertionError)
...     return False


linreg_grad_update
------------------
>>> linreg_grad_update(np.array([0, 0, 0]), X, y, 0.5).round(4).tolist()
[1.0, 2.6667, 3.0]
>>> linreg_grad_update(np.array([-1.0, 1.0, 0.0]), X, y, 0.5).round(4).tolist()
[-1.0, 1.0, 0.0]
>>> linreg_grad_update(np.array([1.0, 0.0, 0.0]), 1.0 * X, 1.0 * y, 0.3).round(4).tolist()
[1.0, 0.4, 0.2]

The given check stays:

>>> [is_refused(linreg_grad_update, np.zeros(size), X, y, 0.5) for size in (1, 5)]
[True, True]


mse_loss
--------
>>> float(mse_loss(y, y))
0.0
>>> round(float(mse_loss(np.array([1, 2, 4]), y)), 4)
2.0
>>> round(float(mse_loss(np.array([0.5, 1.0, 1.0]), 1.0 * y)), 4)
0.4167

The given check stays:

>>> is_refused(mse_loss, np.zeros(2), y)
True


linreg_grad_descent
-------------------
>>> w, loss_values, w_history = linreg_grad_descent(1.0 * X, 1.0 * y, 0.05)
>>> (w.round(2) + 0.0).tolist()
[-1.0, 1.0, 0.0]
>>> bool(loss_values[-1] < 1e-4), len(loss_values) == len(w_history)
(True, True)
"""

import numpy as np  # noqa: F401
from hw1_foundations import linreg_grad_descent, linreg_grad_update, mse_loss  # noqa: F401
