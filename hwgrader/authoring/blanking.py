"""Derive a starter file from a solution. Nothing that computes reaches it unless marked GIVEN.

docs/assignments.md has the rules, as a table.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator
from typing import Any

from hwgrader.authoring.regions import Region, regions
from hwgrader.source.imports import imports_of
from hwgrader.source.outline import definitions
from hwgrader.source.statements import first_line, is_argument_check, names_bound

UNFINISHED = 'raise NotImplementedError("Remove this line and implement above")'
_WORK = (ast.BinOp, ast.AugAssign, ast.Compare, ast.comprehension, ast.Lambda, ast.For, ast.While)
_CONVERSIONS = ("int", "float", "len", "list", "tuple", "range", "asarray", "super", "__init__")
_IMPORTS = (ast.Import, ast.ImportFrom)


def blank(
    solution: str, graded: Collection[str], siblings: Collection[str] = (), path: str = ""
) -> str:
    """Return the starter's version of a file, or raise ValueError if its marks are unsound.

    Imports of the modules `siblings` are kept. `path` is the file's, for relative imports.
    """
    return _Blanker(solution, siblings, path).starter(graded)


def unmarked_problem(names: list[str]) -> str:
    subject = (
        f"{names[0]} is graded, but has"
        if len(names) == 1
        else f"{', '.join(names)} are graded, but have"
    )
    return f"{subject} no # BEGIN SOLUTION: add the marks, or name the course's own `starter`"


def todo(steps: list[str]) -> list[str]:
    """The lines that take the place of a solution."""
    comments = ["# TODO", *steps] if steps else ["# TODO: write your code here."]
    return [*comments, UNFINISHED]


def _names(node: ast.AST) -> set[str]:
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}


def _bound(node: ast.AST) -> set[str]:
    """The names that a piece of code assigns, or takes as parameters."""
    parts = list(ast.walk(node))
    stored = {n.id for n in parts if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return stored | {n.arg for n in parts if isinstance(n, ast.arg)}


def _computes(node: ast.AST) -> bool:
    calls = [child.func for child in ast.walk(node) if isinstance(child, ast.Call)]
    converts = all(ast.unparse(call).rpartition(".")[2] in _CONVERSIONS for call in calls)
    return not converts or any(isinstance(child, _WORK) for child in ast.walk(node))


class _Blanker:
    def __init__(self, solution: str, siblings: Collection[str], path: str) -> None:
        self.path = path
        self.tree, self.lines, self.siblings = ast.parse(solution), solution.split("\n"), siblings
        self.regions = list(regions(solution))
        self.nodes = dict(definitions(self.tree.body))
        own = {name: node for name, node in self.nodes.items() if not isinstance(node, _IMPORTS)}
        hidden = [
            name for name, node in own.items() if not (self._given(node) or self._blanks(node))
        ]
        self.absent = {name for name in hidden if "." not in name}
        self.private = {
            m[1] for name in hidden if (m := re.fullmatch(r"(?:\w+\.)?(_\w*(?<!__))", name))
        }
        self.used: set[str] = set()

    def starter(self, graded: Collection[str]) -> str:
        if unmarked := [
            n for n in graded if n not in self.nodes or not self._blanks(self.nodes[n])
        ]:
            raise ValueError(unmarked_problem(unmarked))
        pieces = list(self._block(self.tree.body))
        imports = [self._text(node) for node in self.tree.body if self._is_needed_import(node)]
        docstring = [self._text(self.tree.body[0])] if ast.get_docstring(self.tree) else []
        head = "\n\n".join([*docstring, "\n".join(imports)]).strip()
        text = "\n\n\n".join([head, *pieces]).strip() + "\n"
        try:
            ast.parse(text)
        except SyntaxError as error:
            raise ValueError(f"a mark cuts a statement in two, near {error.text!r}") from None
        return text

    def _given(self, node: ast.stmt) -> Region | None:
        return next((r for r in self.regions if r.kind == "GIVEN" and r.holds(node)), None)

    def _inside(self, node: Any) -> list[Region]:
        return [region for region in self.regions if node.lineno < region.first < node.end_lineno]

    def _blanks(self, node: Any) -> list[Region]:
        """The solution regions that begin inside a function or a class."""
        is_definition = isinstance(node, (ast.FunctionDef, ast.ClassDef))
        return [r for r in self._inside(node) if r.kind == "SOLUTION"] if is_definition else []

    def _text(self, node: Any) -> str:
        return "\n".join(self.lines[first_line(node) - 1 : node.end_lineno])

    def _is_needed_import(self, node: ast.stmt) -> bool:
        if not isinstance(node, _IMPORTS) or any(region.holds(node) for region in self.regions):
            return False
        always = {*self.siblings, "numpy"} if isinstance(node, ast.Import) else {*self.siblings}
        is_used = any(name in self.used for name in names_bound(node))
        return is_used or all(always & {*each.modules} for each in imports_of(node, self.path))

    def _show(self, *nodes: Any, local: Collection[str] = ()) -> None:
        """Note the names that the starter uses, and refuse any that it lacks."""
        for node in nodes:
            self.used |= _names(node)
            for name in sorted(_names(node) & self.absent - _bound(node) - {*local}):
                advice = "put it between # BEGIN GIVEN and # END GIVEN"
                raise ValueError(f"the starter would use {name}, which it lacks: {advice}")

    def _block(self, body: list[ast.stmt]) -> Iterator[str]:
        shown = None
        for node in body:
            if region := self._given(node):
                self._show(node)
                if region is not shown:
                    yield "\n".join(self.lines[region.first : region.last - 1]).strip("\n")
                shown = region
            elif self._blanks(node):
                yield self._class(node) if isinstance(node, ast.ClassDef) else self._function(node)

    def _class(self, node: ast.ClassDef) -> str:
        for method in node.body:
            is_public = isinstance(method, ast.FunctionDef) and method.name not in self.private
            if is_public and not (self._given(method) or self._blanks(method)):
                name = f"line {method.lineno}: {node.name}.{getattr(method, 'name', '')}"
                raise ValueError(f"{name} needs # BEGIN SOLUTION in it, or # BEGIN GIVEN before it")
        self._show(*node.bases, *node.decorator_list)
        opening = self.lines[first_line(node) - 1 : first_line(node.body[0]) - 1]
        head = [line for line in opening if line.strip()[:1] not in ("", "#")]
        docstring = [self._text(node.body[0]) + "\n"] if ast.get_docstring(node) else []
        return "\n".join([*head, *docstring, "\n\n".join(self._block(node.body))])

    def _function(self, node: Any) -> str:
        inside = self._inside(node)
        start, end = (
            min(first_line(node.body[0]), inside[0].first),
            max(node.end_lineno, inside[-1].last),
        )
        if any(line.strip()[:1] not in ("", "#") for line in self.lines[node.end_lineno : end]):
            raise ValueError(
                f"line {inside[-1].first}: this region does not end inside {node.name}"
            )
        kept = {number: self.lines[number - 1] for number in range(start, end + 1)}
        statements = [s for s in ast.walk(node) if isinstance(s, ast.stmt) and s is not node]
        for region in inside:
            held = [s for s in statements if region.first < s.lineno < region.last]
            if not held or not all(map(region.holds, held)):
                raise ValueError(f"line {region.first}: this region must hold whole statements")
            del kept[region.last]
            kept[region.first] = "\0"
            if region.kind == "SOLUTION":
                indent = " " * min(statement.col_offset for statement in held)
                kept |= dict.fromkeys(range(region.first + 1, region.last), "\0")
                kept[region.first] = "\n".join(indent + line for line in todo(region.steps))
        for dropped in self._unmarked(node.body, _bound(node)):
            kept |= dict.fromkeys(range(dropped.lineno, dropped.end_lineno + 1), "\0")
        text = "\n".join([*self._header(node), *(line for line in kept.values() if line != "\0")])
        return re.sub(r'("""|\'\'\')\n\n+(\s+# TODO)', r"\1\n\2", text)

    def _unmarked(self, body: list[Any], local: set[str]) -> Iterator[Any]:
        """Vet a function's statements outside its solution regions. Yield those to leave out."""
        for node in body:
            if any(r.kind == "SOLUTION" and r.holds(node) for r in self.regions):
                continue
            if self._inside(node):  # a loop or a branch around a region
                blocks = ("body", "orelse", "finalbody", "handlers")
                for key, part in ast.iter_fields(node):
                    if key in blocks:
                        yield from self._unmarked(part, local)
                    elif isinstance(part, ast.AST):
                        self._show(part, local=local)
            elif {
                getattr(n, "id", None) or getattr(n, "attr", "") for n in ast.walk(node)
            } & self.private:
                yield node
            elif _computes(node) and not (is_argument_check(node) or self._given(node)):
                advice = "move it inside the SOLUTION marks, or put GIVEN marks around it"
                raise ValueError(f"line {node.lineno} computes, and would be handed out: {advice}")
            else:
                self._show(node, local=local)

    def _header(self, node: Any) -> Iterator[str]:
        """The `def` line. Its annotations go, unless they need only NumPy and built-in names."""
        arguments = [a for a in ast.walk(node.args) if isinstance(a, ast.arg)]
        hints = [hint for hint in (node.returns, *(a.annotation for a in arguments)) if hint]
        if any(_names(hint) & self.nodes.keys() - {"np", "numpy"} for hint in hints):
            node.returns = None
            for argument in arguments:
                argument.annotation = None
        decorators = [d for d in node.decorator_list if not _names(d) & self.private]
        self._show(*node.args.defaults, *filter(None, node.args.kw_defaults), *decorators)
        indent = " " * node.col_offset
        returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
        yield from (f"{indent}@{ast.unparse(decorator)}" for decorator in decorators)
        yield f"{indent}def {node.name}({ast.unparse(node.args)}){returns}:"
