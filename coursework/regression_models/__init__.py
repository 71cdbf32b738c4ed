"""Linear and logistic regression from scratch, and two studies that set them beside scikit-learn.

In every function here X has one row a sample and no column of ones, and theta holds
the intercept first. The names below need NumPy alone; the studies need the coursework extra.
"""

from .linear import least_squares, linear_gd
from .logistic import logistic_gd
from .objectives import check_gradient, cross_entropy, mean_squared_error, predict, predict_proba

__all__ = [
    "check_gradient",
    "cross_entropy",
    "least_squares",
    "linear_gd",
    "logistic_gd",
    "mean_squared_error",
    "predict",
    "predict_proba",
]
