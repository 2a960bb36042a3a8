"""A site's checks. They name fields by id, which the zip keeps, so they are copied as they are stored."""

from typing import Any

from cms.checks.kinds.base import CHECK_KINDS
from cms.checks.models import Check
from cms.core.errors import Invalid
from cms.core.shapes import parse
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted

COLUMNS = ("name", "kind", "types", "severity", "config", "field_ids")


def check_rows(site: SiteSchema) -> list[dict[str, Any]]:
    return list(Check.objects.filter(site_id=site.id).order_by("name").values(*COLUMNS))


def restore_check(site: SiteSchema, row: dict[str, Any]) -> None:
    name, kind = row["name"], CHECK_KINDS.get(row["kind"])
    if kind is None:
        raise Invalid.at(
            "checks",
            f"The check {quoted(name)} is of the kind {quoted(row['kind'])}, which this installation lacks. "
            "Add the app that defines it to REMIT_SETTINGS.",
        )
    if Check.objects.filter(site_id=site.id, name=name).exists():
        raise Invalid.at(
            "--site", f"The site and the export both have a check {quoted(name)}. Rename the site's."
        )
    try:
        parse(kind.Settings, row["config"])
    except Invalid as invalid:
        raise Invalid(invalid.under(f"checks.{name}")) from None
    Check.objects.create(site_id=site.id, **{column: row[column] for column in COLUMNS})
