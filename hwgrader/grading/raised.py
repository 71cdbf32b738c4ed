"""Exceptions in a test: the student's, rebuilt so that it can catch them, and those that end it."""

from __future__ import annotations

import builtins
import contextlib
import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pytest

from hwgrader.grading.failure import Failure
from hwgrader.grading.result import Fault

_KNOWN = vars(builtins) | {"LinAlgError": np.linalg.LinAlgError}


class Raised(Exception):
    """Mixed into the class of what the student's code raised."""

    fault: Fault

    def __str__(self) -> str:
        return self.args[0]


@functools.lru_cache(maxsize=64)
def _mixed(name: str, bases: tuple[Any, ...]) -> Any:
    return type(name, bases, {})


def rebuilt(kinds: Sequence[str], text: str, fault: Fault, own: Mapping[str, Any]) -> BaseException:
    """An exception of the nearest class that a test can name. `own` has the solution's."""
    for name in kinds:
        kind = own.get(name) or _KNOWN.get(name)
        bases: Any = Raised, kind
        if isinstance(kind, type) and issubclass(kind, Exception):
            with contextlib.suppress(TypeError, ValueError):  # not every class can be mixed
                mixed = _mixed(kinds[0][:40], bases)
                error = mixed.__new__(mixed)
                error.args, error.fault = (text,), fault
                return error
    return Failure(fault)


def fault_of(error: BaseException, title: str, wanted: str, result: str) -> Fault:
    """Word what ended a test. The solution passes it, so the cause is the student's.

    `wanted` is what the solution raised on the latest call, and `result` what the student's gave.
    """
    if isinstance(error, Raised) and wanted and error.fault.kind == "wrong":
        return replace(error.fault, sentence=f"it should raise {wanted} on this input")
    if isinstance(error, (Failure, Raised)):
        return error.fault
    first, _, rest = str(error).strip().partition("\n")
    if missed := re.match(r"DID NOT RAISE \W*(?:class ')?([\w.]+)", first):
        return Fault(f"it should raise {missed[1].rpartition('.')[2]} on this input")
    if isinstance(error.__context__, Raised) and first.startswith("Regex pattern did not match"):
        return replace(
            error.__context__.fault, sentence="its error message is not the one asked for"
        )
    if not isinstance(error, (AssertionError, pytest.fail.Exception)):
        detail = {"detail": f"{type(error).__name__}: {first[:300]}"}
        return Fault("its result is not of the form that was asked for", detail)
    if not first:
        return Fault(f'it fails the test "{title}"', {"got": result} if result else {})
    return Fault(first[:300], {"detail": rest.strip()[:600]} if rest.strip() else {})
