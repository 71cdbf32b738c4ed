"""Complete a plan by running the public examples on the reference. No starter holds this module."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Mapping

import numpy as np

from hwgrader.assignment.checks import Check
from hwgrader.ready import examples
from hwgrader.ready.calls import Call, Watcher
from hwgrader.ready.plan import FunctionPlan, Plan
from hwgrader.ready.work import Work
from hwgrader.runner import form


def learn(plan: Plan, reference: Mapping[str, bytes]) -> None:
    """Fill in the signatures, and the form of each call's result. No value is kept."""
    work = Work(plan, reference)
    for function in plan.functions:
        function.parameters = work.modules.parameters(function.name) or []
    watcher, calls = Watcher(work, plan.functions), []
    for docstring in examples.docstrings(plan):
        names, made = docstring.names(work), []
        for example in docstring.examples:
            watcher.begin(example.key)
            if examples.run(example, names, work):
                plan.unusable.append(docstring.label)
                break
            made += watcher.calls
        else:
            calls += made
    for function in plan.functions:
        own = [call for call in calls if call.function is function]
        function.in_place = list(dict.fromkeys(key for call in own for key in call.changed))
        function.shapes = {c.key: {part: [*a.shape] for part, a in c.arrays} for c in own}
        function.kinds = form.constant_kinds(array for call in own for array in call.arrays)
        if function.charges(Check.LOOPS):
            _choose_loop_call(function, own, watcher)


def _choose_loop_call(function: FunctionPlan, calls: list[Call], watcher: Watcher) -> None:
    """The first that the reference can make on more samples, with no more lines of Python."""
    for call in calls:
        for samples in _possible_samples(call):
            with contextlib.suppress(Exception):
                if not watcher.loop(call, samples):
                    function.loop_call, function.samples = call.key, list(samples)
                    return


def _possible_samples(call: Call) -> Iterator[tuple[int | str, ...]]:
    """Each set of the array arguments that have one length, the largest sets first."""
    arrays = {k: v for k, v in call.before.items() if isinstance(v, np.ndarray) and v.ndim}
    for size in range(len(arrays), 0, -1):
        for keys in itertools.combinations(arrays, size):
            if len({len(arrays[key]) for key in keys}) == 1:
                yield keys
