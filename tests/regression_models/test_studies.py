"""The studies' numbers against scikit-learn used directly, and against known truths."""

import re
import threading
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

pytest.importorskip("glum", reason="needs the coursework extra")
pytest.importorskip("matplotlib", reason="needs the coursework extra")
pytest.importorskip("clevercsv", reason="needs the coursework extra")

import matplotlib
import pandas as pd
from matplotlib.figure import Figure
from sklearn import metrics
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import ElasticNet, Lasso, LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from coursework.regression_models import datasets, figures, report
from coursework.regression_models.classification import (
    CLASSIFICATION,
    calibrate,
    confusion,
    decision_regions,
    solution,
)
from coursework.regression_models.datasets import TableOptions
from coursework.regression_models.pipelines import Design, Rows
from coursework.regression_models.regression import REGRESSION, comment, residual_shape
from coursework.regression_models.settings import Settings
from coursework.regression_models.splitting import Split, split_rows
from coursework.regression_models.study import run_study
from tests.regression_models.toy import QUICK, dataset, draw


@pytest.fixture(scope="module")
def regression():
    return run_study(datasets.diabetes())


@pytest.fixture(scope="module")
def classification():
    return run_study(draw(classify=True))


def test_built_in_data_is_in_raw_units():
    assert datasets.diabetes().features.loc[1, "age"] == 59  # the first patient's age
    assert datasets.breast_cancer().target.sum() == 212  # the malignant cases


def test_from_scratch_agrees_with_the_library(regression, classification):
    assert regression.results["comparison"]["coefficient_gap"] < 1e-8
    assert classification.results["comparison"]["coefficient_gap"] < 1e-4
    assert classification.results["comparison"]["gradient_check"] < 1e-7


@pytest.mark.parametrize(
    ("penalty", "cls"), [("ridge", Ridge), ("lasso", Lasso), ("both", ElasticNet)]
)
def test_regression_sweep_matches_plain_pipelines(regression, penalty, cls):
    train, test = regression.design(scale=False).sides.values()
    path, folds = regression.results["sweep"][penalty], KFold(5, shuffle=True, random_state=42)
    assert [point["lambda"] for point in path] == [1e-3, 1e-2, 1e-1, 1, 10]
    for point in path:
        model = make_pipeline(StandardScaler(), cls(point["lambda"], tol=1e-9, max_iter=10**5))
        model = TransformedTargetRegressor(model, transformer=StandardScaler())
        errors = cross_val_score(model, *train, cv=folds, scoring="neg_root_mean_squared_error")
        predicted = model.fit(*train).predict(test.X)
        rmse = metrics.root_mean_squared_error(test.y, predicted)
        expected = [-errors.mean(), rmse, metrics.r2_score(test.y, predicted)]
        assert_allclose([point["validation"], *point["test"].values()], expected, rtol=1e-4)
    chosen = regression.results["models"][f"{penalty}_scaled"]
    assert chosen["validation"] == min(point["validation"] for point in path)


@pytest.mark.parametrize(("penalty", "l1_ratio"), [("ridge", 0), ("lasso", 1), ("both", 0.5)])
def test_classification_scores_match_plain_pipelines(classification, penalty, l1_ratio):
    record, split = (
        classification.results["models"][f"{penalty}_scaled"],
        classification.design(False),
    )
    model = LogisticRegression(
        C=record["C"], l1_ratio=l1_ratio, solver="saga", tol=1e-9, max_iter=9999
    )
    pipeline = make_pipeline(StandardScaler(), model).fit(split.train.X, split.train.y)
    for side, (X, y) in split.sides.items():
        p, labels = pipeline.predict_proba(X)[:, 1], pipeline.predict(X)
        names = ("accuracy", "precision", "recall", "f1")
        expected = {name: getattr(metrics, f"{name}_score")(y, labels) for name in names}
        expected["roc_auc"], expected["log_loss"] = (
            metrics.roc_auc_score(y, p),
            metrics.log_loss(y, p),
        )
        expected["rmse"] = metrics.brier_score_loss(y, p) ** 0.5
        assert record[side] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("penalty", "l1_share"), [("lasso", 1), ("both", 0.5)])
