import pytest

from jaxbayes.data import read_table


@pytest.fixture
def read(tmp_path):
    """Write some text to a file, exactly as given, and read it as a table."""

    def write_and_read(text, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(text.encode())
        return read_table(path, **options)

    return write_and_read
