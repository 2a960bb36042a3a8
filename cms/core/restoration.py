"""The hold on a restored installation.

A backup knows nothing of what was revoked, rejected or sent after it. So until `remit resume`, no API token or preview
link works, no agent acts, and no job runs that could publish or send.
"""

from typing import Any

from django.conf import settings
from django.db.models import Exists, QuerySet

from cms.core.db.compiled_queries import compiled_query
from cms.core.errors import CredentialRefused, Unavailable
from cms.core.events import register_event
from cms.core.models import Restoration

RESUMED = register_event("installation.resumed", "let a restored installation go on")
HELD_NOTICE = (
    "This installation was restored from a backup. "
    "API tokens, agents, tasks, schedules, webhooks and notifications wait until an operator runs `remit resume`."
)


def is_held() -> bool:
    return bool(_held_rows())


def held_expression() -> Exists:
    """For a query that has to run anyway, so that asking costs no second one."""
    return Exists(_hold())


def held_refusal() -> CredentialRefused:
    return CredentialRefused(HELD_NOTICE, reason="held")


def bucket_name() -> str:
    """Empty if files are kept in a folder."""
    return str(settings.STORAGES["default"].get("OPTIONS", {}).get("bucket_name", ""))


def check_bucket_of_copy() -> None:
    """A copy that is started with the original's settings must not write to the original's bucket."""
    if (bucket := bucket_name()) and Restoration.objects.filter(is_copy=True).exclude(bucket=bucket).exists():
        raise Unavailable(
            f"This installation is a copy, and its files were not restored into `{bucket}`. Check REMIT_S3_BUCKET."
        )


@compiled_query
def _held_rows() -> QuerySet[Any, Any]:
    return _hold().values_list("held")


def _hold() -> QuerySet[Restoration]:
    return Restoration.objects.filter(held=True)
