"""Telling a disk with no room from a fault in Remit."""

import errno

from cms.core.errors import Unavailable

_OF_FILES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# SQLite reports a quota or a size limit as a failed write.
_OF_SQLITE = ("SQLITE_FULL", "SQLITE_IOERR_WRITE")
_OF_POSTGRESQL = "53100"


def is_full_disk(error: Exception) -> bool:
    if isinstance(error, OSError):
        return error.errno in _OF_FILES
    # Django wraps its drivers' errors. An import's own spool is not Django's.
    cause = error.__cause__ or error
    return (
        getattr(cause, "sqlite_errorname", None) in _OF_SQLITE
        or getattr(cause, "sqlstate", None) == _OF_POSTGRESQL
    )


def full_disk_problem() -> Unavailable:
    return Unavailable("Remit cannot write to its disk, which may be full. Tell an operator.", retry_after=60)
