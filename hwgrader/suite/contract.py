"""What every function owes its caller, apart from the right numbers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from hwgrader import formulas, handout
from hwgrader.handout import Function
from hwgrader.mistake import Mistake, show
from hwgrader.student import Raised, Submitted
from hwgrader.suite import fits
from hwgrader.suite.compare import NO_RETURN, parts

# Two values for each parameter, of equal shapes.
_SAMPLES: dict[str, tuple[Any, Any]] = {
    "n": (40, 40),
    "noise_std": (0.5, 2.0),
    "threshold": (5.0, 9.0),
    "seed": (1, 2),
    "x1_N": ([1.0, 2.0, 0.5], [0.25, -1.0, 1.5]),
    "x2_N": ([2.0, 0.5, -1.0], [1.0, 0.75, 2.0]),
    "y_N": ([1.0, 0.0, 1.0], [0.0, 0.0, 1.0]),
    "yhat_N": ([2.0, -1.5, 0.5], [0.25, 3.0, -2.0]),
    "p_N": ([0.75, 0.5, 0.125], [0.25, 0.125, 0.5]),
    "z_N": ([-2.0, 0.5, 1.0], [3.0, -1.0, 0.25]),
    "w_D": ([0.5, -1.0, 0.25, 0.75], [-1.0, 0.5, 1.5, -0.25]),
    "lr": (0.05, 0.02),
    "num_epochs": (2, 2),
}


def _arguments(function: Function, which: int = 0, /, **changes: Any) -> list[Any]:
    values = [changes.get(name, _SAMPLES[name][which]) for name in function.parameters]
    return [np.array(value) if isinstance(value, list) else value for value in values]


def _attempted(submitted: Submitted) -> None:
    """Fail a stub, which would otherwise earn points for the parts that the starter gives."""
    args = _arguments(submitted.handout)
    second = submitted.once("second sample", *_arguments(submitted.handout, 1))
    first = submitted.once("first sample", *args)
    if first is None:
        raise submitted.wrong(NO_RETURN, "a result", None)
    if _content(first) in map(_content, [second, *args]):
        raise Mistake("it is a stub: it returns a constant, or one of its inputs")
    if submitted.name in formulas.BY_NAME and _content(submitted(*args)) != _content(first):
        raise Mistake("equal inputs give different results")


def _content(result: Any) -> list[Any]:
    values = result if isinstance(result, list) else [result]
    return [v.tobytes() if isinstance(v, np.ndarray) else show(v) for v in values]


def _refusals(function: Function) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each given check's message, with the changes to good arguments that trip it."""
    for message in function.checks:
        if message == handout.BAD_WEIGHTS:
            yield from ((message, {"w_D": np.ones(size)}) for size in (3, 5))
        elif message in (handout.BAD_N, handout.BAD_EPOCHS):
            yield from ((message, {message.split()[0]: count}) for count in (0, -2, 0.5))
        else:  # shorter and longer; a single value would broadcast in silence
            names = [name for name in function.required if name.endswith("_N")]
            yield from ((message, {name: np.ones(size)}) for name in names[1:] for size in (1, 4))


def interface(submitted: Submitted) -> None:
    """Check the parameters, their defaults and the given argument checks."""
    _attempted(submitted)
    function = submitted.handout
    want = [[name] for name in function.required] + [list(p) for p in function.defaults.items()]
    got = submitted.signature()
    got = [p for p in got if isinstance(p, list)] if isinstance(got, list) else []
    extras_are_optional = all(len(parameter) == 2 for parameter in got[len(want) :])
    plain = [[v if np.isscalar(v) else repr(v) for v in p] for p in got[: len(want)]]
    if plain != want or not extras_are_optional:
        expected, actual = (
            ", ".join("=".join(show(part).strip("'") for part in p) for p in parameters[:8])
            for parameters in (want, got)
        )
        raise Mistake(
            "its parameters or their defaults differ from the handout's",
            f"expected  ({expected})\ngot       ({actual})",
        )

    for message, changes in _refusals(function):
        try:
            outcome = submitted(*_arguments(function, **changes))
        except Raised as raised:
            if "ValueError" in raised.kinds and message in raised.text:
                continue
            outcome = f"{raised.kinds[0]}({show(raised.text)})"
        sentence = "one of the given argument checks is missing or changed"
        raise submitted.wrong(sentence, f"ValueError({message!r})", outcome)
    for count in {"n", "num_epochs"}.intersection(function.parameters):
        try:
            submitted(*_arguments(function, **{count: 2.0}))
        except Raised as raised:
            sentence = f"the given line {count} = int({count}) is missing"
            raise Mistake(sentence, raised.detail) from None


def _describe(value: Any) -> str:
    if isinstance(value, np.ndarray):
        kind = {"b": "bool", "f": "float"}.get(value.dtype.kind, "int")
        return f"{kind} array of shape {value.shape}"
    return "float" if isinstance(value, float) else f"{show(value)}, a {type(value).__name__}"


def _forms(submitted: Submitted, size: int) -> Iterator[tuple[str, Any, Any]]:
    """Call the function on `size` samples. Yield each result's name, model and actual value."""
    function = submitted.handout
    samples = {name: _SAMPLES[name][0][:size] for name in function.required if name.endswith("_N")}
    args = _arguments(function, n=size, **samples)
    result = submitted(*args)
    if "n" in function.parameters:
        targets = np.zeros(size, int if "threshold" in function.parameters else float)
        want: dict[str, Any] = {"x1_N": np.zeros(size), "x2_N": np.zeros(size), "y_N": targets}
        return zip(want, want.values(), parts(submitted, result, *want))
    if "num_epochs" in function.parameters:
        pair = fits.unpack(submitted, result, args[-1])
        return zip(["w_D", "losses_L"], [np.zeros(4), np.zeros(args[-1])], pair)
    return zip(["the result"], [formulas.BY_NAME[function.name](*args)], [result])


def form(submitted: Submitted) -> None:
    """Check the result's types and shapes, and that the inputs are left unchanged."""
    _attempted(submitted)
    for size in (3, 1):
        for name, want, got in _forms(submitted, size):
            if _describe(got) != _describe(want):
                sentence = f"{name} has the wrong type or shape"
                raise submitted.wrong(sentence, _describe(want), _describe(got))

    # The ends of the range are where a clip in place would show.
    args = _arguments(submitted.handout, p_N=[0.0, 0.5, 1.0], z_N=[-600.0, 0.5, 600.0])
    after = submitted.arguments_after(*args)
    after = parts(submitted, after, *submitted.handout.parameters)
    for name, before, now in zip(submitted.handout.parameters, args, after):
        if isinstance(before, np.ndarray) and not (
            isinstance(now, np.ndarray) and np.array_equal(before, now)
        ):
            raise submitted.wrong(f"it changes its input {name} in place", before, now)


def no_loop(submitted: Submitted) -> None:
    """Check that a predictor runs no more Python for many samples than for a few."""
    _attempted(submitted)
    w = np.array(_SAMPLES["w_D"][0])
    few, many = (submitted.steps(np.arange(n) / n, np.arange(n) / -n, w) for n in (5, 205))
    if not (isinstance(few, int) and isinstance(many, int) and many - few < 100):
        raise Mistake(
            "it loops over the samples in Python: write the formula on whole arrays",
            f"it took {show(few)} steps for 5 samples, and {show(many)} for 205",
        )
