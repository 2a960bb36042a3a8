"""A site's roles, and its members."""

from collections import Counter

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from cms.admin.decorators import action, page
from cms.admin.entry_titles import replace_ids_with_titles
from cms.admin.forms import post_data, problems_as_form_errors
from cms.admin.navigation import SidebarSection, get_frame, sidebar_link
from cms.core.actor import Actor, Role
from cms.people.members import list_members, may_give, member_document, set_role
from cms.people.queries import list_people
from cms.permissions.explain import explain_role
from cms.permissions.roles import AUDITOR
from cms.roles.actions import delete_role
from cms.roles.queries import list_roles, role_document, role_labels
from cms.schema.site_schema import get_site


class MemberForm(forms.Form):
    name = forms.CharField(
        help_text="The name that they sign in with.",
        widget=forms.TextInput({"list": "people", "autocomplete": "off"}),
    )


sidebar_link(SidebarSection.SITE_SETTINGS, "Members", "admin:members", "groups", order=1)
sidebar_link(SidebarSection.SITE_SETTINGS, "Roles", "admin:roles", "badge", order=2)


@page("sites/<slug:site>/roles/", "roles", role=Role.MANAGER)
def role_list(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema, rows = get_site(actor, site), []
    held = Counter(each["role"] for each in list_members(actor, site))
    for role in list_roles(actor, schema):
        shown = role_document(schema, role)
        sentences = replace_ids_with_titles(actor, [schema], explain_role(shown["types"], role.rights))
        is_within = may_give(actor, site, role)
        rows.append(shown | {"sentences": sentences, "members": held[role.name], "is_within": is_within})
    return render(request, "roles/list.html", {"site": schema, "roles": rows})


@action("sites/<slug:site>/roles/<name>/remove/", "remove-role", role=Role.MANAGER)
def remove_role(request: HttpRequest, actor: Actor, site: str, name: str) -> HttpResponse:
    delete_role(actor, get_site(actor, site), name)
    messages.success(request, "The role is removed.")
    return redirect("admin:roles", site)


@page("sites/<slug:site>/members/", "members", role=Role.MANAGER)
def member_list(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema = get_site(actor, site)
    givable = {role.name: role.label for role in list_roles(actor, schema) if may_give(actor, site, role)}
    form = MemberForm(post_data(request))
    form.fields["role"] = forms.ChoiceField(choices=list(givable.items()), initial=Role.AUTHOR)
    if form.is_valid():
        name, role = form.cleaned_data["name"], form.cleaned_data["role"]
        with problems_as_form_errors(form):
            set_role(actor, name, role, site)
            messages.success(request, f"{name} is now “{givable[role]}” in {schema.name}.")
            return _back_to_members(actor, site, name)
    labels = role_labels(schema)
    context = {
        "site": schema,
        "form": form,
        "givable": givable,
        "members": [
            each | {"label": AUDITOR.label, "is_changeable": False}
            if each["every_site"] and each["role"] == AUDITOR.name
            else each | {"label": labels.get(each["role"]), "is_changeable": each["role"] in givable}
            for each in list_members(actor, site)
        ],
        # A manager is not shown the people of other sites.
        "people": list_people(actor).filter(is_active=True) if get_frame(request).is_operator else [],
    }
    return render(request, "roles/members.html", context)


@action("sites/<slug:site>/members/<name>/remove/", "remove-member", role=Role.MANAGER)
def remove_member(request: HttpRequest, actor: Actor, site: str, name: str) -> HttpResponse:
    set_role(actor, name, None, site)
    if role := member_document(actor, site, name)["role"]:
        messages.success(request, f"{name} is “{role.capitalize()}” here again, as in every site.")
    else:
        messages.success(request, f"{name} can no longer open this site.")
    return _back_to_members(actor, site, name)


def _back_to_members(actor: Actor, site: str, changed: str) -> HttpResponse:
    # Whoever changed their own role may no longer open that page.
    return redirect("admin:index") if changed == actor.author.name else redirect("admin:members", site)
