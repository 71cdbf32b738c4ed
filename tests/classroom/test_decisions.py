"""Lateness, adjustments and written parts. The toy assignment is out of 2.5."""

import random
import zoneinfo
from datetime import datetime, timedelta

import pytest

from hwgrader.classroom.lateness import Policy
from hwgrader.errors import InputError
from hwgrader.times import format_time, parse_times
from tests.classroom.toy import DUE, blackboard, blackboard_roster, code, rows_of

TIMES = {"a": "02-03-23-59-59", "b": "02-04-00-00-00", "c": "02-04-23-59-30", "d": "02-20-09-00-00"}


@pytest.fixture
def latecomers(marking):
    return marking.zip(
        {n: c for u, t in TIMES.items() for n, c in blackboard(u, code(), t).items()}
    )


def test_lateness_is_reported_and_then_charged_for_each_day_begun(marking, latecomers):
    rows = marking.run(latecomers, "--due", DUE).values()
    assert [(r["total"], r["late"], r["days_late"]) for r in rows] == [
        ("2.5", "", "0"),
        ("2.5", "yes", "1"),
        ("2.5", "yes", "1"),
        ("2.5", "yes", "17"),
    ]
    assert marking.totals("--late-penalty", 10) == {"a": "2.5", "b": "2.25", "c": "2.25", "d": "0"}
    assert "Your mark: 2.25 / 2.5" in marking.text("feedback/b.txt")
    assert "4 Feb 2027 00:00, 1 day late" in marking.text("feedback/b.txt")
    assert set(marking.totals("--late-penalty=0", "--due=none").values()) == {"2.5"}


def test_an_extension_moves_the_due_time_and_the_cutoff(marking, latecomers):
    rows = marking.run(latecomers, "--due", DUE, "--late-penalty=10", "--cutoff=2027-02-10")
    assert (rows["d"]["total"], rows["d"]["status"]) == ("", "after the cutoff")
    marking.adjust("d,due,2027-02-20,In hospital")
    assert marking.totals()["d"] == "2.5"
    assert "In hospital" in marking.text("feedback/d.txt")


def test_an_earlier_attempt_that_is_worth_more_is_listed_with_both_marks(marking):
    files = blackboard("worse", code(), "02-01-10-00-00") | blackboard("worse", code(fit="no"))
    files |= blackboard("late", code("no")) | blackboard("late", code(), "02-06-10-00-00")
    files |= blackboard("better", code("no"), "02-01-10-00-00") | blackboard("better", code())
    rows = marking.run(marking.zip(files), "--due", DUE, "--late-penalty=10")
    assert [row["look"] for row in rows.values()] == ["", "yes", "yes"]
    assert "attempt 1 scores 2.5, but the one graded scores 0.5" in rows["worse"]["notes"]
    assert "scores 2, but the one graded scores 1.75, after late" in rows["late"]["notes"]
    assert marking.totals("--cutoff", "2027-02-05")["late"] == "2"
    marking.adjust("worse,total,2.5,The first attempt counts")
    assert marking.run()["worse"]["look"] == ""


def test_the_same_code_sent_again_is_not_late_but_a_written_part_may_be(marking):
    marking.add_essay()
    files = blackboard("a", code()) | blackboard("a", code(), TIMES["d"])
    files |= blackboard("a", b"%PDF", TIMES["d"], "essay.pdf")
    row = marking.run(marking.zip(files), "--due", DUE, "--late-penalty=10")["a"]
    assert (row["total"], row["late"], row["look"]) == ("2.5", "", "yes")
    assert "an attempt of 20 Feb 2027 09:00 is late" in row["notes"]


def test_a_policy_that_cannot_work_is_refused(marking, latecomers):
    with pytest.raises(InputError, match="needs --due"):
        marking.run(latecomers, "--late-penalty=10")
    with pytest.raises(InputError, match="cutoff, 1 Feb 2027 23:59, is before"):
        marking.run(latecomers, "--due", DUE, "--cutoff=2027-02-01")


def test_a_slip_and_the_penalty_stay_under_a_functions_new_points_but_not_a_total(marking):
    source = code(fit="no", top="import plots")
    files = blackboard("a", source, TIMES["b"]) | blackboard("b", source, TIMES["b"])
    row = marking.run(marking.zip(files), "--due", DUE, "--late-penalty=4")["a"]
    assert (row["total"], row["slip_cost"], row["late_penalty"]) == ("0.15", "0.25", "0.1")
    assert "ridge.py lost 0.25 points: line 1: plots is not allowed" in row["notes"]
    marking.adjust("a,Ridge.fit,1.5,Nearly", "b,total,2,Agreed in person")
    before = marking.text("adjustments.csv")
    rows = marking.run()
    assert (rows["a"]["total"], rows["a"]["Ridge.fit"], rows["b"]["total"]) == ("1.65", "1.5", "2")
    assert "a: 0.15 -> 1.65" in marking.said and "Nearly" in marking.text("feedback/a.txt")
    assert marking.text("adjustments.csv") == before and marking.graded == []


