"""Notebooks are graded as Jupyter runs them: magics work, and each cell stands alone."""

import ast
import json
import random
import subprocess
import sys

import pytest

from hwgrader.source.notebook.cells import joinable
from hwgrader.source.notebook.magics import to_python
from tests.intake.work import notebook

RIGHT = 'def spread(x):\n    """The range."""\n    return max(x) - min(x)'
DRAFT = "def spread(x):\n    return 0"
# In each notebook `spread([1, 4, 9])` is 8, which IPython itself confirms below.
AS_IN_JUPYTER = {
    "time in a function": ["def spread(x):\n    %time sorted(x)\n    return max(x) - min(x)"],
    "assigned time": ["def spread(x):\n    top = %time max(x)\n    return top - min(x)"],
    "time of an assignment": ["%time k = 8", "def spread(x): return k"],
    "subscript": ["d = {}\nd['a=b'], k = %time 3, 5", "def spread(x): return d['a=b'] + k"],
    "continued": ["k = %time 3 + \\\n   5\ndef spread(x): return k"],
    "prun": ["%prun -q -l 3 k = 8", "def spread(x): return k"],
    "timeit binds nothing": ["k = 8\n%timeit -n1 -r1 k = 0", "def spread(x): return k"],
    "alone in a block": ["def spread(x):\n    if not x:\n        !echo it's (\n    return 8"],
    "shell": ['!echo \'"""\'\nfiles = !echo a\n' + RIGHT],
    "help": ["max?\n??min\n" + RIGHT],
    "automagic": ["cd .", RIGHT],
    "timed cell": [DRAFT, "\n%%time\n" + RIGHT],
    "indented timed cell": [DRAFT, "%%time\n  def spread(x):\n    return 8"],
    "stacked": [DRAFT, "%%capture out\n%%time\n" + RIGHT],
    "script": [RIGHT, "%%script false --no-raise-error\n" + DRAFT],
    "stacked script": [RIGHT, "%%time\n%%script false\n" + DRAFT],
    "script after a comment": [RIGHT, "# old\n%%script false\n" + DRAFT],
    "markdown": [RIGHT, "%%markdown\n" + DRAFT],
    "timeit cell": [RIGHT, "%%timeit -n1 -r1\n" + DRAFT],
    "unknown cell magic": [RIGHT, "%%skip\n" + DRAFT],
    "modulo": ["def spread(x):\n    return (17\n% 9\n) if x \\\n!= 0 else 0"],
    "in a string": ['S = """\n%time\n!a"""\ndef spread(x): return len(S) - 1'],
    "prompts": [">>> def spread(x):\n...     return 8"],
    "windows lines": ["%time k = 8\r\ndef spread(x):\r\n    return k\r\n"],
    "open quotes": ['"""notes', RIGHT, '"""more notes'],
    "open quotes before a draft": [RIGHT, '"""\n' + DRAFT],
    "open quotes in a variable": ['a = """notes', "def spread(x): return 8", 'b = 1 # """'],
    "open bracket": ["print(1,", RIGHT, ")"],
    "broken draft": [RIGHT, "def spread(x)\n    return 0"],
    "draft in a broken cell": [RIGHT, DRAFT + "\nprint 'x'"],
    "constant in a broken cell": ["k = 8\ndef spread(x): return k", "k = 0\nk +"],
    "failing cell": ["1 / 0", RIGHT],
    "late future": ["k = 8", "from __future__ import annotations\ndef spread(x): return k"],
    "lambda": [DRAFT, "spread = lambda x: 8"],
    "alias": [DRAFT, "def better(x): return 8\nspread = better"],
    "wrapped": [
        "def spread(x): return 4\ndef twice(f): return lambda x: 2 * f(x)",
        "spread = twice(spread)",
    ],
    "stub replaced": ["def spread(x):\n    raise NotImplementedError", "spread = np.ptp"],
    "pylab": ["%pylab inline", "def spread(x): return ptp(x) * norm(np.ones(1)) + 0 * rand()"],
}
# Here Jupyter would lose the function, but only after the student had seen it work.
REUSED_NAME = {
    "result": [RIGHT, "spread = spread([1, 2])\nprint(f'é {spread + 1}', spread + 1)"],
    "same cell": [RIGHT + "\né = 1; spread = spread([1, 2])"],
    "twice": [RIGHT, "spread = spread([1, 2])", "spread = spread([1, 3])"],
    "unpacked": [RIGHT, "low, spread = 1, 2"],
    "loop": [RIGHT, "for spread in [1, 2]:\n    spread += 1"],
    "timed": [RIGHT, "%time spread = spread([1, 2])"],
    "of a lambda": ["spread = lambda x: 8", "spread = spread([1, 2])"],
    "passed on": ["def k(): return 8", "k = k()", "j = abs(k)", "def spread(x): return j"],
    "deleted": [RIGHT, "del spread"],
    "helper": ["def top(x): return max(x)", "def spread(x): return top(x) - 1", "top = top([1])"],
    "value is kept": ["def k(): return 7", "k = k()", "j = k + 1", "def spread(x): return j"],
    "broken neighbour": [
        "import math\ndef other(:\n    pass\ndef spread(x): return math.isqrt(64)"
    ],
    "quotes in its own cell": [RIGHT + '\n"""\nnotes', 'x = 1\n"""'],
}
NOTEBOOKS = AS_IN_JUPYTER | REUSED_NAME

