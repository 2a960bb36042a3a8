"""The routes by which a front end finds its pages."""

from datetime import datetime
from typing import Any

from django.http import HttpResponse
from django.urls import path
from pydantic import BaseModel, Field, RootModel
from rest_framework.request import Request

from cms.api.routes import route
from cms.delivery.api import BaseDeliveryView, DeliveredEntry
from cms.delivery.pages import PageQuery, SitemapQuery, TreeQuery, deliver_page, deliver_sitemap, deliver_tree


class PageLink(BaseModel):
    id: str
    title: Any
    path: str | None


class DeliveredPage(DeliveredEntry):
    locale: str
    locales: dict[str, str] = Field(description="Its path in each locale in which it is live.")
    ancestors: list[PageLink] = Field(description="From the top down.")


class MovedPage(BaseModel):
    moved_to: str


class PageAnswer(RootModel[DeliveredPage | MovedPage]):
    pass


class DeliveredTreeNode(PageLink):
    children: list["DeliveredTreeNode"]


class DeliveredTree(BaseModel):
    children: list[DeliveredTreeNode]
    truncated: bool = Field(
        description="Whether levels were left out for their size. Ask for them by `root`."
    )


class SitemapItem(BaseModel):
    id: str
    type: str
    locale: str
    path: str
    published_at: datetime


class DeliveredPageView(BaseDeliveryView):
    @route("Read the live page at a path", public=True, query=PageQuery, answer=PageAnswer)
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.answer(self.read(lambda visitor: deliver_page(visitor, self.query, self.base)))


class DeliveredTreeView(BaseDeliveryView):
    @route("Read a type's live tree", public=True, query=TreeQuery, answer=DeliveredTree)
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.answer(self.read(lambda visitor: deliver_tree(visitor, self.query)))


class SitemapView(BaseDeliveryView):
    @route("List every live path", public=True, query=SitemapQuery, answer=SitemapItem, page=True)
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.page_at("-/sitemap", self.read(lambda visitor: deliver_sitemap(visitor, self.query)))


urlpatterns = [
    path("delivery/<site>/-/page", DeliveredPageView.as_view()),
    path("delivery/<site>/-/tree", DeliveredTreeView.as_view()),
    path("delivery/<site>/-/sitemap", SitemapView.as_view()),
]
