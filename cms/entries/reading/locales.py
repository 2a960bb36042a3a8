"""Whether a locale is in use."""

from collections.abc import Collection

from django.db.models import Q

from cms.entries.models import Value
from cms.schema.site_schema import SiteSchema


def find_content_in_locales(site: SiteSchema, locales: Collection[str]) -> Value | None:
    """Any one value that a draft or a live version holds in one of these locales."""
    for content_type in site.types.values():
        localized = [field.id for field in content_type.fields if field.localized]
        values = Value.objects.filter(field__in=localized, locale__in=locales)
        if found := values.filter(Q(text__isnull=False) | Q(number__isnull=False)).first():
            return found
    return None
