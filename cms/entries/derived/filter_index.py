"""The filter index: a `Value` row for each item of each field, for filters, sorting and `unique`."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

from django.db import IntegrityError

from cms.core.db.sql import delete_rows, execute_many, insert_rows
from cms.core.errors import DuplicateValue
from cms.entries.derived.base import DerivedTable, EntryData, FieldLocale, Row
from cms.entries.models import DRAFT, LIVE, Entry, Value
from cms.entries.text_keys import text_key
from cms.entries.view_field import BOTH
from cms.schema.definition import Data, Definition
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema
from cms.schema.values import items_of, parts_by_locale
from cms.wording import quoted

_PRESENT = 1.0


def unique_hashes(field: Field, view: str, value: Any) -> dict[tuple[str, int], str]:
    """By locale and position. Empty text is no claim, and an entry does not clash with itself."""
    if field.is_plain:
        return {} if value in (None, "") else {("", 0): _unique_hash(field, view, "", value)}
    first: dict[str, tuple[str, int]] = {}
    for locale, part in parts_by_locale(field, value):
        for position, item in enumerate(items_of(field, part)):
            if item != "":
                first.setdefault(_unique_hash(field, view, locale, item), (locale, position))
    return {place: digest for digest, place in first.items()}


def unique_claims(field: Field, view: str, value: Any) -> dict[str, str]:
    """By each item's own hash, the one that it claims: that of its lower case, where case does not count."""
    return {
        _unique_hash(field, view, locale, item): _claimed_hash(field, view, locale, item)
        for locale, part in parts_by_locale(field, value)
        for item in items_of(field, part)
        if item != ""
    }


def _claimed_hash(field: Field, view: str, locale: str, item: Any) -> str:
    return _unique_hash(field, view, locale, item.lower() if field.kind.is_caseless else item)


def _unique_hash(field: Field, view: str, locale: str, item: Any) -> str:
    claim = f"{field.id}/{view}/{locale}/{field.kind.key(item)}"
    return hashlib.blake2b(claim.encode(), digest_size=16).hexdigest()


class FilterIndex(DerivedTable):
    name = "filter index"
    model = Value
    columns = (
        "entry_id",
        "view",
        "field",
        "locale",
        "position",
        "number",
        "text",
        "long_text",
        "caseless_hash",
        "draft_hash",
        "live_hash",
    )

    def update(self, site: SiteSchema, entries: Sequence[EntryData]) -> None:
        stale_entries: list[Row] = []
        stale_fields: list[Row] = []
        for entry in entries:
            if entry.was_draft is None and entry.was_live is None:
                continue
            fields = entry.fields_changed()
            if len(fields) == len(entry.content_type.fields):
                stale_entries.append((entry.id,))
            else:
                stale_fields += [(entry.id, field.id) for field in fields]
        delete_rows(Value, ("entry_id",), stale_entries)
        delete_rows(Value, ("entry_id", "field"), stale_fields)
        try:
            insert_rows(Value, self.columns, self.rows(site, entries))
        except IntegrityError:
            raise DuplicateValue(
                "Another write took one of these unique values at the same moment."
            ) from None

    def rebuild(self, site: SiteSchema, entries: Sequence[EntryData]) -> None:
        """While the index was damaged, a write may have taken a unique value that another entry held."""
        rows = list(self.rows(site, entries))
        claims = [(digest, row[0], row[2]) for row in rows for digest in row[-2:] if digest]
        holders = _holders([digest for digest, _, _ in claims]) if claims else {}
        for digest, entry_id, field_id in claims:
            if (holder := holders.setdefault(digest, entry_id)) != entry_id:
                raise DuplicateValue(
                    f"The entries {quoted(holder)} and {quoted(entry_id)} of {quoted(site.slug)} hold the same "
                    f"{quoted(site.field_names[field_id])}, which must be unique. Change one of them first."
                )
        insert_rows(Value, self.columns, rows)

    def update_empty_fields(
        self, content_type: Definition, added: Sequence[FieldLocale], removed: Sequence[FieldLocale]
    ) -> None:
        of_type = Entry.objects.filter(content_type=content_type.id)
        for field_id, locale in removed:
            self.stored_rows(of_type, [field_id]).filter(locale=locale).delete()
        # The ORM has no INSERT … SELECT, and would load every entry's id to add an optional field.
        execute_many(
            f"""INSERT INTO entries_value (entry_id, "view", field, locale, "position")
                SELECT id, CASE WHEN deleted THEN '{LIVE}' WHEN live_id IS NULL THEN '{DRAFT}' ELSE '{BOTH}' END,
                %s, %s, 0 FROM entries_entry WHERE content_type_id = %s AND (NOT deleted OR live_id IS NOT NULL)""",
            [(field_id, locale, content_type.id) for field_id, locale in added],
        )

    def rows(self, site: SiteSchema, entries: Sequence[EntryData]) -> Iterator[Row]:
        for entry in entries:
            for field in entry.fields_changed():
                yield from _rows_of_field(site, entry.id, field, entry.draft, entry.live)


def _rows_of_field(
    site: SiteSchema, entry_id: str, field: Field, draft: Data | None, live: Data | None
) -> list[Row]:
    """A row that the two views have alike is stored once."""

    def rows_in(view: str, data: Data | None) -> list[Row]:
        if data is None:
            return []
        if field.is_plain and not field.unique:
            return [(entry_id, view, field.id, "", 0, *_columns(field, data.get(field.id)), None, None, None)]
        return list(_rows_by_item(site, entry_id, view, field, data.get(field.id)))

    if draft is live and not field.unique:
        return rows_in(BOTH, draft)
    rows = {row[2:-2]: row for row in rows_in(DRAFT, draft)}
    for row in rows_in(LIVE, live):
        alike = rows.get(held := row[2:-2])
        rows[held] = (entry_id, BOTH, *held, alike[-2], row[-1]) if alike else row
    return list(rows.values())


def _holders(digests: Sequence[str]) -> dict[str, str]:
    """The entry that holds each of these unique values, if any does."""
    holders: dict[str, str] = {}
    for column in ("draft_hash", "live_hash"):
        # The second condition lets SQLite use the partial index.
        held = Value.objects.filter(**{f"{column}__in_list": digests, f"{column}__isnull": False})
        holders.update(held.values_list(column, "entry_id"))
    return holders


def _rows_by_item(site: SiteSchema, entry_id: str, view: str, field: Field, value: Any) -> Iterator[Row]:
    hashes = unique_hashes(field, view, value) if field.unique else {}
    for locale in site.locales if field.localized else ("",):
        found = items_of(field, value.get(locale) if locale and value else value)
        # One row says whether there is anything, where items cannot be compared.
        for position, item in enumerate((found if field.kind.index else found[:1]) or [None]):
            columns = _columns(field, item)
            own = hashes.get((locale, position))
            claimed = own and _claimed_hash(field, view, locale, item)
            claims = (own, None) if view == DRAFT else (None, own)
            yield (
                entry_id,
                view,
                field.id,
                locale,
                position,
                *columns,
                None if claimed == own else claimed,
                *claims,
            )


def _columns(field: Field, item: Any) -> tuple[float | None, str | None, str | None]:
    """The item's `number`, `text` and `long_text`."""
    if item is None:
        return None, None, None
    if field.kind.index is None:
        return _PRESENT, None, None
    key = field.kind.key(item)
    if isinstance(key, str):
        text = text_key(key, by_letter=field.kind.sorts_by_letter)
        return None, text, None if text == key else key
    return key, None, None
