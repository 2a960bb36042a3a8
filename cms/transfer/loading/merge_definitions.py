"""Fitting a file's definitions to a site's: types and fields are added, and nothing is taken away."""

from collections.abc import Mapping, Sequence

from django.db.models import Max

from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.definitions.actions import define_types
from cms.entries.models import Version
from cms.schema.definition import Definition
from cms.schema.fallbacks import find_cycle
from cms.schema.field import Field
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.models import Revision
from cms.schema.site_schema import SiteSchema, load_site_unchecked, lock_site
from cms.sites.actions import create_site, update_site
from cms.transfer.loading.local_edits import IMPORTED_FROM
from cms.transfer.loading.report import Report
from cms.transfer.models import ImportedType
from cms.transfer.reading.header_matching import header_keys
from cms.transfer.reading.source import Document, Reading, Source
from cms.wording import quoted

_LINKS = ("reference", "file")
_DISPLACED = " (now)"


def get_or_create_site(actor: Actor, slug: str, locales: Sequence[str]) -> SiteSchema:
    """Made if it is missing, and the import keeps its turn until it ends."""
    if load_site_unchecked(slug) is None:
        create_site(actor, {"slug": slug, "locales": list(locales) or None})
    site = lock_site(actor, slug, in_turn=True)
    if missing := [each for each in locales if each not in (*site.locales, *locale_aliases(site, locales))]:
        return update_site(actor, site, {"locales": [*site.locales, *missing]})
    return site


def merge_fallbacks(actor: Actor, site: SiteSchema, reading: Reading) -> SiteSchema:
    """A fallback that the site has set already is kept."""
    names, merged = locale_aliases(site, reading.locales), dict(site.fallbacks)
    for pair in reading.fallbacks.items():
        locale, step = (names.get(each, each) for each in pair)
        if locale not in merged and not find_cycle(merged | {locale: step}):
            merged[locale] = step
    return site if merged == site.fallbacks else update_site(actor, site, {"fallbacks": merged})


def locale_aliases(site: SiteSchema, locales: Sequence[str]) -> dict[str, str]:
    """A file whose default is `en-US` fills a site whose default is `en`. An old name fills the renamed locale."""
    return _default_alias(site, locales) | _former_names(site)


def _former_names(site: SiteSchema) -> dict[str, str]:
    names: dict[str, str] = {}
    for content_type in site.types.values():
        for reshape in content_type.reshapes:
            rows = [("", old, old) for old in reshape.renaming.names] if reshape.renaming else []
            names |= {old: new for _, new, old in content_type.upgrade_paths(rows, reshape.revision - 1)}
    return {old: new for old, new in names.items() if old not in site.locales and new in site.locales}


def _default_alias(site: SiteSchema, locales: Sequence[str]) -> dict[str, str]:
    if not locales or site.default_locale in locales or locales[0] in site.locales:
        return {}
    return {locales[0]: site.default_locale} if locales[0].split("-")[0] == site.default_locale else {}


def remembered_names(site: SiteSchema) -> dict[int, dict[str, str]]:
    return dict(ImportedType.objects.filter(content_type__site=site.id).values_list("content_type", "fields"))


def known_definitions(actor: Actor, site: SiteSchema) -> dict[str, Document]:
    """As importers see them: a field that was renamed is also there under the name that its file gives it.

    Beside a definition's own members, `headers` has the name that each header filled before, and
    `former_labels` stands in where that is not known. `aliases` has the field's own name for each further name,
    and `displaced` the name under which a field is found
    whose own name is, in the file, another field's.
    """
    remembered = {
        each.content_type_id: each for each in ImportedType.objects.filter(content_type__site=site.id)
    }
    known = {}
    for content_type in (each.seen_by(actor) for each in actor.readable_types(site)):
        document = known[content_type.name] = content_type.document()
        if not (before := remembered.get(content_type.id)):
            continue
        documents = {each["name"]: each for each in document["fields"]}
        fields = fields_by_file_name(content_type, before.fields)
        aliases = {name: field.name for name, field in fields.items() if field.name != name}
        document["fields"] = [documents[field.name] | {"name": name} for name, field in fields.items()]
        document |= {
            "headers": before.headers,
            "former_labels": {} if before.headers else _former_labels(content_type, before.fields),
            "aliases": aliases,
            "displaced": {own: name for name, own in aliases.items() if name == own + _DISPLACED},
        }
        keys = (name for name in before.fields if aliases.get(name) == document.get("key_field", ""))
        document["key_field"] = next(keys, document.get("key_field"))
    return known


def _former_labels(content_type: Definition, remembered: Mapping[str, str]) -> dict[str, str]:
    """The first release remembered no headers. It went by the labels, as they were at its last import."""
    imported = Version.objects.filter(entry__content_type=content_type.id, message__startswith=IMPORTED_FROM)
    number = imported.aggregate(newest=Max("revision"))["newest"]
    revision = Revision.objects.filter(content_type=content_type.id, number=number).first()
    names = {field_id: name for name, field_id in remembered.items()}
    filled = [each for each in revision.definition["fields"] if each["id"] in names] if revision else []
    labelled = [each for each in filled if each.get("label")]
    keys = header_keys([each["label"] for each in labelled])
    return {key: names[each["id"]] for key, each in zip(keys, labelled, strict=True)}


def fields_by_file_name(content_type: Definition, remembered: Mapping[str, str]) -> dict[str, Field]:
    """A name stays with the field that it filled before, also when another field has since been given it."""
    filled = {
        name: content_type.by_id[each] for name, each in remembered.items() if each in content_type.by_id
    }
    displaced = {
        name + _DISPLACED: field
        for name, field in content_type.by_name.items()
        if filled.get(name, field).id != field.id
    }
    return content_type.by_name | filled | displaced


def remember_headers(site: SiteSchema, source: Source) -> None:
    for name, headers in source.headers.items():
        before = source.known.get(name, {}).get("headers", {})
        ImportedType.objects.filter(content_type=site.types[name].id).update(headers=before | headers)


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
        fields = fields_by_file_name(content_type, before)
        names = [each["name"] for each in document["fields"] if each["name"] in content_type.by_name]
        if (now := before | {name: fields[name].id for name in names}) != before:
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
            if wanted.get("unique") is False and held["name"] != revised.get("key_field"):
                held.pop("unique", None)
            if wanted.get("internal"):
                held["internal"] = True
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
