"""Where front ends read a site."""

from django.http import HttpRequest

from cms.api.wire import origin_of
from cms.schema.site_schema import SiteSchema


def delivery_base(request: HttpRequest, slug: str) -> str:
    return f"{origin_of(request)}/api/v1/delivery/{slug}"


def preview_urls(request: HttpRequest, site: SiteSchema, token: str) -> dict[str, str]:
    """By the name of each delivered type."""
    base = delivery_base(request, site.slug)
    return {name: f"{base}/{name}?preview={token}" for name in site.delivery}
