"""The class summary: one HTML page that needs no other file and runs no script."""

from __future__ import annotations

import html
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence

from hwgrader.classroom.gradebook import Row
from hwgrader.handout import FUNCTIONS
from hwgrader.intake.download import Download
from hwgrader.mistake import NOT_IMPLEMENTED
from hwgrader.output import printable

_HEAD = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>HW2 class summary</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin: 2rem 0 .5rem; font-size: 1.2rem }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .3rem .8rem .3rem 0;
         border-bottom: 1px solid #dde2e8 }
td { overflow-wrap: break-word; max-width: 30rem }
td:has(.bar) { width: 40% }
.bar { height: 1.1rem; background: #2f6fb0 }
.fault { background: #fdecea; padding: .6rem }
</style>
<h1>HW2 class summary</h1>
"""


def _escape(value: object) -> str:
    return html.escape(printable(str(value)))


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Under a blank heading, a fraction is drawn as a bar."""

    def cell(heading: str, value: object) -> str:
        content = (
            _escape(value) if heading else f'<div class="bar" style="width:{value:.1%}"></div>'
        )
        return f"<td>{content}</td>"

    body = "".join(f"<tr>{''.join(map(cell, header, row))}</tr>\n" for row in rows)
    head = "".join(f"<th>{heading}</th>" for heading in header)
    table = f"<table>\n<tr>{head}</tr>\n{body}</table>" if body else "<p>None.</p>"
    return f"<h2>{title}</h2>\n{table}\n"


def _distribution(totals: list[float], maximum: float) -> str:
    tenths = Counter(int(10 * total / maximum) for total in totals)
    edges = [f"{maximum * tenth / 10:g}" for tenth in range(11)]
    names = [f"{low} to under {high}" for low, high in zip(edges, edges[1:])] + [edges[10]]
    tallest = max(tenths.values())
    rows = [(names[i], tenths[i], tenths[i] / tallest) for i in reversed(range(11))]
    return _table("Scores", ["Total", "Students", ""], rows)


def _pass_rates(graded: list[Row]) -> str:
    rows = []
    for name in FUNCTIONS:
        rate = statistics.fmean(row.scores[name] == row.points[name] for row in graded)
        mean = statistics.fmean(row.scores[name] for row in graded)
        rows.append((name, f"{mean:.1f} / {graded[0].points[name]:g}", f"{rate:.0%}", rate))
    return _table("Pass rate by function", ["Function", "Mean", "Full marks", ""], rows)


def summary_html(download: Download, rows: list[Row]) -> str:
    graded = [row for row in rows if row.total is not None]
    totals = [row.total for row in rows if row.total is not None]
    page = [_HEAD, f"<p>Students: {len(rows)}. Layout: {download.system}."]
    if graded:
        mean, median = statistics.fmean(totals), statistics.median(totals)
        page.append(f" Mean {mean:.1f}, median {median:g}.")
    page.append("</p>\n")
    if faults := len(rows) - len(graded):
        page.append(f'<p class="fault">The grader failed on {faults}: they have no mark.</p>\n')
    if graded:
        page += [_distribution(totals, sum(graded[0].points.values())), _pass_rates(graded)]

    counts = Counter(m for row in graded for m in row.mistakes if m[1] != NOT_IMPLEMENTED)
    commonest = [(count, *mistake) for mistake, count in counts.most_common(15)]
    by_hand = [
        (
            r.member.student,
            r.member.name,
            "none" if r.total is None else r.total,
            "; ".join(r.notes),
        )
        for r in rows
        if r.needs_a_look
    ]
    page += [
        _table("Commonest mistakes", ["Students", "Function", "Mistake"], commonest),
        _table("Look at these by hand", ["Student", "Name", "Total", "Why"], by_hand),
        _table("Entries that belong to nobody", ["Entry"], [[stray] for stray in download.strays]),
    ]
    return "".join(page) + "</html>\n"
