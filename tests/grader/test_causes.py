"""The feedback names the cause and the line, and one mistake costs in proportion."""

import ast
import dataclasses
import inspect
import random
import re
import statistics
import textwrap

import numpy as np
import pytest

from hwgrader.assignment.folder import load
from hwgrader.diagnosis.edits.ranking import ranked_edits
from hwgrader.diagnosis.relations import relate
from hwgrader.grader import Grader
from hwgrader.source.names import Name
from hwgrader.source.outline import Outline
from hwgrader.source.parsing import Source
from hwgrader.testing.arrays import Comparison, close
from hwgrader.testing.show import contrast
from tests.grader.corpus import (
    BCE,
    BCE_TERMS,
    FIT1,
    FIT2,
    FUNCTIONS,
    GRAD1,
    INNER,
    LINEAR,
    MSE,
    PLAIN,
    PREDICT,
    SIGMOID,
    STEP,
    edited,
)

GRADIENT = "2 * np.array([db, d1, d2, d3])"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "old", "new", "lost", "words"),
    [
        (GRAD1, GRADIENT, "-np.array([db, d1, d2, d3])", 10, "-0.5 times the right one"),
        (GRAD1, "return 2 *", "return (2 / len(r)) *", 6, "divides by N twice"),
        (GRAD1, GRADIENT, f"{GRADIENT} + 0.1 * w_D", 6, f"should be `{GRADIENT}`"),
        (GRAD1, "- y_N", "- y", 6, "- y_N`"),
        (
            GRAD1,
            f"return {GRADIENT}",
            f"g = np.array([0, 0, 0, 0]); g[:] = {GRADIENT}; return g",
            6,
            "array of integers",
        ),
        (BCE, f"-np.mean({BCE_TERMS})", f"np.mean(-{BCE_TERMS})", 4, "has the wrong sign"),
        (GRAD1, "[db, d1, d2, d3]", "db, d1, d2, d3", 6, "`np.array([db, d1, d2, d3])`"),
        (FIT1, "losses.append", "losses = losses.append", 6.5, "should be `losses.append("),
        (BCE, "1e-12", "1**-12", 4, "should be `1e-12`"),
        (BCE, "1e-12", "1e12", 4, "`eps = 1e12` should be `eps = 1e-12`"),
        (BCE, "1e-12", "1e-4", 2, "`eps = 1e-4` should be `eps = 1e-12`"),
        (MSE, "r**2", "r ^ 2", 2, "`r ^ 2` should be `r ** 2`"),
        (MSE, "np.mean(r**2)", "round(np.mean(r**2), 4)", 2, "rounded to 4 decimals"),
        (
            SIGMOID,
            "return 1 / (1 + np.exp",
            "import math; return 1 / (1 + math.exp",
            2,
            "`np.exp(-z_N)`",
        ),
        (FIT1, "np.zeros(4)", "np.zeros(4, np.float32)", 0, ""),
        (FIT1, STEP, "w = (w - lr * grad).astype(np.float32)", 2, "float32"),
        (FIT1, "np.zeros(4)", "np.random.randn(4)", 6.5, "should be `np.zeros(4)`"),
        (FIT2, "(y_N, out)", "(out, y_N)", 3, "should be `compute_bce_loss(y_N, out)`"),
        (
            FIT2,
            STEP,
            f"{STEP}{INNER}if _ % (num_epochs // 10) == 0: print(w)",
            2,
            "progress message",
        ),
        (
            FIT2,
            STEP,
            f"{STEP}{INNER}if _ and losses[-2] - losses[-1] < 1e-8: break",
            6,
            "remove this line",
        ),
    ],
)
def test_a_mistake_is_named_and_costs_in_proportion(function, old, new, lost, words, grade, told):
    result = grade(edited((function, old, new)))
    feedback = "".join(told(result).values())
    assert words in feedback and bool(feedback) == bool(lost)
    assert 100 - result.score == lost


def test_an_update_in_place_on_integers(grade, told):
    edits = [(FIT1, "np.zeros(4)", "np.array([0, 0, 0, 0])"), (FIT1, STEP, "w -= lr * grad")]
    assert "array of integers" in told(grade(edited(*edits)))[FIT1]


