"""The first load of each file. If it does not import, its statements are run one by one."""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator
from dataclasses import replace

from hwgrader.assignment.given import Given
from hwgrader.result import Fault, Kind, Reason
from hwgrader.runner import form
from hwgrader.runner.messages import explain_syntax
from hwgrader.runner.program import Program
from hwgrader.runner.records import FileRecord
from hwgrader.sandbox.protocol import Loaded
from hwgrader.source.imports import imports_of, is_standard
from hwgrader.source.notebook.needed import needed_statements
from hwgrader.source.parsing import Source
from hwgrader.testing.failure import Failure

# After this many statements that hang or crash, only definitions and imports are tried.
MAX_STOPS = 2


class Loader:
    def __init__(self, program: Program, given: Given) -> None:
        self._program, self._given = program, given
        self._records: dict[str, FileRecord] = {}
        self._dropped: list[Fault] = []  # the statements that hung or crashed
        self._first_failures: dict[str, Fault] = {}  # by file, before it was split
        self._answered_for: set[str] = set()  # modules whose slips a file has taken on

    def record(self, file: str) -> FileRecord:
        if file not in self._records:
            self._records[file] = self._load(file)
        return self._records[file]

    def _load(self, file: str) -> FileRecord:
        program = self._program
        if file not in program.sources:
            return FileRecord(file, Fault(f"{file} is missing", reason=Reason.MISSING_FILE))
        visible = [path for path in program.visible(file) if path in program.sources]
        for path in visible:
            if program.sources[path].is_notebook:
                self._split(path)
        slips = list(self._imports_of_own_files(file))
        try:
            try:
                loaded = program.load(file)
            except Failure as failure:
                self._note_first_failure(file, visible, failure.fault)
                loaded = self._load_by_statement(file, visible)
        except Failure as failure:
            return FileRecord(file, failure.fault, tuple(slips))
        modules = {*visible} - {*program.assignment.files} - self._answered_for
        self._answered_for |= modules
        for path in (file, *sorted(modules)):
            # A notebook's cells are there to be tried out, so what fails in them is no slip.
            if path in program.statements and not program.sources[path].is_notebook:
                found = self._slips(file, path, loaded)
                slips += [
                    slip for slip in found if not self._given.has_line(path, slip.code or "?")
                ]
        distinct = {(slip.file, slip.line, slip.sentence): slip for slip in slips}
        slips = sorted(distinct.values(), key=lambda s: (s.file not in ("", file), s.file, s.line))
        return FileRecord(file, None, tuple(slips), loaded.signatures)

    def _note_first_failure(self, file: str, visible: list[str], fault: Fault) -> None:
        sources = [self._program.sources[path] for path in visible]
        is_explained = any(source.broken or source.utf16 for source in sources)
        if not (fault.reason is Reason.SYNTAX_ERROR and is_explained):
            self._first_failures.setdefault(fault.file or file, fault)

    def _imports_of_own_files(self, file: str) -> Iterator[Fault]:
        program, assignment = self._program, self._program.assignment
        if assignment.stand_alone:
            allowed = {*program.host.solution_imports[file], *assignment.given_modules}
            source = program.sources[file]
            yield from form.not_standing_alone(source, program.imports(file), allowed)

    def _split(self, path: str) -> None:
        """Have a file run statement by statement. Of a notebook, only what its functions need."""
        program = self._program
        if path not in program.statements:
            body = program.sources[path].tree.body
            if program.sources[path].is_notebook:
                body = needed_statements(body, {*program.assignment.defines.get(path, ())})
            program.statements[path] = list(_single_statements(body))

    def _load_by_statement(self, file: str, visible: list[str]) -> Loaded:
        """Drop each statement that stops the worker, and try again. Raise Failure if hopeless."""
        program, stops = self._program, 0
        for path in visible:
            self._split(path)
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
            if stops >= MAX_STOPS:
                program.statements[path] = list(filter(_only_defines, program.statements[path]))

    def _slips(self, file: str, path: str, loaded: Loaded) -> list[Fault]:
        """Those of `path`, which is `file` or a module that it imports."""
        program, source = self._program, self._program.sources[path]
        slips = [fault for fault in self._dropped if fault.file == path]
        failures = {at: error for (own, at), error in loaded.failures.items() if own == path}
        for position, error in failures.items():
            statement = program.statements[path][position]
            if not (_is_standard_import(statement) or program.lost_name(error)):
                fault = program.explain(error)
                if fault.reason is Reason.NOT_IMPLEMENTED:
                    fault = form.CALLS_UNFINISHED
                slips.append(fault.at(source, statement.lineno))
        if source.broken:
            slips += self._syntax_errors(file, source)
        if source.utf16:
            slips.append(replace(form.UTF16, file=path))
        first = self._first_failures.get(path)
        if first and first.kind is not Kind.INCIDENT and not (slips or failures or source.broken):
            slips.append(first)  # such as an annotation that fails, which is now left unread
        return slips

    def _syntax_errors(self, file: str, source: Source) -> Iterator[Fault]:
        """One in a function that is graded, or used by one, is charged there and is no slip."""
        outline = self._program.outline
        graded = [name.top for name in self._program.host.graded if name.file == file]
        used = [
            outline.node(n) for top in graded for n in outline.reach(top) if n.file == source.file
        ]
        charged = {node.lineno for node in used if isinstance(node, ast.FunctionDef)}
        for line, problem in source.broken.items():
            if line not in charged:
                yield explain_syntax(source, problem)


def _single_statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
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
