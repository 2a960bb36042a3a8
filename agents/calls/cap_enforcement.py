"""Counts what a credential uses, and refuses what would pass one of its caps."""

import math
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from agents.calls.sliding_window import SlidingWindow
from agents.credentials.caps import DEFAULT_CAPS
from agents.credentials.models import Credential, deferred_stops
from agents.credentials.stops import lock_credential
from cms.changesets.models import UNFINISHED, ChangeSet
from cms.core.actor import Cap
from cms.core.db.compiled_queries import compiled_query
from cms.core.errors import CapExceeded, CredentialRefused
from cms.core.locks.private_copies import check_again_under_the_lock
from cms.core.times import parse_period
from cms.wording import quoted

# Model spend is counted in millionths of a dollar.
UNITS_PER_DOLLAR = 1_000_000
# Model spend is counted even with no cap, and then shown for this period.
_UNCAPPED_SPEND: dict[str, Any] = {"limit": None, "period": "30d"}
_ADVICE = {
    Cap.OPEN_CHANGE_SETS: "Add to one that is open, withdraw one, or wait until a person has reviewed one.",
    Cap.OPERATIONS_PER_CHANGE_SET: "Put the rest in another change set.",
}


@dataclass(frozen=True)
class SpendReservation:
    """Model spend set aside for one request. One that is never settled stays spent."""

    window: SlidingWindow
    tick: int
    amount: int


def get_cap(credential: Credential, cap: Cap) -> dict[str, Any] | None:
    return credential.caps.get(cap) or DEFAULT_CAPS.get(cap)


def get_window(credential: Credential, cap: Cap) -> SlidingWindow | None:
    setting = get_cap(credential, cap) or (_UNCAPPED_SPEND if cap == Cap.LLM_SPEND else {})
    if "period" not in setting:
        return None
    limit = setting["limit"]
    if cap == Cap.LLM_SPEND and limit is not None:
        limit = int(Decimal(str(limit)) * UNITS_PER_DOLLAR)
    return SlidingWindow(credential.id, cap.value, limit, parse_period(setting["period"]))


def count_call(credential: Credential) -> SpendReservation | None:
    window = get_window(credential, Cap.CALLS)
    return SpendReservation(window, _draw(credential, window, 1, hold=False), 1) if window else None


def spend(credential: Credential, cap: Cap, amount: int) -> None:
    """Counts in the caller's transaction, so a write that fails, or is a dry run, spends nothing."""
    if cap == Cap.CHANGE_SETS and get_cap(credential, Cap.OPEN_CHANGE_SETS):
        # The caller counts its open change sets next, and no other may open one meanwhile.
        lock_credential(credential.id)
    if not (window := get_window(credential, cap)):
        _check_total(credential, cap, amount)
    elif amount > 0 and cap == Cap.BYTES:
        # The draw has locked the credential by then, so a pause that the check misses waits for the write.
        _draw(credential, window, amount, hold=True, then=lambda: _check_still_active(credential))
    elif amount > 0:
        _draw(credential, window, amount, hold=True)


def check_room(credential: Credential, cap: Cap, amount: int) -> None:
    """Refuses as `spend` would now, but counts nothing and takes no lock."""
    if not (window := get_window(credential, cap)):
        _check_total(credential, cap, amount)
    elif amount > 0 and window.limit is not None and window.used_and_wait()[0] + amount > window.limit:
        raise _exceeded(credential, window, amount)


def _check_total(credential: Credential, cap: Cap, amount: int) -> None:
    if (setting := get_cap(credential, cap)) and amount > setting["limit"]:
        detail = (
            f"This credential's cap {quoted(cap)} is {setting['limit']:,}, and this would make {amount:,}."
        )
        raise CapExceeded(
            f"{detail} {_ADVICE[cap]}", cap=cap.value, limit=setting["limit"], period=None, retry_after=None
        )


def check_active(credential: Credential) -> None:
    """It holds the credential until the transaction ends, so a pause that it misses waits for the write."""
    lock_credential(credential.id)
    _check_still_active(credential)


