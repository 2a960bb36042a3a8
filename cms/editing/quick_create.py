"""Making a draft from nothing but its title, for a picker that has not found what was typed."""

import re
import unicodedata

import regex

from cms.core.actor import Actor, Operation
from cms.core.errors import Invalid
from cms.entries.actions import write_entries
from cms.entries.writes import Create
from cms.schema.definition import Definition
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema, get_content_type


def types_to_create(actor: Actor, site: SiteSchema) -> list[Definition]:
    seen = (each.seen_by(actor) for each in actor.readable_types(site))
    return [each for each in seen if _takes_a_title(each) and actor.can(Operation.CREATE, each.resource)]


def create_from_title(actor: Actor, site: SiteSchema, type_name: str, title: str) -> str:
    """Returns the new draft's id. Its slugs are made from the title, as the form would suggest them."""
    content_type = get_content_type(actor, site, type_name, Operation.CREATE).seen_by(actor)
    if not _takes_a_title(content_type):
        raise Invalid.at("", "An entry of this type needs its own form.")
    if not title.strip():
        raise Invalid.at("", "Type its title first.")
    data = {}
    for field in content_type.fields:
        locale = site.default_locale if field.localized else ""
        if field == content_type.title_field:
            value = title.strip()
        elif field.kind.name == "slug" and not field.many and field.default is None:
            is_writable = actor.may_change_field(content_type.resource, field.id, locale)
            value = _slug_of(title)[: field.options.get("max_length")] if is_writable else ""
        else:
            continue
        if value:
            data[field.name] = {locale: value} if locale else value
    return write_entries(actor, site, [Create(type_name, data)])[0].entry


def _takes_a_title(content_type: Definition) -> bool:
    title = content_type.title_field
    return content_type.name != ASSET_TYPE and title is not None and title.kind.name == "text"


def _slug_of(title: str) -> str:
    """Latin letters lose their accents. In other scripts a mark may be a vowel."""
    plain = re.sub("(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", title.lower()))
    visible = regex.sub(r"\p{Default_Ignorable_Code_Point}", "", unicodedata.normalize("NFC", plain))
    return "-".join(regex.findall(r"(?:\p{L}[\p{Mn}\p{Mc}]*|\p{N})+", visible))
