"""Live, resolved entries, as a visitor may see them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from pydantic import ConfigDict, Field

from cms.core import limits
from cms.core.errors import Invalid, NotFound
from cms.core.ids import is_id
from cms.core.paging import Page, Paging
from cms.delivery.documents import DeliveryOptions, Document, delivery_documents
from cms.delivery.files import FileUrls
from cms.delivery.previews.lists import previewed_list
from cms.delivery.visitor import Visitor
from cms.entries.derived.filter_index import unique_hashes
from cms.entries.models import DraftOrLive
from cms.entries.reading.lists import list_entries
from cms.entries.reading.serializing import ReadOptions, serialize_entry
from cms.entries.reading.snapshots import Snapshot, iter_snapshots, load_live_by_unique_value, load_snapshots
from cms.entries.shapes import VersionQuery
from cms.schema.definition import Definition
from cms.schema.site_schema import get_content_type
from cms.wording import quoted

# Filtering on `status` or `updated_at` would reveal that an entry has a newer draft.
_FILTERS = ("data.", "published_at__", "first_published_at__", "created_at__")


class DeliveryQuery(VersionQuery):
    render: Literal["html"] | None = Field(None, description="Markdown and HTML fields as cleaned HTML.")
    fallback: bool = Field(
        True, description="With `false`, a field that has no value in `locale` is left out."
    )
    preview: str | None = Field(None, description="A preview link's token.")

    def live(self) -> ReadOptions:
        return replace(
            self.read_options(resolved=True),
            view=DraftOrLive.LIVE,
            fallback=self.fallback,
            blank_unresolved=True,
        )

    def style(self, base: str) -> DeliveryOptions:
        return DeliveryOptions(FileUrls(base, self.preview), self.locale, self.render == "html")


class DeliveryListQuery(DeliveryQuery, Paging):
    """`data.price__gte=10`, with `exact`, `in`, `gt`, `gte`, `lt`, `lte`, `contains` or `isnull`."""

    model_config = ConfigDict(extra="allow")

    q: str | None = Field(None, description="Words that the delivered fields must hold.")
    id__in: str | None = Field(None, description="Entry ids, with commas between.")
    sort: str | None = Field(
        None, description="`data.price` or a time, such as `published_at`; `-` reverses."
    )
    offset: int = Field(
        0, ge=0, le=limits.LIST_OFFSET, description="Entries to pass over. A `cursor` is past them."
    )

    def filters(self) -> dict[str, Any]:
        check_delivery_filters(self.model_extra or ())
        if self.sort and not f"{self.sort.removeprefix('-')}__".startswith(_FILTERS):
            raise Invalid.at(
                "sort",
                "Sort by `data.FIELD`, `created_at`, `published_at` or `first_published_at`; `-` reverses.",
            )
        return self.model_dump(include={"q", "id__in", "sort"}, exclude_none=True) | (self.model_extra or {})


def check_delivery_filters(names: Iterable[str]) -> None:
    for name in names:
        if not f"{name}__".startswith(_FILTERS):
            raise Invalid.at(name[:200], f"Unknown parameter {quoted(name)}. A filter is `data.FIELD`.")


def deliver_list(visitor: Visitor, type_name: str, query: DeliveryListQuery, base: str) -> Page:
    content_type = get_content_type(visitor, visitor.site, type_name)
    page = list_entries(
        visitor,
        visitor.site,
        content_type,
        query.filters(),
        query,
        query.live(),
        cacheable=True,
        offset=query.offset,
        amend=partial(previewed_list, visitor.overlay),
    )
    return replace(page, results=delivery_documents(visitor, page.results, query.style(base)))


def deliver_entry(
    visitor: Visitor, type_name: str, id_or_key: str, query: DeliveryQuery, base: str
) -> Document:
    content_type = get_content_type(visitor, visitor.site, type_name)
    entry = (
        load_snapshots(visitor, visitor.site, [id_or_key], DraftOrLive.LIVE).get(id_or_key)
        if is_id(id_or_key)
        else None
    )
    if entry is None or entry.content_type is not content_type:
        entry = _by_key(visitor, content_type, id_or_key)
    if entry is None:
        raise NotFound(f"There is no live {quoted(type_name)} with the id or key {quoted(id_or_key)}.")
    return delivery_documents(
        visitor, [serialize_entry(visitor, visitor.site, entry, query.live())], query.style(base)
    )[0]


def _by_key(visitor: Visitor, content_type: Definition, key: str) -> Snapshot | None:
    """Finds nothing if the key field is not delivered, since its values could otherwise be guessed."""
    field = content_type.seen_by(visitor).key_field
    if field is None:
        return None
    try:
        value = field.kind.clean(field.kind.from_text(key), field.options)
    except Invalid:
        return None
    claim = next(iter(unique_hashes(field, DraftOrLive.LIVE.value, value).values()), "")
    site, overlay = visitor.site, visitor.overlay
    if previewed := overlay.by_key_claim.get(claim):
        return load_snapshots(visitor, site, [previewed], DraftOrLive.LIVE).get(previewed)
    entry = load_live_by_unique_value(visitor, site, claim)
    if entry is None and content_type.id in overlay.revised_types:
        # The revision may be what makes this field the key.
        stored = iter_snapshots(visitor, site, content_type, DraftOrLive.LIVE)
        return next((each for each in stored if each.data.get(field.id) == value), None)
    return None if entry and entry.id in overlay.entries else entry
