from collections.abc import Sequence

from django.apps import AppConfig
from django.core.exceptions import ImproperlyConfigured


class GatewayConfig(AppConfig):
    name = "agents.gateway"

    def ready(self) -> None:
        from agents.gateway.config import ModelUnavailable, check_model_settings
        from agents.gateway.models import EMBEDDING_REQUEST, store_embedding_request
        from cms.core.locks.deferred_writes import DEFERRABLE_WRITES
        from cms.search.meaning.embedding import EMBEDDING_SERVICES

        DEFERRABLE_WRITES[EMBEDDING_REQUEST] = store_embedding_request
        EMBEDDING_SERVICES.append(_request_embeddings)
        try:
            check_model_settings()
        except ModelUnavailable as fault:
            raise ImproperlyConfigured(fault.detail) from None


def _request_embeddings(texts: Sequence[str], timeout: float) -> list[list[float]]:
    # Its libraries are slow to import, and most processes never need them.
    from agents.gateway.embeddings import request_embeddings

    return request_embeddings(texts, timeout)
