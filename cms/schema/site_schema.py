"""A site with its definitions. Each process keeps a copy, and checks it against the site's stamp at every use."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from django.db.models import F, Q, QuerySet

from cms.core.actor import Actor, Operation
from cms.core.db.compiled_queries import compiled_query
from cms.core.db.sql import fetch_all, on_postgresql
from cms.core.errors import Invalid, NotFound
from cms.core.ids import new_id
from cms.core.locks.process_locks import transaction_locks
from cms.core.locks.read_snapshots import in_read_snapshot
from cms.core.models import Site
from cms.permissions.resources import Resource
from cms.schema.approval_rule import ApprovalRule
from cms.schema.conversion import DataConversion
from cms.schema.definition import Definition
from cms.schema.fallbacks import steps_from
from cms.schema.field import Field
from cms.schema.models import Revision
from cms.schema.presentation import Presentation
from cms.wording import did_you_mean, listed, quoted

SITE_LOCKS, _TURN_LOCKS, TYPE_LOCKS = 0x52454D49, 0x52454D4A, 0x52454D54
_cache: dict[str, "SiteSchema"] = {}


@dataclass(frozen=True, eq=False)
class SiteSchema:
    id: int
    slug: str
    name: str
    locales: tuple[str, ...]
    delivery: Mapping[str, Any]
    stamp: str
    types: Mapping[str, Definition]
    approval_rules: tuple[ApprovalRule, ...]
    fallback_locales: tuple[str, ...] = ()
    timezone: str = "UTC"
    fallbacks: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    embed: Mapping[str, list[str]] = field(default_factory=dict, kw_only=True)
    sends_draft_edits: bool = field(default=False, kw_only=True)
    presentation: Presentation = field(default_factory=Presentation)

    @property
    def resource(self) -> Resource:
        return Resource(self.slug)

    @property
    def default_locale(self) -> str:
        return self.locales[0]

    @cached_property
    def fallback_chain(self) -> tuple[str, ...]:
        return self.default_locale, *self.fallback_locales

    def check_locale(self, locale: str | None, where: str = "locale") -> None:
        if locale is not None and locale not in self.locales:
            raise Invalid.at(
                where, f"The site has no locale {quoted(locale)}. It has: {listed(self.locales)}."
            )

    def locales_of(self, field: Field) -> Sequence[str]:
        """A field that is not localized has its one value in the empty locale."""
        return self.locales if field.localized else ("",)

    def locale_chain(self, locale: str) -> tuple[str, ...]:
        """The locales that a reader of `locale` is given a value from, in order. The first is itself."""
        return self.locale_chains.get(locale) or (locale, *self.locale_chains[self.default_locale])

    @cached_property
    def locale_chains(self) -> dict[str, tuple[str, ...]]:
        last = (*steps_from(self.default_locale, self.locales, self.fallbacks), *self.fallback_locales)
        return {
            each: tuple(dict.fromkeys((*steps_from(each, self.locales, self.fallbacks), *last)))
            for each in self.locales
        }

    def locale_shown(self, by_locale: Mapping[str, Any], locale: str) -> str:
        """The locale whose value stands for `locale`: the first of its chain that has one that is not empty."""
        held = [each for each in self.locale_chain(locale) if each in by_locale] or [locale]
        return next((each for each in held if by_locale.get(each) not in (None, "", [])), held[0])

    @cached_property
    def types_by_id(self) -> dict[int, Definition]:
        return {each.id: each for each in self.types.values()}

    @cached_property
    def field_names(self) -> dict[str, str]:
        return {field.id: field.name for each in self.types.values() for field in each.fields}

    @cached_property
    def prose_fields(self) -> set[str]:
        return {field.id for each in self.types.values() for field in each.fields if field.kind.is_prose}

    @cached_property
    def delivered_types(self) -> dict[str, Any]:
        """The `delivery` of the types whose entries are delivered. Others may be there for their `facts`."""
        return {name: each for name, each in self.delivery.items() if "fields" in each}

    def rules_for(self, type_names: Collection[str]) -> list[ApprovalRule]:
        """The approval rules that cover any of these types."""
        return [rule for rule in self.approval_rules if any(map(rule.covers, type_names))]

    def with_types(self, definitions: Iterable[Definition]) -> "SiteSchema":
        """The site as it would be with these definitions."""
        return replace(self, stamp="", types={**self.types, **{each.name: each for each in definitions}})


def get_site(actor: Actor, slug: str, stamp: str | None = None) -> SiteSchema:
    """`stamp` is for a caller that has just read the site's."""
    actor.check_site(slug)
    return get_cached_site(slug, stamp) if stamp else _existing_site(actor, slug)


