"""No fit takes rounding for signal, and none loses a small signal beside a large column."""

import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

pytest.importorskip("glum", reason="needs the coursework extra")
pytest.importorskip("matplotlib", reason="needs the coursework extra")
pytest.importorskip("clevercsv", reason="needs the coursework extra")

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from coursework.regression_models.pipelines import Design, build_pipeline
from coursework.regression_models.regression import linear_model
from coursework.regression_models.rounding import Scaler
from coursework.regression_models.settings import Settings
from coursework.regression_models.splitting import Split, split_rows
from coursework.regression_models.study import run_study
from tests.regression_models.toy import QUICK, dataset, draw


@pytest.mark.parametrize("scale", [False, True])
def test_polynomial_terms_survive_the_rank_cutoff(scale):
    x = np.linspace(1e5, 3e6, 60)
    y = 1 + 1e-6 * x - 2e-12 * x**2 + 1e-18 * x**3
    X = np.column_stack([x, 3 * x])  # collinear as well as badly scaled
    study = run_study(dataset(X, y), replace(QUICK, scale=scale, degree=3))
    assert_allclose(study.selected.z["test"], y[study.split.test], rtol=1e-8)


@pytest.mark.parametrize("seed", range(10))
def test_unscaled_ridge_has_no_slope_in_any_columns_own_unit(seed):
    rng = np.random.default_rng(seed)
    Z, units = rng.normal(3, 1, (80, 8)), rng.choice([1e-3, 1, 1e9, 1e18, 1e50], 8)
    Z[:, 1], Z[:, 2] = Z[:, 0], 0.1  # collinear, and constant
    X, y, strength = Z * units, Z @ rng.normal(size=8) + rng.normal(size=80), 10.0 ** (1 - seed % 5)
    model = linear_model("ridge", strength, Settings(scale=False)).fit(X, y)
    residual = model.predict(X) - y
    slope = [residual.sum(), *(residual @ X + strength * model.coef_) / units]
    assert_allclose(slope, 0, atol=1e-7)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("steps", [1, 8])
def test_a_column_that_varies_in_its_last_digits_spoils_no_unscaled_fit(steps, seed):
    rng = np.random.default_rng(seed)
    x, last_digits = rng.normal(size=200), steps * np.spacing(0.3) * rng.integers(0, 2, 200)
    X, y = np.column_stack([x, 0.3 + last_digits]), x + 0.1 * rng.normal(size=200)
    model = linear_model("none", None, Settings(scale=False)).fit(X, y)
    line = np.polyval(np.polyfit(x, y, 1), x)
    assert_allclose(model.predict(X), line, atol=1e-12 if steps == 1 else 0.03)


def test_a_time_in_nanoseconds_does_not_spoil_unscaled_ridge():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4))
    y = X @ [1, -2, 3, 1] + 0.1 * rng.normal(size=200)
    X[:, 2] = 1.5e18 + 1e17 * X[:, 2]
    study = run_study(dataset(X, y), replace(QUICK, penalties=["ridge"]))
    assert study.models["ridge_unscaled"].errors["test"] == pytest.approx(0.1, rel=0.3)  # the noise


@pytest.mark.parametrize(("degree", "size"), [(1, 1.7e18), (2, 0.1), (2, 1.3e29)])
@pytest.mark.parametrize("classify", [False, True])
def test_a_column_that_one_training_row_fills_tells_only_where_it_is_missing(
    classify, degree, size
):
    data, settings = draw(0, classify), replace(QUICK, degree=degree, penalties=["ridge"])
    split, rare = split_rows(data, settings), pd.Series(np.nan, range(200))
    rare[[split.train[0], split.test[0]]] = size, 1.1 * size
    found, expected = (
        run_study(replace(data, features=data.features.assign(rare=column)), settings)
        for column in (rare, 1.0 * rare.isna())
    )
    for name in ("ridge_scaled", "ridge_unscaled"):
        assert found.models[name].errors == pytest.approx(expected.models[name].errors, rel=1e-5)
    assert found.selected.validation == pytest.approx(expected.selected.validation, rel=1e-5)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    "levels",
    [
        pytest.param([[-1, -1], [-1, 1], [1, -1], [1, 1]] * 3 + [[0, 0]], id="factorial"),
        pytest.param([[-1, 0], [1, 0], [0, -1], [0, 1]] * 3 + [[1, 1]], id="one at a time"),
    ],
)
def test_a_designed_experiment_gives_the_same_terms_in_any_units(levels, seed):
    # In coded levels, the terms that the first 12 runs leave constant are so without rounding.
    coded, rng = pd.DataFrame(levels, columns=["a", "b"], dtype=float), np.random.default_rng(seed)
    natural = coded * rng.uniform(0.01, 1, 2).round(2) + rng.uniform(0, 100, 2).round(1)
    found, expected = (
        Design(Split(x, np.zeros(13), list(range(12)), [12], [], [], []), Settings(degree=2))
        for x in (natural, coded)
    )
    assert_allclose(found.train.X, expected.train.X, atol=1e-9)
    assert_allclose(found.test.X, expected.test.X, atol=1e-9)


