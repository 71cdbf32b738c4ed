"""The class summary. It opens with what needs a decision, and ends with every student."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from hwgrader.classroom.adjustments import EVERYONE, FILE
from hwgrader.classroom.marks import Mark, Status
from hwgrader.classroom.reports.markup import (
    Html,
    folded,
    folded_table,
    join,
    link,
    page,
    section,
    short,
    tag,
    wide_table,
)
from hwgrader.classroom.reports.pair_page import FIRST_MATCH, NO_PROOF
from hwgrader.classroom.reports.results import result_sections
from hwgrader.classroom.reports.site import Site, figure
from hwgrader.classroom.seen import mean_mark
from hwgrader.classroom.similarity import Pair
from hwgrader.output import counted

SHOWN = 10  # of a list that may be long. One group of eight makes 28 pairs.
WAITING = {
    Status.WORK_CHANGED: "A decision to renew",
    Status.MARKED_ELSEWHERE: "The export has another mark",
    Status.DRAFT: "The work is a draft",
    Status.FAULT: "The grader failed, and the next run tries again",
    Status.UNMATCHED: "Not matched to the roster",
    Status.EMPTY: "Sent nothing that could be graded",
    Status.CUT_OFF: "Sent only after the cutoff",
    Status.MARKED: "Marked, with something to look at",
    Status.EXCUSED: "Excused, with something to look at",
    Status.ABSENT: "No submission",
    Status.UNFINISHED: "Written parts to mark",
}


def headline(marks: Sequence[Mark], has_upload: bool) -> tuple[str, str]:
    """How many marks are ready and how many wait, and then what the upload holds."""
    ready = sum(mark.status is Status.MARKED and not mark.waits for mark in marks)
    waiting = [mark for mark in marks if mark.waits]
    counts = f"{counted(ready, 'mark')} ready, {len(waiting)} waiting for a decision"
    if rest := len(marks) - ready - len(waiting):
        counts += f", {rest} settled with no mark to upload"
    held = sum(mark.status is Status.MARKED for mark in waiting)
    if not has_upload:
        return f"{counts}.", "There is no upload until you give a roster."
    upload = f"The upload holds {counted(ready + held, 'mark')}"
    if waiting:
        upload += f": those that are ready, and {held or 'none'} of those that wait"
    return f"{counts}.", f"{upload}."


def _waiting_student(site: Site, mark: Mark) -> Html:
    state = "No mark" if mark.total is None else f"{mark.total:g} / {site.scheme.maximum:g}"
    if site.roster:
        state += ", in the upload" if mark.status is Status.MARKED else ", not in the upload"
    heading = tag("p", tag("strong", site.who(mark.student.id)), " · ", state)
    why = tag("div", heading, *(tag("p", look) for look in mark.looks))
    return tag("article", why, tag("div", site.likely_rows(mark)))


def _waiting(site: Site, marks: Sequence[Mark]) -> Iterator[Html]:
    if not any(mark.waits for mark in marks):
        yield tag("p", "Nothing.")
        return
    yield tag(
        "p",
        f"For each student, copy the row that fits into {FILE}, and fill in any value that is in "
        "capitals. The student reads the reason, unless the item is “seen”. Then run:",
    )
    yield site.command
    for status, title in WAITING.items():
        group = [mark for mark in marks if mark.waits and mark.status is status]
        group.sort(key=lambda mark: not mark.looks)
        shown = max(SHOWN, sum(bool(mark.looks) for mark in group))
        students = [_waiting_student(site, mark) for mark in group]
        if students:
            yield tag("h3", f"{title} ({len(students)})")
            yield from students[:shown]
        if rest := students[shown:]:
            yield folded(f"{len(rest)} more", *rest)


def _decisions(site: Site, marks: Sequence[Mark]) -> Html:
    """Everyone's rows come first, and the points for written parts last."""
    ties = {row: tie for mark in marks for row, tie in mark.student.ties.items()}
    totals = {mark.student.id: mark.total for mark in marks}
    rows, written = [], site.scheme.written
    # A partner has a copy of an extension, without its reason.
    listed = {(row.student, row.item): row for row in sorted(ties, key=lambda r: bool(r.reason))}
    for row in sorted(
        listed.values(), key=lambda r: (r.student != EVERYONE, r.item in written, r.sheet, r.line)
    ):
        if row.student == EVERYONE:
            who, now = join(["Everyone (mean)"]), mean_mark(totals.values())
        else:
            who, now = site.who(row.student), totals[row.student]
        marks_then_and_now = short(figure(ties[row].mark)), short(figure(now))
        rows.append((who, site.decision(row), *marks_then_and_now, row.reason, short(row.place)))
    header = ["Student", "Decision", "Old mark", "New mark", "Reason", "Row"]
    return folded_table(header, rows, 2 * SHOWN)


def _similar(site: Site, pairs: Mapping[str, Pair]) -> list[Html]:
    rows = [
        (join(map(site.who, pair.students), "<br>"), link(f"{path}#{FIRST_MATCH}", pair.evidence))
        for path, pair in pairs.items()
    ]
    if not rows:
        return []
    about = tag('p class="quiet"', f"The pair with most in common is first. {NO_PROOF}")
    return [about, folded_table(["Students", "Side by side"], rows, SHOWN)]


def _everyone(site: Site, marks: Sequence[Mark]) -> Html:
    rows = [
        (site.who(m.student.id), short(figure(m.total)), short(m.status.value), "\n".join(m.notes))
        for m in marks
    ]
    return wide_table(["Student", "Total", "Status", "Notes"], rows)


def summary_page(
    site: Site,
    marks: Sequence[Mark],
    pairs: Mapping[str, Pair],
    facts: Sequence[str],
    notices: Sequence[str],
) -> str:
    """`pairs` are by the path of their page."""
    counts, upload = headline(marks, bool(site.roster))
    said = [tag('p class="notice"', notice) for notice in notices]
    sections = {
        "Needs a decision": [*said, *_waiting(site, marks)],
        "Decisions": [_decisions(site, marks)],
        "Similar work": _similar(site, pairs),
        **result_sections(site, marks),
        "About this run": [tag('p class="quiet"', join(facts, "<br>"))],
        "Every student": [_everyone(site, marks)],
    }
    titles = [title for title, content in sections.items() if any(content)]
    return page(
        f"{site.scheme.title} class summary",
        tag('p class="lead"', tag("strong", counts), " ", upload),
        tag("nav", join((link(f"#part{n}", title) for n, title in enumerate(titles)), " ")),
        *(section(title, *sections[title], anchor=f"part{n}") for n, title in enumerate(titles)),
    )
