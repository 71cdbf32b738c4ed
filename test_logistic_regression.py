"""Doctests for Problem 2. Run them with

    pixi run python -m doctest test_logistic_regression.py -v

`show` prints an array or a float to four decimals, and `refusal` gives a ValueError's message:

>>> def show(values):
...     assert isinstance(values, (np.ndarray, np.floating, float)), "expected an array or a float"
...     print(str((np.round(values, 4) + 0.0).tolist())[:200])
>>> def refusal(function, *args):
...     try:
...         function(*args)
...     except ValueError as error:
...         return str(error)

The corners of the unit square, of which only the last scores 5 or more:

>>> x1_N = np.array([0.0, 1.0, 0.0, 1.0])
>>> x2_N = np.array([0.0, 0.0, 1.0, 1.0])
>>> y_N = np.array([0, 0, 0, 1])

Three lopsided points, which expose swapped weights and squared features.
The weights aw_D give them the scores 1, 0 and -2:

>>> a1_N = np.array([1.0, 2.0, 3.0])
>>> a2_N = np.array([2.0, 0.0, -1.0])
>>> ay_N = np.array([1, 1, 0])
>>> aw_D = np.array([2.0, -1.0, -0.5, 0.5])


generate_interaction_synthetic_classification_data
--------------------------------------------------
Three arrays of n values, with the features in [0, 2] and integer labels:

>>> generate = generate_interaction_synthetic_classification_data
>>> g1_N, g2_N, gy_N = generate(2000, seed=1)
>>> g1_N.shape, g2_N.shape, gy_N.shape
((2000,), (2000,), (2000,))
>>> [round(float(end), 1) for end in (g1_N.min(), g1_N.max(), g2_N.min(), g2_N.max())]
[0.0, 2.0, 0.0, 2.0]
>>> show(np.unique(gy_N))
[0.0, 1.0]
>>> np.issubdtype(gy_N.dtype, np.integer)
True

The features are drawn separately, so one says nothing about the other:

>>> bool(abs(np.corrcoef(g1_N, g2_N)[0, 1]) < 0.1)
True

Without noise, a label says whether the score reaches the threshold:

>>> g1_N, g2_N, gy_N = generate(2000, noise_std=0.0, threshold=9.0, seed=1)
>>> np.array_equal(gy_N, 1 + 2*g1_N + 3*g2_N + 4*g1_N*g2_N >= 9.0)
True

Noise carries some scores across the threshold. At noise_std=2, about one label in ten changes:

>>> g1_N, g2_N, gy_N = generate(2000, noise_std=2.0, threshold=9.0, seed=1)
>>> round(float(np.mean(gy_N != (1 + 2*g1_N + 3*g2_N + 4*g1_N*g2_N >= 9.0))), 1)
0.1

The seed decides the data:

>>> np.array_equal(generate(5, seed=7), generate(5, seed=7))
True
>>> np.array_equal(generate(5, seed=7), generate(5, seed=8))
False

The given lines make n an int, and refuse one below 1:

>>> [part.shape for part in generate(1.5)]
[(1,), (1,), (1,)]
>>> {refusal(generate, n) for n in (0, 0.9, -1)}
{'n must be at least 1'}


sigmoid
-------
It takes a number or an array, and levels off at 0 and 1:

>>> show(sigmoid(0.0))
0.5
>>> show(sigmoid(np.array([-2.0, 0.0, 1.0])))
[0.1192, 0.5, 0.7311]
>>> show(sigmoid(np.array([2.0])))
[0.8808]
>>> show(sigmoid(np.array([-700.0, 700.0])))
[0.0, 1.0]


predict_proba_logistic_regression
---------------------------------
Zero weights are undecided. The corners' true scores less 5 are -4, -2, -1 and 5:

>>> show(predict_proba_logistic_regression(x1_N, x2_N, np.zeros(4)))
[0.5, 0.5, 0.5, 0.5]
>>> show(predict_proba_logistic_regression(x1_N, x2_N, np.array([-4.0, 2.0, 3.0, 4.0])))
[0.018, 0.1192, 0.2689, 0.9933]
>>> show(predict_proba_logistic_regression(a1_N, a2_N, aw_D))
[0.7311, 0.5, 0.1192]
>>> show(predict_proba_logistic_regression(a1_N[:1], a2_N[:1], aw_D))
[0.7311]

The given checks refuse arrays that are too short or too long:

>>> predict = predict_proba_logistic_regression
>>> {refusal(predict, x1_N, np.ones(n), np.ones(4)) for n in (3, 5)}
{'x1_N and x2_N must have the same length'}
>>> {refusal(predict, x1_N, x2_N, np.ones(n)) for n in (2, 6)}
{'w_D must have length 4'}


compute_bce_loss
----------------
Perfect probabilities, good ones (-ln(0.9 * 0.6 * 0.8) / 3), and coin flips (ln 2):

>>> show(compute_bce_loss(y_N, np.array([0.0, 0.0, 0.0, 1.0])))
0.0
>>> show(compute_bce_loss(ay_N, np.array([0.9, 0.6, 0.2])))
0.2798
>>> show(compute_bce_loss(y_N, np.full(4, 0.5)))
0.6931

Being certain and wrong costs a lot, but the epsilon keeps the cost finite:

>>> bool(10 < compute_bce_loss(y_N, np.array([1.0, 1.0, 1.0, 0.0])) < np.inf)
True

The given check stays:

>>> {refusal(compute_bce_loss, y_N, np.full(n, 0.5)) for n in (3, 5)}
{'y_N and p_N must have the same length'}


compute_bce_gradient
--------------------
Near a perfect fit the loss is flat. At zero, b should fall and w3 should rise:

>>> show(compute_bce_gradient(x1_N, x2_N, y_N, np.array([-20.0, 0.0, 0.0, 40.0])))
[0.0, 0.0, 0.0, 0.0]
>>> show(compute_bce_gradient(x1_N, x2_N, y_N, np.zeros(4)))
[0.25, 0.0, 0.0, -0.125]
>>> show(compute_bce_gradient(a1_N, a2_N, ay_N, aw_D))
[-0.2166, -0.3038, -0.219, -0.2985]

The given checks stay:

>>> {refusal(compute_bce_gradient, x1_N, np.ones(n), y_N, np.ones(4)) for n in (3, 5)}
{'x1_N, x2_N, and y_N must have the same length'}
>>> {refusal(compute_bce_gradient, x1_N, x2_N, np.ones(n), np.ones(4)) for n in (3, 5)}
{'x1_N, x2_N, and y_N must have the same length'}
>>> {refusal(compute_bce_gradient, x1_N, x2_N, y_N, np.ones(n)) for n in (2, 6)}
{'w_D must have length 4'}


fit_logistic_regression_gd
--------------------------
Your fit may print its progress, which these examples hide:

>>> def fit(*args, **kwargs):
...     with contextlib.redirect_stdout(io.StringIO()):
...         return fit_logistic_regression_gd(*args, **kwargs)

One epoch records the loss at zero, then steps against the gradient:

>>> w_D, losses_L = fit(a1_N, a2_N, ay_N, lr=0.6, num_epochs=1)
>>> show(w_D)
[0.1, 0.0, 0.3, 0.5]
>>> show(losses_L)
[0.6931]

Longer training classifies all four corners, and the loss falls all the way:

>>> w_D, losses_L = fit(x1_N, x2_N, y_N, lr=1.0, num_epochs=2000)
>>> (predict_proba_logistic_regression(x1_N, x2_N, w_D) >= 0.5).tolist()
[False, False, False, True]
>>> losses_L.shape, bool(np.all(np.diff(losses_L) < 0))
((2000,), True)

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

from hw2_logistic_regression import (
    compute_bce_gradient,
    compute_bce_loss,
    fit_logistic_regression_gd,
    generate_interaction_synthetic_classification_data,
    predict_proba_logistic_regression,
    sigmoid,
)
