"""Random terms. Whatever happens to a marks folder, it ends as its five inputs say."""

import contextlib
import math
import random
import re
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from tests.classroom.course_systems import MAXIMUM, Blackboard, Brightspace, Canvas, Learner, Moodle
from tests.classroom.toy import code
from tests.sampling import sampled

START, END = datetime(2027, 2, 1), datetime(2027, 2, 9)
DUE, CUTOFF = datetime(2027, 2, 3, 23, 59), datetime(2027, 2, 6, 23, 59)
EXTENDED = datetime(2027, 2, 7, 23, 59)
POLICY = "--due", DUE, "--late-penalty=10", "--cutoff", CUTOFF
SHARED = "split", "due", "attempt", "test_fit"  # with a partner
SHEETS = "adjustments.csv", "adjustments-jo.csv"
CHOOSING = "due", "attempt", "partner"  # these choose the work that is graded
ANSWERS = ["right", "fixed"]
PEOPLE = [
    ("lee", "Sam", "Lee"),
    ("ann_lee", "Ann", "Lee"),
    ("lee2", "Sam", "Lee"),
    ("007", "Zoë", "Park"),
    ("kim", "Jo", "Kim"),
]
BY_HAND = 0.33  # a mark that a person enters in the course system, and no work can earn


class Term:
    """Does things to a marks folder, and keeps its own account of what the marks should be."""

    def __init__(self, marking, system, rng):
        self.marking, self.rng = marking, rng
        self.learners = [Learner(500 + i, *person) for i, person in enumerate(PEOPLE)]
        for learner in self.learners:
            # Odd minutes, so that none falls on a deadline.
            minutes = rng.sample(range(1, 8 * 24 * 60 - 2, 2), rng.choice([0, 1, 2, 3, 4]))
            minutes = [minute - 2 if minute % 1440 == 1439 else minute for minute in minutes]
            for minute in sorted(set(minutes)):
                work = rng.choice(ANSWERS), rng.choice(ANSWERS)
                learner.attempts.append((START + timedelta(minutes=minute), work))
        self.learners[0].attempts = self.learners[0].attempts or [(START, ("right", "right"))]
        self.system = system(self.learners)
        self.downloads = []  # each a moment, and the learners in it
        self.delivered = {learner.number: set() for learner in self.learners}
        self.decisions = {}  # by number and item: the value, the reason and the work seen
        self.shown = {}  # the attempts that the last finished run reported
        self.answer = "right"
        marking.set_answer(self.answer)

    # What the marks should be.

    def decided(self, learner, with_others=True):
        """By item: everyone's rows, then what the partner shares, then the learner's own."""

        def rows_of(number):
            return {item: d[0] for (n, item), d in self.decisions.items() if n == number}

        own = rows_of(learner.number)
        if not with_others:
            return own
        shared = {i: v for i, v in rows_of(own.get("partner")).items() if i in SHARED}
        rows = rows_of("*") | shared | own
        return rows | {"bonus": [r["bonus"] for r in (rows_of("*"), own) if "bonus" in r]}

    def sender(self, learner):
        return self.system.numbered(self.decided(learner).get("partner", learner.number))

    def counted(self, learner, delivered):
        decided = self.decided(learner)
        attempts = sorted(delivered[learner.number])
        if "attempt" in decided:
            return attempts[: decided["attempt"]]
        cutoff = EXTENDED if "due" in decided else CUTOFF
        return [a for a in attempts if a[0] <= cutoff or not self.system.has_times]

    def work_of(self, learner, delivered):
        """All that they and their partner sent, the last of it, and what is graded."""
        sender, sent = self.sender(learner), []
        for number in sorted({learner.number, sender.number}):
            if works := [work for _, work in sorted(delivered[number])]:
                sent.append((number, set(works), works[-1]))
        return sent, [work for _, work in self.counted(sender, delivered)[-1:]]

    def expected_total(self, learner):
        decided = self.decided(learner)
        if "excused" in decided:
            return None
        if "total" in decided:
            return decided["total"]
        if counted := self.counted(self.sender(learner), self.delivered):
            split, fit = work = counted[-1][1]
            points = decided.get("split", 0.5 if split == self.answer else 0)
            points += 2 if fit == self.answer or "test_fit" in decided else 0
            first_in = min(time for time, sent in counted if sent == work)
            days = math.ceil((first_in - decided.get("due", DUE)) / timedelta(days=1))
            if self.system.has_times:
                points = max(0, points - 0.25 * max(0, days))
        elif (points := decided.get("split")) is None:
            return None
        return max(0, points + sum(decided["bonus"]))

    def is_outdated(self, learner):
        changed, sender = {}, self.sender(learner)
        for (number, item), (_, _, seen) in self.decisions.items():
            if item in ("due", "seen"):
                continue
            if number == learner.number:
                changed[item] = seen != self.work_of(learner, self.delivered)
            elif number == sender.number and item in SHARED:
                changed.setdefault(item, seen != self.work_of(sender, self.delivered))
        if changed.get("total") is False:
            return False
        return changed.get("excused", any(changed.values()))

    def row_of(self, rows, learner):
        return rows.get(self.system.id_of(learner)) or rows[learner.username]

    # What can happen.

    def run(self, *args):
        rows = self.marking.run(*args)
        self.shown = {number: set(sent) for number, sent in self.delivered.items()}
        assert len(rows) == len(self.learners)
        for learner in self.learners:
            row, expected = self.row_of(rows, learner), self.expected_total(learner)
            assert (float(row["total"]) if row["total"] else None) == expected
            assert ("has changed since" in row["notes"]) == self.is_outdated(learner)
        return rows

    def export(self, now=END):
        return "--roster", self.marking.file("export.csv", self.system.export(now)), "--column=Toy"

    def download_of(self, moments):
        """Return the arguments that give it, with what each learner had sent by their moment."""
        files = {}
        for now, learners in moments:
            for learner in learners:
                for time, work in self.system.in_download(learner, now):
                    files |= self.system.files(learner, time, code(*work, f"# {learner.number}"))
                    self.delivered[learner.number].add((time, work))
        args = [self.marking.zip(files, self.rng.choice(["a.zip", "b.zip"]))]
        return [*args, *self.export(now)] if isinstance(self.system, Moodle) else args

    def new_download(self):
        while True:
            now = START + (END - START) * self.rng.random()
            learners = self.rng.sample(self.learners, self.rng.choice([1, 3, 5, 5]))
            if any(learner.sent_by(now) for learner in learners):
                self.downloads.append((now, learners))
                return self.download_of(self.downloads[-1:])

    def download(self):
        self.run(*self.new_download())

    def repeat_a_download(self):
        self.run(*self.download_of([self.rng.choice(self.downloads)]))

    def new_roster(self):
        self.run(*self.export())

    def choices(self, learner):
        """The items that make sense for this learner, each with a value."""
        values = {"total": self.rng.choice([0, 1, 1.5]), "split": 0.25, "due": EXTENDED}
        values |= {"bonus": self.rng.choice([-1, 0.5]), "test_fit": "waived"}
        values |= {"excused": "yes", "seen": "yes"}
        # The first two are a team. Only Blackboard and Brightspace number attempts as we do.
        if learner is self.learners[1]:
            values["partner"] = self.learners[0].number
        elif self.shown[learner.number] and isinstance(self.system, (Blackboard, Brightspace)):
            values["attempt"] = self.rng.randint(1, len(self.shown[learner.number]))
        return values

    def decide(self, learner=None, item=None):
        """Only write the row, so that the next run may bring new work along with it."""
        learner = learner or self.rng.choice(self.learners)
        values = self.choices(learner)
        item = item or self.rng.choice(list(values))
        if item not in values:
            return
        row = values[item], f"Reason {self.rng.getrandbits(40)}"
        changes_the_work = item in CHOOSING
        if changes_the_work:  # the rows that are written so far are about the work as it is
            self.run()
        self.decisions[learner.number, item] = *row, None
        self.decisions[learner.number, item] = *row, self.work_of(learner, self.shown)
        self.write_decisions()
        if changes_the_work:
            self.run()

    def choose_an_attempt(self):
        self.decide(self.rng.choice(self.learners), "attempt")

    def name_a_partner(self):
        self.decide(self.learners[1], "partner")

    def decide_for_everyone(self):
        item, value = self.rng.choice([("bonus", 0.25), ("bonus", -0.5), ("test_fit", "waived")])
        self.decisions["*", item] = value, f"Reason {self.rng.getrandbits(40)}", None
        self.write_decisions()

    def write_decisions(self):
        """Two markers share the rows, differently each time."""

        def id_of(number):
            by_username = number != "*" and isinstance(self.system, (Blackboard, Brightspace))
            return self.system.numbered(number).username if by_username else number

        sheets = {name: ["student,item,value,reason"] for name in SHEETS}
        for (number, item), (value, reason, _) in self.decisions.items():
            typed = id_of(value) if item == "partner" else value
            sheets[self.rng.choice(SHEETS)].append(f"{id_of(number)},{item},{typed},{reason}")
        for name, lines in sheets.items():
            self.rng.shuffle(lines)
            (self.marking.out / name).write_text("\n".join(lines))

    def change_the_assignment(self):
        self.answer = self.rng.choice(ANSWERS)
        self.marking.set_answer(self.answer)
        self.marking.give_assignment = True
        self.run()
        self.marking.give_assignment = False

    def move_the_folder(self):
        marking, name = self.marking, f"moved {self.rng.getrandbits(40)}"
        marking.out = Path(shutil.move(marking.out, marking.home / name))
        marking.assignment = Path(shutil.move(marking.assignment, marking.home / f"{name} toy"))
        self.run()

    def interrupt_a_run(self):
        """Stop it as it writes some file, and then give the same command again."""
        args, replace, countdown = self.new_download(), Path.replace, self.rng.randrange(14)

        def replace_or_stop(*paths):
            nonlocal countdown
            countdown -= 1
            if countdown == -1:
                raise KeyboardInterrupt
            return replace(*paths)

        with pytest.MonkeyPatch.context() as patch, contextlib.suppress(KeyboardInterrupt):
            patch.setattr(Path, "replace", replace_or_stop)
            self.marking.run(*args)
        self.run(*args)

    def enter_a_mark_by_hand(self):
        learner = self.rng.choice(self.learners)
        self.system.set_grade(learner, BY_HAND)
        learner.reasons_before = {reason for _, reason, _ in self.decisions.values()}

    def upload(self):
        rows = self.run(*self.export())
        before = {learner.number: learner.grade for learner in self.learners}
        self.system.upload(self.marking.out)
        for learner in self.learners:
            row, old = self.row_of(rows, learner), before[learner.number]
            if row["status"] != "marked":
                assert learner.grade == old
                assert row["status"] != "marked elsewhere" or old == BY_HAND
                continue
            total = min(float(row["total"]), 2.5 if isinstance(self.system, Moodle) else math.inf)
            assert learner.grade == pytest.approx(total * MAXIMUM / 2.5)
            if old == BY_HAND:
                own = {
                    d[1] for (number, _), d in self.decisions.items() if number == learner.number
                }
                assert own - learner.reasons_before
        return rows


