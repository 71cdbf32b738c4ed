import numpy as np
import pytest
from numpy.testing import assert_allclose

from coursework.regression_models import (
    check_gradient,
    cross_entropy,
    mean_squared_error,
    predict,
    predict_proba,
)

OBJECTIVES = [mean_squared_error, cross_entropy]
UNITS = np.array([1e-5, 1, 1e5])


def draw(seed):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(40, 3)) * UNITS, rng.random(40), rng.normal(size=4) / [1, *UNITS]


def test_values_by_hand():
    X = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 1]]
    assert_allclose(predict(X, [1, 2, 3, 4]), [1, 3, 4, 10])
    loss, gradient = mean_squared_error(X, [1, 3, 4, 10], [0] * 4)
    assert_allclose([loss, *gradient], [31.5, -9, -6.5, -7, -5])
    loss, gradient = cross_entropy(X, [0, 0, 0, 1], [0] * 4)
    assert_allclose([loss, *gradient], [np.log(2), 0.25, 0, 0, -0.125])


def test_huge_scores():
    assert_allclose(predict_proba([[-800], [-100], [800]], [0, 1]), [0, np.exp(-100), 1])
    assert cross_entropy([[800]], [0], [0, 1])[0] == 800
    assert_allclose(cross_entropy([[100]], [1], [0, 1])[0], np.exp(-100))


def test_theta_without_its_intercept_is_refused():
    with pytest.raises(ValueError, match="theta must have length 3"):
        predict([[1, 2]], [1, 2])


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("seed", range(5))
def test_right_gradients_pass_the_check(objective, seed):
    assert check_gradient(objective, *draw(seed)) < 1e-7


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("entry", range(4))
def test_a_slip_in_any_entry_fails_the_check(objective, entry):
    def slipped(X, y, theta):
        loss, gradient = objective(X, y, theta)
        gradient[entry] *= 2
        return loss, gradient

    assert check_gradient(slipped, *draw(0)) > 1e-3
