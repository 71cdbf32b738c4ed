"""What a set of files defines, and which definition uses which, by Python's rules of scope."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Union

from hwgrader.source.imports import Import, imports_in, imports_of, is_main_guard, module_name
from hwgrader.source.names import Name
from hwgrader.source.parsing import Source
from hwgrader.source.statements import dotted_names, first_line, globals_read, names_bound, words

_MAX_REACH = 500  # definitions; far beyond any homework
# What a name stands for: a definition, a module by its dotted name, or nothing that is known.
_Meaning = Union[Name, str, None]


def top_level(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements that an import may run. Of two branches, the likelier comes last."""
    for node in body:
        if isinstance(node, ast.If):
            yield from top_level(node.orelse if is_main_guard(node) else node.orelse + node.body)
        elif isinstance(node, ast.Try):
            fallbacks = [statement for handler in node.handlers for statement in handler.body]
            yield from top_level(fallbacks + node.body + node.orelse + node.finalbody)
        elif isinstance(node, ast.With):
            yield from top_level(node.body)
        else:
            yield node


def definitions(body: Sequence[ast.stmt]) -> Iterator[tuple[str, ast.stmt]]:
    """Each name that a file binds, in order, with methods as "Class.method"."""
    for node in top_level(body):
        yield from ((name, node) for name in names_bound(node))
        if isinstance(node, ast.ClassDef):
            for member in top_level(node.body):
                yield from ((f"{node.name}.{name}", member) for name in names_bound(member))


