"""Print the answers to HW4 and draw its figures."""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np

from .. import _checks
from .._checks import Array
from .._cli import announce, clean_exit, output_folder, printable, progress, require_extra
from ._programs import SOLVERS
from .bayes import bayes_scores
from .kernel import fit_kernel_logistic, kernel_matrix
from .linear import fit_logistic, linear_scores
from .points import MAX_POINTS, read_classes, sample_classes, stack_classes

POINT_LIMITS = {"newton": MAX_POINTS, "cvxpy": 1000}


def main(argv: list[str] | None = None) -> None:
    """Run the command. A wrong call or a bad file ends it with status 2."""
    args = _arguments(argv)
    with clean_exit(), progress():
        require_extra("matplotlib", "pandas", "clevercsv")
        lam, h = _checks.number(args.lam, "--lam", above=0), _checks.number(args.h, "--h", above=0)
        _checks.number(args.seed, "--seed", least=0)
        classes = read_classes(*args.files) if args.files else sample_classes(seed=args.seed)
        X, y = stack_classes(*classes)
        if len(X) > (most := POINT_LIMITS[args.solver]):
            limit = f"the limit is {most:,} with the {args.solver} solver"
            raise ValueError(f"the files hold {len(X):,} points; {limit}")
        with output_folder(args.out) as folder:
            answers = _solve(X, y, lam, h, args.solver, folder)
            names = sorted(path.name for path in folder.iterdir())

    source = printable(" and ".join(map(str, args.files))) or f"seed {args.seed}"
    print(f"{sum(y == 0)} points of class 0, then {sum(y == 1)} of class 1, from {source}")
    print(f"lam = {lam:g}, h = {h:g}, solver = {args.solver}\n\n{answers}\n")
    print(f"Figures in {printable(str(args.out))}:", ", ".join(names))


def _arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m coursework.hw4_logistic",
        usage="%(prog)s [CLASS0 CLASS1] [--out DIR] [options]",
        description=__doc__,
    )
    add = parser.add_argument
    files = f"two numbers a line, {MAX_POINTS:,} points in all at most (default: 100 seeded points)"
    add("files", nargs="*", type=Path, metavar="CLASS0 CLASS1", help=files)
    add("--out", type=Path, default="out/hw4", metavar="DIR", help="for figures (default: out/hw4)")
    add("--lam", type=float, default=1e-4, help="the penalty's strength (default: 0.0001)")
    add("--h", type=float, default=1.0, help="the kernel's width (default: 1)")
    add("--solver", choices=SOLVERS, default="newton", help="for both fits (default: newton)")
    add("--seed", type=int, default=0, help="for the 100 seeded points (default: 0)")
    args = parser.parse_intermixed_args(argv)
    if len(args.files) not in (0, 2):
        parser.error(f"give two files, CLASS0 and CLASS1, or none; got {len(args.files)}")
    return args


def _solve(X: Array, y: Array, lam: float, h: float, solver: str, folder: Path) -> str:
    """Fit the three classifiers, save the figures in folder, and return the answers as text."""
    from .figures import save_figures  # this needs the coursework extra

    bayes = bayes_scores(X, X, y)  # first, since it may refuse the points
    announce("fitting the linear model")
    theta = fit_logistic(X, y, lam, solver)
    announce(f"fitting the kernel model to {len(X):,} points with {solver}")
    K = kernel_matrix(X, X, h)
    alpha = fit_kernel_logistic(K, y, lam, solver)
    announce("drawing the figures")
    save_figures(X, y, theta, alpha, lam, h, folder)

    stop = min(52, len(K))  # with fewer than 52 points, the last five stand in
    start = stop - 5
    fitted = {"logistic": linear_scores(X, theta), "Bayes": bayes, "kernel": K @ alpha}
    accuracies = (f"{name} {np.mean((z > 0) == y):.1%}" for name, z in fitted.items())
    return "\n".join(
        [
            f"Exercise 2(b)  theta = {_row(theta)}  (intercept last)",
            f"Exercise 3(a)  K[{start}:{stop}, {start}:{stop}] =",
            *(f"    {_row(row, scientific=True)}" for row in K[start:stop, start:stop]),
            f"Exercise 3(c)  alpha[:2] = {_row(alpha[:2])}",
            f"Training accuracy: {', '.join(accuracies)}",
        ]
    )


def _row(values: Array, scientific: bool = False) -> str:
    spec = ".8e" if scientific or abs(values).min() < 1e-3 else ".8f"
    return f"[{', '.join(format(value, spec) for value in values)}]"


if __name__ == "__main__":
    main()
