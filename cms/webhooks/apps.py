from django.apps import AppConfig


class WebhooksConfig(AppConfig):
    name = "cms.webhooks"

    def ready(self) -> None:
        from cms.core.events import add_event_listener
        from cms.webhooks.outbox import queue_deliveries

        add_event_listener(queue_deliveries)
