import re
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose

from coursework.regression_models import least_squares, predict

DIGITS = {"Norris": 12, "Pontius": 12, "Filip": 7, "Longley": 10}
DIGITS |= {f"Wampler{i}": digits for i, digits in enumerate([8, 12, 8, 7, 5], 1)}


def draw(seed, rows=60, columns=3):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, columns)), rng.normal(size=rows)


def plain_fit(X, y):
    return np.linalg.lstsq(np.column_stack([np.ones(len(X)), X]), y, rcond=None)[0]


def test_a_line_by_hand():
    theta = least_squares([[0], [1], [2]], [1, 2, 6])
    assert theta.dtype == np.float64
    assert_allclose(theta, [0.5, 2.5])


@pytest.mark.parametrize(("name", "digits"), DIGITS.items())
def test_certified_digits_of_nist(public_data, name, digits):
    lines = (public_data / "nist_strd" / f"{name}.dat").read_text().splitlines()
    certified = np.array([line.split()[1] for line in lines if re.match(r"\s*B\d", line)], float)
    data = np.loadtxt(lines[60:])
    X = data[:, 1:] if name == "Longley" else data[:, 1:] ** np.arange(1, len(certified))
    assert_allclose(least_squares(X, data[:, 0]), certified, rtol=10.0**-digits)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("rows", [60, 50_000])
def test_units_change_nothing_but_the_weights(seed, rows):
    X, y = draw(seed, rows)
    units = np.array([1e-150, 1, 1e150])
    assert_allclose(least_squares(X * units, y) * [1, *units], plain_fit(X, y), rtol=1e-9)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("rows", [60, 50_000])
def test_redundant_columns_change_no_prediction(seed, rows):
    X, y = draw(seed, rows)
    redundant = [np.full(rows, 0.1), np.zeros(rows), X[:, 0], X[:, 1] - 3 * X[:, 2], X[:, 0] + 1e4]
    wide = np.column_stack([X, *redundant])
    theta = least_squares(wide, y)
    assert_allclose(predict(wide, theta), predict(X, plain_fit(X, y)), atol=1e-9)
    assert_allclose(theta[4:6], 0, atol=1e-12)
    assert np.abs(theta[1:]).max() < 10


def test_a_timestamp_keeps_its_slope():
    seconds = np.arange(100.0)
    assert least_squares(1.7e9 + seconds[:, None], 3 * seconds)[1] == pytest.approx(3, rel=1e-12)


@pytest.mark.parametrize("rows", [1, 5])
def test_more_columns_than_rows_interpolates(rows):
    X, y = draw(0, rows, 20)
    assert_allclose(predict(X, least_squares(X, y)), y)


def test_a_target_near_the_top_of_float64_keeps_its_fit():
    X = np.linspace(0, 1, 2500)[:, None]
    y = np.cos(6.28 * X[:, 0])
    assert_allclose(least_squares(X, 3e306 * y), 3e306 * plain_fit(X, y), rtol=1e-9)


def test_an_answer_beyond_float64_is_refused():
    with pytest.raises(ValueError, match="overflowed"):
        least_squares([[0], [1e-200]], [0, 1e200])


@pytest.mark.parametrize(
    ("origin", "step"), [(1e12, 1), (1e15, 1), (-1e15, 1), (1e14, 0.125), (2.0**60, 256)]
)
@pytest.mark.parametrize("others", [0, 3])
def test_a_column_that_varies_only_in_its_last_digits_keeps_its_slope(origin, step, others):
    k, Z = np.arange(10.0), draw(0, 10, others)[0]
    theta = least_squares(np.column_stack([origin + step * k, Z]), 2 * k + 1 + Z.sum(axis=1))
    assert_allclose(theta, [1 - 2 * origin / step, 2 / step, *[1] * others], rtol=1e-8)


def test_a_column_that_varies_only_by_rounding_gets_no_weight():
    X, y = draw(0)
    wide = np.column_stack([X, np.resize([0.1 + 0.2, 0.3], len(X))])
    assert_allclose(least_squares(wide, y), [*plain_fit(X, y), 0], atol=1e-12)


def exact_fit(X, y):
    """Solve the normal equations in fractions, by Gauss-Jordan elimination."""
    rows = np.vectorize(Fraction)(np.column_stack([np.ones(len(X)), X, y]))
    system = rows[:, :-1].T @ rows
    for i in range(len(system)):
        pivot = system[i] / system[i, i]
        system -= np.outer(system[:, i], pivot)
        system[i] = pivot
    return system[:, -1].astype(float)


@pytest.mark.parametrize("seed", range(10))
def test_weights_are_exact_whatever_each_columns_origin_and_unit(seed):
    X, noise = draw(seed, 30)
    rng = np.random.default_rng(seed)
    origins, units = 10.0 ** rng.integers(0, 15, 3), 10.0 ** rng.integers(-99, 99, 3)
    y, X = X @ [1, -2, 3] + noise, (X + origins) * units
    assert_allclose(least_squares(X, y), exact_fit(X, y), rtol=1e-8)


@pytest.mark.skipif(np.finfo(np.longdouble).eps > 1e-18, reason="there are no wider floats here")
@pytest.mark.parametrize("seed", range(10))
def test_wider_floats_win_back_digits_on_nearly_collinear_columns(seed):
    X, noise = draw(seed, 30)
    X = X[:, :1] + 1e-8 * X
    y = 1 + X @ [1, -2, 3] + 1e-9 * noise
    assert_allclose(least_squares(X, y), exact_fit(X, y), rtol=1e-10)  # lstsq keeps about 8 digits
