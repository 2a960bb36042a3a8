"""Whether what a page shows is what was printed."""

import json
import re


def fits(shown, actual):
    """JSON: an object may leave members out, and a list that ends in `…` its further items."""
    if shown == "…":
        return True
    if isinstance(shown, dict):
        return isinstance(actual, dict) and all(
            key in actual and fits(shown[key], actual[key]) for key in shown
        )
    if isinstance(shown, list) and isinstance(actual, list):
        if shown[-1:] == ["…"]:
            shown, actual = shown[:-1], actual[: len(shown) - 1]
        return len(shown) == len(actual) and all(map(fits, shown, actual))
    if isinstance(shown, str):
        return isinstance(actual, str) and reads_as(shown, actual)
    return shown == actual and isinstance(shown, bool) == isinstance(actual, bool)


def reads_as(shown, actual):
    pattern = ".*".join(map(re.escape, shown.strip().split("…")))
    return re.fullmatch(pattern, actual.strip(), re.DOTALL) is not None


def last_document(printed):
    document, rest = None, printed.strip()
    while rest:
        document, end = json.JSONDecoder().raw_decode(rest)
        rest = rest[end:].lstrip()
    return document
