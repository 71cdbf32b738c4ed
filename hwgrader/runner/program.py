"""A submission running in the sandbox. Each of its files gets a new worker, when it is needed."""

from __future__ import annotations
import __future__

import ast
import marshal
import pickle
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from hwgrader.result import Fault, Reason
from hwgrader.runner import messages
from hwgrader.runner.host import Host
from hwgrader.sandbox import protocol
from hwgrader.sandbox.client import Crashed, OutOfTime
from hwgrader.sandbox.protocol import Answer, Error, Loaded, Progress, Question
from hwgrader.sandbox.wire import Codec, WireError, no_objects
from hwgrader.source.imports import imported_paths, is_reserved, module_name, package_paths
from hwgrader.source.outline import Outline
from hwgrader.source.parsing import Source
from hwgrader.source.statements import names_bound
from hwgrader.testing.failure import Failure

INTERFERED = Fault("it interfered with the grader", reason=Reason.FORBIDDEN)
_OUT_OF_TIME = Fault(
    "it ran out of time: look for a loop that never ends, or one that NumPy could do",
    reason=Reason.OUT_OF_TIME,
)
_Reply = TypeVar("_Reply")


class Program:
    """`contents` has the assignment's files and the student's own modules, by path."""

    def __init__(self, host: Host, contents: Mapping[str, bytes]) -> None:
        self.host, self.assignment = host, host.assignment
        contents = self.assignment.given_modules | dict(contents)
        self._contents = {path: text for path, text in contents.items() if self._is_module(path)}
        graded = {name.top.name for name in host.graded}
        self.sources = {path: Source(path, text, graded) for path, text in self._contents.items()}
        self.outline = Outline(self.sources, host.graded)
        self.statements: dict[str, list[ast.stmt]] = {}  # of the files that do not load whole
        self.progress: Progress | None = None  # the last of those that a load has begun
        self.lost: dict[str, dict[str, Fault]] = {}  # by file and name, why it was never bound
        self._visible: dict[str, list[str]] = {}

    def _is_module(self, path: str) -> bool:
        is_own = not is_reserved(module_name(path), self.assignment.packages)
        return path in self.assignment.files or (path.endswith(".py") and is_own)

    def imports(self, path: str) -> dict[str, int]:
        """The other files that this one imports, each with the line."""
        content = self._contents.get(path, b"")
        others = {*self._contents, *self.assignment.files} - {path}
        words = {word for other in others for word in module_name(other).split(".")}
        if not any(word.encode() in content for word in words):  # which saves parsing it
            return {}
        return imported_paths(self.sources[path].tree, path, others)

    def visible(self, file: str) -> list[str]:
        """A file, and all that it, the solution's version or its tests may import."""
        if file not in self._visible:
            found = self._visible[file] = [file, *sorted(self.host.called_by_tests[file] - {file})]
            for path in found:
                others = self.imports(path).keys() | self.host.solution_imports.get(path, ())
                others |= self._contents.keys() & package_paths(path)
                found += sorted(others - {*found})
        return self._visible[file]

    def request(
        self,
        file: str,
        request: protocol.Request,
        kind: type[_Reply],
        codec: Codec,
        answer: Callable[[Question], Answer],
    ) -> _Reply | Error:
        """Return the reply of the file's worker, having answered its questions.

        Raise Failure if the worker passes a limit, dies or sends nonsense.
        """
        if self.host.loaded != (self, file):
            self.load(file)
        return self._exchange(request, kind, self.assignment.limits.call_seconds, codec, answer)

    def restart(self) -> None:
        """Have the next request go to a new worker."""
        self.host.loaded = None

    def load(self, file: str) -> Loaded:
        """Start a worker for the file, twice if it dies. Raise Failure if the import fails."""
        try:
            return self._load_once(file)
        except Failure as failure:
            if failure.fault.reason is not Reason.CRASH:
                raise
        return self._load_once(file)

    def _load_once(self, file: str) -> Loaded:
        visible = self.visible(file)
        plans = {path: _compiled(path, self.statements.get(path)) for path in visible}
        # A file keeps its own packages only where the solution or a test imports it.
        kept = self.host.solution_imports[file] | self.host.called_by_tests[file]
        refused = {path: self.host.refused[path if path in kept else file] for path in visible}

        def is_planned(path: str, position: int) -> bool:
            return 0 <= position < len(plans.get(path) or ())

        def note(question: Question) -> Answer:
            if isinstance(question, Progress) and is_planned(*question):
                self.progress = question
            return Answer()

        self.restart()
        self.progress = None
        files = {path: self._contents.get(path, b"") for path in visible}
        self.host.sandbox.start(self.host.data | files)
        imported = [file, *sorted(self.host.called_by_tests[file] - {file})]
        request = protocol.Load(imported, plans, list(self.host.graded), refused)
        seconds = self.assignment.limits.import_seconds
        reply = self._exchange(request, Loaded, seconds, Codec(no_objects), note)
        if isinstance(reply, Error):
            raise Failure(self.explain(reply))
        if not all(is_planned(*place) for place in reply.failures):
            raise Failure(INTERFERED)
        for (path, position), error in reply.failures.items():
            statement = self.statements[path][position]
            fault = self.explain(error).at(self.sources[path], statement.lineno)
            lost = dict.fromkeys(names_bound(statement), fault)
            if (earlier := self.lost_name(error)) and earlier[0] in lost:
                lost[earlier[0]] = earlier[1]  # an import of a lost name has that name's cause
            self.lost.setdefault(path, {}).update(lost)
        self.host.loaded = self, file
        return reply

    def _exchange(
        self,
        request: protocol.Request,
        kind: type[_Reply],
        seconds: float,
        codec: Codec,
        answer: Callable[[Question], Answer],
    ) -> _Reply | Error:
        replies: list[Any] = []

        def listen(raw: bytes) -> bytes | None:
            try:
                message = protocol.decode(codec, raw)
            except WireError:
                raise Failure(INTERFERED) from None
            if isinstance(message, protocol.QUESTIONS):
                return _encoded(answer(message), codec)
            if not isinstance(message, (kind, Error)):
                raise Failure(INTERFERED)
            replies.append(message)
            return None

        loaded, self.host.loaded = self.host.loaded, None  # any exception ends the worker
        try:
            self.host.sandbox.request(pickle.dumps(request), seconds, listen)
        except OutOfTime:
            raise Failure(_OUT_OF_TIME) from None
        except Crashed as crash:
            sentence = "it crashed the Python interpreter"
            raise Failure(Fault(sentence, {"cause": str(crash)}, Reason.CRASH)) from None
        self.host.loaded = loaded
        return replies[0]

    def explain(self, error: Error) -> Fault:
        """Word an exception of the student's, and point at its line."""
        if not error.classes:
            return INTERFERED
        file = self.assignment.files.get(error.file)
        packages = file.packages if file else self.assignment.packages
        fault = messages.explain(tuple(error.classes[:20]), error.text[:1000], packages)
        if (source := self.sources.get(error.file)) is None:
            return fault
        if fault.reason is Reason.SYNTAX_ERROR and error.line in source.broken:
            return messages.explain_syntax(source, source.broken[error.line])
        if lost := self.lost_name(error):
            name, cause = lost
            place = cause.place
            if cause.file != error.file:
                place += f" of {cause.file}"
            sentence = f"it needs {name}, from {place}, where {cause.sentence}"
            fault = replace(fault, sentence=sentence, reason=cause.reason)
        return fault.at(source, error.line)

    def is_given(self, path: str) -> bool:
        """Whether this is one of the course's modules, as it was handed out."""
        return self._contents[path] == self.assignment.given_modules.get(path)

    def lost_name(self, error: Error) -> tuple[str, Fault] | None:
        """If an error only follows from a statement that failed earlier: the name, and why."""
        if not {"NameError", "ImportError"} & {*error.classes}:
            return None
        if quoted := re.search(r"'(\w+)'", error.text):
            name = quoted[1]
            for path in (error.file, *self.imports(error.file)):
                cause = self.lost.get(path, {}).get(name)
                if cause and (cause.file, cause.line) != (error.file, error.line):
                    return name, cause
        return None


def _encoded(answer: Answer, codec: Codec) -> bytes:
    try:
        return protocol.encode(codec, answer)
    except Exception as error:  # the student's arguments made it too large, say
        return protocol.encode(codec, Answer(error=Error(["ValueError"], str(error)[:300], "", 0)))


def _compiled(file: str, statements: list[ast.stmt] | None) -> list[bytes] | None:
    if statements is None:
        return None
    lazy = __future__.annotations.compiler_flag  # an annotation may name what was passed over
    modules = (ast.Module([node], []) for node in statements)
    return [marshal.dumps(compile(module, file, "exec", lazy, True)) for module in modules]
