"""Leave most of a long test's cases to the slow run."""

import pytest


def sampled(cases, every=None):
    """All the cases. Only the first is quick or, given `every`, one in so many."""
    every = every or len(cases)
    slow = pytest.mark.slow
    return [pytest.param(case, marks=slow if i % every else ()) for i, case in enumerate(cases)]
