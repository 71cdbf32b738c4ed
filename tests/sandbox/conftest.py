import sys
from pathlib import Path

import pytest

from hwgrader.sandbox.client import Sandbox

WORKER = Path(__file__).with_name("exec_worker.py")
collect_ignore = [] if sys.platform == "linux" else ["test_kernel_wall.py", "test_seccomp.py"]


class Box(Sandbox):
    def run(self, code, seconds=5):
        """Return the repr of the code's `result`, or its exception."""
        replies = []
        self.request(code.encode(), seconds, replies.append)
        return replies[0].decode()


@pytest.fixture(params=["fork", "spawn"] if sys.platform == "linux" else ["spawn"])
def either_start(request, monkeypatch):
    monkeypatch.setenv("HWGRADER_START", request.param)


@pytest.fixture
def make_box(tmp_path_factory):
    """Start a sandbox. Its server runs `patch` before it confines itself."""
    boxes = []

    def make(*args, patch="", **kwargs):
        worker = tmp_path_factory.mktemp("worker") / WORKER.name
        worker.write_text(f"{patch}\n{WORKER.read_text()}")
        boxes.append(Box(*args, worker=worker, **kwargs))
        boxes[-1].start({})
        return boxes[-1]

    yield make
    for box in boxes:
        box.close()


@pytest.fixture
def box(either_start, make_box):
    return make_box()
