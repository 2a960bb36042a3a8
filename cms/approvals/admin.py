"""The pages on which a site's approval rules are made and changed."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from cms.admin.decorators import action, page
from cms.admin.forms import post_data, problems_as_form_errors
from cms.admin.navigation import SidebarSection, sidebar_link
from cms.admin.settings_form import SettingsForm
from cms.approvals.actions import create_approval_rule, delete_approval_rule, update_approval_rule
from cms.approvals.queries import find_approval_rule, list_approval_rules, role_may_approve, site_roles
from cms.approvals.shapes import MOST_APPROVALS
from cms.core.actor import Actor, Role
from cms.entries.writing.approval_gate import Approver, RuleTally
from cms.people.held_roles import people_in_site
from cms.schema.site_schema import SiteSchema, get_site

_RULES = "sites/<slug:site>/approval-rules/"


class ApprovalRuleForm(SettingsForm):
    name = forms.CharField(max_length=64, help_text="It is shown on each change set that waits for it.")
    types = forms.MultipleChoiceField(
        required=False, widget=forms.CheckboxSelectMultiple, help_text="With none ticked, every type."
    )
    approvals = forms.IntegerField(label="Approvals needed", min_value=1, max_value=MOST_APPROVALS)
    roles = forms.MultipleChoiceField(
        label="From the roles",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked, whoever may approve.",
    )
    not_author = forms.BooleanField(
        label="Not from an author",
        required=False,
        help_text="Whoever wrote or proposed a change, or started the task that did, cannot approve it.",
    )

    def __init__(
        self, actor: Actor, site: SiteSchema, data: QueryDict | None, initial: Mapping[str, Any]
    ) -> None:
        super().__init__(data, initial=dict(initial))
        # One that the rule names is offered even if it may no longer approve, so that it is not dropped unseen.
        roles = {name: name for name in initial.get("roles", ())} | {
            name: role.label
            for name, role in site_roles(site).items()
            if role_may_approve(role, site.resource)
        }
        choices = {
            "types": [(each.name, each.label) for each in actor.readable_types(site)],
            "roles": list(roles.items()),
        }
        for name, offered in choices.items():
            self.fields[name].choices = offered  # type: ignore[attr-defined]


sidebar_link(SidebarSection.SITE_SETTINGS, "Approval rules", "admin:approval-rules", "approval", order=4)


@page(_RULES, "approval-rules", role=Role.MANAGER)
def approval_rules(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema = get_site(actor, site)
    rules, readable = list_approval_rules(actor, schema).values(), actor.readable_types(schema)
    everyone = [Approver(each, is_author=False) for each in people_in_site(schema.id)]
    rows = []
    for rule in rules:
        types = [each for each in readable if rule.covers(each.name)]
        # Each type needs enough approvers of its own.
        tallies = [RuleTally(rule, [each.resource], everyone) for each in types]
        names = sorted({each.person.author.name for tally in tallies for each in tally.counted})
        rows.append((rule, types, names, any(each.missing for each in tallies)))
    return render(request, "approvals/list.html", {"site": site, "rows": rows})


@page(f"{_RULES}new/", "new-approval-rule", role=Role.MANAGER)
def new_approval_rule(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema = get_site(actor, site)
    form = ApprovalRuleForm(actor, schema, post_data(request), {"approvals": 1, "not_author": True})
    if form.is_valid():
        with problems_as_form_errors(form):
            create_approval_rule(actor, schema, form.values)
            messages.success(request, "The rule is in force.")
            return redirect("admin:approval-rules", site)
    return render(request, "approvals/form.html", {"site": site, "form": form})


@page(f"{_RULES}<rule>/edit/", "edit-approval-rule", role=Role.MANAGER)
def edit_approval_rule(request: HttpRequest, actor: Actor, site: str, rule: str) -> HttpResponse:
    schema = get_site(actor, site)
    found = find_approval_rule(actor, schema, rule)
    form = ApprovalRuleForm(actor, schema, post_data(request), found.document())
    if form.is_valid():
        with problems_as_form_errors(form):
            update_approval_rule(actor, schema, rule, form.changed_values)
            messages.success(request, "The rule is saved.")
            return redirect("admin:approval-rules", site)
    return render(request, "approvals/form.html", {"site": site, "form": form, "rule": found})


@action(f"{_RULES}<rule>/remove/", "remove-approval-rule", role=Role.MANAGER)
def remove_approval_rule(request: HttpRequest, actor: Actor, site: str, rule: str) -> HttpResponse:
    delete_approval_rule(actor, get_site(actor, site), rule)
    messages.success(request, "The rule is removed.")
    return redirect("admin:approval-rules", site)
