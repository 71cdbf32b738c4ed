"""The audit hook and Landlock each refuse, alone, every change outside the working folder.

If one fails to, nothing is harmed: installed files are opened but never written, only new names
are created, and only this test's own files are renamed or deleted.
"""

import ast
import os
import sys
import tempfile
import uuid
import zoneinfo
from pathlib import Path

import numpy as np
import pytest

import hwgrader

# The worker keeps this user's identity, or file permissions could refuse in Landlock's place.
LANDLOCK_ALONE = """
from hwgrader.sandbox import confine, linux
confine.audit_hook = lambda *args: lambda *args: None
linux.drop_root = lambda *args: False
"""
LAYERS = [
    pytest.param(
        ("", "PermissionError: a submission may not change files outside"), id="audit hook"
    )
]
if sys.platform == "linux":
    from hwgrader.sandbox import landlock

    LAYERS.append(
        pytest.param(
            (LANDLOCK_ALONE, "PermissionError: [Errno 13]"),
            id="Landlock",
            marks=pytest.mark.skipif(not landlock.version(), reason="needs Landlock"),
        )
    )


@pytest.fixture
def package(tmp_path, monkeypatch):
    """An allowed package that the test can afford to lose."""
    folder = tmp_path / "site" / "spare"
    (folder / "empty").mkdir(parents=True)
    (folder / "__init__.py").write_text("VALUE = 1")
    monkeypatch.syspath_prepend(folder.parent)
    return folder


@pytest.fixture(params=LAYERS)
def not_refused(request, either_start, make_box, package):
    """Run attempts, and return those that the layer under test did not itself refuse."""
    patch, refusal = request.param
    box = make_box(["spare"], patch=patch)
    assert box.run("import os; os.mkdir('mine'); open('mine/file', 'w').close()") == "None"

    def attempt(codes):
        outcomes = {code: box.run(code) for code in codes}
        return {code: got for code, got in outcomes.items() if not got.startswith(refusal)}

    attempt.working_folder = Path(ast.literal_eval(box.run("result = os.getcwd()")))
    return attempt


def test_no_library_can_be_changed(not_refused, package):
    own = str(package / "__init__.py")
    files = [os.__file__, uuid.__file__, np.__file__, np.linalg.__file__, own]
    attempts = [
        *(f"os.close(os.open({file!r}, os.O_WRONLY))" for file in files),
        *(f"os.close(os.open({file!r}, os.O_RDWR))" for file in files),
        f"open({own!r}, 'w').close()",
        f"os.rename({own!r}, {own!r} + '.old')",
        f"os.remove({own!r})",
        f"os.rmdir({str(package / 'empty')!r})",
    ]
    assert not_refused(attempts) == {}
    assert set(os.listdir(package)) - {"__pycache__"} == {"__init__.py", "empty"}
    assert Path(own).read_text() == "VALUE = 1"


@pytest.mark.parametrize("create", ["os.mkdir({!r})", "open({!r}, 'x').close()"])
def test_nothing_can_be_created_outside(create, not_refused, package):
    libraries = [os, np, np.linalg, hwgrader]
    folders = {Path(module.__file__).parent for module in libraries}
    folders |= {package, not_refused.working_folder.parent, Path(tempfile.gettempdir())}
    folders |= {Path(np.__file__).parents[1], Path(sys.base_prefix), Path(sys.base_prefix, "lib")}
    if sys.platform == "linux":
        folders |= set(map(Path, ["/", "/usr/lib", "/dev/shm", *zoneinfo.TZPATH]))
    # Where this user cannot write anyway, the error would not be the layer's.
    name = f"hwgrader-test-{uuid.uuid4().hex}"
    paths = [folder / name for folder in folders if os.access(folder, os.W_OK)]
    try:
        assert not_refused(create.format(str(path)) for path in paths) == {}
        assert not_refused([create.format(f"../{name}")]) == {}
        assert [path for path in paths if path.exists()] == []
    finally:
        for path in filter(Path.exists, paths):
            path.rmdir() if path.is_dir() else path.unlink()
