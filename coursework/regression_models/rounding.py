"""scikit-learn steps that tell a column's real variation from floating-point rounding."""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.preprocessing import StandardScaler, add_dummy_feature
from sklearn.utils.validation import validate_data

from .._checks import Array
from .objectives import column_sizes

RANK_CUTOFF = 1e-13  # the default, 1e-6, discards real columns; 1e-16 keeps collinear ones' noise
_FAR_OFF = 1e4  # a row that misses a sum by so many gaps between floats does not add up


def _float_gaps(X: Array) -> Array:
    """Return the gap between floats at each column's peak. A smaller spread is only rounding."""
    return np.spacing(column_sizes(X)[1:])


class Scaler(StandardScaler):  # type: ignore[misc]
    """Standardise, and make columns that add up but for their rounding do so exactly.

    A start, a duration and an end in Unix time miss by 1e-7. Centred, that would pass for signal.
    """

    def fit(self, X: Array, y: Array | None = None) -> StandardScaler:
        super().fit(X)
        X, spreads = np.asarray(X), np.sqrt(self.var_)
        self.origin_, self.sums_, gaps = X[0].copy(), np.empty((0, X.shape[1])), _float_gaps(X)
        self.units_ = np.maximum(gaps, RANK_CUTOFF * spreads)
        self.scale_[spreads < gaps] = np.inf  # a constant column becomes 0
        if (gaps > RANK_CUTOFF * self.scale_).any():  # a column is far from 0
            pca = PCA(svd_solver="full").fit((X - self.origin_) / self.units_)
            sums = pca.components_[pca.explained_variance_ < 1]  # constant, but for rounding
            # Part the sums of far columns from those of near ones, whose errors would spoil them.
            self.sums_ = np.linalg.svd(sums * spreads / self.units_)[0].T @ sums
        return self

    def transform(self, X: Array) -> Array:
        misses = (np.asarray(X) - self.origin_) @ (self.sums_ / self.units_).T
        misses[(abs(misses) > _FAR_OFF).any(axis=1)] = 0
        return super().transform(X) - misses @ (self.sums_ * self.units_ / self.scale_)


class TermScaler(StandardScaler):  # type: ignore[misc]
    """Standardise products of standardised columns. One that varies only by rounding becomes 0."""

    def fit(self, X: Array, y: Array | None = None) -> StandardScaler:
        super().fit(X)
        self.scale_[self.var_ < 1e-10] = np.inf
        return self


class RawRidge(Ridge):  # type: ignore[misc]
    """Ridge, down to alpha = 0, that loses no column beside a far larger one."""

    def fit(self, X: Array, y: Array) -> Ridge:
        # The penalty is the squared error on one more row for each column, so LinearRegression
        # can solve it in units that make the columns alike and put their rounding below its
        # cut-off, which the column of ones anchors. A constant column gets weight 0.
        X = validate_data(self, X, dtype=float)
        shifted, root, gaps = X - X[0], np.sqrt(self.alpha), _float_gaps(X)
        sizes = np.maximum(column_sizes(shifted)[1:], gaps / RANK_CUTOFF) + root
        sizes[np.ptp(X, axis=0) <= 4 * gaps] = np.inf
        centre = shifted.mean(axis=0)  # X's own mean would round away a small spread
        rows = [add_dummy_feature(shifted - centre), root * np.eye(len(sizes) + 1)[1:]]
        plain = LinearRegression(fit_intercept=False, tol=RANK_CUTOFF)
        plain.fit(np.vstack(rows) / np.append(1, sizes), np.pad(y - y.mean(), (0, len(sizes))))
        self.coef_ = plain.coef_[1:] / sizes
        self.intercept_ = y.mean() - (X[0] + centre) @ self.coef_
        return self
