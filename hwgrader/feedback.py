"""The text that a student reads."""

from __future__ import annotations

from textwrap import indent

from hwgrader.handout import FILES, FUNCTIONS
from hwgrader.intake.submission import Submission
from hwgrader.output import printable
from hwgrader.result import Result


def feedback(submission: Submission, result: Result) -> str:
    """Return the marks by function, then each distinct mistake with its evidence."""
    if result.grader_fault:
        return printable(f"The grader failed, so there is no mark.\n{result.grader_fault}\n")
    table, mistakes = [], []
    for file in FILES:
        table.append(file)
        if file in result.file_faults:
            mistakes.append(_paragraph(*result.file_faults[file].split("\n", 1)))
        for name in (name for name, function in FUNCTIONS.items() if function.file == file):
            table.append(f"  {name:52}{result.score(name):4g} / {result.points(name):g}")
            if file not in result.file_faults:
                found = result.mistakes(name).items()
                mistakes += [_paragraph(f"{name}: {sentence}", why) for sentence, why in found]
    table.append(f"{'Total':54}{result.score():4g} / {result.points():g}")
    notes = [f"Note: {note}." for note in submission.notes]
    return printable("\n\n".join(["\n".join(table), *mistakes, *notes]) + "\n")


def _paragraph(sentence: str, detail: str = "") -> str:
    return f"{sentence.removesuffix('.')}.\n{indent(detail, '    ')}".rstrip()


def verdict(submission: Submission, result: Result) -> str:
    """Say whether the files can be uploaded as they are."""
    if not result.perfect:
        return "Not ready to upload."
    if submission.renamed:
        return f"Not ready to upload: the files must be named {' and '.join(FILES)}."
    return f"Ready to upload: {' and '.join(FILES)}."
