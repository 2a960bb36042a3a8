"""Calls by day and outcome as stacked bars. Lengths are percentages, so the chart fits any width."""

import math
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from agents.calls.models import CallOutcome

_BAR_SHARE = 0.7
_DAYS_BETWEEN_LABELS = 7


def calls_chart(days: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    top, step = _round_up(max(day["calls"] for day in days)), 100 / len(days)
    return {
        "scale": [top, top // 2, 0],
        "width": round(step * _BAR_SHARE, 2),
        "bars": [
            _bar(day, top) | {"x": round((index + (1 - _BAR_SHARE) / 2) * step, 2)}
            for index, day in enumerate(days)
            if day["calls"]
        ],
        "labels": [
            {"day": days[index]["day"], "x": round((index + 0.5) * step, 2)}
            for index in range(len(days) - 1, 0, -_DAYS_BETWEEN_LABELS)
        ],
    }


def _round_up(most: int) -> int:
    """To a round number whose half is whole."""
    unit = 10 ** int(math.log10(max(most, 1)))
    return next(unit * times for times in (2, 4, 6, 8, 10) if unit * times >= most)


def _bar(day: Mapping[str, Any], top: int) -> dict[str, Any]:
    parts: list[dict[str, Any]] = []
    y = 100.0
    for outcome in filter(day.get, CallOutcome.values):
        # One denial among thousands of calls must still be seen.
        height = max(day[outcome] / top * 100, 1.5)
        y -= height
        parts.append({"outcome": outcome, "y": round(y, 2), "height": round(height, 2)})
    counts = ", ".join(f"{day[part['outcome']]:,} {part['outcome']}" for part in parts)
    span = {"since": f"{day['day']}T00:00Z", "until": f"{day['day'] + timedelta(days=1)}T00:00Z"}
    return {"parts": parts, "words": f"{day['day'].day} {day['day']:%b}: {counts}", "query": urlencode(span)}
