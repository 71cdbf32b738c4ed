"""Which copy of a file is graded, and when a person is asked to look."""

import random
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest

from hwgrader.assignment.folder import load
from hwgrader.errors import InputError
from hwgrader.intake.submission import choose_files, find_submission
from hwgrader.source.rough import definitions, progress
from tests.grader.archives import zipped
from tests.intake.work import (
    DONE,
    DRAFT,
    HW2,
    LINEAR,
    LOGISTIC,
    STARTER,
    both,
    entries,
    notebook,
    sent,
    source,
    tarred,
)


@pytest.mark.parametrize(
    "name",
    [
        "hw2_linear_regression-3.py",
        "HW2_Linear_Regression.PY",
        "hw2_linear_regression.py.txt",
        "hw2_linear_regression",
        "hw2_linear_regression-0f8fad5b-d9cb-469f-a165-70867728950e.py",
        f"work/hw2/{LINEAR}",
        "p1.py",
        "answer.txt",
    ],
)
def test_a_file_is_found_under_any_name_and_litter_is_not(name, folder_of):
    litter = [f"._{LINEAR}", f"__MACOSX/{LINEAR}", f".ipynb_checkpoints/{LINEAR}"]
    extras = dict.fromkeys([*litter, "test_linear_regression.py"], b"")
    found = find_submission([folder_of({name: DONE[LINEAR]} | extras)], HW2)
    assert (found.sources, found.doubtful) == ({LINEAR: DONE[LINEAR]}, False)
    assert found.renamed == (not name.endswith(LINEAR))


def test_swapped_files_are_known_by_their_functions():
    assert sent({LINEAR: DONE[LOGISTIC], LOGISTIC: DONE[LINEAR]}).sources == DONE


def test_one_file_may_hold_both_problems():
    merged = b"\n".join(DONE.values())
    assert sent({LINEAR: merged}).sources == dict.fromkeys(HW2.files, merged)


def test_a_borrowed_function_does_not_make_a_file_the_other_one():
    borrowed = f"def {HW2.defines[LINEAR][1]}(x):\n    return x\n".encode()
    assert list(sent({LOGISTIC: borrowed + DONE[LOGISTIC]}).sources) == [LOGISTIC]


def test_the_files_of_any_assignment_are_recognised(folder_of):
    model, main = b"class Model:\n    def fit(self):\n        return 1\n", b"def main(): return 0\n"
    files = {"k+nn.py": model + main, "cv.py": b"def folds(n): return n\n" + main}
    settings = b'title = "Lab"\nfiles = ["k+nn.py", "cv.py"]\n'
    lab = load(folder_of(files | {"assignment.toml": settings}))
    renamed = {"K+NN (1).py": files["k+nn.py"], "second.py": files["cv.py"], "demo.py": main}
    found = sent(renamed | DONE, assignment=lab)
    assert (found.sources, found.doubtful) == (files, False)


def test_of_two_differing_copies_the_exact_name_wins_and_a_person_is_told():
    found = sent(DONE | {"hw2_linear_regression (1).py": source(LINEAR, value=2)})
    assert (found.sources, found.doubtful) == (DONE, True)
    assert found.notes == [f"{LINEAR} was graded, and {LINEAR[:-3]} (1).py differs from it"]


@pytest.mark.parametrize("name", ["mine_{}", "work/{}"])
def test_the_starter_does_not_displace_the_work_sent_with_it(name):
    found = sent(STARTER | {name.format(file): content for file, content in DONE.items()})
    assert (found.sources, found.doubtful) == (DONE, False)
    assert found.notes[0] == f"{name.format(LINEAR)} was graded as {LINEAR}"


def test_each_attempt_has_what_would_have_been_graded_then():
    found = sent(DONE, {LINEAR: STARTER[LINEAR]})
    assert [a.sources for a in found.attempts] == [DONE, DONE | {LINEAR: STARTER[LINEAR]}]
    assert [a.time.day for a in found.attempts] == [1, 2]
    assert (found.sources, found.doubtful) == (found.attempts[1].sources, True)


def test_an_ordinary_resubmission_needs_no_look():
    found = sent(DRAFT, DONE)
    assert (found.sources, found.notes, found.time) == (DONE, [], datetime(2027, 2, 2, 12))


