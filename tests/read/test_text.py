import pytest

from opkit.model.errors import ReadError
from opkit.read.text import read_bytes


def test_a_file_may_be_as_large_as_the_limit(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(bytes(2048))
    assert len(read_bytes(path, 2048)) == 2048
    with pytest.raises(ReadError, match="larger than the limit of 1 KiB"):
        read_bytes(path, 2047)
