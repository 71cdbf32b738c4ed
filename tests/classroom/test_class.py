"""The `class` and `example` commands as a user runs them, with the real grader."""

import contextlib
import json
import multiprocessing
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from hwgrader.assignment.folder import load
from hwgrader.classroom.pool import TRIES, Pool
from hwgrader.result import Result
from tests.classroom.toy import rows_of
from tests.grader.archives import zipped
from tests.grader.corpus import GRAD1, MSE, edited, first

LINEAR, LOGISTIC = (HW2 := load("hw2")).files


@pytest.mark.slow
def test_a_class_from_download_to_gradebook(hwgrader, tmp_path):
    students = {
        "Zoë_007": edited(),
        "=2+3_8": edited((GRAD1, "return 2", "return -2")),
        "<b>x_LATE_9": {LINEAR: edited(first(MSE, "import os; os.abort()"))[LINEAR]},
    }
    students["Zoë_007"][LOGISTIC] += b"import matplotlib.pyplot\n"
    files = {
        f"{student}_{100 + 2 * i + j}_{name}": source
        for i, (student, sources) in enumerate(students.items())
        for j, (name, source) in enumerate(sources.items())
    }
    (tmp_path / "d.zip").write_bytes(zipped(files | {"<i>stray": b""}))
    done = hwgrader("class", tmp_path / "d.zip", "--out", tmp_path / "out")
    assert done.returncode == 0 and done.stdout.count("Confinement: ") == 1
    assert "Belongs to nobody: <i>stray" in done.stdout and "Graded 3 of 3" in done.stderr

    rows = rows_of(tmp_path / "out/gradebook.csv")
    functions = [name for names in HW2.defines.values() for name in names]
    assert list(rows[0])[:16] == ["student", "name", "total", *functions, "late", "notes"]
    assert [(r["student"], r["name"], r["total"], r[GRAD1], r["late"]) for r in rows] == [
        ("007", "Zoë", "98", "12", ""),
        ("8", "'=2+3", "94", "6", ""),
        ("9", "<b>x", "43", "12", "yes"),
    ]
    assert rows[0]["slip_cost"] == "2" and "matplotlib" in rows[0]["notes"]
    assert "is missing" in rows[2]["notes"] and "crashed" in rows[2]["notes"]
    assert "opposite sign" in (tmp_path / "out/feedback/8.txt").read_text(encoding="utf-8")
    assert '">import matplotlib' in (tmp_path / "out/students/007.html").read_text("utf-8")
    page = (tmp_path / "out/summary.html").read_text(encoding="utf-8")
    assert "opposite sign" in page and "&lt;b&gt;x" in page and not re.search("<b>|<i>", page)


@pytest.mark.slow
def test_the_instructors_page_runs_as_typed(hwgrader, tmp_path):
    page = (Path(__file__).parents[2] / "docs/instructors.md").read_text(encoding="utf-8")
    example, grade, again = map(
        shlex.split, re.findall(r"(?m)^hwgrader ((?:example|class) .*)", page)
    )
    out = tmp_path / "out/marks"
    assert [hwgrader(*example, cwd=tmp_path).returncode for _ in range(2)] == [0, 2]
    assert hwgrader(*grade, "--workers=3", cwd=tmp_path).returncode == 0
    assert hwgrader(*grade, "--workers=1", "--out=alone", cwd=tmp_path).returncode == 0
    assert rows_of(out / "gradebook.csv") == rows_of(tmp_path / "alone/gradebook.csv")
    assert (len(rows_of(out / "gradebook.csv")), len(rows_of(out / "upload.csv"))) == (32, 29)
    assert [[*row.values()][:2] for row in rows_of(out / "similar.csv")] == [
        ["student004", "student012"]
    ]

    (out / "adjustments.csv").write_text(re.search("```csv\n(.*?)```", page, re.DOTALL)[1])
    said = hwgrader(*again, cwd=tmp_path).stdout
    totals = {row["student"]: row["total"] for row in rows_of(out / "gradebook.csv")}
    assert "To grade: 0." in said and f"student031: none -> {totals['student002']}\n" in said
    assert len(rows_of(out / "upload.csv")) == 30


