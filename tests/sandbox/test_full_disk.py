"""A full temporary folder is the machine's fault, unless the student's own files filled it."""

import csv
import errno
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from hwgrader.errors import GraderFault
from hwgrader.sandbox import client
from hwgrader.sandbox.client import Crashed

ROOT = Path(__file__).parents[2]
SAVE = "import numpy; numpy.savetxt('log.txt', numpy.ones(10**4))"
FILL = {
    "bytes": "for i in range(10**6): open(f'f{i}', 'wb').write(bytes(2**22))",
    "inodes": "for i in range(10**6): open(f'f{i}', 'wb').close()",
    "deleted files": "import tempfile; kept = []\n"
    "while True: kept.append(tempfile.TemporaryFile()); kept[-1].write(bytes(2**22))",
}


@pytest.mark.parametrize("code", [errno.EDQUOT, errno.ENOSPC], ids=["quota", "inodes"])
def test_a_limit_that_free_space_does_not_show_is_named(code, box, monkeypatch):
    def refuse(*args, **kwargs):
        raise OSError(code, os.strerror(code))

    assert box.run("log = open('log.txt', 'w')") == "None"
    with monkeypatch.context() as full:
        full.setattr(tempfile, "TemporaryFile", refuse)
        with pytest.raises(GraderFault, match=r"temporary folder .* is full") as raised:
            box.run("log.write('opened by an earlier request')")
    assert os.strerror(code) in str(raised.value)
    box.start({})
    assert box.run(SAVE) == "None"


def test_only_code_that_writes_needs_room(box, monkeypatch):
    usage = shutil.disk_usage(ROOT)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(GraderFault, match="is full"):
        box.run(SAVE)
    box.start({"data.txt": b"42"})
    assert box.run("result = open('data.txt').read()") == "'42'"


@pytest.fixture
def small_disk(tmp_path, monkeypatch):
    """A real file system of 64 MB and 500 inodes, as the temporary folder."""
    if sys.platform != "linux" or os.geteuid() != 0:
        pytest.skip("needs root on Linux")
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m,nr_inodes=500", "tmpfs", disk]
    if subprocess.run(mount).returncode:
        pytest.skip("needs the right to mount")
    monkeypatch.setenv("TMPDIR", str(disk))
    monkeypatch.setattr(tempfile, "tempdir", str(disk))
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def use_up(disk, what, leave=0):
    if what == "bytes":
        (disk / "other").write_bytes(bytes(shutil.disk_usage(disk).free - leave))
    else:
        for number in range(os.statvfs(disk).f_favail - leave):
            (disk / f"other{number}").touch()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("what", "leave", "code"),
    [
        ("bytes", 0, SAVE),
        ("inodes", 0, SAVE),
        ("inodes", 0, "import os; os.mkdir('logs')"),
        ("bytes", 0, f"try: {SAVE}\nexcept OSError: pass"),
        ("bytes", 2**20, "import tempfile; tempfile.TemporaryFile().write(bytes(2**21))"),
        ("bytes", 0, "import numpy; numpy.memmap('m', mode='w+', shape=2**20)[:] = 1"),
    ],
)
def test_a_disk_that_others_filled_is_the_graders_fault(what, leave, code, small_disk, box):
    use_up(small_disk, what, leave)
    with pytest.raises(GraderFault, match=r"/disk is full \(No space left on device\)"):
        box.run(code)


@pytest.mark.slow
@pytest.mark.parametrize("code", FILL.values(), ids=FILL)
def test_a_worker_that_fills_the_disk_is_at_fault(code, small_disk, box):
    with pytest.raises(Crashed, match="filled the disk"):
        box.run(code)
    box.start({})
    assert box.run(SAVE) == "None"


@pytest.mark.slow
@pytest.mark.parametrize("what", ["bytes", "inodes"])
def test_a_start_waits_for_room(what, small_disk, either_start, make_box, monkeypatch):
    monkeypatch.setattr(client, "FULL_DISK_WAIT_SECONDS", 1.5)
    box = make_box()
    use_up(small_disk, what)
    files = {f"{number}.py": b"42" for number in range(20)}
    with pytest.raises(GraderFault, match="is full"):
        box.start(files)
    freeing = threading.Timer(0.5, lambda: [path.unlink() for path in small_disk.glob("other*")])
    freeing.start()
    for sandbox in (make_box(), box):
        sandbox.start(files)
        freeing.join()
        assert sandbox.run("result = open('0.py').read()") == "'42'"


def hw2_whose_linear_fit_runs(code):
    files = {path.name: path.read_text(encoding="utf-8") for path in ROOT.glob("hw2_*.py")}
    end = "    return w_D, np.array(losses)"
    assert end in files["hw2_linear_regression.py"]
    return {name: text.replace(end, f"    {code}\n{end}").encode() for name, text in files.items()}


@pytest.mark.slow
def test_a_right_fit_that_saves_gets_no_mark_until_there_is_room(
    small_disk, hwgrader, folder_of, tmp_path
):
    work = folder_of(hw2_whose_linear_fit_runs(SAVE))
    use_up(small_disk, "bytes", leave=2**17)
    hwgrader("check", work, "--json", tmp_path / "results.json")
    results = json.loads((tmp_path / "results.json").read_text())
    assert "score" not in results and "is full" in results["output"]
    (small_disk / "other").unlink()
    assert hwgrader("check", work).returncode == 0


@pytest.mark.slow
def test_a_student_who_fills_the_disk_is_marked_and_so_is_the_class(
    small_disk, hwgrader, folder_of, tmp_path
):
    students = {"ann": "pass", "bob": FILL["bytes"], "cat": "del losses[len(losses):]"}
    files = {
        f"{student}/{name}": content
        for student, code in students.items()
        for name, content in hw2_whose_linear_fit_runs(code).items()
    }
    hwgrader("class", folder_of(files), "--out", tmp_path / "marks")
    with open(tmp_path / "marks/gradebook.csv", encoding="utf-8-sig") as gradebook:
        ann, bob, cat = (float(row["total"]) for row in csv.DictReader(gradebook))
    assert ann == cat == 100 and 50 < bob < 100
