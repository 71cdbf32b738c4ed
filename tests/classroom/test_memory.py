"""What the marks folder keeps from one run to the next, and how it recovers."""

import contextlib
import errno
import itertools
import random
import re
import shutil
import sqlite3
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from hwgrader.errors import InputError
from tests.classroom.toy import DUE, SETTINGS, blackboard, blackboard_roster, code, rows_of
from tests.grader.archives import zipped

DATABASE = "hwgrader-state/marks.sqlite"
TWO = blackboard("a", code()) | blackboard("b", code(fit="no"))


def test_a_later_download_is_added_and_only_what_changed_is_graded(marking):
    roster = marking.file("r.csv", blackboard_roster("a", "b", "c"))
    first = marking.zip(TWO)
    marking.run(first, "--roster", roster, "--due", DUE, "--late-penalty=10")
    roster.unlink()
    late = marking.zip(blackboard("c", code("no"), "02-04-10-00-00"), "late.zip")
    assert marking.totals(late) == {"a": "2.5", "b": "0.5", "c": "1.75"}
    assert len(marking.graded) == 1 and "Marks that moved:\n  c: none -> 1.75\nW" in marking.said
    assert len(rows_of(marking.out / "upload.csv")) == 3

    def reports():
        return {p: p.stat().st_mtime_ns for p in marking.out.rglob("*.*") if p.suffix != ".sqlite"}

    before = reports()
    marking.run(first)
    assert marking.graded == [] and "No mark moved" in marking.said and reports() == before
    assert "Confinement: a fence." in marking.said and "a fence" in marking.text("summary.html")
    first.unlink()
    marking.file("toy/test_more.py", "")
    assert marking.totals()["b"] == "0.5" and len(marking.graded) == 3


@pytest.mark.parametrize("name", ["a/ridge.py", "A_1_assignsubmission_file/ridge.py"])
def test_without_times_the_later_download_wins_but_a_rerun_of_the_old_one_does_not(marking, name):
    def total(source, download):
        (row,) = marking.run(marking.zip({name: source}, download)).values()
        return row["total"]

    assert total(code(fit="no"), "first.zip") == "0.5"
    assert total(code(), "second.zip") == "2.5"
    assert total(code(fit="no"), "first.zip") == "2.5" and "an earlier attempt" in marking.said
    assert total(code(fit="no"), "second.zip") == "0.5"  # replaced in place
    assert "attempt 2 scores 2.5" in marking.text("gradebook.csv")


def test_work_sent_by_email_joins_the_class_and_its_missing_time_is_listed(marking):
    marking.run(marking.zip(TWO), "--due", DUE)
    row = marking.run(marking.zip({"b/ridge.py": code(), "c/ridge.py": code()}, "mail.zip"))["b"]
    assert (row["total"], row["look"]) == ("2.5", "yes") and "no time" in row["notes"]
    assert marking.totals(marking.zip(blackboard("b", code("no"), "02-05-10-00-00")))["b"] == "2"


def test_an_interrupted_run_resumes(marking):
    read_off = marking.result_of

    def interrupt(*args):
        if marking.graded:
            raise KeyboardInterrupt
        return read_off(*args)

    marking.result_of = interrupt
    with pytest.raises(KeyboardInterrupt):
        marking.run(marking.zip(TWO))
    marking.result_of = read_off
    assert marking.totals() == {"a": "2.5", "b": "0.5"} and len(marking.graded) == 1


def test_a_fault_of_the_grader_is_no_zero_and_is_not_remembered(marking):
    download = marking.zip(TWO | blackboard("c", code(top="# fault")))
    row = marking.run(download, "--roster", marking.file("r", blackboard_roster(*"abc")))["c"]
    assert (marking.code, row["total"], row["split"], row["status"]) == (1, "", "", "grader fault")
    assert "GRADER FAULT, not graded: no disk" in marking.text("summary.html")
    assert len(rows_of(marking.out / "upload.csv")) == 2
    marking.adjust("c,split,0.5,")
    assert marking.totals()["c"] == "" and len(marking.graded) == 1


