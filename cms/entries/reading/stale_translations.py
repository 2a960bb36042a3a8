"""Translations that are missing, or stale: the default locale changed after they last did."""

from collections.abc import Collection

from cms.core.db.sql import dump_json, text_position
from cms.entries.diff import FieldPath
from cms.entries.models import DraftOrLive, Version
from cms.entries.reading.conditions import FieldCondition, FieldInLocale
from cms.entries.reading.query_planner import EntryQueryPlan
from cms.entries.reading.snapshots import Snapshot
from cms.entries.reading.value_sql import Sql, compose_sql, join_sql
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema

TRANSLATION_STATES = {"missing": "missing", "stale": "stale", "due": "missing or stale"}


def needs_translating(plan: EntryQueryPlan, site: SiteSchema, translation: FieldInLocale, state: str) -> Sql:
    """A test on the entry `e`: the translation is in this state. What has no original is not missing."""
    original = FieldInLocale(translation.field, site.default_locale)
    tests = [] if state == "missing" else [is_stale(plan, site, translation)]
    if state != "stale":
        absent, present = (
            FieldCondition(translation, "isnull", True),
            FieldCondition(original, "isnull", False),
        )
        tests.insert(0, compose_sql("({} AND {})", plan.meets(absent), plan.meets(present)))
    return compose_sql("({})", join_sql("OR", tests))


def is_stale(plan: EntryQueryPlan, site: SiteSchema, translation: FieldInLocale) -> Sql:
    """A test on the entry `e`. A translation that is missing, or has no original, is not stale."""
    original = FieldInLocale(translation.field, site.default_locale)
    pointer = "live_id" if plan.view == DraftOrLive.LIVE else "draft_id"
    changes = [_changed(site.types_by_id[plan.type_id], each) for each in (original, translation)]
    # By parent and not by number, since a version made for live alone is no part of the draft's past.
    return compose_sql(
        f"""({{}} AND {{}} AND (
            WITH RECURSIVE past (parent, changed, revision) AS (
                SELECT parent, changed, revision FROM entries_version WHERE id = e.{pointer}
                UNION ALL
                SELECT v.parent, v.changed, v.revision FROM past JOIN entries_version v
                ON v.entry_id = e.id AND v.number = past.parent WHERE NOT {{}} AND NOT {{}}
            ) SELECT 1 FROM past WHERE {{}} AND NOT {{}} LIMIT 1) IS NOT NULL)""",
        *(plan.meets(FieldCondition(each, "isnull", False)) for each in (translation, original)),
        *changes * 2,
    )


def _changed(content_type: Definition, slot: FieldInLocale) -> Sql:
    """Whether the version `past` changed it, under the name that the locale had then."""

    def under(name: str | None) -> Sql:
        return Sql(f"{text_position('past.changed')} > 0", [dump_json((slot.field.id, name))])

    name: str | None = slot.locale
    test = under(name)
    for reshape in reversed(content_type.reshapes):
        if reshape.renaming and name and (former := reshape.renaming.former_name(name)) != name:
            name = former
            test = compose_sql(
                f"CASE WHEN past.revision < {reshape.revision} THEN {{}} ELSE {{}} END", under(name), test
            )
    return compose_sql("({})", test)


def outdated_paths(
    entry: Snapshot, translations: Collection[FieldPath], default_locale: str
) -> set[FieldPath]:
    """As `is_stale`, for many translations of one entry in one query. The paths hold fields' ids."""
    if not translations or entry.version == 1:
        return set()
    rows = Version.objects.filter(entry_id=entry.id, number__lte=entry.version)
    past = {row[0]: row[1:] for row in rows.values_list("number", "parent", "changed", "revision")}
    undecided, stale, number = set(translations), set(), entry.version
    while number and undecided:
        parent, changed, revision = past[number]
        number = parent or 0
        paths = {FieldPath(*each) for each in entry.content_type.upgrade_paths(changed, revision)}
        undecided -= paths
        stale |= {each for each in undecided if FieldPath(each.field, default_locale) in paths}
        undecided -= stale
    return stale
