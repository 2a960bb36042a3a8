"""What a row or object says about being public."""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from cms.transfer.reading.dates import to_aware_datetime
from cms.transfer.reading.name_hints import is_in_the_future
from cms.transfer.reading.source import EDITED, Record


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split(", "))


_YES = _words("true, yes, y, on, 1, x, wahr, ja, oui, vrai, sí, si")
_NO = _words("false, no, n, off, 0, -1, '-1, falsch, nein, non, faux")
_LIVE = _YES | _words("active, published, publish, live, public, visible, online, enabled")
_LIVE |= _words("aktiv, veröffentlicht, öffentlich, sichtbar, actif, publié, activo, publicado")
_HELD = _words("draft, auto draft, private, scheduled, future, unpublished, trash, trashed, archived, hidden")
_HELD |= _words("pending, pending review, in review, protected, password protected, rejected, spam")
_HELD |= _words("inactive, deleted, removed, disabled, deactivated, offline, invisible, unlisted, internal")
_HELD |= _words("entwurf, inaktiv, privat, gelöscht, brouillon, inactif, privé, borrador, inactivo, privado")
_NEGATION = re.compile(r"(?:not yet|not|non|nicht|no) (.+)")

_STATUSES = ("status", "post_status", "product_status", "publish_status", "publication_status", "visibility")
_HIDING = ("draft", "private", "hidden", "deleted", "archived", "disabled", "inactive", "unpublished")
_HIDING_COLUMNS = (*_HIDING, *(f"is_{name}" for name in _HIDING))
_SHOWING = ("published", "publish", "visible", "active", "enabled", "public", "live")
_SHOWING_COLUMNS = (*_SHOWING, *(f"is_{name}" for name in _SHOWING))
_HIDING_COLUMNS += ("entwurf", "brouillon", "borrador", "bozza", "rascunho")
_SHOWING_COLUMNS += ("veroffentlicht", "publie", "publicado", "pubblicato", "gepubliceerd", "opublikowano")
_PASSWORDS = ("password", "post_password", "password_protected")
# Not a bare `date`, which in a table of events lies ahead for good reason.
_RELEASES = {"publish_date", "publishdate", "publish_at", "publish_on", "published_at", "published_on"}
_RELEASES |= {"pub_date", "pubdate", "post_date", "date_published", "published_date"}
_ON_PUBLISHING = frozenset((*_STATUSES, *_HIDING_COLUMNS, *_SHOWING_COLUMNS, *_PASSWORDS, *_RELEASES))


def comparable_status(value: str) -> str:
    """What `Not_Published` and `not published` share."""
    plain = unicodedata.normalize("NFKC", str(value)).lower()
    return " ".join(re.sub(r"(?<=\w)(?:[-_]|\.$)", " ", plain).split())


class RecordStatus(NamedTuple):
    # Why the record says that it is not public.
    held: str | None = None
    # A status that is not known to mean live or held back, as the file spells it.
    unreadable: str | None = None


def read_status(data: Mapping[str, Any]) -> RecordStatus:
    if not (names := _ON_PUBLISHING.intersection(data)):
        return RecordStatus()
    held, unreadable = _judge(tuple((name, _text(data[name])) for name in names - _RELEASES))
    if not held and any(is_in_the_future(data[name]) for name in names & _RELEASES):
        held = "scheduled"
    return RecordStatus(held, unreadable)


# Most rows say the same.
@lru_cache(maxsize=256)
def _judge(cells: tuple[tuple[str, str], ...]) -> tuple[str | None, str | None]:
    said = {name: comparable_status(text) for name, text in cells if text}
    statuses = [name for name in (*_STATUSES, *_SHOWING_COLUMNS) if name in said]
    for name in statuses:
        if _is_held(said[name]):
            return "unpublished" if said[name] in _NO else said[name], None
    for name in _HIDING_COLUMNS:
        if said.get(name) in _YES:
            return name.removeprefix("is_"), None
    if any(name in said and said[name] not in _NO for name in _PASSWORDS):
        return "password-protected", None
    for name in statuses:
        # `published` is often a year or a date, and `visibility` a distance.
        if said[name] not in _LIVE and (name in _STATUSES[:-1] or not re.search(r"\d", said[name])):
            return None, dict(cells)[name]
    for name in _HIDING_COLUMNS:
        if name not in said or said[name] in _NO:
            continue
        # A ship's `draft` is a number, but a day in `deleted` says that it was.
        if not re.search(r"\d", said[name]) or is_in_the_future(dict(cells)[name]) is not None:
            return None, f"{name}: {dict(cells)[name]}"
    return None, None


def first_published(record: Record) -> datetime | None:
    """When the source says that it went live. A draft's date, or one that lies ahead, is only a plan."""
    if record.held and not record.exported:
        return None
    named = (record.data[name] for name in sorted(_RELEASES.intersection(record.data)))
    for value in filter(None, (record.published, *named)):
        # A date that could be read is ISO text by now.
        with suppress(ValueError, OverflowError):
            instant = to_aware_datetime(datetime.fromisoformat(_text(value))).astimezone(UTC)
            return instant if instant <= datetime.now(UTC) else None
    return None


def exported_status(status: object) -> dict[str, Any]:
    """What an entry's status in Remit's own export means for a site that does not have the entry."""
    if status not in ("live", "changed", "draft"):
        return {"unreadable_status": str(status or "none given")}
    return {"held": {"changed": EDITED, "draft": "draft"}.get(str(status))}


def _text(value: Any) -> str:
    """A field that is localized, or a list, speaks with its first value."""
    if isinstance(value, dict | list):
        value = next(iter(value.values() if isinstance(value, dict) else value), None)
    return "" if value is None else str(value)


def _is_held(status: str) -> bool:
    negated = _NEGATION.fullmatch(status)
    return status in _HELD or status in _NO or bool(negated and negated[1] in _LIVE)
