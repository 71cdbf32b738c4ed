"""Tell several students' work from one student's several versions."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import replace

from hwgrader.assignment.folder import Assignment
from hwgrader.intake.archives import archive_stem, is_archive
from hwgrader.intake.entries import Entry
from hwgrader.intake.layout import Member, find_class, recognise
from hwgrader.intake.survey import Survey, is_code
from hwgrader.intake.systems import READERS

# The words of a folder that is named for a stage of the work or a place, and not for a person.
_STAGES = """
    a assignment attempt b backup bak code copy draft drafts files final first fixed handout
    homework hw last late latest mine my new notebook notebooks of old older orig original p part
    previous problem q reference resubmission resubmit resubmitted revised second solution
    solutions src starter submission submit temp test tests third tmp try update updated upload v
    ver version work working
    colab computer desktop documents downloads drive from home lab laptop linux local macbook
    onedrive pc server usb windows
"""
MOST_VERSIONS = 5  # more folders than this, all named like people, are not one student's


def holds_a_download(survey: Survey) -> bool:
    """Whether the work is named as a course system names that of several students."""
    entries = [copy.entry for copy in survey.copies]
    entries += [entry for entry, _ in survey.unread if is_code(entry.name)]
    tops = {part: Entry((part,), bytes) for entry in entries for part in entry.parts}
    for read in READERS.values():
        labels = read(tops).values()
        # One student's run_1_10_a.py and run_2_20_a.py read as two of Canvas's ids, with one name.
        if min(len({x.student for x in labels}), len({x.name or x.student for x in labels})) > 1:
            return True
    return False


def _may_be_a_person(folder: str, assignment: Assignment) -> bool:
    name = (archive_stem(folder) or folder).lower()
    if re.fullmatch(r"\d\d+", name):
        return True
    known = f"{_STAGES} {assignment.title} {' '.join(assignment.files)}".lower()
    undated = re.sub(r"20\d\d\D\d\d?\D\d\d?", "", name)
    words = re.findall(r"[^\W\d_]+|\d{3,}", undated)
    return bool(set(words) - set(re.findall(r"[^\W\d_]+", known)))


def student_folders(survey: Survey, assignment: Assignment, top: int = 0) -> list[tuple[str, ...]]:
    """The largest group of sibling folders or archives that may each be a different student's.

    They hold the same file and are named like people. The first `top` parts of a path are
    ignored. A folder with work directly in it is one student's, whatever lies below it.
    """
    with_own_work = {copy.entry.parts[:-1] for copy in survey.copies if not copy.blank}
    beside = defaultdict(set)
    for copy in survey.copies:
        parts = copy.entry.parts
        for depth in range(top, len(parts) - 1):
            if parts[:depth] in with_own_work:
                break
            beside[copy.file, parts[:depth]].add(parts[: depth + 1])
    groups = [
        sorted(folder for folder in group if _may_be_a_person(folder[-1], assignment))
        for group in beside.values()
    ]
    return max(groups, key=len, default=[])


def _split(sections: list[Member]) -> tuple[list[Member], list[str]]:
    """Take the students out of SECTION/STUDENT/. A name in two sections keeps its section."""
    found, strays = [], []
    for section in sections:
        inside = [replace(e, parts=e.parts[1:]) for e in section.entries if e.parts[1:]]
        level = find_class(inside)
        if len(level.labels) == 1:  # a section of one, whose own folders were stepped into
            level = recognise(inside, [])
        if not level.entries:
            strays.append(section.student)
        strays += [f"{section.student}/{stray}" for stray in level.strays]
        found += [(section.student, member) for member in level.members]
    uses = Counter(member.student for _, member in found)
    for name, member in found:
        if uses[member.student] > 1:
            member.student = f"{name}/{member.student}"
    return [member for _, member in found], strays


def students_in(folders: list[Member], assignment: Assignment) -> tuple[list[Member], list[str]]:
    """Plain folders may be sections, or whole downloads. Return the students, and the strays."""
    downloads, inside = set(), {}
    for folder in folders:
        survey = Survey(folder.entries, assignment)
        if holds_a_download(survey):
            downloads.add(folder.student)
        elif survey.copies:
            inside[folder.student] = student_folders(survey, assignment, top=1)
    names = [parts[-1] for group in inside.values() if len(group) > 1 for parts in group]
    if len(set(names)) <= len(names) / 2:  # names that recur are those of attempts
        inside = {}
    with_several = sum(len(group) > 1 for group in inside.values())
    sections = bool(with_several) and with_several >= len(inside) / 2 and all(inside.values())
    for folder in folders:
        group = inside.get(folder.student, [])
        if sections:
            if group and any(map(is_archive, group[0][:-1])):
                downloads.add(folder.student)
        elif len(group) > MOST_VERSIONS:
            downloads.add(folder.student)
        elif len(group) > 1:
            names = [parts[-1] for parts in group]
            doubt = f"check that these are one student's folders: {', '.join(names)}"
            folder.entries = [replace(entry, doubt=doubt) for entry in folder.entries]
    folders = [folder for folder in folders if folder.student not in downloads]
    students, strays = _split(folders) if sections else (folders, [])
    strays += [f"{name} (a whole download: grade it by itself)" for name in downloads]
    return students, strays
