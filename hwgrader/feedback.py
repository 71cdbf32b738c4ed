"""The text that a student reads."""

from __future__ import annotations

from collections.abc import Iterable
from textwrap import indent

from hwgrader.output import counted, printable
from hwgrader.result import Fault, FileMark, FunctionMark, Result

_SLIPS_SHOWN = 4


def describe(fault: Fault, file: str = "") -> str:
    """A sentence, then the student's line, what to change in it, and the evidence.

    `file` is the one that is being discussed. A line of any other is given with its file.
    """
    rows = []
    if file and fault.file not in ("", file):
        rows.append(("file", fault.file))
    if fault.line:
        rows.append((fault.place, fault.code))
    if fault.fix:
        rows.append(("change", fault.fix))
    if fault.test:
        rows.append(("test", fault.test))
    rows += fault.evidence.items()
    table = "\n".join(f"{label:9} {text}".replace("\n", "\n" + " " * 10) for label, text in rows)
    stop = "" if fault.sentence.endswith((".", "?")) else "."
    return f"{fault.sentence}{stop}\n{indent(table, '    ')}".rstrip()


def about_fault(function: FunctionMark, fault: Fault) -> str:
    """One of a function's faults, with what it cost."""
    if fault.cost:
        cost = f"loses {counted(fault.cost, 'point')}"
    else:
        cost = "loses no more for this" if function.score < function.points else "loses nothing"
    return f"{function.name} {cost}: {describe(fault, function.file)}"


def about_function(function: FunctionMark) -> list[str]:
    name, file = function.name, function.file
    paragraphs = [about_fault(function, fault) for fault in function.faults]
    return paragraphs + [f"{name}, at no cost: {describe(each, file)}" for each in function.advice]


def about_file(file: FileMark) -> list[str]:
    if file.fault:
        return [describe(file.fault, file.name)]
    heading = file.name if file.cost else f"{file.name}, at no cost"
    paragraphs = [f"{heading}: {describe(slip, file.name)}" for slip in file.slips[:_SLIPS_SHOWN]]
    if more := file.slips[_SLIPS_SHOWN:]:
        lines = [f"{s.line}" if s.file == file.name else f"{s.line} of {s.file}" for s in more]
        paragraphs.append(f"{heading}: these lines were passed over too: {', '.join(lines)}.")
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
    if slipped := " and ".join(file.name for file in result.files if file.cost):
        return f"Not ready to upload: another autograder would reject {slipped}."
    if not result.perfect:
        return "Not ready to upload."
    if renamed:
        return f"Not ready to upload: name the work {files}."
    return f"Ready to upload: {files}."
