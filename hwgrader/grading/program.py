"""A submission running in the sandbox: the lives of its workers, one for each file."""

from __future__ import annotations
import __future__

import ast
import contextlib
import marshal
import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hwgrader.assignment.folder import Assignment, read_all
from hwgrader.grading import wording
from hwgrader.grading.failure import Crash, Failure, OverLimit
from hwgrader.grading.outline import Outline
from hwgrader.grading.recovery import recover
from hwgrader.grading.result import Fault
from hwgrader.grading.source import Source, imported
from hwgrader.sandbox import wire
from hwgrader.sandbox.client import Crashed, OutOfTime, Sandbox
from hwgrader.sandbox.modules import Name

INTERFERED = Fault("it interfered with the grader", kind="incident")


class Host:
    """The sandbox, and what every program in it needs."""

    def __init__(self, assignment: Assignment, reference: Outline) -> None:
        self.assignment, self.data = assignment, read_all(assignment.data)
        self.graded: list[Name] = []
        self.may_import = {
            file: {f"{module}.py" for module, _ in imported(source.tree)} & {*assignment.files}
            for file, source in reference.sources.items()
        }
        self.occupant: tuple[Program, str] | None = None
        hidden = [assignment.folder, *assignment.solution.values(), *assignment.reference.values()]
        self.sandbox = Sandbox(assignment.packages, int(assignment.limits.memory_mb), hidden)


@dataclass
class File:
    """What loading a file has shown."""

    fault: Fault | None = None
    slips: list[Fault] = field(default_factory=list)
    signatures: dict[str, Any] = field(default_factory=dict)
    statements: list[ast.stmt] | None = None  # to run one by one, if it does not load whole
    visible: list[str] = field(default_factory=list)
    lost: dict[str, Fault] = field(default_factory=dict)  # why a name was never bound