def _existing_site(actor: Actor, slug: str) -> SiteSchema:
    if site := load_site_unchecked(slug):
        return site
    known = actor.readable_sites() or Site.objects.values_list("slug", flat=True)
    raise NotFound(f"There is no site {quoted(slug)}. {did_you_mean(slug, known)}")


def get_content_type(
    actor: Actor, site: SiteSchema, name: str, operation: Operation = Operation.READ
) -> Definition:
    actor.check(operation, Resource(site.slug, name))
    if name in site.types:
        return site.types[name]
    known = [each.name for each in actor.readable_types(site)]
    raise NotFound(f"The site {quoted(site.slug)} has no type {quoted(name)}. {did_you_mean(name, known)}")


def lock_site(actor: Actor, slug: str, *, exclusive: bool = False, in_turn: bool = False) -> SiteSchema:
    """Holds the site until the transaction ends, and returns it as it now is.

    Writes share the lock. Imports, revisions and the publishing of change sets share it too, `in_turn`: one of them
    runs at a time, and meanwhile only it changes the site. Changing the site's settings holds it alone. Ask for the
    turn first, since two holders that both want more would deadlock. On SQLite every transaction is already alone.
    """
    actor.check_site(slug)
    if on_postgresql() and not in_read_snapshot():
        # The turn first: whoever queues for the site itself makes every later write queue too.
        turn = f"pg_advisory_xact_lock({_TURN_LOCKS}, hashtext(%(slug)s)), " if exclusive or in_turn else ""
        site = f"pg_advisory_xact_lock{'' if exclusive else '_shared'}({SITE_LOCKS}, hashtext(%(slug)s))"
        fetch_all(f"SELECT {turn}{site}", {"slug": slug})
    return _existing_site(actor, slug)


def lock_type(content_type: Definition) -> None:
    """Keeps every other write of its entries out until the transaction ends. The caller has the site's turn."""
    if on_postgresql() and not in_read_snapshot():
        transaction_locks(TYPE_LOCKS, [content_type.id])


def invalidate_site_cache(site_id: int) -> None:
    Site.objects.filter(id=site_id).update(stamp=new_id())


def load_site_unchecked(slug: str) -> SiteSchema | None:
    """Checks no permission. It is for code that has no actor yet, such as delivery; all else uses `get_site`."""
    rows = _stamp(slug)
    return get_cached_site(slug, rows[0][0]) if rows else None


@compiled_query
def _stamp(slug: str) -> QuerySet[Any, Any]:
    return Site.objects.filter(slug=slug).values_list("stamp")


def get_cached_site(slug: str, stamp: str) -> SiteSchema:
    """`stamp` must have just been read from the database."""
    site = _cache.get(slug)
    if site is None or site.stamp != stamp:
        # The row is read before its definitions, so a copy is never older than its stamp says.
        row = Site.objects.get(slug=slug)
        site = SiteSchema(
            row.id,
            slug,
            row.name,
            tuple(row.locales),
            row.delivery,
            row.stamp,
            definitions_from(slug, Revision.objects.filter(content_type__site=row)),
            tuple(map(ApprovalRule.load, row.approval_rules)),
            tuple(row.fallback_locales),
            row.timezone,
            fallbacks=row.fallbacks,
            embed=row.embed,
            sends_draft_edits=row.sends_draft_edits,
            presentation=Presentation.model_construct(**row.presentation),
        )
        _cache[slug] = site
    return site


def definitions_from(slug: str, of_site: QuerySet[Revision]) -> dict[str, Definition]:
    """It takes the rows, so that a migration can pass those of its own models."""
    needed = Q(number=F("content_type__revision")) | Q(reshape__isnull=False)
    revisions = of_site.filter(needed).order_by("content_type__name", "number")
    reshapes: dict[int, list[DataConversion]] = defaultdict(list)
    types = {}
    for each in revisions:
        if each.reshape and "locales" in each.reshape:
            reshapes[each.content_type_id].append(DataConversion.of_locales(each.reshape, each.number))
        elif each.reshape:
            reshape = DataConversion.between(
                each.reshape["from"],
                each.definition,
                each.number,
                each.reshape["locale"],
                each.reshape.get("faithful", False),
            )
            reshapes[each.content_type_id].append(reshape)
        types[each.definition["name"]] = Definition(
            each.content_type_id,
            slug,
            each.number,
            each.definition,
            tuple(reshapes[each.content_type_id]),
        )
    return types
