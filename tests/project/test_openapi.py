import re

import jsonschema_rs
from django.contrib.staticfiles import finders

from tests.api_client import SHOP, Caller, ok


def test_the_document_describes_real_answers(editor, mug):
    document = ok(Caller().get("/openapi.json"))
    for route, response in [
        ("/entries/{id}", editor.get(mug)),
        ("/entries/{id}/versions", editor.get(mug, "/versions")),
        ("/entries/{id}/history", editor.get(mug, "/history")),
        ("/types/{type}", editor.get(f"{SHOP}/types/product")),
    ]:
        answer = document["paths"][f"/api/v1/sites/{{site}}{route}"]["get"]["responses"]["200"]
        schema = answer["content"]["application/json"]["schema"] | {"components": document["components"]}
        jsonschema_rs.validate(schema, ok(response))


def test_the_readable_page_loads_nothing_from_other_hosts(db):
    page = Caller().get("/docs").content.decode()
    addresses = [each for each in re.findall(r'(?:src|href)="([^"]+)"', page) if not each.startswith("data:")]
    assert len(addresses) == 3
    assert all(finders.find(each.removeprefix("/static/")) for each in addresses)
