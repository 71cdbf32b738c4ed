from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def public_data():
    """The folder of outside data sets beside the checkout."""
    folder = Path(__file__).resolve().parents[3] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture
def load(tmp_path):
    """Save text or bytes as a file, and read it as a user's table."""
    from coursework.regression_models.datasets import TableOptions, from_table  # needs the extra

    def load(text, target="price", classify=False, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return from_table(path, TableOptions(target, **options), classify=classify)

    return load
