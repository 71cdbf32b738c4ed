"""The public examples: the doctests in the starter's files, as they were handed out."""

from __future__ import annotations

import ast
import doctest
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hwgrader.ready.plan import Plan
from hwgrader.ready.work import Work
from hwgrader.result import Fault
from hwgrader.source.outline import definitions
from hwgrader.source.parsing import Source

_HEADING = re.compile(r"(?m)^(\w+)\n-+$")


class Example(NamedTuple):
    key: str  # which names it in a plan
    section: str  # usually the function that it is about
    place: str  # where the student finds it
    doctest: doctest.Example

    @property
    def evidence(self) -> dict[str, str]:
        return {"example": self.doctest.source.strip(), "from": self.place}


class Docstring(NamedTuple):
    path: str
    label: str
    examples: list[Example]

    def names(self, work: Work) -> dict[str, Any]:
        """What its examples can use, and then add to."""
        return {"np": np} | vars(work.modules.module(self.path))


def docstrings(plan: Plan) -> Iterator[Docstring]:
    """Those of the graded files first, then those of the files that are only given."""
    for path, text in ({file.path: file.starter for file in plan.files} | plan.given).items():
        tree = Source(path, text.encode()).tree
        for name, node in [("", tree), *definitions(tree.body)]:
            if isinstance(node, (ast.Module, ast.FunctionDef, ast.ClassDef)):
                label = f"{name} in {path}" if name else path
                examples = list(_examples(path, name, label, node, keeps_lines=path in plan.given))
                if examples and label not in plan.unusable:
                    yield Docstring(path, label, examples)


def _examples(path: str, name: str, label: str, node: Any, keeps_lines: bool) -> Iterator[Example]:
    text = ast.get_docstring(node, clean=False) or ""
    try:
        examples = doctest.DocTestParser().get_examples(text)
    except ValueError:  # it has >>>, but not as a doctest does
        return
    for number, example in enumerate(examples, 1):
        headings = _HEADING.findall("\n".join(text.split("\n")[: example.lineno]))
        if keeps_lines:
            place = f"{path}, line {node.body[0].lineno + example.lineno}"
        else:
            place = f"the docstring of {name or path}"
        section = name or (headings[-1] if headings else path)
        yield Example(f"{label}, example {number}", section, place, example)


def run(example: Example, names: dict[str, Any], work: Work) -> Fault | None:
    test = doctest.DocTest([example.doctest], {}, example.section, None, 0, None)
    test.globs = names
    runner = doctest.DebugRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    try:
        runner.run(test, clear_globs=False)
    except doctest.UnexpectedException as unexpected:
        fault = work.explain(work.modules.error(unexpected.exc_info[1]))
        return replace(fault, evidence=fault.evidence | example.evidence)
    except doctest.DocTestFailure as failure:
        want, got = example.doctest.exc_msg or example.doctest.want, failure.got.strip()
        if "Traceback (most recent call last)" in got:
            got = got.splitlines()[-1]
        results = {"expected": want.strip() or "nothing", "got": got or "nothing"}
        return Fault("an example gives another result", example.evidence | results)
    return None
