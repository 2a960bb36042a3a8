"""What a batch asks before it publishes some locales of an entry, or takes some down."""

from cms.core.errors import Invalid
from cms.entries.diff import changed_paths
from cms.entries.locales import LocaleChoice, written_locales
from cms.entries.writing.entry_state import EntryState, VersionData
from cms.schema.definition import Data, Definition
from cms.schema.site_schema import SiteSchema
from cms.wording import listed


def check_part(site: SiteSchema, part: LocaleChoice) -> None:
    for locale in part.locales or ():
        site.check_locale(locale, "locales")
    if not (part.locales is None or part.locales or part.shared):
        raise Invalid.at("locales", "Name at least one locale, or leave `locales` out for the whole entry.")


def check_has_a_locale(seen: Definition, part: LocaleChoice, source: Data, live: Data) -> None:
    """An entry that is written in some locales does not go up in none."""
    if (written := written_locales(seen, source)) and not written_locales(seen, live):
        raise Invalid.at(
            "locales",
            f"This entry has nothing in {listed(part.locales or (), empty='no locale')}. "
            f"It is written in: {listed(sorted(written))}.",
        )


def moved_locales(site: SiteSchema, content_type: Definition, before: Data | None, after: Data) -> list[str]:
    moved = {path.locale for path in changed_paths(content_type, before or {}, after)}
    return [each for each in site.locales if each in moved]


def is_part_unmoved(
    state: EntryState,
    part: LocaleChoice,
    draft_then: VersionData | None,
    live_then: VersionData | None,
    source: VersionData,
) -> bool:
    """Whether the part is as its publisher saw it, in the draft and in live. Other locales may have moved."""
    draft, live = state.was_draft, state.was_live
    if draft_then is None or draft is None or draft.deleted != draft_then.deleted or (live_then and not live):
        return False
    paths = changed_paths(state.content_type, draft_then.data, draft.data)
    if any(part.covers(path.locale, is_live=live is not None) for path in paths):
        return False
    return live is None or any(
        not part.differences(state.content_type, live.data, seen)
        for seen in (live_then.data if live_then else {}, source.data)
    )
