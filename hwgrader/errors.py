"""The two reasons for which a command stops. Each message names the cause."""


class InputError(Exception):
    """A path, folder, archive or setting that cannot be used."""


class GraderFault(Exception):
    """The grader, the machine or the assignment failed, so nobody gets a mark from it."""
