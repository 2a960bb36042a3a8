"""Configuring a site's checks."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from django.db import transaction
from pydantic import AfterValidator, Field

from cms.checks.kinds.base import CHECK_KINDS, CheckKind
from cms.checks.models import Check
from cms.checks.queries import check_document, find_check, list_checks
from cms.core.actor import Actor
from cms.core.errors import DuplicateValue, FieldError, Invalid, TooLarge
from cms.core.events import NewEvent, before_and_after, record_events, register_event
from cms.core.ids import is_id
from cms.core.shapes import Label, SettingsShape, parse
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema
from cms.sites.actions import lock_settings
from cms.wording import did_you_mean, quoted

CREATED = register_event("check.created", "added a check")
UPDATED = register_event("check.updated", "changed a check")
DELETED = register_event("check.deleted", "removed a check")
CHECKS_PER_SITE = 200


def _validate_name(name: str) -> str:
    if not re.fullmatch(r"[^\s/`]([^/`]{0,62}[^\s/`])?", name) or not name.isprintable() or is_id(name):
        raise ValueError("Use up to 64 characters, with no slash or backtick and no space at either end")
    return name


class CheckChange(SettingsShape):
    """What is sent is replaced whole, and what is left out stays."""

    shown_only = ("id",)

    name: Annotated[str, AfterValidator(_validate_name)] = ""
    kind: Label = ""
    types: list[Label] = Field([], max_length=1000, description="Empty means every type.")
    severity: Literal["block", "warn"] = "block"
    config: dict[str, Any] = Field(default_factory=dict, description="The settings of its kind.")


class NewCheck(CheckChange):
    name: Annotated[str, AfterValidator(_validate_name)]
    kind: Label


@transaction.atomic
def create_check(actor: Actor, site: SiteSchema, document: Any) -> Check:
    site = lock_settings(actor, site)
    if list_checks(actor, site).count() >= CHECKS_PER_SITE:
        raise TooLarge(f"A site has at most {CHECKS_PER_SITE} checks.", limit=CHECKS_PER_SITE)
    return _save(actor, site, Check(site_id=site.id), parse(NewCheck, document), CREATED)


@transaction.atomic
def update_check(actor: Actor, site: SiteSchema, name_or_id: str, document: Any) -> Check:
    site = lock_settings(actor, site)
    check = find_check(actor, site, name_or_id)
    current = _settings(site, check)
    sent = parse(CheckChange, document).model_dump(exclude_unset=True)
    return _save(actor, site, check, parse(NewCheck, current | sent), UPDATED)


@transaction.atomic
def delete_check(actor: Actor, site: SiteSchema, name_or_id: str) -> str:
    check = find_check(actor, lock_settings(actor, site), name_or_id)
    _record(DELETED, actor, check, _settings(site, check), {})
    Check.objects.filter(id=check.id).delete()
    return check.id


def _save(actor: Actor, site: SiteSchema, check: Check, new: NewCheck, event: str) -> Check:
    before = {} if event == CREATED else _settings(site, check)
    if new.kind not in CHECK_KINDS:
        raise Invalid.at("kind", f"Unknown kind {quoted(new.kind)}. {did_you_mean(new.kind, CHECK_KINDS)}")
    if unknown := [name for name in new.types if name not in site.types]:
        raise Invalid.at(
            "types", f"There is no type {quoted(unknown[0])}. {did_you_mean(unknown[0], site.types)}"
        )
    kind, types = CHECK_KINDS[new.kind], list(dict.fromkeys(new.types))
    try:
        config = parse(kind.Settings, new.config).model_dump(mode="json", exclude_unset=True)
        check.field_ids = _field_ids(kind, config, [site.types[name] for name in types or site.types])
    except Invalid as invalid:
        raise Invalid(invalid.under("config")) from None
    if list_checks(actor, site).filter(name=new.name).exclude(id=check.id).exists():
        raise DuplicateValue(f"This site already has a check {quoted(new.name)}.", field="name")
    check.name, check.kind, check.severity = new.name, new.kind, new.severity
    check.types, check.config = types, config
    check.save()
    _record(event, actor, check, before, _settings(site, check))
    return check


def _field_ids(
    kind: type[CheckKind], config: dict[str, Any], types: Sequence[Definition]
) -> dict[str, list[str]]:
    named = [("field", config["field"])] if "field" in config else []
    ids, field_errors = {}, []
    for key, name in (*named, *(("fields", name) for name in config.get("fields", ()))):
        fields = [each.by_name[name] for each in types if name in each.by_name]
        if not fields:
            hint = did_you_mean(name, sorted({known for each in types for known in each.by_name}))
            field_errors.append(FieldError(key, f"These types have no field {quoted(name)}. {hint}"))
        field_errors += [FieldError(key, unfit) for field in fields if (unfit := kind.unfit(field))]
        ids[name] = [field.id for field in fields]
    if field_errors:
        raise Invalid(field_errors)
    return ids


def _settings(site: SiteSchema, check: Check) -> dict[str, Any]:
    return {key: value for key, value in check_document(site, check).items() if key != "id"}


def _record(name: str, actor: Actor, check: Check, before: dict[str, Any], after: dict[str, Any]) -> None:
    if changes := before_and_after(before, after):
        details = {"check": check.name, "kind": check.kind, "severity": check.severity} | changes
        record_events(NewEvent(name, actor.author, site_id=check.site_id, details=details))
