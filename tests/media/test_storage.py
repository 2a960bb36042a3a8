import errno
from io import BytesIO

import pytest

from cms.media.storage import original_name, save_once


class CutShort(BytesIO):
    def read(self, size=-1):
        if self.tell():
            raise OSError(errno.ENOSPC, "No space left on device")
        return super().read(size)


def test_a_write_that_fails_leaves_no_partial_file(stored):
    with pytest.raises(OSError, match="No space"):
        save_once(original_name("0" * 64), CutShort(b"some bytes"))
    assert stored() == []
