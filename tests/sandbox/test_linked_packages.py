"""Packages installed as Homebrew does it: real folders, with a symlink for each file."""

import importlib
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="symlinks need a privilege")


def link_each_file(source, target):
    unused = shutil.ignore_patterns("tests", "__pycache__")
    shutil.copytree(source, target, copy_function=os.symlink, ignore=unused)


def test_linked_files_can_be_imported_but_not_their_neighbours(
    either_start, make_box, folder_of, tmp_path, monkeypatch
):
    files = {
        "linked/__init__.py": b"",
        "linked/_lazy/deep.py": b"VALUE = 7",
        "spaced/inner/_lazy.py": b"VALUE = 8",  # a namespace package
        "single.py": b"VALUE = 9",
        "solution.py": b"secret",
    }
    cellar = folder_of(files)
    link_each_file(cellar, tmp_path / "site")
    monkeypatch.syspath_prepend(tmp_path / "site")
    importlib.invalidate_caches()
    box = make_box(["linked", "spaced", "single"])
    code = "import linked._lazy.deep as a, spaced.inner._lazy as b, single as c"
    assert box.run(f"{code}; result = a.VALUE, b.VALUE, c.VALUE") == "(7, 8, 9)"
    for folder in (cellar, tmp_path / "site"):
        assert "may not read" in box.run(f"open({str(folder / 'solution.py')!r})")
    assert "may not change" in box.run("open(a.__file__, 'a')")


@pytest.mark.slow
def test_right_work_gets_full_marks_on_a_linked_numpy(
    either_start, hwgrader, folder_of, tmp_path, monkeypatch
):
    installed = Path(np.__file__).parent
    for folder in (installed, *installed.parent.glob("numpy.libs")):
        link_each_file(folder, tmp_path / "site" / folder.name)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT), str(tmp_path / "site")]))
    uses = f"\nimport numpy.testing, numpy.typing\nassert {str(tmp_path)!r} in numpy.__file__\n"
    work = folder_of({f.name: f.read_bytes() + uses.encode() for f in ROOT.glob("hw2_*.py")})
    done = hwgrader("check", work)
    assert done.returncode == 0, done.stdout + done.stderr