def reserve(credential: Credential, amount: int) -> SpendReservation:
    """Sets aside the most that a model request could cost. Call it outside any transaction."""
    window = get_window(credential, Cap.LLM_SPEND)
    assert window is not None
    with transaction.atomic():
        # First, and by itself, so that the draw sees whatever was settled while it waited.
        lock_credential(credential.id)
        return SpendReservation(window, _draw(credential, window, _check_amount(amount), hold=False), amount)


def settle(reservation: SpendReservation, amount: int) -> None:
    """Replaces what was reserved by what was spent, even if that is more."""
    reservation.window.amend(reservation.tick, _check_amount(amount))


def caps_usage(credential: Credential) -> dict[str, dict[str, Any]]:
    """Each cap that binds, with what is `used` and `remaining` where that can be said."""
    standing = {}
    for cap in Cap:
        if not (setting := get_cap(credential, cap)):
            continue
        standing[cap.value] = shown = dict(setting)
        if window := get_window(credential, cap):
            used, limit = window.used_and_wait()[0], window.limit or 0
        elif cap == Cap.OPEN_CHANGE_SETS:
            unfinished = ChangeSet.objects.filter(author_id=credential.id, status__in=UNFINISHED)
            used, limit = unfinished.count(), setting["limit"]
        else:
            continue
        shown |= {"used": _to_api_unit(cap, used), "remaining": _to_api_unit(cap, max(0, limit - used))}
    return standing


def model_spend(credential: Credential) -> dict[str, Any]:
    window = get_window(credential, Cap.LLM_SPEND)
    assert window is not None
    period = (get_cap(credential, Cap.LLM_SPEND) or _UNCAPPED_SPEND)["period"]
    return {"dollars": window.used_and_wait()[0] / UNITS_PER_DOLLAR, "period": period}


def _check_still_active(credential: Credential) -> None:
    """Every write spends bytes under its locks, so one that waited for them through a pause ends here."""
    check_again_under_the_lock(lambda: _check_still_active(credential))
    if deferred_stops(credential.id) or _stopped(credential.id):
        status = Credential.objects.get(id=credential.id).status
        raise CredentialRefused(f"This credential became {status}, so nothing was written.", reason=status)


@compiled_query
def _stopped(credential_id: str) -> QuerySet[Any, Any]:
    is_stopped = Q(paused_at__isnull=False) | Q(revoked_at__isnull=False) | Q(halted=True)
    return Credential.objects.filter(is_stopped, id=credential_id).values_list("id")


def _draw(credential: Credential, window: SlidingWindow, amount: int, **how: Any) -> int:
    if (tick := window.draw(amount, **how)) is not None:
        return tick
    raise _exceeded(credential, window, amount)


def _exceeded(credential: Credential, window: SlidingWindow, amount: int) -> CapExceeded:
    cap = Cap(window.meter)
    setting = get_cap(credential, cap) or {}
    limit, period, retry_after = window.limit or 0, setting["period"], None
    detail = f"This credential's cap {quoted(cap)} is {_format_amount(cap, limit)} in {period}"
    if amount > limit:
        detail += f", and this alone needs {_format_amount(cap, amount)}. Waiting will not help: "
        detail += "ask for less at once, or ask an operator." if limit else "ask an operator."
    else:
        used, wait = window.used_and_wait(amount)
        retry_after = max(1, math.ceil(wait / timedelta(seconds=1)))
        detail += f". It has used {_format_amount(cap, used)}"
        detail += "" if cap == Cap.CALLS else f", and this needs {_format_amount(cap, amount)}"
        detail += f". Try again in {retry_after:,} s."
    return CapExceeded(detail, cap=cap.value, limit=setting["limit"], period=period, retry_after=retry_after)


def _check_amount(amount: int) -> int:
    if not isinstance(amount, int) or amount < 0:
        raise ValueError(f"Model spend is a whole number of millionths of a dollar, not {amount!r}.")
    return amount


def _to_api_unit(cap: Cap, amount: int) -> float:
    return amount / UNITS_PER_DOLLAR if cap == Cap.LLM_SPEND else amount


def _format_amount(cap: Cap, amount: int) -> str:
    return f"${Decimal(amount) / UNITS_PER_DOLLAR:,f}" if cap == Cap.LLM_SPEND else f"{amount:,}"
