"""The engine on assignments other than ours, and what it says to an instructor who errs."""

import importlib.util
import sys
from pathlib import Path

import pytest

from hwgrader.assignment.folder import load
from hwgrader.authoring.starter import starter_files
from hwgrader.authoring.verify import verify
from hwgrader.errors import GraderFault, InputError
from hwgrader.grader import Grader
from hwgrader.result import Result

ASSIGNMENTS = Path(__file__).with_name("assignments")
DOUBLE = """
def double(x):
    # BEGIN SOLUTION
    return 2 * x
    # END SOLUTION
"""
TEST_DOUBLE = """
@grades("double", 4)
def test_double(submitted):
    expect(submitted, np.array([1.0, 3.0]))
    expect(submitted, np.array([-2.0, 5.0]))
"""


@pytest.mark.slow
def test_from_new_to_a_graded_class(hwgrader, tmp_path):
    assert hwgrader("new", "a", cwd=tmp_path).returncode == 0
    assert "already exists" in hwgrader("new", "a", cwd=tmp_path).stderr
    commands = [["verify"], ["starter", "s"], ["example", "c.zip", "--students", 3]]
    for command in [*commands, ["class", "c.zip", "--out", "marks"]]:
        assert hwgrader(*command, "--assignment", "a", cwd=tmp_path).returncode == 0
    assert "total,column_means,standardise" in (tmp_path / "marks/gradebook.csv").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["hw1", "hw2", ASSIGNMENTS / "knn", ASSIGNMENTS / "ridge"], ids=str
)
def test_each_assignment_is_sound(name):
    assignment = load(name)
    for package in assignment.packages:
        pytest.importorskip(package)
    with Grader(assignment) as grader:
        assert "No function pays for another's fault." in list(verify(grader))


@pytest.mark.slow
@pytest.mark.parametrize("failing", range(2))
def test_verify_claims_nothing_of_a_step_that_the_grader_failed(failing, assignment_of):
    with Grader(assignment_of(DOUBLE, TEST_DOUBLE)) as grader:
        grade, steps = grader.grade, iter(range(9))
        grader.grade = lambda x: Result(grader_fault="lost") if next(steps) == failing else grade(x)
        with pytest.raises(GraderFault, match="lost"):
            list(verify(grader))


