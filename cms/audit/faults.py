"""Finding each kind of problem in some entries. It sees only their readable fields."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from cms.audit.web_addresses import WebAddresses
from cms.checks.engine import CheckRun
from cms.checks.kinds.base import CheckContext
from cms.checks.models import Check
from cms.checks.subjects import Subject
from cms.core.actor import Actor
from cms.core.db.sql import fetch_all, in_clause
from cms.entries.links import FoundLink, find_links
from cms.entries.readable import ReadableType, get_readable_types
from cms.entries.reading.conditions import FieldInLocale
from cms.entries.reading.query_planner import EntryQueryPlan
from cms.entries.reading.serializing import serialize_data
from cms.entries.reading.snapshots import Snapshot, load_snapshots
from cms.entries.reading.stale_translations import is_stale
from cms.entries.reading.value_sql import Sql
from cms.permissions.resources import Action, Resource
from cms.schema.definition import Data
from cms.schema.facts import EMBED, LINKED
from cms.schema.field import Field
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.markup.link_targets import anchor_addresses
from cms.schema.markup.pictures import pictures_without_alt
from cms.schema.site_schema import SiteSchema
from cms.schema.values import leaves_of, parts_by_locale


class Fault(NamedTuple):
    entry: str
    # `body`, or `body.de`. Empty for the entry as a whole.
    field: str
    problem: str
    excerpt: str


@dataclass(frozen=True)
class AuditedEntries:
    """Some entries of one type."""

    actor: Actor
    readable: ReadableType
    view: str
    # Each with the data of its readable fields.
    entries: Sequence[tuple[Snapshot, Data]]

    @property
    def site(self) -> SiteSchema:
        return self.readable.site

    def parts(self) -> Iterator[tuple[Snapshot, Field, str, Any]]:
        """Each value in each of its locales."""
        for entry, data in self.entries:
            for field in self.readable.seen.fields.present_in(data):
                for locale, part in parts_by_locale(field, data[field.id]):
                    yield entry, field, locale, part

    def originals(self) -> Iterator[tuple[Snapshot, Field, dict[str, Any]]]:
        """Each localized value that has something in the default locale."""
        localized = [field for field in self.readable.seen.fields if field.localized]
        for entry, data in self.entries:
            for field in localized:
                if not _is_blank(data.get(field.id, {}).get(self.site.default_locale)):
                    yield entry, field, data[field.id]


def _not_described_by_asset(audited: AuditedEntries, bare: list[tuple[Fault, str]]) -> Iterator[Fault]:
    """A picture with no alt text of its own is delivered with its asset's."""
    actor, site = audited.actor, audited.site
    ids = {found[1] for fault, _ in bare if (found := EMBED.fullmatch(fault.excerpt))}
    alts = {
        f"asset:{key}": serialize_data(actor, site, asset.content_type, asset.data).get("alt")
        for key, asset in load_snapshots(actor, site, ids, audited.view).items()
    }
    for fault, locale in bare:
        if isinstance(alt := alts.get(fault.excerpt), dict):
            alt = alt.get(site.locale_shown(alt, locale or site.default_locale))
        if _is_blank(alt):
            yield fault


def missing_alt(audited: AuditedEntries) -> Iterator[Fault]:
    bare = [
        (Fault(entry.id, _path(field, locale), "missing_alt", address), locale)
        for entry, field, locale, part in audited.parts()
        for leaf, item in leaves_of(field, part)
        if leaf.kind.is_formatted
        for address in pictures_without_alt(item, leaf.kind.to_html)
    ]
    yield from _not_described_by_asset(audited, bare)
    fields = audited.readable.seen.by_name
    if audited.readable.seen.name == ASSET_TYPE and "alt" in fields and "mime" in fields:
        alt, default = fields["alt"], audited.site.default_locale
        for entry, data in audited.entries:
            texts = dict(parts_by_locale(alt, data.get(alt.id)))
            locale = default if alt.localized else ""
            if data.get(fields["mime"].id, "").startswith("image/") and _is_blank(texts.get(locale)):
                yield Fault(entry.id, _path(alt, locale), "missing_alt", "")


