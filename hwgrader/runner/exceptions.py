"""Exceptions in a test: the student's, rebuilt so that it can catch them, and those that end it."""

from __future__ import annotations

import builtins
import contextlib
import functools
import os
import re
import traceback
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pytest

from hwgrader.result import Fault, Kind, Reason
from hwgrader.sandbox.protocol import Error
from hwgrader.testing.failure import Failure

_KNOWN = vars(np.exceptions) | vars(builtins) | {"LinAlgError": np.linalg.LinAlgError}

_ASSERTING_LIBRARIES = frozenset({"numpy", "pandas", "unittest"})


class StudentError(Exception):
    """Mixed into the class of what the student's code raised."""

    fault: Fault

    def __str__(self) -> str:
        return self.args[0]


@functools.lru_cache(maxsize=64)
def _mixed(name: str, kind: type) -> Any:
    return type(name, (StudentError, kind), {"__module__": kind.__module__})


def _known(classes: Sequence[str], own: Mapping[str, type], base: type) -> list[Any]:
    kinds = (own.get(name) or _KNOWN.get(name) for name in classes)
    return [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, base)]


def rebuilt(error: Error, fault: Fault, own: Mapping[str, type]) -> BaseException:
    """An exception of the nearest class that a test can name. `own` has the solution's classes."""
    for kind in _known(error.classes, own, Exception):
        with contextlib.suppress(TypeError, ValueError):  # not every class can be mixed
            mixed = _mixed(error.classes[0][:40], kind)
            exception = mixed.__new__(mixed)
            exception.args, exception.fault = (error.text,), fault
            return exception
    return Failure(fault)


def warn_again(classes: Sequence[str], text: str, own: Mapping[str, type]) -> None:
    """Repeat a warning of the student's, for `pytest.warns` and the like."""
    if kinds := _known(classes, own, Warning):
        warnings.warn(text, kinds[0], stacklevel=2)


def fault_of(error: BaseException, title: str, wanted: str, results: dict[str, str]) -> Fault:
    """Word what ended a test. The solution passes it, so the cause is the student's.

    `wanted` is what the solution raised on the latest call. `results` is the evidence to give
    where the test itself has nothing to say.
    """
    if isinstance(error, StudentError) and wanted and error.fault.kind is Kind.WRONG:
        return replace(error.fault, sentence=f"it should raise {wanted} on this input")
    if isinstance(error, StudentError) and isinstance(error, FileNotFoundError):
        sentence = (
            "it opens a file that is not there: only Python files are taken from a submission"
        )
        return replace(error.fault, sentence=sentence, reason=Reason.FORBIDDEN)
    if isinstance(error, (Failure, StudentError)):
        return error.fault
    first, _, rest = str(error).strip().partition("\n")
    if missed := re.match(r"DID NOT RAISE \W*(?:class ')?([\w.]+)", first):
        return Fault(f"it should raise {missed[1].rpartition('.')[2]} on this input")
    caught = error.__context__
    if isinstance(caught, StudentError) and first.startswith("Regex pattern did not match"):
        return replace(caught.fault, sentence="its error message is not the one asked for")
    if isinstance(error, Warning):
        return Fault(f"it causes a {type(error).__name__}", {"warning": first[:300]})
    if not isinstance(error, (AssertionError, pytest.fail.Exception)):
        detail = {"detail": f"{type(error).__name__}: {first[:300]}"}
        return Fault("its result is not of the form that was asked for", detail)
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    libraries = (str(frame.f_globals.get("__name__")).partition(".")[0] for frame in frames[-1:])
    if not first or {*libraries} & _ASSERTING_LIBRARIES:  # whose reports are for programmers
        return Fault(f'it fails the test "{title}"', results | _failing_line(error))
    return Fault(first[:300], {"detail": rest.strip()[:600]} if rest.strip() else {})


def _failing_line(error: BaseException) -> dict[str, str]:
    """The assertion that failed, as the test has it."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.line and os.path.basename(frame.filename).startswith(("test", "conftest")):
            return {"check": frame.line[:200]}
    return {}
