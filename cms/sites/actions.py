"""Making and changing sites."""

import re
from functools import cache
from typing import Annotated, Any, Literal
from zoneinfo import available_timezones

from django.db import IntegrityError, transaction
from pydantic import AfterValidator, Field

from cms.core import limits
from cms.core.actor import Actor
from cms.core.errors import DuplicateValue, Invalid, VersionConflict
from cms.core.events import NewEvent, record_events, register_event
from cms.core.ids import new_id
from cms.core.models import Site
from cms.core.shapes import Label, parse
from cms.definitions.actions import define_types
from cms.permissions.resources import INSTALLATION, Action
from cms.schema.asset_type import ASSET_DEFINITION
from cms.schema.presentation import Presentation
from cms.schema.site_schema import SiteSchema, get_site, lock_site
from cms.sites.delivery import Delivered, check_no_fact_is_hidden, delivery_fingerprint, stored_delivery
from cms.sites.embed import stored_embed
from cms.sites.locale_changes import change_locales, check_fallbacks
from cms.wording import did_you_mean, quoted

CREATED = register_event("site.created", "created the site")
UPDATED = register_event("site.updated", "changed the settings of the site")


def _validate_slug(slug: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", slug):
        raise ValueError("Use up to 64 lower-case letters, digits, hyphens and underscores")
    return slug


def _validate_locales(locales: list[str]) -> list[str]:
    for locale in locales:
        if not re.fullmatch(r"[a-z]{2,8}([-_][A-Za-z0-9]{1,8}){0,3}", locale):
            raise ValueError(f"{quoted(locale)} is not a language tag, such as `en` or `pt-BR`")
    if len({locale.lower() for locale in locales}) < len(locales):
        raise ValueError("A locale is listed twice")
    return locales


@cache
def timezone_names() -> list[str]:
    # `localtime` is whatever the server is set to.
    return sorted(available_timezones() - {"localtime", "Factory"})


def _validate_timezone(name: str) -> str:
    if name not in timezone_names():
        advice = did_you_mean(name, timezone_names()) or "Give its IANA name, such as `Europe/Berlin`."
        raise ValueError(f"There is no time zone {quoted(name)}. {advice}")
    return name


Locale = Annotated[str, AfterValidator(lambda locale: _validate_locales([locale])[0])]
Locales = Annotated[
    list[str], Field(min_length=1, max_length=limits.LOCALES_PER_SITE), AfterValidator(_validate_locales)
]


class SiteChange(Presentation):
    slug: Annotated[str, AfterValidator(_validate_slug)] | None = None
    name: Label | None = None
    locales: Locales | None = Field(None, description="The first is the default.")
    rename_locales: dict[Locale, Locale] = Field(
        default_factory=dict, max_length=limits.LOCALES_PER_SITE, description="The new name by the old one."
    )
    drop_locales: list[Locale] = Field(
        default_factory=list, max_length=limits.LOCALES_PER_SITE, description="To remove with their text."
    )
    fallback_locales: list[Locale] | None = Field(
        None,
        max_length=limits.LOCALES_PER_SITE,
        description="Former defaults, for values that the default lacks.",
    )
    fallbacks: dict[Locale, Locale] | None = Field(
        None,
        max_length=limits.LOCALES_PER_SITE,
        description="By locale, the one that it asks first for a value that it lacks. It is replaced whole.",
    )
    timezone: Annotated[Label, AfterValidator(_validate_timezone)] | None = Field(
        None, description="Such as `Europe/Berlin`. A new site has `UTC`."
    )
    delivery: dict[str, Delivered | None] | None = Field(None, description="By type. It is replaced whole.")
    embed: dict[str, list[Literal["draft", "live"]]] | None = Field(
        None,
        description="By type, the views that an outside embedding service may be sent. It is replaced whole.",
    )
    hide_facts: list[str] = Field(
        default_factory=list, description="Cited facts, as `type.field`, that `delivery` may leave a gap for."
    )


class NewSite(SiteChange):
    slug: Annotated[str, AfterValidator(_validate_slug)]


@transaction.atomic
def create_site(actor: Actor, document: Any) -> SiteSchema:
    actor.check(Action.ADMINISTER, INSTALLATION)
    new = parse(NewSite, document)
    if new.delivery:
        raise Invalid.at("delivery", "A new site has no types to deliver. Set this once it has.")
    if new.embed:
        raise Invalid.at("embed", "A new site has no types to embed. Set this once it has.")
    for member in ("rename_locales", "drop_locales", "fallback_locales"):
        if getattr(new, member):
            raise Invalid.at(member, "A new site has no former locales.")
    check_fallbacks(new.fallbacks or {}, new.locales or ["en"])
    try:
        site = Site.objects.create(
            slug=new.slug,
            name=new.name or new.slug,
            locales=new.locales or ["en"],
            fallbacks=new.fallbacks or {},
            timezone=new.timezone or "UTC",
            presentation=_stored_presentation(Presentation(), new),
        )
    except IntegrityError:
        raise DuplicateValue(f"There is already a site {quoted(new.slug)}.", field="slug") from None
    record_events(NewEvent(CREATED, actor.author, site.id))
    return define_types(actor, get_site(actor, new.slug), [ASSET_DEFINITION])


@transaction.atomic
def update_site(
    actor: Actor, site: SiteSchema, document: Any, *, seen_delivery: str | None = None
) -> SiteSchema:
    """With `seen_delivery`, a `delivery_fingerprint`, it fails if the settings have changed since."""
    actor.check(Action.MANAGE, site.resource)
    change = parse(SiteChange, document)
    site = lock_site(actor, site.slug, exclusive=True)
    if seen_delivery not in (None, delivery_fingerprint(site)):
        raise VersionConflict("The delivery settings or the types have changed meanwhile.")
    if change.slug not in (None, site.slug):
        raise Invalid.at("slug", "A site keeps its slug for good, since scopes and addresses name it.")
    columns: dict[str, Any] = {}
    if change.name and change.name != site.name:
        columns["name"] = change.name
    if change.timezone and change.timezone != site.timezone:
        columns["timezone"] = change.timezone
    if change_locales(
        actor,
        site,
        change.locales,
        rename=change.rename_locales,
        drop=change.drop_locales,
        former_defaults=change.fallback_locales,
        fallbacks=change.fallbacks,
    ):
        site = get_site(actor, site.slug)
        columns["locales"] = list(site.locales)
    if change.delivery is not None and (delivery := stored_delivery(site, change.delivery)) != site.delivery:
        check_no_fact_is_hidden(site, delivery, change.hide_facts)
        columns["delivery"] = delivery
    if (presentation := _stored_presentation(site.presentation, change)) != site.presentation.stored():
        columns["presentation"] = presentation
    if change.embed is not None and (embed := stored_embed(site, change.embed)) != site.embed:
        actor.check(Action.ADMINISTER, INSTALLATION)
        columns["embed"] = embed
    if columns:
        Site.objects.filter(id=site.id).update(stamp=new_id(), **columns)
        record_events(NewEvent(UPDATED, actor.author, site.id, details={"settings": list(columns)}))
    return get_site(actor, site.slug)


def lock_settings(actor: Actor, site: SiteSchema) -> SiteSchema:
    """For whoever may manage the site. It is held alone, so that nothing is published while a setting changes."""
    actor.check(Action.MANAGE, site.resource)
    return lock_site(actor, site.slug, exclusive=True)


def _stored_presentation(present: Presentation, change: SiteChange) -> dict[str, Any]:
    sent = change.model_dump(include=set(Presentation.model_fields), exclude_unset=True)
    return present.model_copy(update=sent).stored()
