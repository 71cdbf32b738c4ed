"""From each system's export to the files that go back."""

import zipfile

import pytest

from hwgrader.classroom.roster import read_roster
from hwgrader.errors import InputError
from tests.classroom.toy import DUE, blackboard, blackboard_roster, code, rows_of

HALF, MOST = code(fit="no"), code(split="no")  # a fifth and four fifths of the points


def feedback_zip(marking):
    with zipfile.ZipFile(marking.out / "feedback.zip") as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_blackboard_gets_its_own_encoding_one_column_and_feedback_on_one_line(marking):
    identity = ["Last Name", "First Name", "Username", "Student ID", "Last Access", "Availability"]
    items = ["Total [Total Pts: up to 50 Score] |1", "HW1 [Total Pts: 20] |2"]
    items.append("Toy [Total Pts: 30 Score] |3")
    export = [
        identity + items,
        ["Müller", "Zoë", "007", "1", "", "Yes", "9", "9", "Needs Grading"],
        ["Away", "Al", "al", "2", "", "Yes", "9", "9", ""],
    ]
    text = "".join("\t".join(f'"{cell}"' for cell in row) + "\r\n" for row in export)
    roster = marking.file("gc.xls", text.encode("utf-16"))
    download = marking.zip(blackboard("007", MOST) | blackboard("ghost", code()))
    with pytest.raises(InputError, match=r'several items: give --column with one of "HW1", "Toy"'):
        marking.run(download, "--roster", roster)
    assert not marking.out.exists()

    rows = marking.run(download, "--roster", roster, "--column", "toy")
    assert [(s, row["total"], row["status"], row["look"]) for s, row in rows.items()] == [
        ("007", "2", "marked", ""),
        ("al", "", "no submission", ""),
        ("ghost", "2.5", "unmatched", "yes"),
    ]
    assert "ghost: not on the roster" in marking.said
    marking.adjust("7,split,0.25,<b>half</b> & né")
    marking.run()
    data = (marking.out / "upload.xls").read_bytes()
    assert data.startswith(b'\xff\xfe"\0L\0')
    header, row = (line[1:-1].split('"\t"') for line in data.decode("utf-16").splitlines())
    comments = ["Grading Notes", "Notes Format", "Feedback to Learner", "Feedback Format"]
    assert header == [*identity, items[2], *comments]
    assert row[:9] == [*export[1][:6], "27", "", "SMART_TEXT"] and row[10] == "HTML"
    assert "&lt;b&gt;half&lt;/b&gt; &amp; n&#233;<br>" in row[9]


def test_blackboard_keeps_the_markers_notes_and_warns_before_lowering_a_mark(marking):
    export = "Username,Toy [Total Pts: 10] |7,Grading Notes,Notes Format\nann,9,see me,HTML\n"
    rows = marking.run(marking.zip(blackboard("ann", MOST)), "--roster", marking.file("r", export))
    (row,) = rows_of(marking.out / "upload.csv")
    assert (row["Grading Notes"], row["Notes Format"]) == ("see me", "HTML")
    assert "lowers the roster's 9 to 8" in rows["ann"]["notes"]


def test_only_a_regrade_silences_the_warning_of_a_lowered_mark(marking):
    marking.add_essay()
    roster = marking.file("r", "Username,Toy [Total Pts: 9] |7\nann,9\n")
    marking.run(marking.zip(blackboard("ann", MOST)), "--roster", roster)
    rows = "ann,essay,2,", "ann,due,2027-02-05,Ill"
    marking.adjust(*rows)
    assert "lowers the roster's 9 to 8" in marking.run()["ann"]["notes"]
    for regrade in ("ann,split,0,Read again", "ann,total,4,Read again"):
        marking.adjust(*rows, regrade)
        assert marking.run()["ann"]["look"] == ""


@pytest.mark.parametrize(("comma", "point"), [(",", "."), (";", ",")])
def test_canvas(marking, comma, point):
    def local(text):
        return text.replace("|", comma).replace(".", point).replace("\n", "\r\n")

    export = local(
        "Student|ID|SIS User ID|Section|HW1 (4)|Toy (5)|Current Score\n"
        "|||||Manual Posting|\n"
        "    Points Possible||||10.00|7.00|(read only)\n"
        "Robin Park|41|8001|S1|3.00||\nEx Cused|42|8002|S1||EX|\nTest Student|43||S1|||\n"
    )
    files = {"park_2_robin_41_907_ridge.py": HALF, "park_2_robin_41_911_notes.pdf": b"%PDF"}
    files |= {"cusedex_42_908_ridge.py": code(), "other_44_909_ridge.py": code()}
    roster = marking.file("grades.csv", export)
    rows = marking.run(marking.zip(files), "--roster", roster, "--column=Toy", "--due", DUE)
    assert [row["status"] for row in rows.values()][1:3] == ["excused", "no submission"]
    assert marking.text("upload.csv") == local(
        "Student|ID|SIS User ID|Section|Toy (5)\n||||Manual Posting\n"
        "    Points Possible||||7.00\nRobin Park|41|8001|S1|1.4\n"
    )
    ((name, text),) = feedback_zip(marking).items()
    assert name == "parkrobin_41_911_feedback.txt" and text.startswith("Toy feedback for 41")
    assert "no times, so the late policy was applied to nobody" in marking.said
    assert "applied to nobody" in marking.text("summary.html")


WORKSHEET = (
    '\ufeffIdentifier,"Full name",Status,Grade,"Maximum grade","Last modified (submission)",'
    '"Last modified (grade)","Feedback comments"\n'
    '"Participant 501","Robin O\'Park","Submitted for grading - 1 day late",,100.00,'
    '"Thursday, 4 February 2027, 9:15 PM",-,"Good start"\n'
    '"Participant 502","Sam Lee","No submission",,100.00,-,-,\n'
)


