"""Each course system's download is sorted into the right students and the right copies."""

import random

import pytest

from hwgrader.errors import InputError
from hwgrader.handout import LINEAR, LOGISTIC
from hwgrader.intake.download import read_download
from tests.grader.archives import zipped

EARLY, LATER = "attempt_2027-02-03-21-15-00", "attempt_2027-02-04-09-00-00"


@pytest.fixture(params=["zip", "folder", "enclosed"])
def read(request, tmp_path, folder_of):
    def run(files):
        if request.param == "folder":
            return read_download(folder_of(files))
        prefix = "download/" * (request.param == "enclosed")
        litter = {"__MACOSX/download/._x": b"", f"{prefix}.DS_Store": b""}
        (tmp_path / "d.zip").write_bytes(zipped({prefix + k: v for k, v in files.items()} | litter))
        return read_download(tmp_path / "d.zip")

    return run


def roster(download):
    """Map each id to (name, linear source, logistic source)."""
    return {
        m.student: (m.name, m.submission.sources.get(LINEAR), m.submission.sources.get(LOGISTIC))
        for m in download.members
    }


def test_blackboard(read):
    download = read(
        {
            f"HW_2 GD_ab_c_{EARLY}_{LINEAR}": b"old",
            f"HW_2 GD_ab_c_{EARLY}_{LOGISTIC}": b"only",
            f"HW_2 GD_ab_c_{LATER}_hw2_linear_regression (1).py": b"new",
            f"HW_2 GD_xy_c_{EARLY}_work.zip": zipped({f"hw2/{LINEAR}": b"zipped"}),
            f"HW_2 GD_00123_{EARLY}.txt": b"Date Submitted: today",
            "rubric.pdf": b"",
        }
    )
    assert roster(download) == {
        "ab_c": ("", b"new", b"only"),
        "xy_c": ("", b"zipped", None),
        "00123": ("", None, None),
    }
    assert (download.system, download.strays) == ("Blackboard", ["rubric.pdf"])


def test_a_blackboard_receipt_settles_a_prefix_that_all_usernames_share(read):
    receipt = b"Name: Student One (u_1)\r\nAssignment: HW2\r\n"
    download = read({f"HW2_u_1_{EARLY}.txt": receipt, f"HW2_u_2_{EARLY}_{LINEAR}": b"two"})
    assert roster(download) == {"u_1": ("Student One", None, None), "u_2": ("", b"two", None)}


def test_canvas(read):
    download = read(
        {
            f"onestudent_41_999_{LINEAR}": b"old",
            "onestudent_LATE_41_1003_hw2_linear_regression-1.py": b"new",
            f"onestudent_42_908_{LINEAR}": b"namesake",
            f"étude_b_2_43_909_{LINEAR}": b"number in the name",
            f"étude_b_2_44_910_{LINEAR}": b"and a namesake",
            f"five_45_911_2027_{LINEAR}": b"number in the file",
            f"LATE_anon_aB3x9_912_{LOGISTIC}": b"anonymous",
            "six_46_text.html": b"",
        }
    )
    assert roster(download) == {
        "41": ("onestudent", b"new", None),
        "42": ("onestudent", b"namesake", None),
        "43": ("étude_b_2", b"number in the name", None),
        "44": ("étude_b_2", b"and a namesake", None),
        "45": ("five", b"number in the file", None),
        "46": ("six", None, None),
        "aB3x9": ("", None, b"anonymous"),
    }
    assert [m.student for m in download.members if m.submission.late] == ["41", "aB3x9"]


def test_moodle(read):
    download = read(
        {
            f"Student A_501_assignsubmission_file/{LINEAR}": b"a",
            f"Student A_502_assignsubmission_file_/{LINEAR}": b"b",
            f"Student_3_503_assignsubmission_file_{LOGISTIC}": b"c",
            "Student D_504_assignsubmission_onlinetext/onlinetext.html": b"",
        }
    )
    assert roster(download) == {
        "501": ("Student A", b"a", None),
        "502": ("Student A", b"b", None),
        "503": ("Student_3", None, b"c"),
        "504": ("Student D", None, None),
    }


