"""For `only_missing`: a field needs filling if it is empty, or is a translation that is out of date."""

from cms.core.db.sql import fetch_all
from cms.entries.models import DraftOrLive
from cms.entries.reading.conditions import FieldCondition, FieldInLocale
from cms.entries.reading.query_planner import EntryQueryPlan
from cms.entries.reading.snapshots import Snapshot
from cms.entries.reading.stale_translations import needs_translating
from cms.entries.reading.value_sql import Sql
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema


def needs_filling(plan: EntryQueryPlan, site: SiteSchema, field: Field, locale: str) -> Sql:
    """A test on the entry `e`. Without an original there is nothing to translate."""
    slot = FieldInLocale(field, locale)
    if locale in ("", site.default_locale):
        return plan.meets(FieldCondition(slot, "isnull", True))
    return needs_translating(plan, site, slot, "due")


def entry_needs_filling(site: SiteSchema, entry: Snapshot, field: Field, locale: str) -> bool:
    plan = EntryQueryPlan(entry.content_type.id, DraftOrLive.DRAFT, tests=[Sql("e.id = %s", [entry.id])])
    plan.tests.append(needs_filling(plan, site, field, locale))
    return bool(fetch_all(*plan.matches()))
