"""What would leave a gap in a live text: a cited fact that is empty, too long, or not delivered to its readers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cms.core.actor import Actor
from cms.core.batches import batched
from cms.entries.models import LIVE, Link
from cms.entries.reading.inline_facts import LONGEST_FACT, fact_text
from cms.entries.reading.snapshots import load_snapshots_unchecked
from cms.entries.writing.batch import WriteBatch
from cms.entries.writing.entry_state import EntryState
from cms.entries.writing.findings import Finding, going_live
from cms.schema.definition import Data, Definition
from cms.schema.delivery_settings import withholds_fact
from cms.schema.facts import FACT_OPENING
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema
from cms.schema.values import leaves_of, parts_by_locale
from cms.wording import listed, quoted

_TEXTS_NAMED = 25
_TEXTS_AT_A_TIME = 100


class Citation(NamedTuple):
    field: str
    target: str
    target_field: str
    # A locale in which the text is shown.
    locale: str


def fact_findings(batch: WriteBatch, reader: Actor) -> Iterator[Finding]:
    """A message names only texts that `reader` may read."""
    yield from _citing_findings(batch)
    for state, live in going_live(batch):
        if state.was_live and state.content_type.entity:
            for field in state.content_type.fields:
                if field.is_fact and state.was_live.data.get(field.id) != live.data.get(field.id):
                    yield from _cited_findings(batch, reader, state, field, state.was_live.data, live.data)


def _citations(site: SiteSchema, content_type: Definition, data: Data) -> Iterator[Citation]:
    for field in content_type.fields:
        value = data.get(field.id)
        is_uncited = isinstance(value, str) and FACT_OPENING not in value
        if value is None or is_uncited or not (field.kind.is_prose or field.is_nested):
            continue
        for locale, part in parts_by_locale(field, value):
            for leaf, item in leaves_of(field, part):
                for mention in leaf.kind.mentions(item) if leaf.kind.is_prose else ():
                    for each in (
                        ((locale,) if locale else site.locales) if mention.field in site.field_names else ()
                    ):
                        yield Citation(field.id, mention.entry, mention.field, each)


def _fault(site: SiteSchema, field: Field, data: Data, locale: str) -> str | None:
    text = fact_text(site, field, data, locale)
    if text is None or not text.strip():
        return "empty"
    return f"over {LONGEST_FACT} characters" if len(text) > LONGEST_FACT else None


def new_fact_faults(site: SiteSchema, field: Field, before: Data, after: Data) -> dict[str, str]:
    """By locale, why a fact that could be cited no longer can."""
    return {
        locale: fault
        for locale in site.locales
        if (fault := _fault(site, field, after, locale)) and not _fault(site, field, before, locale)
    }


def _citing_findings(batch: WriteBatch) -> Iterator[Finding]:
    """For the texts that go live: their new citations, and those of a fact that goes live with them."""
    site, moved = batch.site, {state.id: (state, live) for state, live in going_live(batch)}
    cited = []
    for state, live in moved.values():
        if citations := dict.fromkeys(_citations(site, state.content_type, live.data)):
            old = set(_citations(site, state.content_type, state.was_live.data)) if state.was_live else set()
            cited += [
                (state, each, each not in old)
                for each in citations
                if each not in old or each.target in moved
            ]
    outside = {each.target for _, each, _ in cited} - moved.keys()
    sources = (
        {
            key: (each.content_type, each.data)
            for key, each in load_snapshots_unchecked(site, outside, LIVE).items()
        }
        if outside
        else {}
    )
    sources |= {key: (state.content_type, live.data) for key, (state, live) in moved.items()} if cited else {}
    found: dict[Finding, None] = {}
    for state, citation, is_new in cited:
        source, data = sources.get(citation.target, (None, {}))
        field = source.by_id.get(citation.target_field) if source and source.entity else None
        # `dangling` and `not_live` tell of these.
        if source is None or field is None or not field.is_fact:
            continue
        name, fact = state.content_type.by_id[citation.field].name, f"{source.name}.{field.name}"
        cites = f"{quoted(name)} cites {quoted(fact)}"
        was_live = None if is_new else moved[citation.target][0].was_live
        was_faulty = not is_new and (was_live is None or _fault(site, field, was_live.data, citation.locale))
        if (fault := _fault(site, field, data, citation.locale)) and not was_faulty:
            message = f"{cites} of {quoted(citation.target)}, which would be {fault} in the live text."
            found[
                Finding(
                    "cited_fact",
                    message,
                    state.id,
                    name,
                    overridable=False,
                    target=citation.target,
                    fact=fact,
                )
            ] = None
        if is_new and withholds_fact(
            site.delivery, state.content_type.name, citation.field, source.name, field.id
        ):
            message = (
                f"{cites}, which its visitors may not read, so they would see a gap. "
                "An operator can list it under `facts` in the site's delivery."
            )
            found[Finding("private_fact", message, state.id, name, target=citation.target, fact=fact)] = None
    yield from found


def _cited_findings(
    batch: WriteBatch, reader: Actor, state: EntryState, field: Field, before: Data, after: Data
) -> Iterator[Finding]:
    """For a fact that goes live, the texts that stay as they are."""
    site = batch.site
    if not (faults := new_fact_faults(site, field, before, after)):
        return
    links = Link.objects.filter(target_id=state.id, target_field=field.id, view=LIVE)
    moved = {each.id for each in batch.touched if each.publications}
    citing = sorted(set(links.values_list("entry_id", flat=True)) - moved)
    if not (harmed := dict(_harmed_texts(site, citing, state.id, field.id, faults))):
        return
    readable = set(links.readable_in(LIVE, reader, site).values_list("entry_id", flat=True))
    named = [each for each in harmed if each in readable][:_TEXTS_NAMED]
    who = listed(named) if named else "content that you cannot read"
    message = (
        f"{quoted(field.name)} would be {next(iter(harmed.values()))}, and it is cited as a fact in live text, by {who}. "
        "Change that text first, or publish both together."
    )
    yield Finding("cited_fact", message, state.id, field.name, overridable=False)


def _harmed_texts(
    site: SiteSchema, citing: Sequence[str], target: str, field_id: str, faults: dict[str, str]
) -> Iterator[tuple[str, str]]:
    if len(faults) == len(site.locales):
        yield from ((each, faults[site.default_locale]) for each in citing)
        return
    for some in batched(citing, _TEXTS_AT_A_TIME):
        for text in load_snapshots_unchecked(site, some, LIVE).values():
            for each in _citations(site, text.content_type, text.data):
                if (each.target, each.target_field) == (target, field_id) and each.locale in faults:
                    yield text.id, faults[each.locale]