def dead_link(audited: AuditedEntries) -> Iterator[Fault]:
    """A target that the actor may not read is passed over, whatever became of it."""
    actor, site = audited.actor, audited.site
    links = [
        (entry, _path(field, locale), link)
        for entry, field, locale, part in audited.parts()
        for link in find_links([field], {field.id: {locale: part} if locale else part})
    ]
    targets = load_snapshots(actor, site, {link.target for _, _, link in links})
    reads_everything = _reads_everything(actor, site)
    for entry, path, link in links:
        target = targets.get(link.target)
        if target is None:
            if reads_everything:
                yield Fault(entry.id, path, "dead_link", f"{_spelled(link)} does not exist.")
            continue
        is_deleted = target.deleted and (audited.view != "live" or target.live_version is None)
        if is_deleted or (entry.live_version and target.live_version is None):
            yield Fault(
                entry.id, path, "dead_link", f"{_spelled(link)} is {'deleted' if is_deleted else 'not live'}."
            )
    yield from _dead_addresses(audited, WebAddresses(actor, site, reads_everything=reads_everything))


def _dead_addresses(audited: AuditedEntries, addresses: WebAddresses) -> Iterator[Fault]:
    if not addresses.can_judge:
        return
    links = [
        (entry, _path(field, locale), address)
        for entry, field, locale, part in audited.parts()
        for leaf, item in leaves_of(field, part)
        if leaf.kind.is_formatted
        for address in anchor_addresses(leaf.kind.to_html(item, "asset:{}".format))
    ]
    is_draft = addresses.faults(address for _, _, address in links)
    for entry, path, address in links:
        if address in is_draft and (entry.live_version or not is_draft[address]):
            why = "is not live" if is_draft[address] else "matches no entry"
            yield Fault(entry.id, path, "dead_link", f"{address} {why}.")


def missing_translation(audited: AuditedEntries) -> Iterator[Fault]:
    site = audited.site
    for entry, field, value in audited.originals():
        if missing := [locale for locale in site.locales if _is_blank(value.get(locale))]:
            words = _words(field, value[site.default_locale])
            yield from (Fault(entry.id, _path(field, each), "missing_translation", words) for each in missing)


def stale_translation(audited: AuditedEntries) -> Iterator[Fault]:
    if audited.readable.live_only:
        return
    default = audited.site.default_locale
    translated: dict[tuple[str, str], dict[str, Any]] = {}
    for entry, field, value in audited.originals():
        for locale, part in value.items():
            if locale != default and entry.version > 1 and not _is_blank(part):
                translated.setdefault((field.id, locale), {})[entry.id] = value[default]
    for (field_id, locale), originals in translated.items():
        field = audited.readable.seen.by_id[field_id]
        condition, ids = in_clause("e.id", originals)
        plan = EntryQueryPlan(audited.readable.id, audited.view, tests=[Sql(condition, [ids])])
        plan.tests.append(is_stale(plan, audited.readable.site, FieldInLocale(field, locale)))
        for (entry_id,) in fetch_all(*plan.matches()):
            yield Fault(
                entry_id, _path(field, locale), "stale_translation", _words(field, originals[entry_id])
            )


def failed_check(check: Check, audited: AuditedEntries) -> Iterator[Fault]:
    """As if each entry were going live for the first time."""
    seen = audited.readable.seen
    if check.types and seen.name not in check.types:
        return
    subjects = [Subject(entry.id, seen, None, data) for entry, data in audited.entries]
    context = CheckContext(audited.site, audited.actor.author, reader=audited.actor)
    for flag in CheckRun(check, context, subjects).run().flags:
        name = seen.field_names.get(flag.field or "", "")
        yield Fault(flag.entry or subjects[0].entry, name, check.name, flag.message)


FaultFinder = Callable[[AuditedEntries], Iterator[Fault]]
BUILT_IN: dict[str, FaultFinder] = {
    each.__name__: each for each in (missing_alt, dead_link, missing_translation, stale_translation)
}


def _reads_everything(actor: Actor, site: SiteSchema) -> bool:
    """Even a type that nobody has made yet, so that the answer does not tell whether there are other types."""
    unlimited = [each for each in get_readable_types(actor, site) if not each.limit]
    return len(unlimited) == len(site.types) and actor.can(Action.READ, Resource(site.slug, "any type"))


def _spelled(link: FoundLink) -> str:
    """As the field holds it, so that an edit can find it."""
    return f"entry:{link.target}" if link.target_field == LINKED else link.target


def _path(field: Field, locale: str) -> str:
    return f"{field.name}.{locale}" if locale else field.name


def _is_blank(part: Any) -> bool:
    return part is None or part == [] or (isinstance(part, str) and not part.strip())


def _words(field: Field, part: Any) -> str:
    leaves = leaves_of(field, part)
    return " ".join(leaf.kind.plain_text(item) for leaf, item in leaves if leaf.kind.is_searchable)
