"""Prove an assignment sound, and measure how much its tests let through."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from hwgrader.assignment.mistakes import Rewrite, rewritten
from hwgrader.authoring.starter import starter_files, starter_sources
from hwgrader.diagnosis.edits.code import Edit
from hwgrader.diagnosis.edits.ranking import ranked_edits
from hwgrader.errors import GraderFault, InputError
from hwgrader.grader import Grader
from hwgrader.result import Result
from hwgrader.runner.suite import GradedFunction
from hwgrader.sandbox.protocol import Definition, Overrides
from hwgrader.source.outline import Outline
from hwgrader.source.parsing import Source

_USUAL = 2.2  # the highest cost of an edit that counts as a likely mistake


def _graded(grader: Grader, sources: dict[str, bytes]) -> Result:
    """A result with no marks in it must not be taken for one with no faults."""
    result = grader.grade(sources)
    if result.grader_fault:
        raise GraderFault(result.grader_fault)
    return result


def proved_starter(grader: Grader) -> dict[str, bytes]:
    """Return the starter's files, having shown that they earn nothing."""
    files = starter_files(grader.assignment, grader.suite.functions)
    if problems := list(starter_problems(grader)):
        raise GraderFault(*problems)
    return files


def starter_problems(grader: Grader) -> Iterator[str]:
    result = _graded(grader, starter_sources(grader.assignment))
    for function in (function for function in result.functions if function.score):
        titles = "; ".join(outcome.title for outcome in function.outcomes if outcome.score)
        yield (
            f"the starter earns {function.score:g} for {function.name} ({titles}): add a test that "
            "it fails, or give those tests 0 under `points`"
        )
    for file in result.files:
        if fault := file.fault or next(iter(file.slips), None):
            advice = "hand out what it imports, under `handout`"
            yield f"the starter's {file.name} does not import ({fault.sentence}): {advice}"


def misnamed(grader: Grader) -> Iterator[str]:
    """Say what is wrong with each named mistake that is not caught and named."""
    for variant in grader.variants:
        result = _graded(grader, rewritten(grader.assignment, [variant.rewrite]))
        said = [fault.sentence for function in result.functions for fault in function.faults]
        if variant.mistake.says not in said or result.perfect:
            outcome = f'is reported as "{said[0]}"' if said else "gets full marks"
            advice = "add a test that tells it apart, or drop it from mistakes.py"
            mistake = f'the named mistake "{variant.mistake.says}"'
            yield f"{variant.name.name}: {mistake} {outcome}: {advice}"


def charged_twice(grader: Grader) -> Iterator[str]:
    """Leave each function unwritten in turn, and say which others pay for that."""
    starter = starter_sources(grader.assignment)
    blank = Outline({file: Source(file, content) for file, content in starter.items()})
    for function in (f for f in grader.suite.functions if blank.node(f.name)):
        unwritten = Rewrite(function.name, blank.text(function.name))
        result = _graded(grader, rewritten(grader.assignment, [unwritten]))
        for other, mark in zip(grader.suite.functions, result.functions):
            if mark.faults and {*other.callables}.isdisjoint(function.callables):
                sentence = mark.faults[0].sentence
                yield f"Without {function.label}, {other.label} fails too: {sentence}."


def try_edits(grader: Grader, function: GradedFunction) -> Iterator[tuple[Edit, bool]]:
    """Make each usual mistake in the reference. Yield it, and whether it gets full marks."""
    assignment, graded = grader.assignment, [f.name for f in grader.suite.functions]
    edits = ranked_edits(assignment.outline, function.name, graded, assignment.outline)
    # Moving a line seldom changes anything, and would bury the rest.
    usual = [e for e in edits if e.cost <= _USUAL and not (e.harmless or e.moves)]
    usual = [e for e in usual if e.file not in assignment.given_modules]
    distinct = {
        e.definition: e for e in usual if any(e.code.text[a:b] != new for a, b, new in e.splices)
    }
    tests, found = list(function.tests), []
    with grader.reference.entered():
        for definition, edit in distinct.items():
            for test in tests:
                record = grader.reference_runner.run(test, Overrides(definitions=(definition,)))
                if record.fault or function.charged_checks & record.findings.keys():
                    tests.insert(0, tests.pop(tests.index(test)))  # it may catch the next too
                    found.append((edit, False))
                    break
            else:
                found.append((edit, True))
    yield from found


def verify(grader: Grader) -> Iterator[str]:
    """Yield a report, line by line. Raise GraderFault with all that is unsound."""
    problems = []
    try:
        result = grader.prove()
    except GraderFault as fault:
        problems += fault.problems
    try:
        starter_files(grader.assignment, grader.suite.functions)
    except InputError as error:
        problems += error.problems
    problems += grader.mistake_problems
    if problems:  # and nothing further can be tried
        raise GraderFault(*problems)
    tests = sum(len(function.outcomes) for function in result.functions)
    yield f"The solution gets {result.score:g} / {result.points:g} in {tests} tests, none skipped."
    if problems := [*starter_problems(grader), *misnamed(grader)]:
        raise GraderFault(*problems)
    yield "The starter gets 0."
    yield from [*charged_twice(grader)] or ["No function pays for another's fault."]
    yield f"Named mistakes: {len(grader.variants)}, each caught and named."
    yield from _report_on_edits(grader)


def _report_on_edits(grader: Grader) -> Iterator[str]:
    """A helper's edit is tried for each function that uses it, and listed under the first."""
    outcomes: dict[Definition, tuple[GradedFunction, Edit] | None] = {}  # None once it is caught
    for function in grader.suite.functions:
        for edit, survives in try_edits(grader, function):
            if survives:
                outcomes.setdefault(edit.definition, (function, edit))
            else:
                outcomes[edit.definition] = None
    survivors = [outcome for outcome in outcomes.values() if outcome]
    caught = len(outcomes) - len(survivors)
    yield f"Of {len(outcomes)} small edits of the solution, the tests catch {caught}."
    if survivors:
        yield "These get full marks. Some mean the same; add a test for any that does not:"
    for function, own in itertools.groupby(survivors, lambda survivor: survivor[0]):
        yield f"  {function.label}"
        edits = sorted((edit for _, edit in own), key=lambda edit: (edit.file, edit.line))
        yield from dict.fromkeys(f"    {_described(grader, edit)}" for edit in edits)


def _described(grader: Grader, edit: Edit) -> str:
    place = grader.assignment.outline.sources[edit.file].place(edit.line)
    return f"{edit.file}, {place}: {edit.fix.replace('` should be `', '` as `')}"
