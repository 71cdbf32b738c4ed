"""The pages behind the summary: one for each student, and one for each similar pair."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from hwgrader.classroom.folder import FILES, SHOWN
from hwgrader.classroom.listing import lines_of, owners
from hwgrader.classroom.marks import Mark, Status
from hwgrader.classroom.reports.markup import Html, join, link, listing, page, section, table, tag
from hwgrader.classroom.similarity import Pair
from hwgrader.classroom.student import Scheme
from hwgrader.classroom.work import Attempt
from hwgrader.result import Result
from hwgrader.times import format_time

_BACK = link("../summary.html", "Class summary")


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
    attempts = mark.student.work.attempts if mark.student.work else []
    rows = [
        (
            number,
            _sent(attempt),
            "not graded" if score is None else f"{score:g}",
            join((_file(*file) for file in attempt.files), "<br>"),
            "\n\n".join(attempt.comments),
        )
        for number, (attempt, score) in enumerate(zip(attempts, mark.attempts), 1)
    ]
    return table(["Attempt", "Sent", "Tests", "Files", "The student wrote"], rows)


def _code(file: str, source: bytes, result: Result) -> Html:
    """A fault whose line is not known is marked where its function begins."""
    lines = lines_of(source)
    marked: dict[int, list[Html]] = defaultdict(list)
    for own in result.files:
        for fault in filter(None, (own.fault, *own.slips)):
            remark = tag('div class="said"', fault.sentence)
            # Two graded files can import one module, and so report the same fault in it.
            if (fault.file or own.name) == file and remark not in marked[fault.line]:
                marked[fault.line].append(remark)
    for function in result.functions:
        for fault in (f for f in function.faults if (f.file or function.file) == file):
            own_lines = (
                n for n, name in enumerate(owners(lines), 1) if name == function.name_in_file
            )
            line = fault.line or next(own_lines, 0)
            marked[line].append(tag('div class="said"', f"{function.name}: {fault.sentence}"))
    return section(file, listing(lines, marked))


def student_page(
    mark: Mark, scheme: Scheme, result: Result | None, sources: Mapping[str, bytes]
) -> str:
    student = mark.student
    total = "No mark" if mark.total is None else f"{mark.total:g} / {scheme.maximum:g}"
    status = "" if mark.status is Status.MARKED else f" ({mark.status.value})"
    return page(
        f"{student.name} ({student.id})" if student.name else student.id,
        tag("p", f"{scheme.title}: ", tag("strong", total), f"{status} · ", _BACK),
        *(
            tag('p class="notice"' if note in mark.looks else 'p class="quiet"', note)
            for note in mark.notes
        ),
        section("Attempts", _attempts(mark), _unplaced(mark)),
        section("Feedback", tag("pre", mark.feedback) if mark.feedback else Html()),
        *(_code(file, source, result or Result()) for file, source in sources.items()),
    )


def pair_page(pair: Pair, links: Sequence[Html], sources: Sequence[Mapping[str, bytes]]) -> str:
    def side(i: int, file: str) -> Html:
        marked = dict.fromkeys(pair.lines[i].get(file, []), ())
        return tag("div", tag("p", links[i]), listing(lines_of(sources[i].get(file, b"")), marked))

    return page(
        " and ".join(pair.students),
        tag("p", f"{pair.evidence}. ", _BACK),
        tag('p class="notice"', "This is a reason to read both. It is no proof of copying."),
        *(
            section(f, tag('div class="sides"', side(0, f), side(1, f)))
            for f in pair.lines[0] | pair.lines[1]
        ),
    )
