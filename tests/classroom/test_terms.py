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

START, END = datetime(2027, 2, 1), datetime(2027, 2, 9)
DUE, CUTOFF = datetime(2027, 2, 3, 23, 59), datetime(2027, 2, 6, 23, 59)
EXTENDED = datetime(2027, 2, 7, 23, 59)
POLICY = "--due", DUE, "--late-penalty=10", "--cutoff", CUTOFF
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
        self.shown = {}  # the work that the last finished run reported
        self.answer = "right"
        marking.set_answer(self.answer)

    # What the marks should be.

    def counted(self, learner):
        cutoff = EXTENDED if (learner.number, "due") in self.decisions else CUTOFF
        attempts = sorted(self.delivered[learner.number])
        return [a for a in attempts if a[0] <= cutoff or not self.system.has_times]

    def work_of(self, learner):
        """All that was sent, the last of it, and what is graded."""
        attempts = sorted(self.delivered[learner.number])
        last, graded = ([work for _, work in a[-1:]] for a in (attempts, self.counted(learner)))
        return {work for _, work in attempts}, last, graded

    def expected_total(self, learner):
        decided = {item: d[0] for (n, item), d in self.decisions.items() if n == learner.number}
        if "total" in decided:
            return decided["total"]
        if not (counted := self.counted(learner)):
            return decided.get("split")
        split, fit = work = counted[-1][1]
        points = decided.get("split", 0.5 if split == self.answer else 0)
        points += 2 if fit == self.answer else 0
        first_in = min(time for time, sent in counted if sent == work)
        days = math.ceil((first_in - decided.get("due", DUE)) / timedelta(days=1))
        return max(0, points - 0.25 * max(0, days)) if self.system.has_times else points

    def is_outdated(self, learner):
        changed = {
            item: seen != self.work_of(learner)
            for (number, item), (_, _, seen) in self.decisions.items()
            if number == learner.number and item != "due"
        }
        return changed.get("total", any(changed.values()))

    def row_of(self, rows, learner):
        return rows.get(self.system.id_of(learner)) or rows[learner.username]

    # What can happen.

    def run(self, *args):
        rows = self.marking.run(*args)
        self.shown = {learner.number: self.work_of(learner) for learner in self.learners}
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

    def decide(self, learner=None, item=None):
        """Only write the row, so that the next run may bring new work along with it."""
        learner = learner or self.rng.choice(self.learners)
        item = item or self.rng.choice(["total", "split", "due"])
        value = {"total": self.rng.choice([0, 1, 1.5]), "split": 0.25, "due": EXTENDED}[item]
        reason = f"Reason {self.rng.getrandbits(40)}"
        self.decisions[learner.number, item] = value, reason, self.shown[learner.number]
        self.write_decisions()

    def write_decisions(self):
        lines = ["student,item,value,reason"]
        for (number, item), (value, reason, _) in self.decisions.items():
            by_username = isinstance(self.system, (Blackboard, Brightspace))
            student = self.system.numbered(number).username if by_username else number
            lines.append(f"{student},{item},{value},{reason}")
        self.rng.shuffle(lines)
        (self.marking.out / "adjustments.csv").write_text("\n".join(lines))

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
            assert learner.grade == pytest.approx(float(row["total"]) * MAXIMUM / 2.5)
            if old == BY_HAND:
                own = {
                    d[1] for (number, _), d in self.decisions.items() if number == learner.number
                }
                assert own - learner.reasons_before
        return rows


@pytest.mark.parametrize("system", [Blackboard, Canvas, Moodle, Brightspace])
@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 16))]
)
def test_a_term_ends_as_one_run_on_the_same_inputs_does(marking, system, seed):
    rng = random.Random(f"{system.__name__} {seed}")
    term = Term(marking, system, rng)
    term.run(*term.export(), *term.new_download(), *POLICY)
    marking.give_assignment = False
    events = [term.download, term.decide] * 3 + [term.repeat_a_download, term.new_roster]
    events += term.change_the_assignment, term.move_the_folder, term.interrupt_a_run
    events += term.enter_a_mark_by_hand, term.upload
    for event in rng.sample(events, len(events)):
        event()

    term.downloads.append((END, term.learners))
    term.run(*term.download_of(term.downloads[-1:]), *term.export())
    for number, item in list(term.decisions):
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
        (marking.out / "adjustments.csv").unlink()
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
