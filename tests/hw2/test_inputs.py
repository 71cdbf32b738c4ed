"""Awkward and bad input, tried on every argument that it can reach."""

import inspect
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hw2_linear_regression as linear
import hw2_logistic_regression as logistic

GOOD = {
    "x1_N": [20, 100, 3],
    "x2_N": [10, 2, 120],
    "y_N": [1, 0, 1],
    "yhat_N": [40, 0, 0],
    "p_N": [1, 1, 0],
    "w_D": [0, 0, 0, 1],
    "lr": 1e-7,
    "num_epochs": 3,
    "n": 5,
}
FITS = [linear.fit_linear_regression_gd, logistic.fit_logistic_regression_gd]
GENERATORS = [
    linear.generate_interaction_synthetic_data,
    logistic.generate_interaction_synthetic_classification_data,
]
ON_ARRAYS = [
    linear.predict_interaction_linear_regression,
    linear.compute_mse_loss,
    linear.compute_mse_gradient,
    logistic.predict_proba_logistic_regression,
    logistic.compute_bce_loss,
    logistic.compute_bce_gradient,
    *FITS,
]


def arrays_of(function):
    return [name for name in inspect.signature(function).parameters if name[-2:] in ("_N", "_D")]


def call(function, **changes):
    names = inspect.signature(function).parameters
    return function(**{name: GOOD[name] for name in names if name in GOOD} | changes)


def flat(result):
    return np.hstack(result if isinstance(result, tuple) else [result])


every_array = pytest.mark.parametrize(
    ("function", "name"), [(f, name) for f in ON_ARRAYS for name in arrays_of(f)]
)


@every_array
@pytest.mark.parametrize("shape", [(-1, 1), (1, -1)])
def test_a_column_or_row_is_refused_with_its_shape(function, name, shape):
    bad = np.reshape(GOOD[name], shape)
    with pytest.raises(ValueError, match=f"{name}.*{re.escape(str(bad.shape))}"):
        call(function, **{name: bad})


@every_array
@pytest.mark.parametrize("bad", [[], 1.0, None, ["a", "b", "c"], [[1], [1, 0]], [1j, 0, 0]])
def test_what_is_not_a_vector_is_refused_by_name(function, name, bad):
    with pytest.raises(ValueError, match=name):
        call(function, **{name: bad})


@every_array
def test_wrong_lengths_get_the_handouts_message(function, name):
    samples = [n for n in arrays_of(function) if n != "w_D"]
    listed = " and ".join(samples) if len(samples) == 2 else "x1_N, x2_N, and y_N"
    message = "w_D must have length 4" if name == "w_D" else f"{listed} must have the same length"
    with pytest.raises(ValueError, match=f"^{message}$"):
        call(function, **{name: [1]})


@pytest.mark.parametrize("function", ON_ARRAYS)
@pytest.mark.parametrize("convert", [tuple, np.uint8, np.int8, np.float16, np.float32])
def test_any_container_or_dtype_gives_the_float64_result(function, convert):
    got = call(function, **{name: convert(GOOD[name]) for name in arrays_of(function)})
    want = call(function, **{name: np.float64(GOOD[name]) for name in arrays_of(function)})
    assert_array_equal(flat(got), flat(want))
    assert flat(got).dtype == np.float64


@pytest.mark.parametrize("function", ON_ARRAYS)
def test_series_pair_up_by_position(function):
    pd = pytest.importorskip("pandas")
    series = {
        name: pd.Series(GOOD[name], index=10 * i + np.arange(len(GOOD[name])))
        for i, name in enumerate(arrays_of(function))
    }
    assert_array_equal(flat(call(function, **series)), flat(call(function)))


def test_small_integers_do_not_wrap():
    assert repr(linear.compute_mse_loss(np.uint8([40]), np.uint8([8]))) == "1024.0"
    x1, x2, w = np.int8([20]), np.int8([10]), np.int8([0, 0, 0, 1])
    assert linear.predict_interaction_linear_regression(x1, x2, w).tolist() == [200.0]
    assert logistic.sigmoid(np.uint8([1]))[0] == pytest.approx(0.7310585786)


def test_bce_is_guarded_at_both_ends():
    assert logistic.compute_bce_loss([0, 1], np.float32([0.25, 1])) == pytest.approx(0.143841, 1e-6)
    perfect = logistic.compute_bce_loss([1, 0], [1, 0])
    assert type(perfect) is float and 0 <= perfect < 1e-9
    worst = [logistic.compute_bce_loss([1], [0]), logistic.compute_bce_loss([0], [1])]
    assert worst == pytest.approx([15 * np.log(10)] * 2, rel=1e-4)


