import errno
import os

import pytest

import hornbeam as hb
from hornbeam.core.files import check_output, write_atomically


def test_missing_folders_are_made(tmp_path):
    with write_atomically(path := tmp_path / "a" / "b" / "out") as file:
        file.write(b"new")
    assert path.read_bytes() == b"new"


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), hb.InputError)],
)
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, failure, raised):
    (path := tmp_path / "out").write_bytes(b"old")
    with pytest.raises(raised), write_atomically(path) as file:
        file.write(b"new")
        file.flush()
        assert path.read_bytes() == b"old"
        raise failure
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_not_overwritten_under_another_name(tmp_path, link):
    (source := tmp_path / "in").touch()
    link(source, tmp_path / "out")
    with pytest.raises(hb.InputError, match="also an input"):
        check_output(tmp_path / "out", [None, source])


def test_a_private_file_stays_private_and_a_link_a_link(tmp_path):
    (path := tmp_path / "out").touch(0o600)
    (link := tmp_path / "link").symlink_to(path)
    with write_atomically(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), path.read_bytes(), path.stat().st_mode & 0o777) == (
        True,
        b"new",
        0o600,
    )


def test_an_impossible_place_is_refused_early(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(hb.InputError, match="is a folder"):
        check_output(tmp_path)
    with pytest.raises(hb.InputError, match="not a folder"):
        check_output(tmp_path / "file" / "out")


def test_an_output_inside_an_input_folder_is_refused(tmp_path):
    with pytest.raises(hb.InputError, match="is also an input"):
        check_output(tmp_path / "new" / "model.hb", [tmp_path])
