"""The feed of what is delivered."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import ClassVar, Literal

from django.http import HttpResponse
from django.urls import path
from pydantic import Field
from rest_framework.request import Request

from cms.api.json_http import json_response
from cms.api.routes import route
from cms.core.batches import batched
from cms.delivery.api import BaseDeliveryView
from cms.delivery.documents import Document, delivery_documents
from cms.delivery.queries import DeliveryQuery
from cms.delivery.visitor import Visitor
from cms.entries.models import LIVE
from cms.feed.following import read_feed
from cms.feed.queries import ChangesDocument, FeedQuery, FeedResult, serialize_in_sight
from cms.feed.reader import FeedReader

# A page of large entries ends early, so the rest should not be rendered.
_RENDERED_AT_A_TIME = 25


class DeliveredChangesQuery(FeedQuery):
    render: Literal["html"] | None = Field(None, description="Markdown and HTML fields as cleaned HTML.")
    fallback: bool = Field(
        True, description="With `false`, a field that has no value in `locale` is left out."
    )
    preview: ClassVar[None] = None


class DeliveredChange(FeedResult):
    published_at: datetime | None = Field(None, description="With `data=true`.")
    first_published_at: datetime | None = Field(None, description="With `data=true`.")


class DeliveredChangesDocument(ChangesDocument):
    results: list[DeliveredChange]  # type: ignore[assignment]


class DeliveredChangesView(BaseDeliveryView):
    @route(
        "List every live entry, and then those that changed",
        name="list_live_changes",
        public=True,
        query=DeliveredChangesQuery,
        answer=DeliveredChangesDocument,
    )
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        # No cache may keep it: a kept first page would hand out a cursor that has expired.
        return json_response(self.read(self._changes))

    def _changes(self, visitor: Visitor) -> Document:
        query = self.query
        query.check(visitor.site, "render", "fallback")
        reader = FeedReader(visitor, visitor.site, LIVE, visitor.delivery_token_id)

        def show(entry_ids: Sequence[str]) -> Iterator[Document | None]:
            asked = DeliveryQuery(**query.model_dump(include={"locale", "render", "fallback"}))
            entries = serialize_in_sight(reader, asked.live(), entry_ids)
            for some in batched(entries, _RENDERED_AT_A_TIME):
                shaped = iter(delivery_documents(visitor, [*filter(None, some)], asked.style(self.base)))
                yield from (each and next(shaped) for each in some)

        return read_feed(
            reader, query.after or None, query.limit, query.max_bytes, show if query.data else None
        )


urlpatterns = [path("delivery/<site>/-/changes", DeliveredChangesView.as_view())]
