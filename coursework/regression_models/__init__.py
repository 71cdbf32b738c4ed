"""Linear and logistic regression from scratch. Importing this package needs NumPy alone."""

from .trainers import logistic_gd

__all__ = ["logistic_gd"]
