from functools import partial
from typing import Any

from cms.core.actor import Actor
from cms.core.paging import Page, Paging, paginate_by_name
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema


def definition_document(actor: Actor, content_type: Definition) -> dict[str, Any]:
    actor.check_read(content_type)
    return content_type.seen_by(actor).document()


def list_types(actor: Actor, site: SiteSchema, paging: Paging) -> Page:
    documents = {each.name: partial(definition_document, actor, each) for each in actor.readable_types(site)}
    return paginate_by_name(documents, paging, name=f"types/{site.id}")
