"""The Gaussian Bayes rule."""

import numpy as np
import pytest

from coursework.hw4_logistic import bayes_scores
from coursework.hw4_logistic.points import sample_classes, stack_classes

GRID = np.array([(a, b) for b in np.linspace(-5, 10, 100) for a in np.linspace(-5, 10, 100)])


def test_one_dimension_by_hand():
    # Class 0 has mean 0, variance 2 and prior 2/5; class 1 has mean 4, variance 4 and prior 3/5.
    scores = bayes_scores([[0], [4]], [[-1], [1], [2], [4], [6]], [0, 0, 1, 1, 1])
    np.testing.assert_allclose(scores, np.log(1.5 / np.sqrt(2)) + np.array([-2, 4]))


@pytest.mark.parametrize("seed", range(5))
def test_scipy_agrees_on_the_whole_grid(seed):
    stats = pytest.importorskip("scipy.stats")
    class0, class1 = sample_classes(seed=seed)
    classes = class0, class1[: 10 + 10 * seed]
    joint0, joint1 = (
        stats.multivariate_normal(c.mean(axis=0), np.cov(c.T)).logpdf(GRID) + np.log(len(c))
        for c in classes
    )
    scores = bayes_scores(GRID, *stack_classes(*classes))
    np.testing.assert_allclose(scores, joint1 - joint0, atol=1e-10)


@pytest.mark.parametrize("seed", range(5))
def test_an_affine_map_changes_nothing(seed):
    X, y = stack_classes(*sample_classes(seed=seed))
    M, shift = np.random.default_rng(seed).normal(size=(2, 2)) * [1e-9, 1e3], [0, 1e9]
    moved = bayes_scores(GRID @ M + shift, X @ M + shift, y)
    np.testing.assert_allclose(moved, bayes_scores(GRID, X, y), atol=1e-6)


@pytest.mark.parametrize(
    ("class1", "message"),
    [
        (np.zeros((0, 2)), "at least 3 points in class 1, got 0"),
        ([[0, 1], [1, 0]], "at least 3 points in class 1, got 2"),
        ([[0.1, 0.3], [0.2, 0.6], [0.7, 2.1]], "class 1 is singular"),
        ([[1, 0.1], [2, 0.1], [3, 0.1]], "class 1 is singular"),
        (np.zeros((5, 2)), "class 1 is singular"),
    ],
)
def test_a_class_without_a_density_is_named(class1, message):
    with pytest.raises(ValueError, match=message):
        bayes_scores(GRID, *stack_classes(sample_classes()[0], class1))


def test_bad_arguments_are_named():
    X, y = stack_classes(*sample_classes())
    with pytest.raises(ValueError, match="only the labels 0 and 1"):
        bayes_scores(GRID, X, y / 2)
    with pytest.raises(ValueError, match="X_new has 1 columns, but X has 2"):
        bayes_scores([[1]], X, y)
