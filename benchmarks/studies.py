"""Time both study commands from start to finish, on small tables and on generated large ones.

Run as `python -m benchmarks.studies [ROWS...]`. The public tables are timed too if
../shared/data is beside the checkout.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import best_times

ROOT = Path(__file__).resolve().parents[1]
PUBLIC = [
    ("regression", "concrete/Concrete_Data.csv", "--target", "-1"),
    ("regression", "wine_quality/winequality-red.csv", "--target", "quality"),
    ("regression", "penguins/penguins.csv", "--target", "body_mass_g"),
    (
        "classification",
        "wine_quality/winequality-red.csv",
        "--target",
        "-1",
        "--positive",
        "7",
        "8",
    ),
    ("classification", "penguins/penguins.csv", "--target", "sex"),
    ("classification", "banknote/data_banknote_authentication.txt", "--target", "5"),
    ("regression", "everyday/AmesHousing.csv", "--target", "SalePrice"),
    ("classification", "everyday/mushrooms.csv", "--target", "type"),
    ("classification", "everyday/telco.csv", "--target", "Churn"),
]


def write_table(path: Path, rows: int) -> None:
    """Write ten correlated features in unlike units, a category, and a target of each kind."""
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(rows, 10)) + rng.normal(size=(rows, 1))
    site = rng.integers(3, size=rows)
    y = Z @ rng.normal(size=10) + site + 2 * rng.normal(size=rows)
    table = np.column_stack([(Z + 3) * np.logspace(-1, 3, 10), site, y, y > 1])
    header = ",".join([*(f"x{i}" for i in range(10)), "site", "amount", "label"])
    np.savetxt(path, table, "%.6g," * 10 + "site%d,%.6g,%d", header=header, comments="")


def report(label: str, out: Path, study: str, *args: str | Path, rounds: int = 2) -> None:
    command = [sys.executable, "-m", "coursework.regression_models", study, *args, "--out", out]
    (seconds,) = best_times(
        lambda: subprocess.run(command, cwd=ROOT, check=True, capture_output=True), rounds=rounds
    )
    print(f"{study:16}{label:20}{seconds:6.1f} s", flush=True)


def main() -> None:
    public = ROOT.parent / "shared" / "data"
    with tempfile.TemporaryDirectory() as scratch:
        out, table = Path(scratch, "out"), Path(scratch, "table.csv")
        for study in ("regression", "classification"):
            report("built in", out, study)
        for study, name, *args in PUBLIC if public.is_dir() else []:
            report(Path(name).stem[:18], out, study, public / name, *args)
        for rows in map(int, sys.argv[1:] or ["100000"]):
            write_table(table, rows)
            for study, target, other in [
                ("regression", "amount", "label"),
                ("classification", "label", "amount"),
            ]:
                args = ["--target", target, "--drop", other]
                report(f"{rows:,} rows", out, study, table, *args, rounds=1)


if __name__ == "__main__":
    main()
