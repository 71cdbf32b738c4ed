"""A submission running in the sandbox: its workers' lives, and what had to be passed over."""

from __future__ import annotations
import __future__

import ast
import functools
import marshal
import pickle
import pkgutil
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hwgrader.assignment.folder import Assignment, read_all
from hwgrader.grading import wording
from hwgrader.grading.failure import Crash, Failure, OverLimit
from hwgrader.grading.outline import Outline, definitions
from hwgrader.grading.result import Fault
from hwgrader.grading.source import Source, imported
from hwgrader.sandbox import wire
from hwgrader.sandbox.client import Crashed, OutOfTime, Sandbox
from hwgrader.sandbox.modules import Name

INTERFERED = Fault("it interfered with the grader", kind="incident")
# After this many statements that hang or crash, only a file's definitions are tried.
_PATIENCE = 2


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
    lost: dict[str, Fault] = field(default_factory=dict)  # why a name was never bound


class Program:
    def __init__(self, host: Host, contents: Mapping[str, bytes]) -> None:
        self.host, self._contents = host, contents
        self._limits = host.assignment.limits
        graded = {name.rpartition(".")[0] or name for _, name in host.graded}
        sources = {file: Source(file, content, graded) for file, content in contents.items()}
        self.outline = Outline(sources, host.graded)
        self._files: dict[str, File] = {}
        self._running = -1  # the statement that a load has reached

    def ask(
        self, file: str, request: tuple[Any, ...], codec: wire.Codec, answer: Callable[..., bytes]
    ) -> tuple[bytes, list[Any]]:
        """Return the reply of the file's worker, raw and read, having answered its questions."""
        if self.host.occupant != (self, file):
            self._load(file)
        return self._exchange(request, self._limits.call_seconds, codec, answer)

    def dismiss(self) -> None:
        """Have the next request go to a new worker."""
        self.host.occupant = None

    def explain(self, raised: Sequence[Any]) -> Fault:
        """Word a worker's ["raised", classes, text, file, line]."""
        try:
            _, kinds, text, file, line = raised
            kinds, source = [kind[:40] + "" for kind in kinds], self.outline.sources.get(file)
            fault = wording.explain(kinds, text[:1000] + "", self.host.assignment.packages)
            if source is None:
                return fault
            if "SyntaxError" in kinds and source.text and line in source.broken:
                return source.broken[line]
            fault = source.at(line + 0, fault)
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
                found.slips.append(
                    source.at(line, Fault(f"it imports {other}, and must stand alone"))
                )
        try:
            self._load(file)
        except Failure as failure:
            self._recover(file, failure)
        return found

    def _imports(self, file: str) -> list[tuple[str, int]]:
        """The assignment's other files that this one imports, with the lines."""
        content, others = self._contents.get(file, b""), {*self.host.assignment.files} - {file}
        if not any(other[:-3].encode() in content for other in others):
            return []
        found = imported(self.outline.sources[file].tree)
        return [(f"{module}.py", line) for module, line in found if f"{module}.py" in others]

    def _recover(self, file: str, first: Failure) -> None:
        found, source = self._files[file], self.outline.sources[file]
        statements = found.statements = list(_statements(source.tree))
        slips, excused, stops = [], False, 0
        while True:
            try:
                failures = self._load(file)
                break
            except Failure as failure:
                stops += 1
                if self._running < 0 or stops > 2 * _PATIENCE:
                    why = f"{file} cannot be imported: {failure.fault.sentence}"
                    found.fault = replace(failure.fault, sentence=why)
                    return
                slips.append(source.at(statements.pop(self._running).lineno, failure.fault))
                if stops == _PATIENCE:
                    statements[:] = [node for node in statements if _only_defines(node)]
        for index, node in enumerate(statements):
            if index in failures:
                fault = self.explain(failures[index])
                if fault.line != node.lineno and fault.sentence == wording.NOT_IMPLEMENTED:
                    fault = Fault(
                        'it calls an unfinished function outside `if __name__ == "__main__":`'
                    )
                fault = source.at(node.lineno, fault)
                found.lost |= {name: fault for name, _ in definitions([node])}
                if _is_standard_import(node):
                    excused = True
                else:
                    slips.append(fault)

        # A syntax error in a function that is graded, or used by one, is charged there.
        graded = [(f, name.partition(".")[0]) for f, name in self.host.graded if f == file]
        used = [
            self.outline.node(n)
            for name in graded
            for n in self.outline.reach(name)
            if n[0] == file
        ]
        charged = {node.lineno for node in used if isinstance(node, ast.FunctionDef)}
        slips += [fault for line, fault in source.broken.items() if line not in charged]
        if source.utf16:
            slips.append(Fault("it is saved as UTF-16, which Python cannot read: save it as UTF-8"))
        elif not (slips or excused or source.broken or first.fault.kind == "incident"):
            slips.append(first.fault)
        found.slips = sorted(found.slips + slips, key=lambda fault: fault.line)

    def _load(self, file: str) -> dict[int, Any]:
        """Start a worker for the file, twice if it dies. Return the statements that failed."""
        try:
            return self._load_once(file)
        except Crash:
            return self._load_once(file)

    def _load_once(self, file: str) -> dict[int, Any]:
        visible = [file]
        for name in visible:
            others = {other for other, _ in self._imports(name)} | self.host.may_import[name]
            visible += sorted(others - {*visible})
        plans = {
            name: _compiled(name, self._files.get(name, File()).statements) for name in visible
        }

        def note(kind: str, where: str, index: int) -> bytes:
            if where == file and index in range(len(plans[file] or ())):
                self._running = int(index)
            return codec.dumps(["ok", None])

        self.dismiss()
        self._running, codec = -1, wire.Codec(no_objects)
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
            try:
                said = codec.loads(message)
                if type(said) is not list or type(said[0]) is not str:
                    raise TypeError
                if said[0] not in ("ok", "raised"):
                    return answer(*said)
            except (wire.WireError, TypeError, ValueError, LookupError):
                raise Failure(INTERFERED) from None
            replies.append((message, said))
            return None

        occupant, self.host.occupant = self.host.occupant, None
        try:
            self.host.sandbox.request(pickle.dumps(request), seconds, listen)
        except OutOfTime:
            sentence = "it ran out of time: look for a loop that never ends"
            raise OverLimit(Fault(sentence, kind="incident")) from None
        except Crashed as crash:
            sentence = "it crashed the Python interpreter"
            raise Crash(Fault(sentence, {"cause": str(crash)}, "incident")) from None
        self.host.occupant = occupant
        return replies[0]


