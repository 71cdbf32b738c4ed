"""Find which function an ordinary test is about, by watching it run on the reference."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from hwgrader.assignment.given import Given
from hwgrader.runner.cases import Case
from hwgrader.runner.reference import Reference
from hwgrader.source.names import Name
from hwgrader.source.statements import first_line

_PATCHES = {
    ("unittest.mock", "__enter__"),
    *(("_pytest.monkeypatch", name) for name in ("setattr", "delattr", "setitem", "setenv")),
}
_INSPECTIONS = ("getsource", "getsourcelines", "getdoc", "signature", "getfullargspec")


@dataclass
class Usage:
    direct: list[Name] = field(default_factory=list)  # each call that the test made, in order
    indirect: list[Name] = field(default_factory=list)  # what those called in turn
    patches: bool = False  # whether it used monkeypatch or mock.patch
    inspects: bool = False  # whether it gave one of the functions to the module inspect
    error: BaseException | None = None


def watch(reference: Reference, run: Callable[[], None]) -> Usage:
    """Run a test in this process, as plain pytest would on the solution."""
    usage, depth = Usage(), 0
    by_first_line = {
        (path, first_line(node)): Name(path, name)
        for path in reference.assignment.files
        for name, node in reference.outline.nodes(path).items()
        if isinstance(node, ast.FunctionDef)
    }

    def route(name: Name, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        nonlocal depth
        usage.direct.append(name)
        depth += 1
        try:
            return reference.get(name)(*args, **kwargs)
        finally:
            depth -= 1

    def on_event(frame: FrameType, event: str, arg: Any) -> None:
        """A call of a method passes through no proxy."""
        nonlocal depth
        if event == "call" and not depth:
            module = frame.f_globals.get("__name__")
            usage.patches |= (module, frame.f_code.co_name) in _PATCHES
            if module == "inspect" and frame.f_code.co_name in _INSPECTIONS:
                usage.inspects |= any(map(reference.proxies.is_proxy, frame.f_locals.values()))
        name = by_first_line.get((frame.f_code.co_filename, frame.f_code.co_firstlineno))
        if name and event == "call":
            (usage.indirect if depth else usage.direct).append(name)
            depth += 1
        elif name and event == "return":
            depth -= 1

    earlier = sys.getprofile()
    sys.setprofile(on_event)
    try:
        with reference.proxies.routed(route):
            run()
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        usage.error = error
    finally:
        sys.setprofile(earlier)
    return usage


def subject(case: Case, usage: Usage, given: Given) -> Name:
    """Of the functions that a test runs and a student writes, the one that it is named after.

    Where the name does not tell, it is the last one that the test calls itself.
    """
    used = [*reversed(usage.indirect), *usage.direct]
    methods_of = {name.top for name in used if name.is_method}
    used = [name for name in used if name not in methods_of]  # a class counts by its methods
    to_write = [
        name for name in dict.fromkeys(reversed(used)) if given.is_left_to_the_student(name)
    ]
    named = _words(case.aliases[0].partition("::")[2].partition("[")[0])

    def rank(name: Name) -> tuple[bool, int]:
        """Whether the test's name holds the function's whole name, and how many of its words."""
        shared = len(_words(name.last) & named) if name in usage.direct else 0
        if name.last == "__init__":
            return False, -1
        return _words(name.last) <= named, shared

    return max(to_write, key=rank, default=usage.direct[-1])


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)}
