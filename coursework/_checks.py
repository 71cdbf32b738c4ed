"""Argument checks. Each returns the value in its plain form, or raises ValueError naming it."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def array(values: ArrayLike, name: str, ndim: int) -> Array:
    """Read an argument as finite float64, so that no integer wraps and no column broadcasts."""
    unmasked(values, name)
    try:
        if np.iscomplexobj(values):  # the cast would drop the imaginary part
            raise TypeError("got complex ones")
        result = np.asarray(values, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None
    if result.ndim != ndim or result.size == 0:
        raise ValueError(f"{name} must be {ndim}-D and not empty, got shape {result.shape}")
    if not np.isfinite(result).all():
        raise ValueError(f"{name} must not contain NaN or inf")
    return result


def samples(X: ArrayLike, y: ArrayLike, name: str = "X", y_name: str = "y") -> tuple[Array, Array]:
    """Read a matrix, and a vector with one value for each row. The names are for messages."""
    X, y = array(X, name, 2), array(y, y_name, 1)
    if len(X) != len(y):
        raise ValueError(f"{name} has {len(X)} rows, but {y_name} has {len(y)} values")
    return X, y


def labelled(X: ArrayLike, y: ArrayLike, name: str = "X") -> tuple[Array, Array]:
    """Read samples whose labels lie in [0, 1]."""
    X, y = samples(X, y, name)
    if y.min() < 0 or y.max() > 1:
        raise ValueError(f"y must lie in [0, 1], got {y.min()} to {y.max()}")
    return X, y


def points(X: ArrayLike, X_name: str, Z: ArrayLike, Z_name: str) -> tuple[Array, Array]:
    """Read two matrices whose rows are points in the same space."""
    X, Z = array(X, X_name, 2), array(Z, Z_name, 2)
    if X.shape[1] != Z.shape[1]:
        raise ValueError(f"{X_name} has {X.shape[1]} columns, but {Z_name} has {Z.shape[1]}")
    return X, Z


def weights(theta: ArrayLike, X: Array, name: str = "X") -> Array:
    """Read a theta that fits the matrix X, which is called `name` in messages."""
    theta = array(theta, "theta", 1)
    if len(theta) != X.shape[1] + 1:
        raise ValueError(
            f"theta must have length {X.shape[1] + 1}, an intercept and a weight "
            f"for each column of {name}, got {len(theta)}"
        )
    return theta


def number(value: float, name: str, *, above: float = -np.inf, least: float = -np.inf) -> float:
    """Require a finite number that is `above` a bound, or at `least` that bound."""
    unmasked(value, name)
    if not (above < value < np.inf and value >= least):
        bound = f"above {above}" if above > least else f"at least {least}"
        raise ValueError(f"{name} must be finite and {bound}, got {value}")
    return float(value)


def unmasked(values: ArrayLike, name: str) -> None:
    """Refuse masked values, since a cast to plain numbers exposes what lies under the mask."""
    if any(map(np.ma.is_masked, values if isinstance(values, (list, tuple)) else [values])):
        raise ValueError(f"{name} has masked values: drop or fill them first")
