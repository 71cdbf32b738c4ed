"""Work out which senders are one student, and who that is on the roster. Never guess."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from hwgrader.classroom.downloads import Sender
from hwgrader.classroom.roster import Person, Roster
from hwgrader.classroom.sheets import squash
from hwgrader.errors import InputError
from hwgrader.intake.blackboard import possible_usernames
from hwgrader.intake.systems import System, org_defined_id


@dataclass
class Submitter:
    senders: list[Sender] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # about whose work this is

    @property
    def name(self) -> str:
        return max(sender.name for sender in self.senders)

    @property
    def org_id(self) -> str:
        brightspace = [sender for sender in self.senders if sender.system is System.BRIGHTSPACE]
        origins = (d.files[0].origin for sender in brightspace for d in sender.deliveries)
        return max(map(org_defined_id, origins), default="")


def _words(name: str) -> list[str]:
    """Course systems reorder a name, and drop its punctuation to make a file name."""
    words = re.split(r"[\s,_]+|(?<=\D)(?=\d)", unicodedata.normalize("NFC", name))
    return sorted(filter(None, map(squash, words)))


def _doubt(sender: Sender) -> str:
    """Why these files may be somebody else's. On Canvas, one name that is clear settles it."""
    doubts = {file.doubt for delivery in sender.deliveries for file in delivery.files}
    return min(doubts) if sender.system is System.CANVAS else max(doubts)


def _names_agree(sender: Sender, person: Person) -> bool:
    if sender.system is System.MOODLE:  # under blind marking, the name is in the identifier
        return any({*_words(sender.name)} <= {*_words(cell)} for cell in person.cells[:2])
    return bool(person.name) and all(word in squash(sender.name) for word in _words(person.name))


def _needs_its_name_checked(sender: Sender) -> bool:
    """Moodle numbers groups as it does people, and a Canvas name can be misread."""
    if sender.system is System.CANVAS:
        return bool(_doubt(sender))
    return sender.system is System.MOODLE


def _blackboard_ids(senders: Sequence[Sender], roster: Roster | None) -> dict[str, list[str]]:
    stems = {s.id: s.username for s in senders if s.system is System.BLACKBOARD}
    if not roster:
        return possible_usernames(stems)
    usernames = {person.ids[0].casefold() for person in roster.people}
    return possible_usernames(stems, usernames, roster.item.name)


def _are_different_people(first: Sender, second: Sender) -> bool:
    """For two senders with one id. A student can change their name, but seldom all of it."""
    if first.system is not second.system:
        return False
    if not (_needs_its_name_checked(first) or _needs_its_name_checked(second)):
        return False
    if "Participant" in (first.name, second.name):  # Moodle's blind marking
        return False
    return {*_words(first.name)}.isdisjoint(_words(second.name))


def group_senders(senders: Iterable[Sender], roster: Roster | None) -> dict[str, Submitter]:
    """Return the students who sent something, by their id in the gradebook."""
    senders = list(senders)
    usernames = _blackboard_ids(senders, roster)
    on_roster = {person.ids[0]: person for person in roster.people} if roster else {}

    def is_confirmed(sender: Sender) -> bool:
        person = on_roster.get(sender.id)
        return bool(person and _needs_its_name_checked(sender) and _names_agree(sender, person))

    submitters: dict[str, Submitter] = defaultdict(Submitter)
    # Where two people claim an id, the one with the better claim comes first and keeps it.
    for sender in sorted(senders, key=lambda s: (not is_confirmed(s), bool(_doubt(s)), s.key)):
        student, doubt = sender.id, _doubt(sender)
        if sender.system is System.CANVAS and is_confirmed(sender):
            doubt = ""
        if sender.system is System.BLACKBOARD:
            possible = usernames[sender.id]
            if len(possible) == 1:
                student = possible[0]
            else:
                doubt = (
                    f"check the id: it may be {' or '.join(possible)}. Give the whole download, "
                    "with its receipts"
                )
        elif student in submitters:
            others = submitters[student].senders
            if rival := next((s for s in others if _are_different_people(s, sender)), None):
                doubt = f"check the id: both {rival.name} and {sender.name} were sent as {student}"
                submitters[student].doubts.append(doubt)
                student = f"{student} ({sender.name})"
        submitters[student].senders.append(sender)
        if doubt and doubt not in submitters[student].doubts:
            submitters[student].doubts.append(doubt)
    return dict(submitters)


class _RosterIndex:
    def __init__(self, roster: Roster) -> None:
        self.by_id: dict[str, list[Person]] = defaultdict(list)
        self._by_org_id: dict[str, list[Person]] = defaultdict(list)
        self._by_name: dict[tuple[str, ...], list[Person]] = defaultdict(list)
        for person in roster.people:
            for key in {id_.casefold() for id_ in person.ids}:
                self.by_id[key].append(person)
            if person.org_id:
                self._by_org_id[person.org_id.casefold().lstrip("0")].append(person)
            if person.name:
                self._by_name[tuple(_words(person.name))].append(person)

    def candidates(self, student: str, submitter: Submitter) -> list[Person]:
        senders = submitter.senders
        if any(sender.system is System.BRIGHTSPACE for sender in senders):
            return self._brightspace_candidates(submitter)
        found = self.by_id[student.casefold()]
        if to_check := [sender for sender in senders if _needs_its_name_checked(sender)]:
            return [p for p in found if any(_names_agree(sender, p) for sender in to_check)]
        return found

    def _brightspace_candidates(self, submitter: Submitter) -> list[Person]:
        """The download's own id is not in the export."""
        if submitter.org_id and self._by_org_id:
            return self._by_org_id.get(submitter.org_id.casefold().lstrip("0"), [])
        if not self._by_name:
            raise InputError("Brightspace is matched by name: export the first and last names too")
        names = sorted({tuple(_words(sender.name)) for sender in submitter.senders})
        return [person for name in names for person in self._by_name.get(name, [])]


def match_roster(
    roster: Roster, submitters: Mapping[str, Submitter]
) -> tuple[dict[str, Person], dict[str, str]]:
    """Join the roster to the submitters.

    Return the person for each id in the gradebook, those who sent nothing included, and what a
    marker must be told about an id.
    """
    index = _RosterIndex(roster)
    claims = {student: index.candidates(student, sent) for student, sent in submitters.items()}
    claimants: dict[Person, list[str]] = defaultdict(list)
    for student, found in sorted(claims.items()):
        for person in found:
            claimants[person].append(student)

    people, doubts = {}, {}
    for student, found in sorted(claims.items()):
        if len(found) == 1 and claimants[found[0]] == [student]:
            people[student] = found[0]
        elif found:
            either = " or ".join(person.ids[0] for person in found)
            doubts[student] = f"matches the roster twice, and may be {either}"
        else:
            doubts[student] = "not on the roster"
    matched = set(people.values())
    for person in (person for person in roster.people if person not in matched):
        student, rivals = person.ids[0], claimants[person]
        if len(index.by_id[student.casefold()]) > 1:
            doubts[student] = "listed twice on the roster"
            continue
        if student in submitters:
            student += " (roster)"
        people[student] = person
        if rivals:
            doubts[student] = f"may have submitted as {' or '.join(rivals)}: if so, set a total"
    return people, doubts