def test_work_that_could_not_be_read_waits_for_a_person(marking):
    download = marking.zip(blackboard("a", b"Rar!", file="work.rar"))
    row = marking.run(download, "--roster", marking.file("r.csv", blackboard_roster("a")))["a"]
    assert (row["total"], row["status"], row["look"]) == ("", "nothing to grade", "yes")
    assert rows_of(marking.out / "upload.csv") == [] and row["split"] == ""
    assert "no mark yet" in marking.text("feedback/a.txt")
    marking.run(marking.zip(blackboard("b", code(split="no"))))
    assert "Mean 2.0, median 2," in marking.text("summary.html")
    marking.add_essay()
    marking.adjust("a,essay,2,")
    assert marking.run()["a"]["status"] == "nothing to grade"
    marking.adjust("a,essay,2,", "a,split,0.5,")
    assert marking.run()["a"]["status"] == "marked"


def test_only_a_finished_mark_is_uploaded(marking):
    marking.add_essay()
    roster = marking.file("r.csv", blackboard_roster("a", "b", "c", "d"))
    rows = marking.run(
        marking.zip(blackboard("a", code()) | blackboard("b", code())), "--roster", roster
    )
    assert rows["a"]["status"] == "unfinished" and rows_of(marking.out / "upload.csv") == []
    assert "so far: 2.5 / 4.5" in marking.text("feedback/a.txt")
    form = marking.text("adjustments.csv")
    form = form.replace('"a","essay",""', '"a","essay","1.1"') + "c,total,0,Nothing sent\r\n"
    marking.file("marks/adjustments.csv", form)
    assert marking.run()["a"]["essay"] == "1.1"
    uploaded = [list(row.values())[2:4] for row in rows_of(marking.out / "upload.csv")]
    assert uploaded == [["a", "8"], ["c", "0"]]  # 3.6 of 4.5


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbfStudent;Item;Value\r\n7;RIDGE.FIT;1,5\r\n;;\r\n7;Due;05.02.2027 23:59",
        "student\titem\tvalue\n007\tridge.fit\t1.5\n007\tdue\t2/5/27 11:59 PM\n".encode("utf-16"),
        b'sep=,\nChanges\n\nitem, student,VALUE,by\nRidge.fit,007,"1,50",me\ndue,007,05/02/2027\n',
        "student,item,value,reason\r7,Ridge.fit,1.5,née\r7,due,5-Feb-27,\r".encode("cp1252"),
    ],
)
def test_adjustments_as_spreadsheets_save_them(marking, saved):
    download = marking.zip(blackboard("007", code(fit="no"), "02-06-10-00-00"))
    marking.run(download, "--due", DUE, "--late-penalty=10")
    marking.file("marks/adjustments.csv", saved)
    assert marking.totals() == {"007": "1.75"}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("e,total,1,", 'no student "e"'),
        ("a,fit,1,", 'no item "fit": there are split, Ridge.fit, total, due'),
        ("a,split,0.6,", "from 0 to 0.5"),
        ("a,total,-1,", "from 0 to 2.5"),
        ("a,total,+1,bonus", "would set total to 1, not add"),
        ("a,split,+0.5,", "would set split to 0.5, not add"),
        ("a,total,nan,", "from 0 to 2.5"),
        ("a,total,,", "from 0 to 2.5"),
        ("a,total,1,5", "write 1.5"),
        ("a,total,1,5,kind", "in no column"),
        ('a,total,1,"kind\nc,total,2,', "quotation marks"),
        ("B,TOTAL,2,", "line 2 already sets total"),
        ("a,due,soon,", "must be a time"),
        ("a,due,2026-02-05,", "before the class's due time"),
        ("a,due,3/4/2027,", "2027-03-04T23:59 or 2027-04-03T23:59"),
    ],
)
def test_a_bad_adjustment_stops_the_run_and_names_its_line(marking, latecomers, line, words):
    marking.run(latecomers, "--due", DUE)
    before = marking.text("gradebook.csv")
    marking.adjust("b,total,1,", line)
    with pytest.raises(InputError, match=f"adjustments.csv, line 3: .*{words}"):
        marking.run()
    assert marking.text("gradebook.csv") == before


