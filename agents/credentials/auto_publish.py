"""A credential's auto-publish settings. Fields are stored by id, and shown as `type.field`."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

from cms.core.errors import Invalid
from cms.schema.site_schema import SiteSchema
from cms.wording import did_you_mean, listed, quoted

AutoPublishOperation = Literal["create", "update", "delete"]


def unmeasured_ids(names: Sequence[str], sites: Sequence[SiteSchema]) -> list[str]:
    """A name stands for that field in each of the sites."""
    known = defaultdict(list)
    for field_id, name in _number_fields(sites).items():
        known[name].append(field_id)
    for name in names:
        if name not in known:
            raise Invalid.at(
                "auto_publish_unmeasured",
                f"{quoted(name)} is not a `type.field` that holds numbers in this credential's sites. "
                f"{did_you_mean(name, known)}",
            )
    return [field_id for name in dict.fromkeys(names) for field_id in known[name]]


def unmeasured_names(field_ids: Collection[str], sites: Sequence[SiteSchema]) -> list[str]:
    names = _number_fields(sites) if field_ids else {}
    return list(dict.fromkeys(names[each] for each in field_ids if each in names))


def auto_publish_in_words(operations: Sequence[str], unmeasured: Sequence[str]) -> str:
    exception = f", except in {listed(unmeasured)}" if unmeasured else ""
    return (
        f"Operations that need no review: {listed(operations)}. "
        f"A number that no check measured waits{exception}."
    )


def _number_fields(sites: Sequence[SiteSchema]) -> dict[str, str]:
    return {
        field.id: f"{content_type.name}.{field.name}"
        for site in sites
        for content_type in site.types.values()
        for field in content_type.fields
        if any(
            _can_hold_numbers(leaf.kind.schema(leaf.options)) for leaf in field.walk() if not leaf.is_nested
        )
    }


def _can_hold_numbers(schema: Mapping[str, Any]) -> bool:
    return schema.get("type") not in ("string", "boolean")
