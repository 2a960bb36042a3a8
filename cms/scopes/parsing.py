"""Checking a written scope, and giving it the form in which it is stored."""

import csv
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from cms.core.actor import Actor
from cms.core.errors import FieldError, Invalid
from cms.core.ids import is_id
from cms.entries.models import DraftOrLive
from cms.entries.reading.conditions import parse_condition
from cms.entries.reading.snapshots import load_snapshots
from cms.permissions.roles import ROLE_OPERATIONS
from cms.permissions.scope import EVERY, OPERATIONS, Clause
from cms.schema.definition import Definition
from cms.schema.field import is_name
from cms.schema.site_schema import SiteSchema
from cms.scopes.shapes import GrantShape, ScopeShape
from cms.wording import did_you_mean, limit_suggestions, listed, quoted

_NAMED = 20


def clean_scope(
    actor: Actor,
    scope: ScopeShape,
    sites: Sequence[SiteSchema],
    previous: Mapping[str, Any] | None = None,
    operations: Sequence[str] = OPERATIONS,
) -> dict[str, Any]:
    """Refuses a scope that names what does not exist, or could not work.

    What the actor may not read counts as not existing, so a scope is no way to probe. `sites` are the actor's,
    and `previous` is the stored scope that this one replaces. `operations` are those that its holder can have.
    """
    slugs = list(dict.fromkeys(scope.sites))
    named = [slug for slug in slugs if slug != EVERY]
    if field_errors := unknown_name_errors("sites", "site", named, [site.slug for site in sites]):
        raise Invalid(field_errors)
    covered = [_as_seen_by(actor, site) for site in sites if site.slug in slugs or EVERY in slugs]
    only_site = covered[0] if len(slugs) == len(named) == 1 else None
    types = {}
    with limit_suggestions():
        for name, grant in scope.types.items():
            try:
                _check_names(name, grant, covered, operations, has_sites=bool(slugs))
                types[name] = _clean_grant(name, grant, only_site)
                _check_members_agree(types[name], (previous or {}).get("types", {}).get(name, {}))
                _check_entries(actor, name, types[name], covered)
            except Invalid as invalid:
                field_errors += invalid.under(f"types.{name}")
    if field_errors:
        raise Invalid(field_errors)
    return {"sites": slugs, "definitions": scope.definitions, "types": types}


def unknown_name_errors(path: str, noun: str, names: Iterable[str], known: Iterable[str]) -> list[FieldError]:
    known = list(known)
    wrong = [name for name in names if name not in known][:_NAMED]
    return [FieldError(path, f"Unknown {noun} {quoted(name)}. {did_you_mean(name, known)}") for name in wrong]


def parse_operand(condition: str, text: str) -> str | list[str]:
    """What a person typed for a condition. In a list, quotes keep a comma."""
    if not condition.endswith("__in"):
        return text
    try:
        return next(csv.reader([text], skipinitialspace=True), [])
    except csv.Error:
        return []


def _as_seen_by(actor: Actor, site: SiteSchema) -> SiteSchema:
    return replace(site, types={each.name: each.seen_by(actor) for each in actor.readable_types(site)})


def _check_names(
    name: str, grant: GrantShape, sites: Sequence[SiteSchema], operations: Sequence[str], *, has_sites: bool
) -> None:
    field_errors = unknown_name_errors("operations", "operation", grant.operations, operations)
    known = {each for site in sites for each in site.types}
    may_define_it = "create" in grant.operations and is_name(name)
    if has_sites and name != EVERY and name not in known and not may_define_it:
        field_errors.append(
            FieldError("", f"Unknown type {quoted(name)}. {did_you_mean(name, sorted(known))}")
        )
    locales = dict.fromkeys(each for site in sites for each in site.locales)
    if field_errors := field_errors + unknown_name_errors("locales", "locale", grant.locales or (), locales):
        raise Invalid(field_errors)


def _clean_grant(name: str, grant: GrantShape, only_site: SiteSchema | None) -> dict[str, Any]:
    stored: dict[str, Any] = {"operations": [each for each in ROLE_OPERATIONS if each in grant.operations]}
    stored |= grant.model_dump(exclude_none=True, include={"fields", "read_fields", "locales"})
    for key, ids in (("entries", grant.entries), ("read_entries", grant.read_entries)):
        if ids is not None:
            stored[key] = list(dict.fromkeys(ids))
    if grant.read_view == DraftOrLive.LIVE:
        stored["read_view"] = grant.read_view
    if grant.fields or grant.read_fields or grant.where or grant.read_where:
        if only_site is None or name not in only_site.types:
            raise Invalid.at(
                "", "A grant that names fields needs a scope of one site, and one type that exists."
            )
        stored |= _clean_fields(grant, only_site, only_site.types[name])
    return stored


