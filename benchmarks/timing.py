"""Time rivals side by side, so that a change in the machine's load hits them alike."""

from __future__ import annotations

import time
from collections.abc import Callable


def best_times(*rivals: Callable[[], object], rounds: int = 5, rest: float = 0) -> list[float]:
    """Return each rival's shortest time in seconds, over rounds in which they take turns.

    A rest before each turn lets the last rival's idle threads stop spinning on the other cores.
    """
    best = [float("inf")] * len(rivals)
    for _ in range(rounds):
        for i, rival in enumerate(rivals):
            time.sleep(rest)
            start = time.perf_counter()
            rival()
            best[i] = min(best[i], time.perf_counter() - start)
    return best