def test_brightspace(read):
    download = read(
        {
            f"111-9 - Student A - Mar 3, 2026 915 PM/{LINEAR}": b"latest",
            f"111-9 - Student A - Mar 3, 2026 1205 PM/{LINEAR}": b"noon",
            f"111-9 - Student A - Mar 3, 2026 1205 PM/{LOGISTIC}": b"noon",
            f"111-9 - Student A - Mar 3, 2026 1230 AM/{LOGISTIC}": b"night",
            f"111-9 - Student A - Dec 30, 2025 1159 PM/{LINEAR}": b"last year",
            f"112-9 - Student - B - Mar 3, 2026 115 PM/{LINEAR}": b"b",
            "index.html": b"",
        }
    )
    assert roster(download) == {
        "111": ("Student A", b"latest", b"noon"),
        "112": ("Student - B", b"b", None),
    }
    assert download.strays == ["index.html"]


def test_a_folder_for_each_student(read):
    download = read(
        {
            f"s_2027_01_a/{LINEAR}": b"a",
            f"s_2027_01_b/hw2/{LINEAR}": b"b",
            "c/essay.pdf": b"",
            "d.zip": zipped({LOGISTIC: b"d"}),
            LINEAR: b"whose?",
        }
    )
    assert roster(download) == {
        "s_2027_01_a": ("", b"a", None),
        "s_2027_01_b": ("", b"b", None),
        "c": ("", None, None),
        "d": ("", None, b"d"),
    }
    assert download.strays == [LINEAR]


@pytest.mark.parametrize("extras", [[], ["only/data/a.csv", "only/plots/a.png"], [".hidden/a"]])
def test_a_class_of_one(extras, read):
    download = read({f"only/{LINEAR}": b"work"} | dict.fromkeys(extras, b""))
    assert roster(download) == {"only": ("", b"work", None)}


def test_a_later_file_of_a_similar_name_does_not_displace_the_real_one(read):
    download = read({f"a_41_907_{LINEAR}": b"real", "a_41_909_hw2_linear_regression_old.py": b""})
    assert roster(download) == {"41": ("a", b"real", None)}
    assert download.members[0].submission.doubtful


def test_a_date_in_a_name_is_not_a_canvas_id(read):
    names = ["a_2027_02_03", "b_2027_02_03"]
    assert list(roster(read({f"{name}.zip": zipped({LINEAR: b""}) for name in names}))) == names


def test_downloads_inside_a_download_are_not_taken_for_students(read):
    section = {f"HW2_{user}_{EARLY}_{LINEAR}": b"" for user in "ab"}
    with pytest.raises(InputError, match="whole downloads"):
        read({f"one/{name}": b"" for name in section} | {"two.zip": zipped(section)})


def test_an_empty_folder_is_a_student(tmp_path):
    (tmp_path / "d.zip").write_bytes(zipped({"a/": b"", "b/": b""}))
    assert list(roster(read_download(tmp_path / "d.zip"))) == ["a", "b"]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    "pattern",
    [
        "HW_2_{id}_" + EARLY + "_{file}",
        "{name}_{id}_{attachment}_{file}",
        "{name}_{id}_assignsubmission_file/{file}",
        "{id}-77 - {name} - Feb 3, 2027 915 PM/{file}",
    ],
)
def test_every_student_keeps_their_own_files_whatever_their_name(pattern, seed, tmp_path):
    rng = random.Random(seed)
    ids = [str(number) for number in rng.sample(range(100, 999), 20)]
    files = []
    for student in ids:
        name = rng.choice(["a", "é b", "a_b"]) + rng.choice(["", "2", "_2", " - c", "_attempt"])
        for file in (LINEAR, LOGISTIC):
            path = pattern.format(id=student, name=name, attachment=5000 + len(files), file=file)
            files.append((path, student.encode()))
    rng.shuffle(files)
    (tmp_path / "d.zip").write_bytes(zipped(dict(files)))
    got = {student: row[1:] for student, row in roster(read_download(tmp_path / "d.zip")).items()}
    assert got == {student: (student.encode(),) * 2 for student in ids}


GOOD = zipped({f"a/{LINEAR}": bytes(range(256)), f"b/{LINEAR}": b""})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GOOD[:-30], "corrupt or not a zip"),
        (GOOD[:100] + b"!" + GOOD[101:], f"corrupt at a/{LINEAR}"),
        (zipped({"../x.py": b""}), "points outside"),
        (zipped({"a\\..\\..\\x.py": b""}), "points outside"),
        (zipped({"/x.py": b""}), "points outside"),
        (zipped({}), "no students"),
        (zipped({LINEAR: b""}), "hwgrader check"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_download_is_refused_with_its_cause(content, cause, tmp_path):
    (tmp_path / "d.zip").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_download(tmp_path / "d.zip")