def test_an_l1_penalty_reaches_its_minimum_at_every_strength(penalty, l1_share):
    study = run_study(datasets.breast_cancer(), replace(QUICK, penalties=[penalty]))
    X, y = study.design(scale=True).train
    for model in study.sweep[penalty]:
        w, error = model.weights.to_numpy(), (1 + np.tanh(model.z["train"] / 2)) / 2 - y
        slope = model.strength * error @ X + (1 - l1_share) * w  # of all but the L1 term
        assert_allclose(slope[w != 0], -l1_share * np.sign(w[w != 0]), atol=5e-3)
        assert (abs(slope[w == 0]) <= l1_share + 5e-3).all()
    if penalty == "both":  # at C = 100, as CVXPY finds; saga stops where it is 0.152
        assert model.scores["test"]["log_loss"] == pytest.approx(0.463, abs=5e-4)


def test_a_model_that_saw_no_folds_has_no_validation_error(regression):
    assert np.isnan(regression.models["scratch_gd_scaled"].validation)  # and no warning


def test_a_model_prints_what_it_is_and_not_its_rows(regression):
    expected = "Model(method='ridge', penalty='ridge', strength=10, rate=None)"
    assert repr(regression.sweep["ridge"][0]) == expected


def test_the_split_is_stratified_and_disjoint(classification):
    split, y = classification.split, classification.data.target
    assert abs(y[split.train].mean() - y[split.test].mean()) < 1 / len(split.test)
    assert sorted([*split.train, *split.test]) == list(range(200))
    assert all(sorted(np.concatenate(fold)) == sorted(split.train) for fold in split.folds)


@pytest.mark.parametrize("classify", [False, True])
def test_test_rows_change_no_fit_and_no_choice(classify):
    data, settings = draw(1, classify), Settings(degree=2, penalties=["ridge"], epochs=50)
    data.features.loc[::7, "x0"] = np.nan
    data.features["kind"] = np.resize(["a", "b"], 200)
    first, features, target = run_study(data, settings), data.features.copy(), data.target.copy()
    features.iloc[first.split.test, :3] *= -50
    features.iloc[first.split.test, 3] = "b"
    target.iloc[first.split.test] *= 1 if classify else -50
    second = run_study(replace(data, features=features, target=target), settings)
    for name, model in first.results["models"].items():
        assert model["test"] != second.results["models"][name]["test"]
        assert model | {"test": 0} == second.results["models"][name] | {"test": 0}


@pytest.mark.filterwarnings("ignore:Found unknown categories")
def test_filling_in_and_encoding_by_hand():
    features = pd.DataFrame({"x": [1, 2, 9, np.nan, 100, np.nan], "c": [*"abbcza"]})
    split = Split(features, np.zeros(6), [0, 1, 2, 3], [4, 5], [], [], [])
    design = Design(split, Settings(scale=False))
    assert design.terms == ["x", "x is missing", "c = a", "c = c"]
    assert design.train.X.tolist() == [[1, 0, 1, 0], [2, 0, 0, 0], [9, 0, 0, 0], [2, 1, 0, 1]]
    assert design.test.X.tolist() == [[100, 0, 0, 0], [2, 1, 1, 0]]


def test_a_category_seen_only_in_test_rows_is_counted():
    data = replace(draw(), features=pd.DataFrame({"c": np.resize(["a", "b"], 200)}))
    data.features.iloc[split_rows(data, Settings()).test[0]] = "new"
    study = run_study(data, QUICK)
    assert len(study.results["data"]["features"]) == 1
    assert study.split.notes[1].startswith("1 test row(s) have a category")


@pytest.mark.parametrize("classify", [False, True])
@pytest.mark.parametrize("column", [["rare"] + ["usual"] * 199, [5.0] + [np.nan] * 199])
def test_a_feature_may_be_constant_within_a_fold(classify, column):
    data = replace(draw(0, classify), features=pd.DataFrame({"c": column}))
    study = run_study(data, Settings(penalties=["none", "both"], epochs=10, seed=1))
    assert np.isfinite([model.validation for model in study.sweep["both"]]).all()


