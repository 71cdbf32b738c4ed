"""Every notebook runs from top to bottom, with no error and no warning."""

import json
import os
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
NOTEBOOKS = sorted((ROOT / "coursework" / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name)


def test_the_notebooks_are_found():
    assert {"regression", "classification"} <= {path.stem for path in NOTEBOOKS}


@each_notebook
def test_no_machine_path_is_saved(path):
    text = json.dumps(json.loads(path.read_bytes()))
    assert not re.search(r"[\s\"'](/(home|Users|tmp|root|work)/|[A-Z]:\\\\)", text)


@each_notebook
def test_notebook_runs(path, tmp_path, monkeypatch):
    for module in ("nbclient", "ipykernel", "sklearn", "matplotlib", "clevercsv"):
        pytest.importorskip(module, reason="needs the coursework and dev extras")
    import nbclient
    import nbformat

    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    notebook = nbformat.read(path, as_version=4)
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=120)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not [x.text for x in outputs if x.get("name") == "stderr" and "Warning" in x.text]
