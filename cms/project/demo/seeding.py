"""Setting the demo up, through the same actions as everything else. A second run keeps the content as it is."""

import secrets
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from agents.credentials.actions import create_credential, rotate_credential
from agents.credentials.queries import list_credentials
from agents.permissions.token_lookup import get_agent_by_id
from cms.changesets.proposals.actions import open_change_set
from cms.core.actor import Role, System
from cms.core.errors import DuplicateValue
from cms.core.installation import installation_place
from cms.core.models import Site
from cms.core.paging import Paging
from cms.definitions.actions import define_types
from cms.entries.reading.lists import list_entries
from cms.people.actions import add_person, set_password
from cms.people.queries import get_person_for_user, list_people
from cms.project.demo import LOGIN, PRICE_BOT, PRICES_TITLE, SLUG, content, content_model
from cms.project.demo.sample_task import add_sample_task
from cms.project.demo.site_content import add_content
from cms.schema.site_schema import SiteSchema, get_site, load_site_unchecked
from cms.sites.actions import create_site, update_site

_DEMO = System("demo")
_PREVIEW = "{path}?preview={token}&from=remit-demo"
_READ = {"operations": ["read"]}
_PRICES = {"product": {"operations": ["read", "update"], "fields": ["price"]}, "category": _READ}
_TRANSLATING = {"product": {"operations": ["read", "update"], "fields": ["description"], "locales": ["de"]}}
_ALT_TEXT = {"asset": {"operations": ["read", "update"], "fields": ["alt"]}}


@dataclass(frozen=True)
class Demo:
    password: str
    agent: str
    token: str
    # The product for the calls to try, unless all have been deleted.
    product: dict[str, Any] | None
    # A demo that was made before types had paths has none.
    has_pages: bool


@transaction.atomic
def prepare_demo() -> Demo:
    """The password and the token are new on each run, since only their hashes are kept."""
    password, site = secrets.token_hex(8), load_site_unchecked(SLUG)
    first_person = list_people(_DEMO).order_by("id").values_list("username", flat=True).first()
    first_site = Site.objects.order_by("id").values_list("slug", flat=True).first()
    began_as_the_demo = (first_person, first_site) == (LOGIN, SLUG)
    if first_person is None and first_site is None:
        site = _create_shop(password)
    elif site and began_as_the_demo and list_credentials(_DEMO).filter(name__startswith="demo-").exists():
        set_password(_DEMO, LOGIN, password)
    else:
        raise DuplicateValue(
            f"The installation in {installation_place()} has people or sites of its own, and the demo would add an "
            "operator and agents to it. Run `remit demo` without REMIT_HOME and DATABASE_URL."
        )
    bots = list_credentials(_DEMO).filter(name__startswith=PRICE_BOT)
    if usable := bots.filter(revoked_at=None, paused_at=None).first():
        credential, token = rotate_credential(_DEMO, usable.id)
    else:
        credential, token = create_credential(_DEMO, _agent(f"{PRICE_BOT}-{bots.count() + 1}", _PRICES))
    products = list_entries(_DEMO, site, site.types["product"], {}, Paging()).results
    # The jug is in no change set, so trying the calls causes no conflict.
    products.sort(key=lambda each: each["data"].get("slug") != "jug")
    return Demo(
        password, credential.name, token, products[0] if products else None, bool(site.types["product"].path)
    )


def link_to_example_site(origin: str) -> None:
    """Its port may differ from run to run. The address of someone's own front end stays."""
    site = get_site(_DEMO, SLUG)
    website, preview = site.presentation.website_url, site.presentation.preview_url
    is_ours = preview == website + _PREVIEW or not (website or preview)
    if is_ours and website != origin and site.types["product"].path:
        update_site(_DEMO, site, {"website_url": origin, "preview_url": origin + _PREVIEW})


def _create_shop(password: str) -> SiteSchema:
    operator = get_person_for_user(add_person(_DEMO, LOGIN, Role.OPERATOR, password))
    site = define_types(operator, create_site(operator, content_model.SITE), content_model.TYPES)
    site = update_site(operator, site, content_model.SETTINGS)
    products = add_content(operator, site)

    price_bot, translator, _ = (
        get_agent_by_id(create_credential(operator, _agent(name, grants))[0].id)
        for name, grants in (
            (PRICE_BOT, _PRICES),
            ("demo-translator", _TRANSLATING),
            ("demo-alt-text", _ALT_TEXT),
        )
    )
    german = {form: {"description": {"de": text}} for form, text in content.GERMAN.items()}
    prices = {form: {"price": price} for form, price in content.NEW_PRICES.items()}
    for agent, title, about, changes in (
        (translator, "German descriptions", "Two more products, translated.", german),
        (price_bot, PRICES_TITLE, "Glaze costs more this year, so four prices go up by about 8%.", prices),
    ):
        operations = [
            {"op": "update", "entry": products[form], "base_version": 1, "data": data}
            for form, data in changes.items()
        ]
        open_change_set(agent, site, title, description=about, operations=operations, submit=True)
    add_sample_task(operator, site, products)
    return site


def _agent(name: str, grants: dict[str, Any]) -> dict[str, Any]:
    return {
        "name": name,
        "scope": {"sites": [SLUG], "definitions": False, "types": grants},
        "caps": {"calls_per_period": {"limit": 1000, "period": "1h"}},
    }
