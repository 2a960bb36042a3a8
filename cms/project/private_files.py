"""Keeping Remit's own files from the machine's other accounts, whatever the mode of the folder that they are in."""

import os
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import connection

_OTHERS = 0o077


def keep_files_private() -> None:
    """Those that this process makes from now on, and those that are there already."""
    os.umask(_OTHERS)
    _make_private(settings.REMIT_HOME / "secret")
    if connection.vendor == "sqlite":
        for suffix in ("", "-wal", "-shm"):
            _make_private(Path(f"{connection.settings_dict['NAME']}{suffix}"))
    media = Path(settings.MEDIA_ROOT)
    if media.is_dir() and media.stat().st_mode & _OTHERS:
        # The folder comes last, so that a walk which was cut short is done again.
        for path in (*media.rglob("*"), media):
            _make_private(path)


def _make_private(path: Path) -> None:
    # Only its owner can change a file's mode.
    with suppress(OSError):
        if (mode := path.stat().st_mode) & _OTHERS:
            path.chmod(mode & ~_OTHERS)
