"""All that the check knows of an assignment. Students can read it, so nothing in it is secret."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field

from hwgrader.assignment.checks import Check
from hwgrader.sandbox.protocol import Parameter
from hwgrader.source.names import Name

ARCHIVE = "check.pyz"
PLAN = "plan.json"  # inside it


@dataclass
class FilePlan:
    path: str
    handed_out_as: str
    starter: str  # its code as handed out
    defines: list[str]  # its public functions and classes
    libraries: list[str]  # that it may import, beside NumPy and the standard library
    may_import: list[str] | None  # the other files, or None if it need not stand alone


@dataclass
class FunctionPlan:
    """A graded function or method. From `parameters` on, this is seen in the reference."""

    file: str
    name_in_file: str
    checks: list[str]  # those that cost points
    is_to_write: bool
    parameters: list[Parameter] = field(default_factory=list)
    in_place: list[int | str] = field(default_factory=list)  # the arguments that it may change
    shapes: dict[str, dict[str, list[int]]] = field(default_factory=dict)  # by call, then part
    kinds: dict[str, str] = field(default_factory=dict)  # as form.constant_kinds gives them
    loop_call: str = ""  # the call that is made again on more samples
    samples: list[int | str] = field(default_factory=list)  # its arguments that hold them

    @property
    def name(self) -> Name:
        return Name(self.file, self.name_in_file)

    def charges(self, check: Check) -> bool:
        return check.value in self.checks


@dataclass
class Plan:
    files: list[FilePlan]
    functions: list[FunctionPlan]
    given: dict[str, str]  # the other Python files of the starter
    data: list[str]  # the files that lie beside the code when it is graded
    import_seconds: float
    seconds: float  # for the whole check
    root: str = ""  # the folder, such as "src/", from which the paths of Python files count
    unusable: list[str] = field(default_factory=list)  # docstrings that the reference fails

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1)

    @classmethod
    def from_json(cls, text: str) -> Plan:
        plan = cls(**(fields := json.loads(text)))
        plan.files = [FilePlan(**file) for file in fields["files"]]
        plan.functions = [FunctionPlan(**function) for function in fields["functions"]]
        for function in plan.functions:
            function.parameters = [Parameter(*each) for each in function.parameters]
        return plan
