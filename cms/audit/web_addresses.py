"""Links that name an entry by a web address, as `/products/mug` does. Nothing is fetched.

Routes belong to the front end, so an address is judged only where its form shows that it means an entry.
"""

import re
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlsplit

from cms.core.actor import Actor
from cms.core.batches import batched
from cms.entries.models import DraftOrLive, Value
from cms.entries.querysets import ValueQuerySet
from cms.entries.readable import ReadableType, get_readable_types
from cms.entries.text_keys import INDEXED_CHARACTERS, text_key
from cms.entries.view_field import BOTH
from cms.schema.site_schema import SiteSchema

# A slug. Not a file, a fact, a page's number or a date.
_NAME = re.compile(r"(?!\d+$)([\w-]+)(?:\.html?)?")
# What WordPress serves without any entry.
_BLOG_ROUTES = {"feed", "wp-admin", "wp-json", "wp-content", "search", "type"}
_LINKS_SAMPLED = 200
_NAMES_AT_A_TIME = 300


class NamedEntry(NamedTuple):
    name: str
    # The type that the address names, if it names one.
    type_name: str | None


class WebAddresses:
    """It goes only by the types, fields and entries that the actor may read."""

    def __init__(self, actor: Actor, site: SiteSchema, *, reads_everything: bool) -> None:
        self._actor, self._site = actor, site
        readable = get_readable_types(actor, site)
        self._types = {each.seen.name: each for each in readable if _naming_fields(each)}
        self._sees_all = reads_everything and not any(each.seen.has_hidden_fields for each in readable)
        # An import from WordPress keeps each post's old address in `link`.
        self._blog = [each for each in readable if {"link", "wordpress_id"} <= each.seen.by_name.keys()]

    @property
    def can_judge(self) -> bool:
        return bool(self._types)

    def faults(self, addresses: Iterable[str]) -> dict[str, bool]:
        """Those that lead to nothing live, each with whether it leads to a draft."""
        named = {each: found for each in set(addresses) if (found := self._named(each))}
        rows = self._holders({each.name for each in named.values()})
        faults = {}
        for address, (name, type_name) in named.items():
            views = {view for holder, view in rows.get(name, ()) if type_name in (None, holder)}
            is_certain = not self._types[type_name].limit if type_name else self._sees_all
            if DraftOrLive.LIVE not in views and (views or is_certain):
                faults[address] = bool(views)
        return faults

    def _named(self, address: str) -> NamedEntry | None:
        host, path = _host_and_path(address)
        *folders, last = unquote(path).strip("/").split("/")
        if not (name := _NAME.fullmatch(last)) or len(quote(last)) >= INDEXED_CHARACTERS:
            return None
        if host and host not in self._old_hosts:
            return None
        folder = folders[-1].replace("-", "_") if folders else ""
        for type_name in (folder, folder.removesuffix("s"), folder.removesuffix("ies") + "y"):
            if type_name in self._types:
                return NamedEntry(name[1], type_name)
        is_of_blog = self._blog and not _BLOG_ROUTES.intersection([*folders, last])
        return NamedEntry(name[1], None) if is_of_blog else None

    @cached_property
    def _old_hosts(self) -> set[str]:
        if not self._blog:
            return set()
        rows = self._rows(each.seen.by_name["link"].id for each in self._blog).filter(text__gt="")
        links = (
            rows.with_whole_text().order_by("entry_id").values_list("whole_text", flat=True)[:_LINKS_SAMPLED]
        )
        return {_host_and_path(each)[0] for each in links if each}

    def _holders(self, names: Collection[str]) -> dict[str, set[tuple[str, str]]]:
        """By name, each type and view in which an entry has it."""
        fields = {key: each for each in self._types.values() for key in _naming_fields(each)}
        rows = self._rows(fields)
        found: dict[str, set[tuple[str, str]]] = {}
        ordered = sorted(names)
        for some in batched(ordered, _NAMES_AT_A_TIME):
            spellings = {name: _spellings(name) for name in some}
            held: dict[str, set[tuple[str, str]]] = {}
            keys = {text_key(text, by_letter=True): text for texts in spellings.values() for text in texts}
            matches = (
                rows.filter(text__in=keys).values_list("text", "field", "in_draft", "in_live").distinct()
            )
            for key, field, *in_views in matches:
                views = compress(DraftOrLive.values, in_views)
                held.setdefault(keys[key], set()).update((fields[field].seen.name, view) for view in views)
            for name, texts in spellings.items():
                found[name] = {each for text in texts for each in held.get(text, ())}
        return found

    def _rows(self, field_ids: Iterable[str]) -> ValueQuerySet[Any]:
        # Naming the views lets the index find a text.
        rows = Value.objects.filter(field__in=list(field_ids), view__in=(*DraftOrLive.values, BOTH))
        return rows.filter(text__isnull=False).with_readable_views(self._actor, self._site)


def _naming_fields(readable: ReadableType) -> list[str]:
    return [
        each.id
        for each in readable.seen.fields
        if each.kind.name == "slug" or (each.kind.name == "text" and each.name in ("slug", "handle"))
    ]


def _spellings(name: str) -> set[str]:
    """WordPress stores a slug in lower case, and percent-encoded."""
    return {name, name.lower(), quote(name.lower()).lower()}


def _host_and_path(address: str) -> tuple[str, str]:
    """Both are empty for an address that is not the web's."""
    try:
        parts = urlsplit(address.strip())
    except ValueError:
        return "", ""
    if parts.scheme not in ("", "http", "https"):
        return "", ""
    return (parts.hostname or "").removeprefix("www."), parts.path
