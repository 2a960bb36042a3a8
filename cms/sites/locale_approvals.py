"""Keeping a change of locales from altering live text that an approval rule covers."""

from typing import NoReturn

from django.db.models import Q, QuerySet

from cms.core.errors import ApprovalRequired
from cms.entries.models import LIVE, Entry, Link
from cms.entries.reading.chunks import in_chunks
from cms.entries.reading.snapshots import load_snapshots_unchecked
from cms.entries.writing.citing_types import citations_under_rules
from cms.schema.definition import Definition
from cms.schema.locale_renaming import LocaleRenaming
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted


def check_locales_under_rules(before: SiteSchema, after: SiteSchema, renaming: LocaleRenaming) -> None:
    """No change set can hold a change of locales, so none is made to what visitors read under a rule."""
    if not before.approval_rules:
        return
    kept = [each for each in before.locales if each in after.locales]
    localized = {field.id for each in before.types.values() for field in each.fields if field.localized}
    cited = citations_under_rules(before).filter(target_field__in=localized)
    covered = [
        each
        for name, each in before.types.items()
        if before.rules_for([name]) and not localized.isdisjoint(each.by_id)
    ]
    live = Entry.objects.filter(content_type__in=[each.id for each in covered], live__isnull=False)
    at_stake = Entry.objects.filter(Q(id__in=live.values("id")) | Q(id__in=cited.values("target_id")))
    for entry_ids in in_chunks(at_stake):
        for entry in load_snapshots_unchecked(before, entry_ids, LIVE).values():
            for value in (value for key, value in entry.data.items() if key in localized and value):
                moved = renaming.keys_of(value)
                was = [value.get(before.locale_shown(value, each)) for each in (before.default_locale, *kept)]
                now = [moved.get(after.locale_shown(moved, each)) for each in (after.default_locale, *kept)]
                if was != now or moved != value:
                    _refuse(before, entry.content_type, cited.filter(target_id=entry.id))


def _refuse(site: SiteSchema, content_type: Definition, citations: QuerySet[Link]) -> NoReturn:
    citing = (site.types_by_id[key].name for key in citations.values_list("content_type_id", flat=True))
    rule = site.rules_for({content_type.name, *citing})[0]
    raise ApprovalRequired(
        f"The locales are as they were. This would change live text of {quoted(content_type.name)}, and the rule "
        f"{quoted(rule.name)} asks for approval of that. Publish the change of text in a change set first, "
        "or agree to lift the rule for this.",
        rule=rule.name,
        rules=[],
    )
