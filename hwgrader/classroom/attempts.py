"""Put all that one student delivered in order. docs/marks-folder.md states the rules."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from hwgrader.classroom.downloads import Delivery, Sender, StoredDownload, StoredFile
from hwgrader.classroom.folder import MarksFolder
from hwgrader.classroom.worksheet_times import dated_deliveries
from hwgrader.intake.entries import Entry
from hwgrader.intake.receipts import is_receipt
from hwgrader.intake.systems import System, time_of
from hwgrader.output import listed


@dataclass
class FileGroup:
    """Files that were sent at one moment: an attempt, or on Canvas one file of an attempt."""

    files: list[StoredFile]
    download: int  # the first that held them
    time: datetime | None = None
    draft: bool = False
    batch: int = 0  # on Canvas, the same for the files that were one submission

    @property
    def kept(self) -> set[str]:
        return {file.kept for file in self.files if file.kept}


@dataclass
class History:
    groups: list[FileGroup] = field(default_factory=list)  # oldest first
    doubts: list[str] = field(default_factory=list)
    unplaced: list[StoredFile] = field(default_factory=list)  # delivered, but part of no attempt
    last_time: datetime | None = None  # the latest that a Moodle worksheet gave these files

    def entries(self, folder: MarksFolder) -> list[tuple[Entry, str]]:
        """Each file as intake takes it, with the name under which it is kept."""
        return [
            (file.entry(folder, (place, *file.when[-1:]), group.time, group.batch), file.kept)
            for place, group in enumerate(self.groups)
            for file in group.files
        ]


def _in_system_order(
    deliveries: Sequence[Delivery], system: System, history: History, folder: MarksFolder
) -> list[FileGroup]:
    """Blackboard, Brightspace and Canvas say when each file was sent. Its first copy stands."""
    groups: dict[tuple[int, ...], FileGroup] = {}
    files: dict[tuple[tuple[int, ...], str], StoredFile] = {}
    changed: dict[str, StoredFile] = {}
    for delivery in deliveries:
        batch = max(file.when for file in delivery.files)[0] if system is System.CANVAS else 0
        for file in delivery.files:
            when = tuple(file.when)
            if when not in groups:
                groups[when] = FileGroup([], delivery.download, time_of(when), batch=batch)
            groups[when].batch = min(groups[when].batch, batch)
            first = files.get((when, file.own_path))
            if first is None or not first.kept:
                files[when, file.own_path] = file
            elif file.kept not in ("", first.kept) and not is_receipt(file.entry(folder)):
                changed[file.kept] = file  # a receipt changes by itself: it shows the grade
    for (when, _), file in sorted(files.items()):
        groups[when].files.append(file)
    if changed:
        history.unplaced += changed.values()
        names = listed(sorted({file.own_path for file in changed.values()}))
        history.doubts.append(
            f"a later download has a changed copy of {names}, and the first copy was graded: "
            "to grade the other, give it in a folder named with the student's id"
        )
    return [groups[when] for when in sorted(groups)]


def _in_worksheet_order(deliveries: Sequence[Delivery], history: History) -> list[FileGroup]:
    """Saving the same files again makes no new attempt, but submitting a draft does."""
    groups: list[FileGroup] = []
    previous = None
    for time, (delivery, draft) in dated_deliveries(deliveries).items():
        if (delivery.content, draft) != previous:
            groups.append(FileGroup(delivery.files, delivery.download, time, draft))
        previous, history.last_time = (delivery.content, draft), time
    return groups


def _in_order_given(
    deliveries: Sequence[Delivery], downloads: Mapping[int, StoredDownload], history: History
) -> list[FileGroup]:
    """The attempts that have no time: files that are new to the folder.

    The files of an earlier attempt may have been sent again, or come from an old download. They
    are a new attempt only where nothing has a time, and their download replaced the last under
    its name.
    """
    dated = [delivery for delivery, _ in dated_deliveries(deliveries).values()]
    names: dict[object, set[str]] = defaultdict(set)  # of the downloads that held each content
    groups, current = [], None
    returned = None  # a delivery of earlier files that nothing since has explained
    for delivery in deliveries:
        content, name = delivery.content, downloads[delivery.download].name
        is_new = content not in names
        has_time = any(content == other.content for other in dated)
        replaces_last = not dated and name in names.get(current, ())
        if content == current or (has_time and (is_new or delivery.times)):
            current, returned = content, None
        elif is_new or replaces_last:
            groups.append(FileGroup(delivery.files, delivery.download))
            current, returned = content, None
        elif dated or name not in names[content]:  # or else it is an old download, given again
            returned = delivery
            continue
        names[content].add(name)
    if returned and not (dated and returned.content == dated[-1].content):
        history.unplaced += [file for file in returned.files if not file.is_folder]
        history.doubts.append(
            f"{downloads[returned.download].name} has the files of an earlier attempt, with no "
            "time to show whether they were sent again, so the later attempt was graded"
        )
    return groups


def history_of(
    senders: Sequence[Sender], downloads: Mapping[int, StoredDownload], folder: MarksFolder
) -> History:
    history = History()
    ordered: list[FileGroup] = []
    undated: list[FileGroup] = []
    for system in System:
        deliveries = deliveries_of(senders, system)
        rest = [delivery for delivery in deliveries if not delivery.is_ordered]
        if len(rest) < len(deliveries):
            with_order = [delivery for delivery in deliveries if delivery.is_ordered]
            ordered += _in_system_order(with_order, system, history, folder)
        if rest:
            ordered += _in_worksheet_order(rest, history)
            undated += _in_order_given(rest, downloads, history)

    history.groups = ordered.copy()
    for group in sorted(undated, key=lambda group: group.download):
        before = [n for n, other in enumerate(history.groups, 1) if other.download < group.download]
        history.groups.insert(max(before, default=0), group)
    known = {kept for group in ordered for kept in group.kept}
    if ordered and (unsure := {downloads[g.download].name for g in undated if g.kept - known}):
        history.doubts.append(
            f"check the order of the attempts: the work in {listed(sorted(unsure))} has no time, "
            "so it counts as later than what this folder had before it"
        )
    return history


def deliveries_of(senders: Sequence[Sender], system: System) -> list[Delivery]:
    """In the order in which they were given."""
    found = [d for sender in senders if sender.system is system for d in sender.deliveries]
    return sorted(found, key=lambda delivery: delivery.download)
