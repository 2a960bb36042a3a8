"""Whoever manages a site is told when one of its webhooks keeps failing."""

from django.urls import reverse

from cms.core.actor import Person
from cms.core.models import Event
from cms.notifications.kinds import Headline, NotificationKind, register_notification_kind, site_of
from cms.people.held_roles import people_in_site
from cms.webhooks.jobs import FAILING, GONE
from cms.webhooks.queries import find_webhook


def _describe(person: Person, event: Event) -> Headline:
    site = site_of(person, event)
    webhook = find_webhook(person, site, event.details["webhook"])
    what = "was paused, because its receiver is gone" if event.name == GONE else "keeps failing"
    return Headline(
        f"The webhook “{webhook.name}” {what}", reverse("admin:webhook", args=[site.slug, webhook.id])
    )


register_notification_kind(
    NotificationKind(
        name="webhook",
        label="A webhook keeps failing",
        bundle="{count} webhooks keep failing",
        events=[FAILING, GONE],
        subject=lambda event: event.details["webhook"],
        recipients=lambda event: people_in_site(event.site_id or 0),
        describe=_describe,
        order=30,
    )
)
