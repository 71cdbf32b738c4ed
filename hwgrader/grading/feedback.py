"""The text that a student reads."""

from __future__ import annotations

from collections.abc import Iterable
from textwrap import indent

from hwgrader.grading.result import Fault, FileMark, FunctionMark, Result
from hwgrader.output import printable

_SLIPS_SHOWN = 4


def describe(fault: Fault) -> str:
    """A sentence, then the student's line, what to change in it, and the evidence."""
    rows = [(f"line {fault.line}", fault.code)] * bool(fault.line)
    rows += [("change", fault.fix)] * bool(fault.fix) + list(fault.evidence.items())
    lines = [f"{label:9} {text}".replace("\n", "\n" + " " * 10) for label, text in rows]
    stop = "" if fault.sentence.endswith((".", "?")) else "."
    return f"{fault.sentence}{stop}\n{indent(chr(10).join(lines), '    ')}".rstrip()


def about_function(function: FunctionMark) -> list[str]:
    paragraphs = [f"{function.name}: {describe(fault)}" for fault in function.faults]
    if function.credit and paragraphs:
        given = f"{function.credit:g} of the points that its tests lost"
        paragraphs[0] += f"\n    It is one slip from right, so {given} are given back."
    return paragraphs


def about_file(file: FileMark) -> list[str]:
    if file.fault:
        return [describe(file.fault)]
    paragraphs = [f"{file.name}: {describe(slip)}" for slip in file.slips[:_SLIPS_SHOWN]]
    if more := file.slips[_SLIPS_SHOWN:]:
        lines = ", ".join(str(slip.line) for slip in more)
        paragraphs.append(f"{file.name}: these lines were passed over too: {lines}.")
    return paragraphs


def feedback(result: Result, notes: Iterable[str] = ()) -> str:
    """Return the marks by function, then each distinct fault with its evidence."""
    if result.grader_fault:
        return printable(f"The grader failed, so there is no mark.\n{result.grader_fault}\n")
    rows, paragraphs = [], []
    for file in result.files:
        rows.append((file.name, "", ""))
        paragraphs += about_file(file)
        for function in (f for f in result.functions if f.file == file.name):
            rows.append((f"  {function.name}", f"{function.score:g}", f" / {function.points:g}"))
            paragraphs += about_function(function)
        if file.cost:
            rows.append(("  Slips outside the functions", f"-{file.cost:g}", ""))
    rows.append(("Total", f"{result.score:g}", f" / {result.points:g}"))
    left = max(len(name) for name, score, _ in rows if score) + 2
    middle = max(4, *(len(score) for _, score, _ in rows))
    table = "\n".join(
        f"{name:{left}}{score:>{middle}}{points}".rstrip() for name, score, points in rows
    )
    return printable(
        "\n\n".join([table, *paragraphs, *(f"Note: {note}." for note in notes)]) + "\n"
    )


def verdict(result: Result, renamed: bool) -> str:
    """Say whether the files can be uploaded as they are."""
    files = " and ".join(file.name for file in result.files)
    if slipped := " and ".join(file.name for file in result.files if file.slips):
        return f"Not ready to upload: another autograder would reject {slipped}."
    if not result.perfect:
        return "Not ready to upload."
    return (
        f"Not ready to upload: name the work {files}." if renamed else f"Ready to upload: {files}."
    )
