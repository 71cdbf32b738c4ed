from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def public_data():
    """The folder of outside data sets beside the checkout."""
    folder = Path(__file__).resolve().parents[3] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder
