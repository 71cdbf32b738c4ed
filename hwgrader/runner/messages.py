"""Say in plain words what Python's and NumPy's error messages mean in a homework."""

from __future__ import annotations

import functools
import re
import sys

from hwgrader.result import Fault, Reason
from hwgrader.source.parsing import Source, SyntaxProblem

NOT_IMPLEMENTED = "it is not implemented yet"
LOOPS = "it loops over the samples in Python: write the formula on whole arrays"
PYTHON = "{}.{}".format(*sys.version_info)

_BY_CLASS = {
    "MemoryError": ("it ran out of memory", Reason.OUT_OF_MEMORY),
    "TooMuchOutput": ("it printed too much output", Reason.TOO_MUCH_OUTPUT),
    "PermissionError": ("it tries something that the grader does not allow", Reason.FORBIDDEN),
    "NotImplementedError": (NOT_IMPLEMENTED, Reason.NOT_IMPLEMENTED),
    "SyntaxError": (f"it has a syntax error, in the grader's Python {PYTHON}", Reason.SYNTAX_ERROR),
    "SystemExit": ("it calls sys.exit()", Reason.EXCEPTION),
    "EOFError": ("it waits for input, and the grader has no keyboard", Reason.EXCEPTION),
    "RecursionError": ("it calls itself without end", Reason.EXCEPTION),
    "ZeroDivisionError": ("it divides by zero", Reason.EXCEPTION),
}
_BY_TEXT = {
    r"bitwise_xor|for \^": "it uses ^, which is not a power in Python: write **",
    r"only (size-1|length-1|0-dimensional) arrays can be converted": (
        "it gives a whole array to a function of one number, such as math.exp or float: "
        "NumPy's own functions take arrays"
    ),
    r"Cannot cast ufunc '\w+' output from dtype\('float\d+'\) to dtype\('u?int": (
        "it updates an array of integers in place: make that array of floats"
    ),
    "truth value of an array": (
        "it uses a whole array where Python needs one True or False: `if`, `and`, `or`, `max` and "
        "`min` take one number, and np.where, &, |, np.maximum and np.minimum take arrays"
    ),
    r"`(np\.\w+)` was removed.*? Use `([\w.]+)`": r"NumPy no longer has \1: write \2",
    r"(?s)`(np\.\w+)` was a deprecated alias for the builtin `(\w+)`": (
        r"NumPy no longer has \1: write \2"
    ),
    r"module '([\w.]+)' has no attribute '(\w+)'": r"it uses \2, which \1 does not have",
    "invalid index to scalar variable|'(numpy.)?float\\d*' object is not subscriptable": (
        "it takes an index of a single number"
    ),
    "too many indices|tuple index out of range|axis \\d+ is out of bounds": (
        "it asks an array for an axis that it does not have: a vector has only one"
    ),
    r"(\w+)\(\) missing \d+ required": r"it calls \1 with too few arguments",
    r"(\w+)\(\) takes .* positional arguments? but": r"it calls \1 with too many arguments",
    r"(\w+)\(\) got an unexpected keyword argument '(\w+)'": r"\1 has no parameter \2",
    "values to unpack|cannot unpack non-iterable": (
        "the number of names before the = is not the number of values after it"
    ),
    "Singular matrix": "it inverts a matrix that has no inverse",
    r"could not be broadcast|could not broadcast|not aligned|mismatch in its core dimension": (
        "it combines arrays whose shapes do not fit"
    ),
    "inhomogeneous shape|array element with a sequence": (
        "it has a whole array where one number belongs, or makes one array of unequal parts"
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
def explain(classes: tuple[str, ...], text: str, packages: tuple[str, ...]) -> Fault:
    """`classes` names the exception's, nearest first. `packages` is allowed beside NumPy."""
    if "TooManyLines" in classes:
        return Fault(LOOPS, reason=Reason.FORM)
    kind = classes[0][:40]
    evidence = {"raised": f"{kind}: {' '.join(text.split())[:300]}".removesuffix(": ")}
    for name, (sentence, reason) in _BY_CLASS.items():
        if name in classes:
            return Fault(sentence, evidence, reason)
    if "ModuleNotFoundError" in classes and (module := re.search(r"'([\w.]{1,60})'", text)):
        allowed = ", ".join(["NumPy", *packages])
        sentence = (
            f"it imports {module[1]}, which is neither a file that was handed in nor part of "
            f"{allowed} or the standard library"
        )
        if module[1] in packages:  # and yet missing, so a file that may not use it has asked
            sentence = f"it imports {module[1]}, which only some of the assignment's files may use"
        return Fault(sentence, evidence, Reason.MISSING_MODULE)
    for pattern, sentence in _BY_TEXT.items():
        if match := re.search(pattern, text[:300]):
            return Fault(match.expand(sentence), evidence, Reason.EXCEPTION)
    return Fault(f"it raises {kind}", evidence, Reason.EXCEPTION)


def explain_syntax(source: Source, problem: SyntaxProblem) -> Fault:
    fault = explain((problem.error, "SyntaxError"), problem.message, ())
    if problem.is_notebook_command:
        fault = Fault("it has a notebook's command, which is not Python", reason=fault.reason)
    return fault.at(source, problem.line)
