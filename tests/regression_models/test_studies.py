"""The studies' numbers against scikit-learn used directly, and against known truths."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

pytest.importorskip("sklearn", reason="needs the coursework extra")
pytest.importorskip("matplotlib", reason="needs the coursework extra")
pytest.importorskip("clevercsv", reason="needs the coursework extra")

from matplotlib.figure import Figure
from sklearn import metrics
from sklearn.linear_model import ElasticNet, Lasso, LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from coursework.regression_models import datasets, diagnostics, figures, pipelines, statements
from coursework.regression_models.cells import Column
from coursework.regression_models.datasets import Dataset, TableOptions
from coursework.regression_models.settings import Settings
from coursework.regression_models.splitting import split_rows
from coursework.regression_models.study import run_study


def dataset(X, y, classes=()):
    features = [Column(f"x{j}", values) for j, values in enumerate(X.T)]
    return Dataset("test", "", features, Column("y", 1.0 * y, list(classes)), np.arange(len(y)) + 1)


def draw(seed=0, classify=False):
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(200, 3))
    y = Z @ [1, -2, 0] + rng.logistic(size=200)
    X = (Z + 2) * [1, 100, 0.1]
    return dataset(X, y > 1, ["no", "yes"]) if classify else dataset(X, y)


@pytest.fixture(scope="module")
def regression():
    return run_study(datasets.diabetes())


@pytest.fixture(scope="module")
def classification():
    return run_study(draw(classify=True))


def test_built_in_data_is_in_raw_units():
    assert datasets.diabetes().features[0].values[0] == 59  # the first patient's age
    assert datasets.breast_cancer().target.values.sum() == 212  # the malignant cases


def test_from_scratch_agrees_with_the_library(regression, classification):
    assert regression.results["comparison"]["coefficient_gap"] < 1e-8
    assert classification.results["comparison"]["coefficient_gap"] < 1e-4
    assert classification.results["comparison"]["gradient_check"] < 1e-7


@pytest.mark.parametrize(
    ("penalty", "cls"), [("ridge", Ridge), ("lasso", Lasso), ("both", ElasticNet)]
)
def test_regression_sweep_matches_plain_pipelines(regression, penalty, cls):
    train, test, path = *regression.split.sides.values(), regression.results["sweep"][penalty]
    assert [point["lambda"] for point in path] == [1e-3, 1e-2, 1e-1, 1, 10]
    for point in path:
        model = make_pipeline(StandardScaler(), cls(point["lambda"], tol=1e-9, max_iter=10**5))
        folds = cross_val_score(
            model,
            train.X,
            train.y,
            cv=regression.split.folds,
            scoring="neg_root_mean_squared_error",
        )
        predicted = model.fit(train.X, train.y).predict(test.X)
        rmse = metrics.root_mean_squared_error(test.y, predicted)
        expected = [-folds.mean(), rmse, metrics.r2_score(test.y, predicted)]
        assert_allclose([point["validation"], *point["test"].values()], expected, rtol=1e-4)
    chosen = regression.results["models"][f"{penalty}_scaled"]
    assert chosen["validation"] == min(point["validation"] for point in path)


@pytest.mark.parametrize(("penalty", "l1_ratio"), [("ridge", 0), ("lasso", 1), ("both", 0.5)])
def test_classification_scores_match_plain_pipelines(classification, penalty, l1_ratio):
    record, split = classification.results["models"][f"{penalty}_scaled"], classification.split
    model = LogisticRegression(
        C=record["C"], l1_ratio=l1_ratio, solver="saga", tol=1e-9, max_iter=9999
    )
    pipeline = make_pipeline(StandardScaler(), model).fit(split.train.X, split.train.y)
    for side, (X, y, _) in split.sides.items():
        p, labels = pipeline.predict_proba(X)[:, 1], pipeline.predict(X)
        names = ("accuracy", "precision", "recall", "f1")
        expected = {name: getattr(metrics, f"{name}_score")(y, labels) for name in names}
        expected["roc_auc"], expected["log_loss"] = (
            metrics.roc_auc_score(y, p),
            metrics.log_loss(y, p),
        )
        expected["rmse"] = metrics.brier_score_loss(y, p) ** 0.5
        assert record[side] == pytest.approx(expected, rel=1e-3)


def test_the_split_is_stratified_and_disjoint(classification):
    train, test = classification.split.sides.values()
    assert abs(train.y.mean() - test.y.mean()) < 1 / len(test.y)
    assert sorted([*train.lines, *test.lines]) == list(range(1, 201))


@pytest.mark.parametrize("classify", [False, True])
def test_test_rows_change_no_fit_and_no_choice(classify):
    data, settings = draw(1, classify), Settings(degree=2, penalties=["ridge"], epochs=50)
    first = run_study(data, settings)
    is_test = np.isin(data.lines, first.split.test.lines)

    def spoil(column):
        return replace(column, values=np.where(is_test, 7 - 50 * column.values, column.values))

    data = replace(data, features=list(map(spoil, data.features)))
    second = run_study(data if classify else replace(data, target=spoil(data.target)), settings)
    for name, model in first.results["models"].items():
        assert model["test"] != second.results["models"][name]["test"]
        assert model | {"test": 0} == second.results["models"][name] | {"test": 0}


def test_a_category_seen_only_in_test_rows_gets_no_column():
    data = draw()
    codes = 1.0 * (data.lines % 2)
    codes[split_rows(data, Settings()).test.lines[0] - 1] = 2
    data = replace(data, features=[Column("c", codes, ["a", "b", "new"])])
    split = split_rows(data, Settings())
    assert split.names == ["c = b"]
    assert "In 1 test row(s) it has a new one, read as 'a'" in split.notes[0]


def test_a_class_with_few_test_rows_is_pointed_out():
    X = np.arange(100.0)[:, None]
    (note,) = split_rows(dataset(X, X[:, 0] < 10, "ab"), Settings()).notes
    assert "only 2 test row(s)" in note


@pytest.mark.parametrize("scale", [False, True])
def test_polynomial_terms_survive_the_rank_cutoff(scale):
    x = np.linspace(1e5, 3e6, 60)
    y = 1 + 1e-6 * x - 2e-12 * x**2 + 1e-18 * x**3
    X = np.column_stack([x, 3 * x])  # collinear as well as badly scaled
    model, _ = pipelines.fit_linear(X[::2], y[::2], "none", None, Settings(scale=scale, degree=3))
    assert_allclose(model.predict(X[1::2]), y[1::2], rtol=1e-8)


def test_unconverged_fits_are_marked(regression):
    X, y, _ = regression.split.train
    assert not pipelines.fit_linear(X, y, "lasso", 1e-3, Settings(max_iter=2))[1]
    assert not regression.results["models"]["scratch_gd_unscaled"]["converged"]
    X, y, _ = split_rows(draw(classify=True), Settings()).train
    assert pipelines.fit_logistic(X, y, "both", 1, Settings())[1]
    assert not pipelines.fit_logistic(X, y, "both", 1, Settings(scale=False))[1]
    separable = 1.0 * (X[:, 0] > 2)
    assert not pipelines.fit_logistic(X, separable, "none", None, Settings())[1]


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
    found = diagnostics.residuals(x + noise(x, rng.normal(size=1000)), x)
    text = statements.residuals({"residuals": found, "data": {"train_rows": 1000}})
    assert all(phrase in text for phrase in phrases)


def test_confusion_and_calibration_by_hand():
    p = np.array([0.1, 0.1, 0.1, 0.1, 0.9, 0.9])
    found = diagnostics.classes(np.array([0, 0, 0, 1, 1, 1.0]), np.log(p / (1 - p)))
    assert found["confusion"] == [[3, 0], [1, 2]]
    assert found["calibration"]["error"] == pytest.approx((4 * 0.15 + 2 * 0.1) / 6)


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
        ("penguins/penguins.csv", TableOptions("body_mass_g"), 333, "r2", 0.8),
        ("penguins/penguins.csv", TableOptions("sex"), 333, "accuracy", 0.85),
        ("banknote/data_banknote_authentication.txt", TableOptions("5"), 1372, "accuracy", 0.97),
    ],
)
def test_public_tables(public_data, file, options, rows, score, least):
    data = datasets.from_table(public_data / file, options, classify=score == "accuracy")
    study = run_study(data, Settings(penalties=["ridge"]))
    assert study.results["data"]["rows"] == rows
    assert study.selected.record["test"][score] > least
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


def test_the_report_explains_tied_fits_and_an_empty_lasso(regression):
    X = np.random.default_rng(0).normal(size=(30, 60))
    study = run_study(dataset(X, 1e-5 * X[:, 0]), Settings(penalties=["lasso"]))
    assert study.results["models"]["scratch_gd_scaled"]["converged"]  # an exact fit
    for each, expected in ((study, True), (regression, False)):
        assert ("collinear" in statements.comparison(each.task, each.results)) == expected
        assert ("removes every" in statements.penalty(each.task, each.results, "lasso")) == expected


@pytest.mark.parametrize("limits", [(0.6, 0.7), (0.21, 0.9), (0.01, 3), (1e-21, 30)])
def test_a_logarithmic_axis_always_has_labels(limits):
    ax = Figure().subplots()
    ax.set(yscale="log", ylim=limits)
    figures._plain_ticks(ax.yaxis)
    assert 2 <= sum(limits[0] <= tick <= limits[1] for tick in ax.get_yticks()) <= 15


@pytest.mark.parametrize("offset", [0, 1e5, 1.7e9])
def test_a_fit_that_ignores_a_timestamp_is_not_called_converged(offset):
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(300, 2))
    X, y = Z + np.array([offset, 0]), 1.0 * (Z @ [2, 1] + rng.logistic(size=300) > 0)
    best = metrics.log_loss(y, LogisticRegression().fit(Z, y).predict_proba(Z))
    model, converged = pipelines.fit_logistic(X, y, "lasso", 1, Settings(scale=False))
    assert converged == (metrics.log_loss(y, model.predict_proba(X)) < 1.01 * best)
