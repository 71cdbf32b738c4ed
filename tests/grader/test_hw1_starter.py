"""HW1's starter is a notebook, in step with the solution, that holds all of a student's work."""

import ast
import json
import subprocess
import sys

import pytest

from hwgrader.assignment.folder import load
from hwgrader.authoring.blanking import blank
from hwgrader.intake.submission import find_submission
from tests.grader.test_hw1 import PLAIN
from tests.grader.test_ready import starter_of

HW1, NOTEBOOK, SCRIPT = load("hw1"), "hw1_foundations.ipynb", "hw1_foundations.py"


@pytest.fixture(scope="module")
def starter():
    return starter_of(HW1)


def functions_in(text):
    nodes = [node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef)]
    return {node.name: ast.get_source_segment(text, node) for node in nodes}


def cells_of(notebook):
    return {cell["id"]: "".join(cell["source"]) for cell in json.loads(notebook)["cells"]}


def answered(starter, answer=PLAIN):
    notebook, functions = json.loads(starter[NOTEBOOK]), functions_in(answer)
    for cell in notebook["cells"]:
        cell["source"] = functions.get(cell["id"], cell["source"])
    return starter | {NOTEBOOK: json.dumps(notebook).encode()}


def test_its_functions_are_those_of_the_blanked_solution(starter):
    blanked = functions_in(blank(HW1.solution[SCRIPT].read_text(), []))
    cells = cells_of(starter[NOTEBOOK])
    assert {name: text for name, text in cells.items() if text.startswith("def ")} == blanked
    assert len(blanked) == 3 and SCRIPT not in starter


def test_it_has_the_plot_the_generator_and_places_for_the_written_answers(starter):
    cells = cells_of(starter[NOTEBOOK])
    assert "rng = np.random.RandomState(42)" in cells["imports"]
    places = ["title", "answer-derivatives", "answer-proof", "answer-half", "answer-contours"]
    assert all("TODO" in cells[name] for name in places)
    (plot,) = (cell for cell in json.loads(starter[NOTEBOOK])["cells"] if "attachments" in cell)
    assert all(f"(attachment:{name})" in cells[plot["id"]] for name in plot["attachments"])


@pytest.mark.slow
@pytest.mark.parametrize("name", [NOTEBOOK, SCRIPT])
def test_an_answer_in_either_file_is_ready_and_gets_full_marks(name, starter, folder_of, grade_hw1):
    folder = folder_of(answered(starter) if name == NOTEBOOK else starter | {name: PLAIN.encode()})
    done = subprocess.run([sys.executable, "-E", folder / "check.pyz"], capture_output=True)
    assert done.returncode == 0 and f"ready to upload: {name}".encode() in done.stdout
    found = find_submission([folder], HW1)
    assert grade_hw1(found.sources, found.slips).score == 2.5 and not found.renamed


@pytest.mark.slow
def test_the_answered_notebook_runs_and_its_last_cell_says_ready(starter, folder_of):
    pytest.importorskip("ipykernel", reason="needs the dev extra")
    nbclient = pytest.importorskip("nbclient", reason="needs the dev extra")
    import nbformat

    folder = folder_of(answered(starter))
    notebook = nbformat.read(folder / NOTEBOOK, as_version=4)
    nbformat.validate(notebook)
    nbclient.execute(notebook, cwd=str(folder), timeout=120)
    printed = "".join(output.text for output in notebook.cells[-1].outputs)
    assert f"ready to upload: {NOTEBOOK}" in printed
