"""Turning stored entries into documents. Stored data leaves only through here, without the fields hidden from the
actor.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import orjson

from cms.core import limits
from cms.core.actor import Actor
from cms.core.errors import Invalid, TooLarge
from cms.entries.links import find_links
from cms.entries.models import LIVE, DraftOrLive
from cms.entries.paths.planning import PagePlace
from cms.entries.readable import check_reads_drafts, is_live_only
from cms.entries.reading.inline_facts import FactResolver
from cms.entries.reading.places import path_in, places_of_snapshots, reads_paths
from cms.entries.reading.snapshots import Snapshot, load_snapshots
from cms.schema.definition import Data, Definition
from cms.schema.facts import name_facts
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema
from cms.schema.values import map_part, show_data
from cms.wording import did_you_mean, quoted

_LONGEST_TITLE = 200


@dataclass(frozen=True)
class ReadOptions:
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
    # Add `path`, to the entries of types that have one. For those it takes one more query.
    with_path: bool = False

    @property
    def is_partial(self) -> bool:
        return bool(self.locale or self.fields is not None or self.expand or self.resolved)

    def check(self, site: SiteSchema, seen: Definition) -> None:
        site.check_locale(self.locale)
        expandable = expandable_names(seen) if self.expand else []
        for parameter, names, known, noun in (
            ("fields", self.fields or (), seen.by_name, "field"),
            ("expand", self.expand, expandable, "reference field"),
        ):
            for name in names:
                if name not in known:
                    raise Invalid.at(
                        parameter,
                        f"{quoted(seen.name)} has no {noun} {quoted(name)}. {did_you_mean(name, known)}",
                    )


DEFAULT_READ_OPTIONS = ReadOptions()


def expandable_names(seen: Definition) -> list[str]:
    return [field.name for field in seen.fields if any(each.kind.is_link for each in field.walk())]


def view_for(actor: Actor, content_type: Definition, asked: str | None) -> str:
    """The view in which to read a type. A live-only reader that asks for drafts is refused."""
    if asked is None:
        return DraftOrLive.LIVE if is_live_only(actor, content_type) else DraftOrLive.DRAFT
    if asked != DraftOrLive.LIVE:
        check_reads_drafts(actor, content_type)
    return asked


def serialize_entry(
    actor: Actor, site: SiteSchema, snapshot: Snapshot, read_options: ReadOptions = DEFAULT_READ_OPTIONS
) -> dict[str, Any]:
    return next(serialize_entries(actor, site, [snapshot], read_options))


def serialize_entries(
    actor: Actor,
    site: SiteSchema,
    snapshots: Sequence[Snapshot],
    read_options: ReadOptions = DEFAULT_READ_OPTIONS,
) -> Iterator[dict[str, Any]]:
    """One document a snapshot, in a fixed number of queries."""
    seen = {}
    for content_type in {snapshot.content_type for snapshot in snapshots}:
        actor.check_read(content_type)
        seen[content_type.id] = content_type.seen_by(actor)
        read_options.check(site, seen[content_type.id])
    if not read_options.is_partial:
        paths = _Paths(actor, site, snapshots, read_options)
        for each in snapshots:
            shown = seen[each.content_type.id]
            data = show_data(shown.fields, each.data, site.field_names)
            yield paths.add(each, _document(each, data, _statuses(site, shown, each, read_options)))
        return
    shaper = _PartialSerializer(actor, site, snapshots, read_options)
    for each in snapshots:
        yield shaper.document(each, read_options)


def serialize_data(actor: Actor, site: SiteSchema, content_type: Definition, data: Data) -> dict[str, Any]:
    """Stored data that is no version, such as what a change set would leave."""
    actor.check_read(content_type)
    return show_data(content_type.seen_by(actor).fields, data, site.field_names)


def entry_title(actor: Actor, site: SiteSchema, content_type: Definition, data: Data) -> str | None:
    actor.check_read(content_type)
    field = content_type.seen_by(actor).title_field
    value = data.get(field.id) if field else None
    if field is None or value is None:
        return None
    if field.localized:
        value = value.get(site.default_locale, next(iter(value.values())))
    return name_facts(field.kind.to_text(value, field.options), site.field_names)[:_LONGEST_TITLE] or None


def _statuses(
    site: SiteSchema, seen: Definition, snapshot: Snapshot, read_options: ReadOptions
) -> dict[str, str] | None:
    return None if read_options.view == LIVE else snapshot.locale_statuses(site, seen)


def _document(snapshot: Snapshot, data: dict[str, Any], statuses: dict[str, str] | None) -> dict[str, Any]:
    return {
        "id": snapshot.id,
        "type": snapshot.content_type.name,
        "version": snapshot.version,
        "live_version": snapshot.live_version,
        "status": snapshot.status,
        **({"locale_status": statuses} if statuses else {}),
        "deleted": snapshot.deleted,
        "created_at": snapshot.created_at,
        "updated_at": snapshot.at,
        "updated_by": snapshot.author.document(),
        "published_at": snapshot.published_at,
        "first_published_at": snapshot.first_published_at,
        "data": data,
    }


class _Paths:
    """Gives documents their `path`, in the locale that is read or else the site's first."""

    def __init__(
        self, actor: Actor, site: SiteSchema, snapshots: Sequence[Snapshot], read_options: ReadOptions
    ) -> None:
        self.site, self.fallback = site, read_options.fallback
        self.locale = read_options.locale or site.default_locale
        types = {each.content_type for each in snapshots} if read_options.with_path else ()
        self.types = {each for each in types if reads_paths(actor, each)}
        self.places: dict[str, PagePlace] = (
            places_of_snapshots(actor, site, snapshots, read_options.view) if self.types else {}
        )

    def add(self, snapshot: Snapshot, document: dict[str, Any]) -> dict[str, Any]:
        if snapshot.content_type in self.types:
            place = self.places.get(snapshot.id)
            document["path"] = path_in(self.site, place, self.locale, fallback=self.fallback)
        return document


