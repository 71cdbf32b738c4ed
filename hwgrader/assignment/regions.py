"""Derive a starter file from a solution. Nothing reaches it that the marks do not let through.

Between `# BEGIN SOLUTION` and `# END SOLUTION`, inside a function, only the numbered comments
are kept, as a TODO list. Outside such functions, there remain only the docstring, what lies
between `# BEGIN GIVEN` and `# END GIVEN`, and the imports of NumPy, of the assignment's other
files, and of what the starter itself uses.
"""

from __future__ import annotations

import ast
import io
import re
import tokenize
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from hwgrader.grading.outline import definitions, first_line
from hwgrader.grading.source import imported

UNFINISHED = 'raise NotImplementedError("Remove this line and implement above")'
_MARK = re.compile(r"#+\s*(BEGIN|END)[\s_]+(SOLUTION|GIVEN)\b", re.IGNORECASE)
_STEP = re.compile(r"# (?:(\d+)|[a-z])\. ")


class Region(NamedTuple):
    kind: str
    first: int  # the lines of its two marks
    last: int

    def holds(self, node: Any) -> bool:
        return self.first < first_line(node) and node.end_lineno < self.last


def blank(solution: str, graded: Collection[str], siblings: Collection[str] = ()) -> str:
    """Return the starter's version of a file, or raise ValueError if its marks are unsound."""
    return _Blanker(solution, siblings).starter(graded)


def _names(node: ast.AST) -> set[str]:
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}


