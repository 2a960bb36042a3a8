from typing import Any

from django.http import HttpResponse
from django.urls import path
from rest_framework.request import Request

from cms.api.routes import route
from cms.api.views import SiteView
from cms.core.actor import Actor
from cms.core.idempotency import Deed
from cms.core.paging import Paging
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema
from cms.webhooks import actions, queries
from cms.webhooks.shapes import (
    DeliveryDocument,
    NewWebhook,
    WebhookChange,
    WebhookDeliveryQuery,
    WebhookDocument,
    WebhookWithSecret,
)


class BaseWebhookView(SiteView):
    @property
    def subject(self) -> tuple[Actor, SiteSchema, str]:
        return self.actor, self.site, self.kwargs["webhook"]

    def show(self, webhook_id: str) -> dict[str, Any]:
        return queries.webhook_document(queries.find_webhook(self.actor, self.site, webhook_id))

    def show_secret(self, webhook_id: str) -> dict[str, Any]:
        webhook = queries.find_webhook(self.actor, self.site, webhook_id)
        return queries.webhook_document(webhook) | {"secret": None if self.dry_run else webhook.secret}

    def show_delivery(self, delivery_id: str) -> dict[str, Any]:
        return queries.delivery_document(queries.find_delivery(*self.subject, delivery_id))


class WebhookListView(BaseWebhookView):
    @route("List a site's webhooks", action=Action.MANAGE, query=Paging, answer=WebhookDocument, page=True)
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.page(queries.list_webhooks(self.actor, self.site, self.query))

    @route("Add a webhook", action=Action.MANAGE, body=NewWebhook, answer=WebhookWithSecret, status=201)
    def post(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.write(
            Deed(lambda: actions.create_webhook(self.actor, self.site, self.json).id, self.show_secret)
        )


class WebhookDetailView(BaseWebhookView):
    @route("Read a webhook", action=Action.MANAGE, answer=WebhookDocument)
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.answer(self.show(self.kwargs["webhook"]))

    @route(
        "Change, pause or resume a webhook", action=Action.MANAGE, body=WebhookChange, answer=WebhookDocument
    )
    def patch(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.write(Deed(lambda: actions.update_webhook(*self.subject, self.json).id, self.show))

    @route("Remove a webhook and its log", action=Action.MANAGE)
    def delete(self, request: Request, **kwargs: str) -> HttpResponse:
        gone = {"id": self.kwargs["webhook"], "deleted": True}
        return self.write(Deed(lambda: actions.delete_webhook(*self.subject), lambda _: gone))


class RotateWebhookSecretView(BaseWebhookView):
    @route("Replace a webhook's secret", action=Action.MANAGE, answer=WebhookWithSecret)
    def post(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.write(Deed(lambda: actions.rotate_secret(*self.subject).id, self.show_secret))


class SendTestEventView(BaseWebhookView):
    @route("Send a test event to a webhook", action=Action.MANAGE, answer=DeliveryDocument)
    def post(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.write(Deed(lambda: actions.send_test(*self.subject).id, self.show_delivery))


class WebhookDeliveryListView(BaseWebhookView):
    @route(
        "Read a webhook's delivery log",
        action=Action.MANAGE,
        query=WebhookDeliveryQuery,
        answer=DeliveryDocument,
        page=True,
    )
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.page(queries.list_deliveries(*self.subject, self.query, status=self.query.status))


class WebhookDeliveryDetailView(BaseWebhookView):
    @route("Read a delivery", action=Action.MANAGE, answer=DeliveryDocument)
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.answer(self.show_delivery(self.kwargs["delivery"]))


class ResendDeliveryView(BaseWebhookView):
    @route("Send a delivery's event again", action=Action.MANAGE, answer=DeliveryDocument)
    def post(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.write(
            Deed(lambda: actions.resend(*self.subject, self.kwargs["delivery"]).id, self.show_delivery)
        )


_ONE = "sites/<site>/webhooks/<webhook>"
urlpatterns = [
    path("sites/<site>/webhooks", WebhookListView.as_view()),
    path(_ONE, WebhookDetailView.as_view()),
    path(f"{_ONE}/rotate", RotateWebhookSecretView.as_view()),
    path(f"{_ONE}/test", SendTestEventView.as_view()),
    path(f"{_ONE}/deliveries", WebhookDeliveryListView.as_view()),
    path(f"{_ONE}/deliveries/<delivery>", WebhookDeliveryDetailView.as_view()),
    path(f"{_ONE}/deliveries/<delivery>/resend", ResendDeliveryView.as_view()),
]
