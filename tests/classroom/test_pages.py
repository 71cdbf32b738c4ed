"""The summary and the pages behind it."""

import html
import os
import re
import shutil
import subprocess
from urllib.parse import unquote

import pytest

from hwgrader.classroom.listing import owners
from hwgrader.classroom.reports.summary import summary_page
from hwgrader.classroom.reports.writer import file_stems
from hwgrader.classroom.similarity import Pair
from hwgrader.classroom.student import Scheme
from tests.classroom.toy import blackboard, blackboard_roster, code
from tests.grader.archives import zipped

# If a browser ever takes this for markup, the page gains an element named "ran".
SCRIPT = "</pre><script>document.documentElement.append(document.createElement('r'+'an'))</script>"
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture
def site(marking):
    receipt = f"Name: <i>Ann (ann)\n\nComments:\nSorry! {SCRIPT}\n\nFiles:\n"
    files = {"Toy_ann_attempt_2027-02-03-21-15-00.txt": receipt}
    files |= blackboard("ann", code(fit="no", top=f"import plots  # \x1b[2J{SCRIPT}"))
    for name in ("page.html", "figure.svg", 'a"onclick="x.htm'):
        files |= blackboard("ann", SCRIPT, file=name)
    files |= blackboard("ann", zipped({"in/essay.pdf": b"%PDF-1.4 essay"}), file="all.zip")
    files |= blackboard("=2+3 #?", code()) | {"<i>stray": b""}
    marking.run(marking.zip(files), "--roster", marking.file("r", blackboard_roster("ann", "bo")))
    return marking.out


def links(page, text=None):
    found = re.findall(r'<a href="([^"]*)"[^>]*>([^<]*)', text or page.read_text(encoding="utf-8"))
    return {html.unescape(label): (page.parent / unquote(path)).resolve() for path, label in found}


def test_the_summary_opens_with_decisions_and_one_click_opens_each_student(site):
    summary = (site / "summary.html").read_text(encoding="utf-8")
    headings = re.findall("<h2>(.*?)</h2>", summary)
    assert (headings[0], headings[-1]) == ("Needs a decision", "Every student")
    assert "No submission (1)" in summary and "nobody: &lt;i&gt;stray" in summary
    assert "Mean 1.4, median 1.375, out of 2.5" in summary
    students = links(site / "summary.html")
    assert sorted(students) == ["=2+3 #?", "ann", "bo"]
    assert all(
        links(page)["Class summary"].samefile(site / "summary.html") for page in students.values()
    )
    assert b'"\'=2+3 #?"' in (site / "gradebook.csv").read_bytes()


def test_a_students_page_marks_the_faulty_lines_and_links_to_inert_files(site):
    page = (site / "students/ann.html").read_text(encoding="utf-8")
    marked = re.findall(r'<mark>(.*?)</mark><div class="said">(.*?)<', page)
    assert marked[0][0].startswith(r"import plots  # \x1b[2J&lt;/pre&gt;")
    assert marked[1:] == [("    def fit(self):", "Ridge.fit: it is wrong")]
    assert "Sorry! &lt;/pre&gt;" in page and not re.search('<script|<i>|"onclick', page)
    files = links(site / "students/ann.html")
    assert files["all.zip/in/essay.pdf"].read_bytes() == b"%PDF-1.4 essay"
    assert [files[name].suffix for name in ("page.html", "figure.svg", "all.zip")] == [
        ".txt",
        ".txt",
        ".zip",
    ]


@pytest.mark.slow
@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_in_a_browser_a_students_text_and_files_are_shown_and_never_run(site, tmp_path):
    def shown(page):
        flags = ["headless", "disable-gpu", "no-first-run", "disable-background-networking"]
        flags += ["disable-component-update", f"user-data-dir={tmp_path / 'profile'}", "dump-dom"]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            flags.append("no-sandbox")
        command = [BROWSER, *(f"--{flag}" for flag in flags), page.as_uri()]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=90).stdout

    (tmp_path / "control.html").write_text(SCRIPT)
    assert "<ran>" in shown(tmp_path / "control.html")
    students = links(site / "summary.html", summary := shown(site / "summary.html"))
    assert "<h1>=2+3 #?</h1>" in shown(students["=2+3 #?"])
    files = links(students["ann"], page := shown(students["ann"]))
    for dom in (summary, page, shown(files["page.html"])):
        assert "&lt;script&gt;document" in dom and "<ran>" not in dom and "<script" not in dom


def test_each_line_has_its_function():
    text = "import x\ndef f(\n):\n    def g(): pass\nclass A:\n  def b(s):\n    def c(): 1\nx = 1"
    assert owners(text.split("\n")) == ["", "f", "f", "f", "A", "A.b", "A.b", ""]


def test_file_names_are_safe_and_distinct():
    students = [
        "ab1",
        "Al",
        "al",
        "..",
        "a/b",
        "a\\b",
        "a_b",
        "NUL",
        "é",
        "è",
        "x" * 300,
        "-rf",
        "",
    ]
    stems = file_stems(students)
    assert stems["ab1"] == "ab1" and stems["NUL"] != "NUL"
    assert len({stem.lower() for stem in stems.values()}) == len(students)
    assert all(re.fullmatch(r"[\w~]{1,80}", stem, re.ASCII) for stem in stems.values())


def test_notes_for_the_marker_stay_out_of_the_feedback(site, marking):
    assert "the student wrote" in marking.text("gradebook.csv")
    assert "the student wrote" not in marking.text("feedback/ann.txt")
    marking.run(marking.zip({"bo/ridge (1).py": code()}, "email.zip"))
    assert "check the id" in marking.text("students/bo.html")
    feedback = marking.text("feedback/bo.txt")
    assert "check the id" not in feedback and "was graded as ridge.py" in feedback


@pytest.mark.parametrize(("count", "folded"), [(10, 0), (13, 3)])
def test_a_long_list_of_pairs_is_folded(count, folded):
    pair = Pair(students=["a", "b"], evidence="alike", lines=[{}, {}])
    pairs = {f"similar/{number}.html": pair for number in range(count)}
    page = summary_page(Scheme("Toy", {}, {}), [], {"a": "a", "b": "b"}, pairs, [], [])
    shown, _, hidden = page.partition("<details>")
    assert (shown.count("similar/"), hidden.count("similar/")) == (10, folded)