def test_any_time_is_read_back_however_it_is_written():
    rng = random.Random(0)
    forms = ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S", "%d.%m.%Y %H:%M", "%A, %d %B %Y, %I:%M %p"]
    forms += ["%b %d, %Y %I:%M%p", "%Y/%m/%d %H:%M"]
    for _ in range(200):
        time = datetime(2027, 1, 1) + timedelta(minutes=rng.randrange(10**6))
        for text in (format_time(time), *map(time.strftime, forms)):
            assert parse_times(text) == [time], text
        for form in ("%m/%d/%y %H:%M", "%d-%m-%Y %H:%M"):
            assert time in parse_times(time.strftime(form))
    assert parse_times("2027-02-30") == parse_times("2027-02-03 25:00") == parse_times("2027") == []
    assert parse_times("46423,99930556") == parse_times("46423") == [datetime(2027, 2, 5, 23, 59)]


def test_days_late_counts_the_days_begun():
    rng, due = random.Random(0), datetime(2027, 2, 3, 17)
    for _ in range(200):
        days, seconds = rng.randrange(-3, 30), rng.randrange(60, 24 * 3600)
        assert Policy(due).days_late(due + timedelta(days, seconds)) == max(0, days + 1)


def test_a_zero_is_uploaded_but_listed_until_a_person_confirms_it(marking):
    files = blackboard("a", code("wrong", "wrong")) | blackboard("b", code(fit="wrong"))
    rows = marking.run(marking.zip(files))
    assert [(row["total"], row["status"], row["look"]) for row in rows.values()] == [
        ("0", "marked", "yes"),
        ("0.5", "marked", ""),
    ]
    marking.adjust("a,total,0,It is the starter")
    assert marking.run()["a"]["look"] == ""


@pytest.mark.parametrize("others", [0, 30])
def test_adjustments_that_were_sorted_with_their_header_all_apply(marking, others):
    users = ["ann", *(f"b{number}" for number in range(others)), "zed"]
    late = {n: c for u in users for n, c in blackboard(u, code(), TIMES["b"]).items()}
    marking.run(marking.zip(late), "--due", DUE, "--late-penalty=10")
    lines = ["student,item,value,reason", *(f"{user},due,2027-02-05,Ill" for user in users)]
    marking.file("marks/adjustments.csv", "\n".join(sorted(lines)))
    assert marking.totals() == dict.fromkeys(users, "2.5")
    marking.file("marks/adjustments.csv", "\n".join(["anne,total,1,", *lines]))
    with pytest.raises(InputError, match=r'line 1: there is no student "anne"'):
        marking.run()


def receipt(time, zone):
    text = f"Name: Jo (a)\nAssignment: Toy\nDate Submitted: Monday, 2027 12:29:00 AM {zone}\n"
    return blackboard("a", code(), time) | {f"Toy_a_attempt_2027-{time}.txt": text}


@pytest.mark.skipif(not zoneinfo.available_timezones(), reason="needs the time zone database")
@pytest.mark.parametrize(
    ("due", "sent", "zone", "options", "days"),
    [  # New York's clocks go forward on 14 March 2027, and back on 7 November
        ("2027-03-13", "03-15-00-29-00", "EDT", [], "1"),
        ("2027-03-13", "03-15-00-29-00", "", ["--time-zone=America/New_York"], "1"),
        ("2027-03-13", "03-15-00-29-00", "", [], "2"),
        ("2027-03-13", "03-15-00-29-00", "MST", [], "2"),  # Arizona's do not change
        ("2027-03-13", "03-15-01-29-00", "EDT", [], "2"),
        ("2027-11-06", "11-07-23-29-00", "EST", ["--time-zone=America/New_York"], "2"),
    ],
)
def test_hours_count_across_a_clock_change(marking, due, sent, zone, options, days):
    marking.run(marking.zip(receipt(sent, zone)), "--due", due, *options)
    row = marking.run()["a"]
    assert (row["days_late"], row["look"]) == (days, "")


def test_without_a_zone_database_a_near_case_is_listed(marking, monkeypatch):
    def unknown(name):
        raise zoneinfo.ZoneInfoNotFoundError(name)

    monkeypatch.setattr("hwgrader.classroom.lateness.ZoneInfo", unknown)
    row = marking.run(marking.zip(receipt("03-15-00-29-00", "EDT")), "--due=2027-03-13")["a"]
    assert row["look"] == "yes" and "clock change" in row["notes"]
    assert marking.run("--due=2027-03-13 12:00")["a"]["look"] == ""
    with pytest.raises(InputError, match=r"unknown here.*tzdata"):
        marking.run("--time-zone=America/New_York")
