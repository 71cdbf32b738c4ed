"""The summary and the pages behind it."""

import html
import re
from urllib.parse import unquote

import pytest

from hwgrader.classroom.listing import owners
from hwgrader.classroom.reports.files import file_stems
from tests.classroom.browser import BROWSER, chromium
from tests.classroom.toy import DUE, blackboard, blackboard_roster, code, rows_of
from tests.grader.archives import zipped

# If a browser ever takes this for markup, the page gains an element named "ran".
SCRIPT = "</pre><script>document.documentElement.append(document.createElement('r'+'an'))</script>"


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
    found = re.findall(
        r'<a href="([^"#]+)[^"]*"[^>]*>([^<]*)', text or page.read_text(encoding="utf-8")
    )
    return {html.unescape(label): (page.parent / unquote(path)).resolve() for path, label in found}


def test_the_summary_opens_with_decisions_and_one_click_opens_each_student(site):
    summary = (site / "summary.html").read_text(encoding="utf-8")
    headings = re.findall("<h2[^>]*>(.*?)</h2>", summary)
    assert (headings[0], headings[-1]) == ("Needs a decision", "Every student")
    assert "No submission (1)" in summary and "nobody: &lt;i&gt;stray" in summary
    assert "Mean 1.4, median 1.375, out of 2.5" in summary
    students = links(site / "summary.html")
    assert sorted(students) == ["=2+3 #?", "Jo Ann (ann)", "Jo Bo (bo)"]
    assert all(
        links(page)["Class summary"].samefile(site / "summary.html") for page in students.values()
    )
    assert b'"\'=2+3 #?"' in (site / "gradebook.csv").read_bytes()


def test_a_students_page_marks_the_faulty_lines_and_links_to_inert_files(site):
    page = (site / "students/ann.html").read_text(encoding="utf-8")
    marked = re.findall(r'<mark [^>]*>(.*?)</mark><div class="said">(.*?)<', page)
    assert marked[0][0].startswith(r"import plots  # \x1b[2J&lt;/pre&gt;")
    assert marked[1:] == [("    def fit(self):", "Ridge.fit: it is wrong (2 points)")]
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
        return chromium(page, tmp_path, "--dump-dom")

    (tmp_path / "control.html").write_text(SCRIPT)
    assert "<ran>" in shown(tmp_path / "control.html")
    students = links(site / "summary.html", summary := shown(site / "summary.html"))
    assert "<h1>=2+3 #?</h1>" in shown(students["=2+3 #?"])
    files = links(ann := students["Jo Ann (ann)"], page := shown(ann))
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


def text_of(page):
    return html.unescape(re.sub("<[^>]*>", "", page.partition("</style>")[2]))


def offered(page):
    """The rows and commands that a page offers to copy."""
    return [html.unescape(text) for text in re.findall("<code>(.*?)</code>", page)]


@pytest.fixture
def busy_class(marking):
    """One student for each reason to wait, and one who is ready."""
    files = blackboard("ready", code()) | blackboard("zero", code("no", "no"))
    files |= blackboard("worse", code(), "02-01-10-00-00") | blackboard("worse", code(fit="no"))
    files |= blackboard("cut", code(), "02-09-10-00-00") | blackboard("rar", b"Rar!", file="a.rar")
    files |= blackboard("other", code()) | blackboard("=new", code())
    roster = blackboard_roster("ready", "zero", "worse", "cut", "rar", "absent", other="4")
    policy = "--due", DUE, "--cutoff=2027-02-05"
    marking.run(marking.zip(files), "--roster", marking.file("r.csv", roster), *policy)


def test_the_summary_counts_who_waits_and_says_whom_the_upload_holds(marking, busy_class):
    text = text_of(marking.text("summary.html"))
    assert "1 mark ready, 7 waiting for a decision. The upload holds 3 marks" in text
    assert set(re.findall(r"\((\w+)\) · [\d. /]+, in the upload", text)) == {"zero", "worse"}
    assert set(marking.uploaded()) == {"ready", "zero", "worse"}
    assert str(marking.out) in offered(marking.text("summary.html"))[0]


@pytest.mark.parametrize("header", ["student,item,value,reason", "Item;By;Student;Reason;Value"])
@pytest.mark.parametrize("choice", [0, -1])
def test_pasting_a_row_for_each_student_leaves_nobody_waiting(marking, busy_class, header, choice):
    marking.file("marks/adjustments.csv", header)
    marking.run()
    cards = re.findall("(?s)<article>.*?</article>", marking.text("summary.html"))
    rows = [[row for row in offered(card) if "POINTS" not in row][choice] for card in cards]
    marking.file("marks/adjustments.csv", "\n".join([header, *rows]))
    totals = marking.totals()
    assert len(rows) == 7 and "0 waiting" in marking.said
    decided = ["0", "2.5", "1", "0", "2.5"] if choice == 0 else ["", "", "2.5", "", "0.5"]
    assert [totals[id_] for id_ in ("absent", "cut", "other", "rar", "worse")] == decided


def test_a_decision_shows_its_old_mark_new_mark_and_reason(marking, busy_class):
    marking.adjust("worse,attempt,1,A slip of the mouse")
    marking.run()
    marking.run()
    for page in ("summary.html", "students/worse.html"):
        row = re.search("<tr>(?:(?!<tr>).)*attempt: 1.*?</tr>", marking.text(page))[0]
        cells = [text_of(f"</style>{cell}") for cell in row.split("</td>")]
        assert cells[-5:-1] == ["0.5", "2.5", "A slip of the mouse", "adjustments.csv, line 2"]
    assert "Attempt 1, graded" in marking.text("students/worse.html")
    assert "Attempt 2, graded" not in marking.text("students/worse.html")


def test_the_hardest_test_is_first_and_a_mistake_links_to_its_students(marking, busy_class):
    summary = marking.text("summary.html")
    tests, _, mistakes = summary.rpartition("Results by test")[2].partition("Commonest mistakes")
    assert re.findall(r"\d of \d", tests) == ["3 of 5", "4 of 5"]
    assert offered(tests)[0] == "*,test_fit,waived,This test does not count"
    first = re.search("<details>.*?</details>", mistakes)[0]
    assert list(links(marking.out / "summary.html", first)) == [
        "Jo Worse (worse)",
        "Jo Zero (zero)",
    ]


def test_each_remark_links_to_its_line_and_the_costs_add_up(site):
    page = (site / "students/ann.html").read_text(encoding="utf-8")
    remarks = re.findall(r'([\d.]+) points</span></td><td[^>]*><a href="#([^"]+)"', page)
    lines = [re.search(f'<mark id="{anchor}">(.*?)<', page)[1].split()[1] for _, anchor in remarks]
    assert lines == ["plots", "fit(self):"]
    assert sum(float(cost) for cost, _ in remarks) == 2.5 - 0.25


def test_a_long_list_of_moved_marks_goes_into_a_file(marking):
    files = {name: text for n in range(23) for name, text in blackboard(f"s{n}", code()).items()}
    marking.run(marking.zip(files))
    marking.adjust("*,bonus,-1,")
    marking.run()
    assert marking.said.count("2.5 -> 1.5") == 20 and "and 3 more" in marking.said
    moves = [(row["old"], row["new"]) for row in rows_of(marking.out / "moved.csv")]
    assert moves == [("2.5", "1.5")] * 23
