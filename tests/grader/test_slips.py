"""What fails outside a file's functions is passed over, and costs 2 points once."""

import random
import sys

import pytest

from hwgrader.assignment.folder import load
from hwgrader.feedback import feedback, verdict
from hwgrader.grader import Grader
from hwgrader.source.parsing import Source
from tests.grader.corpus import (
    FIT1,
    FUNCTIONS,
    GEN2,
    GRAD2,
    LINEAR,
    LOGISTIC,
    MSE,
    PLAIN,
    PREDICT,
    PROBA,
    SCORE,
    SIGMOID,
    edited,
    first,
)


def around(before="", after="", file=LINEAR, edits=()):
    files = edited(*edits)
    return files | {file: f"{before}\n".encode() + files[file] + f"\n{after}\n".encode()}


def replaced(old, new, file=LOGISTIC):
    assert PLAIN[file].count(old) == 1
    return edited() | {file: PLAIN[file].replace(old, new).encode()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("import matplotlib.pyplot as plt", "imports matplotlib"),
        ("import pandas as pd, numpy as np", "imports pandas"),
        ("import hwgrader.suite", "imports hwgrader"),
        ("plt.show()", "the name plt"),
        ("assert 1 == 2", "AssertionError"),
        ("n = input('n?')", "waits for input"),
        ("exit()", "sys.exit()"),
        ("print(f'{x')", f"Python {sys.version_info[0]}.{sys.version_info[1]}"),
        ("%matplotlib inline", "a notebook's command"),
        ("!pip install numpy", "a notebook's command"),
        ("def main(:", "syntax error"),
        ("def helper(x=pd.NA): pass", "the name pd"),
        ("import os; os.abort()", "crashed"),
        ("open('/results.txt', 'w')", "does not allow"),
        ("while True: pass", "ran out of time"),
    ],
)
def test_a_failing_line_is_quoted_and_costs_2(line, words, grade_impatiently, told):
    result = grade_impatiently(around(line))
    assert (result.score, told(result), [file.cost for file in result.files]) == (98, {}, [2, 0])
    text = feedback(result)
    assert words in text and f"line 1    {line}" in text and "functions" in text
    assert "another autograder would reject hw2_linear_regression.py" in verdict(result, False)


@pytest.mark.slow
def test_a_slip_costs_the_same_where_workers_are_spawned(monkeypatch):
    monkeypatch.setenv("HWGRADER_START", "spawn")
    with Grader(load()) as grader:
        assert grader.grade(around("import matplotlib")).score == 98


def test_each_file_pays_once_however_many_slips_it_has(grade):
    top, end = "import matplotlib.pyplot as plt\n", "plt.plot([1])\nplt.show()\n1 / 0\n"
    result = grade({name: (top + text + end).encode() for name, text in PLAIN.items()})
    assert result.score == 96 and [len(file.slips) for file in result.files] == [2, 2]


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "if __name__ == '__main__': import matplotlib, hw2_logistic_regression; input()",
        "try: import scipy\nexcept ImportError: pass",
        "from tkinter.constants import N",
        "from turtle import shape; import readline, pdb, winreg, curses",
        "from asyncio.windows_events import NULL",
        "import numpy.testing, numpy.polynomial, numpy.fft, statistics, dataclasses, typing",
        "import numpy; numpy.savetxt('log.txt', [1]); print(open(__file__).read())",
        "# see hw2_logistic_regression.py",
    ],
)
def test_harmless_habits_cost_nothing(line, grade):
    assert grade(around(line)).perfect


@pytest.mark.slow
def test_a_file_as_windows_saves_it(grade):
    text = "# naïve\n" + PLAIN[LINEAR].replace("\n", "\r\n")
    assert grade(edited() | {LINEAR: text.encode("utf-8-sig")}).perfect
    assert grade(edited() | {LINEAR: text.encode("cp1252")}).score >= 98
    wide = grade(edited() | {LINEAR: text.encode("utf-16")})
    assert wide.score == 98 and "save it as UTF-8" in feedback(wide)


def test_an_annotation_that_fails_does_not_cost_its_function(grade, told):
    result = grade(edited((MSE, "(y_N, yhat_N):", "(y_N: pd.Series, yhat_N):")))
    assert (result.score, told(result)) == (98 if sys.version_info < (3, 14) else 100, {})


def test_new_syntax_under_a_main_guard(grade):
    assert grade(around(after='if __name__ == "__main__":\n    print(f"{r["w"]}")')).score >= 98


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("d1 = np.mean(r * x1_N)", "d1 = np.mean(r * x1_N"),
        ("    d1 = np.mean", "\td1 = np.mean"),
        ("    d1 = np.mean", "d1 = np.mean"),
        ("    return np.array([db", "return np.array([db"),
        ("    db = np", '    """Not closed.\n    db = np'),
        ("def compute_bce_gradient(x1_N, x2_N, y_N, w_D):", "def compute_bce_gradient(x1_N, w_D)"),
        ("def compute_bce_gradient", " def compute_bce_gradient"),
    ],
)
def test_a_syntax_error_costs_only_its_function(old, new, grade, told):
    result = grade(replaced(old, new))
    assert (result.score, list(told(result))) == (90, [GRAD2])
    assert "syntax error" in told(result)[GRAD2]


