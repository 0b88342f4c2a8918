import pytest

import hornbeam as hb


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.hb"


@pytest.fixture
def bytes_of(path):
    def save(model):
        hb.save(model, path)
        return path.read_bytes()

    return save


@pytest.fixture
def load_bytes(path):
    def load(file):
        path.unlink(missing_ok=True)  # some file systems flush a file that is overwritten
        path.write_bytes(file)
        return hb.load(path)

    return load
