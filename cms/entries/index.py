"""The `Value` and `Link` tables, which are derived from draft and live versions in each write's transaction."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from cms.core.sql import execute_many, insert_rows
from cms.entries.links import uses_in
from cms.entries.models import INDEXED_CHARACTERS, Link, Value, View
from cms.schema.definition import Data, Definition
from cms.schema.field import Field
from cms.schema.values import items, parts

VALUE_COLUMNS = (
    "entry_id",
    "view",
    "field",
    "locale",
    "position",
    "number",
    "text",
    "long_text",
    "unique_hash",
)
LINK_COLUMNS = ("entry_id", "content_type_id", "view", "field", "target_id", "target_field")
_PRESENT = 1.0
Row = tuple[Any, ...]


def unique_hashes(field: Field, view: str, value: Any) -> dict[tuple[str, int], str]:
    """By locale and position. Empty text is no claim, and an entry does not clash with itself."""
    if field.is_plain:
        return {} if value in (None, "") else {("", 0): _unique_hash(field, view, "", value)}
    first: dict[str, tuple[str, int]] = {}
    for locale, part in parts(field, value):
        for position, item in enumerate(items(field, part)):
            if item != "":
                first.setdefault(_unique_hash(field, view, locale, item), (locale, position))
    return {place: digest for digest, place in first.items()}


def _unique_hash(field: Field, view: str, locale: str, item: Any) -> str:
    claim = f"{field.id}/{view}/{locale}/{field.kind.key(item)}"
    return hashlib.blake2b(claim.encode(), digest_size=16).hexdigest()


class IndexUpdate:
    """Gathers what is to change, then writes it in a fixed number of statements."""

    def __init__(self, locales: Sequence[str]) -> None:
        self.locales = locales
        self.added: list[tuple[Definition, str, Sequence[str], Sequence[Field], Data]] = []
        self.old_views: list[tuple[str, str]] = []
        self.old_values: list[tuple[str, str, str]] = []
        self.old_links: list[tuple[str, str, str]] = []

    def move(
        self,
        content_type: Definition,
        entry_id: str,
        views: Sequence[str],
        before: Data | None,
        after: Data | None,
    ) -> None:
        """None stands for an entry that is deleted, or not live."""
        if before is after:
            return
        if after is None:
            self.old_views += [(entry_id, view) for view in views]
            return
        fields: Sequence[Field] = content_type.fields
        if before is not None:
            fields = [field for field in fields if _differs(before.get(field.id), after.get(field.id))]
            linking = {use.field for use in uses_in(fields, before)}
            self.old_values += [(entry_id, view, field.id) for view in views for field in fields]
            self.old_links += [(entry_id, view, field_id) for view in views for field_id in linking]
        self.added.append((content_type, entry_id, views, fields, after))

    def add(
        self, content_type: Definition, entry_id: str, view: str, fields: Sequence[Field], data: Data
    ) -> None:
        self.added.append((content_type, entry_id, (view,), fields, data))

    def save(self, meanwhile: Callable[[], object] = tuple) -> None:
        whole_view = """DELETE FROM {} WHERE entry_id = %s AND "view" = %s"""
        for model, old_fields in ((Value, self.old_values), (Link, self.old_links)):
            execute_many(whole_view.format(model._meta.db_table), self.old_views)
            execute_many(whole_view.format(model._meta.db_table) + " AND field = %s", old_fields)
        insert_rows(Value, VALUE_COLUMNS, self.value_rows(), meanwhile)
        insert_rows(Link, LINK_COLUMNS, self.link_rows())

    def value_rows(self) -> Iterator[Row]:
        for _, entry_id, views, fields, data in self.added:
            for field in fields:
                value = data.get(field.id)
                if field.is_plain and not field.unique:
                    number, text, long_text = _columns(field, value)
                    for view in views:
                        yield entry_id, view, field.id, "", 0, number, text, long_text, None
                else:
                    for view in views:
                        yield from self._rows_by_item(entry_id, view, field, value)

    def link_rows(self) -> Iterator[Row]:
        for content_type, entry_id, views, fields, data in self.added:
            for link in {use[:3] for use in uses_in(fields, data)}:
                for view in views:
                    yield entry_id, content_type.id, view, *link

    def _rows_by_item(self, entry_id: str, view: str, field: Field, value: Any) -> Iterator[Row]:
        hashes = unique_hashes(field, view, value) if field.unique else {}
        for locale in self.locales if field.localized else ("",):
            found = items(field, value.get(locale) if locale and value else value)
            # One row says whether there is anything, where items cannot be compared.
            for position, item in enumerate((found if field.kind.index else found[:1]) or [None]):
                columns = _columns(field, item)
                yield entry_id, view, field.id, locale, position, *columns, hashes.get((locale, position))


def _columns(field: Field, item: Any) -> tuple[float | None, str | None, str | None]:
    """The item's `number`, `text` and `long_text`."""
    if item is None:
        return None, None, None
    if field.kind.index is None:
        return _PRESENT, None, None
    key = field.kind.key(item)
    if isinstance(key, str):
        return None, key[:INDEXED_CHARACTERS], key if len(key) > INDEXED_CHARACTERS else None
    return key, None, None


def _differs(old: Any, new: Any) -> bool:
    # `true` against `1` makes no difference to the index.
    return old is not new and old != new


def index_as_absent(content_type: Definition, slots: Sequence[tuple[str, str]]) -> None:
    """Gives every entry its empty row for each new (field id, locale)."""
    for view, condition in ((View.DRAFT.value, "NOT deleted"), (View.LIVE.value, "live_id IS NOT NULL")):
        execute_many(
            f"""INSERT INTO entries_value (entry_id, "view", field, locale, "position")
                SELECT id, %s, %s, %s, 0 FROM entries_entry WHERE content_type_id = %s AND {condition}""",
            [(view, field, locale, content_type.id) for field, locale in slots],
        )


def forget_fields(content_type: Definition, field_ids: Sequence[str]) -> None:
    for model in (Value, Link):
        execute_many(
            f"""DELETE FROM {model._meta.db_table} WHERE field = %s
                AND entry_id IN (SELECT id FROM entries_entry WHERE content_type_id = %s)""",
            [(field_id, content_type.id) for field_id in field_ids],
        )
