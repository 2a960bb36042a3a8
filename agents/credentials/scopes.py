"""Between a scope as operators write it, by name, and as it is stored, by field id."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from pydantic import Field

from agents.tools.registry import REGISTRY
from cms.core.errors import Fault, Invalid
from cms.core.shapes import Shape
from cms.entries.reading.conditions import parse_condition
from cms.permissions.conditions import where_document
from cms.permissions.scope import EVERY, OPERATIONS, Clause, Scope
from cms.schema.definition import Definition
from cms.schema.field import is_name
from cms.schema.site_schema import SiteSchema
from cms.wording import listed, nearest, quoted


class GrantShape(Shape):
    operations: list[str] = Field(default_factory=list, max_length=20)
    fields: list[str] | None = Field(None, max_length=1000, description="The only fields that it may change.")
    read_fields: list[str] | None = Field(None, max_length=1000, description="The only fields that it sees.")
    locales: list[str] | None = Field(
        None, max_length=200, description="It changes only localized fields, in these."
    )
    where: dict[str, Any] | None = Field(
        None, max_length=20, description="It writes only entries that match."
    )


class ScopeShape(Shape):
    sites: list[str] = Field(default_factory=list, max_length=1000)
    types: dict[str, GrantShape] = Field(default_factory=dict, max_length=1000)
    definitions: bool = True
    tools: list[str] | None = Field(default=None, max_length=200)


def store_scope(scope: ScopeShape, sites: Sequence[SiteSchema]) -> dict[str, Any]:
    """Refuses a scope that names what does not exist, or could not work. `sites` are all that there are."""
    by_slug = {site.slug: site for site in sites}
    faults = _unknown("sites", "site", [slug for slug in scope.sites if slug != EVERY], by_slug)
    faults += _unknown("tools", "tool", scope.tools or (), REGISTRY)
    covered = [site for site in sites if site.slug in scope.sites or EVERY in scope.sites]
    types = {}
    for name, grant in () if any(fault.path == "sites" for fault in faults) else scope.types.items():
        try:
            types[name] = _store_grant(
                name,
                grant,
                covered,
                one_site=len(set(scope.sites)) == 1 and EVERY not in scope.sites,
                checked=bool(scope.sites),
            )
        except Invalid as invalid:
            faults += invalid.under(f"types.{name}")
    if faults:
        raise Invalid([fault.under("scope") for fault in faults])
    stored = {"sites": list(dict.fromkeys(scope.sites)), "definitions": scope.definitions, "types": types}
    return stored if scope.tools is None else stored | {"tools": list(dict.fromkeys(scope.tools))}


def show_scope(stored: Mapping[str, Any], sites: Iterable[SiteSchema]) -> dict[str, Any]:
    """Fields that have been dropped are left out, as they are out of the grant."""
    names = {
        key: name for site in sites if site.slug in stored["sites"] for key, name in site.field_names.items()
    }
    loaded, types = Scope.load(stored), {}
    for type_name, grant in stored["types"].items():
        shown = types[type_name] = dict(grant)
        for key in ("fields", "read_fields"):
            if key in grant:
                shown[key] = [names[each] for each in grant[key] if each in names]
        if where := loaded.types[type_name].where:
            shown["where"] = where_document(where, names)
    return {**stored, "types": types}


def _store_grant(
    name: str, grant: GrantShape, sites: Sequence[SiteSchema], *, one_site: bool, checked: bool
) -> dict[str, Any]:
    faults = _unknown("operations", "operation", grant.operations, OPERATIONS)
    known = {each for site in sites for each in site.types}
    if (
        checked
        and name != EVERY
        and name not in known
        and not ("create" in grant.operations and is_name(name))
    ):
        faults.append(Fault("", f"Unknown type {quoted(name)}. {nearest(name, sorted(known))}"))
    faults += _unknown(
        "locales", "locale", grant.locales or (), {each for site in sites for each in site.locales}
    )
    if faults:
        raise Invalid(faults)

    stored: dict[str, Any] = grant.model_dump(exclude_none=True, exclude={"where"})
    stored["operations"] = [each for each in OPERATIONS if each in grant.operations]
    if grant.fields or grant.read_fields or grant.where:
        if not one_site or name not in sites[0].types:
            raise Invalid.at(
                "", "A grant that names fields needs a scope of one site, and one type that exists."
            )
        stored |= _store_fields(grant, sites[0], sites[0].types[name])
    return stored


def _store_fields(grant: GrantShape, site: SiteSchema, content_type: Definition) -> dict[str, Any]:
    fields = content_type.by_name
    lists = {key: names for key in ("fields", "read_fields") if (names := getattr(grant, key)) is not None}
    if faults := [fault for key, names in lists.items() for fault in _unknown(key, "field", names, fields)]:
        raise Invalid(faults)
    stored: dict[str, Any] = {
        key: [fields[each].id for each in dict.fromkeys(names)] for key, names in lists.items()
    }
    readable = fields if grant.read_fields is None else grant.read_fields
    if hidden := [each for each in grant.fields or () if each not in readable]:
        faults.append(
            Fault(
                "fields", f"It could not write {listed(hidden)} without reading it. Add it to `read_fields`."
            )
        )
    if grant.locales is not None and (
        plain := [each for each in grant.fields or () if not fields[each].localized]
    ):
        faults.append(
            Fault("fields", f"With `locales` it could never change {listed(plain)}, which is not localized.")
        )
    for key, operand in (grant.where or {}).items():
        try:
            condition = parse_condition(site, content_type, key, operand)
            field = condition.slot.field
            if field.name not in readable:
                raise Invalid.at(
                    "",
                    f"{quoted(field.name)} is hidden, and refusals would tell its value. Add it to `read_fields`.",
                )
        except Invalid as invalid:
            faults += invalid.under(f"where.{key}")
            continue
        clause = Clause(
            field.id,
            condition.slot.locale,
            condition.lookup,
            condition.operand,
            condition.compared,
            field.kind.name,
        )
        stored.setdefault("where", []).append(asdict(clause))
    if faults:
        raise Invalid(faults)
    return stored


def _unknown(path: str, noun: str, names: Iterable[str], known: Iterable[str]) -> list[Fault]:
    known = list(known)
    wrong = [name for name in names if name not in known][:20]
    return [Fault(path, f"Unknown {noun} {quoted(name)}. {nearest(name, known)}") for name in wrong]


def typed_operand(condition: str, text: str) -> str | list[str]:
    """What a person typed for a `where` condition. In a list, quotes keep a comma."""
    if not condition.endswith("__in"):
        return text
    try:
        return next(csv.reader([text], skipinitialspace=True), [])
    except csv.Error:
        return []
