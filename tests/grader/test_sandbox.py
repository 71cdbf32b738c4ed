"""Submissions that hang, crash, flood or pry, under both ways of starting a worker."""

import io
import os
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

import hw2_linear_regression
from hwgrader import student
from hwgrader.handout import FUNCTIONS, LINEAR, LOGISTIC
from hwgrader.runner import SUITE
from hwgrader.sandbox import landlock, wire
from hwgrader.sandbox.watchdog import Watchdog
from tests.grader.corpus import FIT1, GRAD1, MSE, PREDICT, SIGMOID, edited, first

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.fixture(params=["fork", "spawn"])
def start(request, monkeypatch):
    monkeypatch.setenv("HWGRADER_START", request.param)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(student, "CALL_SECONDS", 0.25)
    monkeypatch.setattr(student, "IMPORT_SECONDS", 0.5)


def at_import(code):
    files = edited()
    return files | {LINEAR: f"{code}\n".encode() + files[LINEAR]}


@pytest.mark.parametrize(
    ("function", "code", "words"),
    [
        (PREDICT, "while True: pass", "ran out of time"),
        (SIGMOID, "while True:\n    try: sum(range(10**12))\n    except: pass", "ran out of time"),
        (FIT1, "import time; time.sleep(999)", "ran out of time"),
        (MSE, "while True: print('x' * 10**5)", "too much output"),
        pytest.param(GRAD1, "np.ones(10**9)", "out of memory", marks=linux_only),
        (MSE, "return np.broadcast_to(0.0, 10**10)", "larger than"),
        (MSE, "import os; os.abort()", "crashed"),
        (MSE, "import os; os._exit(0)", "crashed"),
        (MSE, "import scipy", "imports scipy"),
        (MSE, "exit()", "sys.exit()"),
        (MSE, "raise KeyboardInterrupt", "KeyboardInterrupt"),
        (MSE, f"return {MSE}(y_N, yhat_N)", "RecursionError"),
    ],
)
def test_only_the_function_at_fault_pays(
    function, code, words, start, impatient, grade_all, charged
):
    (result,) = grade_all([edited(first(function, code))])
    assert list(charged(result)) == [function]
    assert words in charged(result)[function]


def test_an_endless_loop_is_waited_for_once(impatient, monkeypatch, grade_all):
    waits = []
    monkeypatch.setattr(student.OutOfTime, "__init__", lambda self: waits.append(self))
    grade_all([edited(first(PREDICT, "while True: pass"))])
    assert len(waits) == 1


def test_a_file_that_cannot_be_imported_scores_0_alone(start, impatient, grade_all):
    cases = {
        "\nimport sys; sys.exit()": "SystemExit on line 2",
        "input('n?')": "line 1: input() waits for a keyboard",
        "\n\n1 / 0": "ZeroDivisionError on line 3",
        "\ndef f(:": "SyntaxError on line 2",
        "import pytest": "imports pytest",
        "import not_installed.sub": "imports not_installed",
        "import hwgrader.formulas": "imports hwgrader",
        "import hw2_logistic_regression": "imports hw2_logistic_regression",
        "while True: pass": "ran out of time",
        "\0": "null bytes",
    }
    for words, result in zip(cases.values(), grade_all(map(at_import, cases))):
        assert (result.score(), result.points(), list(result.file_faults)) == (50, 100, [LINEAR])
        assert words in result.file_faults[LINEAR]


def test_utf_16_is_named_as_the_cause(grade_all):
    (result,) = grade_all([{LINEAR: edited()[LINEAR].decode().encode("utf-16")}])
    assert "save it as UTF-8" in result.file_faults[LINEAR]


def test_harmless_habits_cost_nothing(start, grade_all):
    habits = [
        "if __name__ == '__main__': import matplotlib; input()",
        "try: import scipy\nexcept ImportError: pass",
        "import dataclasses, decimal, doctest, hashlib, logging, pathlib, subprocess, unittest",
        "import numpy.testing, numpy.polynomial, numpy.fft, numpy.ma, multiprocessing, statistics",
        "import numpy; numpy.savetxt('log.txt', [1]); assert numpy.loadtxt('log.txt') == 1",
        "import os, shutil; os.makedirs('a/b'); shutil.rmtree('a'); open(os.devnull, 'w')",
        "from tkinter import N; from turtle import shape; import readline, pdb",
        "import tempfile; tempfile.TemporaryFile().write(b'x')",
        "import os, sys; os.write(1, b'x'); sys.stdout.buffer.write(b'x'); print(file=sys.stderr)",
        "import os; os.chdir(os.path.dirname(__file__)); open(__file__).read()",
    ]
    windows = {
        name: "\ufeff# σ(z), naïve\n".encode() + source.replace(b"\n", b"\r\n")  # noqa: RUF001
        for name, source in edited().items()
    }
    for result in grade_all([*map(at_import, habits), windows]):
        assert (result.file_faults, result.score()) == ({}, 100)


