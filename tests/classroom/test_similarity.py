"""Similar work. The classes are edits of one plain solution, so they are as alike as can be."""

import ast
import random
import re

import pytest

from hwgrader.classroom.similarity import Mistake, find_pairs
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
        students[f"s{number}"] = (
            edited(*edits),
            {Mistake(n, new, False) for n, _, new in wrong.values()},
        )
    return students


def disguised(files):
    """With other variables, another layout and no comments."""
    renamed = {n: re.sub(rb"\b(acc|k|r|w|out)\b", rb"my_\1", text) for n, text in files.items()}
    return {name: ast.unparse(ast.parse(text)).encode() for name, text in renamed.items()}


def pairs(students, given=()):
    found = find_pairs(list(students), students.get, given, FUNCTIONS)
    return {tuple(pair.students): pair.evidence for pair in found}


@pytest.mark.parametrize("size", [2, 5, 12, 40, 150])
def test_ordinary_answers_make_no_pair(size):
    assert pairs(ordinary(random.Random(size), size)) == {}


@pytest.mark.parametrize(
    ("edit", "wrong", "copy", "words"),
    [
        (first(MSE, NOTES), set(), dict, "2 rare lines of comments"),
        (first(MSE, ODD), {Mistake(MSE, "odd", False)}, disguised, f"wrong code in {MSE}"),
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


@pytest.mark.parametrize("has_mistake", [True, False])
@pytest.mark.parametrize("comment", ["# calcualte the erorr", "# return the loss", ""])
def test_one_rare_mistake_and_one_misspelt_comment_count_only_together(comment, has_mistake):
    students = ordinary(random.Random(0), 12)
    students["s0"] = edited(first(MSE, "# return the mean loss")), set()
    work = edited(first(MSE, comment)), {Mistake(MSE, "halved", True)} if has_mistake else set()
    found = pairs(students | {"a": work, "b": work})
    assert list(found) == ([("a", "b")] if has_mistake and "erorr" in comment else [])


def test_a_helper_that_several_have_is_the_courses_in_any_edition():
    def with_helper(name, comments):
        body = "".join(f"    {line}\n" for line in comments.splitlines())
        return edited() | {"helpers.py": f"def {name}(x):\n{body}    return x[::2]\n".encode()}, []

    students = ordinary(random.Random(0), 20) | dict.fromkeys("ab", with_helper("batches", NOTES))
    assert list(pairs(students)) == [("a", "b")]
    assert pairs(students | {"c": with_helper("batches", "")}) == {}


def test_short_work_is_found_if_it_is_typed_alike():
    def typed(space):
        return edited(first(MSE, "\n".join(f"v{n} ={space}w{n}+ 1" for n in range(7)))), []

    students = ordinary(random.Random(0), 12) | {"a": typed(""), "b": typed(""), "c": typed("  ")}
    assert list(pairs(students)) == [("a", "b")]


def test_the_pair_with_most_in_common_is_first():
    students = ordinary(random.Random(0), 26)
    students |= dict.fromkeys("abc", (edited(first(GRAD1, LONG)), []))
    students |= dict.fromkeys("yz", (edited(first(GRAD1, LONG.replace("axis=0", "0, None"))), []))
    assert list(pairs(students)) == [("y", "z"), ("a", "b"), ("a", "c"), ("b", "c")]


def test_partners_are_no_pair(marking):
    marking.run(
        marking.zip(blackboard("ann", code(top=NOTES)) | blackboard("bob", code(top=NOTES)))
    )
    assert len(rows_of(marking.out / "similar.csv")) == 1
    marking.adjust("bob,partner,ann,")
    marking.run()
    assert rows_of(marking.out / "similar.csv") == []


def test_many_pairs_are_folded(marking):
    files = {}
    for number in range(26):
        notes = re.sub("(?m)$", " " + "xy" * (number // 2 + 1), NOTES)
        files |= blackboard(f"s{number}", code(top=notes))
    marking.run(marking.zip(files))
    shown, _, hidden = marking.text("summary.html").partition("<summary>3 more")
    assert (shown.count("similar/"), hidden.count("similar/")) == (10, 3)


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
        work = {"f.py": b"".join(rng.choices(alphabet, k=40))}, {Mistake("f", "", False)}
        assert set(pairs({"a": work, "b": work})) <= {("a", "b")}


def test_a_pair_is_shown_side_by_side_and_changes_no_mark_or_feedback(marking):
    files = blackboard("ann", code(top=NOTES)) | blackboard("bob", code(top=f"\n{NOTES}"))
    rows = marking.run(marking.zip(files | blackboard("cyd", code())))
    (row,) = rows_of(marking.out / "similar.csv")
    assert (row["student"], row["other"]) == ("ann", "bob")
    level = r"<tr><td>(\d)</td><td><mark[^>]*># .*?<td>(\d)</td><td><mark># "
    assert re.findall(level, marking.text(row["page"])) == [("1", "2"), ("2", "3")]
    for page in ("summary.html", "students/ann.html", "students/bob.html"):
        assert f"{row['page']}#first-match" in marking.text(page)
    assert [*rows["ann"].values()][1:] == [*rows["cyd"].values()][1:]
    assert marking.text("feedback/ann.txt").replace("ann", "cyd") == marking.text(
        "feedback/cyd.txt"
    )