class Outline:
    """`expected` names count as defined, so that a call of a missing function is seen too."""

    def __init__(self, sources: Mapping[str, Source], expected: Collection[Name] = ()) -> None:
        self.sources = sources
        self._expected = [*dict.fromkeys([*(name.top for name in expected), *expected])]
        paths = [*sources, *(name.file for name in expected)]
        self._paths = {module_name(path): path for path in paths}
        self._nodes: dict[str, dict[str, ast.stmt]] = {}
        self._updates: dict[Name, list[ast.stmt]] = defaultdict(list)  # such as `TABLE[k] = f`
        self._uses: dict[Name, list[Name]] = {}

    def nodes(self, file: str) -> dict[str, ast.stmt]:
        """The statement that gives each of a file's names its final meaning."""
        if file not in self._nodes:
            self._nodes[file] = {}  # files may import each other in a circle
            self._read(file)
        return self._nodes[file]

    def _read(self, file: str) -> None:
        nodes = self._nodes[file]
        body = self.sources[file].tree.body if file in self.sources else []
        for name, node in definitions(body):
            if name == "*":
                nodes |= dict.fromkeys(self._exported(next(imports_of(node, file)).module), node)
            elif name in nodes and isinstance(node, ast.Assign) and name in words(node.value):
                self._updates[Name(file, name)].append(node)  # as in `f = np.vectorize(f)`
            else:
                nodes[name] = node
        for node in top_level(body):
            if changed := _changed_by(node):
                self._updates[Name(file, changed)].append(node)

    def _exported(self, module: str) -> list[str]:
        if (path := self._paths.get(module)) is None:
            return []
        names = [*self.nodes(path), *(name.name for name in self._expected if name.file == path)]
        return [name for name in names if "." not in name and not name.startswith("_")]

    def resolve(self, name: Name) -> Name:
        """Where a name is really defined, past any imports and aliases."""
        found = self._look_up(name.top, set())
        if not isinstance(found, Name):
            return name
        return self._member(found, name.last) if name.is_method else found

    def node(self, name: Name) -> ast.stmt | None:
        file, defined = self.resolve(name)
        return self.nodes(file).get(defined)

    def text(self, name: Name) -> str:
        """The whole lines of a definition, from its first decorator."""
        file, defined = self.resolve(name)
        node, lines = self.nodes(file)[defined], self.sources[file].text.split("\n")
        return "\n".join(lines[first_line(node) - 1 : node.end_lineno])

    def words(self, name: Name) -> set[str]:
        node = self.node(name)
        return words(node) if node else set()

    def uses(self, name: Name) -> list[Name]:
        """The definitions that this one refers to. A class uses all of its methods."""
        if name not in self._uses:
            self._uses[name] = list(dict.fromkeys(self._find_uses(self.resolve(name))))
        return self._uses[name]

    def reach(self, name: Name) -> list[Name]:
        """All that a definition may use, however indirectly: itself first, then the nearest."""
        found = [self.resolve(name)]
        for current in found:
            found += [used for used in self.uses(current) if used not in found]
            if len(found) > _MAX_REACH:
                break
        return found

    def reaches(self, user: Name, used: Name) -> bool:
        return self.resolve(used) in self.reach(user)

    def _find_uses(self, name: Name) -> Iterator[Name]:
        nodes = self.nodes(name.file)
        yield from (method for method in self._expected if method.is_method and method.top == name)
        if isinstance(node := nodes.get(name.name), ast.ClassDef):
            yield from (Name(name.file, n) for n in nodes if n.startswith(f"{name.name}."))
            yield from self._bases(name)
        elif node:
            for statement in (node, *self._updates[name]):
                yield from self._used_by(statement, name)

    def _used_by(self, statement: ast.stmt, owner: Name) -> Iterator[Name]:
        scope: dict[str, _Meaning] = {
            name: self._look_up(Name(owner.file, name), set()) for name in globals_read(statement)
        }
        for found in imports_in(statement, owner.file):  # inside a function
            scope[_bound_by(found)] = self._imported(found, set())
        if owner.is_method and isinstance(statement, ast.FunctionDef):
            scope |= {instance.arg: owner.top for instance in statement.args.args[:1]}
        for root, *attributes in dotted_names(statement):
            meaning = scope.get(root)
            while isinstance(meaning, str) and attributes:
                meaning = self._in_module(meaning, attributes.pop(0), set())
            if owner.is_method and meaning == owner.top:  # `self.fit` is one method, and not all
                meaning = self._member(owner.top, attributes[0]) if attributes else None
            if isinstance(meaning, Name) and self._exists(meaning):
                yield meaning

    def _exists(self, name: Name) -> bool:
        return name.name in self.nodes(name.file) or name in self._expected

    def _bases(self, kind: Name) -> Iterator[Name]:
        for base in getattr(self.nodes(kind.file).get(kind.name), "bases", ()):
            found = self._evaluate(base, kind.file, set())
            if isinstance(found, Name) and found != kind:
                yield found

    def _member(self, kind: Name, name: str) -> Name:
        """A method, in the class that defines it."""
        classes = [kind]
        for current in classes:
            if current.member(name).name in self.nodes(current.file):
                return current.member(name)
            classes += [base for base in self._bases(current) if base not in classes]
        return kind.member(name)

    def _look_up(self, name: Name, seen: set[Name]) -> _Meaning:
        """What a global name stands for. One that comes from a library stands for its import."""
        node = self.nodes(name.file).get(name.name)
        if node is None or name in seen:
            return name if name in self._expected else None
        seen, meaning = seen | {name}, None
        for found in imports_of(node, name.file):
            if found.name == "*":
                meaning = self._in_module(found.module, name.name, seen)
            elif _bound_by(found) == name.name:
                meaning = self._imported(found, seen)
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            meaning = self._evaluate(node.value, name.file, seen)
            if isinstance(meaning, Name) and not self._is_callable(meaning):
                meaning = None  # only another name for a function or a class is an alias
        return meaning or name

    def _is_callable(self, name: Name) -> bool:
        return isinstance(self.nodes(name.file).get(name.name), (ast.FunctionDef, ast.ClassDef))

    def _evaluate(self, expression: ast.expr, file: str, seen: set[Name]) -> _Meaning:
        if isinstance(expression, ast.Name):
            return self._look_up(Name(file, expression.id), seen)
        if isinstance(expression, ast.Attribute):
            owner = self._evaluate(expression.value, file, seen)
            return self._in_module(owner, expression.attr, seen) if isinstance(owner, str) else None
        return None

    def _imported(self, found: Import, seen: set[Name]) -> _Meaning:
        if found.name:
            return self._in_module(found.module, found.name, seen)
        module = found.module if found.alias else found.module.partition(".")[0]
        return module if self._is_module(module) else None

    def _in_module(self, module: str, name: str, seen: set[Name]) -> _Meaning:
        path, inner = self._paths.get(module), f"{module}.{name}".lstrip(".")
        if path and (meaning := self._look_up(Name(path, name), seen)):
            return meaning
        return inner if self._is_module(inner) else None

    def _is_module(self, module: str) -> bool:
        return any(f"{known}.".startswith(f"{module}.") for known in self._paths)


def _bound_by(found: Import) -> str:
    return found.alias or found.name or found.module.partition(".")[0]


def _changed_by(statement: ast.stmt) -> str:
    """The name whose value a statement such as `TABLE[k] = f` or `ALL.append(f)` changes."""
    target: ast.expr | None = None
    if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Subscript):
        target = statement.targets[0].value
    elif isinstance(statement, ast.AugAssign):
        target = statement.target
    elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        method = statement.value.func
        if isinstance(method, ast.Attribute) and method.attr in ("append", "extend", "update"):
            target = method.value
    return target.id if isinstance(target, ast.Name) else ""
