"""The starter and the Gradescope bundle."""

import ast
import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from hwgrader.handout import FILES, FUNCTIONS, LINEAR, LOGISTIC
from hwgrader.starter import BODY, PIXI, read_own, write_starter
from tests.grader.corpus import GRAD1, PLAIN, edited


@pytest.fixture
def starter(tmp_path):
    write_starter(tmp_path / "starter")
    return tmp_path / "starter"


def filled_in(starter, file):
    """Put the plain solution's own lines, without its checks, in place of each TODO."""
    text = (starter / file).read_text()
    for function in ast.parse(PLAIN[file]).body[2:]:
        lines = [ast.unparse(statement) for statement in function.body]
        own = "\n".join(line for line in lines if "raise" not in line and "= int(" not in line)
        text = text.replace(BODY, "    " + own.replace("\n", "\n    "), 1)
    return text.encode()


def test_the_starter_scores_0_untouched_and_100_filled_in(starter, grade_all):
    untouched = {file: (starter / file).read_bytes() for file in FILES}
    before, after = grade_all([untouched, {file: filled_in(starter, file) for file in FILES}])
    assert (before.score(), before.file_faults, after.score()) == (0, {}, 100)
    assert {outcome.mistake for outcome in before.outcomes} == {"it is not implemented yet"}


@pytest.mark.parametrize("file", FILES)
def test_the_doctests_run_in_the_starter(file, starter):
    command = [sys.executable, "-E", "-m", "doctest", file.replace("hw2", "test")]
    assert (
        b"NotImplementedError" in subprocess.run(command, cwd=starter, capture_output=True).stdout
    )
    (starter / file).write_bytes(filled_in(starter, file))
    assert subprocess.run(command, cwd=starter).returncode == 0


@pytest.mark.parametrize("file", FILES)
def test_the_starter_holds_the_given_checks_and_no_solution(file, starter):
    module = ast.parse((starter / file).read_text())
    assert [f.name for f in module.body[2:]] == [n for n, f in FUNCTIONS.items() if f.file == file]
    assert not [node for node in ast.walk(module) if isinstance(node, (ast.Return, ast.BinOp))]
    for function in module.body[2:]:
        messages = re.findall(r"ValueError\('(.*)'\)", ast.unparse(function))
        assert ast.get_docstring(function) and messages == list(FUNCTIONS[function.name].checks)


def test_the_starter_keeps_to_our_pixi_settings_and_states_the_extra_rule(starter):
    assert set(PIXI.splitlines()) - set(read_own("pixi.toml").splitlines()) == {'name = "hw2"'}
    assert "inputs unchanged" in (starter / "README.md").read_text()


def test_the_starter_never_overwrites(hwgrader, folder_of):
    folder = folder_of({LOGISTIC: b"my work"})
    done = hwgrader("starter", folder)
    assert done.returncode == 2 and f"{LOGISTIC} already exists" in done.stderr
    assert [path.read_bytes() for path in folder.iterdir()] == [b"my work"]


@pytest.mark.skipif(sys.platform == "win32", reason="the bundle's scripts are for Bash")
@pytest.mark.parametrize(
    ("files", "score", "visibility"),
    [
        (edited(), 100, "after_published"),
        (edited((GRAD1, "return 2 *", "return")), 90, "after_published"),
        ({}, 0, "visible"),
        (dict.fromkeys(FILES, b"import pandas"), 0, "visible"),
    ],
)
def test_the_bundle_grades_by_itself(files, score, visibility, hwgrader, folder_of, tmp_path):
    assert hwgrader("gradescope", tmp_path / "bundle.zip").returncode == 0
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        bundle.extractall(tmp_path / "source")
        assert bundle.getinfo("run_autograder").external_attr >> 16 & 0o111
        assert "setup.sh" in bundle.namelist() and LINEAR not in bundle.namelist()
    folder_of(files, "submission")
    # setup.sh downloads packages, so .ci/run tries it. Here this Python takes its place.
    environment = {
        "PATH": f"{Path(sys.executable).parent}:{os.defpath}",
        "AUTOGRADER_DIR": tmp_path,
    }
    subprocess.run(["bash", tmp_path / "source/run_autograder"], env=environment, check=True)
    report = json.loads((tmp_path / "results/results.json").read_text())
    assert report["score"] == score and report["stdout_visibility"] == "hidden"
    assert sum(test["max_score"] for test in report["tests"]) == 100
    assert {test["visibility"] for test in report["tests"]} == {visibility}
    assert (LINEAR in report["output"]) == (score == 0) and "factor" not in report["output"]
