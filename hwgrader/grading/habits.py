"""The checks that come free: the signature, loops over the samples, and stubs."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hwgrader.grading.bench import Bench
from hwgrader.grading.compare import leaves
from hwgrader.grading.failure import contrast, show
from hwgrader.grading.result import Fault
from hwgrader.grading.trial import Trial
from hwgrader.sandbox.remote import Remote

_STEPS_OF_A_LOOP = 100


def signature(bench: Bench, wanted: dict[str, Any]) -> Fault | None:
    """Compare parameters and defaults with the solution's. Further optional ones are welcome."""
    for _, name in bench.unit.functions:
        want, got = wanted[name], bench.program.file(bench.unit.file).signatures.get(name)
        if not isinstance(got, list) or not all(type(p) is list and p for p in got):
            continue  # it is not defined, which its tests have found
        got = [[v if isinstance(v, (int, float, str, type(None))) else "?" for v in p] for p in got]
        start = "." in name  # `self` may have any name
        if repr(got) != repr(want) and (
            got[start : len(want)] != want[start:] or any(len(p) < 2 for p in got[len(want) :])
        ):
            texts = [
                f"{name}({', '.join('='.join([str(p[0])[:40], *map(show, p[1:2])]) for p in ps[:12])})"
                for ps in (want, got)
            ]
            return Fault(
                "its parameters or their defaults differ from the handout's", contrast(*texts)
            )
    return None


def loops(trial: Trial) -> Fault | None:
    """Compare the Python work of a test's first call, on few samples, with its last, on many."""
    few, many = trial.calls[0].steps, trial.calls[-1].steps
    if many - few < _STEPS_OF_A_LOOP:
        return None
    evidence = {"steps": f"{show(few)} for a small input, and {show(many)} for a large one"}
    return Fault("it loops over the samples in Python: write the formula on whole arrays", evidence)


def is_inert(trials: Sequence[Trial]) -> bool:
    """Whether a function that has failed gave nothing back but None, its input or a constant.

    Such a function earns nothing from the tests that it happens to pass, as the starter
    passes those of its given checks.
    """
    by_shape: dict[Any, set[Any]] = {}
    inputs: dict[Any, set[Any]] = {}
    echoes, failed = [], False
    for trial in trials:
        for value, call in trial.results:
            if value is not None and not isinstance(value, Remote):
                shape, content = _print(value)
                by_shape.setdefault(shape, set()).add(content)
                inputs.setdefault(shape, set()).add(call and call.message)
                given = (*call.args, *call.kwargs.values()) if call else ()
                echoes.append(any(_print(arg) == (shape, content) for arg in given))
                failed |= bool(trial.fault)
    constant = all(len(contents) == 1 for contents in by_shape.values())
    repeated = any(len(messages) > 1 for messages in inputs.values())
    return not echoes or (failed and (all(echoes) or (constant and repeated)))


def _print(value: Any) -> tuple[Any, Any]:
    """A value's shapes and its content."""
    parts = list(leaves(value))
    content = (p.tobytes() if isinstance(p, np.ndarray) else show(p) for p in parts)
    return tuple(p.shape if isinstance(p, np.ndarray) else () for p in parts), tuple(content)


def is_attempt(bench: Bench) -> bool:
    """Whether the code that can run computes anything, beyond checking its arguments."""
    outline, others = bench.program.outline, {unit.name[1] for unit in bench.suite.units}
    names = [
        n for n in outline.reach(bench.unit.name) if n == bench.unit.name or n[1] not in others
    ]
    functions = [node for node in map(outline.node, names) if isinstance(node, ast.FunctionDef)]
    work = (ast.BinOp, ast.AugAssign, ast.For, ast.While, ast.comprehension, ast.Compare)
    for statement in (s for function in functions for s in _live(function.body)):
        for node in ast.walk(statement):
            if isinstance(node, work):
                return True
            if isinstance(node, ast.Call) and _computes(ast.unparse(node.func)):
                return True
    return False


def _computes(function: str) -> bool:
    fillers = "zeros ones empty full array asarray arange int float len list tuple dict copy print"
    fillers += " rand random iter next locals values shape"
    return function.rpartition(".")[2].removesuffix("_like") not in fillers.split()


def _live(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        if isinstance(statement, ast.Raise):
            return
        if not is_check(statement):
            yield statement
        if isinstance(statement, ast.Return):
            return


def is_check(statement: ast.stmt) -> bool:
    """Whether a statement only refuses bad arguments."""
    if isinstance(statement, ast.If):
        return not statement.orelse and isinstance(statement.body[0], ast.Raise)
    return isinstance(statement, ast.Assert)
