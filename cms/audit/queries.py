"""A page of the audit. Nothing is stored: each page reads entries in order of creation until it is full."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from cms.audit.faults import BUILT_IN, AuditedEntries, Fault, FaultFinder, failed_check
from cms.checks.kinds.base import CHECK_KINDS
from cms.checks.models import Check
from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.core.locks.heavy_work import expect_heavy_work
from cms.core.paging import Page, Paging, decode_cursor, encode_cursor, take_within_bytes
from cms.entries.models import DraftOrLive, Entry
from cms.entries.readable import ReadableType, get_readable_types
from cms.entries.reading.chunks import chunks_of
from cms.entries.reading.references import view_of_target
from cms.entries.reading.serializing import entry_title, view_for
from cms.entries.reading.snapshots import load_snapshots
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema
from cms.wording import listed, quoted

# A page ends after reading so many, even if it found nothing.
_ENTRIES_A_PAGE = 5000
_EXCERPT_LENGTH = 160
# Sorts after every field's name.
_PAST_EVERY_FIELD = "~"


def audit_entries(
    actor: Actor,
    site: SiteSchema,
    paging: Paging,
    *,
    content_type: Definition | None = None,
    problems: Sequence[str] = (),
    view: str | None = None,
) -> Page:
    """Each result has `entry`, `type`, `title`, `field`, `problem` and `excerpt`."""
    actor.check_site(site.slug)
    if content_type:
        types, view = [ReadableType.of(actor, site, content_type)], view_for(actor, content_type, view)
    else:
        types, view = get_readable_types(actor, site), view or DraftOrLive.DRAFT
    if paging.count:
        raise Invalid.at("count", "An audit is not counted. Follow `next` until it is null.")
    finders = _chosen(fault_finders(actor, site), problems)
    name = f"audit/{site.id}/{view}"
    last = Fault(*decode_cursor(paging.cursor, name)) if paging.cursor else Fault("", "", "", "")

    entries = Entry.objects.filter(content_type_id__in=[each.id for each in types], id__gte=last.entry)
    if last.field == _PAST_EVERY_FIELD:
        entries = entries.exclude(id=last.entry)
    in_view = entries.listed_for(actor, site)
    if view == DraftOrLive.LIVE:
        in_view = entries.filter(live__isnull=False).readable_by(actor, site)
    ids = list(in_view.order_by("id").values_list("id", flat=True)[: _ENTRIES_A_PAGE + 1])
    expect_heavy_work(len(ids))
    found: list[tuple[Fault, dict[str, Any]]] = []
    for chunk in chunks_of(ids[:_ENTRIES_A_PAGE]):
        found += [each for each in _audit(actor, site, types, view, chunk, finders) if each[0] > last]
        if len(found) > paging.limit:
            break

    results = take_within_bytes((row for _, row in found[: paging.limit]), paging.max_bytes)
    if len(results) < len(found):
        return Page(results, encode_cursor(list(found[len(results) - 1][0]), name))
    is_cut = len(ids) > _ENTRIES_A_PAGE
    return Page(results, encode_cursor([ids[-2], _PAST_EVERY_FIELD, "", ""], name) if is_cut else None)


def fault_finders(actor: Actor, site: SiteSchema) -> dict[str, FaultFinder]:
    """By problem. A check that asks a model is left out: it would spend money on every page."""
    readable = {each.seen.name for each in get_readable_types(actor, site)}
    checks: dict[str, FaultFinder] = {
        check.name: partial(failed_check, check)
        for check in Check.objects.filter(site_id=site.id).order_by("name")
        if check.kind in CHECK_KINDS
        and not CHECK_KINDS[check.kind].slow
        and (not check.types or readable.intersection(check.types))
    }
    return BUILT_IN | {name: finder for name, finder in checks.items() if name not in BUILT_IN}


def _chosen(finders: dict[str, FaultFinder], problems: Sequence[str]) -> list[FaultFinder]:
    for name in problems:
        if name not in finders:
            raise Invalid.at(
                "problem", f"The audit does not look for {quoted(name)}. Choose from: {listed(finders)}."
            )
    return [finders[name] for name in dict.fromkeys(problems or finders)]


def _audit(
    actor: Actor,
    site: SiteSchema,
    types: list[ReadableType],
    view: str,
    ids: list[str],
    finders: list[FaultFinder],
) -> list[tuple[Fault, dict[str, Any]]]:
    """In an order that fixing one fault does not disturb, so that a cursor can name its place."""
    snapshots = load_snapshots(actor, site, ids, view).values()
    rows = {}
    for readable in types:
        seen = readable.seen
        entries = {
            each.id: (each, {key: value for key, value in each.data.items() if key in seen.by_id})
            for each in snapshots
            if each.content_type.id == readable.id
        }
        audited = AuditedEntries(actor, readable, view_of_target(readable, view), list(entries.values()))
        for fault in (each for finder in finders if entries for each in finder(audited)):
            excerpt = _shortened(fault.excerpt)
            rows[fault._replace(excerpt=excerpt)] = {
                "entry": fault.entry,
                "type": seen.name,
                "title": entry_title(actor, site, readable.content_type, entries[fault.entry][1]),
                "field": fault.field or None,
                "problem": fault.problem,
                "excerpt": excerpt,
            }
    return sorted(rows.items())


def _shortened(text: str) -> str:
    """The end is kept too, since that is what tells two addresses apart."""
    line, kept = " ".join(text.split()), _EXCERPT_LENGTH // 4
    return line if len(line) <= _EXCERPT_LENGTH else f"{line[: 3 * kept]}…{line[-kept:]}"
