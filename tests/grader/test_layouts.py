"""Packages, notebooks and a course's own starter, from the starter to the bundle."""

import json
import zipfile

import pytest

from hwgrader.assignment.folder import load
from hwgrader.authoring.notebooks import blank_notebook
from hwgrader.authoring.verify import proved_starter, verify
from hwgrader.errors import InputError
from hwgrader.feedback import feedback
from hwgrader.grader import Grader
from hwgrader.intake.submission import find_submission

LOSS = b"import numpy as np\ndef loss(w, x):\n    total = 0.0\n    BODY\n    return total\n"
MODEL = b"""\
from ..util import clip
from ml.models.loss import loss
class Base:
    def fit(self, x):
        self.best = None
        BODY
        return self
class Model(Base):
    def score(self, w, x): return loss(clip(w), x)
"""
GIVEN = {
    "ml/__init__.py": b"",
    "ml/util.py": b"def clip(w): return max(w, 0)\n",
    "ml/models/__init__.py": b"from .model import *\n",
}
WORK = {
    "ml/models/loss.py": LOSS.replace(b"BODY", b"total = np.mean((x - w) ** 2)"),
    "ml/models/model.py": MODEL.replace(
        b"BODY", b"self.best = min(x, key=lambda w: self.score(w, x))"
    ),
}
BLANK = {
    "ml/models/loss.py": LOSS.replace(b"BODY", b"pass"),
    "ml/models/model.py": MODEL.replace(b"BODY", b"pass"),
}
PACKAGE = {
    "assignment.toml": f'title = "ML"\nfiles = {[*WORK]}\nstarter = "given"'.encode(),
    "test_ml.py": b"""\
import numpy as np
from ml.models import Model
from ml.models.loss import loss
def test_loss(): assert loss(1.0, np.array([0.0, 4.0])) == 5
def test_zero_loss(): assert loss(2.0, np.array([2.0])) == 0
def test_fit(): assert Model().fit(np.array([1.0, 3.0, 4.0])).best == 3
""",
    **GIVEN,
    **WORK,
    **{f"given/{path}": content for path, content in (GIVEN | BLANK).items()},
}


def check(grader, folder):
    found = find_submission([folder], grader.assignment)
    return found, grader.grade(found.sources, found.slips)


@pytest.mark.slow
def test_a_package_keeps_its_folders_and_needs_no_marks(folder_of):
    with Grader(load(folder_of(PACKAGE))) as grader:
        assert "No function pays for another's fault." in list(verify(grader))
        starter = proved_starter(grader)
        assert {path: starter[path] for path in (*GIVEN, *BLANK)} == GIVEN | BLANK

        nested = {f"a1/{path}": content for path, content in (starter | WORK).items()}
        flat = {path.rpartition("/")[2]: content for path, content in WORK.items()}
        beside_the_starter = nested | {f"z/{path}": content for path, content in BLANK.items()}
        for files in (nested, flat, beside_the_starter):
            found, result = check(grader, folder_of(files))
            assert (result.score, found.notes, found.renamed) == (3, [], False)

        for loss, words in (
            (BLANK["ml/models/loss.py"] + b"# soon", "not implemented"),
            (WORK["ml/models/loss.py"].replace(b"** 2)", b"** 2"), "syntax error"),
        ):
            _, result = check(grader, folder_of(starter | WORK | {"ml/models/loss.py": loss}))
            assert (result["loss"].score, result["Base.fit"].score, result.score) == (0, 1, 1)
            assert words in result["loss"].faults[0].sentence


@pytest.mark.slow
def test_the_bundle_and_a_class_hold_a_package(folder_of, hwgrader, tmp_path):
    folder = folder_of(PACKAGE)
    assert hwgrader("gradescope", tmp_path / "b.zip", "--assignment", folder).returncode == 0
    with zipfile.ZipFile(tmp_path / "b.zip") as bundle:
        bundle.extractall(tmp_path / "source")
    students = {"ann": GIVEN | WORK, "bob": GIVEN | BLANK}
    download = folder_of({f"{s}/{p}": c for s, own in students.items() for p, c in own.items()})
    arguments = "--out", tmp_path / "marks", "--assignment", tmp_path / "source/course"
    assert hwgrader("class", download, *arguments).returncode == 0
    rows = (tmp_path / "marks/gradebook.csv").read_text(encoding="utf-8-sig").splitlines()
    column = rows[0].split(",").index("total")
    assert [row.split(",")[column] for row in rows[1:]] == ["3", "0"]


