"""Work is taken from a notebook's code cells where no file has it."""

import re

import pytest

from hwgrader.intake.submission import find_submission
from tests.grader.archives import zipped
from tests.intake.work import (
    DONE,
    DRAFT,
    HW2,
    LINEAR,
    LOGISTIC,
    STARTER,
    both,
    notebook,
    sent,
    source,
)

BOTH = notebook(*DONE.values())


def run(code):
    namespace = {}
    exec(code.replace(b"import numpy as np", b""), namespace)
    return namespace


@pytest.mark.parametrize("beside", [{}, STARTER, DRAFT], ids=["alone", "starter", "draft"])
def test_one_notebook_gives_both_files_at_the_cost_of_a_slip(beside, folder_of):
    found = find_submission([folder_of(beside | {"hw2.ipynb": BOTH})], HW2)
    for file in tuple(HW2.files):
        assert [run(found.sources[file])[name](0) for name in HW2.defines[file]][-1] == 1
        assert found.slips[file] == "it was taken from a notebook's code cells"
        assert f"the code cells of hw2.ipynb were graded as {file}" in found.notes
    assert found.doubtful == (beside is DRAFT)


@pytest.mark.parametrize("name", [LINEAR, "p1.ipynb", "p1.ipynb.json", "p1.txt"])
def test_a_notebook_is_known_by_its_content(name):
    content = b"\xef\xbb\xbf" + notebook(b"%matplotlib inline", b"  x = 1", DONE[LINEAR])
    found = sent({name: content, LOGISTIC: DONE[LOGISTIC]})
    cells = re.split(rb"# --- cell \d ---\n", found.sources[LINEAR])
    assert cells == [b"", b"# %matplotlib inline\n\n", b"x = 1\n\n", DONE[LINEAR] + b"\n"]
    assert (list(found.slips), found.doubtful) == ([LINEAR], False)


def test_plots_do_not_count_against_the_size_of_the_source():
    content = notebook(DONE[LINEAR], output="A" * 2**21)
    source = b"# --- cell 2 ---\n" + DONE[LINEAR] + b"\n"
    assert sent({"hw2.zip": zipped({LINEAR: content})}).sources == {LINEAR: source}


def test_writefile_cells_give_the_files_that_they_would_write():
    content = notebook(
        f"%%writefile {LINEAR}\nstale".encode(),
        f"%%writefile {LINEAR}\n".encode() + DONE[LINEAR],
        f"%%writefile -a {LINEAR}\nx = 1".encode(),
        b"\n%%file 'out/p2.py'\n" + DONE[LOGISTIC],
        b"!python out/p2.py",
    )
    found = sent({"hw2.ipynb": content})
    assert found.sources == {LINEAR: DONE[LINEAR] + b"\nx = 1", LOGISTIC: DONE[LOGISTIC]}
    assert (tuple(found.slips), found.doubtful) == (tuple(HW2.files), False)


def test_each_problem_keeps_its_own_helper_of_a_shared_name():
    cells = [b"def helper(): return 'first'", source(LINEAR, value="helper()")]
    cells += [b"def helper(): return 'second'", source(LOGISTIC, value="helper()")]
    sources = sent({"hw2.ipynb": notebook(*cells)}).sources
    got = [run(sources[file])[HW2.defines[file][0]](0) for file in tuple(HW2.files)]
    assert got == ["first", "second"]


def test_a_function_that_is_rewritten_further_down_is_taken_as_rewritten():
    content = notebook(STARTER[LINEAR], DONE[LOGISTIC], source(LINEAR, value=7))
    assert run(sent(STARTER | {"a.ipynb": content}).sources[LINEAR])[HW2.defines[LINEAR][0]](0) == 7


@pytest.mark.parametrize("attempts", [[DONE | {"a.ipynb": BOTH}], [DONE, {"a.ipynb": BOTH}]])
def test_finished_files_beside_their_notebook_win_and_cost_nothing(attempts):
    found = sent(*attempts)
    assert (found.sources, found.slips, found.notes) == (DONE, {}, [])


def test_a_differing_notebook_beside_finished_files_is_named():
    found = sent(both(value=2) | {"a.ipynb": BOTH})
    assert (found.sources, found.slips, found.doubtful) == (both(value=2), {}, True)


@pytest.mark.parametrize("draft", [DRAFT, both(value=2)], ids=["unfinished", "wrong"])
def test_a_later_notebook_replaces_a_draft(draft):
    found = sent(draft, {"hw2.ipynb": BOTH})
    assert [tuple(attempt.slips) for attempt in found.attempts] == [(), tuple(HW2.files)]
    assert (tuple(found.slips), found.doubtful) == (tuple(HW2.files), False)


def test_a_later_notebook_of_experiments_does_not_replace_finished_files():
    found = sent(DONE, {"try.ipynb": notebook(b"def sigmoid(z):\n    return z")})
    assert (found.sources, found.doubtful) == (DONE, True)


@pytest.mark.parametrize(
    "content",
    [b"", b"[]", b'{"cells": [1]}', b"[" * 10**5, b"\xff", BOTH[:-9], notebook(b"#" * 2**21)],
    ids=range(7),
)
def test_a_notebook_that_cannot_be_used_is_named(content):
    found = sent(DRAFT, {"hw2.ipynb": content})
    assert (found.sources, found.doubtful) == (DRAFT, True)
    assert found.notes[0].startswith("hw2.ipynb was not read")
