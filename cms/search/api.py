from typing import Literal

from django.http import HttpResponse
from django.urls import path
from pydantic import BaseModel, Field
from rest_framework.request import Request

from cms.api.routes import route
from cms.api.views import SiteView
from cms.core.paging import Paging
from cms.entries.shapes import ViewChoice
from cms.schema.site_schema import get_content_type
from cms.search.passages.finding import find_passages
from cms.search.passages.shapes import PassagesDocument, QuestionQuery
from cms.search.pool import PassagePool
from cms.search.queries import search_entries


class SearchQuery(Paging):
    q: str = Field(description="Words that must all occur. Never query syntax.")
    type: str | None = None
    view: ViewChoice = None


class SearchResult(BaseModel):
    id: str
    type: str
    title: str | None
    version: int
    status: Literal["draft", "live", "changed"]
    field: str | None
    snippet: str = Field(description="Plain text from `field`.")


class SearchView(SiteView):
    @route(
        "Search a site, best first",
        name="search_entries",
        tool="list_entries",
        query=SearchQuery,
        answer=SearchResult,
        page=True,
    )
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        query = self.query
        only = None if query.type is None else get_content_type(self.actor, self.site, query.type)
        return self.page(
            search_entries(self.actor, self.site, query.q, query, content_type=only, view=query.view)
        )


class PassagesQuery(QuestionQuery):
    __doc__ = QuestionQuery.__doc__

    view: ViewChoice = None
    status: Literal["draft", "live", "changed"] | None = None


class PassagesView(SiteView):
    @route(
        "Find the passages that answer a question",
        name="find_passages",
        tool="find_passages",
        query=PassagesQuery,
        answer=PassagesDocument,
    )
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        query, actor, site = self.query, self.actor, self.site
        types = None if query.type is None else [get_content_type(actor, site, query.type)]
        filters = query.model_dump(include={"id__in", "status"}, exclude_none=True) | query.model_extra
        pool = PassagePool(actor, site, types, view=query.view, locale=query.locale, filters=filters)
        return self.answer(find_passages(pool, query.q, query.limit))


urlpatterns = [
    path("sites/<site>/search", SearchView.as_view()),
    path("sites/<site>/passages", PassagesView.as_view()),
]
