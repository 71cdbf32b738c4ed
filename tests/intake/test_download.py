"""Each course system's download is sorted into the right students and the right copies."""

import random
import zipfile
from datetime import datetime

import pytest

from hwgrader.errors import InputError
from hwgrader.intake.download import open_download
from tests.grader.archives import zipped
from tests.intake.work import DONE, HW2, LINEAR, LOGISTIC, STARTER, notebook, read_class, tarred

EARLY, LATER = "attempt_2027-02-03-21-15-00", "attempt_2027-02-04-09-00-00"


@pytest.fixture(params=["zip", "folder", "enclosed", "tar"])
def read(request, tmp_path, folder_of):
    def run(files):
        if request.param == "folder":
            return read_class(folder_of(files))
        if request.param == "tar":
            (tmp_path / "d.tgz").write_bytes(tarred(files))
            return read_class(tmp_path / "d.tgz")
        prefix = "download/" if request.param == "enclosed" else ""
        litter = {"__MACOSX/download/._x": b"", f"{prefix}.DS_Store": b""}
        (tmp_path / "d.zip").write_bytes(zipped({prefix + k: v for k, v in files.items()} | litter))
        return read_class(tmp_path / "d.zip")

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
    [index] = download.strays
    assert index.startswith("index.html") and "look there for students' comments" in index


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
    assert list(roster(read_class(tmp_path / "d.zip"))) == ["a", "b"]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    "pattern",
    [
        "HW_2_{id}_" + EARLY + "_{file}",
        "{name}_{id}_{attachment}_{file}",
        "{name}_{id}_assignsubmission_file/{file}",
        "{id}-77 - {name} - Feb 3, 2027 915 PM/{file}",
        "{id}-77 - {name} - Feb 3, 2027 915 PM - {file}",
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
    got = {student: row[1:] for student, row in roster(read_class(tmp_path / "d.zip")).items()}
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
        (tarred({f"a/{LINEAR}": b""})[:-20], "corrupt"),
        (tarred({f"a/{LINEAR}": b"a", f"b/{LINEAR}": b"b"}, "")[:1024], "cut short"),
        (zipped({}), "no students"),
        (zipped({LINEAR: b""}), "hwgrader check"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_download_is_refused_with_its_cause(content, cause, tmp_path):
    (tmp_path / "d.zip").write_bytes(content)
    with pytest.raises(InputError, match=cause), open_download(tmp_path / "d.zip", HW2):
        pass


def test_damage_in_a_systems_download_is_found_on_opening(tmp_path):
    good = zipped({f"HW2_a_{EARLY}_{LINEAR}": bytes(range(256))})
    (tmp_path / "d.zip").write_bytes(good[:150] + b"!" + good[151:])
    with pytest.raises(InputError, match="corrupt at"), open_download(tmp_path / "d.zip", HW2):
        pass


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, 9], ids=["bzip2", "Deflate64"])
def test_a_download_that_cannot_be_inflated_gives_nobody_a_zero(method, tmp_path):
    with zipfile.ZipFile(tmp_path / "d.zip", "w") as archive:
        archive.writestr(f"a/{LINEAR}", b"")
        archive.infolist()[0].compress_type = method
    with pytest.raises(InputError, match=r"not Deflate.*give the folder"):
        read_class(tmp_path / "d.zip")


def test_flat_brightspace_names_are_read_as_its_folders_are(read):
    stem = "101-900 - Ann - Ash - Feb 3, 2027 915 PM - "
    old = {f"{stem}hw2_linear_regression_old.py": b"old", f"{stem}notes - 2027.pdf": b""}
    download = read({stem + LINEAR: b"new"} | old)
    assert roster(download) == {"101": ("Ann - Ash", b"new", None)}
    assert download.members[0].submission.time == datetime(2027, 2, 3, 21, 15)
    assert {entry.origin for entry in download.members[0].entries} == {stem + LINEAR, *old}


@pytest.mark.parametrize(
    ("stored", "name"),
    [
        ("Zoë".encode(), "Zoë"),
        ("Zoe\u0308".encode(), "Zoë"),
        ("Zoë".encode("cp437"), "Zoë"),
        ("山田\u3000花".encode(), "山田\u3000花"),
    ],
)
def test_names_in_a_zip_that_does_not_declare_utf8(stored, name, tmp_path):
    blank = "Q" * len(stored)
    content = zipped({f"{blank}_501_assignsubmission_file/{LINEAR}": b"a"})
    (tmp_path / "d.zip").write_bytes(content.replace(blank.encode(), stored))
    assert roster(read_class(tmp_path / "d.zip")) == {"501": (name, b"a", None)}


