"""One submission: the `check` command, plain pytest, and the Gradescope bundle."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from hwgrader.authoring.gradescope import results_json
from tests.grader.corpus import FUNCTIONS, GRAD1, LINEAR, LOGISTIC, MSE, PREDICT, edited, first

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "total"), [("hw2", "100 / 100"), ("hw1", "2.5 / 2.5")])
def test_our_own_files_are_ready_to_upload(name, total, hwgrader):
    done = hwgrader("check", "--assignment", name)
    assert done.returncode == 0
    assert total in done.stdout and "Ready to upload" in done.stdout and "graded" not in done.stdout


@pytest.mark.slow
def test_feedback_and_json_for_a_wrong_submission(hwgrader, folder_of, tmp_path):
    files = edited((GRAD1, "return 2", "return -2"))
    folder = folder_of(files | {LOGISTIC: b"import pandas\n" + files[LOGISTIC]})
    done = hwgrader("check", folder, "--json", tmp_path / "new" / "results.json")
    assert done.returncode == 1
    assert done.stdout.count("the gradient has the opposite sign") == 1
    assert "x1_N=[1, 2, 3]" in done.stdout and "Not ready" in done.stdout
    report = json.loads((tmp_path / "new" / "results.json").read_text())
    assert report["score"] == sum(test["score"] for test in report["tests"]) == 100 - 6 - 2
    assert sum(test["max_score"] for test in report["tests"]) == 100
    assert {test["name"].split(":")[0] for test in report["tests"]} == {*FUNCTIONS, LOGISTIC}
    assert {test["visibility"] for test in report["tests"]} == {"after_published"}
    assert "imports pandas" in report["output"] and "sign" not in report["output"]


@pytest.mark.slow
def test_gradescope_is_told_that_a_students_text_is_text(grade):
    files = edited(first(MSE, "raise Exception('<b>')")) | {LOGISTIC: b"<script>"}
    report = json.loads(results_json(grade(files), []))
    assert "<script>" in report["output"] and any("<b>" in t["output"] for t in report["tests"])
    assert {part["output_format"] for part in (report, *report["tests"])} == {"text"}


def test_what_gradescope_shows_at_once_quotes_no_hidden_input(grade):
    report = json.loads(results_json(grade({LINEAR: edited((MSE, "mean", "sum"))[LINEAR]}), []))
    shown = [t for t in report["tests"] if t["visibility"] == "visible"]
    assert {test["output"] for test in shown} == {f"{LOGISTIC} is missing."} == {report["output"]}


@pytest.mark.slow
def test_a_missing_file_is_named_and_a_renamed_one_is_graded(hwgrader, folder_of):
    folder = folder_of({"hw2_linear_regression (1).py": edited()[LINEAR]})
    done = hwgrader("check", *folder.iterdir(), folder / LOGISTIC)
    assert done.returncode == 1 and "50 / 100" in done.stdout
    assert f"{LOGISTIC} is missing" in done.stdout
    assert f"hw2_linear_regression (1).py was graded as {LINEAR}" in done.stdout


@pytest.mark.slow
def test_a_wrong_call_exits_with_2(hwgrader, tmp_path):
    done = hwgrader("check", "nowhere", "--json", tmp_path / "results.json")
    assert (done.returncode, done.stderr) == (2, "hwgrader: nowhere is not a file or a folder\n")
    assert "score" not in json.loads((tmp_path / "results.json").read_text())
    assert hwgrader("check", "--json", tmp_path / LINEAR).returncode == 2
    assert "hw1, hw2 or a folder" in hwgrader("check", "--assignment", "hw9").stderr
    assert hwgrader().returncode == 2


@pytest.mark.slow
def test_nothing_in_the_students_folder_runs_in_the_grader(hwgrader, folder_of, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k sigmoid")
    monkeypatch.setenv("PYTEST_PLUGINS", "no_such_plugin")
    names = ["numpy.py", "argparse.py", "conftest.py", "results.py"]
    traps = dict.fromkeys(names, b"raise SystemExit(7)")
    folder = folder_of(edited() | traps | {"pytest.ini": b"[pytest]\naddopts = -p numpy"})
    done = hwgrader("check", cwd=folder)
    assert done.returncode == 0 and "100 / 100" in done.stdout
    assert len(list(folder.iterdir())) == 7


@pytest.mark.slow
def test_a_students_text_cannot_drive_the_terminal(hwgrader, folder_of):
    done = hwgrader("check", folder_of(edited(first(MSE, r"raise Exception('\x1b[2J\ud800')"))))
    assert r"Exception: \x1b[2J\ud800" in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("selection", "outcome"),
    [(PREDICT, "1 failed, 4 passed"), (GRAD1, "\n4 passed"), ("", "49 passed")],
)
def test_plain_pytest_grades_another_folder(selection, outcome, folder_of):
    option = f"--submission={folder_of(edited((PREDICT, ' + w3 * x1_N * x2_N', '')))}"
    command = [sys.executable, "-m", "pytest", "-q", "hwgrader/suite", option, "-k", selection]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert outcome in output and "hw1" not in output
    assert ("the interaction term w3*x1*x2 is missing" in output) == (selection != GRAD1)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="the bundle's scripts are for Bash")
@pytest.mark.parametrize(
    ("assignment", "files", "score"),
    [
        ("hw2", edited((GRAD1, "return 2 *", "return")), 94),
        ("hw2", {}, 0),
        ("hw1", {"hw1_foundations.py": (ROOT / "coursework/hw1_foundations.py").read_bytes()}, 2.5),
    ],
)
def test_the_bundle_grades_by_itself(assignment, files, score, hwgrader, folder_of, tmp_path):
    assert hwgrader("gradescope", tmp_path / "b.zip", "--assignment", assignment).returncode == 0
    with zipfile.ZipFile(tmp_path / "b.zip") as bundle:
        bundle.extractall(tmp_path / "source")
        assert bundle.getinfo("run_autograder").external_attr >> 16 & 0o111
        assert "setup.sh" in bundle.namelist()
    folder_of(files, "submission")
    (tmp_path / "submission_metadata.json").write_text("{}")  # it has the earlier hidden results
    # setup.sh downloads packages, so .ci/run tries it. Here this Python takes its place.
    path = f"{Path(sys.executable).parent}:{os.defpath}"
    environment = {"PATH": path, "AUTOGRADER_DIR": tmp_path}
    subprocess.run(["bash", tmp_path / "source/run_autograder"], env=environment, check=True)
    report = json.loads((tmp_path / "results/results.json").read_text())
    assert (tmp_path / "submission_metadata.json").stat().st_mode & 0o077 == 0
    assert report["score"] == score and report["stdout_visibility"] == "hidden"
    assert (LINEAR in report["output"]) == (score == 0) and "factor" not in report["output"]
