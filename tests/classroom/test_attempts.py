"""A delivered attempt and its time never change, in whatever order the downloads come."""

import itertools

import pytest

from tests.classroom.toy import DUE, blackboard, code, moodle, rows_of, worksheet

A, B, C = code(), code(fit="no"), code(split="no")  # 2.5, 0.5 and 2
POLICY = "--due", DUE, "--late-penalty=10"
LATE = "Submitted for grading - 3 days late"


def give(marking, source, sheet, *options, name="moodle.zip"):
    """Give a Moodle download, a worksheet or both, and return the one student's row."""
    args = [*options]
    if source:
        args.append(marking.zip(moodle(source), name))
    if sheet:
        args += "--roster", marking.file("worksheet.csv", sheet)
    return marking.run(*args)["501"]


@pytest.mark.parametrize("cutoff", ["none", "2027-02-05"])
@pytest.mark.parametrize("order", [[3, 6], [6, 3]])
def test_the_same_files_saved_again_after_the_deadline_are_not_late(marking, cutoff, order):
    for day in order:
        sheet = worksheet(day, LATE) if day == 6 else worksheet(day)
        row = give(marking, A, sheet, *POLICY, "--cutoff", cutoff)
    assert (row["total"], row["submitted"]) == ("2.5", "2027-02-03 21:15:00")
    assert (row["status"], row["look"], row["late"]) == ("marked", "", "")


@pytest.mark.slow
@pytest.mark.parametrize("names", ["ddd", "abc"])
@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_the_latest_by_the_worksheets_times_is_graded(marking, order, names):
    history = [(C, 1), (B, 2), (C, 3)]
    for source, day in (history[i] for i in order):
        row = give(marking, source, worksheet(day), name=f"{names[day - 1]}.zip")
    assert (row["total"], row["look"]) == ("2", "")
    assert marking.text("students/501.html").count("Feb 2027 21:15") == 3


def test_an_old_download_given_without_its_worksheet_undoes_nothing(marking):
    give(marking, B, worksheet(1))
    give(marking, A, worksheet(2))
    assert give(marking, B, None)["total"] == "2.5" and "an earlier attempt" in marking.said
    row = marking.run(marking.zip(moodle(B) | moodle(A, 502, "Sam Lee"), "moodle.zip"))["501"]
    assert (row["total"], row["look"]) == ("2.5", "yes") and "sent again" in row["notes"]


def test_new_files_do_not_take_their_time_from_an_old_worksheet(marking):
    give(marking, B, worksheet(3), *POLICY)
    row = give(marking, A, worksheet(3))
    assert (row["submitted"], row["look"]) == ("", "yes") and "has no time" in row["notes"]
    row = give(marking, None, worksheet(6, LATE))
    assert (row["total"], row["look"]) == ("1.75", "")


def test_old_files_do_not_take_a_fresh_worksheets_time_from_the_new_ones(marking):
    give(marking, B, worksheet(3), *POLICY)
    row = give(marking, None, worksheet(6, LATE))
    assert (row["total"], row["look"]) == ("0.5", "yes") and "no download holds" in row["notes"]
    assert give(marking, B, worksheet(6, LATE))["total"] == "0.5"
    row = give(marking, A, worksheet(6, LATE))
    assert (row["total"], row["look"]) == ("1.75", "")


def test_a_download_does_not_take_its_time_from_a_worksheet_given_before_it(marking):
    give(marking, B, worksheet(1), *POLICY)
    give(marking, None, worksheet(3))
    row = give(marking, A, None)
    assert (row["submitted"], row["look"]) == ("", "yes")


@pytest.mark.parametrize(("submitted", "total"), [(3, "2.5"), (6, "1.75")])
def test_a_draft_is_listed_and_not_uploaded_until_it_is_submitted(marking, submitted, total):
    row = give(marking, A, worksheet(3, "Draft (not submitted)"), *POLICY)
    assert (row["total"], row["status"], row["look"]) == ("2.5", "draft", "yes")
    assert rows_of(marking.out / "upload.csv") == []
    row = give(marking, A, worksheet(submitted))
    assert (row["total"], row["status"]) == (total, "marked")


def test_a_marker_can_accept_a_draft(marking):
    give(marking, A, worksheet(3, "Draft (not submitted) - Assignment is overdue by: 2 days"))
    marking.adjust("501,total,2.5,You forgot to press the button")
    row = marking.run()["501"]
    assert (row["status"], row["look"]) == ("marked", "")


def test_a_changed_copy_of_a_delivered_file_is_kept_and_listed_but_not_graded(marking):
    def download(source, grade):
        receipt = f"Name: Jo (a)\nCurrent Grade: {grade}\n"
        files = blackboard("a", source) | {"Toy_a_attempt_2027-02-03-21-15-00.txt": receipt}
        return marking.run(marking.zip(files))["a"]

    download(B, "Needs Grading")
    assert download(B, "2")["look"] == ""
    row = download(A, "2")
    assert (row["total"], row["look"]) == ("0.5", "yes") and "changed copy" in row["notes"]
    assert "Also delivered, and not graded: <a" in marking.text("students/a.html")


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_the_place_of_work_sent_by_email_is_a_doubt_even_with_no_policy(marking, order):
    downloads = [blackboard("a", C), {"a/ridge.py": A, "b/ridge.py": A}]
    for number in order:
        rows = marking.run(marking.zip(downloads[number], f"{number}.zip"))
    assert "check the order" in rows["a"]["notes"] and rows["b"]["look"] == ""
