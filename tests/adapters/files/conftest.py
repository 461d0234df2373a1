import pytest

from finestep.adapters.files import read_series


@pytest.fixture
def read(tmp_path):
    """Read a text as a file."""

    def read(text, **options):
        path = tmp_path / "in.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_series(path, **options)

    return read
