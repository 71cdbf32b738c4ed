"""The marks folder remembers."""

import contextlib
import shutil
import sqlite3
from pathlib import Path

import pytest

from hwgrader.errors import InputError
from tests.classroom.toy import DUE, SETTINGS, blackboard, blackboard_roster, code, rows_of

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


def test_new_work_under_a_mark_set_by_hand_is_pointed_out(marking):
    marking.run(marking.zip(TWO))
    marking.adjust("b,total,1,")
    marking.run()
    marking.run(marking.zip(blackboard("b", code(), "02-05-10-00-00")))
    assert "b: still 1 by hand, but the tests went from 0.5 to 2.5" in marking.said


def test_an_interrupted_run_resumes(marking):
    read_off = marking.result_of

    def interrupt(sources):
        if marking.graded:
            raise KeyboardInterrupt
        return read_off(sources)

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


def test_a_folder_from_before_the_stored_format_is_set_aside_whole(marking):
    old = {"gradebook.csv": "1", "summary.html": "2", "feedback/z.txt": "3"}
    (marking.out / "feedback").mkdir(parents=True)
    for name, text in old.items():
        marking.file(f"marks/{name}", text)
    marking.run(marking.zip(TWO))
    assert {name: marking.text(f"earlier-1/{name}") for name in old} == old
    assert sorted(path.name for path in (marking.out / "feedback").iterdir()) == ["a.txt", "b.txt"]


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


def test_a_lost_file_stops_the_run_until_the_download_is_given_again(marking):
    download = marking.zip(TWO)
    marking.run(download)
    next((marking.out / "hwgrader-state/files").iterdir()).write_bytes(b"")
    marking.file("toy/test_more.py", "")
    with pytest.raises(InputError, match="lost or changed"):
        marking.run()
    assert marking.totals(download) == {"a": "2.5", "b": "0.5"}


def test_a_later_or_damaged_format_is_refused(marking):
    marking.run(marking.zip(TWO))
    with contextlib.closing(sqlite3.connect(marking.out / "hwgrader-state/marks.sqlite")) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="later hwgrader"):
        marking.run()
    marking.file("marks/hwgrader-state/marks.sqlite", "junk" * 100)
    with pytest.raises(InputError, match="cannot be used"):
        marking.run()


def test_format_1_opens(marking):
    """The archive is a marks folder as format 1 wrote it. Never write it again."""
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), marking.out)
    before = marking.text("upload.csv")
    rows = marking.run()
    assert {student: (row["total"], row["status"]) for student, row in rows.items()} == {
        "a": ("2.25", "marked"),
        "b": ("1", "marked"),
        "c": ("", "no submission"),
        "d": ("2", "marked"),
    }
    assert "No mark moved" in marking.said and not (marking.out / "earlier-1").exists()
    assert [row[:30] for row in marking.text("upload.csv").splitlines()] == [
        row[:30] for row in before.splitlines()
    ]
    assert "Sorry" in marking.text("students/a.html") and ".pdf" in marking.text("students/a.html")
