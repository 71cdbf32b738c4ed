"""Say how one part of a result differs from the right one, from values alone.

It may be a multiple of it, or the right one for a neighbouring argument: one step fewer, one
sample, a rate that is N times as large. To add a kind, write a function and list it in _KINDS.
"""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from hwgrader.diagnosis.attempt import Attempt
from hwgrader.diagnosis.cases import Case, leaves_like, spoken
from hwgrader.diagnosis.causes import Severity
from hwgrader.diagnosis.inputs import Input
from hwgrader.diagnosis.relations import Relation, Scale, relate
from hwgrader.sandbox import randomness
from hwgrader.source.statements import words
from hwgrader.testing.arrays import Comparison, alike, close, is_numbers, leaves

_SCALES = [Scale(k, power) for k in (1, 2, 0.5, -1, 4, 0.25, -2, -0.5) for power in (0, 1, -1)][1:]
_PLAIN_SCALES = _SCALES[:8]
_MAX_ROWS, _MAX_STEPS = 12, 30  # that are tried one by one


class Clue(Enum):
    """Where in the code a kind of difference can be looked for."""

    NONE = "nowhere in particular"
    SCALE = "the first value that is too large or too small by the factor"
    TERM = "the line that uses the parameter"
    LOOP = "the loop that the parameter counts"
    STALE = "where the part is computed, which is too early"
    SAMPLE = "where the part is computed, from too little of the data"
    DRAW = "the random draw"


class Difference(NamedTuple):
    sentence: str
    severity: Severity = Severity.NEAR_MISS
    clue: Clue = Clue.NONE
    parameter: str = ""
    scale: Scale | None = None


def find(attempt: Attempt, name: str, cases: Sequence[Case]) -> list[Difference]:
    """All that holds in every one of `cases`, which are wrong in this part, the smallest first."""
    part = _Part(attempt, name, cases)
    if not all(case.parts[name].is_numbers for case in cases):
        return []
    for kind in _KINDS:
        if found := kind(part):
            return found
    return []


class _Part:
    def __init__(self, attempt: Attempt, name: str, cases: Sequence[Case]) -> None:
        self.attempt, self.name, self.cases = attempt, name, cases
        self.subject, self.first = spoken(name), cases[0].input
        self.is_first = name == next(iter(cases[0].parts))

    def of(self, result: Any) -> Any:
        return dict(leaves_like(result, result)).get(self.name)

    def equals(self, case: Case, want: Any) -> bool:
        got = case.parts[self.name].got
        return is_numbers(want) and close(got, want, self.attempt.tolerance)

    def relation(self, wants: Sequence[Any]) -> Relation | None:
        if not all(is_numbers(want) for want in wants):
            return None
        tolerance = self.attempt.tolerance
        return relate(
            [
                Comparison(c.parts[self.name].got, w, tolerance, self.subject, rows=c.input.rows)
                for c, w in zip(self.cases, wants)
            ]
        )

    def neighbour(self, given: Input, changes: dict[str, Any]) -> Input | None:
        """`changes` has, by parameter, a function from its value to the new one."""
        keys = {name: given.key_of(name) for name in changes}
        new = [(key, changes[name](given.arguments[key])) for name, key in keys.items() if key]
        return self.attempt.solution.neighbour(given, *new) if len(new) == len(keys) else None

    def after_steps(self, case: Case, count: str, more: int) -> tuple[Input, dict[str, Any]] | None:
        """An input with another count, and the student's own earlier parts on that input."""
        near = self.neighbour(case.input, {count: lambda value: value + more})
        if near is None or not case.parts[self.name].held:
            return (near, {}) if near else None
        parts = self.attempt.case(near).parts
        return (near, parts[self.name].held) if self.name in parts else None

    def right(self, given: Input, held: dict[str, Any]) -> Any:
        solution = self.attempt.solution
        return self.of(solution.run(given, held) if held else solution.result(given))

    def counts_steps(self, count: str) -> bool:
        """Whether the solution has a loop that this parameter ends."""
        node = self.attempt.runner.reference.outline.node(self.attempt.function.name)
        loops = [n for n in ast.walk(node or ast.Pass()) if isinstance(n, (ast.For, ast.While))]
        return any(count in words(n.iter if isinstance(n, ast.For) else n.test) for n in loops)


