import argparse
import json
import re

import pytest

from hwgrader.classroom import batch
from hwgrader.classroom.command import add_commands
from hwgrader.result import Fault, FileMark, FunctionMark, Outcome, Reason, Result
from tests.classroom.toy import POINTS, SETTINGS, code, rows_of
from tests.grader.archives import zipped


def read_off(sources, answer="right"):
    """The result that a toy submission asks for: see `toy.code`. Its own modules count too."""
    if "ridge.py" not in sources:
        missing = FileMark("ridge.py", Fault("ridge.py is missing", reason=Reason.MISSING_FILE))
        sources, file = {"ridge.py": b""}, missing
    else:
        file = FileMark("ridge.py")
    text = b"".join(sources.values()).decode()
    if "fault" in text:
        return Result(grader_fault="no disk")
    if "import plots" in text:
        file.slips, file.cost = [Fault("plots is not allowed", file="ridge.py", line=1)], 0.25
    functions = []
    for name, points in POINTS.items():
        right = re.search(rf"def {name.split('.')[-1]}\(.*\n +return '{answer}'", text)
        fault = None if right else Fault("it is wrong", cost=points)
        outcomes = [
            Outcome("its value", points, fault, name=f"test_toy.py::test_{name.split('.')[-1]}")
        ]
        functions.append(FunctionMark(name, "ridge.py", outcomes, [fault] if fault else []))
    return Result(functions, [file])


class Marking:
    """Runs `class` in this process, on a toy assignment whose results are read off its text."""

    def __init__(self, home, capsys):
        self.home, self.out, self.capsys, self.graded = home, home / "marks", capsys, []
        self.assignment, self.give_assignment = home / "toy", True
        self.assignment.mkdir()
        (self.assignment / "ridge.py").write_bytes(code())
        (self.assignment / "assignment.toml").write_text(SETTINGS)
        self.result_of = read_off

    def set_answer(self, answer):
        """Correct the data file that the toy's tests read."""
        (self.assignment / "cases.json").write_text(json.dumps(answer))

    def file(self, name, content):
        (self.home / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.home / name

    def zip(self, files, name="download.zip"):
        return self.file(name, zipped(files))

    def adjust(self, *lines):
        text = "\n".join(["student,item,value,reason", *lines])
        (self.out / "adjustments.csv").write_bytes(text.encode())

    def add_essay(self):
        self.file("toy/assignment.toml", f"{SETTINGS}[written]\nessay = 2\n")

    def run(self, *args):
        """Return the gradebook's rows by student."""
        parser = argparse.ArgumentParser()
        add_commands(parser.add_subparsers().add_parser, argparse.ArgumentParser(add_help=False))
        if self.give_assignment:
            args = "--assignment", self.assignment, *args
        args = parser.parse_args(["class", "--out", str(self.out), *map(str, args)])
        self.graded.clear()
        self.code = args.run(args)
        self.said = self.capsys.readouterr().out
        return {row["student"]: row for row in rows_of(self.out / "gradebook.csv")}

    def totals(self, *args):
        return {student: row["total"] for student, row in self.run(*args).items()}

    def uploaded(self):
        """A Blackboard upload's marks, by username."""
        return {row["Username"]: [*row.values()][3] for row in rows_of(self.out / "upload.csv")}

    def text(self, name):
        return (self.out / name).read_bytes().decode()


@pytest.fixture
def marking(tmp_path, capsys, monkeypatch):
    marking = Marking(tmp_path, capsys)

    class Pool:
        def __init__(self, assignment, workers):
            self.proof, cases = "", assignment.folder / "cases.json"
            self.answer = json.loads(cases.read_text()) if cases.exists() else "right"

        def start(self, jobs):
            pass

        def close(self):
            pass

        def prove(self):
            proof = {"result": read_off({"ridge.py": code()}), "confinement": "a fence"}
            self.proof = json.dumps(proof, default=vars)
            return self.proof

        def grade(self, keys, job):
            for key in keys:
                sources, _ = job(key)
                result = marking.result_of(sources, self.answer)
                marking.graded.append(sources)
                yield key, json.dumps(result, default=vars)

    monkeypatch.setattr(batch, "Pool", Pool)
    return marking
