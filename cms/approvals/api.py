from django.http import HttpResponse
from django.urls import path
from rest_framework.request import Request

from cms.api.routes import route
from cms.api.views import SiteView
from cms.approvals.actions import create_approval_rule, delete_approval_rule, update_approval_rule
from cms.approvals.queries import find_approval_rule, list_approval_rules
from cms.approvals.shapes import ApprovalRuleChange, NewApprovalRule
from cms.core.idempotency import Deed
from cms.core.paging import Paging, paginate_by_name
from cms.permissions.resources import Action


class ApprovalRuleListView(SiteView):
    @route("List the approval rules", action=Action.MANAGE, query=Paging, answer=NewApprovalRule, page=True)
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        rules = {name: rule.document for name, rule in list_approval_rules(self.actor, self.site).items()}
        return self.page(paginate_by_name(rules, self.query, name=f"approval-rules/{self.site.id}"))

    @route(
        "Add an approval rule", action=Action.MANAGE, body=NewApprovalRule, answer=NewApprovalRule, status=201
    )
    def post(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.write(
            Deed(lambda: create_approval_rule(self.actor, self.site, self.json).document(), dict)
        )


class ApprovalRuleDetailView(SiteView):
    @route("Read an approval rule", action=Action.MANAGE, answer=NewApprovalRule)
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.answer(find_approval_rule(self.actor, self.site, kwargs["rule"]).document())

    @route("Change an approval rule", action=Action.MANAGE, body=ApprovalRuleChange, answer=NewApprovalRule)
    def patch(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.write(
            Deed(
                lambda: update_approval_rule(self.actor, self.site, kwargs["rule"], self.json).document(),
                dict,
            )
        )

    @route("Remove an approval rule", action=Action.MANAGE)
    def delete(self, request: Request, **kwargs: str) -> HttpResponse:
        gone = {"name": kwargs["rule"], "deleted": True}
        return self.write(
            Deed(lambda: delete_approval_rule(self.actor, self.site, kwargs["rule"]), lambda _: gone)
        )


urlpatterns = [
    path("sites/<site>/approval-rules", ApprovalRuleListView.as_view()),
    path("sites/<site>/approval-rules/<rule>", ApprovalRuleDetailView.as_view()),
]
