"""Checks on the two data generators. They assume no random generator and no order of draws.

Every seed is fixed, and every margin is about six standard errors, so a correct generator
fails one of them with a probability near one in ten million.
"""

import math
from itertools import permutations

import numpy as np

from hwgrader import compare, fail, numbers

NOT_THE_RULE = "without noise, y should follow 1 + 2*x1 + 3*x2 + 4*x1*x2"
_PHI = np.array([math.erfc(-z / math.sqrt(2)) / 2 for z in np.linspace(-8, 8, 16001)])


def _phi(z):
    """The normal distribution function, from a table in steps of 0.001."""
    return _PHI.take((1000 * z.clip(-8, 8) + 8000.5).astype(int), mode="clip")


def length(value):
    sized = isinstance(value, (list, tuple)) or (isinstance(value, np.ndarray) and value.ndim)
    return len(value) if sized else None


def parts(result, *names):
    """Unpack a result that should be a tuple."""
    if length(result) != len(names):
        fail(f"it should return {len(names)} arrays", f"({', '.join(names)})", result)
    return list(result)


def score(x1, x2):
    return 1 + 2 * x1 + 3 * x2 + 4 * x1 * x2


def draw(submitted, n, noise_std=0.5, threshold=5.0, seed=11):
    labelled = "classification" in submitted.name
    result = submitted(n, noise_std, *[threshold] * labelled, seed)
    arrays = [numbers(array, n) for array in parts(result, "x1_N", "x2_N", "y_N")]
    if not all(np.isfinite(array).all() for array in arrays):
        fail("the result holds NaN or inf", "finite numbers", result)
    return arrays


def _is_uniform(u):
    """Kolmogorov and Smirnov's test for the uniform law on [0, 1]."""
    return bool(np.abs(np.sort(u) - np.linspace(0, 1, len(u))).max() < 3.2 / len(u) ** 0.5)


def _are_independent(u, v):
    """Pearson's test on a 4 x 4 grid, for two samples that are uniform on [0, 1]."""
    row, column = np.clip([4 * u, 4 * v], 0, 3).astype(int)
    counts, expected = np.bincount(4 * row + column, minlength=16), len(u) / 16
    return bool(np.sum((counts - expected) ** 2) / expected < 75)


def features(submitted):
    x1, x2, _ = draw(submitted, 4000)
    for name, x in (("x1", x1), ("x2", x2)):
        if not (0 <= x.min() < 0.011 and 1.989 < x.max() <= 2):
            span = f"values from {x.min():.3f} to {x.max():.3f}"
            fail(f"{name} should range over [0, 2]", "values from 0 to 2", span)
        if not _is_uniform(x / 2) or len(np.unique(x)) < 0.9 * len(x):
            fail(f"{name} is not uniform on [0, 2]", "any value, equally often", x)
    if not _are_independent(x1 / 2, x2 / 2):
        sentence = "x1 and x2 are not independent: draw each afresh from the same generator"
        fail(sentence, "unrelated values", [x1, x2])


def seeding(submitted):
    seen = []
    for seed in (0, 1, 42):  # 0 is a seed like any other, though it is false
        first, again = (draw(submitted, 200, 8.0, seed=seed) for _ in range(2))
        if not np.array_equal(first, again):
            sentence = "equal seeds give different data: every draw must come from the given seed"
            fail(sentence, first, again)
        for earlier in seen:
            pairs = zip(("x1", "x2", "y"), earlier, first)
            same = [name for name, a, b in pairs if np.array_equal(a, b)]
            if same and (same != ["y"] or np.ptp(first[2]) > 0):  # labels may be all alike
                sentence = f"{same[0]} is the same for every seed: draw it at random"
                if same[:2] == ["x1", "x2"]:
                    sentence = "different seeds give equal data: the seed argument is ignored"
                fail(sentence, "data unlike that of other seeds", first)
        seen.append(first)


def _terms(x1, x2):
    return np.array([np.ones(len(x1)), x1, x2, x1 * x2, x1**2, x2**2]).T.clip(-1e100, 1e100)


def _own_rule(submitted):
    """Find the weights of the student's rule, right or wrong, from data without noise."""
    x1, x2, y = draw(submitted, 200, 0.0)
    rule = np.linalg.lstsq(_terms(x1, x2), y, rcond=None)[0]
    error = y - score(x1, x2)
    if np.std(y - _terms(x1, x2) @ rule) > 0.9 * np.std(error) > 1e-4:  # no rule explains it
        sentence = "there is noise even with noise_std = 0: its size should be noise_std"
        fail(sentence, "no noise", error)
    return rule


def targets(submitted):
    _own_rule(submitted)
    for n in (4, 200):
        x1, x2, y = draw(submitted, n, 0.0)
        compare(y, score(x1, x2), NOT_THE_RULE, tolerance=1e-6)