@pytest.mark.parametrize("seed", range(40))
def test_damage_to_one_function_leaves_the_others_and_their_line_numbers(seed):
    rng, lines = random.Random(seed), PLAIN[LOGISTIC].split("\n")
    number = rng.choice([n for n, line in enumerate(lines) if line.startswith("    ")])
    cut = rng.randrange(4, len(lines[number]))
    lines[number] = (
        lines[number][:cut]
        + rng.choice(["(", ")", "'", '"""', "$", "\\", "]"])
        + lines[number][cut:]
    )
    source = Source(LOGISTIC, "\n".join(lines).encode(), FUNCTIONS)
    whole = Source(LOGISTIC, PLAIN[LOGISTIC].encode()).tree.body
    assert [node.lineno for node in source.tree.body] == [node.lineno for node in whole]
    assert all(line <= number + 1 for line in source.broken) and len(source.broken) <= 1


@pytest.mark.slow
def test_a_function_that_needs_a_forbidden_package_loses_its_own_points(grade, told):
    inside = grade(edited(first(SIGMOID, "import scipy.special")))
    assert (inside.score, list(told(inside))) == (95, [SIGMOID])
    uses = (SIGMOID, "1 / (1 + np.exp(-z_N))", "expit(z_N)")
    above = grade(around("from scipy.special import expit", file=LOGISTIC, edits=[uses]))
    assert (above.score, list(told(above))) == (93, [SIGMOID])
    assert "it needs expit, from line 1, where it imports scipy" in told(above)[SIGMOID]


def test_a_demonstration_of_an_unfinished_fit_leaves_the_rest(grade):
    demo = f"w = {FIT1}(*generate_interaction_synthetic_data(9))"
    result = grade(around(after=demo, edits=[first(FIT1, "raise NotImplementedError")]))
    assert result.score == 100 - 13 - 2 and "calls an unfinished function" in feedback(result)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "call"),
    [
        (f"from hw2_linear_regression import {PREDICT}", PREDICT),
        (f"from hw2_linear_regression import {PREDICT} as f", "f"),
        ("from hw2_linear_regression import *", PREDICT),
        ("import hw2_linear_regression as linear", f"linear.{PREDICT}"),
    ],
)
def test_a_file_that_imports_the_other_pays_2_whatever_the_other_holds(line, call, grade):
    files = around(line, file=LOGISTIC, edits=[(PROBA, SCORE, f"{call}(x1_N, x2_N, w_D)")])
    assert grade(files).score == 98
    others = [b"import pandas\n" + files[LINEAR], files[LINEAR].replace(b"b + w1", b"(w1"), b""]
    for result in [
        *(grade(files | {LINEAR: o}) for o in others),
        grade({LOGISTIC: files[LOGISTIC]}),
    ]:
        earned = sum(f.score for f in result.functions if f.file == LOGISTIC)
        assert (earned, result.files[1].cost) == (50, 2)


@pytest.mark.slow
def test_a_hang_in_one_file_does_not_shorten_the_time_of_the_other(grade_impatiently):
    slow = "from time import process_time as t; t0 = t()\nwhile n == 4000 and t() < t0 + 0.1: pass"
    result = grade_impatiently(around("while True: pass", edits=[first(GEN2, slow)]))
    assert result.score == 98


@pytest.mark.slow
def test_countless_hangs_are_not_all_waited_for(grade_impatiently):
    result = grade_impatiently(around(after="while True: pass\n" * 500))
    assert result.score == 98 and len(result.files[0].slips) == 2


def test_slips_take_nothing_from_the_other_file_and_recovery_earns_nothing(grade):
    stubs = edited(first(FUNCTIONS, "return 0.5"))
    assert grade(edited() | {LINEAR: b"import pandas\n" + stubs[LINEAR]}).score == 50
    assert grade({name: b"%magic\n" + text for name, text in stubs.items()}).score == 0


def test_work_from_a_notebook_costs_the_slip(grade):
    cells = b"%matplotlib inline\n" + b"\n\n".join(edited().values())
    slips = dict.fromkeys(PLAIN, "it was taken from the code cells of hw2.ipynb")
    result = grade(dict.fromkeys(PLAIN, cells), slips)
    assert result.score == 96 and "code cells of hw2.ipynb" in feedback(result)


def test_a_syntax_error_in_a_helper_costs_those_that_use_it(grade, told):
    edits = [(MSE, "r**2", "square(r)")]
    result = grade(around("def square(r):\n    return r **", edits=edits))
    assert (result.score, list(told(result))) == (93, [MSE])
    assert "line 2    return r **" in told(result)[MSE]
