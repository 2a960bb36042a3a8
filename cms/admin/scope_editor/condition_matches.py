"""What a grant's conditions match today, so that a mistyped value shows before it is saved."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from django.db.models import Count
from django.db.models.functions import Length

from cms.admin.scope_editor.scope_form import ConditionDraft, ScopeDraft
from cms.core.actor import Actor
from cms.core.errors import Problem
from cms.entries.models import DRAFT, Value
from cms.entries.readable import ReadableType
from cms.entries.reading.conditions import parse_condition
from cms.entries.reading.query_planner import EntryQueryPlan
from cms.entries.reading.readable_sql import restrict_query_plan
from cms.entries.text_keys import INDEXED_CHARACTERS
from cms.permissions.explain import explain_where
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema
from cms.wording import counted, listed, quoted

_MOST_VALUES = 200


def known_values(actor: Actor, content_type: Definition, path: str) -> list[str]:
    """The most common values of a text field."""
    name, _, locale = path.partition(".")
    field = content_type.seen_by(actor).by_name.get(name)
    if field is None or field.kind.index != "text" or field.kind.is_link or field.kind.is_formatted:
        return []
    rows = Value.objects.filter(view=DRAFT, field=field.id, locale=locale, text__isnull=False)
    short = rows.alias(length=Length("text")).filter(length__lt=INDEXED_CHARACTERS).readable_by(actor)
    counts = (
        short.with_whole_text()
        .values_list("whole_text")
        .annotate(count=Count("*"))
        .order_by("-count", "text")
    )
    return [text for text, _ in counts[:_MOST_VALUES]]


def condition_counts(
    actor: Actor, draft: ScopeDraft, sites: Sequence[SiteSchema]
) -> Iterator[tuple[bool, str]]:
    """A sentence for each list of conditions, and for each value that nothing has, with whether it is a warning."""
    for name, grant in draft.grants.items():
        types = [(site, site.types[name]) for site in sites if name in site.types]
        for conditions in filter(None, grant.conditions.values()) if types and grant.operations else ():
            try:
                yield from list(_sentences(actor, types, conditions))
            except Problem:
                # The editor says what is wrong with a condition that cannot work.
                continue


def _sentences(
    actor: Actor, types: Sequence[tuple[SiteSchema, Definition]], conditions: Sequence[ConditionDraft]
) -> Iterator[tuple[bool, str]]:
    def count(*wanted: ConditionDraft) -> int:
        total = 0
        for site, content_type in types:
            readable = ReadableType.of(actor, site, content_type)
            # Read as a grant reads them, in which a bare date is an instant.
            parsed = [parse_condition(site, readable.seen, each.key, each.operand) for each in wanted]
            plan = EntryQueryPlan(content_type.id, DRAFT, conditions=parsed)
            restrict_query_plan(plan, readable)
            total += plan.count(None)
        return total

    subject, found = quoted(types[0][1].name), count(*conditions)
    where = explain_where({each.key: each.operand for each in conditions})
    yield (
        not found,
        f"{subject} has {counted(found, 'entry', 'entries') if found else 'no entry'} where {where}.",
    )
    for condition in conditions:
        if condition.lookup not in ("exact", "in"):
            continue
        known = [value for _, each in types for value in known_values(actor, each, condition.path)]
        folded = {value.casefold(): value for value in known}
        for value in [condition.operand] if isinstance(condition.operand, str) else condition.operand:
            close = [folded[each] for each in get_close_matches(value.casefold(), folded)]
            if close and value not in known and not count(ConditionDraft(condition.path, "exact", value)):
                yield True, f"No {quoted(condition.path)} is {quoted(value)}. Did you mean {listed(close)}?"