@pytest.mark.parametrize("unit", [1e-6, 1000])
def test_the_unit_of_the_target_changes_no_choice(unit):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 30))
    y = 200 + X[:, :3] @ [50, -30, 20] + 25 * rng.normal(size=50)
    first, second = (run_study(dataset(X, y * x), Settings(epochs=50)) for x in (1, unit))
    assert first.selected_name == second.selected_name
    assert first.selected.nonzero < 30
    for name, model in first.models.items():
        assert model.strength == second.models[name].strength
        assert_allclose(second.models[name].theta / unit, model.theta, atol=1e-6)


@pytest.mark.parametrize(
    ("target", "classes", "doubt"),
    [
        (lambda X: X[:, 0] - 2 * X[:, 2], (), "determine 'y' exactly, .* at 'x2', 'x0'\\."),
        (lambda X: X[:, 0].round(2), (), "determine 'y' almost exactly"),
        (lambda X: X[:, 3], "ab", "determine 'y' exactly, .* at 'x3'"),
        (lambda X: np.sin(1e3 * X[:, 0]), (), "no better than ignoring the features"),
    ],
)
def test_a_result_too_good_or_too_poor_is_the_first_doubt(target, classes, doubt):
    X = np.random.default_rng(0).normal(size=(200, 4))
    X[:, 3] = X[:, 3] > 0
    assert re.search(doubt, run_study(dataset(X, target(X), classes), QUICK).results["doubts"][0])


def test_an_ordinary_study_raises_no_doubt_and_an_edge_raises_one(classification, regression):
    assert classification.results["doubts"] == []
    assert regression.selected.strength == 1e-3
    (doubt,) = regression.results["doubts"]
    assert "lambda = 0.001 is at the edge of the grid: it is the weakest" in doubt


def test_a_class_with_few_test_rows_is_pointed_out():
    X = np.arange(100.0)[:, None]
    (note,) = split_rows(dataset(X, X[:, 0] < 10, "ab"), Settings()).doubts
    assert "only 2 test row(s)" in note


@pytest.mark.slow
@pytest.mark.parametrize("data", [datasets.diabetes, datasets.breast_cancer])
def test_a_penalised_fit_that_has_not_converged_has_no_score(data):
    study = run_study(data(), Settings(penalties=["lasso"], epochs=10, max_iter=2))
    failed = [point for point in study.results["sweep"]["lasso"] if not point["converged"]]
    assert failed
    for point in failed:
        assert {*point["train"].values(), *point["test"].values(), point["validation"]} == {None}
    assert study.selected.converged
    assert study.selected.folds_converged
    assert any("did not converge" in doubt for doubt in study.results["doubts"])
    assert re.search(r"lasso +\S+( +-){5} +no", repr(report.sections(study)["Regularisation"][2]))


def test_a_study_in_which_nothing_converges_says_so():
    with pytest.raises(ValueError, match="no penalised fit converged: raise --max-iter"):
        run_study(datasets.breast_cancer(), Settings(penalties=["ridge"], epochs=10, max_iter=1))


def test_an_unpenalised_fit_to_separable_classes_is_marked_and_not_chosen():
    X = np.random.default_rng(0).normal(size=(100, 2))
    X[:, 0] += 3 * np.sign(X[:, 0])
    study = run_study(dataset(X, X[:, 0] > 0, "ab"), replace(QUICK, penalties=["none", "ridge"]))
    assert not study.models["none_scaled"].converged
    assert study.selected_name == "ridge_scaled"


@pytest.mark.parametrize(
    ("task", "columns"),
    [(CLASSIFICATION, 3), (REGRESSION, 3), (REGRESSION, 20)],
    ids=["logistic", "linear on moments", "linear on rows"],
)
def test_an_interruption_ends_the_descents(monkeypatch, task, columns):
    started, finished = [], []

    def trainer(X, y, rates, epochs, poll):
        started.append(epochs)
        with suppress(CancelledError):  # hold the descent back until the interruption
            while True:
                poll()
        finished.append(task.trainer(X, y, rates, epochs, poll))

    def interrupted(_):
        raise KeyboardInterrupt

    module = "coursework.regression_models.study"
    monkeypatch.setattr(f"{module}.{task.name.upper()}", replace(task, trainer=trainer))
    monkeypatch.setattr(f"{module}.Study._sweep", interrupted)
    X = np.random.default_rng(0).normal(size=(50, columns))
    data = dataset(X, X[:, 0] > 0, "ab" if task is CLASSIFICATION else ())
    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        run_study(data, QUICK)
    assert started
    assert not finished
    assert threading.active_count() <= threads


