"""A student's files, imported into this process as the grader's worker would import them."""

from __future__ import annotations
import __future__

import ast
import marshal
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace

from hwgrader.ready.plan import FilePlan, Plan
from hwgrader.result import Fault, Reason
from hwgrader.runner import form, messages
from hwgrader.sandbox import randomness
from hwgrader.sandbox.protocol import Error, Load
from hwgrader.sandbox.student_modules import StudentModules
from hwgrader.source.imports import imported_paths, imports_in, is_reserved, module_name
from hwgrader.source.notebook.needed import needed_statements
from hwgrader.source.outline import Outline
from hwgrader.source.parsing import Source

_SLOW = Fault('it takes too long to import: put experiments under `if __name__ == "__main__":`')


class Work:
    """`contents` has the code of each graded file and of the student's own modules, by path.

    Making one takes over the imports of this process, for good.
    """

    def __init__(self, plan: Plan, contents: Mapping[str, bytes]) -> None:
        self._plan, self._files = plan, {file.path: file for file in plan.files}
        self._contents = {path: text.encode() for path, text in plan.given.items()} | {**contents}
        graded = [function.name for function in plan.functions]
        names = {name.top.name for name in graded}
        self.sources = {path: Source(path, code, names) for path, code in self._contents.items()}
        self.outline = Outline(self.sources, graded)
        self._statements = {path: self._to_run(source) for path, source in self.sources.items()}
        plans = {path: self._compiled(path) for path in self.sources}
        refused = {path: self._refused(path) for path in self.sources}
        request = Load([*self._files], {**plans}, graded, refused)
        self.modules = StudentModules(request, lambda progress: None)
        self.modules.install()
        randomness.seed_globals()

    def faults(self, file: FilePlan) -> Iterator[Fault]:
        """Import a file. Yield what is wrong outside its functions, or in its own modules'."""
        if file.may_import is not None:
            source = self.sources[file.path]
            yield from form.not_standing_alone(source, self._imports(file.path), file.may_import)
        paths = [file.path]
        for path in paths:
            yield from self._unreadable(self.sources[path])
            paths += [p for p in self._imports(path) if p not in (*paths, *self._plan.given)]
        start = time.process_time()
        self.modules.module(file.path)
        seconds = time.process_time() - start
        for (path, position), error in self.modules.failures.items():
            source, fault = self.sources[path], self.explain(error)
            if fault.reason is Reason.NOT_IMPLEMENTED:
                fault = form.CALLS_UNFINISHED
            fault = fault.at(source, self._statements[path][position].lineno)
            # A notebook's cells are there to be tried out, and a given line is not the student's.
            if path in paths and not source.is_notebook and not self._is_given(path, fault.code):
                yield fault
        if seconds > self._plan.import_seconds:
            yield _SLOW

    def explain(self, error: Error) -> Fault:
        """Word an exception, and point at the student's last line on the way to it."""
        fault = messages.explain(tuple(error.classes), error.text, self._libraries(error.file))
        if (source := self.sources.get(error.file)) is None:
            return fault
        if error.line in source.broken:
            return messages.explain_syntax(source, source.broken[error.line])
        return fault.at(source, error.line)

    def _imports(self, path: str) -> dict[str, int]:
        return imported_paths(self.sources[path].tree, path, self.sources)

    def _is_given(self, path: str, line: str) -> bool:
        starter = self._files[path].starter if path in self._files else ""
        return line in map(str.strip, starter.splitlines())

    def _unreadable(self, source: Source) -> Iterator[Fault]:
        if source.is_notebook:  # whose syntax errors matter only in a function that is called
            return
        if source.utf16:
            yield replace(form.UTF16, file=source.file)
        for problem in source.broken.values():
            yield messages.explain_syntax(source, problem)
        try:
            compile(self._contents[source.file], source.file, "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            sentence = "Python cannot read it: save it as plain text, in UTF-8"
            yield Fault(sentence, {"raised": str(error)}, Reason.FORM, source.file)

    def _to_run(self, source: Source) -> list[ast.stmt]:
        if source.is_notebook and source.file in self._files:
            return needed_statements(source.tree.body, {*self._files[source.file].defines})
        return source.tree.body

    def _compiled(self, path: str) -> list[bytes]:
        """Each statement by itself, so that one which fails does not take the rest with it."""
        source = self.sources[path]
        imports = {(found.module, found.name) for found in imports_in(source.tree, path)}
        is_lazy = source.is_notebook or ("__future__", "annotations") in imports
        flags = __future__.annotations.compiler_flag if is_lazy else 0
        modules = (ast.Module([statement], []) for statement in self._statements[path])
        return [marshal.dumps(compile(module, path, "exec", flags, True)) for module in modules]

    def _libraries(self, path: str) -> tuple[str, ...]:
        files = [self._files[path]] if path in self._files else self._plan.files
        return tuple(dict.fromkeys(name for file in files for name in file.libraries))

    def _refused(self, path: str) -> frozenset[str]:
        """What a file imports that the grader lacks, though this machine may have it."""
        own = {module_name(other).partition(".")[0] for other in self.sources}
        imports = imports_in(self.sources[path].tree, path)
        wanted = {found.module.partition(".")[0] for found in imports} - own - {""}
        return frozenset(name for name in wanted if not is_reserved(name, self._libraries(path)))
