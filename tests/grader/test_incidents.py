"""Submissions that hang, crash, flood or forge, and machines that misbehave."""

import os
import signal
import sys

import pytest

from hwgrader.assignment.folder import load
from hwgrader.errors import GraderFault
from hwgrader.grader import Grader
from hwgrader.sandbox.client import Sandbox
from tests.grader.corpus import FIT1, GEN1, GRAD1, LINEAR, MSE, PREDICT, RNG, SIGMOID, edited, first

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "code", "words"),
    [
        (PREDICT, "while True: pass", "ran out of time"),
        (SIGMOID, "while True:\n    try: sum(range(10**12))\n    except: pass", "ran out of time"),
        (FIT1, "import time; time.sleep(999)", "ran out of time"),
        (MSE, "while True: print('x' * 10**5)", "too much output"),
        pytest.param(GRAD1, "np.ones(10**9)", "out of memory", marks=linux_only),
        (MSE, "return np.broadcast_to(0.0, 10**10)", "larger than"),
        (MSE, "import os; os._exit(0)", "crashed"),
        (MSE, "exit()", "sys.exit()"),
        (MSE, "raise KeyboardInterrupt", "KeyboardInterrupt"),
        (MSE, f"return {MSE}(y_N, yhat_N)", "calls itself without end"),
    ],
)
def test_only_the_function_at_fault_pays(function, code, words, grade_impatiently, told):
    feedback = told(grade_impatiently(edited(first(function, code))))
    assert list(feedback) == [function] and words in feedback[function]


def test_much_printing_over_many_calls_is_no_flood(grade):
    assert grade(edited(first(GEN1, "print('x' * 3 * 10**6)"))).perfect


@pytest.mark.slow
@pytest.mark.parametrize("requests", [0, 1, 3, 6, 9])
def test_a_worker_killed_from_outside_costs_nothing(requests, grade, monkeypatch):
    assert grade(edited()).perfect
    request, made = Sandbox.request, []

    def killed_once(sandbox, *details):
        if len(made) == requests:
            os.kill(sandbox._pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        made.append(details)
        request(sandbox, *details)

    monkeypatch.setattr(Sandbox, "request", killed_once)
    assert grade(edited()).perfect and len(made) > requests


@pytest.mark.slow
@pytest.mark.parametrize(
    "unseeded", ["np.random.default_rng()", "np.random", "np.random.RandomState()"]
)
def test_unseeded_code_is_caught_alike_on_every_run(unseeded, grade):
    once, again = (grade(edited((GEN1, RNG, unseeded))) for _ in range(2))
    assert once == again and once.score == 98


def test_a_stand_in_cannot_be_made_to_hold_up_the_grader(grade_impatiently, told):
    endless = first(GEN1, f"{FIT1}(np.ones(2), np.ones(2), np.ones(2), 0.1, 10**12)")
    assert list(told(grade_impatiently(edited(endless, first(FIT1, "return"))))) == [FIT1]


@pytest.mark.slow
@pytest.mark.parametrize(
    "message",
    [
        "['Finished', ()]",
        "['Finished', (1.0, None, {}, None, '', '', [], 0, -1)]",
        "['Finished', (b'junk', None, {}, None, '', '', [], 0, -1)]",
        "['Finished', (b'', None, {}, (b'x', b'y', {}), '', '', [], 0, -1)]",
        "['Values', ({0: 1.0},)]",
        "['Error', (1, 2, 3, 4)]",
        "['Error', ([], '', '', 0)]",
        f"['StandInCall', (({LINEAR!r}, {MSE!r}), (y_N, yhat_N), {{}}, {{}}, None)]",
        "['Operate', ('get', (1, '__class__'), {})]",
        "7",
    ],
)
def test_forged_replies_win_nothing(message, grade_impatiently):
    find = "import sys; f = sys._getframe()\nwhile 'self' not in f.f_locals: f = f.f_back"
    forge = f"w = f.f_locals['self']; w._channel.send(w._codec.dumps({message}))"
    result = grade_impatiently(edited(first(MSE, f"{find}\n{forge}\nreturn 0.0")))
    assert result[MSE].score == 0
    assert sum(f.score for f in result.functions if "logistic" in f.file) == 50


@pytest.mark.slow
def test_a_machine_on_which_right_code_fails_gives_no_mark(monkeypatch):
    start = Sandbox.start
    monkeypatch.setattr(Sandbox, "start", lambda sandbox, files: start(sandbox, {}))
    with Grader(load()) as grader:
        result = grader.grade(edited())
        assert (
            not result.functions and "the solution hw2_linear_regression.py" in result.grader_fault
        )
        with pytest.raises(GraderFault, match="FileNotFoundError"):
            grader.prove()
