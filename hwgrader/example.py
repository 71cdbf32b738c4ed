"""A made-up class, as Blackboard would deliver it, for trying the grader without students."""

from __future__ import annotations

import io
import random
import zipfile

from hwgrader.handout import FILES, LINEAR, LOGISTIC
from hwgrader.starter import blank, read_own

# Each slip replaces a piece of the worked solution.
SLIPS = [
    (LINEAR, "default_rng(seed)", "default_rng()"),
    (LINEAR, "(w2 + w3 * x1_N)", "w2"),
    (LINEAR, "r_N.dot(r_N)) / len(r_N)", "r_N.dot(r_N))"),
    (LINEAR, "return 2 / len", "return -2 / len"),
    (LINEAR, "return 2 / len", "return 1 / len"),
    (LINEAR, "r_N.dot(x1_N * x2_N)", "0"),
    (LINEAR, "import math", "import math\nimport pandas"),
    (LOGISTIC, "s_N >= threshold", "s_N >= 5.0"),
    (LOGISTIC, "np.exp(-z_N)", "np.exp(z_N)"),
    (LOGISTIC, "eps = 1e-15", "eps = 0"),
    (LOGISTIC, "w_D - lr * grad_D", "w_D + lr * grad_D"),
]


def example_class(size: int) -> bytes:
    """Return a zip of `size` students: most with a slip or two, a few with an odd upload."""
    rng = random.Random(0)
    solutions = {name: read_own(name) for name in FILES}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(1, size + 1):
            files = dict(solutions)
            for name, right, wrong in rng.sample(SLIPS, rng.choice([0, 0, 1, 1, 2, 3])):
                files[name] = files[name].replace(right, wrong)
            if number % 20 == 5:
                files["hw2_linear_regression (1).py"] = files.pop(LINEAR)
            elif number % 20 == 10:
                files[LOGISTIC] = blank(solutions[LOGISTIC])
            elif number % 20 == 15:
                files = {}
            user = f"student{number:03}"
            stem = f"HW2_{user}_attempt_2027-02-03-21-15-00"
            archive.writestr(f"{stem}.txt", f"Name: Student {number} ({user})\nAssignment: HW2\n")
            for name, source in files.items():
                archive.writestr(f"{stem}_{name}", f"# {user}\n{source}")
    return buffer.getvalue()
