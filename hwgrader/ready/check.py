"""Find the first thing to mend in a student's work, or else say that it is ready."""

from __future__ import annotations

import ast
import contextlib
import io
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hwgrader.assignment.checks import Check
from hwgrader.feedback import describe
from hwgrader.output import printable
from hwgrader.ready import examples
from hwgrader.ready.calls import Watcher
from hwgrader.ready.plan import FunctionPlan, Plan
from hwgrader.ready.work import Work
from hwgrader.result import Fault, Reason
from hwgrader.runner import form, messages
from hwgrader.source.outline import Outline
from hwgrader.source.parsing import Source

TOO_LONG = Fault("it runs for too long: look for a loop that never ends")
_ROWS, _COLUMNS = 4, 120  # of each piece of evidence, so that all of it fits a screen


class Report(NamedTuple):
    is_ready: bool
    text: str


class Problem(NamedTuple):
    subject: str  # a file or a function
    fault: Fault

    @property
    def report(self) -> Report:
        evidence = {label: _cut(text) for label, text in self.fault.evidence.items()}
        text = describe(replace(self.fault, evidence=evidence), self.subject)
        return Report(False, printable(f"Next: {self.subject}\n\n{text[0].upper()}{text[1:]}"))


def _cut(text: str) -> str:
    lines = text.split("\n")
    kept = [line[:_COLUMNS] + " ..." if len(line) > _COLUMNS else line for line in lines[:_ROWS]]
    if len(lines) > _ROWS:
        kept[-1] = f"... and {len(lines) - _ROWS + 1} more lines"
    return "\n".join(kept)


def check(plan: Plan, contents: Mapping[str, bytes], uploads: Sequence[str]) -> Report:
    """Run the work in this process, which is good for nothing else afterwards.

    `contents` is as `Work` takes it, and `uploads` names the files that it came from.
    """
    for file in plan.files:
        if file.path not in contents:
            missing = Fault("it is missing: keep the name and the folder that it came with")
            return Problem(file.handed_out_as, missing).report
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        work = Work(plan, contents)
        try:
            problem = next(_problems(plan, work), None)
        except KeyboardInterrupt as stop:
            error = work.modules.error(stop)
            source = work.sources.get(error.file)
            problem = Problem("your code", TOO_LONG.at(source, error.line) if source else TOO_LONG)
    if problem:
        for file in plan.files:  # a notebook's code goes by the name of the solution's file
            if problem.fault.file == file.path and work.sources[file.path].is_notebook:
                problem = problem._replace(fault=replace(problem.fault, file=file.handed_out_as))
        return problem.report
    notes = [textwrap.fill(note, 96) for note in _notes(plan)]
    ready = f"Your work is ready to upload: {' and '.join(uploads)}"
    return Report(True, printable("\n".join([*notes, "", ready])))


def _problems(plan: Plan, work: Work) -> Iterator[Problem]:
    """In the order in which to mend them. Only the first is sound: the rest may follow from it."""
    for file in plan.files:
        name = file.handed_out_as if work.sources[file.path].is_notebook else file.path
        yield from (Problem(name, fault) for fault in work.faults(file))
    for function in plan.functions:
        if fault := _definition_fault(function, work):
            yield Problem(function.name.name, fault)
    yield from _in_examples(plan, work)
    starter = Outline({file.path: Source(file.path, file.starter.encode()) for file in plan.files})
    for function in plan.functions:
        given, node = starter.node(function.name), work.outline.node(function.name)
        if function.is_to_write and given and node and ast.dump(given) == ast.dump(node):
            yield Problem(function.name.name, Fault(messages.NOT_IMPLEMENTED))
        elif line := _unfinished_line(node):
            source = work.sources[work.outline.resolve(function.name).file]
            yield Problem(function.name.name, Fault(messages.NOT_IMPLEMENTED).at(source, line))


def _unfinished_line(node: ast.stmt | None) -> int:
    """That of a `raise NotImplementedError` which no `return` comes before, or else 0."""
    for statement in getattr(node, "body", ()):
        if any(isinstance(part, ast.Return) for part in ast.walk(statement)):
            break
        if isinstance(statement, ast.Raise) and "NotImplementedError" in ast.unparse(statement):
            return statement.lineno
    return 0


def _definition_fault(function: FunctionPlan, work: Work) -> Fault | None:
    parameters = work.modules.parameters(function.name)
    home, node = work.outline.resolve(function.name), work.outline.node(function.name)
    if node and (problem := work.sources[home.file].broken.get(node.lineno)):
        return messages.explain_syntax(work.sources[home.file], problem)
    if parameters is None:
        return form.NOT_DEFINED
    if function.charges(Check.SIGNATURE):
        return form.other_signature(function.name, function.parameters, parameters)
    return None


def _in_examples(plan: Plan, work: Work) -> Iterator[Problem]:
    watcher = Watcher(work, plan.functions)
    for docstring in examples.docstrings(plan):
        names = docstring.names(work)
        for example in docstring.examples:
            watcher.begin(example.key)
            failure = examples.run(example, names, work)
            for call in watcher.calls:
                try:
                    fault = watcher.broken_rule(call)
                except Exception as error:
                    fault = work.explain(work.modules.error(error))
                    fault = replace(fault, sentence=f"on more samples, {fault.sentence}")
                if fault:
                    evidence = fault.evidence | example.evidence
                    yield Problem(call.function.name.name, replace(fault, evidence=evidence))
            if failure and failure.reason is Reason.NOT_IMPLEMENTED:
                failure = replace(failure, evidence={})
            if failure:
                yield Problem(example.section, failure)


def _notes(plan: Plan) -> Iterator[str]:
    """What being ready means, and what could not be tried."""
    yield "No example fails, and no rule of form is seen to be broken."
    yield "Your mark comes from hidden tests, which try more than the examples do."
    for rule in (Check.INPUTS, Check.SHAPE, Check.LOOPS):
        untried = [
            function.name.name
            for function in plan.functions
            if function.charges(rule)
            and not (function.loop_call if rule is Check.LOOPS else function.shapes)
        ]
        if untried:
            yield f"No example tries this rule on {', '.join(untried)}, so see to it: {rule.rule}"
    if plan.unusable:
        labels = ", ".join(plan.unusable)
        yield f"The examples of {labels} were left out: the course's own answer fails them."
