"""The parameters of a function, whatever wraps it."""

from __future__ import annotations

import inspect
import sys
from typing import Any

from hwgrader.sandbox.protocol import Parameter


def signature(function: Any) -> inspect.Signature:
    function = getattr(function, "pyfunc", function)  # in np.vectorize
    function = _decorated(function)
    if sys.version_info >= (3, 14):  # which would otherwise run the annotations, and may fail
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.STRING)
    return inspect.signature(function)


def _decorated(function: Any) -> Any:
    """The function inside a wrapper that takes only `*args` and was made without `wraps`."""
    if not inspect.isfunction(function) or function.__code__.co_argcount:
        return function
    cells = inspect.getclosurevars(function).nonlocals.values()
    inner = [value for value in cells if inspect.isfunction(value)]
    return (
        inner[0]
        if len(inner) == 1 and function.__code__.co_flags & inspect.CO_VARARGS
        else function
    )


def parameters(function: Any) -> list[Parameter]:
    """The named ones, without `*args` and `**kwargs`."""
    try:
        found = signature(function)
    except (TypeError, ValueError):
        return []
    return [
        Parameter(p.name, p.default is not p.empty, _plain(p.default))
        for p in found.parameters.values()
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]


def _plain(default: Any) -> Any:
    if isinstance(default, (int, float, type(None))):
        return default
    return getattr(default, "__name__", None) or repr(default).partition(" at 0x")[0]