@pytest.mark.slow
@pytest.mark.parametrize("assignment", ["hw1", "fresh"])
def test_the_example_works_for_any_assignment(hwgrader, tmp_path, assignment):
    hwgrader("new", "fresh", cwd=tmp_path)
    for command in ("example c.zip --students 20", "class c.zip --out m --roster c-roster.csv"):
        assert hwgrader(*command.split(), "--assignment", assignment, cwd=tmp_path).returncode == 0
    rows = rows_of(tmp_path / "m/gradebook.csv")
    assert len(rows) == 22 and len({row["total"] for row in rows}) > 3


def test_a_refused_class_writes_nothing(hwgrader, tmp_path):
    (tmp_path / "d.zip").write_bytes(b"junk")
    done = hwgrader("class", tmp_path / "d.zip", "--out", tmp_path / "out")
    assert done.returncode == 2 and "corrupt" in done.stderr
    assert "outside" in hwgrader("class", tmp_path, "--out", tmp_path / "out").stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_grader_that_cannot_prove_itself_writes_no_mark(hwgrader, folder_of, tmp_path):
    files = {"assignment.toml": b'title = "A"\nfiles = ["a.py"]', "a.py": b"def f(): return 1"}
    test = b"@grades('f', 1)\ndef test_f(submitted): assert submitted() == a_typo"
    broken = folder_of(files | {"test_a.py": b"from hwgrader import grades\n" + test}, "broken")
    download = folder_of({"ann/a.py": b"def f(): return 1", "bo/a.py": b""})
    done = hwgrader("class", download, "--out", tmp_path / "out", "--assignment", broken)
    assert done.returncode == 1 and "a_typo" in done.stderr and not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_job_whose_process_dies_is_tried_again_before_it_is_the_graders_fault():
    kills = {"once": 1, "always": TRIES, "never": 0}

    def job(key):
        if kills[key]:
            kills[key] -= 1
            for process in multiprocessing.active_children():
                process.kill()
        return edited(), {}

    with contextlib.closing(Pool(HW2, workers=1)) as pool:
        found = {key: Result.from_dict(json.loads(text)) for key, text in pool.grade(kills, job)}
    assert found["once"].score == found["never"].score == 100
    assert "stopped unexpectedly" in found["always"].grader_fault


def processes_in(folder):
    def is_inside(process):
        with contextlib.suppress(OSError):
            return Path(os.readlink(process / "cwd")).is_relative_to(folder)

    return [process for process in Path("/proc").glob("[0-9]*") if is_inside(process)]


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["SIGINT", "SIGHUP", "SIGTERM", "kill"])
def test_a_run_keeps_others_out_and_however_it_ends_leaves_nothing(ending, hwgrader, folder_of):
    if ending != "kill" and sys.platform == "win32":
        pytest.skip("Windows has no such signal")
    students = {s: {LINEAR: f"import time; time.sleep(999)  # {s}".encode()} for s in "bcd"}
    students["a"] = edited()
    download = folder_of({f"{s}/{n}": t for s, files in students.items() for n, t in files.items()})
    home = folder_of({}, "home")
    command = [sys.executable, "-m", "hwgrader", "class", download, "--out", "out", "--workers=2"]
    environment = os.environ | {"TMPDIR": str(home)}
    with subprocess.Popen(
        command, cwd=home, env=environment, stderr=subprocess.PIPE, start_new_session=True
    ) as grader:
        assert grader.stderr.readline().strip() == b"Graded 1 of 4"
        second = hwgrader("class", download, "--out", home / "out")
        if ending == "kill":
            grader.kill()
        else:
            os.killpg(grader.pid, getattr(signal, ending))
        errors = grader.stderr.read()  # to its end, which waits for every process that shares it
    assert second.returncode == 2 and "another run" in second.stderr
    assert b"Traceback" not in errors and (ending == "kill" or grader.returncode == 130)
    for _ in range(100):  # a killed process takes a moment to go
        if processes_in(home) or len(list(home.iterdir())) > 1:
            time.sleep(0.05)
    assert processes_in(home) == [] and [path.name for path in home.iterdir()] == ["out"]

    (home / "out/adjustments.csv").write_text("student,item,value\nnobody,total,1")
    assert "line 2" in hwgrader("class", "--out", home / "out").stderr  # the lock has gone