IN_IPYTHON = """
import json, sys
from IPython import InteractiveShell
from IPython.utils.capture import capture_output
shell, results = InteractiveShell.instance(), {}
shell.enable_gui = lambda gui=None: None
for name, cells in json.load(sys.stdin).items():
    shell.reset()
    with capture_output():
        for cell in ["import numpy as np", *cells]:
            shell.run_cell(cell)
        results[name] = float(shell.ev("spread([1, 4, 9])"))
json.dump(results, open("results.json", "w"))
"""


@pytest.mark.slow
def test_ipython_agrees_with_the_examples(tmp_path, monkeypatch):
    pytest.importorskip("IPython")
    pytest.importorskip("matplotlib")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    command = [sys.executable, "-c", IN_IPYTHON]
    subprocess.run(command, input=json.dumps(AS_IN_JUPYTER).encode(), cwd=tmp_path, check=True)
    assert json.loads((tmp_path / "results.json").read_text()) == dict.fromkeys(AS_IN_JUPYTER, 8)


@pytest.mark.slow
def test_the_lines_that_change_are_those_that_ipython_changes():
    transformer = pytest.importorskip("IPython.core.inputtransformer2").TransformerManager()
    statements = [
        *("%time f(1)", "x = %time f(1)", "a, b = %timeit -o f()", "!ls 'a", "x = !ls", "f?"),
        *("?f", "np.mean??", "%load_ext autoreload", "x = 5 % 2", "x = (5\n% 2)", "x %= 2"),
        *("y = x != 2", "s = '''\n%time\n!ls'''", "f(a=1)  # what?", "s = 'x = %d'", "# %time"),
        *("x = [\n1,  # )\n2]", "d['='] = %pwd", "x = 1 \\\n% 2", "s = f'{x!r}'", "x = y == 1"),
    ]
    rng = random.Random(0)
    for _ in range(300):
        top, inner = ("\n".join(rng.choices(statements, k=3)) for _ in range(2))
        cell = f"{top}\nif x:\n    {rng.choice(statements)}\n    pass\n{inner}\n"
        changed = [
            [old != new for old, new in zip(cell.split("\n"), python.split("\n"))]
            for python in (to_python(cell), transformer.transform_cell(cell))
        ]
        assert changed[0] == changed[1], cell
        ast.parse(to_python(cell))


def test_every_cell_keeps_its_number_of_lines():
    cells = [cell for cells in NOTEBOOKS.values() for cell in cells] + ["", "%%time", "!a \\"]
    rng = random.Random(0)
    for _ in range(200):
        chosen = ["\n".join(rng.choices(cells, k=2))[: rng.randrange(200)] for _ in range(4)]
        chosen = [cell.replace("\r", "") for cell in chosen]
        assert [c.count("\n") for c in joinable(chosen)] == [c.count("\n") for c in chosen]


@pytest.fixture
def grade(hwgrader, folder_of, tmp_path):
    """Return the points of `spread`, out of 10, and the feedback."""
    solution = (
        "def spread(x):\n    # BEGIN SOLUTION\n    return max(x) - min(x)\n    # END SOLUTION"
    )
    tests = (
        "from hwgrader import grades\n@grades('spread', 10)\n"
        "def test_spread(submitted):\n    assert submitted([1, 4, 9]) == 8\n"
    )
    settings = 'title = "Spread"\nfiles = ["stats.py"]\nslip_cost = 0\n'
    files = {"assignment.toml": settings, "stats.py": solution, "test_stats.py": tests}
    assignment = folder_of({name: text.encode() for name, text in files.items()})

    def run(cells):
        work = folder_of({"stats.ipynb": notebook(b"import numpy as np", *map(str.encode, cells))})
        hwgrader("check", work, "--assignment", assignment, "--json", tmp_path / "results.json")
        report = (tmp_path / "results.json").read_text()
        return json.loads(report)["score"], report

    return run


QUICK = ("time in a function",)


@pytest.mark.parametrize(
    "name", [n if n in QUICK else pytest.param(n, marks=pytest.mark.slow) for n in NOTEBOOKS]
)
def test_a_right_function_gets_its_points(name, grade):
    score, report = grade(NOTEBOOKS[name])
    assert score == 10, report


@pytest.mark.slow
@pytest.mark.parametrize(
    "cells", [[RIGHT, "%%time\n" + DRAFT], [DRAFT, "%%script false\n" + RIGHT]], ids=range(2)
)
def test_the_version_that_jupyter_would_keep_is_graded_even_if_it_is_wrong(cells, grade):
    assert grade(cells)[0] == 0


@pytest.mark.slow
@pytest.mark.parametrize("starter", ["", "def spread(x):\n    raise NotImplementedError"])
def test_a_syntax_error_in_the_only_written_version_is_reported(starter, grade):
    score, report = grade([starter, 'def spread(x):\n    """The range.\n    return 8'])
    assert score == 0 and "syntax error" in report


def test_run_imports_the_students_file():
    (statement,) = ast.parse(to_python("%run -i ./helpers.py")).body
    assert ast.unparse(statement) == "from helpers import *"
