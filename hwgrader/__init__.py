"""A grader for NumPy homework. These are the names with which an assignment is written.

docs/tests.md describes them, and the fixtures `submitted` and `solution`.
"""

# Nothing is imported yet: under `python -m`, a student's folder may still be first on the path.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from hwgrader.assignment.mistakes import Mistake
    from hwgrader.testing.compare import compare, numbers
    from hwgrader.testing.expect import expect
    from hwgrader.testing.failure import fail
    from hwgrader.testing.grades import grades

__all__ = ["Mistake", "compare", "expect", "fail", "grades", "numbers"]

_MODULES = {
    "Mistake": "hwgrader.assignment.mistakes",
    "compare": "hwgrader.testing.compare",
    "expect": "hwgrader.testing.expect",
    "fail": "hwgrader.testing.failure",
    "grades": "hwgrader.testing.grades",
    "numbers": "hwgrader.testing.compare",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'hwgrader' has no attribute {name!r}")
    return getattr(__import__(_MODULES[name], fromlist=[name]), name)
