"""The decisions that take one row each. The toy assignment is out of 2.5."""

import pytest

from hwgrader.classroom.scheme import GradedTest, Scheme
from hwgrader.classroom.waivers import total_score
from hwgrader.errors import InputError
from hwgrader.result import Fault, FunctionMark, Outcome, Result
from tests.classroom.toy import DUE, blackboard, blackboard_roster, code, moodle, rows_of, worksheet

EARLY, LATE = "02-01-10-00-00", "02-05-10-00-00"


@pytest.fixture
def graded(marking):
    """ann has 2.5, bo has 0.5 after an attempt worth 2, cy is two days late, di sent nothing."""
    files = blackboard("ann", code()) | blackboard("cy", code("no"), LATE)
    files |= blackboard("bo", code("no"), EARLY) | blackboard("bo", code(fit="no"))
    roster = marking.file("r.csv", blackboard_roster("ann", "bo", "cy", "di"))
    marking.run(marking.zip(files), "--roster", roster, "--due", DUE, "--late-penalty=10")
    return marking


@pytest.mark.parametrize(
    ("rows", "totals"),
    [
        ([], "2.5 0.5 1.5 -"),
        (["bo,bonus,+0.25,"], "2.5 0.75 1.5 -"),
        (["*,bonus,0.5,", "cy,bonus,-0.25,"], "3 1 1.75 -"),
        (["*,bonus,-1,"], "1.5 0 0.5 -"),
        (["*,bonus,1,", "bo,total,1,"], "3.5 1 2.5 -"),
        (["*,test_split,waived,"], "2.5 0.5 2 -"),
        (["bo,test_toy.py::test_fit,Waived,"], "2.5 2.5 1.5 -"),
        (["*,test_fit,waived,", "bo,test_fit,waived,"], "2.5 2.5 1.5 -"),
        (["*,test_fit,waived,", "bo,Ridge.fit,1,"], "2.5 1.5 1.5 -"),
        (["*,split,0.5,", "ann,split,0,"], "2 0.5 2 -"),
        (["*,total,2,"], "2 2 2 -"),
        (["bo,attempt,1,"], "2.5 2 1.5 -"),
        (["*,attempt,2,"], "2.5 0.5 1.5 -"),
        (["*,attempt,1,"], "2.5 2 1.5 -"),
        (["*,due,2027-02-05,", "cy,due,2027-02-04,"], "2.5 0.5 2 -"),
        (["di,partner,CY,"], "2.5 0.5 1.5 1.5"),
        (["di,partner,bo,", "bo,attempt,1,", "bo,split,0.25,"], "2.5 2.25 1.5 2.25"),
        (["ann,partner,bo,", "bo,total,0,"], "0.5 0 1.5 -"),
        (["ann,excused,yes,"], "- 0.5 1.5 -"),
        (["*,excused,yes,", "bo,excused,no,"], "- 0.5 - -"),
        (["bo,seen,yes,", "di,seen,yes,"], "2.5 0.5 1.5 -"),
    ],
)
def test_rows_give_these_marks_in_the_gradebook_and_the_upload(graded, rows, totals):
    graded.adjust(*rows)
    expected = dict(zip(["ann", "bo", "cy", "di"], totals.split()))
    assert {id_: total or "-" for id_, total in graded.totals().items()} == expected
    assert graded.uploaded() == {s: f"{4 * float(t):g}" for s, t in expected.items() if t != "-"}
    assert graded.graded == []


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (["bo,bonus,much,"], "from -2.5 to 2.5"),
        (["bo,bonus,-1,5"], "write -1.5"),
        (["bo,attempt,3,"], "bo has 2 attempts"),
        (["di,attempt,1,"], "di has 0 attempts"),
        (["bo,attempt,1.5,"], "attempt must be a number"),
        (["di,partner,ed,"], 'no student "ed"'),
        (["di,partner,di,"], "their own partner"),
        (["di,partner,bo,", "bo,partner,ann,"], "partner too, at adjustments.csv, line 3"),
        (["bo,attempt,1,", "bo,partner,ann,"], "choose the attempt for ann"),
        (["*,partner,ann,"], "for one student"),
        (["*,test_fat,waived,"], 'no test "test_fat"'),
        (["*,test_fit,2,"], "takes the value waived"),
        (["bo,excused,ill,"], "yes or no"),
    ],
)
def test_a_row_that_cannot_apply_names_its_line(graded, rows, words):
    graded.adjust(*rows)
    with pytest.raises(InputError, match=f"adjustments.csv, line 2: .*{words}"):
        graded.run()