def test_the_feedback_points_at_the_students_own_line(grade):
    files = edited((PREDICT, "x1_N * x2_N", "(x1_N + x2_N)"))
    (fault,) = grade(files)[PREDICT].faults
    assert files[LINEAR].decode().split("\n")[fault.line - 1].strip() == fault.code
    assert (fault.file, fault.fix) == (LINEAR, "`x1_N + x2_N` should be `x1_N * x2_N`")


def test_an_edit_that_mends_only_the_shape_is_found(grade):
    (fault,) = grade(edited((SIGMOID, "-z_N", "-np.atleast_1d(z_N)")))[SIGMOID].faults
    assert fault.fix == "`np.atleast_1d(z_N)` should be `z_N`"


def test_an_exception_quotes_its_line(grade):
    (fault,) = grade(edited((MSE, "r = yhat_N - y_N", "r = {}['key'] + [][0]")))[MSE].faults
    assert (fault.code, fault.fix) == ("r = {}['key'] + [][0]", "")
    assert fault.evidence["raised"] == "KeyError: 'key'"


def test_an_edit_does_not_make_up_for_the_fault_on_another_line(grade):
    (fault,) = grade(edited((GRAD1, "return 2 *", "return -2 *")))[GRAD1].faults
    assert fault.code.startswith("return -2")


def test_a_try_cannot_spoil_a_global_for_the_next_function(marks):
    solution = "W = np.array([1.0, 2.0])\ndef f(x): return W * x\ndef g(x): return W + x"
    tests = """
        @grades(["f", "g"], 1)
        def test_both(submitted): expect(submitted, 3.0); expect(submitted, -5.0)
    """
    answer = solution.replace("return W * x", "\n    v = W\n    v = np.sin(v) / 7\n    return v**x")
    assert marks(solution, tests, answer)[0][0] == 1


def test_an_edit_that_would_fail_a_callers_test_is_not_advised(assignment_of):
    solution = "def f(x):\n    return x >= 0\ndef g(x):\n    return 5 + 2 * f(x)"
    tests = """
        @grades("f", 2)
        def test_f(submitted): expect(submitted, -3.0); expect(submitted, 0.5)
        @grades("g", 2)
        def test_g(submitted): expect(submitted, -3.0); expect(submitted, AT)
    """
    answer = {"work.py": solution.replace("x >= 0", "x > 1").encode()}
    for at, fix in (("4.0", "`x > 1` should be `x > 0`"), ("0.0", "")):
        with Grader(assignment_of(solution, tests.replace("AT", at))) as grader:
            result = grader.grade(answer)
        assert [(fault.line, fault.fix) for fault in result["f"].faults] == [(2, fix)]
        assert result["g"].score == 2


def test_a_change_is_quoted_so_that_it_can_be_found(grade):
    twice = "y_N * np.log(p_N + eps) + (1 - y_N) * np.log(1 - (p_N + eps))"
    (fault,) = grade(edited((BCE, BCE_TERMS, twice)))[BCE].faults
    assert fault.code.count(fault.fix.split("`")[1]) == 1


def test_a_wrong_entry_is_traced_to_its_line(grade):
    doubled_early = (GRAD1, "np.mean", "2 * np.mean"), (GRAD1, "return 2 *", "return")
    wrong = GRAD1, "(r * x2_N)", "(np.tan(r) * np.cos(x2_N))"
    (fault,) = grade(edited(*doubled_early, wrong))[GRAD1].faults
    assert fault.code.startswith("d2 = ") and "entry [2]" in fault.sentence


def test_nonsense_earns_no_credit_and_gets_no_edit(grade):
    mark = grade(edited((GRAD1, GRADIENT, "np.sin(w_D) * np.cos(db + d1) + d2 * d3")))[GRAD1]
    assert (mark.score, [fault.fix for fault in mark.faults]) == (2, [""])


SPELLINGS = [
    "return np.array([{k} * np.mean(r * x) for x in (1, x1_N, x2_N, x1_N * x2_N)])",
    "return {k} / len(r) * np.c_[x1_N**0, x1_N, x2_N, x1_N * x2_N].T @ r",
    "return np.array([{k} * db, {k} * d1, {k} * d2, {k} * d3])",
    "g = np.zeros(4)\n    for i in range(len(r)):\n"
    "        g += {k} * r[i] * np.array([1, x1_N[i], x2_N[i], x1_N[i] * x2_N[i]])\n"
    "    return g / len(r)",
]


