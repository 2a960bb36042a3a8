"""The count and cost that a person agrees to before a task starts."""

import hashlib
import math
from typing import Any

from agents.tasks.estimates import estimate_task
from cms.core.actor import Actor
from cms.core.errors import WrongStatus
from cms.schema.site_schema import SiteSchema


def estimate_to_show(actor: Actor, site: SiteSchema, document: dict[str, Any]) -> dict[str, Any]:
    estimate = estimate_task(actor, site, document)
    if not estimate["count"]:
        raise WrongStatus("There is nothing to do: the agent finds no such entry that it may read.")
    agreed = repr((document, estimate["count"], estimate["most_dollars"]))
    most = estimate["most_dollars"]
    return estimate | {
        "fingerprint": hashlib.sha256(agreed.encode()).hexdigest(),
        # Rounded up, since it is a promise.
        "most_dollars": None if most is None else math.ceil(round(most * 100, 6)) / 100,
    }
