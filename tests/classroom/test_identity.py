"""Whose work is whose. An id that is in doubt is never merged with another."""

import pytest

from tests.classroom.toy import blackboard, blackboard_roster, code, moodle, worksheet

ANNS, LEES, KIMS = code(top="# by Ann"), code(fit="no"), code(split="no")
LATER = "02-03-23-00-00"
SPANISH = (
    "Nombre: Jo ({user})\r\nActividad: Toy\r\n\r\nCampo de envío:\r\nNo hay texto.\r\n\r\n"
    "Comentarios:\r\n{comment}\r\n\r\nArchivos:\r\n\tNombre: ridge.py\r\n"
)


def in_spanish(user, source, time="02-03-21-15-00", comment="No hay comentarios."):
    receipt = {f"Toy_{user}_attempt_2027-{time}.txt": SPANISH.format(user=user, comment=comment)}
    return blackboard(user, source, time) | receipt


@pytest.mark.parametrize("sent", [blackboard, in_spanish])
@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_a_download_of_only_ann_lee_is_hers_and_not_lees(marking, sent, order):
    downloads = [sent("lee", LEES) | sent("kim", KIMS), sent("ann_lee", ANNS, LATER)]
    for number in order:
        totals = marking.totals(marking.zip(downloads[number]))
    assert totals == {"ann_lee": "2.5", "kim": "2", "lee": "0.5"}
    assert "by Ann" not in marking.text("students/lee.html")


@pytest.mark.parametrize("users", [["lee"], ["lee", "ann_lee"]])
def test_with_no_evidence_she_waits_until_some_comes(marking, users):
    roster = marking.file("r.csv", blackboard_roster(*users, item="Homework"))
    marking.run(marking.zip({"lee/ridge.py": LEES}, "mail.zip"), "--roster", roster)
    rows = marking.run(marking.zip(blackboard("ann_lee", ANNS)))
    assert "it may be ann_lee or lee" in rows["Toy_ann_lee"]["notes"]
    assert rows["Toy_ann_lee"]["status"] == "unmatched" and marking.uploaded() == {"lee": "2"}
    rows = marking.run(marking.zip(in_spanish("ann_lee", ANNS)))
    assert rows["ann_lee"]["total"] == "2.5" and "Toy_ann_lee" not in rows
    assert not list(marking.out.glob("*/Toy_ann_lee*"))


@pytest.mark.parametrize(("item", "users"), [("Toy", ["u_1"]), ("Homework", ["u_1", "u_2", "u_3"])])
def test_the_roster_shows_where_the_username_starts(marking, item, users):
    files = {name: text for user in users for name, text in blackboard(user, ANNS).items()}
    roster = marking.file("r.csv", blackboard_roster(*users, "1", item=item))
    marking.run(marking.zip(files), "--roster", roster)
    assert marking.uploaded() == dict.fromkeys(users, "10")


def test_a_comment_in_any_language_is_listed_and_the_stock_phrases_are_not(marking):
    files = in_spanish("ann", ANNS, comment="Estuve enferma.") | in_spanish("lee", LEES)
    rows = marking.run(marking.zip(files | in_spanish("kim", KIMS)))
    assert {student: row["notes"] for student, row in rows.items()} == {
        "ann": 'the student wrote: "Estuve enferma."',
        "kim": "",
        "lee": "",
    }
    assert "Estuve" in marking.text("students/ann.html")
    assert "Estuve" not in marking.text("feedback/ann.txt")


@pytest.mark.parametrize("order", [["Robin Park", "Team Red"], ["Team Red", "Robin Park"]])
def test_a_moodle_group_is_not_merged_with_the_participant_of_its_number(marking, order):
    roster = marking.file("r.csv", worksheet(3))
    for name in order:
        work = LEES if name == "Robin Park" else ANNS
        rows = marking.run(marking.zip(moodle(work, name=name)), "--roster", roster)
    assert {student: (r["total"], r["status"], r["look"]) for student, r in rows.items()} == {
        "501": ("0.5", "marked", "yes"),
        "501 (Team Red)": ("2.5", "unmatched", "yes"),
    }


def test_a_student_who_changes_their_name_stays_one_student(marking):
    marking.run(marking.zip(moodle(LEES, name="Robin Ash")))
    assert marking.totals(marking.zip(moodle(ANNS))) == {"501": "2.5"}


def test_a_misread_canvas_name_does_not_take_another_students_row(marking):
    export = 'Student,ID,Section,Toy (5)\nPoints Possible,,,10\n"Lee, Jo",907,S,\n"Ash, Al",41,S,\n'
    marking.run(
        marking.zip({"leejo_907_955_ridge.py": LEES}), "--roster", marking.file("r", export)
    )
    rows = marking.run(marking.zip({"ashal_41_907_2027_ridge.py": ANNS}))
    assert rows["907"]["total"] == "0.5" and "by Ann" not in marking.text("students/907.html")
    (ann,) = (row for row in rows.values() if row["total"] == "2.5")
    assert ann["student"] == "41" or (ann["status"], ann["look"]) == ("unmatched", "yes")


def test_a_doubt_about_a_later_folder_is_not_settled_by_an_earlier_one(marking):
    others = {"bo/ridge.py": KIMS, "cy/ridge.py": KIMS}
    marking.run(marking.zip({"ann/ridge.py": LEES} | others))
    files = {"ann/alpha/ridge.py": ANNS, "ann/omega/ridge.py": ANNS} | others
    assert "one student's folders" in marking.run(marking.zip(files))["ann"]["notes"]
