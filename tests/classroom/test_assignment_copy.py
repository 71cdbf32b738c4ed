"""The marks folder keeps its assignment."""

import shutil
import socket

import pytest

from hwgrader.errors import InputError
from tests.classroom.toy import blackboard, code, rows_of

TWO = blackboard("a", code()) | blackboard("b", code("fixed", "fixed"))
STOCK, CORRECTED = {"a": "2.5", "b": "0"}, {"a": "0", "b": "2.5"}


def test_a_plain_rerun_uses_the_copy_when_the_original_is_gone(marking):
    marking.set_answer("fixed")
    marking.run(marking.zip(TWO))
    shutil.rmtree(marking.assignment)
    marking.give_assignment = False
    marking.out = shutil.move(marking.out, marking.home / "colleague")
    totals = marking.totals(marking.zip(blackboard("c", code("fixed", "no"))))
    assert totals == CORRECTED | {"c": "0.5"} and len(marking.graded) == 1
    assert not list(marking.out.rglob("*.py"))


def test_an_original_that_has_lost_a_file_does_not_replace_the_copy(marking):
    marking.run(marking.zip(TWO))
    (marking.assignment / "ridge.py").unlink()
    with pytest.raises(InputError, match=r"toy.ridge.py is not a file"):
        marking.run()
    marking.give_assignment = False
    assert marking.totals() == STOCK and "its copy was used" in marking.said


@pytest.mark.parametrize("given", [False, True])
def test_a_corrected_data_file_regrades_everyone(marking, given):
    marking.set_answer("right")
    assert marking.totals(marking.zip(TWO)) == STOCK
    marking.give_assignment = given
    marking.set_answer("fixed")
    assert marking.totals() == CORRECTED and "Toy has changed" in marking.said


@pytest.mark.parametrize(("answer", "computer"), [("right", None), ("other", "a colleague's")])
def test_another_version_at_the_same_path_undoes_nothing(marking, monkeypatch, answer, computer):
    marking.set_answer("right")
    marking.run(marking.zip(TWO))
    marking.set_answer("fixed")
    marking.run()
    marking.set_answer(answer)
    if computer:
        monkeypatch.setattr(socket, "gethostname", lambda: computer)
    marking.give_assignment = False
    assert marking.totals() == CORRECTED and "differs from this folder's copy" in marking.said
    marking.give_assignment = True
    assert marking.totals()["b"] == "0"


def test_the_marks_and_downloads_inside_an_assignments_folder_are_no_part_of_it(marking):
    marking.out = marking.assignment / "marks"
    marking.run(marking.zip(TWO, "toy/first.zip"))
    marking.run(marking.zip(blackboard("c", code("no")), "toy/second.zip"))
    assert len(marking.graded) == 1 and "has changed" not in marking.said
    marking.out = marking.assignment
    with pytest.raises(InputError, match="assignment's own folder"):
        marking.run(marking.zip(TWO))


TEST = b"""\
import json
from hwgrader import grades

@grades("double", 4)
def test_double(submitted):
    for x, expected in json.load(open("cases.json")):
        assert submitted(x) == expected
"""


@pytest.mark.slow
def test_with_the_real_grader_and_a_solution_outside_the_folder(hwgrader, folder_of):
    home = folder_of(
        {
            "course/work.py": b"def double(x):\n    return 2 * x\n",
            "course/hw/assignment.toml": b'title = "D"\nfiles = ["../work.py"]',
            "course/hw/test_work.py": TEST,
            "course/hw/cases.json": b"[[2, 4]]",
            "class/ann/work.py": b"def double(x):\n    return x + x\n",
            "class/bob/work.py": b"def double(x):\n    return 4\n",
            "late/cy/work.py": b"def double(x):\n    return x * 2\n",
        }
    )

    def full_marks(*args):
        assert hwgrader("class", *args, "--out", "m", cwd=home).returncode == 0
        return [row["student"] for row in rows_of(home / "m/gradebook.csv") if row["total"] == "4"]

    assert full_marks("class", "--assignment", "course/hw") == ["ann", "bob"]
    (home / "course/hw/cases.json").write_text("[[2, 4], [3, 6]]")
    assert full_marks() == ["ann"]
    shutil.rmtree(home / "course")
    assert full_marks("late") == ["ann", "cy"]
