"""`--forget` leaves no trace of one student, and changes nothing for the others."""

import io
import zipfile
from pathlib import Path

import pytest

from hwgrader.errors import InputError
from tests.classroom.course_systems import Blackboard, Brightspace, Canvas, Learner, Moodle
from tests.classroom.test_similarity import NOTES
from tests.classroom.test_terms import END, START
from tests.classroom.toy import blackboard, blackboard_roster, code

TRACES = "zquill", "Zebedee", "Quillfeather", "7654321", "secret_of_theirs"


def contents(folder):
    for path in (path for path in sorted(folder.rglob("*")) if path.is_file()):
        data = path.read_bytes()
        if path.suffix == ".zip":
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                data += b"".join(map(archive.read, archive.namelist()))
        name = path.relative_to(folder).as_posix()
        yield name, (name.encode() + data.replace(b"\0", b"")).lower()  # UTF-16 too


def files_with_traces(folder):
    words = [trace.lower().encode() for trace in TRACES]
    return [name for name, data in contents(folder) if any(word in data for word in words)]


@pytest.mark.parametrize("kind", [Blackboard, Canvas, Moodle, Brightspace])
def test_every_trace_goes_and_the_others_stay_as_they_were(marking, kind):
    people = [(7654321, "zquill", "Zebedee", "Quillfeather"), (501, "al", "Al", "Ash")]
    people.append((502, "bo", "Bo", "Birch"))
    tops = f"{NOTES}\nsecret_of_theirs = 1", NOTES, ""
    learners = [Learner(*who, [(START, code(top=top))]) for who, top in zip(people, tops)]
    system, files = kind(learners), {}
    for learner in learners:
        files |= system.files(learner, *learner.attempts[0])
    download, theirs = marking.zip(files), system.id_of(learners[0])
    marking.run(download, "--roster", marking.file("a.csv", system.export(END)), "--column=Toy")
    system.upload(marking.out)
    for path in marking.out.rglob("*.*"):  # as if a person had changed every report
        if "hwgrader-state" not in path.parts and path.name != "adjustments.csv":
            path.write_bytes(path.read_bytes() + b"\n\n")
    marking.adjust(f"{theirs},bonus,-1,", f"{system.id_of(learners[1])},bonus,-0.5,")
    before = marking.run("--roster", marking.file("b.csv", system.export(END)))
    sheet, earlier = marking.text("adjustments.csv"), marking.out / "earlier-1"
    assert len(files_with_traces(earlier)) >= 6

    del before[theirs]
    assert marking.run("--forget", theirs) == before
    assert "adjustments.csv, line 2 is about a forgotten student" in marking.said
    assert files_with_traces(marking.out) == ["adjustments.csv"]
    assert marking.text("adjustments.csv") == sheet
    for name in ("gradebook.csv", "summary.html", "upload.csv"):
        assert b"Birch" in (earlier / name).read_bytes().replace(b"\0", b"")
    assert len(list(earlier.glob("*/*.txt"))) == 2
    assert marking.run(download) == before


@pytest.fixture
def two_students(marking):
    files = blackboard("zquill", code("no")) | blackboard("al", code())
    marking.run(
        marking.zip(files), "--roster", marking.file("r", blackboard_roster("al", "zquill"))
    )
    return marking


@pytest.mark.parametrize("writes", range(5))
def test_the_next_run_finishes_an_interrupted_one(two_students, writes):
    marking, replace, left = two_students, Path.replace, iter(range(writes))

    def replace_or_stop(*paths):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return replace(*paths)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace_or_stop)
        marking.run("--forget=zquill")
    assert marking.totals("--forget=zquill") == {"al": "2.5"}
    assert files_with_traces(marking.out) == []


def test_other_peoples_words_are_pointed_out(two_students):
    two_students.file("marks/notes.txt", "Ask zquill about this")
    two_students.run(two_students.zip({"zquill/ridge.py": code()}, "zquill.zip"))
    two_students.run("--forget=zquill")
    assert files_with_traces(two_students.out) == ["notes.txt"]
    assert "in other people's words: notes.txt." in two_students.said


@pytest.mark.parametrize(("typed", "words"), [("zq", "no student"), ("zquill", "line 2 gives al")])
def test_a_refusal_changes_nothing(two_students, typed, words):
    two_students.adjust("al,partner,zquill,")
    two_students.run()
    before = dict(contents(two_students.out))
    with pytest.raises(InputError, match=words):
        two_students.run("--forget", typed)
    assert dict(contents(two_students.out)) == before