@pytest.mark.parametrize("other", [np.resize([0.3, 0.1 + 0.2], 200), 1.7e9 + np.arange(200)])
def test_one_columns_rounding_hides_no_small_difference_between_two_others(other):
    rng = np.random.default_rng(0)
    start, duration = rng.uniform(0, 3e7, 200), rng.normal(0.1, 0.02, 200)
    y = 50 * duration + 0.1 * rng.normal(size=200)
    study = run_study(dataset(np.column_stack([start, start + duration, other]), y), QUICK)
    for name in ("none_scaled", "none_unscaled"):
        assert study.models[name].errors["test"] == pytest.approx(0.1, rel=0.3)  # the noise


def times(period, third="duration", typical=30, origin=1.7e9, rows=100):
    """Return a start, an end and a third column that they determine; and the two causes."""
    rng = np.random.default_rng(0)
    start, duration = rng.uniform(0, period, rows), rng.normal(typical, typical / 5, rows)
    last = duration if third == "duration" else start + duration / 2 + origin
    X = np.column_stack([start + origin, start + duration + origin, last])
    return X, StandardScaler().fit_transform(np.column_stack([start, duration]))


@pytest.mark.parametrize(
    ("third", "degree"), [("duration", 1), ("middle", 1), ("duration", 2)], ids=str
)
@pytest.mark.parametrize("period", [600, 86_400, 3e7])
def test_no_regression_leans_on_the_rounding_of_times_that_add_up(period, third, degree):
    X, causes = times(period, third)
    y = causes[:, 1] + np.random.default_rng(1).normal(size=100)
    study = run_study(dataset(X, y), replace(QUICK, degree=degree))
    A, split = PolynomialFeatures(degree).fit_transform(causes), study.split
    expected = A[split.test] @ np.linalg.lstsq(A[split.train], y[split.train], rcond=None)[0]
    assert_allclose(study.models["none_scaled"].z["test"], expected, atol=1e-4)
    # Squares of raw times keep only a few digits of the curve.
    atol = 1e-4 if degree == 1 else 0.03
    assert_allclose(study.models["none_unscaled"].z["test"], expected, atol=atol)
    if degree == 1:  # our own fit has no polynomial terms
        assert_allclose(study.models["scratch_least_squares"].z["test"], expected, atol=1e-4)


@pytest.mark.parametrize("period", [1, 600, 86_400])
def test_no_classification_leans_on_the_rounding_of_times_that_add_up(period):
    X, causes = times(period, typical=0.05, origin=1.7e12)
    y = causes[:, 1] + np.random.default_rng(1).logistic(size=100) > 0
    study = run_study(dataset(X, y, ["no", "yes"]), QUICK)
    train, test = study.split.train, study.split.test
    plain = LogisticRegression(C=np.inf, tol=1e-10).fit(causes[train], y[train])
    assert_allclose(study.selected.z["test"], plain.decision_function(causes[test]), atol=0.02)


def test_the_answer_names_the_duration_and_not_the_times_around_it():
    X, causes = times(86_400)
    y = causes[:, 1] + np.random.default_rng(1).normal(size=100)
    results = run_study(dataset(X, y), QUICK).results
    assert "largest weights are on 'x2' (+)" in results["answer"]
    assert not any("cancel" in doubt for doubt in results["doubts"])


