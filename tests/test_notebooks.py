"""Every notebook runs from top to bottom, with no error and no warning."""

import json
import os
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
NOTEBOOKS = sorted((ROOT / "coursework" / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name)


def outputs_of(notebook):
    return [output for cell in notebook["cells"] for output in cell.get("outputs", [])]


def listings(outputs):
    """The source code that a notebook displays."""
    return "".join("".join(output.get("data", {}).get("text/markdown", "")) for output in outputs)


@pytest.mark.parametrize(
    ("name", "functions"),
    [
        ("regression", ["linear_objective", "least_squares", "linear_model"]),
        ("classification", ["sigmoid", "log_loss", "logistic_objective", "logistic_model"]),
    ],
)
def test_a_marker_sees_the_code_without_running_it(name, functions):
    notebook = json.loads((NOTEBOOKS[0].parent / f"{name}.ipynb").read_bytes())
    for function in (*functions, "gradient_descent", "check_gradient", "build_pipeline"):
        assert f"def {function}(" in listings(outputs_of(notebook))


def test_the_notebooks_are_found():
    assert {"regression", "classification"} <= {path.stem for path in NOTEBOOKS}


@each_notebook
def test_no_machine_path_is_saved(path):
    text = json.dumps(json.loads(path.read_bytes()))
    assert not re.search(r"[\s\"'](/(home|Users|tmp|root|work)/|[A-Z]:\\\\)", text)


@pytest.mark.slow
@each_notebook
def test_notebook_runs(path, tmp_path, monkeypatch):
    for module in ("nbclient", "ipykernel", "sklearn", "matplotlib", "clevercsv", "glum"):
        pytest.importorskip(module, reason="needs the coursework and dev extras")
    import nbclient
    import nbformat

    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    notebook = nbformat.read(path, as_version=4)
    saved = listings(outputs_of(notebook))
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=120)
    outputs = outputs_of(notebook)
    assert listings(outputs) == saved, "the code has changed: run the notebook and save it"
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not [x.text for x in outputs if x.get("name") == "stderr" and "Warning" in x.text]
