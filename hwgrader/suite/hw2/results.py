"""Reading and checking what a function gave back, with a sentence for the student if it is off."""

import contextlib

import numpy as np

from hwgrader import fail, numbers


@contextlib.contextmanager
def raises_given_error(message):
    """Like `pytest.raises(ValueError, match=message)`, for a check that the starter gives."""
    outcome = "no error"
    try:
        yield
    except Exception as error:
        if isinstance(error, ValueError) and message in str(error):
            return
        outcome = f"{type(error).__name__}({str(error)[:100]!r})"
    sentence = "one of the given argument checks is missing or changed"
    fail(sentence, f"ValueError({message!r})", outcome)


@contextlib.contextmanager
def raises_nothing(sentence):
    try:
        yield
    except Exception as error:
        fail(sentence, "no error", repr(error)[:100])


def assert_repeatable(first, again):
    """Two results of one input must be equal, or random numbers of the right form would pass."""
    if isinstance(first, np.ndarray) and isinstance(again, np.ndarray):
        is_same = first.tobytes() == again.tobytes()
    else:
        is_same = repr(first) == repr(again)
    if not is_same:
        fail("equal inputs give different results", first, again)


def assert_form(value, want, name="the result"):
    """`want` is "float", or a text such as "int array of shape (3,)"."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, np.ndarray):
        kind = {"b": "bool", "f": "float", "i": "int", "u": "int"}.get(value.dtype.kind, "object")
        got = f"{kind} array of shape {value.shape}"
    elif isinstance(value, (float, np.floating)):
        got = "float"
    else:
        got = f"a {type(value).__name__}"
    if got != want:
        fail(f"{name} has the wrong type or shape", want, got)


def length(value):
    """That of a list, a tuple or an array. Anything else has None."""
    if isinstance(value, (list, tuple)) or (isinstance(value, np.ndarray) and value.ndim):
        return len(value)
    return None


def unpack(result, *names):
    """The parts of a result that should be a tuple."""
    if length(result) != len(names):
        fail(f"it should return {len(names)} arrays", f"({', '.join(names)})", result)
    return list(result)


def read_data(result, n):
    """A generator's x1, x2 and y, each as n finite floats."""
    arrays = [numbers(array, n) for array in unpack(result, "x1_N", "x2_N", "y_N")]
    if not np.isfinite(arrays).all():
        fail("the result holds NaN or inf", "finite numbers", result)
    return arrays


def read_fit(result, num_epochs):
    """A fit's weights and losses, as they were returned."""
    w, losses = unpack(result, "w_D", "losses_L")
    if num_epochs != 4 and (length(w), length(losses)) == (num_epochs, 4):
        fail("the weights come first in the result", "(w_D, losses_L)", result)
    return w, losses


def assert_one_loss_an_epoch(losses, num_epochs):
    if length(losses) not in (None, num_epochs):
        sentence = "it should run all num_epochs epochs, and record one loss in each"
        fail(sentence, f"{num_epochs} losses", f"{len(losses)} losses")
    numbers(losses, num_epochs)