def test_a_bonus_and_a_seen_follow_a_regrade(graded):
    graded.adjust("ann,bonus,-0.25,", "bo,seen,yes,Between markers")
    assert graded.run()["bo"]["look"] == ""
    assert "Between markers" not in graded.text("feedback/bo.txt")
    graded.set_answer("no")
    rows = graded.run()
    assert (rows["ann"]["total"], rows["bo"]["total"], rows["bo"]["look"]) == ("0", "2", "")


def test_seen_covers_neither_new_work_nor_a_new_doubt(graded):
    graded.adjust("bo,seen,yes,", "ann,seen,yes,")
    graded.run()
    row = graded.run(graded.zip(blackboard("bo", code(fit="nor"), "02-03-22-00-00")))["bo"]
    assert (row["status"], row["look"]) == ("marked", "yes")
    graded.set_answer("another")
    assert graded.run()["ann"]["look"] == "yes"


def test_a_chosen_attempt_has_its_own_feedback_and_may_be_past_the_cutoff(graded):
    graded.adjust("*,attempt,1,")
    assert graded.run("--cutoff=2027-02-04")["cy"]["status"] == "after the cutoff"
    graded.adjust("bo,attempt,1,Wrong file", "cy,attempt,1,")
    rows = graded.run()
    assert [(rows[s]["total"], rows[s]["look"]) for s in ("bo", "cy")] == [("2", ""), ("1.5", "")]
    feedback = graded.text("feedback/bo.txt")
    assert "Attempt 1 of 2 counts" in feedback and "Wrong file" in feedback
    assert "\nsplit" in feedback and "\nRidge.fit" not in feedback


def test_a_chosen_attempt_is_listed_if_its_number_comes_to_mean_another(graded):
    graded.adjust("bo,attempt,2,")
    graded.run()
    row = graded.run(graded.zip(blackboard("bo", code("no"), "02-01-09-00-00")))["bo"]
    assert row["status"] == "work changed"


def test_a_partner_shares_an_extension_but_not_its_reason_and_is_listed_on_new_work(graded):
    graded.adjust("di,partner,cy,", "cy,due,2027-02-06,In hospital")
    assert graded.run()["di"]["total"] == "2"
    assert "work of Jo Cy" in graded.text("feedback/di.txt")
    assert "hospital" not in graded.text("feedback/di.txt")
    rows = graded.run(graded.zip(blackboard("cy", code(), "02-06-10-00-00")))
    assert (rows["cy"]["status"], rows["di"]["status"]) == ("marked", "work changed")


def test_a_partners_total_is_not_shared_in_silence(graded):
    graded.adjust("di,partner,ann,", "ann,total,0,")
    row = graded.run()["di"]
    assert row["look"] == "yes" and "total of 0 is not shared" in row["notes"]


def test_an_excused_student_is_told_and_waits_for_nothing(graded):
    graded.adjust("di,excused,yes,Away with the team", "bo,excused,yes,")
    assert graded.run()["di"]["status"] == "excused"
    assert "0 waiting" in graded.said and "Excuse bo, di in Blackboard" in graded.said
    assert "Away with the team" in graded.text("feedback/di.txt")


