"""The free checks: rules of form that the grader watches for without a test being written."""

from enum import Enum


class Check(str, Enum):
    """runner/checks.py finds each. One costs points only where the assignment names it."""

    SIGNATURE = "signature"
    INPUTS = "inputs"
    SHAPE = "shape"
    LOOPS = "loops"

    @property
    def rule(self) -> str:
        """How the starter's README states it."""
        return _RULES[self]


_RULES = {
    Check.SIGNATURE: "Keep the parameters' names and defaults. You may add optional ones.",
    Check.INPUTS: "Leave the inputs unchanged, unless you are asked to work in place.",
    Check.SHAPE: "Return the shapes that are asked for, masks as Booleans and indices as ints.",
    Check.LOOPS: "Do not loop over the samples in Python: work on whole arrays.",
}
