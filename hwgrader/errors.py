"""The two reasons for which a command stops. Each message names the cause."""

import textwrap


class _Refusal(Exception):
    """Its arguments are one or more problems, so that all can be mended in one go."""

    @property
    def problems(self) -> list[str]:
        return [str(problem) for problem in self.args]

    def __str__(self) -> str:
        if len(self.args) == 1:
            return self.problems[0]
        listed = (textwrap.indent(problem, "  ").lstrip() for problem in self.problems)
        return "\n- ".join([f"there are {len(self.args)} problems.", *listed])


class InputError(_Refusal):
    """A path, folder, archive or setting that cannot be used."""


class GraderFault(_Refusal):
    """The grader, the machine or the assignment failed, so nobody gets a mark from it."""
