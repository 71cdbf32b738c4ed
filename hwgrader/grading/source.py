"""Read a student's file, even one with syntax errors. Nothing in it is run."""

from __future__ import annotations

import ast
import codecs
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property

from hwgrader.grading.result import Fault
from hwgrader.grading.wording import explain

_MAX_COMPILES = 5000
_MAX_JOINED = 300  # blocks that a string or a bracket may span
_CONTINUES = re.compile(r"\s*($|#|[)\]}]|(else|elif|except|finally)\b)")
_DEFINES = re.compile(r"(?m)^([ \t]*)(?:async +)?(def|class) +(\w+)")


class Source:
    """A file as text and as a tree. Each block that does not compile is left out of both.

    A function that is left out gives way to one that raises SyntaxError. `broken` has the
    errors, by the line on which each block began. Every other line keeps its number.
    """

    def __init__(self, file: str, content: bytes, graded: Collection[str] = ()) -> None:
        self.file, self._graded = file, graded
        self.utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = content.decode("utf-16" if self.utf16 else "utf-8-sig", "replace")
        self.lines = re.split(r"\r\n?|\n", text.replace("\0", ""))
        self.broken: dict[int, Fault] = {}
        self._compiles = 0

    @cached_property
    def whole(self) -> str:
        """The text with nothing left out."""
        return "\n".join(self.lines)

    @cached_property
    def text(self) -> str:
        if self._error(self.whole) is None:
            return self.whole
        mended = "\n".join(self._mend(0, len(self.lines), ""))
        return "" if self._error(mended) else mended

    @cached_property
    def tree(self) -> ast.Module:
        return ast.parse(self.text)

    def at(self, line: int, fault: Fault) -> Fault:
        """Point a fault at a line of this file."""
        if not 0 < line <= len(self.lines):
            return fault
        return replace(fault, file=self.file, line=line, code=self.lines[line - 1].strip()[:200])

    def _error(self, text: str) -> Exception | None:
        self._compiles += 1
        try:
            compile(text, self.file, "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            return error
        return None

    def _block_error(self, start: int, end: int, indent: str) -> Exception | None:
        # One line goes first either way, so that an error's line number means the same.
        return self._error("\n".join(["class _:" if indent else "", *self.lines[start:end], ""]))

    def _starts(self, start: int, end: int, indent: str) -> Iterator[int]:
        """The lines on which a statement of this indentation may begin."""
        decorated = False
        for number in range(start + 1, end):
            line = self.lines[number]
            level = line.startswith(indent) and not line[len(indent) :][:1].isspace()
            definition = _DEFINES.match(line)
            if definition and not indent and definition[3] in self._graded:
                level = True  # even if it is indented by mistake
            if level and not _CONTINUES.match(line):
                if not decorated:
                    yield number
                decorated = line.lstrip().startswith("@")

    def _blocks(self, start: int, end: int, indent: str) -> list[tuple[int, int, bool]]:
        """Cut lines into (start, end, whether it compiles)."""
        edges = [start, *self._starts(start, end, indent), end]
        blocks: list[tuple[int, int, bool]] = []
        i = 0
        while i < len(edges) - 1 and self._compiles < _MAX_COMPILES:
            sound = 0
            for j in range(i + 1, min(len(edges), i + _MAX_JOINED)):
                error = self._block_error(edges[i], edges[j], indent)
                if error is None:
                    sound = j
                if not re.search("never closed|triple-quoted|EOF", str(error)):
                    break
            j = sound or i + 1
            text = "\n".join(self.lines[edges[i] : edges[j]])
            # A line at the margin may be the rest of a function, which is then the one to pay.
            if not sound and blocks and not _DEFINES.search(text):
                earlier, _, was_sound = blocks[-1]
                in_function = _DEFINES.search("\n".join(self.lines[earlier : edges[i]]))
                returns = re.search(r"(?m)^\s*return\b", text)
                if in_function and (returns or (not was_sound and re.search(r"\n\s+\S", text))):
                    blocks[-1] = earlier, edges[j], False
                    i = j
                    continue
            blocks.append((edges[i], edges[j], bool(sound)))
            i = j
        return blocks + [(edges[i], end, False)] * (edges[i] < end)

    def _mend(self, start: int, end: int, indent: str) -> list[str]:
        lines: list[str] = []
        for first, last, sound in self._blocks(start, end, indent):
            lines += self.lines[first:last] if sound else self._leave_out(first, last, indent)
        return lines

    def _leave_out(self, first: int, last: int, indent: str) -> list[str]:
        found = [(n, m) for n in range(first, last) if (m := _DEFINES.match(self.lines[n]))]
        opener = next((line for line in self.lines[first:last] if not _CONTINUES.match(line)), "")
        if not (opener.lstrip().startswith("@") or _DEFINES.match(opener)):
            found = []
        if found[1:] and found[0][1][2] == "class" and not indent:  # keep its other methods
            body, inner = found[1][0], found[1][1][1]
            while self.lines[body - 1].lstrip().startswith("@"):
                body -= 1
            if inner and not self._error("\n".join([*self.lines[first:body], f"{inner}pass"])):
                return self.lines[first:body] + self._mend(body, last, inner)

        error = self._block_error(first, last, indent)
        line = min(first + (getattr(error, "lineno", None) or 2) - 1, last)
        message = re.sub(
            r"line (\d+)", lambda m: f"line {first + int(m[1]) - 1}", str(getattr(error, "msg", ""))
        )
        fault = explain((type(error).__name__, "SyntaxError"), message, ())
        if opener.lstrip().startswith(("%", "!")):
            fault = Fault("it has a notebook's command, which is not Python", kind=fault.kind)
        self.broken[first + 1] = self.at(line, fault)
        placeholder = (
            f"def {found[0][1][3]}(*args, **kwargs): raise SyntaxError" if found else "pass"
        )
        return [indent + placeholder, *[""] * (last - first - 1)]


def imported(tree: ast.AST) -> Iterator[tuple[str, int]]:
    """Each module that is imported outside `if __name__ == "__main__":`, with its line."""
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Import):
            yield from ((alias.name, node.lineno) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module or "", node.lineno
        elif not (isinstance(node, ast.If) and _is_main_guard(node.test)):
            children = reversed(list(ast.iter_child_nodes(node)))
            waiting += [child for child in children if not isinstance(child, ast.expr)]


def _is_main_guard(test: ast.expr) -> bool:
    return any(isinstance(n, ast.Constant) and n.value == "__main__" for n in ast.walk(test))
