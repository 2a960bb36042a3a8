"""What a field's name suggests about its values. A hint is used only where the values themselves are ambiguous."""

import re
from datetime import UTC, datetime
from typing import Any

from cms.transfer.reading.dates import parse_date_or_datetime, to_aware_datetime


def _word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|_)(?:{words})(?:_|$)")


# Digits that nobody adds up.
CODE = _word(
    "sku|zip|zipcode|postcode|postal|plz|phone|tel|mobile|fax|barcode|isbn|ean|upc|gtin|mpn|iban|code|ids"
)
# Whole numbers are safe here, but 1894.1030 is not 1894.103.
IDENTIFIER = re.compile(r"(?:^|_)(?:id|number|no|nr|num|ref|reference|accession|version|serial|section)$")
MONEY = _word("price|prices|cost|amount|fee|msrp|total|balance|preis|prix|precio|prezzo|prijs")
MEASURE = _word("weight|length|width|height|depth|rate|rating|percent|lat|latitude|lon|lng|longitude")
DATE = _word("date|day|datum|at|on|released|created|updated|modified|published|expires")
# Here even a bare number is a date: a spreadsheet's count of days.
SURE_DATE = re.compile(r"(?:^|_)(?:date|datum)$|^date_|ed_(?:at|on)$|^(?:released|born|expires)$")
FLAG = re.compile(r"^(?:is|has|can)_")
URL = _word("url|link|website")
EMAIL = _word("email|mail")

_KEYS = ("id", "sku", "key", "handle", "slug", "uuid", "code")
_TITLES = ("title", "name", "headline", "label")


def likely_keys(names: list[str]) -> list[str]:
    found = [name for name in _KEYS if name in names]
    return found + [name for name in names[:1] if name.endswith(("_id", "_sku", "_code"))]


def title_field(fields: list[dict[str, Any]]) -> dict[str, str]:
    texts = {each["name"] for each in fields if each["kind"] == "text" and not each.get("many")}
    return next(({"title_field": name} for name in _TITLES if name in texts), {})


def is_in_the_future(value: Any) -> bool | None:
    """None if it is no date or time."""
    moment = parse_date_or_datetime(str(value)) if value else None
    return to_aware_datetime(moment) > datetime.now(UTC) if moment else None
