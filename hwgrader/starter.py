"""The package that students receive, derived from the worked solution."""

from __future__ import annotations

import ast
from pathlib import Path

from hwgrader.errors import InputError
from hwgrader.handout import FILES, FUNCTIONS
from hwgrader.output import write_whole

PIXI = """\
[workspace]
name = "hw2"
channels = ["conda-forge"]
platforms = ["linux-64", "linux-aarch64", "osx-64", "osx-arm64", "win-64"]

[dependencies]
python = ">=3.9"
numpy = ">=1.26"
"""
README = """\
# HW2: linear and logistic regression by gradient descent

Write the five functions in `hw2_linear_regression.py` and the six in
`hw2_logistic_regression.py`, from top to bottom. Keep the signatures and the argument checks.

Install [pixi](https://pixi.sh), then try your work in this folder:

    pixi run python -m doctest test_linear_regression.py -v
    pixi run python -m doctest test_logistic_regression.py -v

Without `-v`, only the failures are shown. The doctests are a preview: your mark comes from
hidden tests of everything that the handout states. Leave the doctest files as they are.

## Rules

- Every function leaves its inputs unchanged.
- Each file imports only NumPy and the standard library, and not the other file.
- Put any experiments under `if __name__ == "__main__":`.

Upload the two `hw2_*.py` files, under those names, and nothing else.
"""
BODY = '    raise NotImplementedError("Remove this line and implement above")'


def read_own(name: str) -> str:
    """Read one of the HW2 files that sit beside this package, in a checkout or installed."""
    path = Path(__file__).parents[1] / name
    if not path.is_file():
        raise InputError(f"{name} is not beside this copy of hwgrader: install the whole package")
    return path.read_text(encoding="utf-8")


def _is_given(statement: ast.stmt, checks: tuple[str, ...]) -> bool:
    """Whether this is one of the handout's argument checks, or its conversion of a count."""
    code = ast.unparse(statement)
    return code in ("n = int(n)", "num_epochs = int(num_epochs)") or any(
        code.endswith(f"raise ValueError({message!r})") for message in checks
    )


def blank(solution: str) -> str:
    """Keep the docstrings, signatures and given checks of a solution file, and nothing else."""
    lines = solution.splitlines()

    def text(node: ast.stmt) -> str:
        return "\n".join(lines[node.lineno - 1 : node.end_lineno])

    module = ast.parse(solution)
    pieces = [f"{text(module.body[0])}\n\nimport numpy as np"]
    for node in module.body:
        if isinstance(node, ast.FunctionDef) and node.name in FUNCTIONS:
            for argument in node.args.args:
                argument.annotation = None
            docstring, *statements = node.body
            given = [text(s) for s in statements if _is_given(s, FUNCTIONS[node.name].checks)]
            head = [f"def {node.name}({ast.unparse(node.args)}):", text(docstring), *given]
            pieces.append("\n".join([*head, "", "    # TODO: write your code here.", BODY]))
    return "\n\n\n".join(pieces) + "\n"


def write_starter(folder: Path) -> list[str]:
    """Write the starter and return its file names, or write nothing if one is already there."""
    files = {"README.md": README, "pixi.toml": PIXI}
    for name in FILES:
        doctests = name.replace("hw2_", "test_")
        files |= {name: blank(read_own(name)), doctests: read_own(doctests)}
    for path in (folder / name for name in files):
        if path.exists() or path.is_symlink():
            raise InputError(f"{path} already exists, so nothing was written")
    for name, content in files.items():
        write_whole(folder / name, content)
    return sorted(files)