def _from_relation(relation: Relation) -> Difference:
    clue = Clue.SCALE if relation.scale else Clue.NONE
    return Difference(relation.sentence, relation.severity, clue, scale=relation.scale)


def _relation(part: _Part) -> list[Difference]:
    relation = part.relation([case.parts[part.name].want for case in part.cases])
    return [_from_relation(relation)] if relation else []


def _unreduced(part: _Part) -> list[Difference]:
    """An array whose mean or sum is the one number that is wanted."""
    parts = [case.parts[part.name] for case in part.cases]
    for name, reduce in (("mean", np.mean), ("sum", np.sum)):
        if all(p.got.size > 1 and alike(reduce(p.got), p.want, 1e-6) for p in parts):
            return [Difference(f"{part.subject} is a whole array: take its {name}")]
    return []


def _and_scale(part: _Part, found: list[Difference], wants: list[Any]) -> list[Difference]:
    """`found`, if it gives `wants` and they are the student's values, but perhaps for a factor."""
    if all(part.equals(case, want) for case, want in zip(part.cases, wants)):
        return found
    relation = part.relation(wants)
    return [*found, _from_relation(relation)] if relation and relation.scale else []


def _steps(part: _Part, count: str, more: int) -> Difference:
    fact = f"the right one for {count} {'+' if more > 0 else '-'} 1"
    if not part.counts_steps(count):
        return Difference(f"{part.subject} is {fact}, and not for {count}", parameter=count)
    if more < 0 and not part.is_first:
        sentence = f"{part.subject} is from before the last update: compute it after that"
        return Difference(sentence, clue=Clue.STALE, parameter=count)
    sentence = f"it makes one step too {'many' if more > 0 else 'few'}: {part.subject} is {fact}"
    return Difference(sentence, clue=Clue.LOOP, parameter=count)


def _other_count(part: _Part) -> list[Difference]:
    for key, more in itertools.product(part.first.counts, (-1, 1)):
        count = part.first.names[key]
        near = [part.after_steps(case, count, more) for case in part.cases]
        wants = [each and part.right(*each) for each in near]
        if found := _and_scale(part, [_steps(part, count, more)], wants):
            return found
    return []


def _early_stop(part: _Part) -> list[Difference]:
    """The right result for some smaller count, which need not be the same each time."""

    def holds(case: Case, count: str) -> bool:
        key = case.input.key_of(count)
        fewer = range(1, min(case.input.arguments[key], _MAX_STEPS)) if key else ()
        near = (part.attempt.solution.neighbour(case.input, (key, steps)) for steps in fewer)
        return any(part.equals(case, part.right(given, {})) for given in near)

    counts = (part.first.names[key] for key in part.first.counts if part.is_first)
    for count in filter(part.counts_steps, counts):
        if all(holds(case, count) for case in part.cases):
            sentence = f"it stops early: {part.subject} is the right one for fewer steps"
            return [Difference(f"{sentence} than {count}", clue=Clue.LOOP, parameter=count)]
    return []


def _rate_changes(given: Input) -> Iterator[dict[str, Scale]]:
    rates = [given.names[key] for key in given.rates if given.arguments[key]][:3]
    for rate, scale in itertools.product(rates, _SCALES):
        yield {rate: scale}
    for pair in itertools.combinations(rates, 2):
        for scales in itertools.product(_PLAIN_SCALES, repeat=2):
            if any(scale.power > 0 for scale in scales):
                yield dict(zip(pair, scales))


