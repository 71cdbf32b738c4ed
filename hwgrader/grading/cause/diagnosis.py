"""Bring the three ways of finding a cause together, into one thing to tell the student."""

from __future__ import annotations

import ast
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hwgrader.grading.bench import Bench
from hwgrader.grading.cause.catalogue import Catalogue
from hwgrader.grading.cause.search import Search
from hwgrader.grading.cause.values import relate
from hwgrader.grading.result import Fault
from hwgrader.grading.suite import Test
from hwgrader.grading.trial import Trial
from hwgrader.sandbox.worker import Patch

_LIKELY = 3.6  # the dearest edit worth trying once a mistake has its name


@dataclass
class Cause:
    fault: Fault
    explains: set[Test]
    harmless: bool = False  # the mathematics is right
    one_slip: bool = True  # or else it only describes what is wrong
    repair: Patch | None = None


def diagnose(bench: Bench, trials: Sequence[Trial], catalogue: Catalogue) -> Cause | None:
    """Explain the failures among one function's trials, or say nothing rather than mislead."""
    faults = {trial: trial.fault for trial in trials if trial.fault}
    passed = [trial.test for trial in trials if trial not in faults]
    # A test that pays for a free check says what it wants, and may fail for a reason of its own.
    failed = [t for t in faults if not t.test.checks] or [t for t in faults if faults[t].line]
    if not failed or any(fault.kind != "wrong" for fault in faults.values()):
        return None
    first = faults[failed[0]]
    whole = {t: bench.run(t.test, t.setup, lenient=True) if t.comparisons else t for t in failed}
    by_values = [t for t in failed if whole[t].has_wrong_values and not whole[t].fault]

    cause = None
    if named := catalogue.name(bench.unit, list(whole.values()), passed):
        cause = Cause(replace(first, sentence=named[0].says), named[1], named[0].harmless)
    elif by_values and (relation := relate([c for t in whole.values() for c in t.comparisons])):
        fault = replace(faults[by_values[0]], sentence=relation.sentence)
        cause = Cause(fault, {t.test for t in by_values}, relation.harmless, relation.whole)

    search, outline = (
        Search(bench, failed, [t for t in trials if t not in failed]),
        bench.program.outline,
    )
    source = outline.sources[bench.unit.file]
    found = search.best_edit(_LIKELY if named else math.inf)
    used = map(outline.node, outline.reach(bench.unit.name))
    if any(isinstance(node, (ast.Assign, ast.AnnAssign)) for node in used):
        bench.program.dismiss()  # a try may have spoilt a global that other functions read
    if found:
        edit, mended = found[0], {*found[1], *(trial.test for trial in failed)}
        fault = replace(source.at(edit.line, cause.fault if cause else first), fix=edit.fix)
        return Cause(
            fault, mended, edit.harmless or bool(cause and cause.harmless), repair=edit.patch
        )

    if by_values and (line := search.suspect()):
        tests = {trial.test for trial in by_values}
        cause = cause or Cause(faults[by_values[0]], tests, one_slip=False)
        cause.fault = source.at(line, cause.fault)
    return cause