def test_verify_lists_a_wrong_variant_that_gets_full_marks(assignment_of):
    weak = '@grades("double", 1)\ndef test_two(submitted): expect(submitted, 2.0)'
    with Grader(assignment_of(DOUBLE, weak)) as grader:
        report = list(verify(grader))
    assert report.index("  double") < report.index("    work.py, line 5: `2 * x` as `2 + x`")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tests", "cause"),
    [
        ("@grades('double', 1)\ndef test_x(submitted): submitted(1) / 0", "line 4: ZeroDivision"),
        (
            "@grades('double', 1)\ndef test_x(submitted): expect(submitted, 1, want=3)",
            "expected  3",
        ),
        ("@grades('double', 1)\ndef test_x(submitted, typo): pass", "no fixture 'typo'"),
        ("@grades('typo', 1)\ndef test_x(submitted): pass", "does not define 'typo'"),
        ("def test_x(submitted): pass", r"no grades\(\) mark"),
        ("@grades('double', 1)\ndef test_x(): pass", "tests nobody"),
        ("@grades('double', 1)\ndef test_x(submitted): pass", "never calls"),
        ("@pytest.mark.skip\n@grades('double', 1)\ndef test_x(submitted): pass", "was skipped"),
        ("pytest.importorskip('no_such_package')", "no_such_package"),
        ("import typo", "did not load"),
        (TEST_DOUBLE * 2, "no two may be alike"),
        (TEST_DOUBLE + TEST_DOUBLE.replace("test_double", "check"), "must start with test_"),
        ("", "no test_"),
    ],
)
def test_a_broken_test_is_never_blamed_on_a_student(tests, cause, assignment_of):
    with pytest.raises(GraderFault, match=cause), Grader(assignment_of(DOUBLE, tests)) as grader:
        grader.prove()


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", [["starter", "s"], ["gradescope", "b.zip"], ["class", "c", "--out", "o"]]
)
def test_commands_refuse_an_assignment_that_its_solution_fails(
    command, assignment_of, hwgrader, folder_of
):
    folder = assignment_of(DOUBLE, TEST_DOUBLE + "    assert False, 'a typo'").folder
    here = folder_of({"c/a/work.py": b"", "c/b/work.py": b""})
    done = hwgrader(*command, "--assignment", folder, cwd=here)
    assert done.returncode == 1 and "a typo" in done.stderr
    assert not [*here.glob("s"), *here.glob("b.zip"), *here.glob("o/gradebook.csv")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ("Mistake('double', '2 * x', 'x + x', 'no')", '"no" gets full marks'),
        ("Mistake('double', '3 * x', 'x', 'no')", "does not contain '3"),
        ("Mistake('double', '2', '3', 'a'), Mistake('double', '2', '3.0', 'b')", 'reported as "a"'),
    ],
)
def test_verify_refuses_a_named_mistake_that_is_not_named(mistake, cause, assignment_of):
    catalogue = f"from hwgrader import Mistake\nMISTAKES = [{mistake}]"
    assignment = assignment_of(DOUBLE, TEST_DOUBLE, mistakes=catalogue)
    with pytest.raises(GraderFault, match=cause), Grader(assignment) as grader:
        list(verify(grader))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("slip_cots = 1", "slip_cots is not a setting"),
        ("packages = 'scipy'", "must be a list"),
        ("limits = { call_seconds = -1 }", "call_seconds must be a number"),
        ("packages = { 'other.py' = [] }", "other.py, which is not among files"),
        ("checks = ['loops']", "only a test can name loops"),
        ("stand_alone = 'yes'", "true or false"),
        ("near_miss_share = 50", "between 0 and 1"),
        ("data = ['../x.csv']", "inside the assignment's folder"),
        ("written = {", "assignment.toml"),
    ],
)
def test_a_bad_setting_is_named(settings, cause, assignment_of):
    with pytest.raises(InputError, match=cause):
        assignment_of(DOUBLE, TEST_DOUBLE, settings)


def test_two_assignments_in_one_process_share_no_module(assignment_of):
    tests = "import helper, work\n" + TEST_DOUBLE.replace(", 4)", ", helper.POINTS)")
    tests += "    compare(submitted(1), work.double(1))"
    first = assignment_of(DOUBLE, tests, helper="POINTS = 1")
    second = assignment_of(DOUBLE.replace("2", "3"), tests, helper="POINTS = 7")
    with Grader(first) as a, Grader(second) as b:
        scores = [g.grade(x.sources).score for x in (first, second) for g in (a, b)]
    assert scores == [1, 3.5, 0.5, 7]
    assert "helper" not in sys.modules and importlib.util.find_spec("work") is None


def test_pytest_raises_tells_the_truth(marks):
    solution = "class Bad(ValueError): pass\ndef f(x):\n"
    solution += "    assert x > 0\n    if x > 9: raise Bad\n    return 2 * x"
    tests = """
        from work import Bad
        @grades("f", 1)
        def test_value(submitted): expect(submitted, 1); expect(submitted, 2)
        @grades("f", 2)
        def test_assertion(submitted):
            with pytest.raises(AssertionError): submitted(0)
        @grades("f", 4)
        def test_own_class(submitted):
            with pytest.raises(Bad): submitted(10)
    """
    other = solution.replace("assert x > 0", "[1, 1, 1][x - 1 if x else 5] if x < 9 else 0")
    answers = (
        other,
        solution.replace("assert x > 0", "pass"),
        solution.replace("raise Bad", "raise ValueError"),
    )
    (a, _), (b, said), (c, _) = marks(solution, tests, *answers, settings="near_miss_share = 1")
    assert (a, b, c) == (5, 5, 3) and said.startswith("it should raise AssertionError")