class _PartialSerializer:
    """Applies the `locale`, `fields`, `expand` and `resolved` options."""

    def __init__(
        self, actor: Actor, site: SiteSchema, snapshots: Sequence[Snapshot], read_options: ReadOptions
    ) -> None:
        self.actor = actor
        self.site = site
        linked = {
            use.target
            for each in (snapshots if read_options.expand else ())
            for use in find_links(
                [each.content_type.by_name[name] for name in read_options.expand], each.data
            )
            if not use.target_field
        }
        view = read_options.view or DraftOrLive.DRAFT
        self.targets = {
            entry_id: each
            for entry_id, each in load_snapshots(actor, site, linked, view).items()
            if not each.deleted
        }
        citing = [*snapshots, *self.targets.values()]
        self.facts = FactResolver(actor, site, citing, view) if read_options.resolved else None
        self.paths = _Paths(actor, site, citing, read_options)
        self.inner = replace(read_options, fields=None, expand=())
        self.expansions: dict[str, tuple[dict[str, Any], int]] = {}
        self.room = 0

    def document(self, snapshot: Snapshot, read_options: ReadOptions) -> dict[str, Any]:
        if read_options is not self.inner:
            self.room = limits.ANSWER_BYTES - limits.ENTRY_BYTES
        stored, data = snapshot.data, {}
        seen = snapshot.content_type.seen_by(self.actor)
        for field in seen.fields:
            wanted = read_options.fields is None or field.name in (*read_options.fields, *read_options.expand)
            value = (
                self._value(snapshot, field, stored[field.id], read_options)
                if wanted and field.id in stored
                else None
            )
            if value is not None:
                data[field.name] = value
        document = _document(snapshot, data, _statuses(self.site, seen, snapshot, read_options)) | {
            "partial": True
        }
        return self.paths.add(snapshot, document)

    def _value(self, snapshot: Snapshot, field: Field, value: Any, read_options: ReadOptions) -> Any:
        def shape(locale: str, part: Any) -> Any:
            def on_leaf(leaf: Field, item: Any) -> Any:
                if leaf.kind.is_link:
                    return self._expand(item) if field.name in read_options.expand else item
                if not leaf.kind.is_prose:
                    return item
                if self.facts is None:
                    return name_facts(item, self.site.field_names)
                text = self.facts.inline(
                    leaf, item, locale, is_current=snapshot.is_current, blank=read_options.blank_unresolved
                )
                if text is not item:
                    self._grow(len(text.encode()) - len(item.encode()))
                return text

            return map_part(field, part, on_leaf, by_name=True)

        locale = read_options.locale or self.site.default_locale
        if not field.localized:
            return shape(locale, value)
        if read_options.locale is None:
            return {each: shape(each, part) for each, part in value.items()}
        if read_options.fallback:
            locale = self.site.locale_shown(value, locale)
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