def _other_rates(part: _Part) -> list[Difference]:
    """The right result for a rate that is scaled, perhaps with one step more or fewer as well."""
    if any(case.parts[part.name].held for case in part.cases):
        return []
    counts = [part.first.names[key] for key in part.first.counts]
    steps = [("", 0), *itertools.product(filter(part.counts_steps, counts), (1, -1))]

    def holds(case: Case, scales: dict[str, Scale], count: str, more: int) -> bool:
        rows = case.input.rows
        changes = {n: lambda value, s=scale: value * s.at(rows) for n, scale in scales.items()}
        near = part.neighbour(case.input, changes | ({count: lambda v: v + more} if more else {}))
        return near is not None and part.equals(case, part.right(near, {}))

    for (count, more), scales in itertools.product(steps, _rate_changes(part.first)):
        if more and len(scales) > 1:
            continue
        if all(holds(case, scales, count, more) for case in part.cases):
            found = [_scaled_rates(part.subject, scales)]
            return [*found, _steps(part, count, more)] if more else found
    return []


def _scaled_rates(subject: str, scales: dict[str, Scale]) -> Difference:
    rate, scale = max(scales.items(), key=lambda item: item[1].power)
    fact = " and ".join(each.applied(name) for name, each in scales.items())
    sentence = f"{subject} is the right one for {fact}"
    sentence += ", with N samples" if scale.power else ""
    if len(scales) == 1:
        if scale.mistakes > 1 or scale.power < 0:
            needed = scale.inverse.applied("1").replace(" * 1", "").removeprefix("1 * ")
            sentence += f": the term with {rate} lacks a factor of {needed}"
        else:
            sentence += f": in the term with {rate}, {scale.advice}"
        is_one_mistake = scale.number > 0 or scale.mistakes == 1
    else:
        is_one_mistake = scale.inverse in scales.values()
        sentence += f": in one term, {Scale(1, scale.power).advice}"
        sentence += "" if is_one_mistake else ", and a factor is wrong as well"
    severity = Severity.NEAR_MISS if is_one_mistake else Severity.UNKNOWN
    return Difference(sentence, severity, Clue.SCALE, rate, scale)


def _one_sample(part: _Part) -> list[Difference]:
    """The right value for one sample alone, and perhaps from before the last update too."""
    cases = [case for case in part.cases if 1 < case.input.rows <= _MAX_ROWS]
    solution = part.attempt.solution
    if part.is_first or len(cases) < 2:
        return []

    def holds(case: Case, given: Input) -> bool:
        earlier = (case if given is case.input else part.attempt.case(given)).parts
        held = {v: earlier[n].got for n, v in solution.holdable(given).items() if n in earlier}
        wants = (part.of(solution.run(given.with_rows([i]), held)) for i in range(given.rows))
        return bool(held) and any(part.equals(case, want) for want in wants)

    sentence = f"{part.subject} is that of one sample alone, where it should be of all the data"
    found = [Difference(sentence, clue=Clue.SAMPLE)]
    if all(holds(case, case.input) for case in cases):
        return found
    for count in filter(part.counts_steps, map(part.first.names.__getitem__, part.first.counts)):
        earlier = [part.neighbour(case.input, {count: lambda v: v - 1}) for case in cases]
        if all(given and holds(case, given) for case, given in zip(cases, earlier)):
            return [*found, _steps(part, count, -1)]
    return []


def _chance(part: _Part) -> list[Difference]:
    """The student's result depends on random draws, and the solution's does not."""
    attempt, case = part.attempt, part.cases[0]
    if attempt.runner.reference.is_random(case.input.target):
        return []
    if not alike(attempt.run(case.input)[0], case.value, 1e-12):  # it remembers earlier calls
        return []
    for seed in (1, 2):
        np.random.seed(seed)
        state = randomness.capture(attempt.runner.reference.generators)
        again = attempt.run(replace(case.input, randomness=state))[0]
        if again is not None and not alike(again, case.value, 1e-12):
            sentence = f"{part.subject} depends on random draws, and nothing here should be random"
            return [Difference(sentence, Severity.UNKNOWN, Clue.DRAW)]
    return []


