"""How long to wait after a failed attempt, as Standard Webhooks advises."""

import random
from datetime import datetime, timedelta
from typing import Any

from django.utils.http import parse_http_date_safe

RETRY_AFTER = [timedelta(seconds=5), *(timedelta(minutes=each) for each in (1, 5, 30, 120, 300, 600, 1440))]
# Short, so that a receiver that has recovered is soon noticed.
_THROTTLE_WAITS = RETRY_AFTER[:3]
_OVERLOADED = (429, 502, 504)
# A failure that took this long counts as hanging. It is under the time allowed for connecting.
_HANGING_MS = 4000
_JITTER = 0.2


def with_jitter(wait: timedelta) -> timedelta:
    """Never shorter, so that a receiver's `Retry-After` is kept."""
    return wait * random.uniform(1, 1 + _JITTER)


def asked_wait(retry_after: str, now: datetime) -> timedelta:
    """`Retry-After` is a number of seconds or a date. Anything else asks for no wait."""
    if retry_after.isascii() and retry_after.isdigit():
        seconds = float(retry_after)
    else:
        seconds = (parse_http_date_safe(retry_after) or 0) - now.timestamp()
    return timedelta(seconds=min(max(seconds, 0), RETRY_AFTER[-1].total_seconds()))


def throttle_wait(outcome: dict[str, Any], asked: timedelta, throttles: int) -> timedelta | None:
    """How long the receiver is sent nothing at all. None unless it is overloaded, hangs, or asks for a wait."""
    if outcome["error"] and (asked or outcome["status"] in _OVERLOADED or outcome["ms"] >= _HANGING_MS):
        return max(asked, _THROTTLE_WAITS[min(throttles, len(_THROTTLE_WAITS) - 1)])
    return None
