"""Examples for HW1, on three samples whose targets are y = x1 - 1 exactly.

>>> X = np.array([[1, 2], [2, 3], [3, 3]])
>>> y = np.array([0, 1, 2])


linreg_grad_update
------------------
>>> linreg_grad_update(np.array([0, 0, 0]), X, y, 0.5).round(4).tolist()
[1.0, 2.6667, 3.0]
>>> linreg_grad_update(np.array([-1.0, 1.0, 0.0]), X, y, 0.5).round(4).tolist()
[-1.0, 1.0, 0.0]


mse_loss
--------
>>> float(mse_loss(y, y))
0.0
>>> round(float(mse_loss(np.array([1, 2, 4]), y)), 4)
2.0


linreg_grad_descent
-------------------
>>> w, loss_values, w_history = linreg_grad_descent(X, y, 0.05)
>>> (w.round(2) + 0.0).tolist()
[-1.0, 1.0, 0.0]
>>> bool(loss_values[-1] < 1e-4), len(loss_values) == len(w_history)
(True, True)
"""

import numpy as np  # noqa: F401
from hw1_foundations import linreg_grad_descent, linreg_grad_update, mse_loss  # noqa: F401
