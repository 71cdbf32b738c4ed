"""Which of a student's variables are right: those that hold what one of the solution's holds."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from hwgrader.source.statements import reachable
from hwgrader.testing.arrays import Array, close


def right(variables: Mapping[Any, Any], model: Iterable[Mapping[str, Any]], args: Any) -> set[str]:
    """`model` has the variables of the solution's functions. A copy of an argument is left out."""
    values = [part for frame in model for value in frame.values() for part in _floats(value)]
    values += [np.asarray(entry) for value in values if 1 < value.size < 10 for entry in value.flat]
    given, matches = _floats(args), {}
    for name, value in variables.items():
        for array in _floats(value) if name != "return" else ():
            found = next((i for i, v in enumerate(values) if close(array, v, 1e-9)), None)
            if found is not None and not any(close(array, other, 1e-9) for other in given):
                matches[name] = found
    # Of two variables with one value, one is probably a careless copy of the other.
    uses = Counter(matches.values())
    return {name for name, index in matches.items() if uses[index] == 1}


def faulty_line(function: ast.FunctionDef, variables: Mapping[Any, Any], right: set[str]) -> int:
    """The line that is surely at fault, or 0.

    It is the only one that computes something not known to be right or, where the result
    gathers right and wrong numbers, the first that computes a wrong one.
    """
    suspects, gathered = [], []
    entries = [x for part in _floats(variables.get("return")) if part.size < 20 for x in part.flat]
    for statement in reachable(function.body):
        target = statement.targets[0] if isinstance(statement, ast.Assign) else None
        name = target.id if isinstance(target, ast.Name) else ""
        if isinstance(value := variables.get(name), float) and value in entries:
            gathered.append((name in right, statement.lineno))
        parts = ast.walk(statement)
        if name not in right and any(isinstance(p, (ast.BinOp, ast.AugAssign)) for p in parts):
            suspects.append(statement)
    if len({is_right for is_right, _ in gathered}) == 2:
        return min(gathered)[1]
    return suspects[0].lineno if len(suspects) == 1 and not hasattr(suspects[0], "body") else 0


def _floats(value: Any) -> list[Array]:
    parts = value if isinstance(value, tuple) else [value]
    arrays = [np.asarray(part) for part in parts if isinstance(part, (float, np.ndarray))]
    return [array for array in arrays if array.dtype.kind == "f" and array.any()]
