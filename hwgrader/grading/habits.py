"""The checks that come free: the signature, unchanged inputs, the result's shape, and loops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from hwgrader.grading.bench import Bench
from hwgrader.grading.failure import contrast, show
from hwgrader.grading.result import Fault
from hwgrader.grading.trial import Trial
from hwgrader.grading.wording import LOOPS

_STEPS_OF_A_LOOP = 100


def find(bench: Bench, trials: Sequence[Trial], signatures: dict[str, Any]) -> dict[str, Fault]:
    """Return the first fault that each check finds. `signatures` has the solution's."""
    found = {check: fault for trial in reversed(trials) for check, fault in trial.habits.items()}
    theirs = bench.program.file(bench.unit.file).signatures
    for _, name in bench.unit.functions:
        if fault := _signature(name, signatures[name], theirs.get(name)):
            found["signature"] = fault
    for trial in trials:
        if "loops" in trial.test.checks and not trial.fault and (fault := _loops(trial)):
            found["loops"] = fault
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


def _loops(trial: Trial) -> Fault | None:
    """Compare the Python work of a test's first call, on few samples, with its last, on many."""
    few, many = trial.calls[0].steps, trial.calls[-1].steps
    if many - few < _STEPS_OF_A_LOOP:
        return None
    evidence = {"steps": f"{show(few)} for a small input, and {show(many)} for a large one"}
    return Fault(LOOPS, evidence)
