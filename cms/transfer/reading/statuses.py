"""What a row or object says about being public."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from cms.transfer.reading.name_hints import is_in_the_future
from cms.transfer.reading.source import EDITED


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


@lru_cache(maxsize=256)
def comparable_status(value: str) -> str:
    """What `Not_Published` and `not published` share."""
    plain = unicodedata.normalize("NFKC", str(value)).lower()
    return " ".join(re.sub(r"(?<=\w)(?:[-_]|\.$)", " ", plain).split())


def reason_not_to_publish(data: Mapping[str, Any]) -> str | None:
    """Why a record says that it is not public, if it does."""
    if _ON_PUBLISHING.isdisjoint(data):
        return None
    said = _said(data)
    for name in (*_STATUSES, *_SHOWING_COLUMNS):
        if name in said and _is_held(said[name]):
            return "unpublished" if said[name] in _NO else said[name]
    for name in _HIDING_COLUMNS:
        if said.get(name) in _YES:
            return name.removeprefix("is_")
    if any(name in said and said[name] not in _NO for name in _PASSWORDS):
        return "password-protected"
    return "scheduled" if any(is_in_the_future(data.get(name)) for name in _RELEASES) else None


def unreadable_status(data: Mapping[str, Any]) -> str | None:
    """A status that is known to mean neither live nor held back, as the file spells it."""
    if _ON_PUBLISHING.isdisjoint(data):
        return None
    said = _said(data)
    for name in (*_STATUSES, *_SHOWING_COLUMNS):
        if name not in said or said[name] in _LIVE or _is_held(said[name]):
            continue
        # `published` is often a year or a date, and `visibility` a distance.
        if name in _STATUSES[:-1] or not re.search(r"\d", said[name]):
            return str(data[name])
    for name in ("draft", "is_draft"):
        # A ship's draft is a number.
        if name in said and said[name] not in _NO | _YES and not re.search(r"\d", said[name]):
            return f"{name}: {data[name]}"
    return None


def exported_status(status: object) -> dict[str, Any]:
    """What an entry's status in Remit's own export means for a site that does not have the entry."""
    if status not in ("live", "changed", "draft"):
        return {"unreadable_status": str(status or "none given")}
    return {"held": {"changed": EDITED, "draft": "draft"}.get(str(status))}


def _said(data: Mapping[str, Any]) -> dict[str, str]:
    """A field that is localized, or a list, speaks with its first value."""
    said = {}
    for name in _ON_PUBLISHING.intersection(data):
        value = data[name]
        if isinstance(value, dict | list):
            value = next(iter(value.values() if isinstance(value, dict) else value), None)
        if value not in (None, ""):
            said[name] = comparable_status(str(value))
    return said


def _is_held(status: str) -> bool:
    negated = _NEGATION.fullmatch(status)
    return status in _HELD or status in _NO or bool(negated and negated[1] in _LIVE)
