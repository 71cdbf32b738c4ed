"""Every wrong solution is caught and charged once; every correct one gets 100."""

import contextlib
import doctest
import importlib
import io
import random

import numpy as np
import pytest

from hwgrader.assignment.folder import load
from hwgrader.grader import Grader
from tests.grader import corpus
from tests.grader.corpus import CORRECT, FILES, FUNCTIONS, LOST, WRONG, edited, first
from tests.sampling import sampled


@pytest.mark.parametrize("index", sampled(range(len(WRONG)), 25))
def test_a_mistake_is_named_and_charged_to_its_function_alone(index, grade, told):
    function, old, new, words = WRONG[index]
    result = grade(edited((function, old, new)))
    assert list(told(result)) == [function]
    assert words in told(result)[function]
    assert sum(test.points for test in result[function].outcomes if test.fault) == LOST[index]
    assert 0 < sum(fault.cost for fault in result[function].faults) == 100 - result.score


@pytest.mark.parametrize("style", sampled(CORRECT, 9))
def test_a_correct_solution_gets_100(style, grade, told):
    result = grade(edited(*CORRECT[style]))
    assert (told(result), result.score, result.perfect) == ({}, 100, True)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("style", CORRECT)
@pytest.mark.parametrize("file", FILES)
def test_a_correct_solution_passes_the_public_doctests(style, file):
    names = {"np": np, "io": io, "contextlib": contextlib}
    exec(edited(*CORRECT[style])[file], names)
    text = importlib.import_module(file.replace("hw2", "test").removesuffix(".py")).__doc__
    examples = doctest.DocTestParser().get_doctest(text, names, file, None, 0)
    assert doctest.DocTestRunner(verbose=False).run(examples).failed == 0


def test_the_points_are_those_of_the_published_table(grade):
    points = [function.points for function in grade(edited()).functions]
    assert points == [10, 8, 7, 12, 13, 9, 5, 6, 8, 10, 12]


@pytest.mark.parametrize("salt", sampled(range(20), 10))
def test_the_statistical_margins_hold_for_other_random_streams(salt, grade):
    stream = f"np.random.default_rng([seed, {salt}])"
    assert grade(edited((corpus.GENS, corpus.RNG, stream))).score == 100


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_mistakes_in_several_functions_cost_the_sum_of_their_costs(seed, grade, told):
    rng = random.Random(seed)
    picks = [
        rng.choice([case[:3] for case in WRONG if case[0] == name and "def " not in case[1]])
        for name in rng.sample([*FUNCTIONS], 5)
    ]
    alone = sum(100 - grade(edited(pick)).score for pick in picks)
    together = grade(edited(*picks))
    assert 100 - together.score == alone or "cancels" in str(told(together)), picks


@pytest.mark.slow
def test_a_mark_does_not_depend_on_who_was_graded_before(grade):
    answers = [edited(*edits) for edits in ([], [WRONG[80][:3]], [WRONG[150][:3]], [])]
    with Grader(load()) as fresh:
        backwards = [fresh.grade(answer) for answer in reversed(answers)]
    assert [grade(answer) for answer in answers] == backwards[::-1]


def test_two_mistakes_that_cancel_cost_once_and_are_both_named(grade, told):
    result = grade(edited((corpus.GRAD1, "return 2", "return -2"), (corpus.FIT1, "w - ", "w + ")))
    assert (result[corpus.GRAD1].score, result[corpus.FIT1].score) == (6, 13)
    assert "opposite sign" in told(result)[corpus.GRAD1]
    assert f"cancels the mistake in {corpus.GRAD1}" in told(result)[corpus.FIT1]
    assert "`w + lr * grad` should be `w - lr * grad`" in told(result)[corpus.FIT1]


