"""Make a notebook's cells safe to join into one module. Each keeps its number of lines.

Jupyter compiles each cell alone, and a student tests a function before running the cells below
it. So neither a syntax error nor a reused name in one cell may spoil another cell's function.
"""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator

from hwgrader.source.notebook.magics import commented, to_python
from hwgrader.source.rough import definitions, progress

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_BINDS_A_NAME = re.compile(r"(?:def|class)\s+(\w+)|(\w+)\s*=(?!=)|import\s|from\s+\S+\s+import\b")
_RENAMED = b"__variable"  # added to a variable that has a function's name


def joinable(cells: list[str]) -> list[str]:
    """Return the cells as plain Python that can run as one module."""
    cells = [to_python(cell) for cell in cells]
    trees = [_parse(cell) for cell in cells]
    defined = {
        name for cell, tree in zip(cells, trees) if tree for name in _written_names(cell.encode())
    }
    functions: set[str] = set()
    reused: set[str] = set()
    result, has_code = [], False
    for cell, tree in zip(cells, trees):
        if tree is None:
            cell = _salvage(cell, defined)
        else:
            cell = _rename_variables(cell, tree, functions, reused)
        if has_code:  # in a module, such an import must come first
            cell = re.sub(r"(?m)^(?=from __future__ import [\w, ]+(#.*)?$)", "# ", cell)
        has_code = has_code or tree is None or bool(tree.body)
        result.append(cell)
    return result


def _parse(cell: str) -> ast.Module | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as about "\d" in a string
        try:
            return ast.parse(cell)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def _written_names(source: bytes) -> set[str]:
    """The top-level names of a source, apart from functions and classes that are only stubs."""
    return {name for name, code in definitions(source).items() if progress(code)[0]}


def _salvage(cell: str, defined: set[str]) -> str:
    """Comment out a cell with a syntax error, except for its imports and the names not `defined`.

    Those stay, so that a function's only version is graded, or its syntax error reported.
    """
    lines = cell.split("\n")
    starts = {}  # the first line of each block, and the name that it binds
    for number, line in enumerate(lines):
        if binding := _BINDS_A_NAME.match(line):
            while number and lines[number - 1].startswith("@"):
                number -= 1
            starts[number] = binding[1] or binding[2]
    result = commented(lines)
    for start, end in zip(starts, [*list(starts)[1:], len(lines)]):
        if starts[start] not in defined:
            block = "\n".join(lines[start:end])
            for quotes in ('"""', "'''"):
                if block.count(quotes) % 2:  # still an error, but one that ends with its line
                    block = quotes[0].join(block.rsplit(quotes, 1))
            result[start:end] = block.split("\n")
    return "\n".join(result)


def _rename_variables(cell: str, tree: ast.Module, functions: set[str], reused: set[str]) -> str:
    """Rename each variable that would replace a function, as in `spread = spread(x)`.

    `functions` and `reused` hold the functions so far, and those of their names that are now
    variables too. Both are updated for the next cell.
    """
    lines = cell.encode().split(b"\n")  # the parser's columns count bytes
    places = []
    for statement in tree.body:
        if isinstance(statement, _DEFINITIONS):
            code = b"\n".join(lines[statement.lineno - 1 : statement.end_lineno])
            if _written_names(code):
                functions.add(statement.name)
            reused.discard(statement.name)
        elif isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Lambda):
            targets = {name.id for name in statement.targets if isinstance(name, ast.Name)}
            functions |= targets
            reused -= targets
        elif not _assigns_a_function(statement, functions - reused):
            names = [name for name in _global_variables(statement) if name.id in functions]
            reused |= {name.id for name in names if not isinstance(name.ctx, ast.Load)}
            places += [(n.lineno - 1, n.col_offset, n.id.encode()) for n in names if n.id in reused]
    for row, column, name in sorted(places, reverse=True):
        if lines[row].startswith(name, column):  # in an f-string, older Pythons may be off
            end = column + len(name)
            lines[row] = lines[row][:end] + _RENAMED + lines[row][end:]
    return b"\n".join(lines).decode()


def _assigns_a_function(statement: ast.stmt, functions: set[str]) -> bool:
    """Recognise `f = other_function`, and a wrapper such as `f = np.vectorize(f)`."""
    if not isinstance(statement, ast.Assign):
        return False
    value = statement.value
    while isinstance(value, ast.Call) and len(value.args) == 1:
        value = value.args[0]
    return isinstance(value, ast.Lambda) or (isinstance(value, ast.Name) and value.id in functions)


def _global_variables(statement: ast.stmt) -> Iterator[ast.Name]:
    """Yield each use of a name, apart from calls of it, definitions, and a comprehension's own."""
    pending: list[tuple[ast.AST, set[str]]] = [(statement, set())]
    while pending:
        node, local = pending.pop()
        if isinstance(node, _COMPREHENSIONS):
            targets = (part for loop in node.generators for part in ast.walk(loop.target))
            local = local | {part.id for part in targets if isinstance(part, ast.Name)}
        if isinstance(node, ast.Name):
            if node.id not in local:
                yield node
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            pending += [(child, local) for child in (*node.args, *node.keywords)]
        elif not isinstance(node, (*_DEFINITIONS, ast.Lambda)):
            pending += [(child, local) for child in ast.iter_child_nodes(node)]
