"""One submission: the `check` command, plain pytest, and the choice of files."""

import json
import shutil
import subprocess
import sys

import pytest

from hwgrader.errors import InputError
from hwgrader.handout import FUNCTIONS, LINEAR, LOGISTIC
from hwgrader.intake.submission import find_submission
from hwgrader.runner import SUITE, grade, grade_each
from tests.grader.archives import zipped
from tests.grader.corpus import GRAD1, MSE, PREDICT, edited, first

ROOT = SUITE.parents[1]
NO_INTERACTION = (PREDICT, " + w3 * x1_N * x2_N", "")


def test_our_own_files_are_ready_to_upload(hwgrader):
    done = hwgrader("check")
    assert done.returncode == 0
    assert "100 / 100" in done.stdout and "Ready to upload" in done.stdout


def test_feedback_and_json_for_a_wrong_submission(hwgrader, folder_of, tmp_path):
    folder = folder_of(edited((GRAD1, "return 2", "return -2")))
    done = hwgrader("check", folder, "--json", tmp_path / "new" / "results.json")
    assert done.returncode == 1
    assert done.stdout.count("the gradient has the opposite sign") == 1
    assert "x1_N=[1, 2, 3]" in done.stdout and "Not ready" in done.stdout
    report = json.loads((tmp_path / "new" / "results.json").read_text())
    assert report["score"] == sum(test["score"] for test in report["tests"]) == 90
    assert sum(test["max_score"] for test in report["tests"]) == 100
    assert {test["name"].split(":")[0] for test in report["tests"]} == set(FUNCTIONS)
    assert {test["visibility"] for test in report["tests"]} == {"after_published"}


def test_a_missing_file_is_named_and_a_renamed_one_is_graded(hwgrader, folder_of):
    folder = folder_of({"hw2_linear_regression (1).py": edited()[LINEAR]})
    done = hwgrader("check", *folder.iterdir(), folder / LOGISTIC)
    assert done.returncode == 1 and "50 / 100" in done.stdout
    assert f"{LOGISTIC} is missing" in done.stdout
    assert f"hw2_linear_regression (1).py was graded as {LINEAR}" in done.stdout


def test_a_wrong_call_exits_with_2(hwgrader, tmp_path):
    done = hwgrader("check", "nowhere", "--json", tmp_path / "results.json")
    assert (done.returncode, done.stderr) == (2, "hwgrader: nowhere is not a file or a folder\n")
    assert "score" not in json.loads((tmp_path / "results.json").read_text())
    assert hwgrader("check", "--json", tmp_path / LINEAR).returncode == 2
    assert hwgrader().returncode == 2


def test_nothing_in_the_students_folder_runs_in_the_grader(hwgrader, folder_of, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k sigmoid")
    traps = dict.fromkeys(["numpy.py", "argparse.py", "conftest.py"], b"raise SystemExit(7)")
    folder = folder_of(edited() | traps | {"pytest.ini": b"[pytest]\naddopts = -p numpy"})
    done = hwgrader("check", cwd=folder)
    assert done.returncode == 0 and "100 / 100" in done.stdout
    assert len(list(folder.iterdir())) == 6


def test_a_students_text_cannot_drive_the_terminal(hwgrader, folder_of):
    done = hwgrader("check", folder_of(edited(first(MSE, r"raise Exception('\x1b[2J\ud800')"))))
    assert r"\x1b[2J\ud800" in done.stdout


@pytest.mark.parametrize(
    ("selection", "outcome"), [(PREDICT, "1 failed, 4 passed"), (GRAD1, "\n4 passed")]
)
def test_plain_pytest_grades_one_function_of_another_folder(selection, outcome, folder_of):
    option = f"--submission={folder_of(edited(NO_INTERACTION))}"
    command = [sys.executable, "-m", "pytest", "-q", "hwgrader/suite", option, "-k", selection]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert outcome in output
    assert ("the interaction term w3*x1*x2 is missing" in output) == (selection == PREDICT)


@pytest.fixture
def grade_with(tmp_path):
    """Grade the plain solution with a suite that holds one more test."""

    def run(test):
        suite = shutil.copytree(SUITE, tmp_path / "suite", ignore=shutil.ignore_patterns("__*"))
        header = "import numpy as np, pytest\nfrom hwgrader.suite.marks import grades\n"
        (suite / f"test_{tmp_path.name}.py").write_text(header + test)
        results = []
        grade_each([edited()], results.append, suite)
        return results[0]

    return run


def test_an_instructor_can_add_an_ordinary_test(grade_with):
    result = grade_with(f"""
@pytest.fixture
def zeros():
    return np.zeros(2)

@grades({MSE!r}, 1.5)
@pytest.mark.parametrize("want", [1, 2])
def test_more(submitted, zeros, want):
    assert submitted(zeros, zeros + 1) == pytest.approx(want), "not as hoped"
""")
    assert (result.score(), result.points()) == (101.5, 103)
    assert list(result.mistakes(MSE)) == ["not as hoped"]


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        (f"@grades({MSE!r}, 1)\ndef test_x(submitted): 1 / 0", "ZeroDivisionError"),
        (f"@grades({MSE!r}, 1)\ndef test_x(submitted, typo): pass", "FixtureLookupError"),
        ("@grades('typo', 1)\ndef test_x(submitted): pass", "not one of the HW2 functions"),
        ("def test_x(submitted): pass", "no grades() mark"),
    ],
)
def test_a_broken_test_is_the_graders_fault_and_gives_no_mark(test, cause, grade_with):
    result = grade_with(test)
    assert cause in result.grader_fault and not result.perfect and not result.outcomes


