from django.apps import AppConfig
from django.core.exceptions import ImproperlyConfigured


class GatewayConfig(AppConfig):
    name = "agents.gateway"

    def ready(self) -> None:
        from agents.gateway.config import ModelUnavailable, check_model_settings

        try:
            check_model_settings()
        except ModelUnavailable as fault:
            raise ImproperlyConfigured(fault.detail) from None
