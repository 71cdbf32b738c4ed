"""What the coursework commands share: install hint, error exits, progress and output folder."""

import importlib.util
import io
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PROGRESS_SECONDS = 2.0
_step = ""


def require_extra(*modules: str) -> None:
    """Raise ValueError, saying how to install them, if any of these modules is missing."""
    missing = [module for module in modules if importlib.util.find_spec(module) is None]
    if missing:
        raise ValueError(
            f"cannot import {', '.join(missing)}. Install the coursework extra: in a checkout "
            'of the project, on Python 3.11 or later, run pip install ".[coursework]"'
        )


def printable(text: str) -> str:
    """Spell out control characters, so that a user's text cannot drive the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


@contextmanager
def clean_exit() -> Iterator[None]:
    """End with one line and no traceback: status 2 on ValueError or OSError, 130 on Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a user's letters
    try:
        yield
    except (ValueError, OSError) as error:
        print(f"error: {printable(str(error).strip())}", file=sys.stderr)
        raise SystemExit(2) from None
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        raise SystemExit(130) from None


def announce(step: str) -> None:
    """Name the step that begins now, for `progress` to show."""
    global _step
    _step = step


@contextmanager
def progress() -> Iterator[None]:
    """Every few seconds, name on stderr the step that was announced last."""
    start, done = time.monotonic(), threading.Event()

    def tick() -> None:  # on a thread, since one step can be most of the run
        while not done.wait(PROGRESS_SECONDS):
            print(f"[{time.monotonic() - start:3.0f} s] {_step}", file=sys.stderr)

    announce("starting")
    (ticker := threading.Thread(target=tick, daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        ticker.join()


@contextmanager
def output_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder, whose files move into `folder` once the block has succeeded.

    After a failure `folder` is as it was. Files in it under other names are never touched.
    """
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"cannot write into {folder}: it is a file, not a folder")
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        # Inside the folder, so that each move is a rename within one file system.
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
            yield Path(scratch)
            moves = [(path, folder / path.name) for path in Path(scratch).iterdir()]
            for _, target in moves:
                if target.is_dir():
                    raise ValueError(f"cannot write {target}: a folder has that name")
            for path, target in moves:
                path.replace(target)
    except BaseException:
        with suppress(OSError):
            for path in created:
                path.rmdir()
        raise
