"""What the person may do, so that a page leaves out the buttons that they may not press."""

from dataclasses import dataclass

from django import template
from django.template import Context

from cms.admin.navigation import get_frame
from cms.core.actor import Actor
from cms.entries.reading.snapshots import Snapshot
from cms.permissions.resources import INSTALLATION, Action, Resource
from cms.permissions.scope import EVERY
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema

register = template.Library()


@dataclass(frozen=True)
class Permissions:
    """In a template, `may.create` or `may.import` is the policy's answer for that `Action`."""

    actor: Actor
    resource: Resource

    def __getitem__(self, action: str) -> bool:
        resource = self.resource
        if action == Action.CREATE_TYPE and resource.type is None:
            resource = resource._replace(type=EVERY)
        return self.actor.can(Action(action), resource)


@register.simple_tag(takes_context=True)
def permissions(
    context: Context, subject: SiteSchema | Definition | str, entry: Snapshot | str | None = None
) -> Permissions:
    """`{% permissions site as may %}`, `{% permissions type as may %}` or `{% permissions type entry as may %}`."""
    # A template gives an empty string for what its context lacks.
    resource = (
        entry.resource
        if isinstance(entry, Snapshot)
        else INSTALLATION
        if isinstance(subject, str)
        else subject.resource
    )
    return Permissions(get_frame(context["request"]).actor, resource)