@pytest.mark.parametrize("system", [Blackboard, Canvas, Moodle, Brightspace])
@pytest.mark.parametrize("seed", sampled(range(16)))
def test_a_term_ends_as_one_run_on_the_same_inputs_does(marking, system, seed):
    rng = random.Random(f"{system.__name__} {seed}")
    term = Term(marking, system, rng)
    term.run(*term.export(), *term.new_download(), *POLICY)
    marking.give_assignment = False
    events = [term.download, term.decide] * 3 + [term.repeat_a_download, term.new_roster]
    events += term.change_the_assignment, term.move_the_folder, term.interrupt_a_run
    events += term.choose_an_attempt, term.name_a_partner, term.decide_for_everyone, term.decide
    events += term.enter_a_mark_by_hand, term.upload
    for event in rng.sample(events, len(events)):
        event()

    term.downloads.append((END, term.learners))
    term.run(*term.download_of(term.downloads[-1:]), *term.export())
    # Renew first the rows that choose the work, and a partner's after the sender's.
    in_order = sorted(term.decisions, key=lambda key: (key[1] not in CHOOSING, key[1] == "partner"))
    for number, item in in_order:
        if number != "*":
            term.decide(term.system.numbered(number), item)
    rows = term.upload()
    assert "work changed" not in {row["status"] for row in rows.values()}
    for learner in term.learners:
        row = term.row_of(rows, learner)
        if row["status"] == "marked":
            feedback = marking.text(f"feedback/{row['student']}.txt")
            assert re.search(r"(?:Your mark:|Total) +([\d.]+) / 2.5", feedback)[1] == row["total"]
            assert learner.feedback == feedback or not learner.attempts

    # One run, on everything. Moodle's worksheet has one time, so there it is one for each moment.
    marking.out, marking.give_assignment = marking.home / "at once", True
    marking.out.mkdir()
    term.write_decisions()
    downloads = sorted(term.downloads, key=lambda download: download[0])
    if system is Moodle:
        for name in SHEETS:
            (marking.out / name).unlink()
        for download in downloads:
            marking.run(*term.download_of([download]))
        term.write_decisions()
    at_once = marking.run(
        *term.download_of(downloads[-1:] if system is Moodle else downloads),
        *term.export(),
        *POLICY,
    )
    columns = "total", "split", "Ridge.fit", "submitted", "days_late", "late_penalty"
    assert {s: [row[c] for c in columns] for s, row in at_once.items()} == {
        s: [row[c] for c in columns] for s, row in rows.items()
    }


def test_moodle_skips_the_marks_if_the_feedback_goes_first(marking):
    """This is why the run's last lines give the order."""
    learner = Learner(501, "rp", "Robin", "Park", [(START, code())])
    moodle = Moodle([learner])
    download = marking.zip(moodle.files(learner, *learner.attempts[0]))
    marking.run(download, "--roster", marking.file("r.csv", moodle.export(END)))
    uploads = {"upload.csv": moodle.upload_worksheet, "feedback.zip": moodle.upload_feedback}
    advised = re.findall(r"upload\.csv|feedback\.zip", marking.said.partition("Next:")[2])
    for order, grade in [(advised[::-1], None), (advised, MAXIMUM)]:
        learner.grade = learner.graded_at = None
        for name in order:
            uploads[name](marking.out)
        assert learner.grade == grade
