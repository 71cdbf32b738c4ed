"""The checks that come free. A trial sees changed inputs, shapes and loops; signatures are here."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from hwgrader.grading.bench import Bench
from hwgrader.grading.failure import contrast
from hwgrader.grading.result import Fault
from hwgrader.grading.trial import Trial


def find(bench: Bench, trials: Sequence[Trial], signatures: dict[str, Any]) -> dict[str, Fault]:
    """Return the first fault that each check finds. `signatures` has the solution's."""
    found = {check: fault for trial in reversed(trials) for check, fault in trial.habits.items()}
    theirs = bench.program.file(bench.unit.file).signatures
    for _, name in bench.unit.functions:
        if fault := _signature(name, signatures[name], theirs.get(name)):
            found["signature"] = fault
    return found


def _signature(name: str, want: list[list[Any]], got: Any) -> Fault | None:
    """Compare parameters and their defaults. Further optional ones are welcome."""
    if not isinstance(got, list) or not all(type(p) is list and p for p in got):
        return None  # it is not defined, which its tests have found
    got = [[v if isinstance(v, (int, float, str, type(None))) else "?" for v in p] for p in got]
    start = "." in name  # `self` may have any name
    same = got[start : len(want)] == want[start:] or repr(got[: len(want)]) == repr(want)  # NaN
    if same and all(parameter[1:] for parameter in got[len(want) :]):
        return None

    def text(parameters: list[list[Any]]) -> str:
        parts = (
            "=".join(v[:40] if isinstance(v, str) else repr(v)[:40] for v in p[:2])
            for p in parameters[:12]
        )
        return f"{name}({', '.join(parts)})"

    sentence = "its parameters or their defaults differ from the handout's"
    return Fault(sentence, contrast(text(want), text(got)))
