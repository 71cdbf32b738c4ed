"""A test passes in the sandbox exactly when it passes with the same code in its own process."""

import random
import sys
import types
import warnings

import numpy as np
import pytest

from hwgrader.grader import Grader
from tests.sampling import sampled

# Each probe uses a function in one way, and returns what it saw.
PROBES = """
import contextlib, copy, io, random, warnings
import numpy as np

def matrix(): return np.arange(1.0, 13.0).reshape(3, 4)
def text(f): return repr(f(matrix()))
def kind(f): return type(f(matrix())).__name__
def is_array(f): return isinstance(f(matrix()), np.ndarray)
def is_callable(f): return callable(f(matrix()))
def equals_itself(f): return bool(np.all(f(matrix()) == f(matrix())))
def argument_after(f): x = matrix(); f(x); return x.tolist()
def same_object(f): x = matrix(); return f(x) is x
def shares(f, x):
    result = f(x)
    return isinstance(result, np.ndarray) and np.shares_memory(result, x)
def shares_memory(f): return shares(f, matrix())
def shares_with_a_transpose(f): return shares(f, matrix().T)
def shares_with_a_slice(f): return shares(f, matrix()[::-1, 1:3])
def writes_through(f):
    x = matrix(); result = f(x); result[0] = -1; return x.tolist()
def read_only(f):
    x = matrix(); x.flags.writeable = False; return repr(f(x))
def printed(f):
    with contextlib.redirect_stdout(io.StringIO()) as out: f(matrix())
    return out.getvalue()
def warned(f):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always"); f(matrix())
    return sorted({(w.category.__name__, str(w.message)) for w in caught})
def float_errors(f):
    with np.errstate(all="raise"): return repr(f(matrix()))
def draws(f):
    np.random.seed(3); random.seed(4); np.random.randn()
    return repr(f(matrix())), repr(f(matrix())), np.random.randn(), random.random()
def copied(f): return repr(copy.deepcopy(f(matrix())))
def twice(f): x = matrix(); return repr(f(x)), repr(f(x))

NAMES = [name for name, f in list(globals().items()) if name not in ("matrix", "shares")
         and getattr(f, "__module__", "") == __name__]

def see(name, f):
    try:
        return globals()[name](f)
    except Exception as error:
        return type(error).__name__
"""
TESTS = """
    import probes, work
    @grades("f", 1)
    @pytest.mark.parametrize("name", probes.NAMES)
    def test_probe(submitted, name):
        np.random.seed(0); probes.random.seed(0); want = probes.see(name, work.f)
        np.random.seed(0); probes.random.seed(0); assert probes.see(name, submitted) == want
    @grades("f", 0)
    def test_it_is_no_stub(submitted): assert [submitted(1), submitted(2)] == [2, 3]
"""
PRELUDE = """
import collections, dataclasses, fractions, random, warnings
@dataclasses.dataclass
class Box:
    total: float
def f(x):
    if isinstance(x, int): return x + 1
"""
EFFECTS = [
    *("pass", "x += 1", "x[0, 0] = 0", "x = x.copy()", "print('at', x.shape)", "np.log(0 * x)"),
    *("warnings.warn('slow', FutureWarning)", "np.random.randn()", "random.random()"),
    *("np.random.seed(1)", "x = x + np.random.rand()", "x[9]", "x.sort(axis=0)"),
]
RESULTS = [
    *("x", "x.T", "x.ravel()", "x.reshape(-1)", "x.flatten()", "x[1:]", "x[[1, 2]]", "x + 0"),
    *("x.tolist()", "x.sum()", "float(x.sum())", "x > 2", "None", "Box(x.sum())", "{'x': x}"),
    *("np.ma.masked_less(x, 3)", "x.astype('M8[D]')", "fractions.Fraction(int(x.sum()), 7)"),
    *("collections.Counter(x.shape)", "range(len(x))", "x.astype([('a', 'f8'), ('b', 'i4')])"),
]


def program(effect, result):
    return f"{PRELUDE}    {effect}\n    return {result}\n"


def module(name, text):
    made = sys.modules[name] = types.ModuleType(name)
    exec(f"import numpy as np\n{text}", vars(made))
    return sys.modules.pop(name)


def in_process(solution, answer):
    probes, verdicts = module("probes", PROBES), []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in probes.NAMES:
            seen = []
            for text in (solution, answer):
                np.random.seed(0)
                random.seed(0)
                seen.append(probes.see(name, module("work", text).f))
            verdicts.append(seen[0] == seen[1])
    return verdicts


@pytest.mark.parametrize("seed", sampled(range(30)))
def test_the_sandbox_changes_no_verdict(seed, assignment_of):
    rng = random.Random(seed)
    effect, result = rng.choice(EFFECTS), RESULTS[seed % len(RESULTS)]
    answers = [program(rng.choice(EFFECTS), result) for _ in range(2)]
    answers += [program(effect, rng.choice(RESULTS)) for _ in range(2)]
    with Grader(assignment_of(program(effect, result), TESTS, probes=PROBES)) as grader:
        grader.prove()  # so every probe sees the solution as it does in its own process
        for answer in answers:
            (mark,) = grader.grade({"work.py": f"import numpy as np\n{answer}".encode()}).functions
            verdicts = [outcome.fault is None for outcome in mark.outcomes[:-1]]
            assert verdicts == in_process(program(effect, result), answer), answer
