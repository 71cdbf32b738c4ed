"""A grader for NumPy homework. These are the names with which an assignment is written.

docs/assignments.md describes them, and the fixtures `submitted` and `solution`.
"""

# Nothing is imported yet: under `python -m`, a student's folder may still be first on the path.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from hwgrader.assignment.variants import Mistake
    from hwgrader.grading.compare import compare, expect, numbers
    from hwgrader.grading.failure import fail
    from hwgrader.grading.suite import grades

__all__ = ["Mistake", "compare", "expect", "fail", "grades", "numbers"]

_HOMES = {"Mistake": "assignment.variants", "fail": "grading.failure", "grades": "grading.suite"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'hwgrader' has no attribute {name!r}")
    home = __import__(f"hwgrader.{_HOMES.get(name, 'grading.compare')}", fromlist=[name])
    return getattr(home, name)
