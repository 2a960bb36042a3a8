"""Fitting a file's definitions to a site's: types and fields are added, and nothing is taken away."""

from collections.abc import Mapping, Sequence

from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.definitions.actions import define_types
from cms.schema.definition import Definition
from cms.schema.field import Field
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema, load_site_unchecked, lock_site
from cms.sites.actions import create_site, update_site
from cms.transfer.loading.report import Report
from cms.transfer.models import ImportedType
from cms.transfer.reading.source import Document
from cms.wording import quoted

_LINKS = ("reference", "file")


def get_or_create_site(actor: Actor, slug: str, locales: Sequence[str]) -> SiteSchema:
    """Made if it is missing, and locked until the import ends."""
    if load_site_unchecked(slug) is None:
        create_site(actor, {"slug": slug, "locales": list(locales) or None})
    site = lock_site(actor, slug, exclusive=True)
    if missing := [each for each in locales if each not in (*site.locales, *locale_aliases(site, locales))]:
        return update_site(actor, site, {"locales": [*site.locales, *missing]})
    return site


def locale_aliases(site: SiteSchema, locales: Sequence[str]) -> dict[str, str]:
    """A file whose default is `en-US` fills a site whose default is `en`."""
    if not locales or site.default_locale in locales or locales[0] in site.locales:
        return {}
    return {locales[0]: site.default_locale} if locales[0].split("-")[0] == site.default_locale else {}


def remembered_names(site: SiteSchema) -> dict[int, dict[str, str]]:
    return dict(ImportedType.objects.filter(content_type__site=site.id).values_list("content_type", "fields"))


def known_definitions(actor: Actor, site: SiteSchema) -> dict[str, Document]:
    """As importers see them: a field that was renamed is also there under the name that its file gives it."""
    remembered, known = remembered_names(site), {}
    for content_type in actor.readable_types(site):
        document = known[content_type.name] = content_type.document()
        documents = {
            field.id: each for field, each in zip(content_type.fields, document["fields"], strict=True)
        }
        for name, field_id in remembered.get(content_type.id, {}).items():
            if name not in content_type.by_name and field_id in documents:
                document["fields"].append(documents[field_id] | {"name": name})
                if document.get("key_field") == documents[field_id]["name"]:
                    document["key_field"] = name
    return known


def fields_by_file_name(content_type: Definition, remembered: Mapping[str, str]) -> dict[str, Field]:
    renamed = {
        name: content_type.by_id[each] for name, each in remembered.items() if each in content_type.by_id
    }
    return renamed | content_type.by_name


def merge_definitions(
    actor: Actor, site: SiteSchema, documents: Sequence[Document], report: Report
) -> SiteSchema:
    remembered, wanted = remembered_names(site), []
    documents = [each | {"fields": [_as_file(field) for field in each["fields"]]} for each in documents]
    for document in documents:
        about, existing = report.of(document["name"]), site.types.get(document["name"])
        about.key_field = document.get("key_field")
        if existing is None:
            about.new, about.fields = True, document["fields"]
            wanted.append(document)
        elif (
            revised := _extended(existing, document, remembered.get(existing.id, {}))
        ) != existing.document():
            about.fields = revised["fields"][len(existing.fields) :]
            wanted.append(revised)
    if wanted:
        site = define_types(actor, site, wanted)
    for document in documents:
        content_type = site.types[document["name"]]
        before = remembered.get(content_type.id, {})
        names = [each["name"] for each in document["fields"] if each["name"] in content_type.by_name]
        if (now := before | {name: content_type.by_name[name].id for name in names}) != before:
            ImportedType.objects.update_or_create(content_type_id=content_type.id, defaults={"fields": now})
    return site


def _as_file(field: Document) -> Document:
    """A reference that can only be to an asset is a `file`, which delivery gives a URL."""
    return (
        {key: field[key] for key in field if key != "to"} | {"kind": "file"}
        if field.get("to") == [ASSET_TYPE]
        else field
    )


def _extended(existing: Definition, document: Document, remembered: Mapping[str, str]) -> Document:
    revised, fields = existing.document(), fields_by_file_name(existing, remembered)
    by_name = {each["name"]: each for each in revised["fields"]}
    for wanted in document["fields"]:
        if wanted["name"] in fields:
            held = by_name[fields[wanted["name"]].name]
            if (held["kind"] in _LINKS) != (wanted["kind"] in _LINKS):
                message = (
                    f"It is {quoted(held['kind'])} on this site, and {quoted(wanted['kind'])} in the file."
                )
                raise Invalid.at(f"{existing.name}.{held['name']}", f"{message} Import into another site.")
            for setting in ("to", "choices"):
                if setting in held and (
                    more := [each for each in wanted.get(setting, []) if each not in held[setting]]
                ):
                    held[setting] = [*held[setting], *more]
        elif wanted["name"] not in remembered:
            # Entries that are already there have no value for it.
            revised["fields"].append(
                {key: wanted[key] for key in wanted if key not in ("required", "unique")}
            )
    return revised
