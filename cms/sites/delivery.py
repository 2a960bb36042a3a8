"""A site's delivery settings: as operators send them, as they are stored, and as they are shown."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import orjson
from django.db.models import QuerySet
from pydantic import Field as Member

from cms.core.errors import EntryInUse, Invalid
from cms.core.shapes import Shape
from cms.entries.models import LIVE, Link
from cms.schema.definition import Definition
from cms.schema.delivery_settings import StoredDelivery, withholds_fact
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema
from cms.wording import did_you_mean, listed, quoted

_TEXTS_NAMED = 25
_NOUNS = {"fields": "field", "raw": "field that holds HTML", "facts": "field that can be cited as a fact"}


class Delivered(Shape):
    public: bool = False
    fields: list[str] | None = Member(
        None, description="Left out: the type's present fields, but no `internal` one."
    )
    raw: list[str] = Member(default_factory=list, description="Fields whose HTML is delivered as written.")
    facts: list[str] | None = Member(
        None, description="Fields that delivered texts may cite. With only this, no entry is delivered."
    )

    @property
    def is_only_facts(self) -> bool:
        return self.facts is not None and self.fields is None and not self.public and not self.raw


def eligible_fields(content_type: Definition) -> dict[str, dict[str, Field]]:
    """For each list in a type's settings, the fields that it may name."""
    fields = content_type.fields
    return {
        "fields": {each.name: each for each in fields},
        "raw": {each.name: each for each in fields if any(leaf.kind.is_html for leaf in each.walk())},
        "facts": {each.name: each for each in fields if each.is_fact and content_type.entity},
    }


def usual_fields(content_type: Definition) -> list[str]:
    """What a type delivers until the operator chooses."""
    return [each.name for each in content_type.fields if not each.internal]


def stored_delivery(site: SiteSchema, delivery: Mapping[str, Delivered | None]) -> dict[str, Any]:
    for name in delivery:
        if name not in site.types:
            raise Invalid.at(
                f"delivery.{name}", f"There is no type {quoted(name)}. {did_you_mean(name, site.types)}"
            )
    names = dict.fromkeys([*delivery, *site.delivery])
    stored = {name: _stored_type(site, name, delivery.get(name)) for name in names if name in site.types}
    return {name: each for name, each in stored.items() if each != {"facts": []}}


def _stored_type(site: SiteSchema, name: str, sent: Delivered | None) -> dict[str, Any]:
    eligible = eligible_fields(site.types[name])

    def ids(key: str, names: Iterable[str]) -> list[str]:
        for each in names:
            if each not in eligible[key]:
                hint = did_you_mean(each, eligible[key])
                raise Invalid.at(
                    f"delivery.{name}.{key}", f"There is no {_NOUNS[key]} {quoted(each)}. {hint}"
                )
        return [eligible[key][each].id for each in dict.fromkeys(names)]

    facts = ids("facts", sent.facts or []) if sent else []
    if sent and not sent.is_only_facts:
        fields = ids("fields", usual_fields(site.types[name]) if sent.fields is None else sent.fields)
        return {"public": sent.public, "fields": fields, "raw": ids("raw", sent.raw), "facts": facts}
    was = last_selection(site, name)
    return {"facts": facts} | ({"was": was} if was else {})


def last_selection(site: SiteSchema, name: str) -> dict[str, list[str]]:
    """The `fields` and `raw` of a type, as they are or as they were when it was switched off."""
    stored = site.delivery.get(name, {})
    return {key: stored[key] for key in ("fields", "raw")} if "fields" in stored else stored.get("was", {})


def delivery_document(site: SiteSchema, delivery: StoredDelivery) -> dict[str, Any]:
    """As an operator would send it. A field that is gone, or no longer fits its list, is left out."""
    document = {}
    for name, stored in delivery.items():
        lists = {
            key: [
                field_name
                for field_id in stored.get(key, ())
                if (field_name := site.field_names.get(field_id)) in fields
            ]
            for key, fields in eligible_fields(site.types[name]).items()
        }
        entries = {"public": stored["public"], "fields": lists["fields"]} if "fields" in stored else {}
        if shown := entries | {key: lists[key] for key in ("raw", "facts") if lists[key]}:
            document[name] = shown
    return document


def delivery_fingerprint(site: SiteSchema) -> str:
    """Changes with the settings, and when a field's name comes to mean another field."""
    covered = orjson.dumps([site.delivery, site.field_names], option=orjson.OPT_SORT_KEYS)
    return hashlib.sha256(covered).hexdigest()


def check_no_fact_is_hidden(site: SiteSchema, delivery: StoredDelivery, accepted: Collection[str]) -> None:
    """Refuses settings that would newly leave a gap in a delivered text, unless its fact is `accepted`."""
    facts_of_site = [
        each.id for one in site.types.values() for each in eligible_fields(one)["facts"].values()
    ]
    citations: QuerySet[Any, Any] = Link.objects.filter(content_type__site=site.id, view=LIVE).filter(
        target_field__in_list=facts_of_site
    )
    columns = ("content_type__name", "field", "target__content_type__name", "target_field")
    facts: dict[str, None] = {}
    texts: dict[str, str] = {}
    for kind in citations.values_list(*columns).distinct().order_by(*columns):
        fact = f"{kind[2]}.{site.field_names[kind[3]]}"
        if (
            fact not in accepted
            and withholds_fact(delivery, *kind)
            and not withholds_fact(site.delivery, *kind)
        ):
            facts[fact] = None
            citing = citations.filter(field=kind[1], target_field=kind[3]).order_by("entry_id")
            texts |= dict.fromkeys(
                citing.values_list("entry_id", flat=True).distinct()[:_TEXTS_NAMED], kind[0]
            )
    if facts:
        raise EntryInUse(
            f"Visitors would see a gap where live texts cite {listed(facts)}, such as {listed(list(texts)[:5])}. "
            "List each fact under its type's `facts`, or in `hide_facts` to leave the gap.",
            facts=list(facts),
            used_by=[{"id": entry_id, "type": name} for entry_id, name in texts.items()],
        )
