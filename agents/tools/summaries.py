"""The tools that answer for many entries at once, so that a model need not read them."""

from typing import Any, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from agents.tools.tool import Context, ListArguments, reads
from cms.audit import queries as audit
from cms.core import limits
from cms.core.actor import Operation
from cms.core.paging import Page
from cms.entries.reading import summaries
from cms.entries.reading.filtersets import filter_parameters
from cms.entries.reading.serializing import ReadOptions
from cms.schema.site_schema import get_content_type


class WholeCatalogueArguments(ListArguments):
    view: Literal["draft", "live"] | None = None
    limit: int = Field(limits.PAGE_SIZE, ge=1, le=limits.PAGE_SIZE)


class SummarizeEntriesArguments(WholeCatalogueArguments):
    type: str
    filter: dict[str, Any] = Field(default_factory=dict, description="As in list_entries.")
    group_by: list[str] = Field(default_factory=list, description='["vendor"], or ["product.vendor"]')
    measures: list[str] = Field(
        default_factory=list, description='["count", "sum(price*stock)"]. Also avg, min and max.'
    )


@reads(on_type=Operation.READ)
def summarize_entries(context: Context, given: SummarizeEntriesArguments) -> Page:
    """Exact counts and totals, or a field's distinct values, in one call. Never add up a list yourself."""
    content_type = get_content_type(context.actor, context.site, given.type)
    return summaries.summarize_entries(
        context.actor,
        context.site,
        content_type,
        filter_parameters(given.filter, content_type.seen_by(context.actor)),
        given,
        group_by=given.group_by,
        measures=given.measures,
        read_options=ReadOptions(given.view),
    )


class AuditEntriesArguments(WholeCatalogueArguments):
    count: SkipJsonSchema[bool] = False
    type: str | None = None
    problems: list[str] = Field(
        default_factory=list,
        description="missing_alt, dead_link, missing_translation, stale_translation or a check's name.",
    )


@reads(on_type=Operation.READ)
def audit_entries(context: Context, given: AuditEntriesArguments) -> Page:
    """Finds content problems, each with its entry and field, without your reading the entries."""
    actor, site = context.actor, context.site
    only = None if given.type is None else get_content_type(actor, site, given.type)
    return audit.audit_entries(
        actor, site, given, content_type=only, problems=given.problems, view=given.view
    )
