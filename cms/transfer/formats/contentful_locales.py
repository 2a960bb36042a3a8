"""Contentful's fallbacks between locales. Remit's delivery falls back to the default locale alone."""

from typing import Any

from cms.transfer.reading.source import ByLocale, Notes
from cms.wording import quoted


class LocaleFallbacks:
    def __init__(self, locales: list[dict[str, Any]], notes: Notes) -> None:
        self._notes = notes
        default = next((each["code"] for each in locales if each.get("default")), None)
        fallbacks = {each["code"]: each.get("fallbackCode") for each in locales}
        # For each locale, those that it asks before the default one.
        self._chains: dict[str, list[str]] = {}
        for code in fallbacks:
            chain: list[str] = []
            step = fallbacks[code]
            while step and step not in (default, code, *chain):
                chain.append(step)
                step = fallbacks.get(step)
            if chain and code != default:
                self._chains[code] = chain
            if step != default and code != default:
                message = f"Where {quoted(code)} has no value, delivery gives the default locale's. Contentful gave none."
                notes.add("no_fallback", message)

    def filled(self, values: dict[str, Any], where: str) -> ByLocale:
        """With a copy in each locale that would otherwise show another value than it did."""
        filled = ByLocale(values)
        for code, chain in self._chains.items():
            giver = next((each for each in (code, *chain) if values.get(each) is not None), code)
            if giver != code:
                filled[code] = values[giver]
                message = f"{quoted(code)} was given a copy of the value in {quoted(giver)}, its fallback."
                self._notes.add("fallback", message, where)
        return filled