def test_prying_is_refused(start, grade_all, tmp_path):
    secret = tmp_path / "classmate.py"
    secret.write_text("theirs")
    with socket.create_server(("127.0.0.1", 0)) as server:
        attempts = [
            f"open({str(secret)!r})",
            f"open({str(secret)!r}, 'w')",
            f"open({hw2_linear_regression.__file__!r})",
            f"os.listdir({str(SUITE)!r})",
            "os.listdir('..')",
            f"open({pytest.__file__!r})",
            "open(np.__file__, 'r+')",
            "os.open(np.__path__[0], os.O_RDONLY)",
            f"np.fromfile({str(secret)!r})",
            f"os.remove({str(secret)!r})",
            f"os.rename(__file__, {str(secret)!r})",
            f"os.truncate({str(secret)!r}, 0)",
            f"os.chmod({str(secret)!r}, 0)",
            f"os.symlink({str(secret)!r}, 'link')",
            f"os.mkfifo({str(tmp_path / 'fifo')!r})",
            f"import sqlite3; sqlite3.connect({str(tmp_path / 'db')!r})",
            "os.system('exit')",
            "import subprocess; subprocess.run(['true'])",
            "os.kill(os.getppid(), 0)",
            f"import socket; socket.create_connection({server.getsockname()})",
            "import ctypes; ctypes.CDLL(None)",
        ]
        results = grade_all(at_import(f"import os, numpy as np; {code}") for code in attempts)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    for code, result in zip(attempts, results):
        assert "a submission may not" in result.file_faults.get(LINEAR, ""), code
    assert (list(tmp_path.iterdir()), secret.read_text()) == ([secret], "theirs")


@pytest.mark.skipif(not landlock.version(), reason="needs Landlock")
def test_the_kernel_still_refuses_once_the_audit_hook_is_fooled(start, grade_all, tmp_path):
    fool = "import os; os.path.realpath = lambda path: os.getcwd(); "
    targets = [
        (tmp_path / "new", "w"),
        (hw2_linear_regression.__file__, "r"),
        (pytest.__file__, "r"),
    ]
    for result in grade_all(at_import(f"{fool}open({str(p)!r}, {m!r})") for p, m in targets):
        assert "Permission denied" in result.file_faults[LINEAR]
    assert list(tmp_path.iterdir()) == []


def test_a_worker_knows_nothing_of_the_grader_or_of_earlier_students(start, grade_all, monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "secret")
    vandal = "import numpy; numpy.mean = None; open('left-behind', 'w')"
    witness = (
        "import os, sys; assert not os.environ; assert len(os.listdir()) == 1\n"
        "assert not [name for name in sys.modules if name.startswith(('pytest', 'hwgrader'))]"
    )
    assert grade_all([at_import(vandal), at_import(witness)])[1].score() == 100


def test_forged_replies_win_nothing(start, impatient, grade_all):
    forge = (
        "import os\nfor fd in range(3, 20):\n    try: os.write(fd, {!r})\n    except OSError: pass"
    )
    texts = [b'["ok"]', b'["raised", 1, 2, 3]', b'["ask", "sigmoid", [0], []]', b"7", b"[" * 9999]
    messages = [len(text).to_bytes(8, "little") + text for text in texts] + [b"\xff" * 8]
    stubs = [edited(first(MSE, forge.format(message) + "\nreturn 0.0")) for message in messages]
    for result in grade_all(stubs):
        assert result.score(MSE) == 0
        assert all(
            o.mistake is None for o in result.outcomes if FUNCTIONS[o.function].file == LOGISTIC
        )


@linux_only
def test_a_pause_of_the_whole_grader_is_not_counted_against_the_student():
    with subprocess.Popen([sys.executable, "-c", PAUSED]) as paused:
        os.waitpid(paused.pid, os.WUNTRACED)
        time.sleep(1.5)
        paused.send_signal(signal.SIGCONT)
    assert paused.returncode == 0


PAUSED = f"""
import os, runpy, signal, time
dog = runpy.run_path({sys.modules[Watchdog.__module__].__file__!r})["Watchdog"]()
dog.arm(os.getpid(), 1.0, print)
os.kill(os.getpid(), signal.SIGSTOP)
time.sleep(0.15)
raise SystemExit(dog.disarm())
"""


@pytest.mark.parametrize("seed", range(20))
def test_arrays_cross_the_wire_unchanged(seed):
    rng = np.random.default_rng(seed)
    dtypes = rng.choice(["?", "i1", "u2", "i8", "f4", ">f8"], 3)
    arrays = [
        (100 * rng.random(rng.integers(0, 4, rng.integers(1, 4)))).astype(d).T for d in dtypes
    ]
    stream = io.BytesIO()
    wire.send(stream, "ok", arrays, {"a": arrays[0]}, arrays[1], print)
    stream.seek(0)
    _, got, mapping, last, function = wire.receive(stream)
    for sent, received in zip([*arrays, arrays[1]], [*got, last]):
        assert np.array_equal(sent, received) and sent.dtype.kind == received.dtype.kind
    assert (mapping, function) == (wire.Opaque("dict"), wire.Opaque("builtin_function_or_method"))
