"""Find what a source defines with regular expressions, so that it need not parse."""

from __future__ import annotations

import re

_DOCSTRING_OR_COMMENT = re.compile(
    r'''"""[^"]*(?:"(?!"")[^"]*)*"""|\'\'\'.*?\'\'\'|#[^\n]*''', re.DOTALL
)
# A definition runs on through the lines that are indented, empty or close a bracket.
_DEFINITION = re.compile(
    r"^(?:(?:def|class)[ \t]+(\w+)|(\w+)[ \t]*=(?!=)).*(?:\n(?![^\s)\]}]).*)*", re.MULTILINE
)
_FIRST_EXIT = re.compile(r"^[ \t]*(return\b|raise NotImplementedError)", re.MULTILINE)


def definitions(source: bytes) -> dict[str, str]:
    """Map each top-level name to the code that last defines it, without its comments."""
    text = source.decode("utf-8-sig", "replace").replace("\r", "\n")
    found = _DEFINITION.finditer(_DOCSTRING_OR_COMMENT.sub("", text))
    return {match[1] or match[2]: match[0].rstrip() for match in found}


def _is_stub(function: str) -> bool:
    first = _FIRST_EXIT.search(function)
    if first and first[1] != "return":
        above = function[: first.start()].rstrip().rpartition("\n")[2].strip()
        return not (above.startswith(("if", "elif", "else")) and above.endswith(":"))
    last = function.rpartition("\n")[2].strip()
    return last in ("pass", "...", "return None") or last.endswith(":")


def progress(definition: str, in_starter: str = "") -> tuple[int, int]:
    """Count (written, stubs) among a class's methods, or for a single function.

    One that is still as `in_starter` has it counts as a stub.
    """
    given = [function.split() for function in _functions(in_starter)]
    stubs = [_is_stub(code.rstrip()) or code.split() in given for code in _functions(definition)]
    return stubs.count(False), stubs.count(True)


def _functions(definition: str) -> list[str]:
    pieces = re.split(r"\n[ \t]+def ", definition) if definition.startswith("class") else []
    return pieces[1:] or [definition]
