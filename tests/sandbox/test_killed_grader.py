"""However the grader ends, no process of the sandbox and no student's source is left."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

GRADER = """
import os, sys
from hwgrader.sandbox.client import Sandbox
box = Sandbox(worker=sys.argv[1])
box.start({"hw.py": b"a student's source"})
code = b"import os; channel.send(b'%d' % os.getpid())\\nwhile True: pass"
box.request(code, 60, lambda pid: print(os.getpid(), int(pid), flush=True) or b"")
"""


def is_running(pid):
    if sys.platform == "win32":
        import _winapi

        with contextlib.suppress(OSError):
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
            state = _winapi.WaitForSingleObject(handle, 0)
            _winapi.CloseHandle(handle)
            return state == _winapi.WAIT_TIMEOUT
        return False
    if sys.platform == "linux":  # a container may have nobody to collect the dead
        with contextlib.suppress(OSError):
            return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, 0)
        return True
    return False


@pytest.mark.parametrize("name", ["SIGTERM"] if os.name == "nt" else ["SIGKILL", "SIGHUP"])
def test_nothing_outlives_the_grader(name, either_start, tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", GRADER, Path(__file__).with_name("exec_worker.py")],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as grader:
        pid, worker = map(int, grader.stdout.readline().split())
        family = [worker]
        if sys.platform == "linux":
            family += map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
        assert all(map(is_running, family)) and list(tmp_path.rglob("hw.py"))
        getattr(os, "killpg", os.kill)(pid, getattr(signal, name))
    deadline = time.monotonic() + 20
    while any(map(is_running, family)) or list(tmp_path.iterdir()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