def test_the_fits_that_lbfgs_cuts_off_have_no_penalty(classification):
    *_, last = stops = classification.results["lbfgs"]
    assert not stops[0]["converged"]
    assert last["converged"]
    plain = classification.results["models"]["none_scaled"]["train"]["log_loss"]
    assert last["train"] == pytest.approx(plain, rel=1e-5)  # ridge at C = 1 is 0.5% above it


def test_a_figure_ignores_the_users_matplotlib_settings(regression):
    usual = figures.picture(figures.coefficients, regression).png
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        assert figures.picture(figures.coefficients, regression).png == usual


def test_rates_straddle_the_limit(regression):
    for trial in regression.trials.values():
        for run in trial.runs:
            assert (run.status == "diverged") == (run.losses[-1] > run.losses[0])
        assert [run.status == "diverged" for run in trial.runs] == [False] * 5 + [True]
        assert trial.best is trial.runs[4]


@pytest.mark.parametrize(
    ("noise", "phrases"),
    [
        (lambda x, e: e, ["no clear bend", "no clear trend"]),
        (lambda x, e: e + (x - 2) ** 2, ["higher --degree"]),
        (lambda x, e: e * x, ["grows with"]),
    ],
)
def test_the_commentary_on_residuals_follows_the_data(noise, phrases):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 4, 1000)
    text = comment(1000, **residual_shape(x + noise(x, rng.normal(size=1000)), x))
    assert all(phrase in text for phrase in phrases)


@pytest.mark.parametrize("seed", range(3))
def test_the_bend_is_what_a_line_leaves_of_a_parabola_and_rounding_has_none(seed):
    x, y = np.random.default_rng(seed).lognormal(size=(2, 50))
    bend = x**2 - np.polyval(np.polyfit(x, x**2, 1), x)
    assert residual_shape(y, x)["curvature"] == pytest.approx(np.corrcoef(bend, y - x)[0, 1])
    assert residual_shape(y, 0.1 + (x > 1))["curvature"] == 0  # a line goes through two points
    for fitted in (np.ones(50), 1 + 1e-15 * x, y, y + 1e-15 * x):
        assert residual_shape(y, fitted) == {"curvature": 0, "fanning": 0}


def test_a_bend_shows_however_faint_the_fit():
    x = np.linspace(-1, 1, 200)
    assert residual_shape(x**2, 1e-6 * x)["curvature"] == pytest.approx(1)


def test_the_decision_regions_reach_a_test_row_beyond_the_training_rows():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 2)), rng.random(100) < 0.5
    X[split_rows(dataset(X, y, "ab"), QUICK).test[0]] = 50, -50
    decision_regions(run_study(dataset(X, y, "ab"), QUICK), figure := Figure())
    shades = min(figure.axes[0].collections, key=lambda artist: artist.zorder)
    corners = np.vstack([path.vertices for path in shades.get_paths()])
    assert corners[:, 0].max() > 50
    assert corners[:, 1].min() < -50


def test_confusion_and_calibration_by_hand():
    p = np.array([0.1, 0.1, 0.1, 0.1, 0.9, 0.9])
    y, z = np.array([0, 0, 0, 1, 1, 1.0]), np.log(p / (1 - p))
    assert confusion(y, z) == [[3, 0], [1, 2]]
    assert calibrate(y, z)["error"] == pytest.approx((4 * 0.15 + 2 * 0.1) / 6)


def test_sizes_past_the_limits_are_refused():
    with pytest.raises(ValueError, match="5,455 terms"):
        split_rows(datasets.breast_cancer(), Settings(degree=3))
    with pytest.raises(ValueError, match="'x0' reach"):
        split_rows(dataset(1e200 * np.arange(30.0)[:, None], np.arange(30)), Settings())