def test_weights_that_cancel_are_chosen_where_they_are_right_and_named_as_a_doubt():
    rng = np.random.default_rng(0)
    before, loss, age = rng.normal(85, 18, 400), rng.normal(2, 1, 400), rng.uniform(20, 70, 400)
    X, y = np.column_stack([before, before - loss, age]), 2 * loss + age / 20
    study = run_study(dataset(X, y + 0.5 * rng.normal(size=400)), Settings(epochs=10))
    assert_allclose(study.selected.weights / study.design(False).train.X.std(0), [2, -2, 0.05], 0.1)
    (doubt,) = (x for x in study.results["doubts"] if "mostly cancel" in x)
    assert set(re.findall(r"x\d", doubt)) == {"x0", "x1"}


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("decimals", [0, 3])
def test_a_fit_that_hangs_on_one_odd_row_is_not_chosen(decimals, seed):
    X, causes = times(86_400, typical=1800, rows=200)
    X, settings = X.round(decimals), replace(QUICK, penalties=["none", "ridge"])
    y = causes[:, 1] + 0.5 * np.random.default_rng(seed + 1).normal(size=200)
    X[:, 1], split = X[:, 0] + X[:, 2], split_rows(dataset(X, y), settings)
    X[[split.train[0], split.test[0]], 1] += 1, 3600  # a slip, and a change of the clocks
    study = run_study(dataset(X, y), settings)
    assert study.selected.errors["test"] == pytest.approx(0.5, rel=0.4)  # the noise


@pytest.mark.parametrize("name", ["none_scaled", "none_unscaled"])
def test_one_microsecond_between_two_unix_times_is_signal(name):
    rng = np.random.default_rng(0)
    sent, late = 1.7e15 + rng.integers(0, 10**10, 400), rng.integers(0, 2, 400)
    X, y = np.column_stack([sent, sent + late]), late + 0.1 * rng.normal(size=400)
    study = run_study(dataset(X, y), QUICK)
    assert study.models[name].errors["test"] == pytest.approx(0.1, rel=0.3)  # the noise


def test_a_total_that_is_1_but_for_rounding_is_not_scaled_up():
    total = 1 + np.spacing(1.0) * np.random.default_rng(0).integers(-4, 5, (100, 1))
    assert abs(Scaler().fit(total).transform(np.array([[1.0], [0.9]]))).max() < 1


@pytest.mark.parametrize("scale", [False, True])
def test_a_pipeline_that_passes_frames_finds_an_exact_line(scale):
    X, causes = times(600)
    data, settings = dataset(X, causes[:, 1]), Settings(scale=scale)
    pipeline = build_pipeline(data.features, settings, linear_model("none", None, settings))
    pipeline.set_output(transform="pandas").fit(data.features[:80], data.target[:80])
    assert_allclose(pipeline.predict(data.features[80:]), data.target[80:], atol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_the_scaler_moves_no_row_by_more_than_rounding(seed):
    rng = np.random.default_rng(seed)
    parts = rng.normal(size=(300, 4)) * 10.0 ** rng.integers(-2, 3, 4)
    X = np.column_stack([parts, parts @ rng.normal(size=(4, 2))]) + rng.choice([0, 2e3, 2e9], 6)
    X[250:, 5] += X[:, 5].std() + 100  # new rows that do not add up
    plain, ours = StandardScaler().fit(X[:200]), Scaler().fit(X[:200])
    moved = abs(ours.transform(X) - plain.transform(X)) * plain.scale_
    assert (moved < 4 * np.spacing(abs(X).max(axis=0)) + 1e-12 * plain.scale_).all()
    assert np.linalg.matrix_rank(ours.transform(X[:200]) - ours.transform(X[:1]), 1e-11) == 4


def test_a_weight_too_small_to_move_the_score_cancels_nothing():
    rng = np.random.default_rng(0)
    data = dataset(1e-10 * rng.normal(size=(80, 1)), rng.integers(100, 110, 80))
    study = run_study(data, replace(QUICK, scale=False, penalties=["ridge"]))
    assert study.selected.weights["x0"] != 0
    assert not any("cancel" in doubt for doubt in study.results["doubts"])
