"""The demo's tour, on its home page."""

from typing import Any

from agents.credentials.queries import list_credentials
from cms.admin.home import home_panel
from cms.changesets.models import ChangeSetStatus
from cms.changesets.visibility import visible_change_sets
from cms.core.actor import Actor
from cms.permissions.resources import INSTALLATION, Action
from cms.project.demo import LOGIN, PRICE_BOT, PRICES_TITLE, SLUG
from cms.schema.site_schema import SiteSchema


@home_panel("shell/tour.html", order=-20)
def tour(actor: Actor, site: SiteSchema) -> dict[str, Any] | None:
    if (site.slug, actor.author.name) != (SLUG, LOGIN) or not actor.can(Action.ADMINISTER, INSTALLATION):
        return None
    bot = list_credentials(actor).filter(name=PRICE_BOT).first()
    prices = bot and visible_change_sets(actor, site).filter(author_id=bot.id, title=PRICES_TITLE).first()
    # A demo that was made before types had paths has no pages to show.
    if not (prices and site.presentation.website_url and (first := prices.operations.first())):
        return None
    is_published = prices.status == ChangeSetStatus.PUBLISHED
    return {"bot": bot, "prices": prices, "entry": first.entry_id, "is_published": is_published}
