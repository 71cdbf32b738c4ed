"""The first load of each file. If it does not import, its statements are run one by one."""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator
from dataclasses import replace

from hwgrader.result import Fault, Kind, Reason
from hwgrader.runner.messages import explain_syntax
from hwgrader.runner.program import Program
from hwgrader.runner.records import FileRecord
from hwgrader.sandbox.protocol import Loaded
from hwgrader.source.imports import imports_of, is_standard
from hwgrader.testing.failure import Failure

# After this many statements that hang or crash, only definitions and imports are tried.
MAX_STOPS = 2
_CALLS_UNFINISHED = Fault(
    'it calls an unfinished function outside `if __name__ == "__main__":`', reason=Reason.FORM
)
_UTF16 = Fault(
    "it is saved as UTF-16, which Python cannot read: save it as UTF-8", reason=Reason.FORM
)


class Loader:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._records: dict[str, FileRecord] = {}
        self._dropped: list[Fault] = []  # the statements that hung or crashed

    def record(self, file: str) -> FileRecord:
        if file not in self._records:
            self._records[file] = FileRecord(file)  # files may import each other in a circle
            self._records[file] = self._load(file)
        return self._records[file]

    def _load(self, file: str) -> FileRecord:
        program, assignment = self._program, self._program.assignment
        if file not in program.sources:
            return FileRecord(file, Fault(f"{file} is missing", reason=Reason.MISSING_FILE))
        visible = [path for path in program.visible(file) if path in program.sources]
        for other in visible:
            if other in assignment.files:  # it answers for its own slips
                self.record(other)
        own = [path for path in visible if path == file or path not in assignment.files]
        slips, first_failure = list(self._imports_of_own_files(file)), None
        try:
            try:
                loaded = program.load(file)
            except Failure as failure:
                first_failure = failure.fault
                loaded = self._load_by_statement(file, own)
        except Failure as failure:
            return FileRecord(file, failure.fault, tuple(slips))
        if program.statements.keys() & own:
            slips += self._slips(file, own, loaded, first_failure)
        distinct = {(slip.file, slip.line, slip.sentence): slip for slip in slips}
        slips = sorted(distinct.values(), key=lambda s: (s.file not in ("", file), s.file, s.line))
        return FileRecord(file, None, tuple(slips), loaded.signatures)

    def _imports_of_own_files(self, file: str) -> Iterator[Fault]:
        program = self._program
        if program.assignment.stand_alone:
            for other, line in program.imports(file).items():
                if other not in program.host.solution_imports[file]:
                    sentence = f"it imports {other}, but each file must stand alone"
                    yield Fault(sentence, reason=Reason.FORM).at(program.sources[file], line)

    def _load_by_statement(self, file: str, own: list[str]) -> Loaded:
        """Drop each statement that stops the worker, and try again. Raise Failure if hopeless."""
        program, stops = self._program, 0
        for path in own:
            program.statements.setdefault(path, list(_statements(program.sources[path].tree)))
        while True:
            try:
                return program.load(file)
            except Failure as failure:
                if program.progress is None or stops == 2 * MAX_STOPS:
                    sentence = f"{file} cannot be imported: {failure.fault.sentence}"
                    raise Failure(replace(failure.fault, sentence=sentence)) from None
                path, position = program.progress
                line = program.statements[path].pop(position).lineno
                self._dropped.append(failure.fault.at(program.sources[path], line))
            stops += 1
            if stops == MAX_STOPS:
                for path in own:
                    program.statements[path] = list(filter(_only_defines, program.statements[path]))

    def _slips(self, file: str, own: list[str], loaded: Loaded, first: Fault | None) -> list[Fault]:
        program = self._program
        slips = [fault for fault in self._dropped if fault.file in own]
        for (path, position), error in loaded.failures.items():
            statement = program.statements[path][position]
            if path in own and not (_is_standard_import(statement) or program.lost_name(error)):
                fault = program.explain(error)
                if fault.reason is Reason.NOT_IMPLEMENTED:
                    fault = _CALLS_UNFINISHED
                slips.append(fault.at(program.sources[path], statement.lineno))
        slips += self._syntax_errors(file, own)
        sources = [program.sources[path] for path in own]
        slips += [replace(_UTF16, file=source.file) for source in sources if source.utf16]
        explained = slips or loaded.failures or any(source.broken for source in sources)
        if first and not explained and first.kind is not Kind.INCIDENT:
            slips.append(first)  # such as an annotation that fails, which is now left unread
        return slips

    def _syntax_errors(self, file: str, own: list[str]) -> Iterator[Fault]:
        """One in a function that is graded, or used by one, is charged there and is no slip."""
        program, outline = self._program, self._program.outline
        graded = [name.top for name in program.host.graded if name.file == file]
        for path in own:
            source = program.sources[path]
            if source.broken:
                used = [
                    outline.node(n) for top in graded for n in outline.reach(top) if n.file == path
                ]
                charged = {node.lineno for node in used if isinstance(node, ast.FunctionDef)}
                for line, problem in source.broken.items():
                    if line not in charged:
                        yield explain_syntax(source, problem)


def _statements(tree: ast.Module) -> Iterator[ast.stmt]:
    for node in tree.body:
        if isinstance(node, (ast.Import, ast.ImportFrom)):  # one bad name must not lose the rest
            for alias in node.names:
                single = copy.copy(node)
                single.names = [alias]
                yield single
        else:
            yield node


def _only_defines(node: ast.stmt) -> bool:
    if isinstance(node, (ast.Assign, ast.AnnAssign)):
        return not any(isinstance(n, (ast.Call, ast.comprehension)) for n in ast.walk(node))
    return isinstance(node, (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom))


def _is_standard_import(node: ast.stmt) -> bool:
    """Editors add such lines unasked, and what they name may exist on the student's system."""
    return any(is_standard(found.module) for found in imports_of(node, ""))
