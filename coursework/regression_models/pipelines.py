"""The scikit-learn pipeline, and the columns that it hands to a model."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import pandas as pd
from scipy.linalg import LinAlgWarning
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures

from .._checks import Array
from .objectives import score
from .rounding import Scaler, TermScaler
from .settings import Settings
from .splitting import Fold, Split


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
