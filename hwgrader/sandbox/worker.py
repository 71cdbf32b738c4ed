"""The process that imports one student file and answers requests about it.

A request is (action, CPU seconds, ...). The reply is ("ok", value) or ("raised", the
exception's class names, its text, its line). Before replying, the worker may send
("ask", name, args, kwargs) to have the grader play the part of a function.
"""

from __future__ import annotations

import contextlib
import importlib.util
import inspect
import io
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from types import FrameType
from typing import IO, Any

from hwgrader.sandbox import confine, wire


class Worker:
    def __init__(self, reader: IO[bytes], writer: IO[bytes], libraries: list[str]) -> None:
        self.reader, self.writer, self.libraries = reader, writer, libraries
        self.path = ""
        self.names: dict[str, Any] = {}

    def serve(self) -> None:
        sink = confine.Sink()
        sys.stdout = sys.stderr = io.TextIOWrapper(io.BufferedWriter(sink), "utf-8", "replace")
        wire.send(self.writer, "ready")
        while True:
            action, seconds, *details = wire.receive(self.reader)
            if sys.platform != "win32":  # SIGPROF kills, even in the middle of C code
                signal.setitimer(signal.ITIMER_PROF, seconds)
            sink.written = 0
            try:
                wire.send(self.writer, "ok", getattr(self, action)(*details))
            except BaseException as error:
                kinds = [kind.__name__ for kind in type(error).__mro__]
                wire.send(self.writer, "raised", kinds, str(error)[:300], self._line(error))

    def load(self, path: str) -> None:
        """Import the file, whose folder becomes the only place that can be written."""
        self.path, sys.argv = path, [path]
        os.chdir(os.path.dirname(path))
        name = os.path.basename(path).removesuffix(".py")
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        self.names = vars(module)
        confine.install_audit_hook(os.getcwd(), self.libraries)
        spec.loader.exec_module(module)

    def signature(self, name: str) -> list[list[Any]]:
        """List the parameters, each as [name] or [name, default]."""
        function = self._function(name)
        function = getattr(function, "pyfunc", function)  # inside np.vectorize
        return [
            [p.name] if p.default is p.empty else [p.name, p.default]
            for p in inspect.signature(function).parameters.values()
            if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        ]

    def call(self, name: str, args: list[Any], stand_ins: list[str]) -> Any:
        with self._replaced({other: self._stand_in(other) for other in stand_ins}):
            return self._function(name)(*args)

    def arguments_after(self, name: str, args: list[Any], stand_ins: list[str]) -> list[Any]:
        self.call(name, args, stand_ins)
        return args

    def steps(self, name: str, args: list[Any], stand_ins: list[str], exempt: list[str]) -> int:
        """Count the lines of Python that a call runs, outside the `exempt` functions."""
        count = 0

        def trace(frame: FrameType, event: str, arg: Any) -> Any:
            nonlocal count
            count += 1
            return trace

        def untraced(function: Callable[..., Any]) -> Callable[..., Any]:
            def wrapper(*args: Any, **kwargs: Any) -> Any:
                sys.settrace(None)
                result = function(*args, **kwargs)
                sys.settrace(trace)
                return result

            return wrapper

        wrapped = {other: untraced(self.names[other]) for other in exempt if other in self.names}
        with self._replaced(wrapped):
            sys.settrace(trace)
            try:
                self.call(name, args, stand_ins)
            finally:
                sys.settrace(None)
        return count

    def _function(self, name: str) -> Callable[..., Any]:
        if name not in self.names:
            raise NameError(f"the file does not define {name}")
        return self.names[name]

    def _stand_in(self, name: str) -> Callable[..., Any]:
        original = self.names.get(name)

        def ask(*args: Any, **kwargs: Any) -> Any:
            if kwargs and original:  # the keywords are those of the student's own signature
                with contextlib.suppress(TypeError, ValueError):
                    bound = inspect.signature(original).bind(*args, **kwargs)
                    args, kwargs = bound.args, bound.kwargs
            wire.send(self.writer, "ask", name, args, list(kwargs.items()))
            kind, value = wire.receive(self.reader)
            if kind != "ok":
                raise ValueError(value)
            return value

        return ask

    @contextlib.contextmanager
    def _replaced(self, substitutes: dict[str, Any]) -> Iterator[None]:
        """Rebind functions for a while, under their own names and any aliases."""
        names = self.names
        changes = dict(substitutes)
        for name, substitute in substitutes.items():
            if callable(names.get(name)):
                changes |= {alias: substitute for alias in names if names[alias] is names[name]}
        originals = {name: names[name] for name in changes if name in names}
        names.update(changes)
        try:
            yield
        finally:
            for name in changes:
                del names[name]
            names.update(originals)

    def _line(self, error: BaseException) -> int | None:
        if isinstance(error, SyntaxError) and error.filename == self.path:
            return error.lineno
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == self.path]
        return lines[-1] if lines else None
