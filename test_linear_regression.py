"""Doctests for Problem 1. Run them with

    pixi run python -m doctest test_linear_regression.py -v

`show` prints an array or a float to four decimals, and `refusal` gives a ValueError's message:

>>> def show(values):
...     assert isinstance(values, (np.ndarray, np.floating, float)), "expected an array or a float"
...     print(str((np.round(values, 4) + 0.0).tolist())[:200])
>>> def refusal(function, *args):
...     try:
...         function(*args)
...     except ValueError as error:
...         return str(error)

The corners of the unit square, with y = 1 + 2*x1 + 3*x2 + 4*x1*x2 exactly:

>>> x1_N = np.array([0.0, 1.0, 0.0, 1.0])
>>> x2_N = np.array([0.0, 0.0, 1.0, 1.0])
>>> y_N = np.array([1.0, 3.0, 4.0, 10.0])
>>> true_D = np.array([1.0, 2.0, 3.0, 4.0])

Three lopsided points, which expose swapped weights and squared features:

>>> a1_N = np.array([1.0, 2.0, 3.0])
>>> a2_N = np.array([2.0, 0.0, -1.0])
>>> ay_N = np.array([16.0, 7.0, -11.0])


generate_interaction_synthetic_data
-----------------------------------
Three arrays of n values, with the features in [0, 2]:

>>> g1_N, g2_N, gy_N = generate_interaction_synthetic_data(2000, noise_std=0.0, seed=1)
>>> g1_N.shape, g2_N.shape, gy_N.shape
((2000,), (2000,), (2000,))
>>> [round(float(end), 1) for end in (g1_N.min(), g1_N.max(), g2_N.min(), g2_N.max())]
[0.0, 2.0, 0.0, 2.0]

The features are drawn separately, so one says nothing about the other:

>>> bool(abs(np.corrcoef(g1_N, g2_N)[0, 1]) < 0.1)
True

Without noise the rule holds exactly. With noise, it is off by about noise_std:

>>> np.allclose(gy_N, 1 + 2*g1_N + 3*g2_N + 4*g1_N*g2_N)
True
>>> g1_N, g2_N, gy_N = generate_interaction_synthetic_data(2000, noise_std=3.0, seed=1)
>>> round(float(np.std(gy_N - (1 + 2*g1_N + 3*g2_N + 4*g1_N*g2_N))))
3

The seed decides the data:

>>> first = generate_interaction_synthetic_data(5, seed=7)
>>> np.array_equal(first, generate_interaction_synthetic_data(5, seed=7))
True
>>> np.array_equal(first, generate_interaction_synthetic_data(5, seed=8))
False

The given lines make n an int, and refuse one below 1:

>>> [part.shape for part in generate_interaction_synthetic_data(1.5)]
[(1,), (1,), (1,)]
>>> {refusal(generate_interaction_synthetic_data, n) for n in (0, 0.9, -1)}
{'n must be at least 1'}


predict_interaction_linear_regression
-------------------------------------
The true weights reproduce the targets, and zero weights predict zero:

>>> show(predict_interaction_linear_regression(x1_N, x2_N, true_D))
[1.0, 3.0, 4.0, 10.0]
>>> show(predict_interaction_linear_regression(x1_N, x2_N, np.zeros(4)))
[0.0, 0.0, 0.0, 0.0]

The first lopsided point gives 1 + 2*1 + 3*2 + 4*1*2 = 17:

>>> show(predict_interaction_linear_regression(a1_N, a2_N, true_D))
[17.0, 5.0, -8.0]
>>> show(predict_interaction_linear_regression(a1_N[:1], a2_N[:1], true_D))
[17.0]

The given checks refuse arrays that are too short or too long:

>>> predict = predict_interaction_linear_regression
>>> {refusal(predict, x1_N, np.ones(n), np.ones(4)) for n in (3, 5)}
{'x1_N and x2_N must have the same length'}
>>> {refusal(predict, x1_N, x2_N, np.ones(n)) for n in (2, 6)}
{'w_D must have length 4'}


compute_mse_loss
----------------
Perfect predictions, residuals of 1, -2 and 3, and predictions of zero:

>>> show(compute_mse_loss(y_N, y_N))
0.0
>>> show(compute_mse_loss(ay_N, np.array([17.0, 5.0, -8.0])))
4.6667
>>> show(compute_mse_loss(y_N, np.zeros(4)))
31.5

The given check stays:

>>> {refusal(compute_mse_loss, y_N, np.full(n, 0.5)) for n in (3, 5)}
{'y_N and yhat_N must have the same length'}


compute_mse_gradient
--------------------
The loss is flat at its minimum. At zero, raising any weight would lower it:

>>> show(compute_mse_gradient(x1_N, x2_N, y_N, true_D))
[0.0, 0.0, 0.0, 0.0]
>>> show(compute_mse_gradient(x1_N, x2_N, y_N, np.zeros(4)))
[-9.0, -6.5, -7.0, -5.0]
>>> show(compute_mse_gradient(a1_N, a2_N, ay_N, true_D))
[1.3333, 4.0, -0.6667, -4.6667]

The given checks stay:

>>> {refusal(compute_mse_gradient, x1_N, np.ones(n), y_N, np.ones(4)) for n in (3, 5)}
{'x1_N, x2_N, and y_N must have the same length'}
>>> {refusal(compute_mse_gradient, x1_N, x2_N, np.ones(n), np.ones(4)) for n in (3, 5)}
{'x1_N, x2_N, and y_N must have the same length'}
>>> {refusal(compute_mse_gradient, x1_N, x2_N, y_N, np.ones(n)) for n in (2, 6)}
{'w_D must have length 4'}


fit_linear_regression_gd
------------------------
Your fit may print its progress, which these examples hide:

>>> def fit(*args, **kwargs):
...     with contextlib.redirect_stdout(io.StringIO()):
...         return fit_linear_regression_gd(*args, **kwargs)

One epoch records the loss at zero, then steps against the gradient:

>>> w_D, losses_L = fit(x1_N, x2_N, y_N, lr=0.1, num_epochs=1)
>>> show(w_D)
[0.9, 0.65, 0.7, 0.5]
>>> show(losses_L)
[31.5]
>>> w_D, losses_L = fit(a1_N, a2_N, ay_N, lr=0.03, num_epochs=1)
>>> show(w_D)
[0.24, -0.06, 0.86, 1.3]

The defaults come close to the true weights, and the loss falls all the way:

>>> w_D, losses_L = fit(x1_N, x2_N, y_N)
>>> show(w_D)
[0.9998, 2.0003, 3.0003, 3.9996]
>>> losses_L.shape, bool(np.all(np.diff(losses_L) < 0))
((1000,), True)

The given lines make num_epochs an int, and check the arguments:

>>> fit(x1_N, x2_N, y_N, num_epochs=3.5)[1].shape
(3,)
>>> {refusal(fit, x1_N, x2_N, y_N, 0.1, n) for n in (0, 0.9, -1)}
{'num_epochs must be at least 1'}
>>> {refusal(fit, x1_N, np.ones(n), y_N) for n in (3, 5)}
{'x1_N, x2_N, and y_N must have the same length'}
>>> {refusal(fit, x1_N, x2_N, np.ones(n)) for n in (3, 5)}
{'x1_N, x2_N, and y_N must have the same length'}
"""

import contextlib
import io

import numpy as np

from hw2_linear_regression import (
    compute_mse_gradient,
    compute_mse_loss,
    fit_linear_regression_gd,
    generate_interaction_synthetic_data,
    predict_interaction_linear_regression,
)
