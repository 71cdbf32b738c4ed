"""Code that hangs or floods is stopped; right code on a busy machine is not."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from hwgrader.sandbox.client import OutOfTime

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
BURN = (
    "import time\n"
    "def burn(seconds):\n"
    "    end = time.process_time() + seconds\n"
    "    while time.process_time() < end: pass\n"
)
DEAF = "import signal\nif hasattr(signal, 'SIGPROF'): signal.signal(signal.SIGPROF, signal.SIG_IGN)"
HANGS = {
    "loop": "while True: pass",
    "in C": "while True:\n    try: sum(range(10**12))\n    except: pass",
    "sleep": "import time; time.sleep(999)",
    "deadlock": "import threading; threading.Event().wait()",
    "deaf threads": f"{DEAF}\nimport threading\ndef spin():\n    while True: pass\n"
    "for _ in range(4): threading.Thread(target=spin).start()\nspin()",
}


@pytest.mark.parametrize("code", HANGS.values(), ids=HANGS)
def test_a_hang_runs_out_of_time(box, code):
    with pytest.raises(OutOfTime):
        box.run(code, seconds=0.1)


def test_asking_for_ever_runs_out_of_time(make_box):
    def slow_answer(message):
        sum(range(10**6))
        return b""

    with pytest.raises(OutOfTime):
        make_box().request(b"while True: channel.send(b''); channel.receive()", 0.1, slow_answer)


def test_each_request_has_its_own_cpu_time(make_box):
    box = make_box()
    assert [box.run(f"{BURN}burn(0.2)", seconds=0.5) for _ in range(3)] == ["None"] * 3
    with pytest.raises(OutOfTime):
        box.run(f"{BURN}burn(0.7)", seconds=0.5)  # well within the limit on waiting


def test_each_request_has_its_own_output(box):
    assert [box.run("print('x' * 6 * 2**20)") for _ in range(2)] == ["None"] * 2
    assert box.run("while True: print('x' * 10**5)").startswith("TooMuchOutput")


@pytest.mark.skipif(
    sys.platform == "darwin"
    or (sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version")),
    reason="neither macOS nor Wine enforces a memory limit",
)
def test_the_memory_limit_is_the_students_own(either_start, make_box):
    box = make_box(memory_mb=50)
    assert box.run("import numpy as np; np.ones((300, 300)) @ np.ones((300, 300))") == "None"
    assert box.run("np.ones(40 * 2**20, 'u1')") == "None"
    assert "MemoryError" in box.run("np.ones(60 * 2**20, 'u1')")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such limit")
def test_a_file_cannot_fill_the_disk(box):
    assert "File too large" in box.run("open('big', 'wb').write(bytes(11 * 2**20))")


def test_many_threads_fit(box):
    code = (
        "import concurrent.futures as f, numpy as np, threading\n"
        "together = threading.Barrier(32)\n"
        "def work(n): together.wait(); return int(np.full(1000, n).sum())\n"
        "with f.ThreadPoolExecutor(32) as pool: result = sum(pool.map(work, range(32)))"
    )
    assert box.run(code) == str(1000 * 31 * 32 // 2)


@linux_only
@pytest.mark.slow
def test_a_thread_that_queues_for_a_core_is_not_charged(make_box):
    box = make_box()
    core = {min(os.sched_getaffinity(0))}
    os.sched_setaffinity(int(box.run("import os; result = os.getpid()")), core)
    spin = [sys.executable, "-S", "-c", "while True: pass"]
    rivals = [subprocess.Popen(spin, start_new_session=True) for _ in range(7)]
    try:
        for rival in rivals:
            os.sched_setaffinity(rival.pid, core)
        code = (
            "import threading; t = threading.Thread(target=burn, args=[0.25]); t.start(); t.join()"
        )
        assert box.run(BURN + code, seconds=0.3) == "None"
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


PAUSED = """
import os, signal, time
from hwgrader.sandbox.watchdog import Watchdog
dog = Watchdog()
dog.arm(os.getpid(), 0.6, print)
time.sleep(0.15)
os.kill(os.getpid(), signal.SIGSTOP)
time.sleep(0.15)
raise SystemExit(dog.disarm())
"""


@linux_only
def test_a_pause_of_the_whole_grader_is_not_charged():
    with subprocess.Popen([sys.executable, "-c", PAUSED], cwd=Path(__file__).parents[2]) as paused:
        os.waitpid(paused.pid, os.WUNTRACED)
        time.sleep(1)
        paused.send_signal(signal.SIGCONT)
    assert paused.returncode == 0
