from pathlib import Path

import numpy as np

from hwgrader import compare, expect, grades, numbers

RNG = np.random.default_rng(0)
X = RNG.normal(size=(42, 3))
Y = RNG.integers(3, size=42)
QUERIES = RNG.normal(size=(25, 3))


def manhattan(A, B):
    return np.abs(A[:, None] - B[None]).sum(axis=2)


@grades("load_seeds", 2)
def test_load(submitted):
    """The data file."""
    lines = Path(__file__).with_name("seeds.csv").read_text().split()[1:]
    table = np.array([line.split(",") for line in lines], dtype=float)
    expect(submitted, want=(table[:, :2], table[:, 2]))
    assert submitted()[1].dtype.kind in "iu", "the labels should be integers"


@grades("split", 3)
def test_split(submitted):
    """A seeded split."""
    expect(submitted, X, Y, np.random.default_rng(1))
    expect(submitted, X, Y, rng=np.random.default_rng(2), test_share=0.4)


@grades("bootstrap", 2)
def test_bootstrap(submitted):
    """Rows drawn with replacement."""
    rows = np.arange(200)
    np.random.seed(5)
    drawn, labels = submitted(np.c_[rows, -rows], rows)
    labels = numbers(labels, (200,))
    compare(drawn, np.c_[labels, -labels], "each row should keep its label")
    assert 100 < len(set(labels)) < 150, "about 63% of the rows should appear"


@grades("euclidean", 3)
def test_distances(submitted):
    """Distances."""
    expect(submitted, np.array([[0.0, 0.0]]), np.array([[3.0, 4.0], [5.0, 12.0]]), want=[[5, 13]])
    expect(submitted, QUERIES, X)


@grades("euclidean", 2, checks="loops")
def test_no_loop(submitted):
    """A million distances with no loop."""
    A, B = np.random.default_rng(1).normal(size=(2, 1000, 3))
    expect(submitted, A[:2], B[:3])
    expect(submitted, A, B)


@grades("kernel_weights", 2)
def test_weights(submitted):
    """Weights, near and far."""
    distances = np.array([0.0, 1.0, 3.0, 12.0])
    expect(submitted, distances, want=np.exp([0, -0.5, -4.5, -72]), per_entry=True)
    expect(submitted, distances, width=0.5, per_entry=True)


@grades("predict", 4)
def test_votes(submitted):
    """Votes."""
    expect(submitted, X, Y, X, k=1, want=Y)
    expect(submitted, X, Y, QUERIES)
    expect(submitted, X, Y, QUERIES, k=6)


@grades("predict", 2)
def test_other_distance(submitted):
    """Another distance."""
    expect(submitted, X, Y, QUERIES, k=3, distance=manhattan)
