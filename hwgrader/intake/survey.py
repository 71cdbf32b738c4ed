"""Go through all that one student sent, archives included, and account for every file."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable
from dataclasses import replace

from hwgrader.assignment.folder import Assignment
from hwgrader.errors import InputError
from hwgrader.intake.archives import Allowance, is_archive, open_archive
from hwgrader.intake.copies import MAX_SOURCE_BYTES, Claim, Copy, notebook_copies, script_copies
from hwgrader.intake.entries import Entry
from hwgrader.intake.modules import ModuleFinder, Script
from hwgrader.intake.receipts import is_receipt
from hwgrader.source.notebook.reading import is_notebook, read_notebook
from hwgrader.source.rough import definitions

MAX_NOTEBOOK_BYTES = 20 * 2**20  # with its plots
MAX_UNPACKED_BYTES = 200 * 2**20  # all that is read for one student
MAX_FILES = 50_000
MAX_ARCHIVE_DEPTH = 3
_CODE = re.compile(r"\.(py|ipynb)(\.txt|\.json)?$", re.IGNORECASE)
_TEXT = re.compile(r"\.txt$|^[^.]*$", re.IGNORECASE)


def is_code(name: str) -> bool:
    return bool(_CODE.search(name))


def is_wanted(entry: Entry) -> bool:
    """Whether a survey reads this file. Plain text is read in case it is code."""
    if not entry.read or entry.refused:
        return False
    if is_archive(entry.name):
        return entry.size <= MAX_UNPACKED_BYTES
    if is_code(entry.name):
        return entry.size <= MAX_NOTEBOOK_BYTES
    return entry.size <= MAX_SOURCE_BYTES and bool(_TEXT.search(entry.name))


class Survey:
    def __init__(self, entries: Iterable[Entry], assignment: Assignment) -> None:
        self.copies: list[Copy] = []
        self.unread: list[tuple[Entry, str]] = []  # with a sentence that says why
        self.others: list[Entry] = []  # every other file, archives and receipts apart
        self.scripts: list[Script] = []  # every Python file, since a copy may import it
        self._assignment = assignment
        self._allowance = Allowance(MAX_UNPACKED_BYTES)
        self._files = 0
        self._search(entries, 0)
        self._follow_imports()

    def _follow_imports(self) -> None:
        """Count the functions that a copy imports as its own, and their module as no rival."""
        imported = set()
        for copy in self.copies:
            if copy.claim != Claim.NAME:
                continue
            sent = [script for script in self.scripts if script.entry.moment <= copy.entry.moment]
            finder = ModuleFinder(sent, self._assignment)
            for module in finder.modules_of(copy.file, Script(copy.entry, copy.source)).values():
                imported.add((copy.file, id(module.entry)))
                defined = definitions(module.source)
                for name in self._assignment.defines[copy.file]:
                    if name in defined:
                        copy.functions.setdefault(name, defined[name])
        self.copies = [c for c in self.copies if (c.file, id(c.entry)) not in imported]

    def _leave_out(self, entry: Entry, reason: str) -> None:
        self.unread.append((entry, f"{entry.path} was not read: {reason}"))

    def _search(self, entries: Iterable[Entry], depth: int) -> None:
        for entry in entries:
            self._files += 1
            if self._files > MAX_FILES:
                self._leave_out(entry, "there are too many files, so the rest were not either")
                return
            packed = is_archive(entry.name)
            if entry.refused:
                self._leave_out(entry, entry.refused.value)
            elif not entry.read or is_receipt(entry):
                continue
            elif packed and depth == MAX_ARCHIVE_DEPTH:
                self._leave_out(entry, f"archives are nested more than {MAX_ARCHIVE_DEPTH} deep")
            elif packed or is_wanted(entry):
                try:
                    self._allowance.unpack(entry.size, entry.path)
                except InputError as error:
                    self.unread.append((entry, str(error)))
                    continue
                if packed:
                    self._unpack(entry, entry.read(), depth)
                else:
                    self._recognise(entry, entry.read())
            elif is_code(entry.name):
                self._leave_out(entry, f"it is larger than {MAX_NOTEBOOK_BYTES >> 20} MB")
            else:
                self.others.append(entry)

    def _unpack(self, outer: Entry, content: bytes, depth: int) -> None:
        try:
            with open_archive(io.BytesIO(content), outer.path, self._allowance) as members:
                if not members:
                    self.others.append(outer)
                inner = (
                    replace(
                        outer,
                        parts=outer.parts + m.parts,
                        read=m.read,
                        size=m.size,
                        refused=m.refused,
                    )
                    for m in members
                )
                self._search(inner, depth + 1)
        except InputError as error:  # one student's bad archive must not stop a class
            self.unread.append((outer, str(error)))

    def _recognise(self, entry: Entry, content: bytes) -> None:
        find = notebook_copies if is_notebook(entry.name, content) else script_copies
        if find is script_copies and len(content) > MAX_SOURCE_BYTES:
            return self._leave_out(entry, f"it is larger than {MAX_SOURCE_BYTES >> 20} MB")
        try:
            copies = list(find(entry, content, self._assignment))
        except ValueError as error:
            return self._leave_out(entry, str(error))
        self.copies += copies
        if find is script_copies:
            self.scripts.append(Script(entry, content))
        elif b"%%writefile" in content or b"%%file" in content:
            for name, source in read_notebook(content, MAX_SOURCE_BYTES)[1].items():
                self.scripts.append(Script(replace(entry, parts=(*entry.parts[:-1], name)), source))
        if not copies:
            self.others.append(entry)
