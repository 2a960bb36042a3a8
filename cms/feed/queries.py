"""The feed on REST and MCP."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, Field

from cms.core import limits
from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.core.paging import Paging
from cms.core.shapes import Shape
from cms.entries.models import DRAFT
from cms.entries.reading.serializing import ReadOptions, serialize_entries
from cms.entries.reading.snapshots import load_snapshots
from cms.feed.following import Document, read_feed
from cms.feed.reader import FeedReader
from cms.schema.site_schema import SiteSchema


class FeedQuery(Shape):
    max_bytes: ClassVar[int] = Paging.max_bytes

    after: str | None = Field(None, max_length=4000, description="The last answer's `after`.")
    limit: int = Field(limits.PAGE_SIZE, ge=1, le=limits.PAGE_SIZE)
    data: bool = Field(False, description="Add each entry's data.")
    locale: str | None = None

    def check(self, site: SiteSchema, *shaping: str) -> None:
        """`shaping` are further parameters that only shape data."""
        for name in ("locale", *shaping):
            if not self.data and getattr(self, name) != type(self).model_fields[name].default:
                raise Invalid.at(name, "This shapes each entry's data, so it needs `data=true`.")
        site.check_locale(self.locale)


class ChangesQuery(FeedQuery):
    view: Literal["draft", "live"] | None = None
    resolved: bool = Field(False, description="Inline facts.")


class FeedResult(BaseModel):
    id: str
    type: str
    removed: bool = Field(description="It has left your sight.")
    version: int | None = Field(None, description="With `data=true`, except in delivery.")
    path: str | None = Field(None, description="With `data=true`, if its type has a `path`.")
    data: dict[str, Any] | None = Field(None, description="With `data=true`, unless it is removed.")


class ChangesDocument(BaseModel):
    results: list[FeedResult]
    after: str = Field(description="Send this next time, also after an empty answer.")
    more: bool = Field(description="Ask again at once.")


def list_changes(actor: Actor, site: SiteSchema, query: ChangesQuery) -> Document:
    query.check(site, "resolved")
    reader = FeedReader(actor, site, query.view or DRAFT)
    options = ReadOptions(reader.view, query.locale, resolved=query.resolved, with_path=True)
    show = partial(_with_data, reader, options) if query.data else None
    return read_feed(reader, query.after or None, query.limit, query.max_bytes, show)


def serialize_in_sight(
    reader: FeedReader, options: ReadOptions, entry_ids: Sequence[str]
) -> Iterator[Document | None]:
    """For each id in turn its document, or None."""
    loaded = load_snapshots(reader.actor, reader.site, entry_ids, reader.view)
    found = {key: loaded[key] for key in entry_ids if key in loaded and not loaded[key].deleted}
    documents = serialize_entries(reader.actor, reader.site, list(found.values()), options)
    return (next(documents) if key in found else None for key in entry_ids)


def _with_data(
    reader: FeedReader, options: ReadOptions, entry_ids: Sequence[str]
) -> Iterator[Document | None]:
    for each in serialize_in_sight(reader, options, entry_ids):
        yield each and {key: each[key] for key in ("version", "path", "data") if key in each}
