"""Apart from `json_http`, since it loads most of REST framework, which no command but `serve` needs."""

from typing import Any

from rest_framework.renderers import BaseRenderer

from cms.api.json_http import encode_json


class JsonRenderer(BaseRenderer):
    media_type, format, charset = "application/json", "json", None

    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None
    ) -> bytes:
        return encode_json(data)
