"""Telling a function that was never written from an attempt that went wrong."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hwgrader.result import Fault, Kind, Reason
from hwgrader.runner.messages import NOT_IMPLEMENTED
from hwgrader.runner.records import TestRecord
from hwgrader.runner.suite import GradedFunction
from hwgrader.sandbox.remote import Remote
from hwgrader.source.outline import Outline
from hwgrader.source.statements import reachable
from hwgrader.testing.arrays import leaves
from hwgrader.testing.show import show

_COMPUTATIONS = (ast.BinOp, ast.AugAssign, ast.For, ast.While, ast.comprehension, ast.Compare)
# Calls with which a stub makes up something to return.
_FILLERS = frozenset(
    {"zeros", "ones", "empty", "full", "array", "asarray", "arange", "rand", "random", "copy"}
    | {"int", "float", "len", "list", "tuple", "dict", "print", "iter", "next", "locals", "values"}
)


def ignores_input(records: Sequence[TestRecord]) -> bool:
    """Whether a function that has failed gave back nothing but None, its input or a constant.

    Such a function earns nothing from the tests that it happens to pass, as the starter
    passes those of its given checks.
    """
    contents, inputs = defaultdict(set), defaultdict(set)  # by the result's shape
    echoes, failed = [], False
    for record in records:
        for _, value, call in record.outputs:
            if call.is_of(record.test.function) and value is not None and not _is_object(value):
                shape, content = _fingerprint(value)
                contents[shape].add(content)
                given = [_fingerprint(arg) for arg in call.given.values() if _is_data(arg)]
                inputs[shape].add(tuple(given))
                echoes.append((shape, content) in given)
                failed |= bool(record.fault)
                if len(contents[shape]) > 1 and not all(echoes):
                    return False
    if not echoes:
        return True
    constant = all(len(found) == 1 for found in contents.values())
    inputs_differ = any(len(distinct) > 1 for distinct in inputs.values())
    return failed and (all(echoes) or (constant and inputs_differ))


def is_bare(outline: Outline, function: GradedFunction) -> bool:
    """Whether it has parameters, and yet its body names nothing, as with `return 0`.

    Tests that give only one input cannot show that such a function ignores it.
    """
    node = outline.node(function.name)
    if not isinstance(node, ast.FunctionDef) or not node.args.args:
        return False
    return not any(isinstance(n, ast.Name) for statement in node.body for n in ast.walk(statement))


def _is_object(value: Any) -> bool:
    boxed = isinstance(value, np.ndarray) and value.dtype == object and not value.ndim
    return isinstance(value.item() if boxed else value, Remote)


def _is_data(value: Any) -> bool:
    """Two objects or two functions may be alike in all but their identity, so they do not count."""
    return not (_is_object(value) or callable(value))


def _fingerprint(value: Any) -> tuple[Any, Any]:
    """A value's shapes, and its content."""
    shapes, contents = [], list[Any]()
    for part in leaves(value):
        is_numbers = type(part) is np.ndarray and part.dtype.kind in "biufc"
        shapes.append(part.shape if isinstance(part, np.ndarray) else ())
        if is_numbers:
            contents.append((part + 0).tobytes())  # adding 0 turns -0 into 0
        else:
            contents.append(show(part) if isinstance(part, Remote) else repr(part))
    return tuple(shapes), tuple(contents)


def why_unwritten(
    outline: Outline, function: GradedFunction, faults: Sequence[Fault]
) -> Fault | None:
    """What to say of a function that ignores its input. None for an attempt that has a cause."""
    for fault in faults:
        if fault.reason is Reason.NOT_IMPLEMENTED and _is_attempt(outline, function):
            sentence = "it still raises NotImplementedError: return your result in its place"
            return replace(fault, sentence=sentence, evidence={})
        if fault.reason is Reason.NOT_IMPLEMENTED:
            return Fault(NOT_IMPLEMENTED, reason=Reason.NOT_IMPLEMENTED)
        if fault.kind is not Kind.WRONG:
            return fault
    always_raises = all(fault.reason is Reason.EXCEPTION for fault in faults)
    if always_raises or not outline.node(function.name) or _is_attempt(outline, function):
        return None
    return Fault("it is a stub: it returns nothing, a constant, or an input", reason=Reason.STUB)


def _is_attempt(outline: Outline, function: GradedFunction) -> bool:
    """Whether the code that can run computes anything, beyond checking its arguments."""
    for definition in map(outline.node, (function.name, *function.callables)):
        if isinstance(definition, ast.FunctionDef):
            statements = reachable(definition.body)
            if any(_computes(node) for statement in statements for node in ast.walk(statement)):
                return True
    return False


def _computes(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        called = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        return called.removesuffix("_like") not in _FILLERS
    return isinstance(node, _COMPUTATIONS) and any(isinstance(n, ast.Name) for n in ast.walk(node))
