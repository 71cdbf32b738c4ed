"""The `class` command, from download to gradebook."""

import csv
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from hwgrader.classroom.batch import feedback_names
from hwgrader.classroom.gradebook import gradebook_csv, make_row
from hwgrader.classroom.pool import grade_in_parallel
from hwgrader.classroom.summary import summary_html
from hwgrader.example import SLIPS
from hwgrader.handout import FUNCTIONS, LINEAR
from hwgrader.intake.download import Download, Member
from hwgrader.intake.submission import Submission
from hwgrader.result import Result
from hwgrader.starter import read_own
from tests.grader.archives import zipped
from tests.grader.corpus import GRAD1, MSE, edited, first


def gradebook(out):
    with (out / "gradebook.csv").open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_a_class_from_download_to_gradebook(hwgrader, tmp_path):
    students = {
        "Zoë_007": edited(),
        "=2+3_8": edited((GRAD1, "return 2", "return -2")),
        "<b>x_LATE_9": {LINEAR: edited(first(MSE, "import os; os.abort()"))[LINEAR]},
    }
    files = {
        f"{student}_{100 + 2 * i + j}_{name}": source
        for i, (student, sources) in enumerate(students.items())
        for j, (name, source) in enumerate(sources.items())
    }
    (tmp_path / "d.zip").write_bytes(zipped(files | {"<i>stray": b""}))
    done = hwgrader("class", tmp_path / "d.zip", "--out", tmp_path / "out")
    assert done.returncode == 0
    assert "Belongs to nobody: <i>stray" in done.stdout and "Graded 3 of 3" in done.stderr

    rows = gradebook(tmp_path / "out")
    assert list(rows[0]) == ["student", "name", "total", *FUNCTIONS, "late", "notes"]
    assert [(r["student"], r["name"], r["total"], r[GRAD1], r["late"]) for r in rows] == [
        ("007", "Zoë", "100", "12", ""),
        ("8", "'=2+3", "90", "2", ""),
        ("9", "<b>x", "43", "12", "yes"),
    ]
    assert "is missing" in rows[2]["notes"] and "crashed" in rows[2]["notes"]
    assert "opposite sign" in (tmp_path / "out/feedback/8.txt").read_text()
    page = (tmp_path / "out/summary.html").read_text()
    assert "Mean 77.7, median 90" in page and "opposite sign" in page and "&lt;b&gt;x" in page
    assert not re.search("<b>|<i>|<script|src=|href=", page)


def test_marks_do_not_depend_on_workers_and_a_rerun_keeps_the_earlier_results(hwgrader, tmp_path):
    download, out = tmp_path / "example.zip", tmp_path / "out"
    assert hwgrader("example", download, "--students", 16).returncode == 0
    assert hwgrader("example", download).returncode == 2
    for workers in (1, 3):
        assert hwgrader("class", download, "--out", out, "--workers", workers).returncode == 0
    assert gradebook(out) == gradebook(out / "earlier-1")
    assert len(gradebook(out)) == len(list((out / "feedback").iterdir())) == 16
    assert {"0", "100"} < {row["total"] for row in gradebook(out)}


def test_the_examples_slips_still_apply():
    assert all(read_own(name).count(right) == 1 for name, right, _ in SLIPS)


def test_a_refused_class_writes_nothing(hwgrader, tmp_path):
    (tmp_path / "d.zip").write_bytes(b"junk")
    done = hwgrader("class", tmp_path / "d.zip", "--out", tmp_path / "out")
    assert done.returncode == 2 and "corrupt" in done.stderr
    assert "outside" in hwgrader("class", tmp_path, "--out", tmp_path / "out").stderr
    assert not (tmp_path / "out").exists()


def test_the_death_of_a_grading_process_is_one_fault_and_no_zero(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # a killed process cannot remove its scratch
    results = []
    for _, result in grade_in_parallel([edited()] * 3, workers=1):
        if not results:
            multiprocessing.active_children()[0].kill()
        results.append(result)
    assert [r.grader_fault is None and r.score() for r in results] == [100, False, 100]


def test_a_fault_of_the_grader_is_shown_as_such():
    member = Member("a", "", Submission())
    row = make_row(member, Result(grader_fault="no disk"))
    assert gradebook_csv([row]).splitlines()[1].startswith(b'"a","","",')
    assert "GRADER FAULT, not graded: no disk" in summary_html(Download("", [member], []), [row])


def test_feedback_files_are_safe_and_distinct():
    students = [
        "ab1",
        "Al",
        "al",
        "..",
        "a/b",
        "a\\b",
        "a_b",
        "NUL",
        "é",
        "è",
        "x" * 300,
        "-rf",
        "",
    ]
    names = feedback_names(students)
    assert names[0] == "ab1.txt" and names[7] != "NUL.txt"
    assert len({name.lower() for name in names}) == len(students)
    assert all(re.fullmatch(r"[\w~]{1,80}\.txt", name, re.ASCII) for name in names)


def processes_in(folder):
    def is_inside(process):
        try:
            return Path(os.readlink(process / "cwd")).is_relative_to(folder)
        except OSError:
            return False

    return [process for process in Path("/proc").glob("[0-9]*") if is_inside(process)]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_ctrl_c_keeps_finished_feedback_and_leaves_nothing_behind(start, hwgrader, folder_of):
    sleeper = {LINEAR: b"import time; time.sleep(999)"}
    students = {"a": edited(), "b": sleeper, "c": sleeper, "d": sleeper}
    download = folder_of({f"{s}/{n}": t for s, files in students.items() for n, t in files.items()})
    home = folder_of({}, "home")
    command = [sys.executable, "-m", "hwgrader", "class", download, "--out", "out", "--workers=2"]
    environment = os.environ | {"TMPDIR": str(home), "HWGRADER_START": start}
    with subprocess.Popen(
        command, cwd=home, env=environment, stderr=subprocess.PIPE, start_new_session=True
    ) as grader:
        assert grader.stderr.readline() == b"Graded 1 of 4\n"
        os.killpg(grader.pid, signal.SIGINT)
        errors = grader.stderr.read()
    assert grader.returncode == 130 and b"Traceback" not in errors
    assert [str(p.relative_to(home)) for p in home.rglob("*.*")] == ["out/feedback/a.txt"]
    assert "100 / 100" in (home / "out/feedback/a.txt").read_text()
    assert [path.name for path in home.iterdir()] == ["out"]
    for _ in range(100):  # a killed process takes a moment to go
        if processes_in(home):
            time.sleep(0.05)
    assert processes_in(home) == []
