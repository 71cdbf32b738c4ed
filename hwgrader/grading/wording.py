"""Say in plain words why a student's code raised an exception."""

from __future__ import annotations

import functools
import re
import sys

from hwgrader.grading.result import Fault, Kind

NOT_IMPLEMENTED = "it is not implemented yet"
OUT_OF_MEMORY = "it ran out of memory"
TOO_MUCH_OUTPUT = "it printed too much output"
LOOPS = "it loops over the samples in Python: write the formula on whole arrays"
PYTHON = "{}.{}".format(*sys.version_info)

_BY_CLASS: dict[str, tuple[str, Kind]] = {
    "MemoryError": (OUT_OF_MEMORY, "incident"),
    "TooMuchOutput": (TOO_MUCH_OUTPUT, "incident"),
    "PermissionError": ("it tries something that the grader does not allow", "incident"),
    "NotImplementedError": (NOT_IMPLEMENTED, "unfinished"),
    "SyntaxError": (f"it has a syntax error, in the grader's Python {PYTHON}", "unfinished"),
    "TooManySteps": (LOOPS, "wrong"),
    "SystemExit": ("it calls sys.exit()", "wrong"),
    "EOFError": ("it waits for input, and the grader has no keyboard", "wrong"),
    "RecursionError": ("it calls itself without end", "wrong"),
    "ZeroDivisionError": ("it divides by zero", "wrong"),
}
# What Python's and NumPy's messages mean in a homework.
_BY_TEXT = {
    r"bitwise_xor|for \^": "it uses ^, which is not a power in Python: write **",
    r"only (size-1|length-1|0-dimensional) arrays can be converted": (
        "it gives a whole array to a function of one number, such as math.exp or float: "
        "NumPy's own functions take arrays"
    ),
    r"Cannot cast ufunc '\w+' output from dtype\('float\d+'\) to dtype\('u?int": (
        "it updates an array of integers in place: make that array of floats"
    ),
    "truth value of an array": "it uses a whole array where Python needs one True or False",
    r"could not be broadcast|could not broadcast|not aligned|mismatch in its core dimension": (
        "it combines arrays whose shapes do not fit"
    ),
    "inhomogeneous shape|array element with a sequence": (
        "it has a whole array where one number belongs: is a sum or a mean missing?"
    ),
    r"name '(\w+)' is not defined": r"it uses the name \1, which is not defined there",
    r"local variable '(\w+)'": r"it uses \1 before giving it a value",
    r"'ndarray' object has no attribute 'append'|'numpy.ndarray' .* 'append'": (
        "it appends to an array: only a list has append"
    ),
    "can't multiply sequence|can only concatenate|unsupported operand .*'list'|unary -: 'list'": (
        "it does arithmetic on a list, where it needs an array"
    ),
    r"'(numpy.\w+|int|float)' object is not callable": (
        "it calls a number or an array: is a * missing, or ( ) written for [ ]?"
    ),
    "'NoneType'": "it uses a value that is None",
    "out of bounds|index out of range": "it reads past the end of an array",
}


@functools.lru_cache(maxsize=256)  # most are the given checks, over and over
def explain(kinds: tuple[str, ...], text: str, packages: tuple[str, ...]) -> Fault:
    """`kinds` names the exception's classes, and `packages` what is allowed beside NumPy."""
    kind = kinds[0][:40]
    evidence = {"raised": f"{kind}: {' '.join(text.split())[:300]}".removesuffix(": ")}
    for name, (sentence, severity) in _BY_CLASS.items():
        if name in kinds:
            return Fault(sentence, {} if sentence == LOOPS else evidence, severity)
    if "ModuleNotFoundError" in kinds and (module := re.search(r"'([\w.]{1,60})'", text)):
        allowed = ", ".join(["NumPy", *packages])
        sentence = (
            f"it imports {module[1]}, but only {allowed} and the standard library are allowed"
        )
        return Fault(sentence, evidence, "unfinished")
    for pattern, sentence in _BY_TEXT.items():
        if match := re.search(pattern, text[:300]):
            return Fault(match.expand(sentence), evidence)
    return Fault(f"it raises {kind}", evidence)
