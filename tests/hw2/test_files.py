"""The HW2 files as files: alone in a folder, as demos, and under their doctests."""

import doctest
import importlib
import inspect
import re
import shutil
import subprocess
import sys
import tracemalloc
from unittest import mock

import numpy as np
import pytest

pytestmark = pytest.mark.parametrize("problem", ["linear", "logistic"])


@pytest.fixture
def module(problem):
    return importlib.import_module(f"hw2_{problem}_regression")


def public_functions(module):
    return [name for name, _ in inspect.getmembers(module, inspect.isfunction) if name[0] != "_"]


def python(*args, cwd):
    done = subprocess.run([sys.executable, "-E", *args], cwd=cwd, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_import_is_silent_and_changes_no_global_state(module, tmp_path):
    shutil.copy(module.__file__, tmp_path)
    script = f"""
import sys, warnings, numpy as np
state = lambda: (np.get_printoptions(), np.geterr(), list(warnings.filters))
before = state()
import {module.__name__}
assert state() == before
assert not any(name.startswith(("hwgrader", "coursework")) for name in sys.modules)
"""
    assert python("-c", script, cwd=tmp_path) == ""


def test_the_demo_runs_alone_and_learns(module, tmp_path):
    shutil.copy(module.__file__, tmp_path)
    output = python("-m", module.__name__, cwd=tmp_path)
    first, last = map(float, re.search(r"(\S+) -> (\S+)", output).groups())
    assert last < first / 4
    assert "held-out" in output


def test_the_doctests_have_a_section_of_examples_for_every_function(problem, module):
    tests = importlib.import_module(f"test_{problem}_regression")
    _, *parts = re.split(r"^(\w+)\n-+$", tests.__doc__, flags=re.M)
    sections = dict(zip(parts[::2], parts[1::2]))
    assert sorted(sections) == public_functions(module)
    for name, text in sections.items():
        assert any(name in example.source for example in doctest.DocTestParser().get_examples(text))
    failed, attempted = doctest.testmod(tests, verbose=False)
    assert (failed, attempted) == (0, tests.__doc__.count(">>> "))


def test_each_epoch_calls_the_public_functions(problem, module):
    steps = [name for name in public_functions(module) if name.startswith(("predict", "compute"))]
    spies = {name: mock.Mock(wraps=getattr(module, name)) for name in steps}
    with mock.patch.multiple(module, **spies):
        getattr(module, f"fit_{problem}_regression_gd")([0, 1], [1, 1], [0, 1], num_epochs=7)
    assert [spy.call_count for spy in spies.values()] == [7, 7, 14]  # the gradient predicts too


def test_a_fit_needs_only_a_few_vectors_of_memory(problem, module):
    data = np.random.default_rng(0).random((3, 100_000))
    tracemalloc.start()
    getattr(module, f"fit_{problem}_regression_gd")(*data, num_epochs=5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 7 * data[0].nbytes
