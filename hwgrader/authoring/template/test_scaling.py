import numpy as np
import pytest

from hwgrader import expect, grades

SMALL = np.array([[1.0, 10.0], [3.0, 30.0], [8.0, 20.0]])
LARGE = np.random.default_rng(0).normal(5, 2, (300, 4))


@grades("column_means", 4)
def test_means(submitted):
    """Means."""
    expect(submitted, SMALL, want=[4, 20])
    expect(submitted, LARGE)  # with no `want`, the solution gives it


@grades("standardise", 5)
def test_values(submitted):
    """Standardised values."""
    expect(submitted, SMALL)
    expect(submitted, LARGE)


@grades("standardise", 1)
def test_refusal(submitted):
    """A vector is refused."""
    with pytest.raises(ValueError, match="2-D"):
        submitted(np.ones(3))
