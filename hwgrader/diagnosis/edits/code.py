"""One definition of the student's as text, and edits of that text."""

from __future__ import annotations

import ast
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from hwgrader.sandbox.protocol import Definition
from hwgrader.source.names import Name
from hwgrader.source.outline import Outline
from hwgrader.source.statements import first_line, is_argument_check

Span = tuple[int, int]
Splice = tuple[int, int, str]
_CLOSING = re.compile(r"\s*\)")
_QUOTED = 72  # characters of code in a piece of advice


@dataclass
class Vocabulary:
    """What an edit may bring in, beside the function's own variables."""

    numpy: str  # the file's name for it
    globals: set[str]
    graded: list[str]  # the file's other graded functions
    attributes: set[str]  # those that its class sets
    reference_numbers: set[float]  # in the solution's version of this function
    reference_words: set[str]  # likewise
    reference_stops_early: bool  # whether it has a `break` or a `while`


def _common(a: Sequence[str], b: Sequence[str]) -> int:
    return next((i for i, (x, y) in enumerate(zip(a, b)) if x != y), min(len(a), len(b)))


def likeness(a: str, b: str) -> float:
    """The share of two names that lies in their common start and end."""
    shared = _common(a, b) + _common(a[::-1], b[::-1])
    return min(shared, len(a), len(b)) / max(len(a), len(b))


@dataclass
class Edit:
    """`cost` ranks edits: a lower one undoes a commoner mistake. `about` is the node to quote."""

    code: Code
    cost: float
    splices: list[Splice]
    about: Any
    advice: str = ""  # by default, the node before and after
    harmless: bool = False  # the mathematics was right before
    moves: bool = False  # whole statements, and changes nothing in them
    says: str = ""  # the mistake, where the edit shows what it was

    @property
    def file(self) -> str:
        return self.code.file

    @property
    def line(self) -> int:
        return self.code.line(self.splices[0][0])

    @property
    def keeps_lines(self) -> bool:
        """Whether every line keeps its number."""
        text = self.code.text
        return all(text.count("\n", a, b) == new.count("\n") for a, b, new in self.splices)

    @property
    def definition(self) -> Definition:
        return self._definition([])

    @property
    def without_checks(self) -> Definition:
        """For a call with good arguments: the checks of them are left out, to compile sooner."""
        apart = [
            c for c in self.code.checks if all(s[1] <= c[0] or c[1] <= s[0] for s in self.splices)
        ]
        return self._definition(self.code.docstring + apart)

    def _definition(self, omissions: list[Splice]) -> Definition:
        text = self.code.spliced((0, len(self.code.text)), self.splices + omissions)
        return Definition(self.code.name, text, first_line(self.code.node))

    @property
    def fix(self) -> str:
        if self.advice:
            return self.advice
        about = self.code.context(self.about)
        end = self.code.span(about)[1]
        inside = [s for s in self.splices if self.code.line(s[0]) == self.line or s[0] < end]
        whole = self.code.text[slice(*self.code.whole_lines(about))]
        while isinstance(about, ast.expr) and (
            self.code.span(about)[1] < inside[-1][0] or whole.count(self.code.of(about)) > 1
        ):  # until it holds every change, and stands only once on its line
            about = self.code.parent[about]
            while not hasattr(about, "lineno"):
                about = self.code.parent[about]
        start, end = self.code.span(about)
        start, end = min(start, *(s[0] for s in inside)), max(end, *(s[1] for s in inside))
        before, after = (" ".join(self.code.spliced((start, end), s).split()) for s in ([], inside))
        if len(before) > _QUOTED:
            before, after = _differing(before, after)
        advice = f"`{before}` should be `{after}`"
        if len(inside) < len(self.splices):
            others = sorted({self.code.line(start) for start, _, _ in self.splices} - {self.line})
            advice += f", and likewise on {' and '.join(map(self.code.place, others))}"
        return advice


def _differing(before: str, after: str) -> tuple[str, str]:
    """Cut what two long texts share, but for a few words on either side."""
    old, new = before.split(), after.split()

    head = max(0, _common(old, new) - 3)
    tail = max(0, _common(old[head:][::-1], new[head:][::-1]) - 3)
    opening, closing = ["..."] if head else [], ["..."] if tail else []
    cut = [[*opening, *words[head : len(words) - tail], *closing] for words in (old, new)]
    return " ".join(cut[0])[:200], " ".join(cut[1])[:200]


def converts(statement: ast.stmt) -> bool:
    """Whether this is a line such as `n = int(n)`, which makes no real use of a variable."""
    if not isinstance(statement, ast.Assign) or not isinstance(
        getattr(statement.value, "func", None), ast.Name
    ):
        return False
    name = ast.unparse(statement.targets[0])
    return ast.unparse(statement.value) in (f"int({name})", f"float({name})")