def test_a_report_changed_by_hand_is_kept_and_an_outdated_one_is_removed(marking):
    marking.run(marking.zip(TWO), "--roster", marking.file("r.xls", blackboard_roster("a")))
    marking.file("marks/gradebook.csv", "mine")
    marking.run("--roster", marking.file("r.csv", blackboard_roster("a")))
    assert [path.read_text() for path in (marking.out / "earlier-1").iterdir()] == ["mine"]
    assert "adjustments.csv" in marking.said
    assert [path.name for path in marking.out.glob("upload.*")] == ["upload.csv"]


def test_what_does_not_belong_is_refused_and_leaves_no_trace(marking):
    with pytest.raises(InputError, match="give a download"):
        marking.run()
    assert not marking.out.exists()
    marking.run(marking.zip(TWO))
    before = sorted(marking.out.rglob("*"))
    other = {n: c for u in "abcde" for n, c in blackboard(u, b"x = 1", file="knn.py").items()}
    for files, words in [(other, "nobody in .* sent ridge.py"), ({"a_1_2_x.py": b""}, "Canvas")]:
        with pytest.raises(InputError, match=words):
            marking.run(marking.zip(files))
    marking.adjust("nobody,total,1,")
    with pytest.raises(InputError, match="line 2"):
        marking.run(marking.zip(blackboard("z", code("other"))))
    marking.adjust()
    assert sorted(marking.out.rglob("*")) == before and list(marking.run()) == ["a", "b"]

    marking.assignment = shutil.copytree(marking.assignment, marking.home / "next")
    assert list(marking.run()) == ["a", "b"]  # only moved
    marking.assignment = marking.home / "toy"
    marking.file("toy/assignment.toml", SETTINGS.replace("Toy", "Next"))
    with pytest.raises(InputError, match="another assignment, Toy"):
        marking.run()


@pytest.mark.parametrize("packed", [False, True])
def test_a_lost_file_comes_back_with_its_download(marking, packed):
    source = code(fit="no")
    sent = blackboard("b", zipped({"ridge.py": source}), file="w.zip") if packed else TWO
    download = marking.zip(sent)
    marking.run(download)
    for path in (marking.out / "hwgrader-state/files").iterdir():
        if path.suffix == ".zip" or path.read_bytes() == source:
            path.write_bytes(b"")
    with pytest.raises(InputError, match="lost or changed"):
        marking.run()
    assert marking.totals(download)["b"] == "0.5"


def test_a_later_format_is_refused(marking):
    marking.run(marking.zip(TWO))
    with contextlib.closing(sqlite3.connect(marking.out / DATABASE)) as database:
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(InputError, match="later hwgrader"):
        marking.run()


def with_a_policy_and_an_outdated_decision(marking):
    roster = marking.file("r.csv", blackboard_roster("a", "b", "c"))
    marking.run(marking.zip(TWO), "--roster", roster, "--due", DUE, "--late-penalty=10")
    marking.adjust("c,total,0,Nothing was handed in")
    late = blackboard("b", code(), "02-04-10-00-00") | blackboard("c", code())
    rows = marking.run(marking.zip(late, "late.zip"))
    assert (rows["b"]["total"], rows["c"]["status"]) == ("2.25", "work changed")
    return rows


def test_wherever_the_database_is_damaged_the_advice_restores_everything(marking):
    rows = with_a_policy_and_an_outdated_decision(marking)
    database, refusals = marking.out / DATABASE, 0
    whole, rng = database.read_bytes(), random.Random(0)
    used = [i for i, byte in enumerate(whole) if byte]
    for start, length in [(0, 100), (60, 4), *((rng.choice(used), 64) for _ in range(10))]:
        database.write_bytes(whole[:start] + bytes(length) + whole[start + length :])
        try:
            assert marking.run() == rows
        except InputError as error:
            assert re.search(r"marks.sqlite is damaged .* Delete it and run again", str(error))
            database.unlink()
            assert marking.run() == rows and "restored" in marking.said
            refusals += 1
    assert refusals >= 8


