"""A similar pair's page: each stretch that the two share, side by side and line by line."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

from hwgrader.classroom.listing import lines_of
from hwgrader.classroom.reports.markup import Html, join, link, page, tag
from hwgrader.classroom.reports.site import Site
from hwgrader.classroom.similarity import Match, Pair

FIRST_MATCH = "first-match"
NO_PROOF = (
    "Shared lines can come from a course, a tutorial or permitted joint work. "
    "They are a reason to read both, and show nothing more."
)
CONTEXT = 2  # lines around a stretch
MAX_GAP = 8  # lines between two matches of one stretch

Sides = Sequence[Mapping[str, list[str]]]  # each student's lines, by file


def _stretches(matches: Sequence[Match]) -> list[list[Match]]:
    """Group the matches that follow one another on both sides."""
    stretches: list[list[Match]] = []
    for match in matches:
        last = stretches[-1][-1] if stretches else None
        if last and all(
            now.file == before.file and 0 < now.first - before.last <= MAX_GAP + 1
            for before, now in zip(last, match)
        ):
            stretches[-1].append(match)
        else:
            stretches.append([match])
    return stretches


def _rows(stretch: Sequence[Match], sides: Sides) -> Iterator[Html]:
    """Each match starts on one row for both. The shorter side is padded."""
    files = [side[place.file] for side, place in zip(sides, stretch[0])]

    def level(ranges: Sequence[range], is_shared: bool) -> Iterator[Html]:
        for numbers in zip_longest(*ranges):
            cells = []
            for lines, number in zip(files, numbers):
                if number is None or not 0 < number <= len(lines):
                    cells += [tag("td"), tag("td")]
                else:
                    text = tag("mark", lines[number - 1]) if is_shared else lines[number - 1]
                    cells += [tag("td", number), tag("td", text)]
            yield tag("tr", *cells)

    starts = [place.first - CONTEXT for place in stretch[0]]
    for match in stretch:
        yield from level([range(start, place.first) for start, place in zip(starts, match)], False)
        yield from level([range(place.first, place.last + 1) for place in match], True)
        starts = [place.last + 1 for place in match]
    yield from level([range(start, start + CONTEXT) for start in starts], False)


def pair_page(site: Site, pair: Pair, sources: Sequence[Mapping[str, bytes]]) -> str:
    sides = [{file: lines_of(source) for file, source in own.items()} for own in sources]
    tables = []
    for stretch in _stretches(pair.matches):
        heads = (
            tag('th colspan="2"', site.who(student, "../"), Html("<br>"), place.file)
            for student, place in zip(pair.students, stretch[0])
        )
        rows = join([tag("tr", *heads), *_rows(stretch, sides)])
        tables.append(tag('table class="sides"', Html("<col><col><col><col>"), rows))
    return page(
        " and ".join(site.students[student].label for student in pair.students),
        tag("p", f"{pair.evidence}. ", link("../summary.html", "Class summary")),
        tag('p class="notice"', f"{NO_PROOF} Each student's page has their whole files."),
        Html(join(tables, "\n").replace("<mark>", f'<mark id="{FIRST_MATCH}">', 1)),
    )
