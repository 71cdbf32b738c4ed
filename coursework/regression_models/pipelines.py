"""The scikit-learn pipeline, and the columns that it hands to a model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

from .._checks import Array
from .settings import Settings
from .splitting import Places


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
        steps.append(("scale", StandardScaler()))
    if settings.degree > 1:  # after scaling: powers of centred columns are far less collinear
        steps.append(("polynomial", PolynomialFeatures(settings.degree, include_bias=False)))
        if settings.scale:
            steps.append(("rescale", StandardScaler()))
    return Pipeline(steps if model is None else [*steps, ("model", model)])


class Rows(NamedTuple):
    X: Array
    y: Array


@dataclass(frozen=True)
class Design:
    """What a pipeline makes of the rows that it was fitted on, and of rows held out from it."""

    pipeline: Pipeline
    train: Rows
    test: Rows

    @classmethod
    def of(
        cls, pipeline: Pipeline, features: pd.DataFrame, y: Array, train: Places, test: Places
    ) -> Design:
        pipeline = clone(pipeline)
        seen = pipeline.fit_transform(features.iloc[train])
        unseen = pipeline.transform(features.iloc[test])
        return cls(pipeline, Rows(seen, y[train]), Rows(unseen, y[test]))

    @property
    def sides(self) -> dict[str, Rows]:
        return {"train": self.train, "test": self.test}

    @property
    def terms(self) -> list[str]:
        """Name the columns of X."""
        names = [
            f"{name.removeprefix('missingindicator_')} is missing"
            if name.startswith("missingindicator_")
            else name
            for name in self.pipeline["encode"].get_feature_names_out()
        ]
        if "polynomial" not in self.pipeline.named_steps:
            return names
        return [
            " * ".join(name if n == 1 else f"{name}^{n}" for name, n in zip(names, powers) if n)
            for powers in self.pipeline["polynomial"].powers_
        ]
