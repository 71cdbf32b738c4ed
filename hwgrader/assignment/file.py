"""One of the files that a student hands in."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from hwgrader.errors import InputError
from hwgrader.source.imports import module_name
from hwgrader.source.notebook.reading import notebook_source


@dataclass(frozen=True)
class File:
    path: str  # from the folder that it is imported from, with forward slashes
    solution: Path  # the instructor's version
    reference: Path  # the source of expected values: the solution, unless another is named
    starter: Path | None = None  # the course's own; or else one is made from the solution
    packages: tuple[str, ...] = ()  # that it may import, beside NumPy and the standard library
    root: str = ""  # that folder, such as "src/", if it is not the top one

    @property
    def module(self) -> str:
        return module_name(self.path)

    @property
    def handed_out_as(self) -> str:
        """Its path in the starter, which may be a notebook though the solution is not."""
        return self.root + str(
            PurePosixPath(self.path).with_suffix((self.starter or self.solution).suffix)
        )

    @property
    def takes_notebook(self) -> bool:
        return ".ipynb" in (self.solution.suffix, PurePosixPath(self.handed_out_as).suffix)


def read_all(paths: dict[str, Path]) -> dict[str, bytes]:
    try:
        return {name: path.read_bytes() for name, path in paths.items()}
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}") from None


def read_code(paths: dict[str, Path]) -> dict[str, bytes]:
    """Like `read_all`, with each notebook as the Python of its code cells."""
    contents = read_all(paths)
    for name, path in paths.items():
        if path.suffix == ".ipynb":
            try:
                contents[name] = notebook_source(contents[name])
            except ValueError as error:
                raise InputError(f"{path} cannot be read: {error}") from None
    return contents