@pytest.mark.parametrize("bad", [-1, 1.001, np.nan, np.inf])
@pytest.mark.parametrize(
    ("function", "name"),
    [
        (logistic.compute_bce_loss, "y_N"),
        (logistic.compute_bce_loss, "p_N"),
        (logistic.compute_bce_gradient, "y_N"),
        (logistic.fit_logistic_regression_gd, "y_N"),
    ],
)
def test_labels_and_probabilities_lie_in_the_unit_interval(function, name, bad):
    with pytest.raises(ValueError, match=name):
        call(function, **{name: [0, bad, 1]})


def test_sigmoid_saturates_quietly_even_where_numpy_is_told_to_raise():
    with np.errstate(all="raise"):
        got = logistic.sigmoid([[-800, 800], [-np.inf, np.inf]])
    assert_allclose(got, [[0, 1], [0, 1]], rtol=0, atol=1e-300)
    assert repr(logistic.sigmoid(0)) == "0.5"


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("name", ["x1_N", "x2_N", "y_N"])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_fits_refuse_data_that_is_not_finite(fit, name, bad):
    with pytest.raises(ValueError, match=name):
        call(fit, **{name: [0, bad, 1]})


@pytest.mark.parametrize("bad", [-0.1, np.nan, np.inf])
@pytest.mark.parametrize(
    ("function", "name"), [(f, "lr") for f in FITS] + [(g, "noise_std") for g in GENERATORS]
)
def test_rates_and_deviations_are_finite_and_not_negative(function, name, bad):
    with pytest.raises(ValueError, match=f"^{name} "):
        call(function, **{name: bad})


def test_a_nan_threshold_is_refused():
    with pytest.raises(ValueError, match="threshold"):
        call(GENERATORS[1], threshold=np.nan)


@pytest.mark.parametrize(
    ("function", "name"), [(f, "num_epochs") for f in FITS] + [(g, "n") for g in GENERATORS]
)
def test_counts_are_truncated_and_at_least_1(function, name):
    assert len(call(function, **{name: 2.9})[1]) == 2
    with pytest.raises(ValueError, match=f"^{name} must be at least 1$"):
        call(function, **{name: 0.9})


def test_a_rising_loss_gives_the_iterates_and_one_warning_at_the_caller():
    with pytest.warns(RuntimeWarning, match="lr=0.1") as caught:
        _, losses = FITS[0]([10, 20, 30], [1, 3, 2], [1, 2, 3], num_epochs=20)
    assert 2e105 < losses[-1] < 4e105
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(RuntimeWarning, match="lr=0.5"):
        FITS[1]([10, 20, 30], [1, 3, 2], [1, 0, 1], num_epochs=2)


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("num_epochs", [1, 2, 200])
def test_overflow_names_lr(fit, num_epochs):
    with pytest.raises(ValueError, match="lr="):
        fit([10, 20, 30], [1, -3, 2], [1, 0, 1], 1e308, num_epochs)


def test_slow_overflow_names_lr():
    with pytest.raises(ValueError, match=r"lr=0\.1"):
        FITS[0]([10, 20, 30], [1, 3, 2], [1, 2, 3], num_epochs=200)


@pytest.mark.parametrize("fit", FITS)
def test_a_rate_of_zero_stays_put_in_silence(fit):
    assert call(fit, lr=0)[0].tolist() == [0, 0, 0, 0]


@every_array
def test_masked_entries_are_refused_by_name(function, name):
    hidden = np.ma.masked_array(GOOD[name], np.arange(len(GOOD[name])) == 1)
    with pytest.raises(ValueError, match=f"^{name} has masked entries"):
        call(function, **{name: hidden})
    nothing_hidden = np.ma.masked_array(GOOD[name])
    assert_array_equal(flat(call(function, **{name: nothing_hidden})), flat(call(function)))


def test_sigmoid_refuses_masked_entries():
    with pytest.raises(ValueError, match=r"^z_N has masked entries"):
        logistic.sigmoid(np.ma.masked_equal([1, -999], -999))


def test_a_perfect_bce_is_only_what_the_clip_leaves():
    for y in ([0], [1], [1, 0]):
        assert logistic.compute_bce_loss(y, y) == pytest.approx(1e-15, rel=1e-2, abs=0)
