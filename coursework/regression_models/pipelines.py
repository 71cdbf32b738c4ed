"""The scikit-learn pipeline, and the columns that it hands to a model."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import LinAlgWarning
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

from .._checks import Array
from .objectives import column_sizes, score
from .settings import Settings
from .splitting import Fold, Split

RANK_CUTOFF = 1e-13  # the default, 1e-6, discards real columns; 1e-16 keeps collinear ones' noise
_NO_ROUNDING = 1e4  # a row that misses a sum by so many gaps between floats does not add up


def float_gaps(X: Array) -> Array:
    """Return the gap between floats at each column's peak. A smaller spread is only rounding."""
    return np.spacing(column_sizes(X)[1:])


class Scaler(StandardScaler):  # type: ignore[misc]
    """Standardise, and make columns that add up but for their rounding do so exactly.

    A start, a duration and an end in Unix time miss by 1e-7. Centred, that would pass for signal.
    """

    def fit(self, X: Array, y: Array | None = None) -> StandardScaler:
        super().fit(X)
        X, spreads = np.asarray(X), np.sqrt(self.var_)
        self.origin_, self.sums_, gaps = X[0].copy(), np.empty((0, X.shape[1])), float_gaps(X)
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
        misses[(abs(misses) > _NO_ROUNDING).any(axis=1)] = 0
        return super().transform(X) - misses @ (self.sums_ * self.units_ / self.scale_)


class TermScaler(StandardScaler):  # type: ignore[misc]
    """Standardise products of standardised columns. One that varies only by rounding becomes 0."""

    def fit(self, X: Array, y: Array | None = None) -> StandardScaler:
        super().fit(X)
        self.scale_[self.var_ < 1e-10] = np.inf
        return self


def build_pipeline(features: pd.DataFrame, settings: Settings, model: Any = None) -> Pipeline:
    """Return the steps from the training rows' `features` to a model, none of them fitted yet."""
    numbers = list(features.select_dtypes("number"))
    texts = [name for name in features if name not in numbers]
    # A missing number becomes the median, and a further column flags where it was missing.
    impute = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    # Each category but the commonest gets a column of zeros and ones.
    one_hot = OneHotEncoder(
        categories=[sorted(features[name].unique()) for name in texts],
        drop=[features[name].mode()[0] for name in texts],
        handle_unknown="ignore",
        sparse_output=False,
        feature_name_combiner="{} = {}".format,
    )
    encode = ColumnTransformer(
        [("numbers", impute, numbers), ("texts", one_hot, texts)], verbose_feature_names_out=False
    )
    steps = [("encode", encode)]
    if settings.scale:
        steps.append(("scale", Scaler()))
    if settings.degree > 1:  # after scaling: powers of centred columns are far less collinear
        steps.append(("polynomial", PolynomialFeatures(settings.degree, include_bias=False)))
        if settings.scale:
            steps.append(("rescale", TermScaler()))
    return Pipeline(steps if model is None else [*steps, ("model", model)])


class Rows(NamedTuple):
    X: Array
    y: Array


class Design:
    """What a pipeline makes of the training and the test rows, or of a fold's two parts."""

    def __init__(self, split: Split, settings: Settings, fold: Fold | None = None) -> None:
        train, test = fold or (split.train, split.test)
        features, y = split.features.copy(), split.y
        # A number that is constant in the fit becomes 0, or a new value would magnify its rounding.
        seen = features.select_dtypes("number").iloc[train]
        features[seen.columns[~(seen.min() < seen.max())]] *= 0
        self.settings, pipeline = settings, build_pipeline(features.iloc[split.train], settings)
        self.train = Rows(pipeline.fit_transform(features.iloc[train]), y[train])
        self.test = Rows(pipeline.transform(features.iloc[test]), y[test])
        self.sides = {"train": self.train, "test": self.test}
        names = pipeline["encode"].get_feature_names_out()
        names = [re.sub("^missingindicator_(.*)", r"\1 is missing", name) for name in names]
        if settings.degree > 1:
            names = [
                " * ".join(name if n == 1 else f"{name}^{n}" for name, n in zip(names, powers) if n)
                for powers in pipeline["polynomial"].powers_
            ]
        self.terms: list[str] = names  # one for each column of X

    def errors(self, error: Callable[[Array, Array], float], theta: Array) -> dict[str, float]:
        return {side: error(y, score(X, theta)) for side, (X, y) in self.sides.items()}


@contextmanager
def quiet() -> Iterator[None]:
    """Silence the warnings about what a study records for itself."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("ignore", LinAlgWarning)
        warnings.filterwarnings("ignore", "Found unknown categories")
        # A letter that the font lacks is drawn as a box; the report's tables spell the name out.
        warnings.filterwarnings("ignore", "Glyph .* missing|.* does not support .* natively")
        yield
