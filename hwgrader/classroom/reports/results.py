"""The summary's sections on how the class did: scores, parts, tests and common mistakes."""

from __future__ import annotations

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence

from hwgrader.classroom.adjustments import EVERYONE, WAIVED
from hwgrader.classroom.marks import Mark, Status
from hwgrader.classroom.reports.markup import (
    Html,
    bar,
    folded,
    folded_table,
    join,
    short,
    table,
    tag,
    wide_table,
)
from hwgrader.classroom.reports.site import Site
from hwgrader.classroom.scheme import Scheme
from hwgrader.output import counted

TESTS_SHOWN, MISTAKES_SHOWN = 8, 15


def _scores(scheme: Scheme, marks: Sequence[Mark]) -> list[Html]:
    if not (totals := [mark.total for mark in marks if mark.total is not None]):
        return []
    mean, median, maximum = statistics.fmean(totals), statistics.median(totals), scheme.maximum or 1
    tenths = Counter(min(10, int(10 * total / maximum + 1e-9)) for total in totals)
    edges = [f"{maximum * tenth / 10:g}" for tenth in range(11)]
    names = [f"{low} to under {high}" for low, high in zip(edges, edges[1:])]
    names.append(f"{edges[10]} or more" if max(totals) > maximum else edges[10])
    tallest = max(tenths.values())
    rows = [(names[i], tenths[i], bar(tenths[i] / tallest)) for i in reversed(range(11))]
    return [
        tag("p", f"Mean {mean:.1f}, median {median:g}, out of {scheme.maximum:g}."),
        table(["Total", "Students", ""], rows),
    ]


def _by_part(scheme: Scheme, marks: Sequence[Mark]) -> Html:
    rows = []
    for name, most in (scheme.functions | scheme.written).items():
        if scores := [mark.points[name] for mark in marks if name in mark.points]:
            mean, rate = statistics.fmean(scores), scores.count(most) / len(scores)
            rows.append((name, short(f"{round(mean, 2):g} / {most:g}"), f"{rate:.0%}", bar(rate)))
    return wide_table(["Part", "Mean", "Full marks", ""], rows)


def _by_test(site: Site, marks: Sequence[Mark]) -> list[Html]:
    if not (graded := [mark for mark in marks if mark.tested is not None]):
        return []
    failures = Counter(test for mark in graded for test in mark.failed)
    waivers = (mark.student.decisions.waivers for mark in graded)
    waived = {test for own in waivers for test, row in own.items() if row.student == EVERYONE}
    rows = []
    for test in sorted(site.scheme.tests, key=lambda test: -failures[test.function, test.name]):
        passed = len(graded) - failures[test.function, test.name]
        name = site.scheme.short_name(test.name)
        waiver = site.row((EVERYONE, name, WAIVED, "This test does not count"))
        if test.name in waived:
            waiver = tag("strong", "Waived for everyone")
        what = join([f"{test.function}: {test.title} ({counted(test.points, 'point')})"])
        rows.append((what, short(f"{passed} of {len(graded)}"), bar(passed / len(graded)), waiver))
    about = tag('p class="quiet"', "The hardest is first. A waived test counts as passed.")
    return [about, folded_table(["Test", "Passed", "", "To waive it"], rows, TESTS_SHOWN)]


def _mistakes(site: Site, marks: Sequence[Mark]) -> Html:
    made_by = defaultdict(list)
    for mark in marks:
        for mistake in dict.fromkeys(mark.mistakes):
            made_by[mistake].append(mark.student.id)
    commonest = sorted(made_by.items(), key=lambda item: -len(item[1]))[:MISTAKES_SHOWN]
    rows = [
        (where, what, folded(counted(len(ids), "student"), join(map(site.who, ids), ", ")))
        for (where, what), ids in commonest
    ]
    return wide_table(["Where", "Mistake", "Made by"], rows)


def result_sections(site: Site, marks: Sequence[Mark]) -> dict[str, list[Html]]:
    """By title. Students who are excused are left out, and joint work counts once in a test."""
    marks = [mark for mark in marks if mark.status is not Status.EXCUSED]
    senders = [
        mark for mark in marks if not mark.student.partner and mark.status is not Status.EMPTY
    ]
    return {
        "Scores": _scores(site.scheme, marks),
        "Results by part": [_by_part(site.scheme, marks)],
        "Results by test": _by_test(site, senders),
        "Commonest mistakes": [_mistakes(site, senders)],
    }