def test_a_plain_assert_shows_the_instructors_sentence_and_nothing_else(marks):
    tests = '@grades("double", 1)\ndef test_x(submitted): assert submitted(3) == 6, "not doubled"'
    assert marks(DOUBLE, tests, "def double(x): return x // 9 % 1") == [
        (0, "not doubled.\n    test      test_x\n    input     x=3")
    ]


def test_a_result_that_breaks_the_test_is_the_students_fault(marks):
    tests = (
        '@grades("double", 1)\ndef test_x(submitted): assert submitted(np.ones(2)).shape == (2,)'
    )
    ((score, said),) = marks(DOUBLE, tests, "def double(x): return str(x).upper().encode().hex()")
    assert score <= 0.5 and "not of the form" in said


def test_tolerance_per_entry(marks):
    solution = "def f(x): return np.exp(-x)"
    tests = """
        @grades("f", 1)
        def test_largest(submitted): expect(submitted, np.array([1.0, 57.0]))
        @grades("f", 2)
        def test_each(submitted): expect(submitted, np.array([0.5, 57.0]), per_entry=True)
    """
    flushed = "def f(x): return np.where(x > 50, 0, np.exp(-x))"
    assert marks(solution, tests, flushed, settings="near_miss_share = 1")[0][0] == 1


def test_student_and_solution_see_the_same_seeds_and_generators(marks):
    solution = "import random\ndef f(n, rng=np.random): return rng.random(n) + random.random()"
    tests = """
        @grades("f", 1)
        def test_global(submitted, solution):
            np.random.rand(7)
            expect(submitted, 3)
            compare(submitted(4), solution(4))
            assert (submitted(5) != submitted(5)).all()
        @grades("f", 2)
        def test_seed(submitted):
            import random
            np.random.seed(5); random.seed(5); first = submitted(3)
            np.random.seed(5); random.seed(5); compare(submitted(3), first)
            compare(np.diff(first), np.diff(np.random.RandomState(5).rand(3)))
        RNG = np.random.default_rng(1)
        @grades("f", 4)
        def test_generator(submitted):
            expect(submitted, 2, rng=RNG)
            assert RNG.bit_generator.state != np.random.default_rng(1).bit_generator.state
            compare(np.diff(submitted(2, RNG)), np.diff(np.random.default_rng(1).random(4)[2:]))
    """
    assert [score for score, _ in marks(solution, tests, solution, solution)] == [7, 7]


def test_a_function_that_works_in_place(marks):
    solution = "def step(params, lr):\n    for key in params: params[key] -= lr * params[key]"
    tests = """
        PARAMS = {"w": np.array([2.0, 4.0])}
        @grades("step", 2)
        def test_step(submitted):
            submitted(PARAMS, 0.5)
            compare(PARAMS, {"w": [1, 2]})
    """
    assert [
        s for s, _ in marks(solution, tests, solution, "def step(params, lr): pass", solution)
    ] == [2, 0, 2]


def test_expect_judges_what_is_changed_in_place_and_allows_for_float32(marks):
    solution = "def halve(x):\n    x *= 0.5\ndef third(x): return x / 3"
    tests = """
        @grades("halve", 2)
        def test_halve(submitted): expect(submitted, np.array([2.0, 6.0]))
        @grades("third", 1)
        def test_third(submitted): expect(submitted, np.float32([1, 5, 7, 10]))
    """
    answers = solution.replace("x / 3", "x * np.float32(1 / 3)"), solution.replace("*=", "/=")
    assert [score for score, _ in marks(solution, tests, *answers)] == [3, 2]


@pytest.mark.parametrize("name", ["work.py", "test_work.py", "copy.py"])
def test_no_solution_or_test_can_be_handed_out(name, assignment_of):
    assignment = assignment_of(DOUBLE, TEST_DOUBLE, f"handout = ['{name}']", copy=DOUBLE)
    with pytest.raises(InputError, match="cannot be handed out"):
        starter_files(assignment, [])