def test_a_full_disk_is_named_and_the_next_run_finishes(marking, monkeypatch):
    marking.run(marking.zip(TWO))
    more = {n: c for i in range(30) for n, c in blackboard(f"s{i}", code(top=f"#{i}")).items()}
    download, connect = marking.zip(more, "more.zip"), sqlite3.connect
    pages = (marking.out / DATABASE).stat().st_size // 4096

    def connect_with_little_room(room, *args, **options):
        database = connect(*args, **options)
        database.execute(f"PRAGMA max_page_count = {pages + room}")
        return database

    with monkeypatch.context() as patch:
        for room in itertools.count(0, 3):  # so that it fills up at each stage of a run
            patch.setattr(sqlite3, "connect", partial(connect_with_little_room, room))
            try:
                marking.run(download)
                break
            except InputError as error:
                assert "the disk is full. Free some space" in str(error)
    assert room > 3 and list(marking.totals().values()).count("2.5") == 31

    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    marking.adjust("a,total,1,")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="the disk is full"):
        patch.setattr(Path, "write_bytes", no_room)
        marking.run()
    assert marking.totals()["a"] == "1"


def test_a_download_is_removed_and_nothing_else_changes(marking):
    rows = with_a_policy_and_an_outdated_decision(marking)
    files = sorted((marking.out / "hwgrader-state/files").iterdir())
    wrong = blackboard("a", code("x"), "02-09-10-00-00") | blackboard("z", code("y")) | {"x": b""}
    assert marking.totals(marking.zip(wrong, "wrong.zip"))["a"] == "0.5"
    with pytest.raises(InputError, match=r"#1 download.zip, #2 late.zip, #3 wrong.zip"):
        marking.run("--remove-download", "4")
    assert marking.run("--remove-download", "wrong.zip") == rows
    assert "z: 2 -> no longer" in marking.said and "nobody" not in marking.said
    assert sorted((marking.out / "hwgrader-state/files").iterdir()) == files
    assert not (marking.out / "feedback/z.txt").exists()
    marking.run(marking.zip(blackboard("a", code(), "02-01-10-00-00"), "right.zip"))
    assert "#4 right.zip" in marking.said  # so that the same command cannot remove this one too
    marking.run("--remove-download", "#4")
    assert marking.run("--remove-download", "2")["c"]["status"] == "marked"
    assert marking.totals("--remove-download", "1") == {"a": "", "b": "", "c": "0"}


def test_a_late_policy_is_not_lost_in_silence_with_the_state(marking):
    late = marking.zip(blackboard("a", code(), "02-04-10-00-00"))
    marking.run(late, "--due", DUE, "--late-penalty=10")
    shutil.rmtree(marking.out / "hwgrader-state")
    with pytest.raises(InputError, match="late policy: due 3 Feb 2027 23:59, 10% off"):
        marking.run(late)
    assert marking.totals(late, "--due", DUE, "--late-penalty=10") == {"a": "2.25"}


def test_a_students_own_modules_are_kept_graded_again_and_shown(marking):
    def attempt(time, fit):
        helpers = zipped(
            {"utils/costs.py": code(fit=fit), "ridge.py": b"from utils.costs import *"}
        )
        return marking.zip(blackboard("a", helpers, time, "work.zip"))

    def blame_the_module(sources, answer):
        result = read_off(sources, answer)
        for function in result.functions:
            function.faults = [replace(f, file="utils/costs.py", line=7) for f in function.faults]
        return result

    read_off, marking.result_of = marking.result_of, blame_the_module
    assert marking.totals(attempt("02-01-10-00-00", "no")) == {"a": "0.5"}
    module = marking.text("students/a.html").partition("<h2>utils/costs.py</h2>")[2]
    assert re.search(
        r'<mark [^>]*> +return &#x27;no&#x27;</mark><div class="said">Ridge.fit', module
    )
    download = attempt("02-02-10-00-00", "right")
    assert marking.totals(download) == {"a": "2.5"}
    download.unlink()
    marking.set_answer("no")
    assert marking.totals() == {"a": "0"} and "attempt 1 scores 2" in marking.text("gradebook.csv")
