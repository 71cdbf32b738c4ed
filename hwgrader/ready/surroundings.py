"""Make a student's own machine enough like the sandbox that what fails there fails here too.

This protects nothing. It only gives the same errors.
"""

from __future__ import annotations

import _thread
import contextlib
import io
import os
import shutil
import sys
import tempfile
import threading
import traceback
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from hwgrader.ready.plan import Plan
from hwgrader.sandbox.confine import audit_hook
from hwgrader.sandbox.libraries import Libraries


@contextlib.contextmanager
def as_when_graded(plan: Plan, folder: Path, own_files: Collection[str]) -> Iterator[None]:
    """Work in a new folder that holds only the data, with no keyboard, and for a limited time."""
    scratch = Path(tempfile.mkdtemp())
    timer = threading.Timer(plan.seconds, _thread.interrupt_main)
    try:
        for name in plan.data:
            if (folder / name).is_file():
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(folder / name, scratch / name)
        os.chdir(scratch)
        tempfile.tempdir, sys.stdin = str(scratch), io.StringIO()
        _refuse_as_the_sandbox_does(scratch, own_files)
        timer.start()
        yield
    finally:
        timer.cancel()
        os.chdir(folder)
        shutil.rmtree(scratch, ignore_errors=True)


def _refuse_as_the_sandbox_does(scratch: Path, own_files: Collection[str]) -> None:
    """Such as to start a process, or to open a file elsewhere."""
    sandbox_hook = audit_hook(str(scratch), Libraries({}, []), lambda: None)

    def hook(event: str, args: tuple[Any, ...]) -> None:
        try:
            sandbox_hook(event, args)
        except (PermissionError, ImportError):
            if _is_students_doing(own_files):
                raise

    sys.addaudithook(hook)


def _is_students_doing(own_files: Collection[str]) -> bool:
    """Whether the running code was called from one of these, through NumPy or Python alone."""
    for frame, _ in traceback.walk_stack(sys._getframe(2)):
        path, module = frame.f_code.co_filename, frame.f_globals.get("__name__", "")
        if path in own_files:
            return True
        is_other_library = "-packages" in path and module.partition(".")[0] != "numpy"
        if is_other_library or "importlib" in path:
            return False
    return False
