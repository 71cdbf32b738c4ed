"""A starter's check names the first thing to mend, and what it calls ready keeps its points."""

import io
import json
import random
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from hwgrader.assignment.folder import load
from hwgrader.authoring.starter import starter_files
from hwgrader.grader import Grader
from hwgrader.intake.submission import find_submission
from hwgrader.result import Reason
from tests.grader import corpus
from tests.grader.corpus import (
    BCE,
    CORRECT,
    FIT1,
    FITS,
    GEN1,
    GEN2,
    GRAD1,
    LINEAR,
    LOGISTIC,
    MSE,
    PREDICT,
    PROBA,
    SIGMOID,
    WRONG,
    edited,
    first,
)
from tests.grader.test_rewrites import add_demo, alias, rename_locals, reorder, rewritten
from tests.sampling import sampled

READY = f"Your work is ready to upload: {LINEAR} and {LOGISTIC}"
SCREEN = 24


def starter_of(assignment):
    with Grader(assignment) as grader:
        return starter_files(assignment, grader.suite.functions)


@pytest.fixture(scope="module")
def hw2():
    return starter_of(load())


@pytest.fixture
def check(folder_of):
    """Run the check in a new folder of these files, as its task does. Return what it prints."""

    def run(files):
        command = [sys.executable, "-EB", "check.pyz"]
        done = subprocess.run(command, cwd=folder_of(files), capture_output=True, text=True)
        assert not done.stderr and len(done.stdout.splitlines()) < SCREEN
        assert len(done.stdout) < 80 * SCREEN
        assert done.returncode == (0 if "ready to upload" in done.stdout else 1)
        return done.stdout.strip()

    return run


@pytest.mark.slow
def test_the_check_leads_from_the_starter_to_work_that_is_ready(hw2, check):
    assert check(hw2).startswith(f"Next: {GEN1}\n\nIt is not implemented yet.")
    assert check(hw2 | {LINEAR: edited()[LINEAR]}).startswith(f"Next: {GEN2}\n")
    wrong = check(hw2 | edited((MSE, "np.mean", "np.sum")))
    assert wrong.startswith(f"Next: {MSE}\n") and re.search(r"expected +4.6667\n +got +14.0", wrong)
    line = int(re.search(r"test_linear_regression.py, line (\d+)", wrong)[1])
    assert f">>> show({MSE}(ay_N" in hw2["test_linear_regression.py"].decode().split("\n")[line - 1]
    assert check(hw2 | edited()).endswith(READY)
    for task in ("check", "next"):
        assert f'\n{task} = "python check.pyz"' in hw2["pixi.toml"].decode()


def test_the_archive_holds_nothing_secret_and_needs_only_numpy(hw2):
    archive = zipfile.ZipFile(io.BytesIO(hw2["check.pyz"]))
    plan = json.loads(archive.read("plan.json"))
    texts = {file["path"]: file["starter"] for file in plan["files"]} | plan["given"]
    assert all(text.encode() == hw2[path] for path, text in texts.items())
    calls = [call for function in plan["functions"] for call in function["shapes"]]
    assert calls and all(re.match(r"test_\w+_regression.py, example", call) for call in calls)
    assert not plan["unusable"]
    code = b"".join(archive.read(name) for name in archive.namelist() if name.endswith(".py"))
    assert not re.search(rb"hw2_|x1_N|hwgrader\.suite|(?m:^(import|from) pytest)", code)


def appended(text):
    return lambda files: files | {LINEAR: files[LINEAR] + text.encode()}


def with_helper(files):
    return appended("import helpers")(files) | {"helpers.py": b"x = 1"}


def with_own_data(files):
    return appended("notes = open('notes.txt').read()")(files) | {"notes.txt": b"mine"}


def encoded(encoding):
    return lambda files: files | {LINEAR: f"{files[LINEAR].decode()}BY = 'Zoë'".encode(encoding)}


