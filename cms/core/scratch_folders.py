"""Temporary folders for content. One that a killed process leaves is swept away, or an erasure would miss it.

Its user holds a lock on it, which the system lets go of however the process ends.
"""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import connection

_PREFIX = "remit-scratch-"


@contextmanager
def scratch_folder(*, beside_the_data: bool = False) -> Iterator[Path]:
    """A copy of the whole database goes `beside_the_data`, since the system's temporary folder may be in memory."""
    parent = _data_folder() if beside_the_data else Path(tempfile.gettempdir())
    _sweep(parent)
    while True:
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
        descriptor = None
        with suppress(FileNotFoundError):
            descriptor = _lock(folder, fcntl.LOCK_EX)
        # Another process may have swept it before it was locked.
        if descriptor is not None:
            try:
                if folder.exists():
                    yield folder
                    return
            finally:
                shutil.rmtree(folder, ignore_errors=True)
                os.close(descriptor)


def sweep_scratch_folders() -> None:
    for parent in (Path(tempfile.gettempdir()), _data_folder()):
        _sweep(parent)


def _data_folder() -> Path:
    is_a_file = connection.vendor == "sqlite"
    return Path(connection.settings_dict["NAME"]).parent if is_a_file else Path(settings.REMIT_HOME)


def _sweep(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        # It is in use, or another user's.
        with suppress(OSError):
            descriptor = _lock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder, ignore_errors=True)
            os.close(descriptor)


def _lock(folder: Path, how: int) -> int:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, how)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
