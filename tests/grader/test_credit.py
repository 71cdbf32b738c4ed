"""Credit follows what a function returns, and not how it is written."""

import random

import pytest

from hwgrader.feedback import feedback
from tests.grader.corpus import (
    BCE,
    FIT1,
    FITS,
    GEN1,
    GEN2,
    GENS,
    GRAD1,
    GRADS,
    INNER,
    LOGISTIC_FORMULA,
    MSE,
    PREDICTORS,
    RNG,
    SIGMOID,
    STEP,
    X2,
    edited,
    first,
)
from tests.sampling import sampled


@pytest.mark.parametrize("power", sampled([3, 4, 7]))
def test_two_spellings_of_one_mistake_get_one_mark(power, grade):
    subscripts, operands = ",".join("i" * power), ", ".join("r" * power)
    spellings = [
        f"np.mean(r**{power})",
        f"np.einsum('{subscripts}->', {operands}) / len(r)",
        f"sum(e ** {power} for e in r) / r.size",
    ]
    scores = {grade(edited((MSE, "np.mean(r**2)", each)))[MSE].score for each in spellings}
    assert len(scores) == 1 and 0 < scores.pop() <= 3.5


JUNK = [
    {
        GENS: "-n",
        PREDICTORS: "-w_D",
        GRADS: "-w_D",
        FITS: "-y_N",
        SIGMOID: "-z_N",
        (MSE, BCE): "-y_N",
    },
    {
        GENS: "np.random.rand(n), np.random.rand(n), np.random.randint(2, size=n)",
        PREDICTORS: "x1_N * x2_N",
        GRADS: "w_D * 2",
        FITS: "np.ones(4) * lr, np.ones(num_epochs)",
        SIGMOID: "np.sin(z_N)",
        (MSE, BCE): "np.sum(y_N) + 0.5",
    },
]


@pytest.mark.slow
@pytest.mark.parametrize("junk", JUNK)
def test_one_line_of_junk_in_every_function_earns_next_to_nothing(junk, grade):
    # The given checks stay, so the tests of those pass.
    edits = [(names, "    return ", f"    return {value}  # ") for names, value in junk.items()]
    edits.append((FITS, "w = np.zeros(4)", f"return {junk[FITS]}"))
    result = grade(edited(*edits))
    assert result.score <= 5
    assert not any(fault.fix for mark in result.functions for fault in mark.faults)
    assert grade(edited(*(first(names, f"return {v}") for names, v in junk.items()))).score <= 5


@pytest.mark.slow
def test_a_nearly_right_number_scores_more_than_a_wrong_sign(grade):
    near, far = (
        grade(edited((SIGMOID, "np.exp(-z_N)", e))) for e in ("2.71828**-z_N", "np.exp(z_N)")
    )
    assert (near[SIGMOID].score, far[SIGMOID].score) == (3, 2.5)


def test_a_condition_on_a_whole_array_scores_no_less_than_no_condition(grade):
    near, far = (
        grade(edited((GEN2, "(s >= threshold).astype(int)", new)))[GEN2]
        for new in ("1 if s >= threshold else 0", "s")
    )
    assert (near.score, far.score) == (7, 5)
    (fault,) = near.faults
    assert "whole array" in fault.sentence and "np.where(s >= threshold, 1, 0)" in fault.fix


@pytest.mark.parametrize("seed", sampled(range(5)))
def test_a_smaller_error_never_scores_less(seed, grade):
    rng = random.Random(seed)
    errors = sorted(10 ** rng.uniform(low, low + 1) for low in (-6, -3, 0))
    spoilt = (f"({LOGISTIC_FORMULA}) * (1 + {error} * np.cos(z_N))" for error in errors)
    scores = [grade(edited((SIGMOID, LOGISTIC_FORMULA, new)))[SIGMOID].score for new in spoilt]
    assert scores == sorted(scores, reverse=True) and scores[0] > scores[-1]


@pytest.mark.slow
def test_a_wrong_sign_and_a_sum_are_two_mistakes_and_cost_more_than_one(grade):
    sign, total = (GRAD1, "return 2", "return -2"), (GRAD1, "np.mean", "np.sum")
    both = grade(edited(sign, total))[GRAD1]
    (fault,) = both.faults
    assert all(words in fault.sentence for words in ("two mistakes", "sign", "sum"))
    assert both.score < min(grade(edited(edit))[GRAD1].score for edit in (sign, total))


def test_an_early_stop_is_not_mended_by_a_smaller_threshold(grade):
    stop = f"{STEP}{INNER}if _ and abs(losses[-2] - losses[-1]) < 1e-6: break"
    text = feedback(grade(edited((FIT1, STEP, stop))))
    assert "do not stop early" in text and "1e-12" not in text


def test_two_generators_with_one_seed_give_equal_features(grade):
    fault = grade(edited((GEN1, X2, f"rng = {RNG}\n    {X2}")))[GEN1].faults[0]
    assert "x1 equals x2" in fault.sentence
    assert (fault.code, fault.fix) == (f"rng = {RNG}", "remove this line")


def test_a_test_that_calls_two_functions_charges_the_wrong_one(marks):
    solution = "def centre(x): return x - x.mean()\ndef scale(x): return x / 2"
    tests = """
        from work import centre, scale
        X = np.array([1.0, 2.0, 6.0])
        def test_centre(): assert centre(X).shape == (3,)
        def test_scale():
            assert list(centre(X)) == [-2, -1, 3]
            assert list(scale(X)) == [0.5, 1, 3]
    """
    ((score, told),) = marks(solution, tests, solution.replace("x - x.mean()", "np.cos(x)"))
    assert score == 1.5 and "in a test of scale" in told


def test_one_input_beside_different_callbacks_does_not_make_a_constant(marks):
    solution = "def both(x, report): return x.sum(), x.max()"
    tests = """
        from work import both
        X = np.array([1.0, 2.0, 6.0])
        def test_sum(): assert [both(X, lambda: 0)[0] for _ in range(2)] == [9, 9]
        def test_largest(): assert both(X, lambda: 0)[1] == 6
    """
    wrong = "def both(x, report): return x[0] + 8, np.cos(x).prod()"
    ((score, _),) = marks(solution, tests, wrong)
    assert score >= 1