def test_a_worker_that_cannot_start_is_the_graders_fault(monkeypatch):
    monkeypatch.setattr("hwgrader.sandbox.client._BOOT", "raise SystemExit('no NumPy')")
    assert "the worker did not start: no NumPy" in grade(edited()).grader_fault


@pytest.mark.parametrize(
    "name",
    [
        "hw2_linear_regression-3.py",
        "HW2_Linear_Regression.PY",
        "hw2_linear_regression.py.txt",
        "hw2_linear_regression-0f8fad5b-d9cb-469f-a165-70867728950e.py",
        f"work/hw2/{LINEAR}",
    ],
)
def test_variants_of_a_name_are_found_and_litter_is_not(name, folder_of):
    litter = [f"._{LINEAR}", f"__MACOSX/{LINEAR}", f".ipynb_checkpoints/{LINEAR}"]
    folder = folder_of(
        {name: b"work", "test_linear_regression.py": b""} | dict.fromkeys(litter, b"")
    )
    found = find_submission([folder])
    assert (found.sources, found.doubtful) == ({LINEAR: b"work"}, False)


def test_a_file_of_any_name_is_known_by_its_functions(folder_of):
    found = find_submission([folder_of({"p2.py": edited()[LOGISTIC], "notes.py": b"x = 1"})])
    assert list(found.sources) == [LOGISTIC] and found.renamed


def test_swapped_files_are_known_by_their_functions(folder_of):
    files = edited()
    swapped = {LINEAR: files[LOGISTIC], LOGISTIC: files[LINEAR]}
    assert find_submission([folder_of(swapped)]).sources == files


def test_what_came_in_place_of_a_missing_file_is_named(folder_of):
    assert find_submission([folder_of({"hw2.ipynb": b""})]).notes == ["also received: hw2.ipynb"]


def test_of_two_differing_copies_the_exact_name_wins_and_a_person_is_told(folder_of):
    found = find_submission([folder_of({LINEAR: b"a", "hw2_linear_regression (1).py": b"b"})])
    assert (found.sources, found.doubtful) == ({LINEAR: b"a"}, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"not a zip", "corrupt"),
        (lambda: zipped({f"../{LINEAR}": b""}), "points outside"),
        (lambda: zipped({LINEAR: bytes(2**20 + 1)}), "larger than 1 MB"),
        (lambda: zipped({f"{i}.py": bytes(2**20) for i in range(201)}), "200 MB"),
        (lambda: zipped(dict.fromkeys(map(str, range(52_000)), b"")), "too many files"),
        (lambda: zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": b""})})}), "nested more"),
    ],
)
def test_a_bad_zip_is_noted_and_the_rest_is_graded(content, cause, folder_of):
    found = find_submission([folder_of({"z.zip": content(), LOGISTIC: b"work"})])
    assert found.sources == {LOGISTIC: b"work"}
    assert found.doubtful and cause in " ".join(found.notes)


def test_a_link_to_the_solution_is_not_followed(folder_of):
    folder = folder_of({LOGISTIC: b""})
    (folder / LINEAR).symlink_to(ROOT / LINEAR)
    found = find_submission([folder])
    assert LINEAR not in found.sources and "link" in found.notes[0]


def test_too_many_entries_are_refused(folder_of, monkeypatch):
    monkeypatch.setattr("hwgrader.intake.entries.MAX_ENTRIES", 2)
    with pytest.raises(InputError, match="more than 2 entries"):
        find_submission([folder_of(dict.fromkeys("abc", b""))])
