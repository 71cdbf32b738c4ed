"""Run the examples in the named files, and show only the first that fails."""

import doctest
import importlib
import os
import re
import sys
import traceback


def show(file: str, text: str, example: doctest.Example, outcome: str) -> None:
    earlier = "\n".join(text.split("\n")[: example.lineno])
    sections = re.findall(r"^(\w+)\n-+$", earlier, re.MULTILINE)
    print(f"Next: {sections[-1] if sections else file}\n")
    print(f"{file}, line {example.lineno + 1}:\n    >>> {example.source}{outcome}")


def where(error: BaseException) -> str:
    """The exception, and the last line of your own that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        f for f in frames if os.path.dirname(f.filename) == os.getcwd() and f.filename != __file__
    ]
    lines = [f"{os.path.basename(f.filename)}, line {f.lineno}:\n    {f.line}\n" for f in own[-1:]]
    if isinstance(error, NotImplementedError) and own:
        return f"This is not written yet. Follow its TODO list, which ends in\n{lines[0].rstrip()}"
    return "".join([*lines, *traceback.format_exception_only(type(error), error)]).rstrip()


def main(files: list[str]) -> int:
    for file in files:
        try:
            module = importlib.import_module(file.removesuffix(".py"))
        except Exception as error:
            print(f"Next: make your file run\n\n{where(error)}")
            return 1
        try:
            doctest.testmod(module, raise_on_error=True)
        except doctest.DocTestFailure as failure:
            outcome = (
                f"Expected:\n    {failure.example.want}Got:\n    {failure.got.strip() or 'nothing'}"
            )
            show(file, module.__doc__ or "", failure.example, outcome)
            return 1
        except doctest.UnexpectedException as failure:
            show(file, module.__doc__ or "", failure.example, where(failure.exc_info[1]))
            return 1
    print("All the examples pass.")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