def _clean_fields(grant: GrantShape, site: SiteSchema, content_type: Definition) -> dict[str, Any]:
    fields = content_type.by_name
    lists = grant.model_dump(exclude_none=True, include={"fields", "read_fields"})
    if field_errors := [
        fault for key, names in lists.items() for fault in unknown_name_errors(key, "field", names, fields)
    ]:
        raise Invalid(field_errors)
    stored: dict[str, Any] = {
        key: [fields[each].id for each in dict.fromkeys(names)] for key, names in lists.items()
    }
    readable = fields if grant.read_fields is None else grant.read_fields
    if hidden := [each for each in grant.fields or () if each not in readable]:
        message = f"It could not write {listed(hidden)} without reading it. Add it to `read_fields`."
        field_errors.append(FieldError("fields", message))
    plain = [each for each in grant.fields or () if not fields[each].localized]
    if grant.locales is not None and plain:
        message = f"With `locales` it could never change {listed(plain)}, which is not localized."
        field_errors.append(FieldError("fields", message))
    for member, conditions in (("where", grant.where), ("read_where", grant.read_where)):
        for key, operand in (conditions or {}).items():
            try:
                clause = _parse_clause(site, content_type, readable, key, operand)
                stored.setdefault(member, []).append(asdict(clause))
            except Invalid as invalid:
                field_errors += invalid.under(f"{member}.{key}")
    if field_errors:
        raise Invalid(field_errors)
    return stored


def _parse_clause(
    site: SiteSchema, content_type: Definition, readable: Collection[str], key: str, operand: Any
) -> Clause:
    condition = parse_condition(site, content_type, key, operand)
    field, locale = condition.slot.field, condition.slot.locale
    if field.name not in readable:
        raise Invalid.at(
            "", f"{quoted(field.name)} is hidden, and refusals would tell its value. Add it to `read_fields`."
        )
    return Clause(field.id, locale, condition.lookup, condition.operand, condition.compared, field.kind.name)


def _check_members_agree(grant: Mapping[str, Any], previous: Mapping[str, Any]) -> None:
    if field_errors := list(_contradictions(grant, previous)):
        raise Invalid(field_errors)


def _contradictions(grant: Mapping[str, Any], previous: Mapping[str, Any]) -> Iterator[FieldError]:
    writes = _writes(grant)
    if writes and "read_view" in grant:
        yield FieldError(
            "read_view",
            f"A grant that sees only what is live only reads, since writes change drafts. "
            f"Take away {listed(writes)}, or let it see drafts.",
        )
    # A stored scope may hold a `where` with no write. It does no harm, so it may stay as it is.
    is_kept = not _writes(previous) and grant.get("where") == previous.get("where")
    if not writes and "where" in grant and not is_kept:
        yield FieldError(
            "where", "`where` narrows writes, and this grant has none. To narrow reads, use `read_where`."
        )
    if not writes and "entries" in grant:
        yield FieldError(
            "entries",
            "`entries` narrows writes, and this grant has none. To narrow reads, use `read_entries`.",
        )
    if "read_entries" in grant:
        readable = set(grant["read_entries"])
        if hidden := [each for each in grant.get("entries", ()) if each not in readable]:
            message = f"It could not write {listed(hidden)} without reading it. Add it to `read_entries`."
            yield FieldError("entries", message)


def _writes(grant: Mapping[str, Any]) -> list[str]:
    return [each for each in grant.get("operations", ()) if each != "read"]


def _check_entries(actor: Actor, name: str, grant: Mapping[str, Any], sites: Sequence[SiteSchema]) -> None:
    lists = {key: grant[key] for key in ("entries", "read_entries") if grant.get(key)}
    if not lists:
        return
    if name == EVERY:
        raise Invalid.at("", "A grant that names entries needs one type. Name that type in place of `*`.")
    ids = {each for named in lists.values() for each in named if is_id(each)}
    known = {each for site in sites if name in site.types for each in _readable_ids(actor, site, name, ids)}
    field_errors = [
        FieldError(key, f"{quoted(name)} has no entry with the id {listed(unknown[:_NAMED])}.")
        for key, named in lists.items()
        if (unknown := [each for each in named if each not in known])
    ]
    if field_errors:
        raise Invalid(field_errors)


def _readable_ids(actor: Actor, site: SiteSchema, name: str, ids: Collection[str]) -> list[str]:
    return [each.id for each in load_snapshots(actor, site, ids).values() if each.content_type.name == name]
