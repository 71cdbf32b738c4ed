"""A student's own modules are found wherever they keep them, and nothing else is taken for one."""

import pytest

from hwgrader.assignment.folder import load
from hwgrader.intake.entries import Entry
from hwgrader.intake.submission import choose_files, find_submission

HW1, FILE = load("hw1"), "hw1_foundations.py"
WORK = "".join(f"def {name}():\n    return 1\n" for name in HW1.defines[FILE])


def sent(files, attempt=1):
    return [
        Entry(tuple(path.split("/")), text.encode, len(text), when=(attempt,))
        for path, text in files.items()
    ]


def modules(submission):
    return {path: text.decode() for path, text in submission.sources.items() if path != FILE}


@pytest.mark.parametrize(
    ("line", "handed_in", "graded_as"),
    [
        ("import helpers", "src/helpers.py", "helpers.py"),
        ("def f():\n    from helpers import g", "src/helpers.py", "helpers.py"),
        ("from .helpers import *", "src/helpers.py", "helpers.py"),
        ("from . import helpers", "src/helpers.py", "helpers.py"),
        ("from src.helpers import g", "src/helpers.py", "src/helpers.py"),
        ("from lib import costs", "src/lib/costs.py", "lib/costs.py"),
        ("import lib", "src/lib/__init__.py", "lib/__init__.py"),
        ("import sys; sys.path.append('../lib'); import costs", "lib/costs.py", "costs.py"),
        ("import helpers\ndef broken(:", "src/helpers (1).py", "helpers.py"),
    ],
)
def test_a_module_is_graded_under_the_path_that_its_import_names(line, handed_in, graded_as):
    files = {f"src/{FILE}": f"{line}\n{WORK}", handed_in: "A = 1", "src/run.py": "B = 2"}
    submission = choose_files(sent(files), HW1)
    assert modules(submission) == {graded_as: "A = 1"} and not submission.doubtful


def test_imports_are_followed_through_packages_and_circles(folder_of):
    own = {"lib/__init__.py": "from .a import *", "lib/a.py": "import b", "b.py": "import lib"}
    files = {FILE: f"import lib\n{WORK}"} | own
    folder = folder_of({path: text.encode() for path, text in files.items()})
    assert modules(find_submission([folder], HW1)) == own


@pytest.mark.parametrize("name", ["numpy", "random", "hwgrader"])
def test_no_module_takes_the_place_of_a_library(name):
    files = {FILE: f"import {name}\n{WORK}", f"{name}.py": "", f"{name}/__init__.py": ""}
    assert modules(choose_files(sent(files), HW1)) == {}


def test_a_module_that_a_library_hides_lists_the_student():
    files = {FILE: f"from code.helpers import mean\n{WORK}", "code/helpers.py": ""}
    submission = choose_files(sent(files), HW1)
    assert submission.doubtful and "code/helpers.py cannot be imported" in submission.notes[0]


def test_what_only_a_demonstration_imports_is_left_out():
    files = {FILE: f"{WORK}if __name__ == '__main__':\n    import plots", "plots.py": ""}
    assert modules(choose_files(sent(files), HW1)) == {}


def test_the_latest_module_counts_and_then_the_nearest():
    first = {FILE: f"import helpers\n{WORK}", "helpers.py": "near", "old/helpers.py": "far"}
    submission = choose_files(sent(first) + sent({"helpers-1.py": "mended"}, 2), HW1)
    assert [attempt.sources["helpers.py"] for attempt in submission.attempts] == [
        b"near",
        b"mended",
    ]
    assert modules(submission) == {"helpers.py": "mended"}


def test_a_file_that_imports_its_functions_is_still_the_one_that_is_graded():
    own = {f"{name}.py": f"def {name}():\n    return 1\n" for name in HW1.defines[FILE]}
    text = "".join(f"from {name} import *\n" for name in HW1.defines[FILE])
    submission = choose_files(sent({FILE: text} | own), HW1)
    assert submission.sources[FILE].decode() == text and modules(submission) == own
    assert not submission.doubtful