def _one_term(part: _Part) -> list[Difference]:
    """A rate of 0 takes its term away. If the mistake goes with it, it is in that term."""
    attempt, name = part.attempt, part.name
    if not part.first.arrays:  # then a float is the data itself
        return []
    for rate in (part.first.names[key] for key in part.first.rates if part.first.arguments[key]):
        inputs = [part.neighbour(case.input, {rate: lambda _: 0.0}) for case in part.cases]
        if not inputs[0] or _does_nothing(attempt, inputs[0]):
            continue
        without = [attempt.case(given) for given in inputs if given]
        if not all(name in case.parts and case.parts[name].has_shape for case in without):
            continue
        rest = [case for case in without if not case.parts[name].is_equal]
        others = find(attempt, name, rest) if len(rest) > 1 else []
        if rest and not any(each.clue not in (Clue.NONE, Clue.DRAW) for each in others):
            continue
        sentence = f"the term with {rate} is wrong or missing: it spoils {part.subject}"
        if not rest:
            sentence = f"{part.subject} is right when {rate} is 0, so the term with {rate} is wrong"
        if _has_no_term(part, inputs[0]):
            sentence = f"{part.subject} includes a term with {rate}, which does not belong in it"
        if all(part.equals(a, b.parts[name].got) for a, b in zip(part.cases, without)):
            if rest:
                continue
            return [Difference(f"{part.subject} is the one for {rate} = 0, whatever {rate} is")]
        return [Difference(sentence, Severity.NEAR_MISS, Clue.TERM, rate), *others]
    return []


def _does_nothing(attempt: Attempt, given: Input) -> bool:
    """Whether the solution gives back zeros or an argument, as it does with a step size of 0."""
    result = attempt.solution.result(given)
    first: Any = next(leaves(result), None)
    if not is_numbers(first) or not first.any():
        return True
    return any(alike(first, array, 1e-12) for array in given.arrays.values())


def _has_no_term(part: _Part, without: Input) -> bool:
    """Whether the right value of the part, given the earlier ones, is the same with a rate of 0."""
    case, solution = part.cases[0], part.attempt.solution
    earlier = itertools.takewhile(lambda name: name != part.name, case.parts)
    variables = solution.holdable(case.input)
    held = {variables[name]: case.parts[name].got for name in earlier if name in variables}
    return alike(part.right(without, held), case.parts[part.name].want, 1e-12)


_KINDS = (
    _relation,
    _unreduced,
    _other_count,
    _other_rates,
    _early_stop,
    _one_sample,
    _chance,
    _one_term,
)


def multiple(attempt: Attempt, name: str, cases: Sequence[Case]) -> Difference | None:
    """The factor by which a part is wrong, if it is wrong by a factor."""
    are_numbers = all(case.parts[name].is_numbers for case in cases)
    found = _relation(_Part(attempt, name, cases)) if cases and are_numbers else []
    return found[0] if found and found[0].scale else None


def ignored(attempt: Attempt, case: Case) -> list[str]:
    """The arrays that change the solution's result, and not the student's."""
    given, solution, found = case.input, attempt.solution, list[str]()
    arrays = [leaf for leaf in leaves(case.value) if is_numbers(leaf)]
    if not all(np.isfinite(array).all() for array in arrays):  # one overflow is like another
        return found
    for key, array in given.arrays.items():
        # Both a shuffle and a shift, since either alone may rightly change nothing.
        is_labels = array.dtype.kind != "f" or len(np.unique(array)) <= 2
        others = [np.roll(array, 1, 0), array[:1].repeat(len(array), 0)]
        others += [] if is_labels else [0.5 * array + 0.125]
        inputs = [given.changed({key: other}) for other in others]
        inputs = [i for i in inputs if not alike(solution.run(i), solution.result(given), 1e-9)]
        if inputs and all(alike(attempt.run(each)[0], case.value, 0) for each in inputs):
            found.append(given.names[key])
    return found
