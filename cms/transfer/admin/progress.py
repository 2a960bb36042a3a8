"""The progress of a person's import. It is kept in file storage, which all processes see even during a transaction."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from cms.core.actor import Actor
from cms.media.storage import list_folder
from cms.transfer.loading.report import Progress, progress_line
from cms.transfer.pending_uploads import FOLDER

SECONDS_BETWEEN_REPORTS = 1.0


@contextmanager
def reporting_progress(actor: Actor, site: str) -> Iterator[Progress]:
    prefix, reported_at = _prefix(actor, site), time.monotonic()

    def forget(lines: list[str]) -> None:
        for line in lines:
            default_storage.delete(f"{FOLDER}/{prefix}{line}")

    def report(stage: str, done: int, total: int | None) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at >= SECONDS_BETWEEN_REPORTS:
            earlier = _lines(prefix)
            default_storage.save(f"{FOLDER}/{prefix}{progress_line(stage, done, total)}", ContentFile(b""))
            forget(earlier)
            reported_at = time.monotonic()

    # An import that was killed leaves its last line behind.
    forget(_lines(prefix))
    try:
        yield report
    finally:
        forget(_lines(prefix))


def read_progress(actor: Actor, site: str) -> str:
    """Empty if there is nothing to tell."""
    return max(_lines(_prefix(actor, site)), default="")


def _lines(prefix: str) -> list[str]:
    """Each line of progress is the name of an empty file, so a reader never meets one that is half written."""
    return [name.removeprefix(prefix) for name in list_folder(FOLDER)[1] if name.startswith(prefix)]


def _prefix(actor: Actor, site: str) -> str:
    return f"progress-{hashlib.sha256(f'{actor.author.id}/{site}'.encode()).hexdigest()}-"