@pytest.mark.parametrize("default", ["Default group", "Default group_"])
def test_moodles_default_group_puts_every_number_in_doubt(default, read):
    download = read({f"{x}_assignsubmission_file_/{LINEAR}": b"a" for x in (default, "Team_7")})
    assert (download.system, list(roster(download))) == ("Moodle", ["7", "Default group"])
    assert all("a download of groups" in str(m.submission.notes) for m in download.members)


def test_a_folder_added_to_a_download_does_not_hide_its_system(read):
    files = {f"S_{number}_assignsubmission_file/{LINEAR}": b"" for number in (1, 2)}
    download = read(files | {"marking/rubric.pdf": b""})
    assert (list(roster(download)), download.strays) == (["1", "2"], ["marking"])


def test_a_student_may_be_a_tar_archive_or_hold_only_a_notebook(read):
    download = read({"a.tar.gz": tarred(DONE), "b/hw2.ipynb": notebook(*DONE.values())})
    assert {m.student: tuple(m.submission.sources) for m in download.members} == {
        "a": tuple(HW2.files),
        "b": tuple(HW2.files),
    }


def named(*folders):
    return {f"{folder}/{LINEAR}": folder.encode() for folder in folders}


def test_sections_are_split_into_their_students(read):
    files = named("mon/ann", "mon/bob/hw2", "mon/0017", "tue/ann", "tue/dev", "wed/eve/hw2")
    download = read(files | {"tue/fay.zip": zipped({LINEAR: b"zip"}), "tue/list.txt": b""})
    assert {student: row[1] for student, row in roster(download).items()} == {
        "mon/ann": b"mon/ann",
        "bob": b"mon/bob/hw2",
        "0017": b"mon/0017",
        "tue/ann": b"tue/ann",
        "dev": b"tue/dev",
        "eve": b"wed/eve/hw2",
        "fay": b"zip",
    }
    assert download.strays == ["tue/list.txt"]


@pytest.mark.parametrize(
    "inner",
    [
        ["ann/draft", "ann/final", "bob/v1", "bob/HW2 copy 2"],
        ["ann/2027-02-01", "ann/2027-02-03", "bob/1", "bob/2"],
        ["ann/monday", "ann/friday", "bob/monday", "bob/friday"],
        ["ann/laptop", "ann/desktop", "bob"],
    ],
)
def test_a_students_versions_are_not_a_section(inner, read):
    assert list(roster(read(named(*inner)))) == ["ann", "bob"]


@pytest.mark.parametrize("count", [2, 3, 5])
def test_a_student_with_a_few_folders_named_like_people_is_graded_and_listed(count, read):
    inner = ["alpha", "beta", "delta", "gamma", "omega"][:count]
    files = {f"ann/{folder}/{name}": DONE[name] for folder in inner for name in DONE}
    download = read(files | named("bob", "cy"))
    ann = download.members[0].submission
    assert (list(roster(download)), download.strays) == (["ann", "bob", "cy"], [])
    assert ann.sources == DONE and ann.doubtful
    assert ann.notes == [f"check that these are one student's folders: {', '.join(inner)}"]


@pytest.mark.parametrize(
    "inner",
    [
        {f"HW2_{user}_{EARLY}_{LINEAR}": b"" for user in "ab"},
        named("cy", "di", "ed", "fay", "gus", "hal"),
    ],
)
@pytest.mark.parametrize("packed", [False, True])
def test_a_download_among_students_is_reported_and_gets_no_mark(inner, packed, read):
    nested = {"all.zip": zipped(inner)} if packed else {f"all/{k}": v for k, v in inner.items()}
    download = read(named("ann", "bob") | nested)
    assert list(roster(download)) == ["ann", "bob"]
    assert download.strays == ["all (a whole download: grade it by itself)"]


RECEIPT = (
    "Name: Ann Ash (aa1)\r\nAssignment: HW2\r\n\r\nSubmission Field:\r\n{}\r\n\r\n"
    "Comments:\r\n{}\r\n\r\nFiles:\r\n\tOriginal filename: a.py\r\n"
)
NO_TEXT = "There is no student submission text data for this assignment."
NO_COMMENTS = "There are no student comments for this assignment."


