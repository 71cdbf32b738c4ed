"""What Linux refuses once the audit hook is out of the way. Every target is the test's own."""

import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np
import pytest

from hwgrader.errors import GraderFault
from hwgrader.sandbox import landlock

NO_HOOK = """
from hwgrader.sandbox import confine, landlock, linux, seccomp
confine.audit_hook = lambda *args: lambda *args: None
confine.block_unaudited_calls = lambda: None
"""
NO_LANDLOCK = NO_HOOK + "landlock.version = lambda: 0\n"
SAME_USER = "linux.drop_root = lambda *args: False\n"  # so that file permissions refuse nothing
IMPORTS = "import fcntl, os, resource, socket, subprocess, sys; "
needs_landlock = pytest.mark.skipif(not landlock.version(), reason="needs Landlock")


BY_LANDLOCK = "PermissionError: [Errno 13]"
BY_SECCOMP = "PermissionError: [Errno 1]"


def not_refused(box, attempts, refusal=BY_SECCOMP):
    """The attempts that did not fail with this error. The audit hook's has no number."""
    outcomes = {code: box.run(IMPORTS + code) for code in attempts}
    return {code: got for code, got in outcomes.items() if not got.startswith(refusal)}


@pytest.fixture
def markers_file(tmp_path):
    (tmp_path / "marks.csv").write_text("100")
    return tmp_path / "marks.csv"


@needs_landlock
def test_files_are_out_of_reach(either_start, make_box, markers_file):
    inside = Path(np.__file__).parent / "matrixlib"
    box = make_box(patch=NO_HOOK + SAME_USER, hidden=[inside])
    path, folder = str(markers_file), str(markers_file.parent)
    attempts = [
        *(f"open({path!r}, {mode!r})" for mode in "rwa"),
        f"open({folder!r} + '/new', 'w')",
        f"os.listdir({folder!r})",
        f"os.remove({path!r})",
        f"os.rename({path!r}, 'mine')",
        "open('../beside', 'w')",
        f"open({pytest.__file__!r})",
        f"open({landlock.__file__!r})",
        f"open({str(inside / 'defmatrix.py')!r})",
        f"open('/proc/{os.getpid()}/environ')",
    ]
    assert not_refused(box, attempts, BY_LANDLOCK) == {}
    assert list(markers_file.parent.iterdir()) == [markers_file]
    assert box.confinement.startswith("audit hook + Landlock + seccomp")


def test_no_metadata_changes_even_without_landlock(either_start, make_box, markers_file):
    box, path, before = make_box(patch=NO_LANDLOCK), str(markers_file), markers_file.stat()
    attempts = [
        f"os.chmod({path!r}, 0)",
        f"os.chown({path!r}, -1, os.getgid())",
        f"os.utime({path!r}, (0, 0))",
        f"os.setxattr({path!r}, 'user.x', b'x')",
        f"os.truncate({path!r}, 0)",
        f"os.open({path!r}, os.O_RDONLY | os.O_TRUNC)",
        f"os.open({path!r}, os.O_ACCMODE | os.O_TRUNC)",
        f"os.link({path!r}, 'link')",
        f"os.symlink({path!r}, 'link')",
        "os.mkfifo('fifo')",
        "os.fchmod(os.open('mine', os.O_CREAT), 0)",
        "fcntl.ioctl(open('mine'), 0x40086602, bytes(8))",  # FS_IOC_SETFLAGS
        "fcntl.flock(open('mine'), fcntl.LOCK_EX)",
    ]
    assert not_refused(box, attempts) == {}
    assert markers_file.stat() == before
    assert box.confinement.endswith("(this machine has no Landlock)")


@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
def test_no_socket_is_reached(family, kind, make_box, tmp_path):
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as ours:
        ours.bind(("127.0.0.1", 0) if family == "AF_INET" else str(tmp_path / "s"))
        ours.setblocking(False)
        if kind == "SOCK_STREAM":
            ours.listen()
        send = f"s = socket.socket(socket.{family}, socket.{kind}); "
        send += f"s.connect({ours.getsockname()!r}); s.send(b'x')"
        assert not_refused(make_box(patch=NO_LANDLOCK), [send, "socket.socketpair()"]) == {}
        with pytest.raises(BlockingIOError):
            ours.accept() if kind == "SOCK_STREAM" else ours.recv(1)


