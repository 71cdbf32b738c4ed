"""The class summary. It opens with what needs a decision, and ends with every student."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Mapping, Sequence

from hwgrader.classroom.marks import Mark, Status
from hwgrader.classroom.reports.markup import Html, bar, join, link, page, section, table, tag
from hwgrader.classroom.similarity import Pair
from hwgrader.classroom.student import Scheme

PAIRS_SHOWN = 10  # one group of eight makes 28, which would bury the scores
WAITING = {
    Status.WORK_CHANGED: "Not uploaded until you renew a decision",
    Status.MARKED_ELSEWHERE: "Not uploaded, since the export has another mark",
    Status.DRAFT: "Not uploaded, since the work is a draft",
    Status.FAULT: "The grader failed, and the next run tries again",
    Status.UNFINISHED: "Written parts to mark",
    Status.EMPTY: "Sent nothing that could be graded",
    Status.CUT_OFF: "Sent only after the cutoff",
    Status.ABSENT: "No submission",
}


def figure(points: float | None) -> str:
    return "none" if points is None else f"{points:g}"


def _distribution(totals: list[float], maximum: float) -> Html:
    tenths = Counter(int(10 * total / maximum + 1e-9) for total in totals)
    edges = [f"{maximum * tenth / 10:g}" for tenth in range(11)]
    names = [f"{low} to under {high}" for low, high in zip(edges, edges[1:])] + [edges[10]]
    tallest = max(tenths.values())
    rows = [(names[i], tenths[i], bar(tenths[i] / tallest)) for i in reversed(range(11))]
    return table(["Total", "Students", ""], rows)


def _pass_rates(scheme: Scheme, marks: list[Mark]) -> Html:
    rows = []
    for name, most in (scheme.functions | scheme.written).items():
        if scores := [mark.points[name] for mark in marks if name in mark.points]:
            mean, rate = statistics.fmean(scores), scores.count(most) / len(scores)
            rows.append((name, f"{round(mean, 2):g} / {most:g}", f"{rate:.0%}", bar(rate)))
    return table(["Part", "Mean", "Full marks", ""], rows)


def summary_page(
    scheme: Scheme,
    marks: list[Mark],
    pages: Mapping[str, str],
    pairs: Mapping[str, Pair],
    facts: Sequence[str],
    notices: Sequence[str],
) -> str:
    """`pages` has the path of each student's page, and `pairs` are by the path of theirs."""

    def who(student: str) -> Html:
        return link(pages[student], student)

    def row(mark: Mark) -> tuple[Html, str, str]:
        return who(mark.student.id), mark.student.name, figure(mark.total)

    looks = [(*row(mark), "\n".join(mark.looks)) for mark in marks if mark.looks]
    decide = [tag('p class="notice"', notice) for notice in notices]
    decide.append(table(["Student", "Name", "Total", "Why"], looks))
    for status, title in WAITING.items():
        if waiting := [who(mark.student.id) for mark in marks if mark.status is status]:
            decide.append(
                tag("p", tag("strong", f"{title} ({len(waiting)}): "), join(waiting, ", "))
            )
    similar = [(*map(who, p.students), link(path, p.evidence)) for path, p in pairs.items()]
    heads = ["Student", "Student", "Side by side"]
    alike = [table(heads, similar[:PAIRS_SHOWN])]
    if rest := similar[PAIRS_SHOWN:]:
        alike.append(tag("details", tag("summary", f"{len(rest)} more"), table(heads, rest)))

    scores, counted = Html(), [mark for mark in marks if mark.status is not Status.EXCUSED]
    if totals := [mark.total for mark in counted if mark.total is not None]:
        mean, median = statistics.fmean(totals), statistics.median(totals)
        middle = tag("p", f"Mean {mean:.1f}, median {median:g}, out of {scheme.maximum:g}.")
        scores = join([middle, _distribution(totals, scheme.maximum or 1)])
    counts = Counter(mistake for mark in marks for mistake in dict.fromkeys(mark.mistakes))
    commonest = [(count, *mistake) for mistake, count in counts.most_common(15)]
    everyone = [(*row(mark), mark.status.value, "\n".join(mark.notes)) for mark in marks]
    return page(
        f"{scheme.title} class summary",
        tag('p class="quiet"', join(facts, "<br>")),
        section("Needs a decision", *(decide if any(decide) else [tag("p", "Nothing.")])),
        section("Similar work", *alike),
        section("Scores", scores),
        section("Pass rates", _pass_rates(scheme, counted)),
        section("Commonest mistakes", table(["Students", "Where", "Mistake"], commonest)),
        section("Every student", table(["Student", "Name", "Total", "Status", "Notes"], everyone)),
    )
