"""A toy assignment out of 2.5 points, and the downloads and rosters of a class that did it."""

import csv

SETTINGS = 'title = "Toy"\nfiles = ["ridge.py"]\n'
POINTS = {"split": 0.5, "Ridge.fit": 2}
DUE = "2027-02-03 23:59"


def code(split="right", fit="right", top=""):
    """Worth 2.5 as it stands, 2 with a wrong split, and 0.5 with a wrong fit."""
    return (
        f"{top}\ndef split(x):\n    return '{split}'\n\n"
        f"class Ridge:\n    def fit(self):\n        return '{fit}'\n"
    ).encode()


def blackboard(user, source, time="02-03-21-15-00", file="ridge.py"):
    return {f"Toy_{user}_attempt_2027-{time}_{file}": source}


def blackboard_roster(*users, item="Toy", **marks):
    header = f'"Last Name","First Name","Username","{item} [Total Pts: 10 Score] |77"\n'
    cells = dict.fromkeys(users, "") | marks
    return header + "".join(f'"{user.title()}","Jo","{user}","{cells[user]}"\n' for user in cells)


def moodle(source, number=501, name="Robin Park"):
    return {f"{name}_{number}_assignsubmission_file/ridge.py": source}


def worksheet(day, status="Submitted for grading", grade="", changeable="Yes"):
    """Robin Park last saved their work on that day of February."""
    return (
        "Identifier,Full name,Status,Grade,Maximum grade,Grade can be changed,"
        "Last modified (submission),Last modified (grade)\n"
        f"Participant 501,Robin Park,{status},{grade},10.00,{changeable},"
        f'"{day} February 2027, 9:15 PM",-\n'
    )


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))
