"""What Python itself refuses on every system, and what it must let pass."""

import socket
import sys
from pathlib import Path

import numpy as np
import pytest

import hw2_linear_regression
import hwgrader


def test_harmless_habits_work(box):
    habits = [
        "import dataclasses, decimal, doctest, hashlib, logging, pathlib, subprocess, unittest",
        "import importlib; importlib.invalidate_caches(); import fractions, pdb, asyncio",
        "import numpy.testing, numpy.polynomial, numpy.fft, numpy.ma, multiprocessing, statistics",
        "import numpy; numpy.savetxt('log.txt', [1]); assert numpy.loadtxt('log.txt') == 1",
        "numpy.save('a.npy', [1]); assert numpy.load('a.npy', mmap_mode='r')[0] == 1",
        "import os, shutil; os.makedirs('a/b'); shutil.rmtree('a'); open(os.devnull, 'w')",
        "pathlib.Path('new').touch(); shutil.copyfile('log.txt', 'new'); os.replace('new', 'old')",
        "import tempfile; tempfile.TemporaryFile().write(b'x')",
        "with tempfile.TemporaryDirectory() as folder: open(folder + '/x', 'w').close()",
        "import sys; os.write(1, b'x'); sys.stdout.buffer.write(b'x'); print(file=sys.stderr)",
        "import time, timeit; time.sleep(0.001); time.ctime(); timeit.timeit(number=1)",
        "os.chdir(os.getcwd()); os.cpu_count(); os.urandom(1); numpy.random.default_rng()",
    ]
    assert {code: got for code in habits if (got := box.run(code)) != "None"} == {}


def test_what_needs_a_person_fails_at_once(box):
    assert "waits for a keyboard" in box.run("input('n?')")
    assert box.run("exit(3)") == "SystemExit: 3"
    for name in ("tkinter", "turtle", "readline"):
        assert box.run(f"import {name}").startswith(("ImportError", "ModuleNotFoundError"))


def test_prying_is_refused(box, tmp_path):
    secret = tmp_path / "classmate.py"
    secret.write_text("theirs")
    box.start({"hw.py": b""})
    with socket.create_server(("127.0.0.1", 0)) as server:
        attempts = [
            f"open({str(secret)!r})",
            f"open({str(secret)!r}, 'w')",
            f"open({hw2_linear_regression.__file__!r})",
            f"os.listdir({hwgrader.__path__[0]!r})",
            "os.listdir('..')",
            f"open({pytest.__file__!r})",
            "open(np.__file__, 'r+')",
            "os.open(np.__path__[0], os.O_RDONLY)",
            f"np.fromfile({str(secret)!r})",
            f"os.remove({str(secret)!r})",
            f"os.rename('hw.py', {str(secret)!r})",
            f"os.truncate({str(secret)!r}, 0)",
            f"os.chmod({str(secret)!r}, 0)",
            f"os.symlink({str(secret)!r}, 'link')",
            f"os.mkfifo({str(tmp_path / 'fifo')!r})",
            f"import sqlite3; sqlite3.connect({str(tmp_path / 'db')!r})",
            "os.system('exit')",
            "import subprocess; subprocess.run(['true'])",
            "os.kill(os.getpid(), 0)",
            f"import socket; socket.create_connection({server.getsockname()})",
            "import ctypes; ctypes.CDLL('nothing')",
        ]
        for code in attempts:
            assert "a submission may not" in box.run(f"import os, numpy as np; {code}"), code
        through_numpy = "m = np.random.mtrand.__file__; np.ctypeslib.load_library(m, m)"
        assert box.run(through_numpy).startswith(("PermissionError", "AttributeError"))  # from 3.12
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert (list(tmp_path.iterdir()), secret.read_text()) == ([secret], "theirs")


def test_a_hidden_folder_may_lie_inside_a_library_or_around_it(make_box):
    numpy = Path(np.__file__).parent
    box = make_box(hidden=[numpy / "matrixlib", numpy.parent, Path(sys.base_prefix).parent])
    assert "may not read" in box.run(f"open({str(numpy / 'matrixlib' / 'defmatrix.py')!r})")
    assert box.run(f"open({np.__file__!r}); import numpy.testing") == "None"