def test_a_stray_copy_of_the_solution_is_not_handed_out(folder_of):
    files = PACKAGE | {"given/loss.py~": WORK["ml/models/loss.py"]}
    with Grader(load(folder_of(files))) as grader, pytest.raises(InputError, match="py~ holds a"):
        proved_starter(grader)


def test_the_solution_is_never_handed_out_as_the_starter(folder_of):
    settings = PACKAGE["assignment.toml"].replace(b'"given"', b'"."')
    with (
        Grader(load(folder_of(PACKAGE | {"assignment.toml": settings}))) as grader,
        pytest.raises(InputError, match="holds a solution"),
    ):
        proved_starter(grader)


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["src", "solution"])
def test_a_folder_that_imports_leave_out_is_where_they_start(folder, folder_of):
    files = {
        "assignment.toml": f'title = "T"\nfiles = ["{folder}/stats.py"]'.encode(),
        f"{folder}/stats.py": b"def top(x):\n  # BEGIN SOLUTION\n  return max(x)\n  # END SOLUTION",
        "tests/helpers.py": b"DATA = [3, 9, 4]",
        "tests/test_top.py": b"from helpers import DATA\nfrom stats import top\n"
        b"def test_top(): assert top(DATA) == 9",
    }
    with Grader(load(folder_of(files))) as grader:
        assert f"{folder}/stats.py" in proved_starter(grader)
        answer = {f"{folder}/stats.py": b"def top(x): return sorted(x)[-1]"}
        assert check(grader, folder_of(answer))[1].perfect


def notebook(*cells):
    made = []
    for cell in cells:
        kind, text, grading = cell if isinstance(cell, tuple) else ("code", cell, {})
        made.append({"cell_type": kind, "source": text, "metadata": {"nbgrader": grading}})
        if kind == "code":
            made[-1] |= {"outputs": [{"text": "SECRET"}], "execution_count": 1}
    metadata = {"kernelspec": {"name": "python3"}, "widgets": {"state": "SECRET"}}
    return json.dumps({"cells": made, "metadata": metadata, "nbformat": 4}).encode()


CELLS = [
    ("markdown", "# Spread", {}),
    "%matplotlib inline\nimport numpy as np\nimport matplotlib.pyplot as plt\nDDOF = 1",
    "def _square(x): return x * x  # SECRET",
    "def spread(x):\n    ### BEGIN SOLUTION\n    # 1. Centre it.\n    d = x - x.mean()  # SECRET\n"
    "    return _square(d).sum() / (len(x) - DDOF)\n    ### END SOLUTION",
    "assert spread(np.ones(2)) == 0\n### BEGIN HIDDEN TESTS\nassert 'SECRET'\n### END HIDDEN TESTS",
    ("markdown", "Why one less? SECRET", {"solution": True}),
    ("markdown", "And then?\n\nBEGIN SOLUTION\nSECRET\nEND SOLUTION", {}),
    ("code", "guess = 'SECRET'", {"solution": True}),
    "while True: plt.plot(spread(np.load('absent.npy')))",
]
NOTEBOOK = {
    "assignment.toml": b'title = "Lab"\nfiles = ["lab.ipynb"]\nslip_cost = 1',
    "lab.ipynb": notebook(*CELLS),
    "test_lab.py": b"import numpy as np\nfrom lab import spread\n"
    b"def test_one(): assert spread(np.array([1.0, 3.0, 8.0])) == 13\n"
    b"def test_two(): assert spread(np.array([2.0, 6.0])) == 8\n",
}


