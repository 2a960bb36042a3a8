"""The undo button: choosing how far back, then what was prepared and what is kept."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.admin.credential_buttons import credential_context
from agents.credentials.models import Credential
from agents.undo.actions import undo_credential, undo_document
from cms.admin.decorators import page
from cms.admin.entry_titles import titles_across
from cms.admin.forms import post_data, problems_as_form_errors
from cms.admin.message_wording import field_label
from cms.admin.navigation import get_frame
from cms.changesets.reverts.entry_operations import KeptChange
from cms.core.actor import Actor, Role
from cms.schema.site_schema import get_site

_KEPT_SHOWN = 100
_SPANS = {
    "1h": "The last hour",
    "6h": "The last 6 hours",
    "1d": "The last day",
    "7d": "The last week",
    "all": "All it ever did",
    "moment": "Since a moment",
}


class UndoForm(forms.Form):
    span = forms.ChoiceField(
        label="How far back", choices=_SPANS.items(), initial="1h", widget=forms.RadioSelect
    )
    moment = forms.DateTimeField(
        label="That moment", required=False, widget=forms.DateTimeInput({"type": "datetime-local"})
    )
    # The browser's script fills it. Without that, the page says UTC.
    moment_offset = forms.RegexField(r"^[+-]\d\d:\d\d$", required=False, widget=forms.HiddenInput)

    def clean_moment(self) -> Any:
        moment, is_wanted = self.cleaned_data["moment"], self.cleaned_data.get("span") == "moment"
        if is_wanted != bool(moment):
            raise forms.ValidationError("Give a moment and choose “Since a moment”, or do neither.")
        return moment

    def since(self, credential: Credential) -> str:
        span = self.cleaned_data["span"]
        if moment := self.cleaned_data["moment"]:
            return moment.replace(tzinfo=None).isoformat() + (self.cleaned_data["moment_offset"] or "Z")
        return credential.created_at.isoformat() if span == "all" else span


def _label(actor: Actor, kept: KeptChange) -> str | None:
    return kept["field"] and field_label(get_site(actor, kept["site"]), kept["field"])


@page("credentials/<credential_id>/undo/", "undo-credential", role=Role.OPERATOR)
def undo(request: HttpRequest, actor: Actor, credential_id: str) -> HttpResponse:
    context, form = credential_context(request, actor, credential_id), UndoForm(post_data(request))
    if form.is_valid():
        with problems_as_form_errors(form, {"since": "moment"}):
            report = undo_document(
                actor, undo_credential(actor, credential_id, form.since(context["stored"]))
            )
            kept = report["kept"][:_KEPT_SHOWN]
            titles = titles_across(actor, get_frame(request).sites, {each["entry"] for each in kept} - {None})
            context |= {
                "report": report,
                "kept": [
                    each | {"title": titles.get(each["entry"]), "label": _label(actor, each)} for each in kept
                ],
            }
            return render(request, "agents/undone.html", context)
    return render(request, "agents/undo.html", context | {"form": form})
