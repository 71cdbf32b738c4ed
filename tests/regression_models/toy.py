"""Small data sets, and settings under which a study of them is quick."""

import numpy as np
import pytest

pytest.importorskip("sklearn", reason="needs the coursework extra")
pytest.importorskip("clevercsv", reason="needs the coursework extra")

import pandas as pd

from coursework.regression_models.datasets import Dataset
from coursework.regression_models.settings import Settings

QUICK = Settings(penalties=["none"], epochs=10)


def dataset(X, y, classes=()):
    features = pd.DataFrame(X).rename(columns="x{}".format)
    return Dataset("test", "", features, pd.Series(1.0 * y, name="y"), classes)


def draw(seed=0, classify=False):
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(200, 3))
    y = Z @ [1, -2, 0] + rng.logistic(size=200)
    X = (Z + 2) * [1, 100, 0.1]
    return dataset(X, y > 1, ["no", "yes"]) if classify else dataset(X, y)
