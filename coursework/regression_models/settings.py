"""The switches of a study. This module needs NumPy alone, so --help works without the extra."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

L1_SHARE = {"none": 0.0, "ridge": 0.0, "lasso": 1.0, "both": 0.5}
PENALTIES = tuple(L1_SHARE)


@dataclass(frozen=True)
class Settings:
    """`scale`, `degree`, `penalties` and `max_iter` apply to the scikit-learn pipelines."""

    seed: int = 42
    test_size: float = 0.2
    scale: bool = True
    degree: int = 1
    penalties: Sequence[str] = PENALTIES
    epochs: int = 1000
    max_iter: int | None = None  # None: a limit that suits each solver

    def __post_init__(self) -> None:
        limits = {
            "seed": (0, 2**32 - 1),
            "test_size": (0.05, 0.5),
            "degree": (1, 5),
            "epochs": (10, 1_000_000),
            "max_iter": (1, 10_000_000),
        }
        for name, (low, high) in limits.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise ValueError(f"{name} must be from {low:,} to {high:,}, got {value}")
        if not self.penalties or not set(self.penalties) <= set(PENALTIES):
            raise ValueError(f"penalties must be among {PENALTIES}, got {self.penalties}")