@pytest.mark.parametrize(
    ("file", "options", "rows", "score", "least"),
    [
        ("concrete/Concrete_Data.csv", TableOptions("9"), 1030, "r2", 0.55),
        ("wine_quality/winequality-red.csv", TableOptions("quality"), 1599, "r2", 0.3),
        ("penguins/penguins.csv", TableOptions("body_mass_g"), 342, "r2", 0.8),
        ("penguins/penguins.csv", TableOptions("sex"), 333, "accuracy", 0.85),
        ("banknote/data_banknote_authentication.txt", TableOptions("5"), 1372, "accuracy", 0.97),
        ("everyday/AmesHousing.csv", TableOptions("SalePrice"), 2930, "r2", 0.85),
        ("everyday/auto-mpg.data", TableOptions("1"), 398, "r2", 0.8),
        ("everyday/mushrooms.csv", TableOptions("type"), 8124, "accuracy", 0.99),
        ("everyday/telco.csv", TableOptions("Churn"), 7043, "accuracy", 0.78),
        ("everyday/titanic.csv", TableOptions("Survived"), 891, "accuracy", 0.78),
    ],
)
@pytest.mark.slow
def test_public_tables(public_data, file, options, rows, score, least):
    data = datasets.from_table(public_data / file, options, classify=score == "accuracy")
    study = run_study(data, Settings(penalties=["ridge"]))
    assert study.results["data"]["rows"] == rows
    assert study.selected.scores["test"][score] > least
    if "concrete" in file:
        assert study.trials["unscaled"].limit == pytest.approx(6e-7, rel=0.02)


@pytest.mark.parametrize("offset", [0, 1e6])
def test_converged_means_near_the_minimum_however_large_the_first_loss(offset):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 2))
    data = dataset(X, offset + X[:, 0] + rng.normal(size=100))
    trial = run_study(data, Settings(penalties=["none"])).trials["unscaled"]
    assert trial.best.status == "converged"
    for run in (run for run in trial.runs if run.status == "converged"):
        before, after = run.losses[run.converged_at - 1 : run.converged_at + 1]
        assert before > 1.001 * trial.minimum >= after


@pytest.mark.slow
def test_the_report_explains_tied_fits(regression):
    X = np.random.default_rng(0).normal(size=(30, 60))
    study = run_study(dataset(X, 1e-5 * X[:, 0]), Settings(penalties=["lasso"]))
    assert study.results["models"]["scratch_gd_scaled"]["converged"]  # an exact fit
    for each, expected in ((study, True), (regression, False)):
        assert ("collinear" in report.sections(each)["From scratch"][0].text) == expected


def test_the_keys_of_metrics_json(regression, classification):
    shared = {"study", "answer", "doubts", "seed", "settings", "versions", "data", "selected"}
    shared |= {"models", "comparison", "sweep", "gradient_descent"}
    assert set(regression.results) == shared | {"residuals"}
    assert set(classification.results) == shared | {"confusion", "calibration", "lbfgs"}
    assert set(classification.results["models"]["both_scaled"]) == {
        *("penalty", "C", "degree", "scaled", "converged", "train", "test", "validation"),
        *("folds_converged", "nonzero", "norm", "intercept", "coefficients"),
    }


@pytest.mark.parametrize("limits", [(0.6, 0.7), (0.21, 0.9), (0.01, 3), (1e-21, 30)])
def test_a_logarithmic_axis_always_has_labels(limits):
    ax = Figure().subplots()
    ax.set(ylim=limits)
    figures.log_axis(ax, "y")
    assert 2 <= sum(limits[0] <= tick <= limits[1] for tick in ax.get_yticks()) <= 15


@pytest.mark.parametrize("offset", [0, 1e5, 1.7e9])
def test_a_fit_that_ignores_a_timestamp_is_not_called_converged(offset):
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(300, 2))
    X, y = Z + np.array([offset, 0]), 1.0 * (Z @ [2, 1] + rng.logistic(size=300) > 0)
    for columns, converged in (([1, 1], True), ([0, 1], False)):
        fitted = LogisticRegression(tol=1e-8).fit(Z * columns, y)
        fitted.intercept_ -= offset * fitted.coef_[0, 0]
        assert solution(fitted, Rows(X, y))[1] == converged
