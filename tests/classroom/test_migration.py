"""Marks folders that earlier versions wrote. Never write the two archives again."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest

from hwgrader.errors import InputError
from tests.classroom.toy import blackboard, blackboard_roster, code, moodle, rows_of

HERE = Path(__file__).parent
FIGURES = ("total", "split", "Ridge.fit", "late", "status", "submitted", "late_penalty")


def figures(rows):
    return {row["student"]: [row[column] for column in FIGURES] for row in rows}


def unpack(marking, system=None):
    """Return the figures of the folder's gradebook."""
    if system:
        shutil.unpack_archive(HERE / "format-1-systems.zip", marking.home)
        marking.out = marking.home / system
    else:
        shutil.unpack_archive(HERE / "format-1.zip", marking.out)
    return figures(rows_of(marking.out / "gradebook.csv"))


def test_format_1_opens(marking):
    unpack(marking)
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
    assert marking.run() == rows


@pytest.mark.parametrize("system", ["moodle", "canvas"])
def test_it_keeps_its_attempts_times_policy_and_decisions(marking, system):
    before = unpack(marking, system)
    upload = marking.text("upload.csv")
    assert figures(marking.run().values()) == before
    assert marking.text("upload.csv") == upload and "No mark moved" in marking.said


def test_an_old_download_given_after_the_upgrade_undoes_nothing(marking):
    before = unpack(marking, "moodle")
    old = moodle(code(fit="no"), 1, "Ann Ash") | moodle(code("no"), 2, "Bo Bell")
    assert figures(marking.run(marking.zip(old, "first.zip")).values()) == before
    assert "nothing graded after 10 Feb" in marking.said


def test_work_that_was_merged_under_the_wrong_id_goes_back_to_its_author(marking):
    assert unpack(marking, "blackboard")["lee"][0] == "2.5"
    assert marking.totals() == {"ann_lee": "2.5", "kim": "2.5", "lee": "0.5"}
    assert "lee: 2.5 -> 0.5" in marking.said


def test_its_decisions_belong_to_the_work_that_it_held(marking):
    unpack(marking)
    rows = marking.run(marking.zip(blackboard("b", code(), "02-03-23-00-00")))
    assert (rows["b"]["total"], rows["b"]["status"]) == ("1", "work changed")


def test_the_marks_of_its_last_upload_are_known_as_its_own(marking):
    unpack(marking)
    marking.set_answer("no")
    export = marking.file("r.csv", blackboard_roster("b", "c", a="9.00", d="3"))
    rows = marking.run("--roster", export)
    assert (rows["a"]["status"], rows["d"]["status"]) == ("marked", "marked elsewhere")


def set_stored_assignment(marking, **changes):
    with contextlib.closing(sqlite3.connect(marking.out / "hwgrader-state/marks.sqlite")) as db, db:
        where = """WHERE key = '"assignment"'"""
        (stored,) = db.execute(f"SELECT value FROM settings {where}").fetchone()
        db.execute(
            f"UPDATE settings SET value = ? {where}", [json.dumps(json.loads(stored) | changes)]
        )


def test_it_finds_its_assignment_or_asks_for_it_and_changes_nothing(marking):
    before, marking.give_assignment = unpack(marking, "moodle"), False
    set_stored_assignment(marking, folder="C:\\Users\\jo\\toy")
    contents = {path: path.read_bytes() for path in marking.out.rglob("*.*")}
    with pytest.raises(InputError, match="give --assignment once"):
        marking.run()
    assert {path: path.read_bytes() for path in marking.out.rglob("*.*")} == contents
    set_stored_assignment(marking, folder=str(marking.assignment))
    assert figures(marking.run().values()) == before


def test_a_built_in_assignment_is_found_in_this_installation(marking):
    unpack(marking, "canvas")
    marking.give_assignment = False
    set_stored_assignment(marking, folder="C:\\Python\\hwgrader\\suite\\hw1")
    marking.run()
    assert "HW1 class summary" in marking.text("summary.html")


def test_a_folder_from_before_the_stored_format_is_set_aside_whole(marking):
    old = {"gradebook.csv": "1", "summary.html": "2", "feedback/z.txt": "3"}
    for name, text in (old | {"earlier-1/gradebook.csv": "0"}).items():
        (marking.out / name).parent.mkdir(parents=True, exist_ok=True)
        marking.file(f"marks/{name}", text)
    marking.run(marking.zip(blackboard("a", code())))
    assert {name: marking.text(f"earlier-2/{name}") for name in old} == old
    assert marking.text("earlier-1/gradebook.csv") == "0"
    assert [path.name for path in (marking.out / "feedback").iterdir()] == ["a.txt"]


def test_the_run_that_converts_it_can_forget_a_student(marking):
    before = unpack(marking, "moodle")
    assert b"Ann Ash" in (marking.out / "hwgrader-state/marks.sqlite").read_bytes()
    del before["1"]
    assert figures(marking.run("--forget=1").values()) == before
    files = [path for path in marking.out.rglob("*") if path.is_file()]
    assert [path.name for path in files if b"Ann Ash" in path.read_bytes()] == []
