"""What breaks each rule of form. The grader and a starter's `pixi run check` both ask here.

This module goes into every starter, so it needs NumPy alone.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from hwgrader.result import Fault, Reason
from hwgrader.runner import messages
from hwgrader.sandbox.protocol import Parameter
from hwgrader.source.imports import package_paths
from hwgrader.source.names import Name
from hwgrader.source.parsing import Source
from hwgrader.testing.arrays import Array, named_leaves, reshaped_like
from hwgrader.testing.show import contrast, show

CALLS_UNFINISHED = Fault(
    'it calls an unfinished function outside `if __name__ == "__main__":`', reason=Reason.FORM
)
UTF16 = Fault(
    "it is saved as UTF-16, which Python cannot read: save it as UTF-8", reason=Reason.FORM
)
NOT_DEFINED = Fault("it is not defined: check the spelling of its name", reason=Reason.NOT_DEFINED)
_LINES_OF_A_LOOP = 100
_KINDS = {"b": "Booleans", "i": "integers", "u": "integers", "f": "floats", "c": "complex numbers"}


def not_standing_alone(
    source: Source, imports: Mapping[str, int], allowed: Collection[str]
) -> Iterator[Fault]:
    """`imports` has the student's other files that this one imports, each with the line."""
    for other, line in imports.items():
        if other not in allowed and other not in package_paths(source.file):
            sentence = f"it imports {other}, but each file must stand alone"
            yield Fault(sentence, reason=Reason.FORM).at(source, line)


def other_signature(name: Name, want: list[Parameter], got: list[Parameter]) -> Fault | None:
    """Further optional parameters are welcome, and `self` may have any name."""
    start = 1 if name.is_method else 0
    ours, theirs = want[start:], got[start : len(want)]
    same = theirs == ours or repr(theirs) == repr(ours)  # a default of NaN equals nothing
    if same and all(parameter.has_default for parameter in got[len(want) :]):
        return None
    evidence = contrast(_written(name.name, want), _written(name.name, got))
    sentence = "its parameters or their defaults differ from the handout's"
    return Fault(sentence, evidence, Reason.FORM)


def _written(name: str, parameters: list[Parameter]) -> str:
    parts = []
    for parameter in parameters[:12]:
        text = parameter.name[:40]
        if parameter.has_default:
            default = parameter.default
            text += f"={default[:40] if isinstance(default, str) else show(default)}"
        parts.append(text)
    return f"{name}({', '.join(parts)})"


def changed_input(parameter: str, before: str, after: str) -> Fault:
    sentence = " ".join(f"it changes its input {parameter} in place".split())
    return Fault(sentence, {"before": before, "after": after}, Reason.FORM)


def loop(few: int, many: int) -> Fault | None:
    """Given the lines of Python that were run for a small input, and for a large one."""
    if many - few < _LINES_OF_A_LOOP:
        return None
    return Fault(messages.LOOPS, reason=Reason.FORM)


def arrays_in(value: Any, name: str) -> Iterator[tuple[str, Array]]:
    """The arrays of numbers in a result, each with the name of its part."""
    for part, leaf in named_leaves(value, name):
        if type(leaf) is np.ndarray and leaf.dtype.kind in _KINDS:
            yield part, leaf


def constant_kinds(arrays: Iterable[tuple[str, Array]]) -> dict[str, str]:
    """The parts of a function's results that are Booleans in every call, or integers."""
    kinds = defaultdict(set)
    for part, array in arrays:
        kinds[part].add(_KINDS[array.dtype.kind])
    return {part: min(seen) for part, seen in kinds.items() if seen in ({"Booleans"}, {"integers"})}


def other_shape(
    arrays: Iterable[tuple[str, Array]],
    shapes: Mapping[str, Sequence[int]],
    kinds: Mapping[str, str],
) -> Fault | None:
    """A result as a column or flattened, a mask of numbers, or indices that are floats."""
    for part, got in arrays:
        if part not in shapes:
            continue
        shape = tuple(shapes[part])
        if reshaped_like(got, np.broadcast_to(0, shape)).shape != shape:
            continue
        if got.shape != shape:
            evidence = contrast(str(shape), str(got.shape))
            return Fault(f"{part} has the wrong shape", evidence, Reason.FORM)
        want, kind = kinds.get(part), _KINDS[got.dtype.kind]
        if want and got.size and kind not in (want, "Booleans"):
            return Fault(f"{part} should hold {want}", contrast(want, kind), Reason.FORM)
    return None