class Code:
    """A function, or the assignment of a constant."""

    def __init__(self, outline: Outline, name: Name) -> None:
        node: Any = outline.nodes(name.file)[name.name]
        self.name, self.file = name, name.file
        self.node, self.text = node, outline.text(name)
        self.place = outline.sources[name.file].place
        self._first, self._lines = first_line(node), self.text.split("\n")
        self._starts = [0, *itertools.accumulate(len(line) + 1 for line in self._lines)]
        self._spans: dict[ast.AST, Span] = {}
        self._brackets: dict[ast.AST, Span] = {}
        self.parent = {child: n for n in ast.walk(node) for child in ast.iter_child_nodes(n)}
        body = getattr(node, "body", [])
        self.statements: list[Any] = list(self._statements(body)) if body else [node]

        # What a try can do without, since compiling is most of its cost.
        has_docstring = body[1:] and ast.get_docstring(node)
        self.docstring: list[Splice] = [(*self.span(body[0]), "pass")] if has_docstring else []
        self.checks = [(*self.span(s), "pass") for s in self.statements if is_argument_check(s)]

        arguments = [a.arg for a in ast.walk(node.args) if isinstance(a, ast.arg)] if body else []
        self.parameters = [argument for argument in arguments if argument != "self"]
        self.bound = dict.fromkeys(self.parameters, 0)  # each local name, and its first line
        self.reads = Counter[str]()
        for statement in body:
            is_use = not is_argument_check(statement) and not converts(statement)
            for n in (n for n in ast.walk(statement) if isinstance(n, ast.Name)):
                if isinstance(n.ctx, ast.Store):
                    self.bound[n.id] = min(self.bound.get(n.id, n.lineno), n.lineno)
                elif is_use:
                    self.reads[n.id] += 1
        self.unused = [name for name in self.bound if name not in self.reads and name != "_"]

    def _statements(self, body: list[ast.stmt]) -> Iterator[Any]:
        for statement in body:
            text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
            if not text and not isinstance(statement, (ast.Import, ast.ImportFrom)):
                yield statement
                if not is_argument_check(statement):
                    for field in ("body", "orelse"):
                        yield from self._statements(getattr(statement, field, []))
            if isinstance(statement, (ast.Return, ast.Raise)):
                return  # what follows never runs

    def expressions(self, statement: ast.stmt) -> Iterator[Any]:
        """A statement's own expressions: not those of its body, its annotations or its prints."""
        waiting = [
            v
            for key, v in ast.iter_fields(statement)
            if key in ("value", "test", "iter", "target", "targets")
        ]
        while waiting:
            node = waiting.pop()
            if isinstance(node, list):
                waiting += node
            elif isinstance(node, ast.AST) and not isinstance(node, ast.JoinedStr):
                waiting += reversed(list(ast.iter_child_nodes(node)))
                if isinstance(node, ast.expr):
                    yield node

    def offset(self, line: int, column: int = 0) -> int:
        text = self._lines[line - self._first]
        return self._starts[line - self._first] + len(text.encode()[:column].decode())

    def line(self, offset: int) -> int:
        return self._first + self.text.count("\n", 0, offset)

    def span(self, node: Any) -> Span:
        if node not in self._spans:
            start = self.offset(node.lineno, node.col_offset)
            self._spans[node] = start, self.offset(node.end_lineno, node.end_col_offset)
        return self._spans[node]

    def bracketed(self, node: Any) -> Span:
        """A node's span, with the brackets that group it."""
        if node not in self._brackets:
            start, end = self.span(node)
            function = getattr(self.parent.get(node), "func", node)
            low = 0 if function is node else self.text.index("(", self.span(function)[1]) + 1
            while closing := _CLOSING.match(self.text, end):
                if not (before := self.text[low:start].rstrip()).endswith("("):
                    break
                start, end = low + len(before) - 1, closing.end()
            self._brackets[node] = start, end
        return self._brackets[node]

    def whole_lines(self, node: Any) -> Span:
        return self.offset(node.lineno), self._starts[node.end_lineno - self._first + 1] - 1

    def of(self, node: Any) -> str:
        return self.text[slice(*self.span(node))]

    def grouped(self, node: Any) -> str:
        return self.text[slice(*self.bracketed(node))]

    def locals_before(self, node: Any) -> list[str]:
        return [name for name, line in self.bound.items() if line < node.lineno and name != "_"]

    def atom(self, node: Any) -> str:
        """A node's text, in brackets if an operator beside it could pull it apart."""
        tight = (ast.Name, ast.Call, ast.Attribute, ast.Subscript, ast.Constant, ast.List)
        return self.of(node) if isinstance(node, tight) else f"({self.of(node)})"

    def spliced(self, span: Span, splices: list[Splice]) -> str:
        pieces, position = [], span[0]
        for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
            pieces += [self.text[position:start], text]
            position = end
        return "".join([*pieces, self.text[position : span[1]]])

    def put(self, cost: float, node: Any, text: str, harmless: bool = False) -> Edit:
        return Edit(self, cost, [(*self.span(node), text)], node, harmless=harmless)

    def context(self, node: Any) -> Any:
        """A short node is quoted with what surrounds it."""
        short = (ast.Name, ast.Constant, ast.UnaryOp, ast.Subscript, ast.Attribute, ast.Call)
        while (
            isinstance(node, short)
            and len(self.of(node)) < 12
            and hasattr(parent := self.parent.get(node), "lineno")
        ):
            if (
                hasattr(parent, "body")
                or isinstance(parent, ast.Attribute)
                or len(self.of(parent)) > _QUOTED
            ):
                break
            node = parent
        return node

    def swap(self, cost: float, first: Any, second: Any, about: Any) -> Edit:
        a, b = self.bracketed(first), self.bracketed(second)
        return Edit(self, cost, [(*a, self.text[slice(*b)]), (*b, self.text[slice(*a)])], about)