def no_objects(*_: Any) -> Any:
    raise TypeError("not a value")


def _statements(tree: ast.Module) -> Iterator[ast.stmt]:
    for node in tree.body:
        if isinstance(node, (ast.Import, ast.ImportFrom)):  # one bad name must not lose the rest
            for alias in node.names:
                yield ast.copy_location(type(node)(**_fields(node) | {"names": [alias]}), node)
        else:
            yield node


def _fields(node: ast.AST) -> dict[str, Any]:
    return dict(ast.iter_fields(node))


def _compiled(file: str, statements: list[ast.stmt] | None) -> list[bytes] | None:
    if statements is None:
        return None
    lazy = __future__.annotations.compiler_flag  # an annotation may name what was passed over
    modules = (ast.Module([node], []) for node in statements)
    return [marshal.dumps(compile(module, file, "exec", lazy, True)) for module in modules]


def _only_defines(node: ast.stmt) -> bool:
    if isinstance(node, (ast.Assign, ast.AnnAssign)):
        return not any(isinstance(n, (ast.Call, ast.comprehension)) for n in ast.walk(node))
    return isinstance(node, (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom))


def _is_standard_import(node: ast.stmt) -> bool:
    """Editors add such lines unasked, and what they name may exist on the student's system."""
    if not isinstance(node, (ast.Import, ast.ImportFrom)):
        return False
    return next(imported(node))[0].partition(".")[0] in _standard_modules()


@functools.cache
def _standard_modules() -> frozenset[str]:
    if sys.version_info >= (3, 10):
        return sys.stdlib_module_names
    folder = Path(sysconfig.get_path("stdlib"))
    found = pkgutil.iter_modules([str(folder), str(folder / "lib-dynload")])
    return frozenset([*sys.builtin_module_names, *(module.name for module in found)])