class Program:
    def __init__(self, host: Host, contents: Mapping[str, bytes]) -> None:
        self.host, self._contents = host, contents
        self._limits = host.assignment.limits
        graded = {name.rpartition(".")[0] or name for _, name in host.graded}
        sources = {file: Source(file, content, graded) for file, content in contents.items()}
        self.outline = Outline(sources, host.graded)
        self._files: dict[str, File] = {}
        self.requests = 0
        self.reached = -1  # the statement that a load has reached

    def ask(
        self,
        file: str,
        request: tuple[Any, ...],
        codec: wire.Codec,
        answer: Callable[..., bytes],
        share: float = 1,
    ) -> tuple[bytes, list[Any]]:
        """Return the reply of the file's worker, raw and read, having answered its questions."""
        self.requests += 1
        if self.host.occupant != (self, file):
            self.load(file)
        return self._exchange(request, share * self._limits.call_seconds, codec, answer)

    @staticmethod
    def read(message: bytes, codec: wire.Codec) -> list[Any]:
        with contextlib.suppress(wire.WireError):
            if type(said := codec.loads(message)) is list and said and type(said[0]) is str:
                return said
        raise Failure(INTERFERED)

    def dismiss(self) -> None:
        """Have the next request go to a new worker."""
        self.host.occupant = None

    def explain(self, raised: Sequence[Any]) -> Fault:
        """Word a worker's ["raised", classes, text, file, line]."""
        try:
            _, kinds, text, file, line = raised
            if {type(text), type(file), *map(type, kinds)} != {str} or type(line) is not int:
                raise TypeError
            source = self.outline.sources.get(file)
            fault = wording.explain(tuple(kinds[:20]), text[:1000], self.host.assignment.packages)
            if source is None:
                return fault
            if "SyntaxError" in kinds and source.text and line in source.broken:
                return source.broken[line]
            fault = source.at(line, fault)
        except (ValueError, TypeError, LookupError):
            return INTERFERED
        for name, cause in self._files.get(file, File()).lost.items():
            if "NameError" in kinds and f"'{name}'" in text:
                why = f"it needs {name}, from line {cause.line}, where {cause.sentence}"
                return replace(fault, sentence=why, kind=cause.kind)
        return fault

    def file(self, file: str) -> File:
        """Load a file for the first time, passing over whatever fails outside its functions."""
        if file in self._files:
            return self._files[file]
        found = self._files[file] = File()
        if file not in self._contents:
            found.fault = Fault(f"{file} is missing", kind="unfinished")
            return found
        source = self.outline.sources[file]
        for other, line in self._imports(file):
            self.file(other)
            if other not in self.host.may_import[file]:
                fault = Fault(f"it imports {other}, but each file must stand alone")
                found.slips.append(source.at(line, fault))
        try:
            try:
                self.load(file)
            except Failure as failure:
                found.slips += recover(self, file, failure.fault)
        except Failure as failure:
            found.fault = failure.fault
        found.slips = sorted(
            {(s.line, s.sentence): s for s in found.slips}.values(), key=lambda s: s.line
        )
        return found

    def visible(self, file: str) -> list[str]:
        """A file, and the others that it or the solution's version imports, however indirectly."""
        found = self._files[file].visible
        if not found:
            found.append(file)
            for name in found:
                others = {other for other, _ in self._imports(name)} | self.host.may_import[name]
                found += sorted(others - {*found})
        return found

    def _imports(self, file: str) -> list[tuple[str, int]]:
        """The assignment's other files that this one imports, with the lines."""
        content, others = self._contents.get(file, b""), {*self.host.assignment.files} - {file}
        if not any(other[:-3].encode() in content for other in others):
            return []
        found = imported(self.outline.sources[file].tree)
        return [(f"{module}.py", line) for module, line in found if f"{module}.py" in others]

    def load(self, file: str) -> dict[int, Any]:
        """Start a worker for the file, twice if it dies. Return the statements that failed."""
        try:
            return self._load_once(file)
        except Crash:
            return self._load_once(file)

    def _load_once(self, file: str) -> dict[int, Any]:
        visible = self.visible(file)
        plans = {
            name: _compiled(name, self._files.get(name, File()).statements) for name in visible
        }

        def note(kind: str, where: str, index: int) -> bytes:
            if where == file and type(index) is int and 0 <= index < len(plans[file] or ()):
                self.reached = index
            return codec.dumps(["ok", None])

        self.dismiss()
        self.reached, codec = -1, wire.Codec(no_objects)
        contents = {name: self._contents.get(name, b"") for name in visible}
        self.host.sandbox.start(self.host.data | contents)
        request = ("load", file, plans, self.host.graded)
        _, reply = self._exchange(request, self._limits.import_seconds, codec, note)
        if reply[0] == "raised":
            raise Failure(self.explain(reply))
        if [type(part) for part in reply] != [str, dict, dict]:
            raise Failure(INTERFERED)
        self.host.occupant, self._files[file].signatures = (self, file), reply[2]
        return reply[1]

    def _exchange(
        self, request: Any, seconds: float, codec: wire.Codec, answer: Callable[..., bytes]
    ) -> tuple[bytes, list[Any]]:
        replies = []

        def listen(message: bytes) -> bytes | None:
            said = self.read(message, codec)
            if said[0] not in ("ok", "raised"):
                try:
                    return answer(*said)
                except TypeError:
                    raise Failure(INTERFERED) from None
            replies.append((message, said))
            return None

        occupant, self.host.occupant = self.host.occupant, None
        try:
            self.host.sandbox.request(pickle.dumps(request), seconds, listen)
        except OutOfTime:
            sentence = (
                "it ran out of time: look for a loop that never ends, or one that NumPy could do"
            )
            raise OverLimit(Fault(sentence, kind="incident")) from None
        except Crashed as crash:
            sentence = "it crashed the Python interpreter"
            raise Crash(Fault(sentence, {"cause": str(crash)}, "incident")) from None
        self.host.occupant = occupant
        return replies[0]


def no_objects(*_: Any) -> Any:
    raise TypeError("not a value")


def _compiled(file: str, statements: list[ast.stmt] | None) -> list[bytes] | None:
    if statements is None:
        return None
    lazy = __future__.annotations.compiler_flag  # an annotation may name what was passed over
    modules = (ast.Module([node], []) for node in statements)
    return [marshal.dumps(compile(module, file, "exec", lazy, True)) for module in modules]