@pytest.mark.slow
@pytest.mark.parametrize("call", ["(y_N, out, 1e-9)", "(y_N, out, tiny=1e-9)", "(p=out, y_N=y_N)"])
def test_a_stand_in_takes_the_calls_that_the_students_own_function_would(call, grade, told):
    own = (corpus.BCE, "(y_N, p_N):\n", "(y_N, p, tiny=0):\n    p_N = p\n")
    edits = [own, (corpus.BCE, "-np.mean", "np.mean"), (corpus.FIT2, "(y_N, out)", call)]
    assert list(told(grade(edited(*edits)))) == [corpus.BCE]


def test_a_stand_in_reaches_a_function_under_another_name(grade, told):
    alias = (corpus.PROBA, "def ", "squash = sigmoid\ndef ")
    edits = [(corpus.SIGMOID, "-z_N", "z_N"), (corpus.PROBA, "sigmoid(", "squash("), alias]
    assert list(told(grade(edited(*edits)))) == [corpus.SIGMOID]


def test_a_function_that_calls_a_later_broken_one_gets_a_stand_in(grade, told):
    broken = (corpus.PREDICT, "b + w1", "w1")
    result = grade(edited(*CORRECT["generator calls the predictor"], broken))
    assert list(told(result)) == [corpus.PREDICT]


def test_no_stand_in_does_a_functions_own_work(grade):
    through_its_caller = "return predict_proba_logistic_regression(z_N, 0 * z_N, np.eye(4)[1])"
    edits = [first(corpus.SIGMOID, through_its_caller), first(corpus.PROBA, "return None")]
    assert grade(edited(*edits))[corpus.SIGMOID].score == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "stub",
    [
        "raise NotImplementedError",
        "return",
        "return 0.5",
        "return np.random.rand()",
        "return np.zeros(4)",
        "return np.zeros(4), np.zeros(2)",
        "return np.ones(3), np.ones(3), np.ones(3, int)",
        "return next(iter(locals().values()))",
        "return 0 * next(iter(locals().values()))",
    ],
)
def test_stubs_and_constants_earn_nothing(stub, grade):
    result = grade(edited(first(FUNCTIONS, stub)))
    assert (result.score, result.points) == (0, 100)


def test_a_stub_of_the_right_shape_earns_nothing(grade):
    edits = [
        first(corpus.GENS, "return np.zeros(int(n)), np.zeros(int(n)), np.zeros(int(n), int)"),
        first(corpus.PREDICTORS, "return np.zeros(len(x1_N))"),
        first(corpus.FITS, "return np.zeros(4), np.zeros(int(num_epochs))"),
        first(corpus.SIGMOID, "return np.full(np.shape(z_N), 0.5)"),
    ]
    assert grade(edited(*edits)).score == 7 + 12 + 8 + 10


ODD = [
    *("'text'", "{1: 2}", "{(1, 2): 3}", "10**400", "1j", "object()", "[[1], [1, 2]]", "[]"),
    *("np.zeros((0, 3))", "np.array(['a'])", "np.full(3, np.nan)", "True", "(x for x in [])"),
    *("[None] * 3", "[[], []]", "np.zeros((2, 2, 2))", "[np.ones(3), 'a']", "np.ones(10**6)"),
    *(
        "np.array([None, print])",
        "{1, 2}",
        "b'x'",
        "np.random.default_rng(0)",
        "10**5000",
        "range(3)",
    ),
    "[np.random.rand(int(locals().get('n', 4))) * 1e308] * 3",
    "[np.random.rand(4), 10**400]",
    "(lambda v: v.append(v) or v)([])",
]


@pytest.mark.slow
@pytest.mark.parametrize("value", ODD)
def test_no_result_however_odd_is_a_fault_of_the_grader(value, grade):
    assert grade(edited(first(FUNCTIONS, f"return {value}"))).score <= 2
    varying = f"return [hash(str(locals())) % 97 / 3, {value}][hash(str(locals())) % 4 > 0]"
    assert grade(edited(first(FUNCTIONS, varying))).score <= 20
