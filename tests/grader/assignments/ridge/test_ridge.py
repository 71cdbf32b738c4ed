import numpy as np
import pytest
from ridge import NotFittedError

from hwgrader import compare, expect, grades

RNG = np.random.default_rng(0)
X = RNG.normal(2, 1, (23, 4))
Y = X @ [1.0, -0.5, 0.0, 0.2] + 3 + RNG.normal(size=23)
NEW = RNG.normal(size=(6, 4))


@pytest.fixture
def fitted(submitted):
    model = submitted(alpha=0.5)
    model.fit(X, Y)
    return model


@grades("Ridge.__init__", 1)
def test_alpha(submitted):
    """The penalty is checked and kept."""
    compare(submitted(alpha=0.25).alpha, 0.25, name="alpha")
    with pytest.raises(ValueError):
        submitted(alpha=-1)


@grades("Ridge.fit", 2)
@pytest.mark.parametrize("alpha", [0, 0.5, 30])
def test_fit(submitted, alpha):
    """Weights and intercept."""
    # Ridge is plain least squares with one more row for each weight.
    rows = np.block([[X, np.ones((23, 1))], [np.sqrt(alpha) * np.eye(4), np.zeros((4, 1))]])
    want = np.linalg.lstsq(rows, np.r_[Y, np.zeros(4)], rcond=None)[0]
    model = submitted(alpha)
    model.fit(X, Y)
    compare(model.coef_, want[:4], name="coef_")
    compare(model.intercept_, want[4], name="intercept_")


@grades("Ridge.fit", 1)
def test_chaining(submitted):
    """fit returns the model."""
    model = submitted()
    assert model.fit(X, Y) is model, "fit should return self"


@grades("Ridge.predict", 3)
def test_predict(fitted, solution):
    """Predictions."""
    compare(fitted.predict(NEW), solution(alpha=0.5).fit(X, Y).predict(NEW))


@grades("Ridge.predict", 1)
def test_not_fitted(submitted):
    """No prediction before fit."""
    with pytest.raises(NotFittedError):
        submitted().predict(NEW)


@grades("cross_validate", 5)
def test_folds(submitted):
    """Each fold's error."""
    expect(submitted, X, Y, 0.5)
    expect(submitted, X, Y, alpha=10, n_folds=3)


@grades("best_alpha", 3)
def test_choice(submitted):
    """The best penalty."""
    alphas = [1000, 0.01, 1, 3, 10, 100]
    expect(submitted, X, Y, alphas)
    expect(submitted, X, Y, alphas, n_folds=2)
