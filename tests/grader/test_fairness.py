"""Every wrong solution is caught and charged once; every correct one gets 100."""

import contextlib
import doctest
import importlib
import io
import random

import numpy as np
import pytest

from hwgrader.handout import FILES, FUNCTIONS
from tests.grader import corpus
from tests.grader.corpus import CORRECT, WRONG, edited, first


@pytest.fixture(scope="module")
def wrong_results(grade_all):
    return grade_all([edited(case[:3]) for case in WRONG])


@pytest.fixture(scope="module")
def correct_results(grade_all):
    return dict(zip(CORRECT, grade_all([edited(*edits) for edits in CORRECT.values()])))


@pytest.mark.parametrize("index", range(len(WRONG)), ids=[f"{c[0]}: {c[2]}" for c in WRONG])
def test_a_mistake_is_named_and_charged_to_its_function_alone(index, wrong_results, charged):
    function, _, _, words = WRONG[index]
    feedback = charged(wrong_results[index])
    assert list(feedback) == [function]
    assert words in feedback[function]


@pytest.mark.parametrize("style", CORRECT)
def test_a_correct_solution_gets_100(style, correct_results, charged):
    assert charged(correct_results[style]) == {}
    assert correct_results[style].score() == 100


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("style", CORRECT)
@pytest.mark.parametrize("file", FILES)
def test_a_correct_solution_passes_the_public_doctests(style, file):
    names = {"np": np, "io": io, "contextlib": contextlib}
    exec(edited(*CORRECT[style])[file], names)
    text = importlib.import_module(file.replace("hw2", "test").removesuffix(".py")).__doc__
    examples = doctest.DocTestParser().get_doctest(text, names, file, None, 0)
    assert doctest.DocTestRunner(verbose=False).run(examples).failed == 0


def test_each_problem_is_worth_50(correct_results):
    points = correct_results["plain"].points
    for file in FILES:
        assert sum(points(name) for name, f in FUNCTIONS.items() if f.file == file) == 50


def test_the_statistical_margins_hold_for_other_random_streams(grade_all):
    streams = [f"np.random.default_rng([seed, {salt}])" for salt in range(20)]
    results = grade_all([edited((corpus.GENS, corpus.RNG, stream)) for stream in streams])
    assert [result.score() for result in results] == [100] * 20


def test_mistakes_in_several_functions_cost_the_sum_of_their_costs(grade_all, wrong_results):
    rng = random.Random(0)
    by_function = {
        name: [i for i, c in enumerate(WRONG) if c[0] == name and "def " not in c[1]]
        for name in FUNCTIONS
    }
    picks = [[rng.choice(by_function[f]) for f in rng.sample([*FUNCTIONS], 5)] for _ in range(20)]
    results = grade_all([edited(*(WRONG[i][:3] for i in pick)) for pick in picks])
    for pick, result in zip(picks, results):
        assert 100 - result.score() == sum(100 - wrong_results[i].score() for i in pick), pick


def test_a_caller_that_makes_up_for_its_callee_keeps_its_points(grade_all, charged):
    uphill = (corpus.GRAD1, "return 2", "return -2")
    (result,) = grade_all([edited(uphill, (corpus.FIT1, "w - lr", "w + lr"))])
    assert list(charged(result)) == [corpus.GRAD1]


@pytest.mark.parametrize("call", ["(y_N, out, 1e-9)", "(y_N, out, tiny=1e-9)", "(p=out, y_N=y_N)"])
def test_a_stand_in_takes_the_calls_that_the_students_own_function_would(call, grade_all, charged):
    own = (corpus.BCE, "(y_N, p_N):\n", "(y_N, p, tiny=0):\n    p_N = p\n")
    edits = [own, (corpus.BCE, "-np.mean", "np.mean"), (corpus.FIT2, "(y_N, out)", call)]
    assert list(charged(grade_all([edited(*edits)])[0])) == [corpus.BCE]


def test_a_hard_coded_seed_or_constant_labels_cost_their_own_tests_alone(grade_all):
    seed = (corpus.GENS, corpus.RNG, "np.random.default_rng(42)")
    squashed = (corpus.GEN2, "(s >=", "(sigmoid(s) >=")
    for result, titles in zip(grade_all([edited(seed), edited(squashed)]), ["The seed", "Labels"]):
        failed = [o.title for o in result.outcomes if o.mistake and "Noise" not in o.title]
        assert failed and all(title.startswith(titles) for title in failed)


def test_a_stand_in_reaches_a_function_under_another_name(grade_all, charged):
    alias = (corpus.PROBA, "def ", "squash = sigmoid\ndef ")
    edits = [(corpus.SIGMOID, "-z_N", "z_N"), (corpus.PROBA, "sigmoid(", "squash("), alias]
    assert list(charged(grade_all([edited(*edits)])[0])) == [corpus.SIGMOID]


@pytest.mark.parametrize(
    "stub",
    [
        "raise NotImplementedError",
        "return",
        "return 0.5",
        "return np.zeros(4)",
        "return np.zeros(4), np.zeros(2)",
        "return np.ones(3), np.ones(3), np.ones(3, int)",
        "return next(iter(locals().values()))",
    ],
)
def test_stubs_and_constants_earn_nothing(stub, grade_all):
    (result,) = grade_all([edited(first(FUNCTIONS, stub))])
    assert (result.score(), result.points()) == (0, 100)


def test_no_result_however_odd_is_a_fault_of_the_grader(grade_all):
    odd = [
        *("'text'", "{1: 2}", "{(1, 2): 3}", "10**400", "1j", "object()", "[[1], [1, 2]]", "[]"),
        *("np.zeros((0, 3))", "np.array(['a'])", "np.full(3, np.nan)", "True", "(x for x in [])"),
        *("[None] * 3", "[[], []]", "np.zeros((2, 2, 2))", "[np.ones(3), 'a']", "np.ones(10**6)"),
        "{'array': 'f', 'shape': [5]}",
        "[np.random.rand(int(locals().get('n', 4))) * 1e308] * 3",
        "[np.random.rand(4), 10**400]",
        "(lambda v: v.append(v) or v)([])",
    ]
    # The random part gets each past the test for stubs.
    bodies = [f"return {value}" for value in odd]
    bodies += [f"return [np.random.rand(), {value}][np.random.rand() < 0.7]" for value in odd]
    seed = (corpus.GENS, "def ", "np.random.seed(0)\ndef ")
    for result in grade_all([edited(first(FUNCTIONS, body), seed) for body in bodies]):
        assert result.score() <= 20