def test_attempts_after_the_cutoff_are_named_and_not_graded():
    found = sent(DRAFT, DONE | {"x.rar": b""}, cutoff=datetime(2027, 2, 1, 12))
    assert (found.sources, found.time.day, len(found.attempts)) == (DRAFT, 1, 2)
    assert found.notes == [f"sent after the cutoff, and not graded: {LINEAR}, {LOGISTIC}, x.rar"]


def test_a_later_untimed_file_does_not_bring_in_what_came_after_the_cutoff():
    late = entries(DONE, when=(1,), time=datetime(2027, 2, 9))
    mailed = entries({LINEAR: DRAFT[LINEAR]}, when=(1, 1), delivery=1)
    assert choose_files(late + mailed, HW2, datetime(2027, 2, 1)).sources == {LINEAR: DRAFT[LINEAR]}


def test_nor_does_it_bring_in_a_module_that_came_after_the_cutoff():
    late = entries({"helpers.py": b"x = 1"}, when=(1,), time=datetime(2027, 2, 9))
    mailed = entries({LINEAR: b"import helpers\n" + DONE[LINEAR]}, when=(2,))
    assert list(choose_files(late + mailed, HW2, datetime(2027, 2, 1)).sources) == [LINEAR]


def test_each_delivery_of_untimed_files_is_an_attempt():
    found = choose_files(entries(DONE, delivery=2) + entries(DRAFT, delivery=1), HW2)
    assert [attempt.sources for attempt in found.attempts] == [DRAFT, DONE]


HARMLESS = {
    "report.pdf": b"%PDF",
    "plots/loss.png": b"",
    "data.csv.gz": b"",
    "big.txt": bytes(2**21),
    "plot.py": b"import hw2_linear_regression",
    "explore.ipynb": notebook(b"from hw2_linear_regression import *"),
    "pixi.toml": b"",
    "starter.zip": zipped(STARTER),
} | {name: path.read_bytes() for name, path in HW2.handout.items() if path.exists()}


def test_reports_plots_and_the_handed_out_files_need_no_look():
    found = sent(DONE | HARMLESS, {"loss.png": b""})
    assert (found.sources, found.notes, found.doubtful) == (DONE, [], False)


@pytest.mark.parametrize(
    ("attempts", "name"),
    [
        ([DRAFT, {"hw2.rar": b""}], "hw2.rar"),
        ([DONE | {"hw2.7z": b""}], "hw2.7z"),
        ([DONE, {"hw2.docx": b""}], "hw2.docx"),
        ([DONE, {"hw2.zip": zipped({"hw2.m": b""})}], "hw2.zip/hw2.m"),
        ([DONE, {"hw2.zip": zipped({})}], "hw2.zip"),
        ([DONE, {"hw2.ipynb": b'{"cells": ['}], "hw2.ipynb"),
        ([DONE, {"hw2.tar.gz": b"?"}], "hw2.tar.gz"),
        ([DONE, {"final.py": source(LINEAR, value=2)}], "final.py"),
        ([DRAFT, {"screenshot.png": b""}], "screenshot.png"),
        ([STARTER | {"answers.pdf": b""}], "answers.pdf"),
        ([{LINEAR: DONE[LINEAR], "problem2.pdf": b""}], "problem2.pdf"),
    ],
)
def test_what_may_be_work_and_was_not_graded_is_named(attempts, name):
    found = sent(*attempts)
    assert found.doubtful and name in " ".join(found.notes)
    assert found.sources[LINEAR] == attempts[0][LINEAR]


@pytest.mark.parametrize("content", [b"", b"{\\rtf1 def}", b"def predict(x):\n    return x"])
def test_a_file_that_defines_none_of_its_functions_needs_a_look(content):
    found = sent(DONE | {LINEAR: content})
    assert (found.sources[LINEAR], found.doubtful) == (content, True)
    assert found.notes == [f"{LINEAR} defines none of the functions of {LINEAR}"]