# Each changes how the files are handed in, and no function: (change, words of the check's answer)
SLIPS = [
    (with_helper, "each file must stand alone"),
    (appended("import pytest"), "imports pytest"),  # which this machine has
    (appended(f"from hw2_logistic_regression import {SIGMOID}"), "each file must stand alone"),
    (appended("print(weights)"), "uses the name weights"),
    (appended("name = input()"), "waits for input"),
    (appended("raise SystemExit"), "sys.exit"),
    (appended("%matplotlib inline"), "notebook's command"),
    (appended("def unused(:"), "syntax error"),
    (appended("def unused(x: Vector): pass"), "uses the name Vector"),
    (appended("import os; os.system('')"), "the grader does not allow"),
    (appended("import os; os.chdir('..')"), "the grader does not allow"),
    (with_own_data, "FileNotFoundError"),
    (encoded("utf-16"), "UTF-16"),
    (encoded("latin-1"), "UTF-8"),
]
# Each leaves the values right: (edit, words of the check's answer)
FAULTS_OF_FORM = [
    ((PREDICT, corpus.SCORE, corpus.LOOPED), "loops over the samples"),
    ((MSE, "r = yhat_N - y_N", "r = yhat_N; r -= y_N"), "changes its input y"),
    ((FIT1, "num_epochs=1000", "num_epochs=100"), "defaults differ"),
    ((PROBA, corpus.SCORE, corpus.VECTORIZED), "loops over the samples"),
    ((BCE, corpus.CLIP, "np.clip(p_N, eps, 1 - eps, out=p_N)"), "changes its input p_N"),
    (first(SIGMOID, "if np.ndim(z_N): np.clip(z_N, -500, 500, out=z_N)"), "changes its input z_N"),
    ((GRAD1, "w_D", "w"), "parameters or their defaults"),
    ((GRAD1, "2 * np.array([db, d1, d2, d3])", "2 * np.c_[[db, d1, d2, d3]]"), "wrong shape"),
    ((GRAD1, "2 * np.array([db, d1, d2, d3])", "[2 * d for d in (db, d1, d2, d3)]"), "an array"),
    ((GEN2, "astype(int)", "astype(float)"), "should hold integers"),
    ((FITS, "num_epochs = int(num_epochs)", "pass"), "num_epochs=3.5"),
    ((MSE, "def compute_mse_loss", "def compute_mse"), "not defined"),
    (first(MSE, "import pytest"), "imports pytest"),
]


def mostly_slow(cases, quick):
    slow = pytest.mark.slow
    return [pytest.param(*case, marks=() if n < quick else slow) for n, case in enumerate(cases)]


@pytest.mark.parametrize(("change", "words"), mostly_slow(SLIPS, 1))
def test_a_slip_that_costs_points_is_named(change, words, hw2, check, grade, folder_of):
    files = change(edited())
    assert words in check(hw2 | files)
    assert not grade(find_submission([folder_of(files)], load()).sources).perfect


@pytest.mark.parametrize(("edit", "words"), mostly_slow(FAULTS_OF_FORM, 1))
def test_a_fault_of_form_that_costs_points_is_named(edit, words, hw2, check, grade):
    assert words in check(hw2 | edited(edit))
    assert not grade(edited(edit)).perfect


def lost_for_form(result):
    """The slips, and the failures of the tests of signatures, given checks, types and loops."""
    lost = [slip.sentence for file in result.files if file.cost for slip in file.slips]
    for function in result.functions:
        lost += [fault.sentence for fault in function.faults if fault.reason is Reason.FORM]
        for outcome in function.outcomes:
            if outcome.fault and re.match("Signature|Types|No Python loop", outcome.title):
                lost.append(outcome.fault.sentence)
    return lost


def test_the_tests_of_form_are_recognised(grade):
    assert lost_for_form(grade(edited((MSE, "!=", ">"))))


@pytest.mark.slow
@pytest.mark.parametrize("edit", [case[:3] for case in WRONG])
def test_a_mistake_that_the_check_misses_is_not_one_of_form(edit, hw2, check, grade):
    files = edited(edit)
    assert READY not in check(hw2 | files) or not lost_for_form(grade(files))


@pytest.mark.parametrize("seed", sampled(range(60)))
def test_right_work_in_any_form_is_ready_exactly_if_it_gets_full_marks(
    seed, hw2, check, grade, folder_of
):
    rng = random.Random(seed)
    edits = rng.choice(list(CORRECT.values()))
    if rng.random() < 0.4:
        edits = [rng.choice(FAULTS_OF_FORM)[0]]
    rewrites = [r for r in (rename_locals, reorder, alias, add_demo) if rng.random() < 0.5]
    files = rewritten(edited(*edits), rewrites, rng)
    if rng.random() < 0.2:
        files = rng.choice(SLIPS)[0](files)
    result = grade(find_submission([folder_of(files)], load()).sources)
    assert (READY in check(hw2 | files)) == result.perfect


@pytest.mark.slow
@pytest.mark.parametrize("name", CORRECT)
def test_every_right_answer_is_ready(name, hw2, check):
    assert check(hw2 | edited(*CORRECT[name])).endswith(READY)


@pytest.mark.parametrize(
    "edit",
    mostly_slow(
        [
            [(GEN2, "(s >= threshold).astype(int)", "s")],
            [(GEN2, " + noise\n", "\n")],
            [(GEN1, corpus.X2, "x2_N = x1_N.copy()")],
            [(GEN2, corpus.X2, "x2_N = x1_N.copy()")],
            [(GEN1, " + noise\n", "\n")],
        ],
        3,
    ),
)
def test_plain_doctest_catches_a_wrong_generator_within_a_screen(edit, hw2, folder_of):
    tests = f"test_{corpus.FUNCTIONS[edit[0]].removeprefix('hw2_')}"
    command = [sys.executable, "-EB", "-m", "doctest", tests]
    done = subprocess.run(command, cwd=folder_of(hw2 | edited(edit)), capture_output=True)
    assert done.returncode == 1 and max(map(len, done.stdout.split(b"*" * 70))) < 600


