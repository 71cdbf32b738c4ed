"""A free check costs points only where the assignment names it, and the starter then says so."""

import pytest

from hwgrader.authoring.starter import starter_files
from hwgrader.feedback import feedback
from hwgrader.grader import Grader

SOLUTION = """
def step(w, rate):
    # BEGIN SOLUTION
    return w - rate * w
    # END SOLUTION
def halve(w):
    # BEGIN SOLUTION
    return step(w, 0.5)
    # END SOLUTION
def large(w):
    # BEGIN SOLUTION
    return w > 2, np.argsort(w)
    # END SOLUTION
"""
TESTS = """
    W = np.array([4.0, 1.0, 8.0])
    @grades("step", 4)
    def test_step(submitted, solution):
        expect(submitted, W, 0.25, want=[3, 0.75, 6])
        expect(submitted, W, 0.5, want=[2, 0.5, 4])
    @grades("step", 2)
    def test_against_the_solution(submitted, solution):
        compare(submitted(W, 0.1), solution(W, 0.1))
    @grades(["halve", "large"], 4)
    def test_others(submitted): expect(submitted, W); expect(submitted, W[::-1] + 1)
"""
EVERY_CHECK = 'checks = ["signature", "inputs", "shape"]\nslip_cost = 0.5'
CASES = [
    ("def step(w, rate)", "def step(w, rate=0.1)", "step", "its parameters"),
    ("def halve(w):", "def halve(v):\n    w = v", "halve", "its parameters"),
    ("return w - rate * w", "w -= rate * w; return w", "step", "changes its input w"),
    ("return step(w, 0.5)", "return step(w, 0.5)[:, None]", "halve", "has the wrong shape"),
    ("return w > 2,", "return 1 * (w > 2),", "large", "the result[0] should hold Booleans"),
    ("np.argsort(w)", "1.0 * np.argsort(w)", "large", "the result[1] should hold integers"),
    ("def step", "import matplotlib\ndef step", "work.py", "imports matplotlib"),
]


@pytest.fixture(scope="module", params=["", EVERY_CHECK], ids=["unnamed", "named"])
def grader(request, assignment_of):
    with Grader(assignment_of(SOLUTION, TESTS, request.param)) as grader:
        yield grader


@pytest.mark.parametrize(("old", "new", "owner", "words"), CASES)
def test_a_rule_is_advice_unless_it_is_named_and_then_costs_once(old, new, owner, words, grader):
    result = grader.grade(
        {"work.py": grader.assignment.sources["work.py"].replace(old.encode(), new.encode())}
    )
    told = [
        part for part in feedback(result).split("\n\n") if part.startswith(owner) and words in part
    ]
    if grader.assignment.checks:
        assert result.score == 13.5 and "no cost" not in told[0]
    else:
        assert result.perfect and told[0].startswith(f"{owner}, at no cost")


@pytest.mark.slow
def test_the_starter_states_the_rules_that_cost_points(grader):
    readme = starter_files(grader.assignment, grader.suite.functions)["README.md"].decode()
    stated = [rule in readme for rule in ("parameters' names", "inputs unchanged", "__main__")]
    assert stated == [bool(grader.assignment.checks)] * 3 and "stand alone" not in readme


def test_a_check_that_one_test_names_is_stated_for_its_function(assignment_of):
    tests = TESTS.replace('"step", 2', '"step", 2, checks="inputs"')
    with Grader(assignment_of(SOLUTION, tests)) as grader:
        readme = starter_files(grader.assignment, grader.suite.functions)["README.md"].decode()
    assert "to work in place. This holds for `step`." in readme


def test_a_test_of_its_own_sees_a_changed_input(marks):
    tests = """
        @grades("f", 1)
        def test_value(submitted): expect(submitted, np.array([1.0, 4.0]))
        @grades("f", 2)
        def test_unchanged(submitted):
            x = np.array([1.0, 3.0])
            expect(submitted, x)
            assert x.tolist() == [1, 3]
    """
    answer = "def f(x):\n    x -= x.mean()\n    return x + 0"
    solution = "def f(x): return x - x.mean()"
    assert marks(solution, tests, answer, settings="near_miss_share = 1")[0][0] < 3


def test_the_feedback_shows_a_result_that_was_made_in_place(marks):
    tests = """
        from work import f
        def test_f(): assert f(np.array([1.0, 4.0])).tolist() == [2, 8]
    """
    answer = "def f(x):\n    x[:] = np.cos(0 * x) * 77\n    return x"
    ((_, said),) = marks("def f(x): return 2 * x", tests, answer)
    assert "x=[1, 4]" in said and "got       [77, 77]" in said


def test_a_float_is_welcome_where_the_solution_gives_an_integer_only_by_chance(marks):
    tests = (
        '@grades("f", 1)\ndef test_f(submitted): expect(submitted, -1.5); expect(submitted, 2.5)'
    )
    answer = "def f(x): return max(0.0, x)"
    assert marks("def f(x): return max(0, x)", tests, answer, settings=EVERY_CHECK) == [(1, "")]