@pytest.mark.parametrize(
    ("code", "written", "stubs"),
    [
        ("def f(x): return x", 1, 0),
        ('def f(x):\n    """return x"""', 0, 1),
        ("def f(x):\r\n    pass  # return x\r\n", 0, 1),
        ("def f(x):\n    x.sort()", 1, 0),
        ("def f(x):\n    return (x\n    raise NotImplementedError", 1, 0),
        ("def f(x):\n    for i in x:\n        raise NotImplementedError\n    return x", 0, 1),
        ("def f(x):\n    if x:\n        raise NotImplementedError\n    return x", 1, 0),
        ("class f:\n    def a(s):\n        return 1\n\n    def b(s):\n        ...", 1, 1),
        ("f = lambda x: x", 1, 0),
    ],
)
def test_written_functions_are_told_from_stubs(code, written, stubs):
    assert progress(definitions(code.encode())["f"]) == (written, stubs)


@pytest.mark.parametrize("seed", range(60))
def test_the_last_work_sent_is_graded_or_named_in_whatever_order_it_is_listed(seed):
    rng = random.Random(seed)
    wrappers = [
        lambda files: files,
        lambda files: {"hw2.zip": zipped(files)},
        lambda files: {"hw2.tgz": tarred(files)},
        lambda files: {"hw2.rar": b""},
        lambda files: {"hw2.ipynb": notebook(*files.values())},
        lambda files: {"hw2.py": b"\n".join(files.values())},
    ]
    listing = []
    for day in range(1, rng.randint(2, 5)):
        last = rng.choice(wrappers)(both(written=rng.choice([1, 3, 9]), value=100 + day))
        listing += entries(last | {"plot.png": b""}, when=(day,))
    found = choose_files(listing, HW2)
    for file in HW2.files:
        graded = str(100 + day).encode() in found.sources.get(file, b"")
        assert graded or (found.doubtful and any(name in str(found.notes) for name in last))
    rng.shuffle(listing)
    assert choose_files(listing, HW2).sources == found.sources


def test_check_grades_the_files_of_a_folder_whatever_lies_around_them(folder_of):
    around = {f"solution/{LINEAR}": DONE[LINEAR], "old.rar": b""}
    found = find_submission([folder_of(DRAFT | around)], HW2)
    assert (found.sources, found.notes) == (DRAFT, [])


@pytest.mark.parametrize(
    "pattern",
    [
        "HW2_{name}_attempt_2027-02-03-21-15-00_{file}",
        "{name}_{id}_9{id}_{file}",
        "{name}_{id}_assignsubmission_file/{file}",
        "{id}-77 - {name} - Feb 3, 2027 915 PM/{file}",
        "{name}/{file}",
        "class/submission_{id}00/hw2/{file}",
    ],
)
@pytest.mark.parametrize("pack", [None, zipped, tarred])
def test_check_refuses_a_class_and_takes_one_student_of_it(pattern, pack, folder_of):
    def download(*students):
        files = {
            pattern.format(id=number, name=name, file=file): content
            for number, name in students
            for file, content in DONE.items()
        }
        return [folder_of({"d.zip": pack(files)}) / "d.zip" if pack else folder_of(files)]

    with pytest.raises(InputError, match=r"several students.*hwgrader class"):
        find_submission(download((41, "ann"), (42, "bob")), HW2)
    assert find_submission(download((41, "ann")), HW2).sources == DONE


@pytest.mark.parametrize(
    "names",
    [
        [f"old/{LINEAR}", f"final/{LINEAR}"],
        [f"laptop/{LINEAR}", f"Desktop/{LINEAR}", f"from lab PC/{LINEAR}"],
        ["run_1_10_a.py", "run_2_20_a.py"],
    ],
)
def test_check_does_not_take_versions_for_students(names, folder_of):
    found = find_submission([folder_of(dict.fromkeys(names, DONE[LINEAR]))], HW2)
    assert found.sources == {LINEAR: DONE[LINEAR]}


def test_the_starters_own_script_is_not_taken_for_work(folder_of):
    found = find_submission([folder_of(STARTER | {"next_failure.py": b"import doctest"})], HW2)
    assert (found.notes, found.doubtful) == ([], False)


def test_check_names_a_path_that_does_not_exist(tmp_path):
    assert find_submission([tmp_path / LINEAR], HW2).sources == {}
    with pytest.raises(InputError, match="nowhere is not a file or a folder"):
        find_submission([tmp_path / "nowhere"], HW2)


def test_intake_imports_neither_numpy_nor_pytest():
    code = "import sys, hwgrader.intake.download, hwgrader.intake.submission; print(*sys.modules)"
    root = Path(__file__).parents[2]
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).split()
    assert not {"numpy", "pytest"} & set(modules)
