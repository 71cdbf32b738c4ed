"""HW4: regularised, Bayes and kernel classifiers. Importing this package needs NumPy alone."""

from ._newton import ConvergenceError
from .bayes import bayes_scores
from .kernel import fit_kernel_logistic, kernel_matrix, kernel_scores, predict_kernel_proba
from .linear import fit_logistic, linear_scores, predict_proba

__all__ = [
    "ConvergenceError",
    "bayes_scores",
    "fit_kernel_logistic",
    "fit_logistic",
    "kernel_matrix",
    "kernel_scores",
    "linear_scores",
    "predict_kernel_proba",
    "predict_proba",
]
