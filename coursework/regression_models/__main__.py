"""Run a regression or a classification study, on built-in data or on your own table."""

from __future__ import annotations

import argparse
import gc
from pathlib import Path
from typing import Any

from .._cli import announce, clean_exit, output_folder, printable, progress, require_extra
from .settings import PENALTIES, Settings


def main(argv: list[str] | None = None) -> None:
    given = vars(_parser().parse_intermixed_args(argv))
    classify, table = given.pop("study") == "classification", given.pop("table")
    out = given.pop("out")
    with clean_exit(), progress():
        settings = Settings(**{key: given.pop(key) for key in vars(Settings()) if key in given})
        if table is None and given:  # all that is left is about reading a table
            raise ValueError(f"--{next(iter(given))} needs a TABLE")
        if table is not None and "target" not in given:
            raise ValueError("a TABLE needs --target, the name or number of the column to predict")
        if "positive" in given and not classify:
            raise ValueError("--positive belongs to the classification study")
        if "decimal" in given:
            given["decimal"] = {"point": ".", "comma": ","}[given["decimal"]]
        require_extra("sklearn", "matplotlib", "pandas", "clevercsv", "glum")
        gc.disable()  # the libraries are here to stay, so no collection need search them
        from . import datasets, report
        from .study import run_study

        gc.freeze()
        gc.enable()
        with output_folder(out) as scratch:
            if table is None:
                data = datasets.breast_cancer() if classify else datasets.diabetes()
            else:
                announce("reading the table")
                data = datasets.from_table(table, datasets.TableOptions(**given), classify=classify)
            study = run_study(data, settings)
            report.write(study, scratch)
            replaced = [old for new in scratch.iterdir() if (old := out / new.name).exists()]
            if table is not None and any(map(table.samefile, replaced)):
                raise ValueError(f"the results would replace {table}: choose another --out")

    print(*report.opening(study), report.overview(study), sep="\n\n", end="\n\n")
    for note in (*data.notes, *study.split.notes):
        print(printable(note))
    print(printable(f"Report: {out / 'report.html'}"))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m coursework.regression_models",
        description=__doc__,
        argument_default=argparse.SUPPRESS,
    )
    add: Any = parser.add_argument
    add("study", choices=["regression", "classification"])
    add("table", nargs="?", type=Path, default=None, metavar="TABLE", help="a CSV or similar file")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the results")

    add = parser.add_argument_group("reading a table").add_argument
    several = {"nargs": "+", "action": "extend"}
    add("--target", metavar="COLUMN", help="what to predict: a name or a number (1 first, -1 last)")
    add("--positive", **several, metavar="LABEL", help="the positive class, or classes")
    add("--features", **several, metavar="COLUMN", help="use only these columns")
    add("--drop", **several, metavar="COLUMN", help="leave these columns out")
    add("--categorical", **several, metavar="COLUMN", help="read these as categories, as spelled")
    add("--missing", **several, metavar="TEXT", help="more ways in which a value is missing")
    add("--decimal", choices=["point", "comma"], help="the decimal mark (default: worked out)")
    add("--header", action=argparse.BooleanOptionalAction, help="(default: worked out)")
    add("--encoding", help="the file's encoding (default: UTF-8)")

    add = parser.add_argument_group("models").add_argument
    add("--scale", action=argparse.BooleanOptionalAction, help="standardise (default: yes)")
    add("--degree", type=int, help="add polynomial terms up to this degree (default: 1, none)")
    add("--penalty", **several, dest="penalties", choices=PENALTIES, help="(default: all four)")
    add("--epochs", type=int, help=f"of gradient descent (default: {Settings.epochs})")
    add("--max-iter", type=int, help="of the libraries' solvers (default: by solver)")
    add("--test-size", type=float, help=f"the share of test rows (default: {Settings.test_size})")
    add("--seed", type=int, help=f"for the split and the folds (default: {Settings.seed})")
    return parser


if __name__ == "__main__":
    main()
