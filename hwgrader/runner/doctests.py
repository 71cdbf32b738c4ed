"""Doctests as tests. A text with headings gives one test for each."""

from __future__ import annotations

import ast
import bisect
import contextlib
import copy
import doctest
import functools
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from hwgrader.assignment.file import read_code
from hwgrader.result import Fault
from hwgrader.runner.cases import Case
from hwgrader.source.outline import definitions
from hwgrader.source.parsing import Source
from hwgrader.testing.failure import Failure

_HEADING = re.compile(r"(?m)^[ \t]*(?:(\w.*)\n[ \t]*[-=~]{3,}|#{1,6} (\w.*))[ \t]*$")
_DOCSTRING_SECTIONS = ("Args", "Parameters", "Returns", "Raises", "Notes", "Example", "Examples")
_SHOWN = 400  # characters of an example's output


def in_docstrings(path: Path, names: Mapping[str, Any]) -> Iterator[Case]:
    """The examples of a Python file or a notebook, to be run among `names`."""
    if b">>>" not in (content := read_code({path.name: path})[path.name]):
        return
    tree, parser = Source(path.name, content).tree, doctest.DocTestParser()
    for name, node in [(path.stem, tree), *definitions(tree.body)]:
        if isinstance(node, (ast.Module, ast.FunctionDef, ast.ClassDef)):
            text = ast.get_docstring(node) or ""
            yield from _sections(
                path, name, parser.get_doctest(text, {**names}, name, path.name, 0)
            )


def in_text(path: Path) -> Iterator[Case]:
    text = path.read_text(encoding="utf-8-sig")
    parser, names = doctest.DocTestParser(), {"__name__": "__main__"}
    yield from _sections(path, path.stem, parser.get_doctest(text, names, path.name, str(path), 0))


def _sections(path: Path, name: str, test: doctest.DocTest) -> Iterator[Case]:
    text, headings = test.docstring or "", {-1: name}
    for match in _HEADING.finditer(text):
        if (heading := (match[1] or match[2]).strip()) not in _DOCSTRING_SECTIONS:
            headings[text.count("\n", 0, match.start())] = heading
    assigned = {*re.findall(r"(?m)(\w+)(?=[\w, ]*=[^=])", "".join(e.source for e in test.examples))}
    lines, done = list(headings), 0
    for index, group in itertools.groupby(test.examples, lambda e: bisect.bisect(lines, e.lineno)):
        earlier, examples, heading = test.examples[:done], list(group), headings[lines[index - 1]]
        done += len(examples)
        words = frozenset(re.findall(r"\w+", "".join(example.source for example in examples)))
        if "assert" in words or any(example.want for example in examples):  # or it only sets up
            run = functools.partial(_run, test, earlier, examples)
            aliases, title = (f"{path.name}::{heading}", heading), f"The examples of {heading}"
            yield Case(
                path, heading, aliases, title, run, names_used=words - assigned, is_doctest=True
            )


def _run(
    test: doctest.DocTest,
    earlier: Sequence[doctest.Example],
    own: Sequence[doctest.Example],
    fixtures: Mapping[str, Any],
) -> None:
    """The earlier examples only set names up: what fails there is another test's concern."""
    part = copy.copy(test)
    part.globs = dict(test.globs)
    for example in earlier:
        with contextlib.suppress(Exception):
            _run_examples(part, [example])
    try:
        _run_examples(part, own)
    except doctest.DocTestFailure as failure:
        got = failure.got.strip()
        if got.startswith("Traceback"):  # of which only the last line is the student's
            got = got.splitlines()[-1]
        evidence = {
            "example": failure.example.source.strip(),
            "expected": failure.example.want.strip()[:_SHOWN] or "nothing",
            "got": got[:_SHOWN] or "nothing",
        }
        raise Failure(Fault("an example gives another result", evidence)) from None


def _run_examples(test: doctest.DocTest, examples: Sequence[doctest.Example]) -> None:
    test.examples = list(examples)
    try:
        doctest.DebugRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(
            test, clear_globs=False
        )
    except doctest.UnexpectedException as unexpected:
        raise unexpected.exc_info[1] from None
