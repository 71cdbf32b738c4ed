"""Zips and tar archives are read alike, and a bad one costs only what it holds."""

import contextlib
import gzip
import random
import struct
import tracemalloc

import pytest

from hwgrader.errors import InputError
from hwgrader.intake.submission import find_submission
from tests.grader.archives import zipped
from tests.intake.work import DONE, DRAFT, HW2, LINEAR, LOGISTIC, sent, tarred


@pytest.mark.parametrize(
    ("name", "compression"),
    [
        ("hw2.tar", ""),
        ("hw2.tar.gz", "gz"),
        ("hw2.tar-1.gz", "gz"),
        ("HW2.TGZ", "gz"),
        ("hw2.tar.bz2", "bz2"),
        ("hw2.tar.xz", "xz"),
        ("hw2.tar.gz", ""),
        ("hw2.zip", "gz"),
    ],
)
def test_a_resubmission_as_a_tar_archive_is_graded(name, compression):
    files = {f"./hw2/{file}": content for file, content in DONE.items()}
    found = sent(DRAFT, {name: tarred(files | {f"./hw2/._{LINEAR}": b"litter"}, compression)})
    assert (found.sources, found.notes) == (DONE, [])


def test_archives_of_either_kind_hold_each_other():
    assert sent({"a.zip": zipped({"b.tgz": tarred({"c.zip": zipped(DONE)})})}).sources == DONE


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({f"../{LINEAR}": b""}, "points outside"),
        ({"a/" * 31 + LINEAR: b""}, "30 folders deep"),
        ({"_" * 1001: b""}, "1,000 characters"),
        ({LINEAR: bytes(2**20 + 1)}, "larger than 1 MB"),
        ({f"{i}.py": bytes(2**20) for i in range(5)}, "4 MB in all"),
        (dict.fromkeys(map(str, range(60)), b""), "too many files"),
        (dict.fromkeys(map(str, range(101)), b""), "100 entries in all"),
        ({"b.zip": zipped({"c.tgz": tarred({"d.zip": b""})})}, "nested more"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_archive_past_a_limit_is_noted_and_the_rest_is_graded(pack, files, cause, monkeypatch):
    monkeypatch.setattr("hwgrader.intake.survey.MAX_UNPACKED_BYTES", 2**22)
    monkeypatch.setattr("hwgrader.intake.survey.MAX_FILES", 50)
    monkeypatch.setattr("hwgrader.intake.archives.MAX_ENTRIES", 100)
    found = sent({LOGISTIC: DONE[LOGISTIC], "z.zip": pack(files)})
    assert found.sources == {LOGISTIC: DONE[LOGISTIC]}
    assert found.doubtful and cause in " ".join(found.notes)


def test_a_zip_that_lists_too_many_entries_is_left_out_before_they_are_built():
    one = zipped({"a": b""})
    start, end = one.index(b"PK\1\2"), one.index(b"PK\5\6")
    directory = one[start:end] * 300_000
    content = (
        one[:start]
        + directory
        + b"PK\5\6"
        + struct.pack("<4H2IH", 0, 0, 1, 1, len(directory), start, 0)
    )
    tracemalloc.start()
    found = sent(DONE | {"z.zip": content})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.notes == ["z.zip was not read: the limit is 200,000 entries in all"]
    assert found.sources == DONE and peak < 10 * 2**20


def test_a_tar_header_cannot_be_made_to_take_long():
    assert "header of" in sent({"a.tgz": tarred({"1" * 10**6: b""})}).notes[0]


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("kind", ["zip", "gz", "bz2", "xz"])
def test_a_damaged_archive_gives_its_files_or_a_note(kind, seed):
    rng = random.Random(seed)
    content = bytearray(zipped(DONE) if kind == "zip" else tarred(DONE, kind))
    content[rng.randrange(len(content))] ^= 0xFF
    cut = rng.choice([None, rng.randrange(len(content))])
    found = sent(DRAFT, {"a.zip": bytes(content[:cut])})
    assert found.sources == DONE or found.doubtful


def test_a_tar_archive_with_a_damaged_second_header_is_not_half_graded():
    content = tarred(DONE, "").replace(LOGISTIC.encode(), LOGISTIC.upper().encode())
    found = sent(DRAFT, {"a.tgz": gzip.compress(content)})
    assert (found.sources, found.doubtful) == (DRAFT, True)


def test_a_link_is_not_followed(folder_of):
    folder = folder_of({LOGISTIC: DONE[LOGISTIC], "a.tgz": tarred({LINEAR: LOGISTIC})})
    with contextlib.suppress(OSError):
        (folder / LINEAR).symlink_to(HW2.solution[LINEAR])
    if not (folder / LINEAR).is_symlink():
        pytest.skip("Windows lets few users make links, and Wine makes none")
    found = find_submission([folder], HW2)
    assert LINEAR not in found.sources and sum("link" in note for note in found.notes) == 2


def test_a_folder_of_too_many_entries_is_refused(folder_of, monkeypatch):
    monkeypatch.setattr("hwgrader.intake.entries.MAX_ENTRIES", 2)
    with pytest.raises(InputError, match="more than 2 entries"):
        find_submission([folder_of(dict.fromkeys("abc", b""))], HW2)
