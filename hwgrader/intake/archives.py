"""List a zip or a tar archive, within limits. No member is ever extracted under its own name."""

from __future__ import annotations

import importlib
import posixpath
import re
import stat
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from hwgrader.errors import InputError
from hwgrader.intake.entries import (
    MAX_ENTRIES,
    MAX_FOLDER_DEPTH,
    Entry,
    Refusal,
    composed,
    is_junk,
)

# A second copy of hw2.tar.gz is named hw2.tar (1).gz or hw2.tar-1.gz.
_ARCHIVE = re.compile(r"\.(zip|tar|tgz|tbz2?|txz|tar[^.]*\.(gz|bz2|xz))$", re.IGNORECASE)
_COMPRESSORS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ\0": "lzma"}
_MAX_TAR_HEADER_BYTES = 2**14
_MAX_NAME_LENGTH = 1000
_CHUNK_BYTES = 2**20


@dataclass
class Allowance:
    """What may still be unpacked. All of one student's archives draw on the same one."""

    limit: int
    used: int = 0
    entries: int = 0

    def unpack(self, size: int, label: str) -> None:
        if self.used + size > self.limit:
            raise InputError(f"{label} was not read: the limit is {self.limit >> 20:,} MB in all")
        self.used += size

    def count(self, entries: int, label: str) -> None:
        self.entries += entries
        if self.entries > MAX_ENTRIES:
            raise InputError(f"{label} was not read: the limit is {MAX_ENTRIES:,} entries in all")


def archive_stem(name: str) -> str | None:
    """The name without its ending, if that is an archive's."""
    ending = _ARCHIVE.search(name)
    return name[: ending.start()] if ending else None


def is_archive(name: str) -> bool:
    return archive_stem(name) is not None


@contextmanager
def _reading(complaint: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the five libraries share no class of error for damaged input
        raise InputError(f"{complaint}: {error}") from None


def _entry(
    label: str, name: str, read: Callable[[], bytes] | None, size: int, refused: Refusal | None
) -> Iterator[Entry]:
    """Yield the member, unless it is junk."""
    path = composed(name).replace("\\", "/")
    if re.match(r"/|[A-Za-z]:/|\.\.(/|$)", posixpath.normpath(path)):
        raise InputError(f"{label} has an entry that points outside it: {name}")
    parts = tuple(part for part in path.split("/") if part not in ("", "."))
    if any(len(part) > _MAX_NAME_LENGTH for part in parts):
        raise InputError(f"{label} has a name of more than {_MAX_NAME_LENGTH:,} characters")
    if ".." in parts:
        refused = Refusal.POINTS_OUTSIDE
    elif len(parts) > MAX_FOLDER_DEPTH + 1:
        refused = Refusal.TOO_DEEP
    if parts and not any(map(is_junk, parts)):
        yield Entry(parts, None if path.endswith("/") else read, size, refused)


def _list_zip(stream: IO[bytes], label: str) -> Iterator[Entry]:
    with _reading(f"{label} is corrupt or not a zip archive"):
        archive = zipfile.ZipFile(stream)

    def read(info: zipfile.ZipInfo) -> bytes:
        with _reading(f"{label} is corrupt at {info.filename}"), archive.open(info) as member:
            return member.read(info.file_size + 1)  # whatever it would really inflate to

    for info in archive.infolist():
        name, refused = info.filename, None
        if not info.flag_bits & 0x800:  # not declared UTF-8, but macOS never declares it
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        if stat.S_ISLNK(info.external_attr >> 16):
            refused = Refusal.SPECIAL
        elif info.flag_bits & 1:
            refused = Refusal.ENCRYPTED
        elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            refused = Refusal.NOT_DEFLATE
        yield from _entry(label, name, partial(read, info), info.file_size, refused)


class _TarMember(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """tarfile's hook for subclasses. Older ones parse a long header in quadratic time."""
        if self.size > _MAX_TAR_HEADER_BYTES and not self.isreg():
            raise ValueError(f"it has a header of {self.size:,} bytes")
        return super()._proc_member(archive)  # type: ignore[misc]


def _list_tar(stream: IO[bytes], label: str, allowance: Allowance) -> Iterator[Entry]:
    def read(info: tarfile.TarInfo) -> bytes:
        stream.seek(info.offset_data)
        return stream.read(info.size)

    with (
        _reading(f"{label} is corrupt or not a tar archive"),
        tarfile.open(fileobj=stream, mode="r:", tarinfo=_TarMember, encoding="utf-8") as archive,
    ):
        for info in archive:
            allowance.count(1, label)
            plain = info.isreg() and not info.issparse() and info.size >= 0
            reader = partial(read, info) if plain else None
            refused = None if plain or info.isdir() else Refusal.SPECIAL
            yield from _entry(label, info.name, reader, info.size, refused)
        # tarfile takes a damaged header, or a cut between two members, for the end.
        stream.seek(archive.offset)
        if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise ValueError("it is cut short or damaged")


def _count_zip_entries(stream: IO[bytes]) -> int:
    """Count the directory's records first: zipfile builds an object for each, without a limit."""
    count = sum(chunk.count(b"PK\1\2") for chunk in iter(partial(stream.read, _CHUNK_BYTES), b""))
    stream.seek(0)
    return count


@contextmanager
def open_archive(stream: IO[bytes], label: str, allowance: Allowance) -> Iterator[list[Entry]]:
    """List an archive, of the kind that its first bytes show. Read its entries in the block."""
    head = stream.read(tarfile.BLOCKSIZE)
    stream.seek(0)
    compressor = next((name for mark, name in _COMPRESSORS.items() if head.startswith(mark)), None)
    if compressor:
        # A compressed stream cannot be read out of order, so inflate it once.
        with tempfile.SpooledTemporaryFile(16 * _CHUNK_BYTES) as plain:
            for chunk in _inflate(stream, compressor, label):
                allowance.unpack(len(chunk), label)
                plain.write(chunk)
            plain.seek(0)
            yield list(_list_tar(plain, label, allowance))
    elif head.startswith(b"ustar", 257):
        yield list(_list_tar(stream, label, allowance))
    else:
        allowance.count(_count_zip_entries(stream), label)
        yield list(_list_zip(stream, label))


def _inflate(stream: IO[bytes], compressor: str, label: str) -> Iterator[bytes]:
    with (
        _reading(f"{label} is corrupt"),
        importlib.import_module(compressor).open(stream) as inflated,
    ):
        yield from iter(partial(inflated.read, _CHUNK_BYTES), b"")
