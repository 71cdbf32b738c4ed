"""From each system's export to the files that go back."""

import io
import json
import zipfile

import pytest

from hwgrader.classroom.roster import read_roster
from hwgrader.errors import InputError
from tests.classroom.toy import DUE, blackboard, blackboard_roster, code, moodle, rows_of, worksheet
from tests.grader.archives import zipped
from tests.intake.work import notebook, tarred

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


def test_blackboard_keeps_what_a_marker_typed_there(marking):
    header = "Username,Toy [Total Pts: 10] |7,Grading Notes,Notes Format,Feedback to Learner\n"
    export = marking.file("r", f"{header}ann,,see me,HTML,Good & clear\n")
    marking.run(marking.zip(blackboard("ann", MOST)), "--roster", export)
    (row,) = rows_of(marking.out / "upload.csv")
    assert (row["Grading Notes"], row["Notes Format"]) == ("see me", "HTML")
    assert row["Feedback to Learner"].startswith("Good &amp; clear<pre>Toy feedback for ann")
    marking.run("--roster", marking.file("r", marking.text("upload.csv")))
    assert rows_of(marking.out / "upload.csv") == [row]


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
    assert name == "parkrobin_41_907_feedback.txt" and text.startswith("Toy feedback for 41")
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


@pytest.mark.parametrize(
    ("maximum", "grade", "mark"), [('"8,00"', "", '"6,4"'), ("8", "", "6.4"), ("100", "80", "80")]
)
def test_a_moodle_worksheet_in_another_language(marking, maximum, grade, mark):
    header = (
        "ID,Vollständiger Name,ID-Nummer,Status,Bewertung,Bestwertung,Änderbar,Geändert,Notiz\r\n"
    )
    row = f"Teilnehmer/in501,Zoë Park,7001,Abgegeben,{{}},{maximum},Ja,-,1\r\n"
    download = marking.zip({"Zoë Park_501_assignsubmission_file/ridge.py": MOST})
    marking.run(download, "--roster", marking.file("r.csv", header + row.format(grade)))
    assert marking.text("upload.csv") == header + row.format(mark)
    assert "Allow updating records" in marking.said
    draft = row.format("").replace("Abgegeben", "Entwurf (nicht abgegeben)")
    assert (
        marking.run("--roster", marking.file("r.csv", header + draft))["501"]["status"] == "draft"
    )


def test_a_worksheet_that_a_spreadsheet_saved_goes_back_as_moodle_reads_it(marking):
    saved = worksheet(3).replace(",", "\t").replace("2027\t", "2027,").encode("utf-16")
    marking.run(marking.zip(moodle(MOST)), "--roster", marking.file("r.txt", saved))
    assert [row["Grade"] for row in rows_of(marking.out / "upload.csv")] == ["8"]


def test_canvas_feedback_is_of_the_kind_that_its_name_will_say(marking):
    files = {
        "a_1_11_work.zip": zipped({"ridge.py": MOST}),
        "a_1_12_report.pdf": b"%PDF",
        "b_2_21_ridge.ipynb": notebook(MOST),
        "c_3_31_work.tgz": tarred({"ridge.py": MOST}),
        "d_4_41_ridge.py": HALF,
    }
    export = "Student,ID,Section,Toy (5)\nPoints Possible,,,10\nA,1,S,\nB,2,S,\nC,3,S,\nD,4,S,\n"
    marking.run(marking.zip(files), "--roster", marking.file("r.csv", export))
    marking.run(marking.zip({"d_4_42_work.zip": zipped({"ridge.py": MOST})}))
    with zipfile.ZipFile(marking.out / "feedback.zip") as archive:
        first, second, fourth = (archive.read(name) for name in archive.namelist())
        names = ["a_1_11_feedback.zip", "b_2_21_feedback.ipynb", "d_4_42_feedback.zip"]
        assert archive.namelist() == names
    for student, content in [(1, first), (4, fourth)]:
        text = zipfile.ZipFile(io.BytesIO(content)).read("feedback.txt").decode()
        assert text == marking.text(f"feedback/{student}.txt")
    assert "".join(json.loads(second)["cells"][0]["source"]) == marking.text("feedback/2.txt")
    assert "Send 3 their files from feedback/" in marking.said


@pytest.mark.parametrize("dash", ["-", " -"])
def test_brightspace_matches_on_the_number_where_the_download_has_it(marking, dash):
    export = (
        "OrgDefinedId,Last Name,First Name,Toy Points Grade <Numeric MaxPoints:5>,"
        "End-of-Line Indicator\n#101202701,Lee,Sam,,#\n"
        "#101202702,Lee,Sam,,#\n#101202703,Doe,Jo,,#\n"
    )
    senders = {"1-9 - Lee Sam 101202702": MOST, "2-9 - Lee Sam 101202701": HALF}
    senders["3-9 - Doe Jo 101202709"] = code()  # a namesake who is not on the roster
    files = {f"{who}{dash} Feb 3, 2027 915 PM/ridge.py": work for who, work in senders.items()}
    rows = marking.run(marking.zip(files), "--roster", marking.file("r.csv", export))
    assert (rows["1"]["submitted"], rows["3"]["status"]) == ("2027-02-03 21:15:00", "unmatched")
    assert marking.text("upload.csv").splitlines()[1:] == [
        "#101202702,Lee,Sam,4,#",
        "#101202701,Lee,Sam,1,#",
    ]
    assert f"1-9 - Lee Sam 101202702{dash} Feb 3, 2027 915 PM/feedback.txt" in feedback_zip(marking)


def steps(marking):
    return marking.said.partition("Next:\n")[2].splitlines()


def test_the_output_ends_with_the_next_steps_in_order(marking):
    marking.run(marking.zip(moodle(code("no", "no"))))
    look, export = steps(marking)
    assert "1. Look at the 1 student" in look and "worksheet from Moodle" in export
    marking.adjust("501,total,0,It is the starter")
    marking.run("--roster", marking.file("r.csv", worksheet(3)))
    marks, feedback = steps(marking)
    assert "upload.csv" in marks and "feedback.zip" in feedback and "Allow" not in marks
    marking.run()
    again, *_ = steps(marking)
    assert "export the assignment's grading worksheet from Moodle again" in again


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
        ("A (5),Section,ID,Student\n9,,,Points Possible\n,S,4,Ann\n", "columns and headings as"),
        ("", "is not a gradebook export"),
        ("PK\3\4", "workbook"),
        (
            "Ash,Ann,ann,\nLast Name,First Name,Username,A [Total Pts: 9] |1\nZed,Al,al,",
            "line 1 is above",
        ),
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