@pytest.mark.slow
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_one_mistake_costs_the_same_however_the_solution_is_spelt(spelling, grade):
    spelt = [edited((GRAD1, f"return {GRADIENT}", spelling.format(k=k))) for k in (2, 1, -2, 3)]
    assert [grade(files).score for files in spelt] == [100, 94, 94, 94]


@pytest.mark.slow
def test_the_share_is_a_setting():
    with Grader(dataclasses.replace(load(), near_miss_share=0.25)) as grader:
        assert grader.grade(edited((GRAD1, "return 2 *", "return"))).score == 97


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda w: -0.5 * w, "is -0.5 times the right one"),
        (lambda w: -w, "opposite sign"),
        (lambda w: w + 0.25, "too large by 0.25"),
        (lambda w: w[[0, 2, 1, 3]], "entries [1] and [2] of it are swapped"),
        (lambda w: w * [1, 1, 1, 2], "entry [3] of it is 2 times"),
        (lambda w: w.round(3), "rounded to 3 decimals"),
        (lambda w: w.astype(np.float32), "float32"),
        (lambda w: w.astype(int), "whole numbers"),
        (lambda w: np.sin(w), None),
        (lambda w: 0 * w, None),
    ],
)
def test_a_relation_of_values_is_recognised(spoil, words, seed):
    wants = np.random.default_rng(seed).normal(0, 20, (2, 4))
    relation = relate([Comparison(spoil(want), want, 1e-9, "it", rows=7) for want in wants])
    assert words in relation.sentence if words else relation is None


def test_a_factor_of_n_a_transpose_and_a_single_number():
    summed = [
        Comparison(np.array(n * w), np.array(w), 1e-9, "it", rows=n)
        for n, w in [(3, 0.7), (40, 0.2)]
    ]
    assert relate(summed).sentence.startswith("it is N times the right one, for N samples")
    assert relate(summed[:1]) is None
    matrix = np.arange(6.0).reshape(2, 3)
    assert relate([Comparison(matrix.T, matrix, 1e-9, "it", rows=2)]).sentence == "it is transposed"


@pytest.mark.parametrize("seed", range(30))
def test_expected_and_got_never_print_alike(seed):
    rng = np.random.default_rng(seed)
    want = rng.normal(size=rng.integers(1, 12, rng.integers(0, 4)))
    got = np.array(want)
    got.flat[rng.integers(got.size)] *= 1 + 10.0 ** -rng.integers(1, 15)
    assert not close(got, np.asarray(want), 0, per_entry=True)
    evidence = contrast(np.asarray(want), got)
    assert evidence["expected"] != evidence["got"]


@pytest.mark.parametrize("module", [random, statistics, textwrap], ids=range(3))
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_an_edit_of_any_function_changes_the_line_that_it_names(module):
    text = inspect.getsource(module)
    outline, lines = Outline({"f.py": Source("f.py", text.encode())}), text.split("\n")
    names = [n for n, node in outline.nodes("f.py").items() if isinstance(node, ast.FunctionDef)]
    rng, tried = random.Random(0), 0
    for name in rng.sample(names, 5):
        edits = ranked_edits(outline, Name("f.py", name), [Name("f.py", n) for n in names], outline)
        for edit in rng.sample(edits, min(40, len(edits))):
            _, new, start = edit.definition
            pairs = enumerate(zip(lines[start - 1 :], new.split("\n")), start)
            changed = [number for number, (before, after) in pairs if before != after]
            if changed and edit.keeps_lines and "\n" not in edit.code.of(edit.about):
                assert edit.line in changed
                tried += 1
    assert tried > 50


def test_every_edit_of_ordinary_homework_compiles_and_quotes_what_it_replaces():
    for file, text in PLAIN.items():
        outline = Outline({file: Source(file, text.encode())})
        names = [Name(file, name) for name in FUNCTIONS if FUNCTIONS[name] == file]
        for name in names:
            for edit in ranked_edits(outline, name, names, outline)[::7]:
                compile(edit.definition.text, file, "exec")
                if quoted := re.match(r"`([^`]*)` should be", edit.fix):
                    assert quoted[1].strip(". ") in " ".join(outline.text(name).split())
