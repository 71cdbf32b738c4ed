"""Statistical checks on generated data. They assume no random generator and no order of draws.

The tests fix every seed, and every margin is about six standard errors, so a correct generator
fails one of these checks with a probability near one in ten million.
"""

import math
from itertools import permutations

import numpy as np

from hwgrader import fail

_NORMAL_CDF = np.array([math.erfc(-z / math.sqrt(2)) / 2 for z in np.linspace(-8, 8, 16001)])


def score(x1, x2):
    """The handout's rule, without noise."""
    return 1 + 2 * x1 + 3 * x2 + 4 * x1 * x2


def exact_scores(x1, x2):
    """Each sample whose score is the same in every order of addition, as (index, score)."""
    terms = [np.ones(len(x1)), 2 * x1, 3 * x2, 4 * x1 * x2]
    sums = np.array([sum(order) for order in permutations(terms)])
    return [(i, float(sums[0, i])) for i in np.flatnonzero((sums == sums[0]).all(axis=0))]


def quadratic_terms(x1, x2):
    """A design matrix that can fit the handout's rule, and the usual wrong ones."""
    return np.array([np.ones(len(x1)), x1, x2, x1 * x2, x1**2, x2**2]).T.clip(-1e100, 1e100)


def noiseless_rule(x1, x2, y):
    """The weights of those terms that give y, right or wrong. Fail if y is noisy."""
    terms, error = quadratic_terms(x1, x2), y - score(x1, x2)
    rule = np.linalg.lstsq(terms, y, rcond=None)[0]
    if np.std(y - terms @ rule) > 0.9 * np.std(error) > 1e-4:
        sentence = "there is noise even with noise_std = 0: its size should be noise_std"
        fail(sentence, "no noise", error)
    return rule


def normal_cdf(z):
    """From a table in steps of 0.001."""
    return _NORMAL_CDF.take((1000 * z.clip(-8, 8) + 8000.5).astype(int), mode="clip")


def is_uniform(u):
    """Kolmogorov and Smirnov's test for the uniform law on [0, 1]."""
    return np.abs(np.sort(u) - np.linspace(0, 1, len(u))).max() < 3.2 / len(u) ** 0.5


def are_independent(u, v):
    """Pearson's test on a 4 x 4 grid, for two samples that are uniform on [0, 1]."""
    row, column = np.clip([4 * u, 4 * v], 0, 3).astype(int)
    counts, expected = np.bincount(4 * row + column, minlength=16), len(u) / 16
    return np.sum((counts - expected) ** 2) / expected < 75


def is_likely_count(count, expected):
    """By Chernoff's bound, a count of independent events has a chance below exp(-surprise)."""
    surprise = count * np.log(max(count, 1) / expected) - count + expected
    return surprise <= 19


def assert_uniform_from_0_to_2(x, name):
    """For 4000 samples."""
    if not (0 <= x.min() < 0.011 and 1.989 < x.max() <= 2):
        span = f"values from {x.min():.3f} to {x.max():.3f}"
        fail(f"{name} should range over [0, 2]", "values from 0 to 2", span)
    if not is_uniform(x / 2) or len(np.unique(x)) < 0.9 * len(x):
        fail(f"{name} is not uniform on [0, 2]", "any value, equally often", x)


def assert_drawn_afresh(data, other):
    """Two seeds' (x1, x2, y) must differ in each part, unless y is labels of one class."""
    same = [name for name, a, b in zip(("x1", "x2", "y"), data, other) if np.array_equal(a, b)]
    if not same or (same == ["y"] and np.ptp(data[2]) == 0):
        return
    sentence = f"{same[0]} is the same for every seed: draw it at random"
    if same[:2] == ["x1", "x2"]:
        sentence = "different seeds give equal data: the seed argument is ignored"
    fail(sentence, "data unlike that of other seeds", data)


def assert_labels(x1, x2, y, threshold, sentence=""):
    """Without noise, y is 1 where the score reaches the threshold. Near ties are let go."""
    s = score(x1, x2)
    want = (s >= threshold).astype(int)
    if not np.isin(y, [0, 1]).all():
        fail("the labels are not 0 or 1: compare the score with the threshold", want, y)
    wrong = np.flatnonzero((y != want) & (np.abs(s - threshold) > 1e-5))
    if wrong.size:
        i = wrong[0]
        sample = f"label {want[i]} for x1={x1[i]:.4g}, x2={x2[i]:.4g}, whose score is {s[i]:.4g}"
        fail(sentence or _why_mislabelled(y, s, threshold), sample, f"label {y[i]:g}")


def _why_mislabelled(y, s, threshold):
    if np.ptp(y) == 0:
        return (
            "the labels are all alike: set each one once, by comparing its score with the threshold"
        )
    if np.array_equal(y, s < threshold):
        return "the labels are reversed: a high score is class 1"
    if np.array_equal(y, s >= 5):
        return "the threshold argument is ignored: it is not always 5.0"
    sentence = "without noise, the label should be 1 where 1 + 2*x1 + 3*x2 + 4*x1*x2 >= threshold"
    if np.mean(y != (s >= threshold)) < 0.1:
        sentence += ": check each coefficient, and that the noise is scaled by noise_std"
    return sentence
