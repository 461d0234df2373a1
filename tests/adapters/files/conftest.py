import pytest

from finestep.adapters.files import read_series


@pytest.fixture
def read(tmp_path):
    """Read a text as a file. Columns need no unit, unless `default_kind` is None."""

    def read(text, **options):
        path = tmp_path / "in.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_series(path, **{"default_kind": "mean"} | options)

    return read
