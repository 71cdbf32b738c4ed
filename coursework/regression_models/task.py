"""How the regression and the classification study differ in what they fit and score."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from .._checks import Array
from .descent import Poll
from .objectives import Objective
from .pipelines import Rows
from .settings import Settings

Grid = Sequence[float | None]  # a penalty's strengths, or [None] without a penalty
Solution = tuple[Array, bool]  # a fit's theta, and whether it is the minimum


@dataclass(frozen=True)
class Task:
    """Functions of (y, z) take the targets and a model's scores: predictions, or log-odds."""

    name: str

    # From scratch
    loss: str
    objective: Objective
    trainer: Callable[[Array, Array, list[float], int, Poll], Iterable[tuple[Array, Array]]]
    exact_fit: Callable[[Array, Array], Array] | None  # only a quadratic loss has one
    curvature: float  # the most that the loss curves, as a share of the squared error's
    rate_multiples: tuple[float, ...]  # of the largest safe rate
    reference: str  # the name of scikit-learn's plain model
    compare_scaled: bool  # whether that model meets ours on standardised features

    # The library's models
    knob: str  # what the grid varies
    grid: tuple[float, ...]  # from the strongest penalty to the weakest, so a tie picks the simpler
    fit_path: Callable[[str, Grid, Settings, Rows], list[Solution]]  # one penalty along a grid

    # Scores
    outputs: Callable[[Array], Array]  # from z to predictions, or to probabilities
    link: Callable[[float], float]  # and back
    scores: Callable[[Array, Array], dict[str, float]]
    labels: dict[str, str]  # each score's name in the report; the first five are plotted
    criterion: str  # the one that cross-validation minimises
    error: Callable[[Array, Array], float]  # that one alone
    quality: str  # one that is 1 for a perfect model
