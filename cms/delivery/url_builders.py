"""Where front ends read a site."""

from django.http import HttpRequest

from cms.api.json_http import get_origin_url
from cms.schema.site_schema import SiteSchema


def delivery_base_url(request: HttpRequest, slug: str) -> str:
    return f"{get_origin_url(request)}/api/v1/delivery/{slug}"


def preview_urls(request: HttpRequest, site: SiteSchema, token: str) -> dict[str, str]:
    """By the name of each delivered type."""
    base = delivery_base_url(request, site.slug)
    return {name: f"{base}/{name}?preview={token}" for name in site.delivered_types}
