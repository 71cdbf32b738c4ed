"""A student's page: their mark, each remark with its line and its cost, and all that they sent."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from hwgrader.classroom.adjustments import FILE
from hwgrader.classroom.folder import FILES, SHOWN
from hwgrader.classroom.listing import lines_of, owners
from hwgrader.classroom.marks import Mark, Status
from hwgrader.classroom.reports.markup import (
    Html,
    join,
    link,
    listing,
    page,
    section,
    short,
    tag,
    wide_table,
)
from hwgrader.classroom.reports.pair_page import FIRST_MATCH
from hwgrader.classroom.reports.site import Site, figure
from hwgrader.classroom.similarity import Pair
from hwgrader.classroom.work import Attempt
from hwgrader.output import counted
from hwgrader.result import Fault, Result
from hwgrader.times import format_time

Files = Mapping[str, list[str]]  # the lines of each


class Remark(NamedTuple):
    subject: str  # a function or a file
    sentence: str
    cost: str
    file: str
    line: int  # as the page numbers it, or 0
    place: str  # as the student knows it


def _file(path: str, kept: str) -> Html:
    if not kept:
        return join([f"{path} (not read)"])
    save_as = "" if kept.endswith(SHOWN) else path.rpartition("/")[2]
    return link(f"../{FILES}/{kept}", path, save_as)


def _sent(attempt: Attempt) -> str:
    time = format_time(attempt.time) or "no time"
    return f"{time} (draft)" if attempt.draft else time


def _unplaced(mark: Mark) -> Html:
    files = [_file(file.own_path, file.kept) for file in mark.student.history.unplaced]
    return tag("p", "Also delivered, and not graded: ", join(files, ", ")) if files else Html()


def _attempts(mark: Mark) -> Html:
    if not (work := mark.student.work):
        return Html()
    rows = []
    for number, (attempt, score) in enumerate(zip(work.attempts, mark.attempts), 1):
        is_graded = number == work.chosen if work.chosen else attempt is work.graded
        rows.append(
            (
                tag("strong", f"Attempt {number}, graded") if is_graded else f"Attempt {number}",
                short(_sent(attempt)),
                short("not graded" if score is None else f"{score:g}"),
                join((_file(*file) for file in attempt.files), "<br>"),
                "\n\n".join(attempt.comments),
            )
        )
    return wide_table(["Attempt", "Sent", "Tests", "Files", "The student wrote"], rows)


def _remark(subject: str, fault: Fault, cost: str, file: str, files: Files, owner: str) -> Remark:
    """A fault whose line is not known is marked where its function, the `owner`, begins."""
    file, line, place = fault.file or file, fault.line, fault.place
    if owner and not line:
        names = owners(files.get(file, []))
        line = names.index(owner) + 1 if owner in names else 0
        place = "where it begins"
    if not 0 < line <= len(files.get(file, [])):
        line = 0
    return Remark(subject, fault.sentence, cost, file, line, place)


def _cost(points: float) -> str:
    return counted(points, "point") if points else "no cost"


def _remarks(result: Result, files: Files, waived: Collection[str]) -> Iterator[Remark]:
    for file in result.files:
        if file.fault:
            lost = sum(f.points - f.score for f in result.functions if f.file == file.name)
            yield _remark(file.name, file.fault, _cost(lost), file.name, files, "")
        for number, slip in enumerate(file.slips):  # together they cost once
            cost = "no further cost" if number and file.cost else _cost(file.cost)
            yield _remark(file.name, slip, cost, file.name, files, "")
    for function in result.functions:
        where = function.file, files, function.name_in_file
        is_waived = any(outcome.fault and outcome.name in waived for outcome in function.outcomes)
        for fault in function.faults:
            cost = _cost(fault.cost) + (", before waivers" if is_waived and fault.cost else "")
            yield _remark(function.name, fault, cost, *where)
        for fault in function.advice:
            yield _remark(function.name, fault, _cost(0), *where)


def _anchor(files: Files, file: str) -> str:
    return f"file{list(files).index(file) + 1}-line"


def _remark_table(remarks: Sequence[Remark], files: Files) -> Html:
    def where(remark: Remark) -> Html:
        if not remark.line:
            return Html()
        text = f"{remark.file}, {remark.place}" if len(files) > 1 else remark.place
        return link(f"#{_anchor(files, remark.file)}{remark.line}", text)

    rows = [(r.subject, r.sentence, short(r.cost), where(r)) for r in remarks]
    return wide_table(["In", "Remark", "Cost", "Line"], rows)


def _code(file: str, files: Files, remarks: Sequence[Remark]) -> Html:
    marked: dict[int, list[Html]] = defaultdict(list)
    for remark in remarks:
        if remark.file == file and remark.line:
            said = f"{remark.subject}: {remark.sentence} ({remark.cost})"
            marked[remark.line].append(tag('div class="said"', said))
    return section(file, listing(files[file], marked, _anchor(files, file)))


def _decisions(site: Site, mark: Mark) -> Html:
    student = mark.student
    rows = [
        (
            site.decision(row),
            short(figure(student.ties[row].mark)) if row.student == student.id else "",
            short(figure(mark.total)) if row.student == student.id else "",
            row.reason,
            row.place if row.student == student.id else f"{row.place}, for {row.student}",
        )
        for row in student.decisions.rows
    ]
    return wide_table(["Decision", "Old mark", "New mark", "Reason", "Row"], rows)


def _to_decide(site: Site, mark: Mark) -> list[Html]:
    if not mark.waits:
        return []
    how = tag("p", f"Copy the row that fits into {FILE}:")
    return [how, site.likely_rows(mark), tag("p", "Then run:"), site.command]


def _related(site: Site, mark: Mark, pairs: Mapping[str, Pair]) -> Iterator[Html]:
    if partner := mark.student.partner:
        yield tag("p", "The work below was sent by ", site.who(partner.id, "../"), ".")
    for path, pair in pairs.items():
        (other,) = set(pair.students) - {mark.student.id}
        sides = link(f"../{path}#{FIRST_MATCH}", "see both side by side")
        yield tag("p", "Has lines in common with ", site.who(other, "../"), ": ", sides, ".")


def student_page(
    site: Site,
    mark: Mark,
    result: Result | None,
    sources: Mapping[str, bytes],
    pairs: Mapping[str, Pair],
) -> str:
    """`pairs` are those that the student is in, by the path of their page."""
    student, scheme = mark.student, site.scheme
    total = "No mark" if mark.total is None else f"{mark.total:g} / {scheme.maximum:g}"
    status = "" if mark.status is Status.MARKED else f" ({mark.status.value})"
    back = link("../summary.html", "Class summary")
    files = {file: lines_of(source) for file, source in sources.items()}
    remarks = list(_remarks(result or Result(), files, student.decisions.waivers))
    return page(
        student.label,
        tag("p", f"{scheme.title}: ", tag("strong", total), f"{status} · ", back),
        *(
            tag('p class="notice"' if note in mark.looks else 'p class="quiet"', note)
            for note in mark.notes
        ),
        *_related(site, mark, pairs),
        section("Needs a decision", *_to_decide(site, mark)),
        section("Decisions", _decisions(site, mark)),
        section("Remarks", _remark_table(remarks, files)),
        section("Attempts", _attempts(mark), _unplaced(mark)),
        section("Feedback", tag("pre", mark.feedback) if mark.feedback else Html()),
        *(_code(file, files, remarks) for file in files),
    )
