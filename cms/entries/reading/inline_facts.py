"""The resolved view: facts inlined, escaped and in one pass."""

import re
from bisect import bisect
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

from cms.core.actor import Actor
from cms.core.languages import decimal_mark, find_locale
from cms.entries.links import find_links
from cms.entries.reading.snapshots import Snapshot, load_fact_sources
from cms.permissions.resources import Action
from cms.schema.definition import Data, Definition
from cms.schema.facts import FACT, name_facts
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema

LONGEST_FACT = 500
_ADDRESS = re.compile(r"^/|//|\]\(|www\.|=")
_TAG_WITH_A_VALUE = re.compile(r"<[a-zA-Z][^>=]*+=[^>]*+")
_LOOKED_BACK = 500
# After a backtick, the tag is only being talked about. Running on to the end keeps the search linear.
_SCRIPT_OR_STYLE = re.compile(r"(?<!`)<(script|style)[\s>].*?(?:(</\1)|\Z)", re.IGNORECASE | re.DOTALL)


def fact_text(site: SiteSchema, field: Field, data: Data, locale: str) -> str | None:
    """A field's whole value as a text in this locale cites it."""
    value: Any = data.get(field.id)
    if field.localized and value is not None:
        value = value.get(site.locale_shown(value, locale))
    return None if value is None else name_facts(field.kind.to_text(value, field.options), site.field_names)


def cited_field(actor: Actor, content_type: Definition, field_id: str) -> Field | None:
    """None unless the actor gets its value where a text cites it."""
    listed = actor.listed_facts(content_type)
    if listed and field_id in listed:
        return content_type.by_id.get(field_id)
    if listed is not None and not actor.can(Action.READ, content_type.resource):
        return None
    return content_type.seen_by(actor).by_id.get(field_id)


class _DecimalMarks:
    """For one text. A German reader would take a weight of 1.250 for thousands."""

    def __init__(self, text: str, locale: str) -> None:
        self.text, self.locale = text, locale

    def written_at(self, start: int, number: str) -> str:
        mark = decimal_mark(find_locale(self.locale))
        if (
            mark == "."
            or _is_for_a_program(self.text[max(start - _LOOKED_BACK, 0) : start])
            or bisect(self._code_edges, start) % 2
        ):
            return number
        return number.replace(".", mark)

    @cached_property
    def _code_edges(self) -> list[int]:
        """Where each script or style sheet starts and ends."""
        return [edge for found in _SCRIPT_OR_STYLE.finditer(self.text) if found[2] for edge in found.span()]


def _is_for_a_program(before: str) -> bool:
    """Whether what follows this text is in an address, or in an attribute's value."""
    word = max(map(before.rfind, " \t\n\xa0<>)\"'")) + 1
    return bool(
        _ADDRESS.search(before[word:])
        or before.endswith(('="', "='", "](<"), 0, word)
        or _TAG_WITH_A_VALUE.fullmatch(before, max(before.rfind("<"), 0))
    )


class FactResolver:
    """The values that some entries cite, as far as the actor may have them."""

    def __init__(
        self,
        actor: Actor,
        site: SiteSchema,
        citing: Iterable[Snapshot],
        view: str,
        also: Collection[str] = (),
    ) -> None:
        self.actor = actor
        self.site = site
        cited = {
            use.target
            for snapshot in citing
            for use in find_links(snapshot.content_type.seen_by(actor).fields, snapshot.data)
            if use.cites_a_fact
        }
        self.sources = load_fact_sources(actor, site, {*cited, *also}, view)
        types = {each.content_type for each in self.sources.values()}
        self.readable = {each for each in types if actor.can(Action.READ, each.resource)}
        self._texts: dict[tuple[str, str, str], str | None] = {}

    def inline(self, leaf: Field | None, text: str, locale: str, *, is_current: bool, blank: bool) -> str:
        """A fact with no value stays as it was written, or with `blank` is left out. Plain text has no `leaf`."""
        decimals = _DecimalMarks(text, locale)

        def replace(found: re.Match[str]) -> str:
            source = self.sources.get(found[1])
            # An old version would keep following a hidden entry that its page has stopped citing.
            if source and not source.deleted and (is_current or source.content_type in self.readable):
                key = (source.id, found[2], locale)
                if key not in self._texts:
                    self._texts[key] = self._text(source, found[2], locale)
                if (fact := self._texts[key]) is not None:
                    if source.content_type.by_id[found[2]].kind.name == "decimal":
                        fact = decimals.written_at(found.start(), fact)
                    return leaf.kind.escape(fact) if leaf else fact
            return "" if blank else name_facts(found[0], self.site.field_names)

        return FACT.sub(replace, text)

    def _text(self, source: Snapshot, field_id: str, locale: str) -> str | None:
        field = cited_field(self.actor, source.content_type, field_id)
        if field is None or not field.is_fact or not source.content_type.entity:
            return None
        text = fact_text(self.site, field, source.data, locale)
        if text is None or len(text) <= LONGEST_FACT:
            return text
        # Publishing refuses a longer one, so this is a draft's, or was live before that rule.
        return (text[:LONGEST_FACT].rpartition(" ")[0] or text[: LONGEST_FACT - 1]) + "…"
