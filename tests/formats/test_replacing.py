import os
import stat

import pytest

from streamer.errors import BadInput
from streamer.formats.files.replacing import write_file


def test_a_private_file_stays_private_and_a_link_to_it_stays_a_link(tmp_path):
    (file := tmp_path / "labels.csv").touch(mode=0o600)
    (link := tmp_path / "latest.csv").symlink_to(file)
    write_file(link, b"new")
    assert link.is_symlink()
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (b"new", 0o600)
    assert sorted(tmp_path.iterdir()) == [file, link]


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_file(pipe, b"new")
        assert reader.read() == b"new"


@pytest.mark.parametrize("name", ["missing/model.json", "."])
def test_a_path_that_cannot_be_written_is_named(tmp_path, name):
    with pytest.raises(BadInput, match=f"Cannot write {tmp_path}"):
        write_file(tmp_path / name, b"new")