@pytest.mark.slow
def test_what_the_sandbox_allows_is_ready(hw2, check, grade):
    code = "import tempfile, numpy.testing; tempfile.mkdtemp(); np.savetxt('log.txt', [1.0])"
    files = appended(code)(edited())
    assert check(hw2 | files).endswith(READY) and grade(files).perfect


def test_a_flood_of_output_is_cut_to_a_screen(hw2, check):
    assert "more lines" in check(hw2 | edited(first(MSE, "print(('x' * 500 + '\\n') * 500)")))


@pytest.mark.slow
def test_a_missing_file_is_named_and_edited_examples_do_not_count(hw2, check):
    assert check({"check.pyz": hw2["check.pyz"]}).startswith(f"Next: {LINEAR}\n\nIt is missing")
    files = hw2 | edited((MSE, "np.mean", "np.sum")) | {"test_linear_regression.py": b""}
    assert check(files).startswith(f"Next: {MSE}")


@pytest.mark.slow
def test_gradescope_shows_the_same_at_once(hw2, check, hwgrader, folder_of, tmp_path):
    files = edited(FAULTS_OF_FORM[0][0])
    hwgrader("check", folder_of(files), "--json", tmp_path / "results.json")
    report = json.loads((tmp_path / "results.json").read_text())
    assert report["score"] == 99 and report["output"].endswith(check(hw2 | files))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "ending"),
    [(LINEAR, READY), ("mine.py", f"Name the work {LINEAR} and {LOGISTIC}.")],
)
def test_gradescope_calls_work_ready_only_under_its_names(name, ending, hwgrader, folder_of):
    folder = folder_of({name: edited()[LINEAR], LOGISTIC: edited()[LOGISTIC]})
    hwgrader("check", folder, "--json", folder / "results.json")
    assert json.loads((folder / "results.json").read_text())["output"].endswith(ending)


SOLUTION = '''
def double(x):
    """
    >>> double(np.array([1.0, 2.0])).tolist()
    [2.0, 4.0]
    """
    # BEGIN SOLUTION
    return 2 * x
    # END SOLUTION
def halve(x):
    """
    >>> halve(3)
    1
    """
    # BEGIN SOLUTION
    return x / 2
    # END SOLUTION
'''
TESTS = """
from work import double, halve
def test_double():
    assert double(np.ones(2)).tolist() == [2, 2]
def test_halve():
    assert halve(1) == 0.5
"""
IN_PLACE = b"def double(x):\n    x *= 2\n    return x\ndef halve(x):\n    return x / 2\n"


@pytest.mark.slow
def test_docstrings_are_examples_and_what_none_tries_is_said(assignment_of, check):
    starter = starter_of(assignment_of(SOLUTION, TESTS, 'checks = ["inputs"]'))
    changed = check(starter | {"work.py": IN_PLACE})
    assert "changes its input x" in changed and "the docstring of double" in changed
    half_done = starter["work.py"].replace(b"raise ", b"return 2 * x #", 1)
    assert check(starter | {"work.py": half_done}).startswith("Next: halve\n\nIt is not impl")
    done = check(starter | {"work.py": IN_PLACE.replace(b"x *= 2", b"x = 2 * x")})
    assert "No example tries this rule on halve" in done and "halve in work.py were left" in done
    assert done.endswith("ready to upload: work.py")


@pytest.mark.slow
def test_a_rule_that_costs_nothing_stops_nobody(assignment_of, check):
    starter = starter_of(assignment_of(SOLUTION, TESTS))
    answer = {"work.py": b"from mine import *", "mine.py": IN_PLACE}
    assert check(starter | answer).endswith("ready to upload: work.py and mine.py")


@pytest.mark.slow
def test_files_under_src_are_found_with_their_own_modules(folder_of, check):
    folder = folder_of(
        {
            "assignment.toml": b'title = "T"\nfiles = ["src/work.py"]',
            "src/work.py": f"import numpy as np{SOLUTION}".encode(),
            "test_work.py": f"import numpy as np{TESTS}".encode(),
        }
    )
    answer = {"src/work.py": b"from mine import *", "src/mine.py": IN_PLACE}
    assert check(starter_of(load(folder)) | answer).endswith("src/work.py and src/mine.py")


@pytest.mark.slow
def test_a_loop_that_never_ends_is_stopped(assignment_of, check):
    limits = "limits = { call_seconds = 0.25, import_seconds = 0.5 }"
    starter = starter_of(assignment_of(SOLUTION, TESTS, limits))
    answer = IN_PLACE.replace(b"x *= 2", b"while True: x = x + 0")
    assert re.search(r"never ends(?s:.*)line 2 ", check(starter | {"work.py": answer}))


@pytest.mark.slow
def test_the_methods_of_a_class_are_checked(check):
    pytest.importorskip("scipy")
    assignment = load(Path(__file__).parent / "assignments" / "ridge")
    starter = starter_of(assignment)
    assert "not implemented" in check(starter)
    assert "ready to upload" in check(starter | assignment.solution_sources)
