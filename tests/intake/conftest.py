import itertools

import pytest


@pytest.fixture
def folder_of(tmp_path):
    """Write files, given by relative path, into a new folder."""
    numbers = itertools.count()

    def write(files):
        folder = tmp_path / f"files{next(numbers)}"
        folder.mkdir()
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        return folder

    return write
