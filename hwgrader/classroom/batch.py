"""The `class` command: grade a download, and write what a teaching assistant needs."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import re
import sys
from collections import Counter
from pathlib import Path

from hwgrader.classroom.gradebook import Row, gradebook_csv, make_row
from hwgrader.classroom.pool import grade_in_parallel
from hwgrader.classroom.summary import summary_html
from hwgrader.errors import InputError
from hwgrader.feedback import feedback
from hwgrader.intake.download import read_download
from hwgrader.output import printable, write_whole

GRADEBOOK, SUMMARY, FEEDBACK = "gradebook.csv", "summary.html", "feedback"


def feedback_names(students: list[str]) -> list[str]:
    """Name a file for each id: safe on any system, and distinct even where case is ignored."""
    uses = Counter(student.lower() for student in students)

    def stem(student: str) -> str:
        safe = re.sub(r"[^A-Za-z0-9_. -]|^[. -]", "_", student)[:60]
        reserved = re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?", safe)
        if safe and safe == student and uses[student.lower()] == 1 and not reserved:
            return safe
        digest = hashlib.sha256(ascii(student).encode()).hexdigest()[:10]
        return f"{safe.replace('.', '_')}~{digest}"

    return [f"{stem(student)}.txt" for student in students]


def _set_aside_earlier_run(out: Path) -> None:
    """Its gradebook may have been edited by hand, and its feedback must not mix with ours."""
    earlier = [out / name for name in (GRADEBOOK, SUMMARY, FEEDBACK) if (out / name).exists()]
    if earlier:
        shelves = (out / f"earlier-{number}" for number in itertools.count(1))
        shelf = next(path for path in shelves if not path.exists())
        shelf.mkdir()
        for path in earlier:
            path.rename(shelf / path.name)
        print(printable(f"Moved the earlier results to {shelf}."))


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        print(f"\rGraded {done} of {total}", end="\n" * (done == total), file=sys.stderr)
    elif done * 10 // total > (done - 1) * 10 // total:
        print(f"Graded {done} of {total}", file=sys.stderr)


def grade_class(source: Path, out: Path, workers: int) -> int:
    """Return the exit code: 1 if the grader failed on anyone, else 0."""
    if out.resolve().is_relative_to(source.resolve()):
        raise InputError(f"--out must be outside {source}, or it would be taken for a student")
    download = read_download(source)
    members = download.members
    print(f"Students: {len(members)}. Layout: {download.system}.", flush=True)
    for stray in download.strays:
        print(printable(f"Belongs to nobody: {stray}"))
    out.mkdir(parents=True, exist_ok=True)
    _set_aside_earlier_run(out)

    names = feedback_names([member.student for member in members])
    finished: dict[int, Row] = {}
    sources = [member.submission.sources for member in members]
    with contextlib.closing(grade_in_parallel(sources, workers)) as results:
        for index, result in results:
            member = members[index]
            heading = printable(f"HW2 feedback for {member.student} {member.name}".strip())
            text = f"{heading}\n\n{feedback(member.submission, result)}"
            write_whole(out / FEEDBACK / names[index], text)
            finished[index] = make_row(member, result)
            _show_progress(len(finished), len(members))

    rows = [finished[index] for index in range(len(members))]
    write_whole(out / GRADEBOOK, gradebook_csv(rows))
    write_whole(out / SUMMARY, summary_html(download, rows))
    print(printable(f"Wrote {GRADEBOOK}, {SUMMARY} and {FEEDBACK}/ in {out}."))
    print(f"To look at by hand: {sum(row.needs_a_look for row in rows)}, listed in the summary.")
    if faults := sum(row.total is None for row in rows):
        print(f"The grader failed on {faults}, who have no mark: see their notes.", file=sys.stderr)
    return int(faults > 0)
