"""Operators' pages for people: adding them, their role, their password and their tokens."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from cms.admin.decorators import action, page
from cms.admin.forms import post_data, problems_as_form_errors
from cms.admin.navigation import SidebarLink, SidebarSection, sidebar
from cms.core.actor import Actor, Role
from cms.people.actions import add_person, new_password, set_active, set_password
from cms.people.members import set_role
from cms.people.queries import find_person, people_documents, person_document
from cms.people.tokens import list_tokens

_ROLES = [
    (Role.EDITOR, "Editor: writes, reviews and publishes"),
    (Role.OPERATOR, "Operator: also manages agents, sites and people"),
]


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=_ROLES, coerce=Role, initial=Role.EDITOR, widget=forms.RadioSelect)


class PersonForm(RoleForm):
    name = forms.CharField(help_text="They sign in with this. A password is made for them.")


@sidebar
def people_link(actor: Actor, site: object) -> Iterator[SidebarLink]:
    yield SidebarLink(SidebarSection.INSTALLATION, "People", reverse("admin:people"), "group", order=20)


@page("people/", "people", role=Role.OPERATOR)
def people_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = PersonForm(post_data(request))
    if form.is_valid():
        with problems_as_form_errors(form):
            password = new_password()
            user = add_person(actor, form.cleaned_data["name"], form.cleaned_data["role"], password)
            return _person_page(request, actor, user.username, password=password)
    documents = people_documents(actor)
    return render(request, "people/list.html", {"people": documents, "form": form})


@page("people/<name>/", "person", role=Role.OPERATOR)
def person(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    form = RoleForm(post_data(request))
    if form.is_valid():
        with problems_as_form_errors(form, {"name": "role"}):
            set_role(actor, name, form.cleaned_data["role"])
            messages.success(request, f"`{name}` is now an {form.cleaned_data['role']}.")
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
    messages.success(request, f"`{name}` can sign in again.")
    return redirect("admin:person", name)


@action("people/<name>/password/", "reset-password", role=Role.OPERATOR)
def reset_password(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    password = new_password()
    set_password(actor, name, password)
    return _person_page(request, actor, name, password=password)


def _person_page(request: HttpRequest, actor: Actor, name: str, **shown: Any) -> HttpResponse:
    document = person_document(find_person(actor, name))
    context = {
        "person": document,
        "is_self": name == actor.author.name,
        "form": RoleForm(initial=document),
        "tokens": list_tokens(actor, name).filter(revoked_at=None),
    }
    return render(request, "people/person.html", context | shown)