def test_no_process_is_started_or_touched(either_start, make_box):
    box = make_box(patch=NO_LANDLOCK)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        attempts = [
            "os.fork() or os._exit(0)",
            "subprocess.run(['/bin/true'])",
            "os.posix_spawn('/bin/true', ['true'], {})",
            "os.execv('/bin/true', ['true'])",
            "os.setsid()",
            f"os.kill({other.pid}, 9)",
            f"fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {other.pid})",
            f"os.setpriority(os.PRIO_PROCESS, {other.pid}, 19)",
            f"os.sched_setaffinity({other.pid}, [0])",
            f"resource.prlimit({other.pid}, resource.RLIMIT_CPU, (1, 1))",
            "resource.prlimit(0, resource.RLIMIT_AS, (-1, -1))",
        ]
        assert not_refused(box, attempts) == {}
    assert other.returncode == 0


@needs_landlock
def test_rules_that_fail_name_the_cause(make_box):
    refused = "landlock._READ_DIR = 1 << 40"  # a right that no kernel knows
    with pytest.raises(GraderFault, match=r"Landlock.* refused the rule for /.*Invalid argument"):
        make_box(patch=NO_HOOK + refused)
    never_match = "landlock._read_rules = lambda *args: []"
    with pytest.raises(GraderFault, match=r"Landlock.* does not let /.*os.py be read.*/mnt/c"):
        make_box(patch=NO_HOOK + never_match)


def public_python(folder):
    """Copy this Python and NumPy to where every user can read them."""

    def link_or_copy(source, target):
        try:
            os.link(os.path.realpath(source), target)
        except OSError:
            shutil.copy(source, target)

    stdlib, packages = Path(sysconfig.get_path("stdlib")), Path(np.__file__).parents[1]
    copy = folder / stdlib.relative_to(sys.base_prefix)
    unused = shutil.ignore_patterns("*-packages", "test", "tests", "config-*")
    for source in (stdlib, packages / "numpy", *packages.glob("numpy.libs")):
        target = copy if source == stdlib else folder / "packages" / source.name
        shutil.copytree(source, target, ignore=unused, copy_function=link_or_copy)
    (folder / "bin").mkdir()
    link_or_copy(sys.executable, folder / "bin/python")
    return folder / "bin/python"


AS_ROOT = """
import sys
from hwgrader.sandbox.client import Sandbox
box = Sandbox(worker=sys.argv[1])
box.start({"data/x.csv": b"1"})
print(box.confinement)
for code in sys.argv[2:]:
    box.request(code.encode(), 5, lambda reply: print(reply.decode()))
box.close()
"""


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_root_becomes_nobody_if_that_user_can_read_python(either_start, markers_file, tmp_path):
    worker = tmp_path / "worker.py"
    worker.write_text(NO_LANDLOCK + Path(__file__).with_name("exec_worker.py").read_text())
    tmp_path.chmod(0o700)  # as the Gradescope bundle keeps its tests and results
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        python = public_python(folder)

        def run(*codes):
            paths = {
                "PYTHONPATH": f"{folder}/packages",
                "LD_LIBRARY_PATH": f"{sys.base_prefix}/lib",
            }
            command = [python, "-S", "-c", AS_ROOT, worker, *codes]
            root = Path(__file__).parents[2]
            return subprocess.check_output(command, cwd=root, env=os.environ | paths, text=True)

        own_work = "import numpy.testing, os; open('data/x.csv', 'w'); result = os.getresuid()"
        assert run(own_work).splitlines() == [
            "audit hook + seccomp, as root (this machine has no Landlock)",
            "(0, 0, 0)",
        ]
        folder.chmod(0o755)
        prying = [f"open({str(markers_file)!r}, {mode!r})" for mode in "rw"]
        line, ids, *refusals = run(own_work, *prying, "os.setuid(0)").splitlines()
    assert line == "audit hook + seccomp, as the user nobody (this machine has no Landlock)"
    assert ids == "(65534, 65534, 65534)"
    assert [refusal.partition(":")[0] for refusal in refusals] == ["PermissionError"] * 3
