"""Operators' pages for a site's webhooks and their delivery log."""

from collections.abc import Mapping
from typing import Any

import orjson
from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse

from cms.admin.decorators import action, page, redirect_back
from cms.admin.forms import get_paging, post_data, problems_as_form_errors
from cms.admin.navigation import SidebarSection, sidebar_link
from cms.admin.settings_form import SettingsForm
from cms.core.actor import Actor, Role
from cms.schema.site_schema import get_site
from cms.webhooks import actions
from cms.webhooks.event_labels import describe_pattern, event_choices
from cms.webhooks.models import Delivery, Webhook
from cms.webhooks.queries import TROUBLED, find_webhook, list_deliveries, list_webhooks, webhook_document

_WEBHOOK = "sites/<slug:site>/webhooks/<webhook_id>/"


class WebhookForm(SettingsForm):
    url = forms.CharField(label="URL", widget=forms.URLInput({"placeholder": "https://"}))
    name = forms.CharField(required=False, max_length=200, help_text="Left empty, it is the URL's host.")
    format = forms.ChoiceField(choices=Webhook.Format.choices, required=False)
    events = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple, error_messages={"required": "Choose at least one event."}
    )
    active = forms.BooleanField(required=False, help_text="While it is off, nothing is sent.")

    def __init__(self, data: QueryDict | None, initial: Mapping[str, Any]) -> None:
        super().__init__(data, initial=dict(initial))
        self.fields["events"].choices = event_choices(initial["events"])  # type: ignore[attr-defined]

    @property
    def event_groups(self) -> list[tuple[str, list[Any], bool]]:
        """Each group's title, its boxes, and whether any is ticked."""
        boxes = {box.data["value"]: box for box in self["events"].subwidgets}
        groups = [
            (title, [boxes[value] for value, _ in own])
            for title, own in self.fields["events"].choices  # type: ignore[attr-defined]
        ]
        return [(title, own, any(box.data["selected"] for box in own)) for title, own in groups]

    def clean_name(self) -> str | None:
        return self.cleaned_data["name"] or None

    def clean_format(self) -> str | None:
        return self.cleaned_data["format"] or None


sidebar_link(SidebarSection.SITE_SETTINGS, "Webhooks", "admin:webhooks", "webhook", order=40)


@page("sites/<slug:site>/webhooks/", "webhooks", role=Role.MANAGER)
def webhooks(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    found = list_webhooks(actor, get_site(actor, site), get_paging(request))
    rows = [each | {"events": list(map(describe_pattern, each["events"]))} for each in found.results]
    return render(request, "webhooks/list.html", {"site": site, "page": found, "webhooks": rows})


@page("sites/<slug:site>/webhooks/new/", "new-webhook", role=Role.MANAGER)
def new_webhook(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    opened = get_site(actor, site)
    form = WebhookForm(
        post_data(request), {"events": ["entry.published", "entry.unpublished"], "active": True}
    )
    if form.is_valid():
        with problems_as_form_errors(form):
            made = actions.create_webhook(actor, opened, form.values)
            return _log_page(request, actor, site, made.id, secret=made.secret)
    return render(request, "webhooks/form.html", {"site": site, "form": form})


@page(_WEBHOOK, "webhook", role=Role.MANAGER)
def webhook_log(request: HttpRequest, actor: Actor, site: str, webhook_id: str) -> HttpResponse:
    return _log_page(request, actor, site, webhook_id)


@page(f"{_WEBHOOK}edit/", "edit-webhook", role=Role.MANAGER)
def edit_webhook(request: HttpRequest, actor: Actor, site: str, webhook_id: str) -> HttpResponse:
    opened = get_site(actor, site)
    webhook = webhook_document(find_webhook(actor, opened, webhook_id))
    form = WebhookForm(post_data(request), webhook)
    if form.is_valid():
        with problems_as_form_errors(form):
            actions.update_webhook(actor, opened, webhook_id, form.changed_values)
            messages.success(request, "The webhook is saved.")
            return redirect("admin:webhook", site, webhook_id)
    return render(request, "webhooks/form.html", {"site": site, "form": form, "webhook": webhook})


@action(f"{_WEBHOOK}test/", "test-webhook", role=Role.MANAGER)
def send_test_button(request: HttpRequest, actor: Actor, site: str, webhook_id: str) -> HttpResponse:
    actions.send_test(actor, get_site(actor, site), webhook_id)
    messages.success(request, "A test is on its way. Reload this page to see the answer.")
    return redirect("admin:webhook", site, webhook_id)


@action(f"{_WEBHOOK}deliveries/<delivery_id>/resend/", "resend-delivery", role=Role.MANAGER)
def resend_button(
    request: HttpRequest, actor: Actor, site: str, webhook_id: str, delivery_id: str
) -> HttpResponse:
    actions.resend(actor, get_site(actor, site), webhook_id, delivery_id)
    messages.success(request, "It is being sent again, as a new delivery.")
    return redirect_back(request, reverse("admin:webhook", args=[site, webhook_id]))


@action(f"{_WEBHOOK}rotate/", "rotate-webhook", role=Role.MANAGER)
def rotate_secret_button(request: HttpRequest, actor: Actor, site: str, webhook_id: str) -> HttpResponse:
    rotated = actions.rotate_secret(actor, get_site(actor, site), webhook_id)
    return _log_page(request, actor, site, webhook_id, secret=rotated.secret)


@action(f"{_WEBHOOK}delete/", "delete-webhook", role=Role.MANAGER)
def delete_webhook_button(request: HttpRequest, actor: Actor, site: str, webhook_id: str) -> HttpResponse:
    actions.delete_webhook(actor, get_site(actor, site), webhook_id)
    messages.success(request, "The webhook is removed.")
    return redirect("admin:webhooks", site)


def _log_page(
    request: HttpRequest, actor: Actor, site: str, webhook_id: str, secret: str = ""
) -> HttpResponse:
    opened, status = get_site(actor, site), request.GET.get("status", "")
    # A delivery is given up only after two days, and its failures must show before that.
    wanted = TROUBLED if status == Delivery.Status.FAILED else status
    found = list_deliveries(actor, opened, webhook_id, get_paging(request, 25), status=wanted)
    context = {
        "site": site,
        "webhook": webhook_document(webhook := find_webhook(actor, opened, webhook_id)),
        "throttled_until": webhook.throttled_until,
        "secret": secret,
        "tabs": [(value, label, value == status) for value, label in [("", "All"), *Delivery.Status.choices]],
        "deliveries": [
            each
            | {
                "label": describe_pattern(each["event"]),
                "payload": orjson.dumps(
                    each["payload"], option=orjson.OPT_INDENT_2 | orjson.OPT_UTC_Z
                ).decode(),
            }
            for each in found.results
        ],
        "next": found.cursor,
    }
    return render(request, "webhooks/log.html", context)
