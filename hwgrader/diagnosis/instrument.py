"""Rewrite a function so that it notes the value of each of its expressions as it runs."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

from hwgrader.sandbox.tracing import NOTE
from hwgrader.source.names import Name

_OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.Call, ast.Compare, ast.IfExp, ast.ListComp)
_READS = (ast.Name, ast.Subscript, ast.Attribute, ast.List)
_LEFT_ALONE = ("decorator_list", "annotation", "returns", "pattern")


class Site(NamedTuple):
    """An expression, or a statement that changes an array in place."""

    owner: Name
    statement: ast.stmt
    node: Any
    operands: list[int]  # the numbers of the sites directly inside it


def instrumented(owner: Name, definition: ast.stmt, sites: list[Site]) -> ast.stmt:
    """A copy of the definition. Its sites are appended to `sites`, and numbered by position."""
    (copy,) = _Copier(owner, sites).statement(definition)
    return ast.fix_missing_locations(copy)


class _Copier:
    def __init__(self, owner: Name, sites: list[Site]) -> None:
        self._owner, self._sites = owner, sites

    def statement(self, node: ast.stmt) -> list[ast.stmt]:
        operands: list[int] = []
        changed = _changed_in_place(node)
        if changed is None:
            return [self._fields(node, node, operands)]
        before = ast.Expr(self._copy(changed, node, operands))
        copy = self._fields(node, node, operands)
        after = self._noted(changed, Site(self._owner, node, node, operands), [])
        after.args.append(ast.Constant(True))
        return [before, copy, ast.Expr(after)]

    def _copy(self, node: Any, statement: ast.stmt, found: list[int]) -> Any:
        """`found` gets the numbers of the outermost sites in `node`."""
        if isinstance(node, list) and node and isinstance(node[0], ast.stmt):
            return [copy for each in node for copy in self.statement(each)]
        if isinstance(node, list):
            return [self._copy(each, statement, found) for each in node]
        if not isinstance(node, ast.AST) or isinstance(node, (ast.JoinedStr, ast.arguments)):
            return node
        if not _is_site(node, statement):
            return self._fields(node, statement, found)
        operands: list[int] = []
        copy = self._fields(node, statement, operands)
        return self._noted(copy, Site(self._owner, statement, node, operands), found)

    def _fields(self, node: Any, statement: ast.stmt, found: list[int]) -> Any:
        fields = {}
        for name, value in ast.iter_fields(node):
            if name in _LEFT_ALONE:
                fields[name] = value
            elif name == "func":  # what is called is no value, though its owner is
                fields[name] = self._fields(value, statement, found)
            else:
                fields[name] = self._copy(value, statement, found)
        return type(node)(**fields)

    def _noted(self, value: ast.expr, site: Site, found: list[int]) -> ast.Call:
        found.append(len(self._sites))
        self._sites.append(site)
        return ast.Call(ast.Name(NOTE, ast.Load()), [ast.Constant(found[-1]), value], [])


def _is_site(node: ast.AST, statement: ast.stmt) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(statement, ast.Assign) and node is statement.value
    if isinstance(node, _READS):
        return isinstance(node.ctx, ast.Load)
    return isinstance(node, _OPERATIONS)


def _changed_in_place(statement: ast.stmt) -> ast.expr | None:
    """The `w` of `w -= step`, `w[0] = 1` or `self.w *= 2`."""
    if isinstance(statement, ast.AugAssign):
        target: ast.expr = statement.target
    elif isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Subscript):
        target = statement.targets[0]
    else:
        return None
    while isinstance(target, ast.Subscript):
        target = target.value
    text = ast.unparse(target)
    return ast.parse(text, mode="eval").body if text.replace(".", "").isidentifier() else None
