from django import template
from django.template import Context

from cms.admin.navigation import get_frame
from cms.editing.quick_create import types_to_create
from cms.entries.reading.snapshots import Snapshot
from cms.schema.asset_type import focal_point, has_focal_fields
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema

register = template.Library()
register.filter(has_focal_fields)


@register.simple_tag(takes_context=True)
def creatable_types(context: Context, site: SiteSchema) -> list[Definition]:
    return types_to_create(get_frame(context["request"]).actor, site)


@register.simple_tag
def focal_of(seen_type: Definition, entry: Snapshot) -> dict[str, float] | None:
    return focal_point(
        seen_type, {each.name: entry.data[each.id] for each in seen_type.fields if each.id in entry.data}
    )
