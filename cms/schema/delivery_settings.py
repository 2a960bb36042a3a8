"""Reading a site's stored `delivery`, which holds each type's settings by its name, and fields by id.

A type that delivers entries has `public`, `fields`, `raw` and `facts`. Any other has `facts`, and may have `was`: the
`fields` and `raw` that it had when it was switched off.
"""

from collections.abc import Mapping
from typing import Any

StoredDelivery = Mapping[str, Mapping[str, Any]]


def withholds_fact(
    delivery: StoredDelivery, text_type: str, text_field: str, fact_type: str, fact_field: str
) -> bool:
    """Whether some visitor gets the text, and not the fact that it cites."""
    text, source = delivery.get(text_type, {}), delivery.get(fact_type, {})
    if text_field not in text.get("fields", ()) or fact_field in source.get("facts", ()):
        return False
    return fact_field not in source.get("fields", ()) or (text["public"] and not source["public"])