@pytest.mark.parametrize(
    ("box", "comments", "shown"),
    [
        (NO_TEXT, NO_COMMENTS, []),
        (NO_TEXT, "Use my first try.\r\nFiles: both", ["Use my first try.\nFiles: both"]),
        ("<p>if a &lt; b:</p><p>&nbsp; f()</p>", "a<b, c>d", ["if a < b:\n  f()", "a<b, c>d"]),
    ],
)
def test_what_a_student_typed_in_a_receipt_is_shown(box, comments, shown, read):
    files = {f"HW2_aa1_{EARLY}_{name}": content for name, content in DONE.items()}
    receipt = {f"HW2_aa1_{EARLY}.txt": RECEIPT.format(box, comments).encode()}
    submission = read(files | receipt).members[0].submission
    [attempt] = submission.attempts
    assert (attempt.comments, submission.doubtful) == (shown, bool(shown))
    assert [entry.path for entry in attempt.files] == [LINEAR, LOGISTIC]
    assert len(submission.notes) == len(shown)


ATTACHMENT = '<p><a href="https://bb.example.edu/x?id=1" target="_blank">{}</a></p>'


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("", []),
        ("<p><br></p>", []),
        ("<p>Please use<br>my first try</p>", ["Please use\nmy first try"]),
        ('<p><a href="https://a.example/1">my work</a></p>', ["my work (https://a.example/1)"]),
    ],
)
def test_ultras_links_to_attachments_are_not_the_students_words(typed, shown, read):
    box = "<br>" + "\r\n".join(map(ATTACHMENT.format, DONE)) + typed
    files = {f"HW2_aa1_{EARLY}_{name}": content for name, content in DONE.items()}
    files[f"HW2_aa1_{EARLY}.txt"] = RECEIPT.format(box, NO_COMMENTS).encode()
    submission = read(files).members[0].submission
    assert (submission.attempts[0].comments, submission.doubtful) == (shown, bool(shown))


@pytest.mark.parametrize(("word", "label"), [("poging", "Naam"), ("tentative", "Nom ")])
def test_blackboard_in_another_language(word, label, read):
    stem = f"HW2_ann_lee_{word}_2027-02-03-21-15-00"
    files = {f"{stem}_{name}": content for name, content in DONE.items()}
    download = read(files | {f"{stem}.txt": f"{label}: Ann Lee (ann_lee)\n".encode()})
    assert roster(download) == {"ann_lee": ("Ann Lee", *DONE.values())}
    submission = download.members[0].submission
    assert (submission.time, submission.notes) == (datetime(2027, 2, 3, 21, 15), [])


@pytest.mark.parametrize("joint", ["/", " - "])
@pytest.mark.parametrize("number", [" 101202734 ", " 101202734", " A00123456"])
def test_brightspace_with_a_number_after_the_name(number, joint, read):
    download = read({f"111-9 - Ash - Doe Jane{number}- Mar 3, 2026 915 PM{joint}{LINEAR}": b"a"})
    assert roster(download) == {"111": ("Ash - Doe Jane", b"a", None)}
    assert download.members[0].submission.time == datetime(2026, 3, 3, 21, 15)


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
@pytest.mark.parametrize(
    ("body", "shown"), [("<p>I was ill &amp; away</p>", ["I was ill & away"]), ("<p></p>", [])]
)
def test_moodles_online_text_is_shown(joint, body, shown, read):
    page = f'<!DOCTYPE html><html><head><meta charset="UTF-8"></head><body>{body}</body></html>'
    files = {f"Ann_7_assignsubmission_file{joint}{name}": DONE[name] for name in DONE}
    files[f"Ann_7_assignsubmission_onlinetext{joint}onlinetext.html"] = page.encode()
    submission = read(files).members[0].submission
    assert (submission.attempts[0].comments, submission.doubtful) == (shown, bool(shown))
    assert submission.sources == DONE


def test_a_canvas_attempt_ends_where_a_name_recurs(read):
    files = {f"a_41_907_{LINEAR}": DONE[LINEAR], f"a_41_908_{LOGISTIC}": DONE[LOGISTIC]}
    submission = read(files | {f"a_41_950_{LINEAR}": STARTER[LINEAR]}).members[0].submission
    first, second = submission.attempts
    assert (first.sources, second.sources) == (DONE, DONE | {LINEAR: STARTER[LINEAR]})


def test_a_later_canvas_id_does_not_let_a_notebook_displace_finished_files(read):
    files = {f"a_41_907_{LINEAR}": DONE[LINEAR], f"a_41_908_{LOGISTIC}": DONE[LOGISTIC]}
    later = notebook(DONE[LINEAR].replace(b"1", b"2"))
    assert read(files | {"a_41_909_hw2.ipynb": later}).members[0].submission.sources == DONE
