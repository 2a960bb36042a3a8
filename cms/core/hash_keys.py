"""The keys of the hashes that are stored: digests, idempotency fingerprints and verdict keys.

They are kept in the database, apart from `SECRET_KEY`, so that changing that secret voids nothing that is stored.
"""

import hashlib
import logging
import os
from datetime import datetime
from functools import cache

from django.conf import settings

from cms.core.models import HashKey

logger = logging.getLogger(__name__)


def digest_key(change_set_created_at: datetime) -> bytes:
    """Agents see digests, so a new change set never uses the inherited secret, which may have leaked."""
    row = load_hash_key()
    return record_key() if change_set_created_at < row.created_at else row.key.encode()


def record_key() -> bytes:
    """For hashes that never leave the database."""
    row = load_hash_key()
    return (row.inherited_secret or row.key).encode()


@cache
def load_hash_key() -> HashKey:
    row, _ = HashKey.objects.get_or_create(pk=1)
    if row.inherited_checksum and not row.inherited_secret:
        _find_inherited_secret(row)
    return row


def _find_inherited_secret(row: HashKey) -> None:
    for secret in (str(settings.SECRET_KEY), settings.REMIT_OLD_SECRET_KEY):
        if hashlib.sha256(secret.encode()).hexdigest() == row.inherited_checksum:
            row.inherited_secret = secret
            # A REMIT_SECRET_KEY stays out of the database, and so out of backups, until it is replaced.
            if secret != os.environ.get("REMIT_SECRET_KEY"):
                row.save(update_fields=["inherited_secret"])
            return
    logger.error(
        "REMIT_SECRET_KEY has changed, and approvals and schedules made with Remit 0.1 need the earlier one. "
        "Start once with it in REMIT_OLD_SECRET_KEY."
    )
