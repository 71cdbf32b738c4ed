"""What every function owes its caller, apart from the right numbers."""

import functools
import inspect

import fits
import numpy as np
from generators import parts

import hw2_linear_regression as linear
import hw2_logistic_regression as logistic
from hwgrader import fail

# Two values for each parameter, of equal shapes.
SAMPLES = {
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


def reference(name):
    return getattr(linear, name, None) or getattr(logistic, name)


@functools.cache
def parameters(name):
    return list(inspect.signature(reference(name)).parameters)


def arguments(name, which=0, /, **changes):
    values = [changes.get(p, SAMPLES[p][which]) for p in parameters(name)]
    return [np.array(value) if isinstance(value, list) else value for value in values]


def content(result):
    return result.tobytes() if isinstance(result, np.ndarray) else repr(result)


def twice(submitted, *args):
    first, again = submitted(*args), submitted(*args)
    if content(first) != content(again):
        fail("equal inputs give different results", first, again)


def answers(submitted):
    """Call it on two inputs, so that a constant shows, and on one again, so that chance does."""
    submitted(*arguments(submitted.name, 1))
    if submitted.name.startswith(("generate", "fit")):  # chance has its own tests there
        submitted(*arguments(submitted.name))
    else:
        twice(submitted, *arguments(submitted.name))


@functools.cache
def refusals(name):
    """Each bad input that a given check refuses, with the reference's message."""
    names = parameters(name)
    bad = [{"w_D": np.ones(size)} for size in (3, 5) if "w_D" in names]
    bad += [{count: n} for count in ("n", "num_epochs") if count in names for n in (0, -2, 0.5)]
    # Shorter and longer. A single value would broadcast in silence.
    others = [p for p in names if p.endswith("_N")][1:]
    bad += [{p: np.ones(size)} for p in others for size in (1, 4)]
    found = []
    for changes in bad:
        try:
            reference(name)(*arguments(name, **changes))
        except ValueError as error:
            found.append((arguments(name, **changes), str(error)))
    assert len(found) == len(bad)
    return found


def interface(submitted):
    answers(submitted)
    for args, message in refusals(submitted.name):
        try:
            outcome = submitted(*args)
        except Exception as error:
            if isinstance(error, ValueError) and message in str(error):
                continue
            outcome = f"{type(error).__name__}({str(error)[:100]!r})"
        sentence = "one of the given argument checks is missing or changed"
        fail(sentence, f"ValueError({message!r})", outcome)
    for count in {"n", "num_epochs"}.intersection(parameters(submitted.name)):
        try:
            submitted(*arguments(submitted.name, **{count: 2.0}))
        except Exception as error:
            fail(f"the given line {count} = int({count}) is missing", "no error", repr(error)[:100])


def describe(value):
    if isinstance(value, np.ndarray) and value.ndim:
        kind = {"b": "bool", "f": "float", "i": "int", "u": "int"}.get(value.dtype.kind, "object")
        return f"{kind} array of shape {value.shape}"
    value = value[()] if isinstance(value, np.ndarray) else value
    return "float" if isinstance(value, (float, np.floating)) else f"a {type(value).__name__}"


@functools.cache
def forms(name, size):
    """Arguments with `size` samples, and the form of each part of the reference's result."""
    samples = {p: SAMPLES[p][0][:size] for p in parameters(name) if p.endswith("_N")}
    args = arguments(name, n=size, **samples)
    result = reference(name)(*args)
    return args, [describe(part) for part in (result if type(result) is tuple else [result])]


def form(submitted):
    answers(submitted)
    for size in (3, 1):
        args, wanted = forms(submitted.name, size)
        names, got = ["the result"], [submitted(*args)]
        if submitted.name.startswith("generate"):
            names = ["x1_N", "x2_N", "y_N"]
            got = parts(got[0], *names)
        elif submitted.name.startswith("fit"):
            names, got = ["w_D", "losses_L"], fits.unpack(got[0], args[-1])
        for name, want, part in zip(names, wanted, got):
            if describe(part) != want:
                fail(f"{name} has the wrong type or shape", want, describe(part))
    if {"p_N", "z_N"}.intersection(parameters(submitted.name)):  # a clip in place shows at the ends
        submitted(*arguments(submitted.name, p_N=[0.0, 0.5, 1.0], z_N=[-600.0, 0.5, 600.0]))


def few_then_many(submitted):
    w = np.array(SAMPLES["w_D"][0])
    twice(submitted, np.arange(5) / 5, np.arange(5) / -5, w)
    submitted(np.arange(205) / 205, np.arange(205) / -205, w)
