"""The starter guides a student, and nothing of the solution reaches it."""

import ast
import random
import re
import sys
import textwrap

import pytest

from hwgrader.assignment.folder import load
from hwgrader.authoring.blanking import UNFINISHED, blank
from hwgrader.authoring.starter import starter_files
from hwgrader.grader import Grader
from tests.grader.corpus import FILES, FUNCTIONS, LINEAR, LOGISTIC, PLAIN

with Grader(load()) as grader:
    STARTER = starter_files(grader.assignment, grader.suite.functions)


def filled_in(file):
    """Put the plain solution's own lines, without its checks, in place of the TODOs."""
    text = STARTER[file].decode()
    for function in ast.parse(PLAIN[file]).body[2:]:
        lines = [ast.unparse(statement) for statement in function.body]
        own = "\n".join(line for line in lines if "raise" not in line and "= int(" not in line)
        text = text.replace(UNFINISHED, own.replace("\n", "\n    "), 1)
    return text.encode()


def test_the_starter_scores_0_untouched_and_100_filled_in(grade, told):
    before = grade(STARTER)
    assert before.score == 0 and not any(file.slips or file.fault for file in before.files)
    assert told(before) == dict.fromkeys(FUNCTIONS, "it is not implemented yet.")
    assert grade({file: filled_in(file) for file in FILES}).perfect


@pytest.mark.parametrize("file", FILES)
def test_the_starter_has_argument_tables_checks_and_steps_and_no_solution(file):
    text = STARTER[file].decode()
    _, numpy, *functions = ast.parse(text).body
    assert ast.unparse(numpy) == "import numpy as np"
    assert [f.name for f in functions] == [name for name in FUNCTIONS if FUNCTIONS[name] == file]
    for function, plain in zip(functions, ast.parse(PLAIN[file]).body[2:]):
        assert not [n for n in ast.walk(function) if isinstance(n, (ast.Return, ast.BinOp))]
        assert ast.unparse(function.args) == ast.unparse(plain.args)
        assert all(f"\n{a.arg} : " in ast.get_docstring(function) for a in function.args.args)
        checks = [re.findall(r"ValueError\(.*", ast.unparse(f)) for f in (function, plain)]
        assert checks[0] == checks[1]
    assert text.count("# TODO\n    # 1. ") == len(functions)
    assert not re.search(r"chain rule|2/N|1/N|\b_[a-z]|__main__", text, re.IGNORECASE)


def test_the_starter_asks_for_the_graders_python():
    assert 'python = "{}.{}.*"'.format(*sys.version_info) in STARTER["pixi.toml"].decode()


@pytest.mark.slow
def test_the_command_writes_the_starter_and_never_overwrites(hwgrader, folder_of, tmp_path):
    assert hwgrader("starter", tmp_path / "new").returncode == 0
    assert {path.name: path.read_bytes() for path in (tmp_path / "new").iterdir()} == STARTER
    folder = folder_of({LOGISTIC: b"my work"})
    done = hwgrader("starter", folder)
    assert done.returncode == 2 and f"{LOGISTIC} already exists" in done.stderr
    assert [path.read_bytes() for path in folder.iterdir()] == [b"my work"]


SOLUTION = '''\
"""About."""
import numpy as np
from scipy.special import SECRET
LIMIT = "SECRET"
# BEGIN GIVEN
EPS = 1e-9
# END GIVEN
def helper(x):
    return "SECRET"
def _check(x):
    return "SECRET"
def f(x, eps=EPS):
    _check(x)
    assert len(x)
    # BEGIN SOLUTION
    # 1. Do this,
    #    at length.
    y = helper(x) + "SECRET"  # SECRET
    # SECRET
    for _ in x:
        # a. And that.
        y += """
        # 2. SECRET
        """
    # END SOLUTION
    return y
class Model:
    """A model."""
    size = "SECRET"
    # BEGIN GIVEN
    def __init__(self):
        self.w = None
    # END GIVEN
    def _solve(self):
        return "SECRET"
    def fit(self):
        # BEGIN SOLUTION
        return self._solve()
        # END SOLUTION
if __name__ == "__main__":
    print("SECRET")
'''


def test_only_what_the_marks_let_through_is_kept():
    expected = f'''\
    """About."""
    import numpy as np
    EPS = 1e-9
    def f(x, eps=EPS):
        assert len(x)
        # TODO
        # 1. Do this,
        #    at length.
        #    a. And that.
        {UNFINISHED}
        return y
    class Model:
        """A model."""
        def __init__(self):
            self.w = None
        def fit(self):
            # TODO: write your code here.
            {UNFINISHED}
    '''
    starter = blank(SOLUTION, ["f", "Model", "Model.fit"])
    assert re.sub(r"\n+", "\n", starter) == textwrap.dedent(expected)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("    # END SOLUTION\n    return y", "    return y", "unbalanced"),
        ("        # END SOLUTION\nif", "if", "has no END"),
        ("    # BEGIN SOLUTION\n    # 1", "    # BEGIN SOLUTON\n    # 1", "is not a mark"),
        ("def f(x, eps=EPS):", "def f(x, eps=LIMIT):", "would use LIMIT"),
        ("    assert len(x)", "    assert helper(x)", "would use helper"),
        ("def _solve", "def solve", "Model.solve needs"),
        ("    return y", "    return y + 1", "computes, and would be handed out"),
        ("    assert len(x)", "    x = np.sort(x)", "computes, and would be handed out"),
        ("def f(", "def g(", "f is graded, but has no"),
        (
            "        return self._solve()\n        # END SOLUTION",
            "        # END SOLUTION\n        return 1",
            ".",
        ),
    ],
)
def test_unsound_marks_are_refused(old, new, cause):
    assert SOLUTION.count(old) == 1
    with pytest.raises(ValueError, match=cause):
        blank(SOLUTION.replace(old, new), ["f", "Model.fit"])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(150))
def test_wherever_the_marks_stand_no_code_between_them_is_handed_out(seed):
    rng = random.Random(seed)
    lines = [line for line in PLAIN[LINEAR].split("\n") if line.strip()]
    first = rng.randrange(2, len(lines))
    last = min(len(lines), first + rng.randrange(1, 6))
    marked = [f"{line}  # SECRET" for line in lines[first:last]]
    text = "\n".join(
        [*lines[:first], "    # BEGIN SOLUTION", *marked, "    # END SOLUTION", *lines[last:]]
    )
    try:
        starter = blank(text, [])
    except ValueError:
        return
    assert "SECRET" not in starter and starter.count("\ndef ") <= 1
    assert starter.count(UNFINISHED) == starter.count("\ndef ")
