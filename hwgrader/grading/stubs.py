"""Telling a function that was never written from an attempt that went wrong."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hwgrader.grading.bench import Bench
from hwgrader.grading.compare import as_numbers, leaves
from hwgrader.grading.failure import show
from hwgrader.grading.outline import live
from hwgrader.grading.result import Fault
from hwgrader.grading.trial import Trial
from hwgrader.grading.wording import NOT_IMPLEMENTED
from hwgrader.sandbox.remote import Remote

_WORK = (ast.BinOp, ast.AugAssign, ast.For, ast.While, ast.comprehension, ast.Compare)
# Calls with which a stub makes up something to return.
_FILLERS = frozenset(
    {"zeros", "ones", "empty", "full", "array", "asarray", "arange", "rand", "random", "copy"}
    | {"int", "float", "len", "list", "tuple", "dict", "print", "iter", "next", "locals", "values"}
)


def is_inert(trials: Sequence[Trial]) -> bool:
    """Whether a function that has failed gave back nothing but None, its input or a constant.

    Such a function earns nothing from the tests that it happens to pass, as the starter
    passes those of its given checks.
    """
    contents, inputs = defaultdict(set), defaultdict(set)  # by the result's shape
    echoes, failed = [], False
    for trial in trials:
        for value, call in trial.results:
            if value is not None and not _is_object(value):
                shape, content = _print(value)
                contents[shape].add(content)
                inputs[shape].add(call.message)
                given = call.given.values()
                echoes.append(any(_print(arg) == (shape, content) for arg in given))
                failed |= bool(trial.fault)
                if len(contents[shape]) > 1 and not all(echoes):
                    return False
    constant = all(len(found) == 1 for found in contents.values())
    repeated = any(len(messages) > 1 for messages in inputs.values())
    return not echoes or (failed and (all(echoes) or (constant and repeated)))


def _is_object(value: Any) -> bool:
    boxed = isinstance(value, np.ndarray) and value.dtype == object and not value.ndim
    return isinstance(value.item() if boxed else value, Remote)


def _print(value: Any) -> tuple[Any, Any]:
    """A value's shapes, and its content."""
    parts = list(leaves(value))
    content = (show(p) if as_numbers(p) is None else (p + 0).tobytes() for p in parts)  # no -0
    return tuple(p.shape if isinstance(p, np.ndarray) else () for p in parts), tuple(content)


def why_unwritten(bench: Bench, faults: Sequence[Fault]) -> Fault | None:
    """What to say of an inert function, unless it is an attempt whose slip may be found."""
    for fault in faults:
        if fault.sentence == NOT_IMPLEMENTED and _is_attempt(bench):
            sentence = "it still raises NotImplementedError: return your result in its place"
            return replace(fault, sentence=sentence, evidence={})
        if fault.kind != "wrong" and fault.sentence == NOT_IMPLEMENTED:
            return Fault(NOT_IMPLEMENTED, kind="unfinished")
        if fault.kind != "wrong":
            return fault
    raises = all("raised" in fault.evidence for fault in faults)
    if raises or not bench.program.outline.node(bench.unit.name) or _is_attempt(bench):
        return None
    return Fault("it is a stub: it returns nothing, a constant, or an input", kind="unfinished")


def _is_attempt(bench: Bench) -> bool:
    """Whether the code that can run computes anything, beyond checking its arguments."""
    outline, unit = bench.program.outline, bench.unit
    functions = [outline.node(part) for part in (unit.name, *unit.functions)]
    for function in (f for f in functions if isinstance(f, ast.FunctionDef)):
        for node in (node for statement in live(function.body) for node in ast.walk(statement)):
            if isinstance(node, _WORK) and any(isinstance(n, ast.Name) for n in ast.walk(node)):
                return True
            if isinstance(node, ast.Call):
                called = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
                if called.removesuffix("_like") not in _FILLERS:
                    return True
    return False