def test_the_feedback_says_how_the_upload_is_scaled(graded):
    assert "In Blackboard, 0.5 / 2.5 is scaled to 2 / 10." in graded.text("feedback/bo.txt")
    roster = blackboard_roster("ann", "bo", "cy").replace("Pts: 10", "Pts: 2.5")
    graded.run("--roster", graded.file("r.csv", roster))
    assert "scaled" not in graded.text("feedback/bo.txt")


def test_moodle_gets_no_more_than_its_maximum(marking):
    marking.run(marking.zip(moodle(code())), "--roster", marking.file("r.csv", worksheet(1)))
    marking.adjust("501,bonus,1,")
    assert marking.totals() == {"501": "3.5"}
    assert rows_of(marking.out / "upload.csv")[0]["Grade"] == "10"
    assert "so it shows 10 / 10" in marking.text("feedback/501.txt")


def test_sheets_are_read_together_and_a_conflict_names_both_lines(graded):
    graded.adjust("ann,total,1,Agreed", "bo,bonus,1,")
    graded.file("marks/Adjustments Jo.CSV", "item;student;value;reason\ntotal;ann;1;Agreed\n")
    graded.file("marks/adjustments-al.csv", "student,item,value\ncy,total,2")
    assert list(graded.totals().values()) == ["1", "1.5", "2", ""]
    graded.file("marks/adjustments-al.csv", "student,item,value\nBO,bonus,0.5")
    with pytest.raises(InputError, match=r"adjustments.csv, line 3: adjustments-al.csv, line 2"):
        graded.run()


def test_a_lost_sheet_comes_back_and_a_renamed_one_does_not(graded):
    sheet = graded.file("marks/adjustments-al.csv", "student,item,value\n*,bonus,-0.5")
    rows = graded.run()
    sheet = sheet.rename(sheet.with_name("adjustments-jo.csv"))
    assert graded.run() == rows and not (graded.out / "adjustments-al.csv").exists()
    sheet.unlink()
    assert graded.run() == rows and "adjustments-jo.csv was missing" in graded.said
    assert graded.run() == rows and rows["ann"]["total"] == "2"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_written_part_that_is_added_later_gets_its_rows(graded, encoding):
    typed = "Item;Student;Value;Reason\r\nbonus;ann;1;Très bien".encode(encoding)
    sheet = graded.file("marks/adjustments.csv", typed)
    graded.file("marks/adjustments-al.csv", "student,item,value\nbo,essay,")
    graded.add_essay()
    graded.run()
    graded.run()
    assert sheet.read_bytes().startswith(typed)
    assert sheet.read_bytes().decode(encoding).splitlines()[2:] == ["essay;ann;;", "essay;cy;;"]


def test_a_written_part_may_be_called_bonus(graded):
    graded.file("toy/assignment.toml", 'title = "Toy"\nfiles = ["ridge.py"]\n[written]\nbonus = 1')
    graded.adjust("ann,bonus,1,")
    row = graded.run()["ann"]
    assert (row["bonus"], row["total"], row["status"]) == ("1", "3.5", "marked")


def test_waiving_gives_back_no_more_than_a_near_miss_cost():
    """Three tests of 2 points fail for one mistake, which costs 3."""
    fault = Fault("the sign is wrong")
    outcomes = [Outcome("", 2, fault, credit, name) for credit, name in enumerate("abc")]
    result = Result([FunctionMark("f", "f.py", [*outcomes, Outcome("", 4, name="d")], [fault])])
    scores = [total_score(result, set(waived)) for waived in ("", "d", "a", "ab", "abc")]
    assert scores == [7, 7, 7, 8, 10]


def test_a_test_is_offered_by_its_shortest_name_that_means_nothing_else():
    names = ["a.py::test_x", "b.py::TestB::test_x", "a.py::test_y[1::2]", "a.py::fit"]
    scheme = Scheme("Toy", {"fit": 4}, {}, [GradedTest(name, "", "fit", 1) for name in names])
    short = ["a.py::test_x", "TestB::test_x", "test_y[1::2]", "a.py::fit"]
    assert [scheme.short_name(name) for name in names] == short
