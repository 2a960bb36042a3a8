"""The one way out: stored data leaves only through here, and only as the actor may see it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import orjson

from cms.core import limits
from cms.core.actor import Actor
from cms.core.errors import Invalid, TooLarge
from cms.entries.links import uses_in
from cms.entries.models import View
from cms.entries.readable import check_reads_drafts, is_live_only
from cms.entries.reading.resolving import Facts
from cms.entries.reading.snapshots import Snapshot, load_snapshots
from cms.schema.definition import Data, Definition
from cms.schema.facts import name_facts
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema
from cms.schema.values import map_part, show_data
from cms.wording import listed, nearest, quoted

_LONGEST_TITLE = 200


@dataclass(frozen=True)
class Reading:
    """How to show entries. Expanded entries and facts come from the same `view`."""

    # None is the actor's default: the draft, unless it reads only what is live.
    view: str | None = None
    # Show this locale's value in place of the object by locale; with `fallback`, else the default locale's.
    locale: str | None = None
    fallback: bool = False
    fields: tuple[str, ...] | None = None
    expand: tuple[str, ...] = ()
    resolved: bool = False
    blank_unresolved: bool = False

    @property
    def is_partial(self) -> bool:
        return bool(self.locale or self.fields is not None or self.expand or self.resolved)

    def check(self, site: SiteSchema, seen: Definition) -> None:
        if self.locale is not None and self.locale not in site.locales:
            raise Invalid.at(
                "locale", f"The site has no locale {quoted(self.locale)}. It has: {listed(site.locales)}."
            )
        expandable = (
            [f.name for f in seen.fields if any(each.kind.is_link for each in f.walk())]
            if self.expand
            else []
        )
        for parameter, names, known, noun in (
            ("fields", self.fields or (), seen.by_name, "field"),
            ("expand", self.expand, expandable, "reference field"),
        ):
            for name in names:
                if name not in known:
                    raise Invalid.at(
                        parameter, f"{quoted(seen.name)} has no {noun} {quoted(name)}. {nearest(name, known)}"
                    )


WHOLE = Reading()


def view_for(actor: Actor, content_type: Definition, asked: str | None) -> str:
    """The view in which to read a type. A live-only reader that asks for drafts is refused."""
    if asked is None:
        return View.LIVE if is_live_only(actor, content_type) else View.DRAFT
    if asked != View.LIVE:
        check_reads_drafts(actor, content_type)
    return asked


def present(actor: Actor, site: SiteSchema, snapshot: Snapshot, reading: Reading = WHOLE) -> dict[str, Any]:
    return next(present_all(actor, site, [snapshot], reading))


def present_all(
    actor: Actor,
    site: SiteSchema,
    snapshots: Sequence[Snapshot],
    reading: Reading = WHOLE,
) -> Iterator[dict[str, Any]]:
    """One document a snapshot, in a fixed number of queries."""
    seen = {}
    for content_type in {snapshot.content_type for snapshot in snapshots}:
        actor.check_read(content_type)
        seen[content_type.id] = content_type.seen_by(actor)
        reading.check(site, seen[content_type.id])
    if not reading.is_partial:
        for each in snapshots:
            yield _document(each, show_data(seen[each.content_type.id].fields, each.data, site.field_names))
        return
    shaper = _Shaper(actor, site, snapshots, reading)
    for each in snapshots:
        yield shaper.document(each, reading)


def present_data(actor: Actor, site: SiteSchema, content_type: Definition, data: Data) -> dict[str, Any]:
    """Stored data that is no version, such as what a change set would leave."""
    actor.check_read(content_type)
    return show_data(content_type.seen_by(actor).fields, data, site.field_names)


def present_title(actor: Actor, site: SiteSchema, content_type: Definition, data: Data) -> str | None:
    actor.check_read(content_type)
    field = content_type.seen_by(actor).title_field
    value = data.get(field.id) if field else None
    if field is None or value is None:
        return None
    if field.localized:
        value = value.get(site.default_locale, next(iter(value.values())))
    return name_facts(field.kind.to_text(value, field.options), site.field_names)[:_LONGEST_TITLE] or None


def _document(snapshot: Snapshot, data: dict[str, Any]) -> dict[str, Any]:
    return {
        "id": snapshot.id,
        "type": snapshot.content_type.name,
        "version": snapshot.version,
        "live_version": snapshot.live_version,
        "status": snapshot.status,
        "deleted": snapshot.deleted,
        "created_at": snapshot.created_at,
        "updated_at": snapshot.at,
        "updated_by": snapshot.author.document(),
        "published_at": snapshot.published_at,
        "data": data,
    }


class _Shaper:
    """Cuts, expands and resolves."""

    def __init__(
        self, actor: Actor, site: SiteSchema, snapshots: Sequence[Snapshot], reading: Reading
    ) -> None:
        self.actor = actor
        self.site = site
        linked = {
            use.target
            for each in (snapshots if reading.expand else ())
            for use in uses_in([each.content_type.by_name[name] for name in reading.expand], each.data)
            if not use.target_field
        }
        view = reading.view or View.DRAFT
        self.targets = {
            entry_id: each
            for entry_id, each in load_snapshots(actor, site, linked, view).items()
            if not each.deleted
        }
        citing = [*snapshots, *self.targets.values()]
        self.facts = Facts(actor, site, citing, view) if reading.resolved else None
        self.inner = replace(reading, fields=None, expand=())
        self.expansions: dict[str, tuple[dict[str, Any], int]] = {}
        self.room = 0

    def document(self, snapshot: Snapshot, reading: Reading) -> dict[str, Any]:
        if reading is not self.inner:
            self.room = limits.ANSWER_BYTES - limits.ENTRY_BYTES
        stored, data = snapshot.data, {}
        for field in snapshot.content_type.seen_by(self.actor).fields:
            wanted = reading.fields is None or field.name in (*reading.fields, *reading.expand)
            value = (
                self._value(snapshot, field, stored[field.id], reading)
                if wanted and field.id in stored
                else None
            )
            if value is not None:
                data[field.name] = value
        return _document(snapshot, data) | {"partial": True}

    def _value(self, snapshot: Snapshot, field: Field, value: Any, reading: Reading) -> Any:
        def shape(locale: str, part: Any) -> Any:
            def on_leaf(leaf: Field, item: Any) -> Any:
                if leaf.kind.is_link:
                    return self._expand(item) if field.name in reading.expand else item
                if not leaf.kind.is_prose:
                    return item
                if self.facts is None:
                    return name_facts(item, self.site.field_names)
                text = self.facts.inline(
                    leaf, item, locale, is_current=snapshot.is_current, blank=reading.blank_unresolved
                )
                if text is not item:
                    self._grow(len(text.encode()) - len(item.encode()))
                return text

            return map_part(field, part, on_leaf, by_name=True)

        locale = reading.locale or self.site.default_locale
        if not field.localized:
            return shape(locale, value)
        if reading.locale is None:
            return {each: shape(each, part) for each, part in value.items()}
        if reading.fallback and locale not in value:
            locale = self.site.default_locale
        return shape(locale, value.get(locale))

    def _expand(self, entry_id: str) -> Any:
        if entry_id not in self.targets:
            return entry_id
        if entry_id not in self.expansions:
            document = self.document(self.targets[entry_id], self.inner)
            self.expansions[entry_id] = document, len(orjson.dumps(document))
        document, size = self.expansions[entry_id]
        self._grow(size)
        return document

    def _grow(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise TooLarge(
                "Expanded or resolved, this entry is over 20 MB. Read it as it is, or fewer `fields` of it.",
                limit=limits.ANSWER_BYTES,
            )
