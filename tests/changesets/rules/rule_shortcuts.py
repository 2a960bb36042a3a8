from cms.entries.actions import write_entries
from cms.entries.writes import Create
from cms.schema.site_schema import get_site
from tests.api_client import SHOP
from tests.conftest import SETUP


def stock(*products):
    written = write_entries(
        SETUP, get_site(SETUP, "shop"), [Create("product", each, target="both") for each in products]
    )
    return [{"id": each.entry, "version": each.version} for each in written]


def rule(filter=None, **parts):
    return {"op": "update_where", "type": "product", "filter": filter or {}} | parts


def live(person, name):
    return [each["data"].get(name) for each in person.list(f"{SHOP}/types/product/entries", view="live")]