def test_moodle_takes_its_times_from_the_worksheet_and_never_a_group_for_a_person(marking):
    files = {
        "Robin OPark_501_assignsubmission_file/ridge.py": code(),
        "Team Red_502_assignsubmission_file/ridge.py": code(),
    }
    roster = marking.file("grades.csv", WORKSHEET)
    rows = marking.run(marking.zip(files), "--roster", roster, "--due", DUE, "--late-penalty=10")
    assert {student: row["status"] for student, row in rows.items()} == {
        "501": "marked",
        "502": "unmatched",
        "502 (roster)": "no submission",
    }
    assert marking.text("upload.csv").splitlines() == [
        "\ufeffIdentifier,Full name,Status,Grade,Maximum grade,Last modified (submission),"
        "Last modified (grade)",
        "Participant 501,Robin O'Park,Submitted for grading - 1 day late,90,100.00,"
        '"Thursday, 4 February 2027, 9:15 PM",-',
    ]
    assert list(feedback_zip(marking)) == ["Robin OPark_501_assignsubmission_file_/feedback.txt"]


def test_a_moodle_resubmission_never_borrows_the_time_of_another_attempt(marking):
    name, roster = "Robin OPark_501_assignsubmission_file/ridge.py", marking.file("r", WORKSHEET)
    marking.run(marking.zip({name: HALF}), "--roster", roster, "--cutoff", "2027-02-06")
    row = marking.run(marking.zip({name: code()}, "later.zip"))["501"]
    assert (row["total"], row["submitted"]) == ("2.5", "") and "has no time" in row["notes"]
    fresh = marking.file("r", WORKSHEET.replace("Thursday, 4", "Monday, 8"))
    row = marking.run("--roster", fresh)["501"]
    assert (row["total"], row["submitted"]) == ("0.5", "2027-02-04 21:15:00")


def test_a_moodle_worksheet_in_another_language(marking):
    header = "ID,Vollständiger Name,Status,Bewertung,Bestwertung,Änderbar,Geändert,Kommentar\r\n"
    row = 'Teilnehmer/in501,Zoë Park,Abgegeben,{},"8,00",Ja,-,Gut\r\n'
    download = marking.zip({"Zoë Park_501_assignsubmission_file/ridge.py": MOST})
    marking.run(download, "--roster", marking.file("r.csv", header + row.format("")))
    assert marking.text("upload.csv") == header + row.format('"6,4"')


def test_brightspace_matches_by_name_and_leaves_ties_to_a_person(marking):
    header = (
        "OrgDefinedId,Username,Last Name,First Name,"
        "Toy Points Grade <Numeric MaxPoints:5 Weight:10>,End-of-Line Indicator\r\n"
    )
    export = header + "#01,#rp,Park,Robin,,#\n#02,#sl1,Lee,Sam,,#\n#03,#sl2,Lee,Sam,,#\n"
    robin = "111-9 - Robin Park - Feb 3, 2027 915 PM"
    files = {f"{robin} - ridge.py": MOST, "112-9 - Sam Lee - Feb 3, 2027 915 PM/ridge.py": code()}
    rows = marking.run(marking.zip(files), "--roster", marking.file("r.csv", export))
    assert "may be sl1 or sl2" in rows["112"]["notes"] and "as 112" in rows["sl2"]["notes"]
    assert marking.text("upload.csv") == header + "#01,#rp,Park,Robin,4,#\r\n"
    assert list(feedback_zip(marking)) == [f"{robin}/feedback.txt"]
    marking.adjust("sl2,total,2.5,", "RP,split,0.5,")
    marking.run()
    assert marking.text("upload.csv").splitlines()[1:] == [
        "#01,#rp,Park,Robin,5,#",
        "#03,#sl2,Lee,Sam,5,#",
    ]


def test_a_student_listed_twice_is_not_uploaded(marking):
    roster = marking.file("r.csv", blackboard_roster("ann", "Ann", "bo"))
    rows = marking.run(
        marking.zip(blackboard("ann", MOST) | blackboard("bo", MOST)), "--roster", roster
    )
    assert rows["ann"]["status"] == "unmatched" and "twice" in rows["ann"]["notes"]
    assert [row["Username"] for row in rows_of(marking.out / "upload.csv")] == ["bo"]


def test_another_systems_roster_is_refused(marking):
    with pytest.raises(InputError, match="from Moodle, but the download from Canvas"):
        marking.run(
            marking.zip({"a_501_9_ridge.py": MOST}), "--roster", marking.file("r", WORKSHEET)
        )


@pytest.mark.parametrize(
    ("export", "words"),
    [
        ("name,mark\nann,3\n", "is not a gradebook export"),
        ("", "is not a gradebook export"),
        ("PK\3\4", "workbook"),
        ("Username,A [Total Pts: 9] |1\n", "no students"),
        ("Username,A [Total Pts: 9 Letter] |1\nann,B\n", 'in points.*"9 Letter"'),
        ("Username,A [Total Pts: 0] |1\nann,\n", "above 0"),
        ("Username,B [Total Pts: 9] |1\nann,\n", 'no item "A".*"B"'),
        ("Username,A [Total Pts: 9] |1,A [Total Pts: 9] |2\nann,,\n", r'several.*9\] \|2"'),
        ("Student,ID,Section,A (5)\nAnn,4,S,\n", "above 0"),
    ],
)
def test_an_unusable_export_is_refused_with_its_cause(export, words):
    with pytest.raises(InputError, match=words):
        read_roster(export.encode(), "r.csv", "A")
