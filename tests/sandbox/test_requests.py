"""Messages, crashes, and what one worker leaves to the next."""

import ast
import os
import random
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest

from hwgrader.errors import GraderFault
from hwgrader.sandbox.channel import MAX_BYTES
from hwgrader.sandbox.client import Crashed, Sandbox


def test_bytes_of_any_length_go_there_and_back(box):
    rng = random.Random(0)
    sizes = [0, 1, *range(2**16 - 9, 2**16 + 2), *(rng.randrange(10**6) for _ in range(5))]
    sent = [rng.randbytes(size) for size in sizes]
    replies, received = iter(sent), []
    echo = f"channel.send(b'')\nfor _ in {sizes}: channel.send(channel.receive())"
    box.request(echo.encode(), 5, lambda message: received.append(message) or next(replies, None))
    assert received[1:] == sent


def test_the_largest_message_passes_and_a_larger_leaves_the_line_usable(box):
    assert box.run(f"channel.send(bytes({MAX_BYTES + 1}))").startswith("OverflowError")
    assert len(box.run(f"result = 'x' * {MAX_BYTES - 2}")) == MAX_BYTES


def test_a_crash_is_named_and_the_next_worker_is_sound(box):
    garble = (
        "for fd in range(3, 20):\n  try: os.write(fd, bytes([255] * 8))\n  except OSError: pass"
    )
    causes = {"os._exit(0)": "exit code 0", "os._exit(7)": "exit code 7", garble: "not a message"}
    if sys.platform != "win32":
        causes["os.abort()"] = "Abort"
    for code, cause in causes.items():
        with pytest.raises(Crashed, match=cause):
            box.run(f"import os\n{code}")
        with pytest.raises(Crashed, match="no worker"):
            box.run("pass")
        box.start({})
    assert box.run("result = 6 * 7") == "42"


def test_an_exception_in_answer_passes_on_and_stops_the_worker(box):
    with pytest.raises(FileNotFoundError):
        box.request(b"pass", 5, lambda message: open("no such file"))  # noqa: SIM115
    with pytest.raises(Crashed, match="no worker"):
        box.run("pass")


def test_the_sandbox_outlives_the_loss_of_its_processes_and_its_folder(box):
    for whose in ("getpid", "getppid"):
        pid = int(box.run(f"import os; result = os.{whose}()"))
        if pid != os.getpid():
            os.kill(pid, signal.SIGTERM)
        box.start({})
    folder = ast.literal_eval(box.run("import os; result = os.getcwd()"))
    box.stop()
    if sys.platform == "win32":  # where the next worker, once it has started, holds the folder
        box._launcher._next[0].end()
    shutil.rmtree(folder)
    box.start({"a.txt": b"A"})
    assert box.run("result = open('a.txt').read()") == "'A'"


def test_a_worker_knows_nothing_of_the_grader_or_of_earlier_students(
    either_start, make_box, monkeypatch
):
    monkeypatch.setenv("COURSE_TOKEN", "secret")
    box = make_box()
    vandal = (
        "import numpy, os; numpy.mean = None; open('left', 'w').close(); os.mkdir('locked', 0)\n"
        "os.close(os.open('read-only', os.O_CREAT, 0o400))\n"
        "for _ in range(20 if os.name == 'nt' else 1100):\n"
        "    os.mkdir('new'); os.rename('left', 'new/left'); os.rename('new', 'left')"
    )
    assert box.run(vandal) == "None"
    box.start({"hw.py": b"", "data/x.csv": b"1,2"})
    witness = (
        "import numpy, os, sys; assert numpy.mean and 'secret' not in str(os.environ)\n"
        "assert not [name for name in sys.modules if name.startswith(('pytest', 'hwgrader'))]\n"
        "result = sorted(os.listdir()), open('data/x.csv', 'r+').read()"
    )
    assert box.run(witness) == "(['data', 'hw.py'], '1,2')"


def test_sets_and_text_files_behave_alike_on_every_run(make_box):
    code = "open('x', 'w').write('é'); result = open('x', 'rb').read(), list(set('abcdefghij'))"
    first, second = make_box().run(code), make_box().run(code)
    assert first == second and first.startswith(r"(b'\xc3\xa9'")


def test_a_temporary_folder_may_be_spelt_another_way(either_start, make_box, tmp_path, monkeypatch):
    real = tmp_path / "Jordan Müller Smith"
    real.mkdir()
    if sys.platform == "win32":
        import ctypes

        short = ctypes.create_unicode_buffer(1000)
        ctypes.windll.kernel32.GetShortPathNameW(str(real), short, len(short))
        spellings = [short.value, str(real).swapcase()]
    else:
        (tmp_path / "link").symlink_to(real)
        spellings = [str(tmp_path / "link")]
    for spelling in spellings:
        monkeypatch.setattr(tempfile, "tempdir", spelling)
        box = make_box()
        box.start({"hw.py": b"mine"})
        code = "import os; open('new', 'w').close(); result = open(os.path.abspath('hw.py')).read()"
        assert box.run(code) == "'mine'"
        box.close()
        assert list(real.iterdir()) == []


def test_a_sandbox_that_cannot_start_names_the_cause(either_start, make_box, monkeypatch):
    with pytest.raises(GraderFault, match=r"(?s)did not start.*the disk is on fire"):
        make_box(patch="raise OSError('the disk is on fire')")
    monkeypatch.setattr(tempfile, "tempdir", str(Path(__file__, "nowhere")))
    with pytest.raises(GraderFault, match=r"cannot be set up.*nowhere"):
        Sandbox()
