"""Operators' pages for people: adding them, their role, their password and their tokens."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from cms.admin.decorators import action, page
from cms.admin.forms import post_data, problems_as_form_errors
from cms.admin.navigation import SidebarSection, get_frame, sidebar_link
from cms.admin.person_sign_in import send_or_show_link
from cms.core.actor import Actor, Role
from cms.core.token_revocations import not_revoked
from cms.people.actions import add_person, new_password, set_active, set_password
from cms.people.held_roles import role_labels_by_site
from cms.people.members import set_role
from cms.people.queries import find_person, people_documents, person_document
from cms.people.tokens import list_tokens
from cms.schema.site_schema import SiteSchema
from cms.signin.queries import sign_in_state

_EVERY_SITE = [
    (Role.VIEWER, "Viewer: reads"),
    (Role.AUTHOR, "Author: also writes, and sends for review"),
    (Role.EDITOR, "Editor: also reviews and publishes"),
    (Role.MANAGER, "Manager: also manages a site's members and settings"),
    (Role.OPERATOR, "Operator: also manages agents, sites and people"),
    (Role.AUDITOR, "Auditor: reads content, events and agents' calls, and changes nothing"),
]


class RoleForm(forms.Form):
    role = forms.ChoiceField(
        choices=[("", "None: only the sites that they are a member of"), *_EVERY_SITE],
        required=False,
        widget=forms.RadioSelect,
    )


class PersonForm(forms.Form):
    name = forms.CharField(help_text="They sign in with this.")
    email = forms.EmailField(required=False, help_text="For their invitation, and for notifications.")
    role = forms.ChoiceField(initial=Role.EDITOR)

    def __init__(self, data: QueryDict | None, sites: Sequence[SiteSchema], first: str | None) -> None:
        super().__init__(data, initial={"role": f"{first}/{Role.AUTHOR}"} if first else None)
        labels = role_labels_by_site(site.slug for site in sites)
        self.fields["role"].choices = [  # type: ignore[attr-defined]
            ("In every site", [(role.value, f"{role.capitalize()} in every site") for role in Role]),
            *(
                (
                    f"Only in {site.name}",
                    [
                        (f"{site.slug}/{name}", f"{label} in {site.name}")
                        for name, label in labels[site.slug].items()
                        if name != Role.OPERATOR
                    ],
                )
                for site in sites
            ),
        ]

    def clean(self) -> dict[str, Any]:
        site, _, role = self.cleaned_data.get("role", "").rpartition("/")
        return self.cleaned_data | {"site": site or None, "role": role}


sidebar_link(SidebarSection.INSTALLATION, "People", "admin:people", "group", order=20)


@page("people/", "people", role=Role.OPERATOR)
def people_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    sites = get_frame(request).sites
    form = PersonForm(post_data(request), sites, request.GET.get("site"))
    if form.is_valid():
        with problems_as_form_errors(form):
            typed = form.cleaned_data
            user = add_person(
                actor, typed["name"], typed["role"], None, site=typed["site"], email=typed["email"]
            )
            return send_or_show_link(request, actor, user.username)
    documents = _with_site_roles(people_documents(actor), sites)
    return render(request, "people/list.html", {"people": documents, "form": form})


@page("people/<name>/", "person", role=Role.OPERATOR)
def person(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    form = RoleForm(post_data(request))
    if form.is_valid():
        with problems_as_form_errors(form, {"name": "role"}):
            role = form.cleaned_data["role"]
            set_role(actor, name, role or None)
            messages.success(
                request, f"In every site, `{name}` now has {f'the role {role}' if role else 'no role'}."
            )
            return redirect("admin:person", name)
    return _person_page(request, actor, name, **({"form": form} if form.is_bound else {}))


@action("people/<name>/disable/", "disable-person", role=Role.OPERATOR)
def disable(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    set_active(actor, name, active=False)
    messages.success(request, f"`{name}` can no longer sign in or use a token.")
    return redirect("admin:person", name)


@action("people/<name>/enable/", "enable-person", role=Role.OPERATOR)
def enable(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    set_active(actor, name, active=True)
    messages.success(request, f"`{name}` can sign in again, and any API tokens of theirs work again.")
    return redirect("admin:person", name)


@action("people/<name>/password/", "reset-password", role=Role.OPERATOR)
def reset_password(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    # Nobody is told this one. It only ends the old password and its sessions.
    set_password(actor, name, new_password())
    return send_or_show_link(request, actor, name)


def _with_site_roles(people: list[dict[str, Any]], sites: Sequence[SiteSchema]) -> list[dict[str, Any]]:
    labels = role_labels_by_site(site.slug for site in sites)
    for each in people:
        held = each["roles"]
        each["site_roles"] = [
            (site, labels[site.slug][held[site.slug]]) for site in sites if site.slug in held
        ]
    return people


def _person_page(request: HttpRequest, actor: Actor, name: str, **shown: Any) -> HttpResponse:
    (document,) = _with_site_roles([person_document(find_person(actor, name))], get_frame(request).sites)
    context = {
        "person": document,
        "is_self": name == actor.author.name,
        "form": RoleForm(initial={"role": document["role"] or ""}),
        "sign_in": sign_in_state(actor, name),
        "tokens": not_revoked(list_tokens(actor, name)),
    }
    return render(request, "people/person.html", context | shown)
