"""A decision belongs to what the marker saw, and a person's mark is never replaced in silence."""

import pytest

from tests.classroom.toy import blackboard, blackboard_roster, code, moodle, worksheet

RIGHT, HALF = code(), code(fit="no")
LATER = "02-05-10-00-00"


def state(row):
    return row["total"], row["status"], row["look"]


def export(marking, **marks):
    return "--roster", marking.file("r.csv", blackboard_roster("a", "b", **marks))


@pytest.mark.parametrize("run_between", [False, True])
def test_a_zero_for_nothing_is_listed_from_when_work_arrives_until_renewed(marking, run_between):
    marking.run(marking.zip(blackboard("a", RIGHT)), *export(marking))
    marking.adjust("b,total,0,Nothing was handed in")
    if run_between:
        assert state(marking.run()["b"]) == ("0", "marked", "")
    marking.run(marking.zip(blackboard("b", RIGHT)))
    assert state(marking.run()["b"]) == ("0", "work changed", "yes")
    assert "changed since you set total" in marking.text("summary.html")
    assert marking.uploaded() == {"a": "10"}
    marking.adjust("b,total,0,Handed in after the solutions came out")
    assert state(marking.run()["b"]) == ("0", "marked", "")
    marking.adjust()
    assert state(marking.run()["b"]) == ("2.5", "marked", "")


def test_saving_the_sheet_another_way_or_putting_a_row_back_renews_nothing(marking):
    marking.run(marking.zip(blackboard("a", HALF)))
    marking.adjust("a,total,1.5,Très bien")
    marking.run()
    marking.run(marking.zip(blackboard("a", RIGHT, LATER)))
    assert "a: still 1.5 by hand, but the tests went from 0.5 to 2.5" in marking.said
    saved = "Student;Item;Value;Reason\r\n\r\nA;Total;1,50;Très bien \r\n".encode("cp1252")
    for content in (b"", saved):
        marking.file("marks/adjustments.csv", content)
        row = marking.run()["a"]
    assert state(row) == ("1.5", "work changed", "yes")


@pytest.mark.parametrize(
    ("row", "sent", "listed"),
    [
        ("a,Ridge.fit,1,", blackboard("a", code("x", "y"), LATER), True),
        ("a,essay,1,", blackboard("a", b"%PDF", LATER, "essay.pdf"), True),
        ("a,total,1,", {f"Toy_a_attempt_2027-{LATER}.txt": "Comments:\nPlease look again"}, True),
        ("a,total,1,", blackboard("a", HALF, LATER), False),
        ("a,total,1,", blackboard("b", RIGHT), False),
        ("a,due,2027-02-09,", blackboard("a", RIGHT, LATER), False),
    ],
)
def test_what_counts_as_a_change_of_the_work(marking, row, sent, listed):
    marking.add_essay()
    marking.run(marking.zip(blackboard("a", HALF)))
    marking.adjust(row)
    marking.run()
    marking.set_answer("another")
    assert ("has changed since" in marking.run(marking.zip(sent))["a"]["notes"]) == listed


def test_points_do_not_pass_to_the_attempt_that_a_new_cutoff_brings_in(marking):
    files = blackboard("a", HALF) | blackboard("a", RIGHT, LATER)
    marking.run(marking.zip(files), "--cutoff=2027-02-04")
    marking.adjust("a,Ridge.fit,1,Nearly")
    assert marking.run()["a"]["status"] == "marked"
    assert state(marking.run("--cutoff=none")["a"]) == ("1.5", "work changed", "yes")


def test_a_decision_follows_a_student_whose_id_changes_when_their_work_arrives(marking):
    roster = (
        "Username,Last Name,First Name,Toy Points Grade <Numeric MaxPoints:5>,"
        "End-of-Line Indicator\n#al,Ash,Al,,#\n#rp,Park,Robin,,#\n"
    )
    download = marking.zip({"1-9 - Al Ash - Feb 3, 2027 915 PM/ridge.py": RIGHT})
    marking.run(download, "--roster", marking.file("r.csv", roster))
    marking.adjust("rp,total,0,Nothing was handed in")
    marking.run()
    rows = marking.run(marking.zip({"2-9 - Robin Park - Feb 4, 2027 915 PM/ridge.py": RIGHT}))
    assert state(rows["2"]) == ("0", "work changed", "yes")


def test_a_deleted_sheet_is_written_again_with_its_decisions(marking):
    marking.run(marking.zip(blackboard("a", HALF, LATER)), "--due=2027-02-03", "--late-penalty=10")
    marking.adjust("a,Ridge.fit,1.5,=Nearly", "a,due,5/2/2027,Ill", "a,split,0,Withdrawn")
    marking.run()
    marking.adjust("a,Ridge.fit,1.5,=Nearly", "a,due,5/2/2027,Ill")
    rows = marking.run()
    (marking.out / "adjustments.csv").unlink()
    assert marking.run() == rows and "written again with its 2 decisions" in marking.said
    assert marking.run() == rows and rows["a"]["total"] == "2"


@pytest.mark.parametrize("cell", ["0", "0.00", "9", "12", "50%", "Misconduct"])
def test_a_mark_that_a_person_entered_is_listed_and_left_alone(marking, cell):
    files = blackboard("a", RIGHT) | blackboard("b", RIGHT)
    marking.run(marking.zip(files), *export(marking, a=cell, b="Needs Grading"))
    assert state(marking.run()["a"]) == ("2.5", "marked elsewhere", "yes")
    assert marking.uploaded() == {"b": "10"}
    marking.adjust("a,total,2.5,The appeal was upheld")
    assert state(marking.run()["a"]) == ("2.5", "marked", "")


def test_a_decision_from_before_that_mark_does_not_overwrite_it(marking):
    marking.run(marking.zip(blackboard("a", HALF)), *export(marking))
    marking.adjust("a,total,2,Agreed")
    assert marking.run(*export(marking, a="0"))["a"]["status"] == "marked elsewhere"
    marking.adjust("a,total,0,Misconduct")
    assert state(marking.run()["a"]) == ("0", "marked", "")


def test_the_folders_own_mark_is_replaced_until_a_person_types_it_back(marking):
    marking.run(marking.zip(blackboard("a", HALF)), *export(marking))
    marking.run(marking.zip(blackboard("a", RIGHT, LATER)), *export(marking, a="2.00"))
    assert state(marking.run()["a"]) == ("2.5", "marked", "")
    marking.run(*export(marking, a="10.00"))
    assert marking.run(*export(marking, a="2.00"))["a"]["status"] == "marked elsewhere"


def test_a_persons_mark_stays_theirs_though_ours_once_agreed(marking):
    marking.run(marking.zip(blackboard("a", code("no", "no"))), *export(marking, a="0"))
    row = marking.run(marking.zip(blackboard("a", RIGHT, LATER)))["a"]
    assert state(row) == ("2.5", "marked elsewhere", "yes")


def test_moodle_may_show_our_mark_rounded_or_have_locked_it(marking):
    def run(source, day, **cells):
        sheet = worksheet(day, **cells).replace("10.00", "7")
        return marking.run(marking.zip(moodle(source)), "--roster", marking.file("r", sheet))["501"]

    run(HALF, 1)  # 1.4 of 7
    assert state(run(RIGHT, 2, grade="1")) == ("2.5", "marked", "")
    assert "locked" in run(RIGHT, 2, grade="1", changeable="No")["notes"]
