"""Values cross between the grader and a worker unchanged, and a worker's are only data."""

import collections
import contextlib
import random

import numpy as np
import pytest

from hwgrader.sandbox import wire
from hwgrader.sandbox.remote import Remote


def value_from(rng, depth=0):
    kind = rng.integers(4 if depth > 2 else 7)
    if kind == 0:
        return [None, True, -7, 10**30, 0.1, float("inf"), "é\ud800", 1j, b"\0"][rng.integers(9)]
    if kind < 4:
        dtype = rng.choice(["?", "i1", "u2", "i8", "f4", ">f8", "c16", "U3", "O"])
        array = (100 * rng.random(rng.integers(0, 4, rng.integers(1, 4)))).astype(dtype).T
        return array.flat[0] if kind == 1 and array.size else array
    parts = [value_from(rng, depth + 1) for _ in range(rng.integers(4))]
    return [parts, tuple(parts), {(i, "k"): part for i, part in enumerate(parts)}][kind - 4]


def across(value):
    return wire.Codec(print).loads(wire.Codec(print).dumps(value))


@pytest.mark.parametrize("seed", range(60))
def test_nested_data_crosses_unchanged(seed):
    value = value_from(np.random.default_rng(seed))
    assert repr(across(value)) == repr(value)


def test_generators_and_named_tuples_cross():
    for make in (np.random.default_rng, np.random.RandomState):
        assert across(make(3)).random() == make(3).random()
    pair = across(collections.namedtuple("Pair", "a b")(1, 2))
    assert (pair, pair.b) == ((1, 2), 2)


def test_another_object_stays_where_it_is():
    ours, theirs = wire.Codec(print), wire.Codec(print)
    first, second = theirs.loads(ours.dumps([print, print]))
    assert isinstance(first, Remote) and first is second
    assert ours.loads(theirs.dumps(first)) is print


def test_the_grader_reads_no_pickle_and_no_impossible_state():
    pickled = wire.Codec(print, pickles=lambda value: True).dumps(np.add)
    assert wire.Codec(print, trusting=True).loads(pickled) is np.add
    beyond = wire.Codec(print).dumps(np.random.RandomState(0)).replace(b'"pos",624', b'"pos",999')
    for message in (pickled, beyond):
        with pytest.raises(wire.WireError):
            wire.Codec(print).loads(message)


@pytest.mark.parametrize("size", [b"9", b"-1", b"0.5"])
def test_bytes_of_an_impossible_length_are_refused(size):
    text = b'["bytes",%b]' % size
    with pytest.raises(wire.WireError):
        wire.Codec(print).loads(len(text).to_bytes(4, "little") + text + b"ab")


@pytest.mark.parametrize("seed", range(20))
def test_a_damaged_message_is_data_or_an_error(seed):
    rng = random.Random(seed)
    message = bytearray(wire.Codec(print).dumps([value_from(np.random.default_rng(seed))] * 3))
    refused = 0
    for _ in range(50):
        message[rng.randrange(len(message))] = rng.choice(b'9[]",-O')
        refused += 1
        with contextlib.suppress(wire.WireError):
            wire.Codec(print).loads(bytes(message))
            refused -= 1
    assert refused
