"""Prove an assignment sound, and measure how much its tests let through."""

from __future__ import annotations

from collections.abc import Iterator

from hwgrader.assignment.mistakes import Rewrite, rewritten
from hwgrader.authoring.starter import starter_files
from hwgrader.diagnosis.edits.ranking import ranked_edits
from hwgrader.errors import GraderFault
from hwgrader.grader import Grader
from hwgrader.result import Result
from hwgrader.runner.suite import GradedFunction
from hwgrader.sandbox.protocol import Overrides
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
    result = _graded(grader, files)
    for function in result.functions:
        if function.score:
            titles = "; ".join(outcome.title for outcome in function.outcomes if outcome.score)
            raise GraderFault(f"the starter earns {function.score:g} for {function.name}: {titles}")
    for file in result.files:
        if fault := file.fault or next(iter(file.slips), None):
            raise GraderFault(f"the starter's {file.name} does not import: {fault.sentence}")
    return files


def misnamed(grader: Grader) -> Iterator[str]:
    """Say what is wrong with each named mistake that is not caught and named."""
    for variant in grader.variants:
        result = _graded(grader, rewritten(grader.assignment, [variant.rewrite]))
        said = [fault.sentence for function in result.functions for fault in function.faults]
        if variant.mistake.says not in said or result.perfect:
            outcome = f'is reported as "{said[0]}"' if said else "gets full marks"
            yield f'{variant.name.name}: "{variant.mistake.says}" {outcome}'


def charged_twice(grader: Grader, starter: dict[str, bytes]) -> Iterator[str]:
    """Leave each function unwritten in turn, and say which others pay for that."""
    blank = Outline({file: Source(file, starter[file]) for file in grader.assignment.files})
    for function in grader.suite.functions:
        unwritten = Rewrite(function.name, blank.text(function.name))
        result = _graded(grader, rewritten(grader.assignment, [unwritten]))
        for other, mark in zip(grader.suite.functions, result.functions):
            if mark.faults and {*other.callables}.isdisjoint(function.callables):
                sentence = mark.faults[0].sentence
                yield f"Without {function.label}, {other.label} fails too: {sentence}."


def survivors(grader: Grader, function: GradedFunction) -> tuple[int, list[str]]:
    """Make each usual mistake in the reference. Count them, and list those that get full marks."""
    outline, graded = grader.assignment.outline, [f.name for f in grader.suite.functions]
    edits = ranked_edits(outline, function.name, graded, outline)
    # Moving a line seldom changes anything, and would bury the rest.
    usual = [e for e in edits if e.cost <= _USUAL and not (e.harmless or e.moves)]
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
                    break
            else:
                found.append((edit.file, edit.line, edit.fix.replace("` should be `", "` as `")))
    return len(distinct), [f"{file}, line {line}: {fix}" for file, line, fix in sorted(found)]


def verify(grader: Grader) -> Iterator[str]:
    """Yield a report, line by line. Raise GraderFault at the first thing that is unsound."""
    result = grader.prove()
    tests = sum(len(function.outcomes) for function in result.functions)
    yield f"The solution gets {result.score:g} / {result.points:g} in {tests} tests, none skipped."
    starter = proved_starter(grader)
    yield "The starter gets 0."
    yield from [*charged_twice(grader, starter)] or ["No function pays for another's fault."]
    if wrong := list(misnamed(grader)):
        raise GraderFault("\n".join(["not every named mistake is caught and named:", *wrong]))
    yield f"Named mistakes: {len(grader.variants)}, each caught and named."
    counts, lists = zip(*(survivors(grader, function) for function in grader.suite.functions))
    passing = [line for lines in lists for line in lines]
    caught = sum(counts) - len(passing)
    yield f"Of {sum(counts)} small edits of the solution, the tests catch {caught}."
    if passing:
        yield "These get full marks. Some mean the same; add a test for any that does not:"
        yield from (f"  {line}" for line in passing)
