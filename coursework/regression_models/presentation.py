"""How the regression and the classification study differ in what they report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .fitting import Study
from .page import Part


@dataclass(frozen=True)
class Presentation:
    """The parts of the report and of metrics.json that belong to one task."""

    answer: Callable[[Study], str]  # how well the best model does, as the end of a sentence
    main_figure: Callable[[Study, Any], None]  # draws on a Matplotlib figure
    sweep_figure: str  # its file's name
    findings: Callable[[Study], dict[str, Any]]  # this task's own entries in metrics.json
    diagnostics: Callable[[Study], list[Part]]
