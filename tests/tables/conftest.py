import warnings

import pytest

import hornbeam as hb
from hornbeam.tables.formats import sources


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(saved):
    """Reads text as a file, into a dict of columns. The notes are left in `read.notes`."""

    def read(content, name="table.csv", **options):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            frame = hb.read_table(saved(content, name), **options)
        read.notes = " ".join(str(note.message) for note in caught)
        return frame.to_dict(as_series=False)

    return read


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(sources, "HEAD_BYTES", 64)
    monkeypatch.setattr(sources, "BLOCK_BYTES", 500)
