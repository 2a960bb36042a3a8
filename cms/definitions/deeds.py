"""Defining one type as REST and MCP answer it."""

from typing import Any

from cms.core.actor import Actor, Operation
from cms.core.idempotency import Deed
from cms.definitions.actions import define_types
from cms.definitions.queries import definition_document
from cms.schema.site_schema import SiteSchema, open_site, open_type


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
            actor, open_type(actor, open_site(actor, site.slug), receipt["type"])
        ),
        lambda receipt: actor.check_definition(site.slug, receipt["type"], Operation(receipt["operation"])),
    )
