"""Similar work. The classes are edits of one plain solution, so they are as alike as can be."""

import ast
import random
import re

import pytest

from hwgrader.classroom.similarity import find_pairs
from tests.classroom.toy import blackboard, code, rows_of
from tests.grader.corpus import CORRECT, FUNCTIONS, GRAD1, MSE, WRONG, edited, first

NOTES = """\
# I could not get the shapes to agree until I drew the whole thing on paper.
# My room-mate thinks that this is a silly way to do it, but it passes."""
ODD = """\
acc = 0.0
for k in range(1, len(y_N)):
    acc += abs(y_N[k] - yhat_N[k - 1]) ** 2.1
return acc / 7"""
LONG = "\n".join(
    f"{name} = np.{name}(x1_N[:{i}] * {i}.5, axis=0) - {i} * len(y_N) + x2_N.size"
    for i, name in enumerate(["mean", "std", "var", "prod", "ptp", "median"], 2)
)


def ordinary(rng, size):
    """Each is one of the right ways to do it, or has up to three of the usual mistakes."""
    students = {}
    for number in range(size):
        wrong = {case[0]: case[:3] for case in rng.sample(WRONG, rng.randrange(4))}
        edits = wrong.values() or rng.choice(list(CORRECT.values()))
        students[f"s{number}"] = edited(*edits), {(name, new) for name, _, new in wrong.values()}
    return students


def disguised(files):
    """With other variables, another layout and no comments."""
    renamed = {n: re.sub(rb"\b(acc|k|r|w|out)\b", rb"my_\1", text) for n, text in files.items()}
    return {name: ast.unparse(ast.parse(text)).encode() for name, text in renamed.items()}


def pairs(students, given=()):
    found = find_pairs(list(students), students.get, given, FUNCTIONS)
    return {tuple(pair.students): pair.evidence for pair in found}


@pytest.mark.parametrize("size", [2, 5, 12, 40, 150])
def test_ordinary_answers_accuse_nobody(size):
    assert pairs(ordinary(random.Random(size), size)) == {}


@pytest.mark.parametrize(
    ("edit", "wrong", "copy", "words"),
    [
        (first(MSE, NOTES), set(), dict, "2 rare lines of comments"),
        (first(MSE, ODD), {(MSE, "odd")}, disguised, f"wrong code in {MSE}"),
        (first(GRAD1, LONG), set(), disguised, "6 rare statements"),
    ],
)
def test_a_copy_is_found_unless_it_was_given_or_is_common(edit, wrong, copy, words):
    files = edited(edit)
    students = ordinary(random.Random(0), 28) | {"a": (files, wrong), "b": (copy(files), wrong)}
    ((two, evidence),) = pairs(students).items()
    assert two == ("a", "b") and words in evidence
    assert pairs(students, given=files.values()) == {}
    assert pairs(students | dict.fromkeys("cdef", (files, wrong))) == {}


def test_a_docstring_from_another_edition_of_the_handout_is_no_evidence():
    files = edited(first(MSE, f'"""{NOTES}"""'))
    assert pairs({"a": (files, set()), "b": (files, set()), "c": (edited(), set())}) == {}


def test_any_bytes_can_be_compared():
    rng = random.Random(0)
    alphabet = [
        b'"',
        b"'''",
        b"\\",
        b"\n",
        b"\r",
        b"#",
        b"(",
        b"]",
        b"def f",
        b" x+1",
        b"\xff",
        b"\0",
    ]
    for _ in range(200):
        work = {"f.py": b"".join(rng.choices(alphabet, k=40))}, {("f", "")}
        assert set(pairs({"a": work, "b": work})) <= {("a", "b")}


def test_a_pair_is_shown_side_by_side_and_changes_no_mark_or_feedback(marking):
    files = blackboard("ann", code(top=NOTES)) | blackboard("bob", code(top=f"\n{NOTES}"))
    rows = marking.run(marking.zip(files | blackboard("cyd", code())))
    (row,) = rows_of(marking.out / "similar.csv")
    assert (row["student"], row["other"]) == ("ann", "bob")
    assert marking.text(row["page"]).count("<mark># ") == 4
    assert row["page"] in marking.text("summary.html")
    assert [*rows["ann"].values()][1:] == [*rows["cyd"].values()][1:]
    assert marking.text("feedback/ann.txt").replace("ann", "cyd") == marking.text(
        "feedback/cyd.txt"
    )