class _Blanker:
    def __init__(self, solution: str, siblings: Collection[str]) -> None:
        self.siblings = {"numpy", *siblings}
        self.tree, self.lines = ast.parse(solution), solution.split("\n")
        tokens = tokenize.generate_tokens(io.StringIO(solution).readline)
        self.comments = {t.start[0]: t.string for t in tokens if t.type == tokenize.COMMENT}
        self.regions = list(self._regions())
        self.nodes = dict(definitions(self.tree.body))
        imports = (ast.Import, ast.ImportFrom)
        own = {n: node for n, node in self.nodes.items() if not isinstance(node, imports)}
        kept = [n for n, node in own.items() if self._is_given(node) or self._within(node)]
        self.hidden = {name.rpartition(".")[2] for name in own if name not in kept}
        self.private = {name for name in self.hidden if name[0] == "_" and name[-2:] != "__"}
        self.absent = {name for name in own if name not in kept and "." not in name}
        froms = {n for n, node in self.nodes.items() if isinstance(node, ast.ImportFrom)}
        self.no_hint = self.absent | froms | {"annotations"}
        self.used: set[str] = set()

    def _regions(self) -> Iterator[Region]:
        opened: tuple[str, int] | None = None
        for line, comment in self.comments.items():
            if mark := _MARK.match(comment):
                edge, kind = mark[1].upper(), mark[2].upper()
                if not self.lines[line - 1].lstrip().startswith("#"):
                    raise ValueError(f"line {line}: a mark needs a line of its own")
                if edge == "BEGIN" and not opened:
                    opened = kind, line
                elif edge == "END" and opened and opened[0] == kind:
                    yield Region(kind, opened[1], line)
                    opened = None
                else:
                    raise ValueError(f"line {line}: {edge} {kind} is unbalanced")
        if opened:
            raise ValueError(f"line {opened[1]}: BEGIN {opened[0]} has no END {opened[0]}")

    def _is_given(self, node: ast.stmt) -> bool:
        return any(region.kind == "GIVEN" and region.holds(node) for region in self.regions)

    def _within(self, node: Any) -> list[Region]:
        """The solution regions that begin inside a function or a class."""
        if not isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            return []
        found = (r for r in self.regions if r.kind == "SOLUTION")
        return [r for r in found if node.lineno < r.first < (node.end_lineno or 0)]

    def starter(self, graded: Collection[str]) -> str:
        for name in graded:
            if name not in self.nodes or not self._within(self.nodes[name]):
                raise ValueError(f"{name} is graded, but has no # BEGIN SOLUTION in it")
        pieces = self._block(self.tree.body)
        imports = [self._text(node) for node in self.tree.body if self._is_needed_import(node)]
        docstring = [self._text(self.tree.body[0])] if ast.get_docstring(self.tree) else []
        head = "\n\n".join([*docstring, "\n".join(imports)]).strip()
        text = "\n\n\n".join([head, *pieces]).strip() + "\n"
        try:
            ast.parse(text)
        except SyntaxError as error:
            raise ValueError(f"a mark cuts a statement in two, near {error.text!r}") from None
        return text

    def _is_needed_import(self, node: ast.stmt) -> bool:
        if not isinstance(node, (ast.Import, ast.ImportFrom)) or self._is_given(node):
            return False
        if any(region.holds(node) for region in self.regions):
            return False
        modules = {module for module, _ in imported(node)}
        if modules <= self.siblings and not (
            modules == {"numpy"} and isinstance(node, ast.ImportFrom)
        ):
            return True
        return any(name in self.used for name, _ in definitions([node]))

    def _text(self, node: Any) -> str:
        return "\n".join(self.lines[first_line(node) - 1 : node.end_lineno])

    def _block(self, body: list[ast.stmt]) -> list[str]:
        pieces, shown = [], set()
        for node in body:
            if given := [r for r in self.regions if r.kind == "GIVEN" and r.holds(node)]:
                self._require_shown(node)
                if given[0] not in shown:
                    shown.add(given[0])
                    pieces.append(
                        "\n".join(self.lines[given[0].first : given[0].last - 1]).strip("\n")
                    )
            elif self._within(node):
                pieces.append(
                    self._class(node) if isinstance(node, ast.ClassDef) else self._function(node)
                )
        return pieces

    def _class(self, node: ast.ClassDef) -> str:
        for method in (m for m in node.body if isinstance(m, ast.FunctionDef)):
            if method.name not in self.private and not (
                self._is_given(method) or self._within(method)
            ):
                marks = "# BEGIN SOLUTION in it, or # BEGIN GIVEN before it"
                raise ValueError(f"line {method.lineno}: {node.name}.{method.name} needs {marks}")
        for part in (*node.bases, *node.decorator_list):
            self._require_shown(part)
        opening = self.lines[first_line(node) - 1 : first_line(node.body[0]) - 1]
        head = "\n".join(
            line for line in opening if line.strip() and not line.strip().startswith("#")
        )
        docstring = f"\n{self._text(node.body[0])}\n" if ast.get_docstring(node) else ""
        return f"{head}{docstring}\n" + "\n\n".join(self._block(node.body))

    def _function(self, node: Any) -> str:
        regions, lines = self._within(node), dict(enumerate(self.lines, 1))
        statements = [s for s in ast.walk(node) if isinstance(s, ast.stmt) and s is not node]
        ends = [
            n
            for n in range(node.end_lineno + 1, len(lines) + 1)
            if lines[n].strip()[:1] not in ("", "#")
        ]
        for region in regions:
            if region.last > min(ends, default=region.last):
                raise ValueError(
                    f"line {region.first}: this region does not end inside {node.name}"
                )
            inside = [s for s in statements if region.first < s.lineno < region.last]
            if not inside or not all(map(region.holds, inside)):
                raise ValueError(f"line {region.first}: this region must hold whole statements")
            indent = " " * min(statement.col_offset for statement in inside)
            lines |= dict.fromkeys(range(region.first, region.last + 1), "\0")
            lines[region.first] = "\n".join(indent + line for line in self._todo(region))

        for statement in node.body:
            outside = [
                n
                for n in ast.walk(statement)
                if hasattr(n, "lineno") and lines[n.lineno] == self.lines[n.lineno - 1]
            ]
            mentioned = {getattr(n, "id", None) or getattr(n, "attr", "") for n in outside}
            if mentioned & self.private and not any(
                statement.lineno < r.first < statement.end_lineno for r in regions
            ):
                lines |= dict.fromkeys(range(statement.lineno, statement.end_lineno + 1), "\0")
            else:
                self._require_shown(*(n for n in outside if isinstance(n, ast.Name)))
        start = min(first_line(node.body[0]), regions[0].first)
        body = [lines[n] for n in range(start, max(node.end_lineno, regions[-1].last) + 1)]
        text = "\n".join([*self._header(node), *(line for line in body if line != "\0")])
        return re.sub(r'("""|\'\'\')\n\n+(\s+# TODO)', r"\1\n\2", text)

    def _header(self, node: Any) -> Iterator[str]:
        """The `def` line. Its annotations go, unless the starter has all that they name."""
        arguments = [a for a in ast.walk(node.args) if isinstance(a, ast.arg)]
        hints = [hint for hint in (node.returns, *(a.annotation for a in arguments)) if hint]
        if any(_names(hint) & self.no_hint for hint in hints):
            node.returns = None
            for argument in arguments:
                argument.annotation = None
        decorators = [d for d in node.decorator_list if not _names(d) & self.private]
        self._require_shown(node.args, *decorators, *[node.returns] * bool(node.returns))
        indent, returns = (
            " " * node.col_offset,
            f" -> {ast.unparse(node.returns)}" if node.returns else "",
        )
        yield from (f"{indent}@{ast.unparse(decorator)}" for decorator in decorators)
        yield f"{indent}def {node.name}({ast.unparse(node.args)}){returns}:"

    def _require_shown(self, *nodes: Any) -> None:
        for node in nodes:
            self.used |= _names(node)
            if missing := sorted(_names(node) & self.absent - self._locals):
                advice = "put it between # BEGIN GIVEN and # END GIVEN"
                raise ValueError(f"the starter would use {missing[0]}, which it lacks: {advice}")

    @property
    def _locals(self) -> set[str]:
        """Names that a function binds for itself, as may a demonstration at the top level."""
        functions = [node for node in ast.walk(self.tree) if isinstance(node, ast.FunctionDef)]
        inner = [child for function in functions for child in ast.walk(function)]
        stored = {n.id for n in inner if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        return stored | {n.arg for n in inner if isinstance(n, ast.arg)}

    def _todo(self, region: Region) -> Iterator[str]:
        steps, margin = [], None
        for line in range(region.first + 1, region.last):
            comment = self.lines[line - 1].strip() if line in self.comments else ""
            if step := _STEP.match(comment):
                margin = "" if step[1] else "   "
            elif not comment.startswith("#  "):  # an indented comment continues its step
                margin = None
            if margin is not None:
                steps.append(f"# {margin}{comment[2:]}")
        yield from ["# TODO", *steps] if steps else ["# TODO: write your code here."]
        yield UNFINISHED
