"""Defining one type as a `Deed`, which gives REST and MCP dry runs and idempotency keys."""

from typing import Any

from cms.core.actor import Actor, Operation
from cms.core.idempotency import Deed
from cms.definitions.actions import define_types
from cms.definitions.queries import definition_document
from cms.schema.site_schema import SiteSchema, get_content_type, get_site


def definition_deed(
    actor: Actor, site: SiteSchema, document: Any, operation: Operation | None = None
) -> Deed[Any]:
    def run() -> dict[str, Any]:
        defined = define_types(actor, site, [document], operation=operation).types[document["name"]]
        return {
            "type": defined.name,
            "operation": Operation.UPDATE if defined.name in site.types else Operation.CREATE,
        }

    return Deed(
        run,
        lambda receipt: definition_document(
            actor, get_content_type(actor, get_site(actor, site.slug), receipt["type"])
        ),
        lambda receipt: actor.check_definition(site.slug, receipt["type"], Operation(receipt["operation"])),
    )
