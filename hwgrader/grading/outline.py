"""What a submission defines, and who calls whom, as far as its text shows."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Mapping

from hwgrader.grading.source import Source, imported
from hwgrader.sandbox.modules import Name


def definitions(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, ast.stmt]]:
    """Each name that a file binds, with methods as "Class.method"."""
    for node in body:
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            yield prefix + node.name, node
            if isinstance(node, ast.ClassDef) and not prefix:
                yield from definitions(node.body, f"{node.name}.")
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            yield from ((prefix + (a.asname or a.name.split(".")[0]), node) for a in node.names)
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            stored = (n for n in ast.walk(node) if isinstance(n, ast.Name))
            yield from ((prefix + n.id, node) for n in stored if isinstance(n.ctx, ast.Store))
        elif isinstance(node, (ast.If, ast.Try)):
            yield from definitions(node.body, prefix)


def first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def is_check(statement: ast.stmt) -> bool:
    """Whether a statement only refuses bad arguments."""
    if isinstance(statement, ast.If):
        return not statement.orelse and isinstance(statement.body[0], ast.Raise)
    return isinstance(statement, ast.Assert)


def live(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """A function's own statements that can run, apart from its checks."""
    for statement in body:
        if isinstance(statement, ast.Raise):
            return
        if not is_check(statement):
            yield statement
        if isinstance(statement, ast.Return):
            return


def words(node: ast.AST) -> set[str]:
    """The names and attributes that a piece of code mentions."""
    found = set()
    for child in ast.walk(node):
        if isinstance(child, ast.Name):
            found.add(child.id)
        elif isinstance(child, ast.Attribute):
            found.add(child.attr)
        elif isinstance(child, ast.alias):
            found.update(child.name.split("."))
        elif isinstance(child, ast.ImportFrom):
            found.update((child.module or "").split("."))
    return found


class Outline:
    """`graded` names count as defined, so that a call of a missing function is seen too."""

    def __init__(self, sources: Mapping[str, Source], graded: Collection[Name] = ()) -> None:
        self.sources, self._graded = sources, graded
        self._nodes: dict[str, dict[str, ast.stmt]] = {}
        self._words: dict[Name, set[str]] = {}
        self._imports: dict[str, list[str]] = {}
        self._reach: dict[Name, list[Name]] = {}

    def nodes(self, file: str) -> dict[str, ast.stmt]:
        if file not in self._nodes:
            body = self.sources[file].tree.body if file in self.sources else []
            self._nodes[file] = dict(definitions(body))
        return self._nodes[file]

    def node(self, name: Name) -> ast.stmt | None:
        return self.nodes(name[0]).get(name[1])

    def text(self, name: Name) -> str:
        """The whole lines of a definition, from its first decorator."""
        node = self.nodes(name[0])[name[1]]
        lines = self.sources[name[0]].text.split("\n")
        return "\n".join(lines[first_line(node) - 1 : node.end_lineno])

    def words(self, name: Name) -> set[str]:
        if name not in self._words:
            node = self.node(name)
            self._words[name] = words(node) if node else set()
        return self._words[name]

    def _neighbours(self, file: str) -> list[str]:
        if file not in self._imports:
            found = imported(self.sources[file].tree) if file in self.sources else ()
            files = {*self.sources, *(name[0] for name in self._graded)}
            self._imports[file] = sorted({f"{module}.py" for module, _ in found} & files - {file})
        return self._imports[file]

    def uses(self, name: Name) -> Iterator[Name]:
        """A name means the file's own definition if it has one, else one in a file it imports."""
        mentioned = set(self.words(name))
        for file in [name[0], *self._neighbours(name[0])]:
            nodes = self.nodes(file)
            known = [*nodes, *(n for f, n in self._graded if f == file and n not in nodes)]
            for other in known:
                if other.rpartition(".")[2] in mentioned or (file, other.split(".")[0]) == name:
                    yield file, other
            mentioned -= {n for n, node in nodes.items() if isinstance(node, ast.FunctionDef)}

    def reach(self, name: Name) -> list[Name]:
        """All that a definition may use, itself first and the nearest next."""
        if name not in self._reach:
            found, seen = [name], {name}
            for current in found:
                new = [used for used in self.uses(current) if used not in seen]
                seen.update(new)
                found += new
                if len(found) > 500:  # far beyond any homework
                    break
            self._reach[name] = found
        return self._reach[name]
