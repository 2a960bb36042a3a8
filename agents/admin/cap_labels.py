"""How the admin names caps, their amounts and their periods."""

from cms.core.actor import Cap
from cms.wording import counted

MEGABYTE = 1024**2
CAP_LABELS = {
    Cap.CALLS: "Calls",
    Cap.ENTRIES: "Entries written or proposed",
    Cap.CHANGE_SETS: "Change sets",
    Cap.BYTES: "Megabytes stored",
    Cap.LLM_SPEND: "Model spend in dollars",
    Cap.OPEN_CHANGE_SETS: "Change sets open at once",
    Cap.OPERATIONS_PER_CHANGE_SET: "Operations in a change set",
}
_UNITS = {"s": "second", "m": "minute", "h": "hour", "d": "day"}


def to_display_unit(cap: str, amount: float) -> float:
    shown = amount / MEGABYTE if cap == Cap.BYTES else amount
    return int(shown) if shown == int(shown) else shown


def period_in_words(period: str) -> str:
    """`1h` is “hour” and `15m` is “15 minutes”, to follow “per”."""
    return counted(int(period[:-1]), _UNITS[period[-1]]).removeprefix("1 ")