@pytest.mark.slow
def test_a_notebook_is_the_solution_the_starter_and_the_answer(folder_of):
    with Grader(load(folder_of(NOTEBOOK))) as grader:
        assert "The starter gets 0." in list(verify(grader))
        starter = proved_starter(grader)["lab.ipynb"]
        texts = ["".join(cell["source"]) for cell in json.loads(starter)["cells"]]
        assert b"SECRET" not in starter and len(texts) == len(CELLS) + 1  # and the check
        assert texts[3].startswith("def spread(x):\n    # TODO\n    # 1. Centre it.\n    raise")
        assert texts[5:7] == ["YOUR ANSWER HERE", "And then?\n\nYOUR ANSWER HERE"]

        script = b"def spread(x): return x.var(ddof=1)"
        for files in (
            {"lab.ipynb": NOTEBOOK["lab.ipynb"]},
            {"lab.py": script, "lab.ipynb": starter},
        ):
            found, result = check(grader, folder_of(files))
            assert result.perfect and not (result.files[0].slips or found.doubtful)

        own = notebook(
            "%%writefile mine.py\ndef variance(x, ddof): return x.var(ddof=ddof)",
            "import mine\nSETTINGS = {}\ndef set_up(): SETTINGS['ddof'] = 1\nset_up()",
            "def spread(x): return mine.variance(x, SETTINGS['ddof'])",
        )
        assert check(grader, folder_of({"lab.ipynb": own}))[1].perfect

        wrong = NOTEBOOK["lab.ipynb"].replace(b"x - x.mean()", b"x + x.mean()")
        _, result = check(grader, folder_of({"lab (1).ipynb": wrong}))
        assert "cell 4, line 4" in feedback(result) and "`x - x.mean()`" in feedback(result)

        early = notebook(
            "import numpy as np",
            "def spread(x):\n    total = 0\n    for v in x:\n        total += (v - x.mean()) ** 2\n"
            "        return total / (len(x) - 1)",
        )
        _, result = check(grader, folder_of({"lab.ipynb": early}))
        assert "after the block of cell 2, line 3" in feedback(result)


@pytest.mark.parametrize(
    "cell",
    [
        "### BEGIN HIDDEN TESTS (2 points)\nassert 'SECRET'\n### END HIDDEN TESTS",
        "### BEGIN HIDDEN TEST\nassert 'SECRET'\n### END HIDDEN TEST",
        "### HIDDEN AUTOTEST f('SECRET')",
        ("markdown", "### BEGIN SOLUTION: part a\nSECRET\n### END SOLUTION", {}),
        ("markdown", "__BEGIN SOLUTION__ SECRET __END SOLUTION__", {}),
    ],
)
def test_a_mark_counts_wherever_it_stands_in_its_line(cell):
    assert b"SECRET" not in blank_notebook(notebook(cell))


@pytest.mark.parametrize(
    "cell",
    [
        ("markdown", "begin solution\nBecause.\nend solution", {}),
        "def f():\n    ### BEGIN SOLUTION\n    return 1",
        "### BEGIN HIDDEN TESTS\nassert f() == 1",
        ("markdown", "BEGIN SOLUTION\nBecause.", {}),
    ],
)
def test_an_unbalanced_mark_is_refused_with_its_cell(cell):
    with pytest.raises(ValueError, match="cell 2"):
        blank_notebook(notebook("x = 1", cell))


def test_a_notebooks_function_that_has_no_marks_is_not_handed_out(folder_of):
    unmarked = notebook("def spread(x): return x.var(ddof=1)")
    with (
        Grader(load(folder_of(NOTEBOOK | {"lab.ipynb": unmarked}))) as grader,
        pytest.raises(InputError, match="spread is graded, but has no # BEGIN SOLUTION"),
    ):
        proved_starter(grader)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hw1", "hw2"])
def test_new_writes_a_copy_that_stands_alone(name, hwgrader, tmp_path):
    assert hwgrader("new", "copy", "--assignment", name, cwd=tmp_path).returncode == 0
    copy, original = load(tmp_path / "copy"), load(name)
    assert all(path.is_relative_to(copy.folder) and path.is_file() for path in copy.named_paths)
    assert (
        copy.solution_sources == original.solution_sources
        and copy.handout.keys() == original.handout.keys()
    )
    assert hwgrader("check", "--assignment", ".", cwd=tmp_path / "copy").returncode == 0
