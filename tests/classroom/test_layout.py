"""The pages in a real browser: on a phone's screen, and on paper."""

import html
import json
import re
import zlib

import pytest

from tests.classroom.browser import BROWSER, chromium
from tests.classroom.toy import blackboard, blackboard_roster, code

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not BROWSER, reason="needs Chromium")]

LONG = "a_student_whose_username_is_far_too_long_for_a_phone"
NOTES = f"""\
# I could not get the shapes to agree until I drew the whole thing on paper. {"ab" * 60}
# My room-mate thinks that this is a silly way to do it, but it passes."""
PAGES = "summary.html", f"students/{LONG}.html", "similar/1.html"
# A window cannot be as narrow as a phone, but a frame can. The pages themselves run no script.
MEASURE = """<body onload="
  const view = frames[0], page = view.document, box = e => e.getBoundingClientRect();
  page.querySelectorAll('details').forEach(e => e.open = true);
  const all = selector => [...page.querySelectorAll(selector)];
  document.body.textContent = JSON.stringify({
    width: view.innerWidth,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    narrowest: Math.min(...all('.wide td').filter(e => e.innerText).map(e => box(e).width), 999),
    bars: all('.bar').map(e => box(e).width * box(e).height),
    marks: all('mark').map(e => box(e).top),
  })"><iframe width=390 height=800 frameborder=0 src="%s"></iframe>"""


@pytest.fixture
def site(marking):
    files = blackboard(LONG, code(fit="no", top="x = 1\n" * 200 + NOTES))
    files |= blackboard("bo", code(top=NOTES)) | blackboard("cy", code("no", "no"))
    roster = marking.file("r.csv", blackboard_roster(LONG, "bo", "cy", "di"))
    marking.run(marking.zip(files), "--roster", roster)
    marking.adjust(f"{LONG},bonus,0.25,{'Well done. ' * 9}")
    marking.run()
    return marking.out


def test_on_a_phone_nothing_overflows_and_a_pair_opens_level_at_its_first_match(site, tmp_path):
    def measured(page):
        (tmp_path / "frame.html").write_text(MEASURE % (site / page).as_uri())
        options = "--allow-file-access-from-files", "--dump-dom"
        dom = chromium(tmp_path / "frame.html", tmp_path, *options)
        return json.loads(html.unescape(re.search(r'>(\{"width.*\})', dom)[1]))

    summary, student, pair = map(measured, PAGES)
    for page in (summary, student, pair):
        assert (page["width"], page["overflow"]) == (390, 0) and page["narrowest"] > 300
    assert max(summary["bars"]) > 1000
    left, right = pair["marks"][::2], pair["marks"][1::2]
    assert left == right and len(left) == 2 and left[0] < 800


def painted(pdf):
    """The colours that a PDF fills with, each as six hex digits."""
    streams = re.findall(rb"(?s)/FlateDecode[^>]*>> stream\n(.*?)\nendstream", pdf)
    drawing = b"".join(map(zlib.decompress, streams))
    colours = re.findall(rb"([\d.]+) ([\d.]+) ([\d.]+) rg", drawing)
    return {"".join(f"{round(255 * float(part)):02x}" for part in rgb) for rgb in colours}


@pytest.mark.parametrize(("page", "colour"), [*zip(PAGES, ["2f6fb0", "a31d0b", "a87700"])])
def test_bars_and_highlights_are_printed_though_backgrounds_are_not(site, tmp_path, page, colour):
    # As the print dialog does by default. A remark's text has its highlight's colour.
    plain = "<style>* { background: none !important } .said { display: none }</style>"
    (tmp_path / "page.html").write_bytes((site / page).read_bytes() + plain.encode())
    chromium(tmp_path / "page.html", tmp_path, f"--print-to-pdf={tmp_path / 'page.pdf'}")
    assert colour in painted((tmp_path / "page.pdf").read_bytes())
