from pathlib import Path

import pytest


@pytest.fixture
def table_reader():
    for module in ("clevercsv", "pandas"):
        pytest.importorskip(module, reason="needs the coursework extra")


@pytest.fixture
def course_files(table_reader):
    """The two point files of Purdue's ECE 595, which are kept beside the checkout."""
    folder = Path(__file__).resolve().parents[3] / "shared" / "data" / "purdue_hw4"
    if not folder.is_dir():
        pytest.skip("the course's point files are not in ../shared/data/purdue_hw4")
    return folder / "homework4_class0.txt", folder / "homework4_class1.txt"
