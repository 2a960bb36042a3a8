from django.http import HttpResponse
from django.urls import path
from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema
from rest_framework.request import Request

from cms.api.routes import route
from cms.api.views import SiteView
from cms.audit.queries import audit_entries
from cms.core.paging import Paging
from cms.entries.shapes import ViewChoice, split_names
from cms.schema.site_schema import get_content_type


class AuditQuery(Paging):
    count: SkipJsonSchema[bool] = False
    type: str | None = None
    problem: list[str] = Field(
        default_factory=list,
        description="`missing_alt`, `dead_link`, `missing_translation`, `stale_translation` or a check's name.",
    )
    view: ViewChoice = None


class AuditRow(BaseModel):
    entry: str
    type: str
    title: str | None
    field: str | None = Field(description="`body`, or in one locale `body.de`.")
    problem: str
    excerpt: str


class AuditView(SiteView):
    @route(
        "Find problems in a site's content",
        name="audit_entries",
        tool="audit_entries",
        query=AuditQuery,
        answer=AuditRow,
        page=True,
    )
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        query = self.query
        only = None if query.type is None else get_content_type(self.actor, self.site, query.type)
        problems = split_names(*query.problem)
        return self.page(
            audit_entries(self.actor, self.site, query, content_type=only, problems=problems, view=query.view)
        )


urlpatterns = [path("sites/<site>/audit", AuditView.as_view())]