def noise(submitted):
    """Judge the noise against the student's own rule, so that a wrong rule is charged once."""
    rule = _own_rule(submitted)
    for noise_std, n in ((3.0, 6000), (0.25, 1000)):
        x1, x2, y = draw(submitted, n, noise_std)
        z = (y - _terms(x1, x2) @ rule) / noise_std
        if not abs(z.std() - 1) < 6 / (2 * n) ** 0.5:
            sentence = "the noise's standard deviation is not noise_std"
            if z.std() < 1e-4:
                sentence = "the noise is missing, or one value is shared by all samples"
            spread = [f"a standard deviation of {noise_std * k:.2f}" for k in (1, z.std())]
            fail(sentence, *spread)
        if not abs(z.mean()) < 6 / n**0.5:
            fail("the noise's mean is not 0", "a mean of 0", f"{z.mean() * noise_std:.2f}")
        u = _phi(z)
        if not _is_uniform(u):
            fail("the noise is not Gaussian", "a bell curve", z * noise_std)
        for x in (x1, x2):
            if not _are_independent(u, np.argsort(np.argsort(x)) / n):
                sentence = "the noise depends on the features"
                fail(sentence, "the same law everywhere", z * noise_std)


def labels(submitted):
    for threshold, n in ((9.0, 6), (5.0, 400), (2.5, 400), (16.0, 400), (0.0, 50), (-3.0, 50)):
        x1, x2, y = draw(submitted, n, 0.0, threshold)
        s = score(x1, x2)
        want = 1 * (s >= threshold)
        if not ((y == 0) | (y == 1)).all():
            sentence = "the labels are not 0 or 1: compare the score with the threshold"
            fail(sentence, want, y)
        wrong = np.flatnonzero((y != want) & (np.abs(s - threshold) > 1e-5))
        if wrong.size:
            i = wrong[0]
            sample = (
                f"label {want[i]} for x1={x1[i]:.4g}, x2={x2[i]:.4g}, whose score is {s[i]:.4g}"
            )
            sentence = _why_mislabelled(submitted)
            draw(submitted, n, 0.0, threshold)  # the feedback quotes the latest call
            fail(sentence, sample, f"label {y[i]:g}")


def _why_mislabelled(submitted):
    x1, x2, y = draw(submitted, 400, 0.0, 9.0)
    s = score(x1, x2)
    if np.ptp(y) == 0:
        return (
            "the labels are all alike: set each one once, by comparing its score with the threshold"
        )
    guesses = {
        "this threshold is mishandled: 0, a negative number and a fraction all count": s >= 9,
        "the labels are reversed: a high score is class 1": s < 9,
        "the threshold argument is ignored: it is not always 5.0": s >= 5,
    }
    otherwise = "without noise, the label should be 1 where 1 + 2*x1 + 3*x2 + 4*x1*x2 >= threshold"
    if np.mean(y != (s >= 9)) < 0.1:
        otherwise += ": check each coefficient, and that the noise is scaled by noise_std"
    return next((why for why, guess in guesses.items() if np.array_equal(y, guess)), otherwise)


def ties(submitted):
    """Set the threshold to a sample's own score, which must give class 1.

    The student's score can differ from ours in its last bit, so the samples tried are those
    on which every order of addition agrees, and a single success is enough.
    """
    x1, x2, _ = draw(submitted, 200, 0.0)
    sums = np.array([sum(order) for order in permutations([x1**0, 2 * x1, 3 * x2, 4 * x1 * x2])])
    candidates = np.flatnonzero((sums == sums[0]).all(axis=0))[:24]
    for i in candidates:
        again, _, y = draw(submitted, 200, 0.0, float(sums[0, i]))
        if y[i] == 1 or again[i] != x1[i]:  # unseeded data has its own test
            return
    if len(candidates):
        sentence = "a score equal to the threshold should be class 1: use >=, not >"
        fail(sentence, "label 1 for that sample", "label 0")


def label_noise(submitted):
    """Normal noise makes class 1 as likely as Phi((score - threshold) / noise_std)."""
    labels(submitted)  # or a wrong rule would be blamed on the noise
    for noise_std, threshold, n in ((3.0, 8.0, 10_000), (0.25, 6.0, 4000)):
        x1, x2, y = draw(submitted, n, noise_std, threshold)
        z = (score(x1, x2) - threshold) / noise_std
        p = _phi(z)
        flipped, chance = y != (z >= 0), np.minimum(p, 1 - p)
        bands = [z < 0, z >= 0, np.abs(z) < 1, np.abs(z) >= 1, np.abs(z) >= 1.75]
        for band in bands:
            count, expected = flipped[band].sum(), chance[band].sum()
            # Chernoff's bound: a count this far out has a chance below exp(-surprise).
            surprise = count * np.log(max(count, 1) / expected) - count + expected
            if surprise > 19:
                sentence = "the noise is not Gaussian with mean 0 and standard deviation noise_std"
                if not flipped.any():
                    sentence = "the noise is missing from the score"
                flips = f"about {expected:.0f} of {band.sum()} labels changed by the noise"
                fail(sentence, flips, count)
