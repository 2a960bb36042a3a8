"""What the demo prints."""

import json
from typing import Any

import httpx
from django.conf import settings

from cms.project.demo import LOGIN, PRICES_TITLE, SLUG
from cms.project.demo.seeding import Demo


def welcome_message(demo: Demo, url: str, example_url: str) -> str:
    lines = [
        f"Remit is serving at {url}. Stop it with Ctrl-C.",
        "",
        f"  Admin         {url}/admin/",
        f"  Login         {LOGIN}",
        f"  Password      {demo.password}",
        f"  Example site  {example_url}/",
        f"  Agent token   {demo.token}",
        f"  MCP           {url}/mcp",
        f"  REMIT_HOME    {settings.REMIT_HOME}",
        "",
        f"The agent `{demo.agent}` may change a product's price and nothing else. Paste these into another terminal.",
        "Under each is the answer that a dry run of it got just now.",
    ]
    if product := demo.product:
        entry = f"{url}/api/v1/sites/{SLUG}/entries/{product['id']}"
        price = round(product["data"].get("price", 0) + 1, 2)
        lines += _call("It changes a price", entry, demo.token, {"price": price})
        name = {"en": "Free jug"} if isinstance(product["data"].get("name"), dict) else "Free jug"
        lines += _call("It tries to rename the product", entry, demo.token, {"name": name})
    shop, journal = ("en/shop", "en/journal") if demo.has_pages else ("products", "posts")
    lines += [
        "",
        "# Visitors still get the old price: nothing that an agent writes goes live until a person says so.",
        f"curl '{url}/api/v1/delivery/{SLUG}/product?locale=en&fields=name,price'",
        "",
        f"Review and publish the agent's change set “{PRICES_TITLE}” at {url}/admin/sites/{SLUG}/change-sets/",
        f"Then {example_url}/{shop}/mug and {example_url}/{journal}/breakfast-table both show the new price.",
    ]
    if demo.has_pages:
        lines += ["", f"For the two-minute tour, sign in at {url}/admin/ as {LOGIN}, with {demo.password}"]
    return "\n".join(lines)


def _call(title: str, address: str, token: str, data: dict[str, Any]) -> list[str]:
    body, headers = {"base_version": "latest", "data": data}, {"Authorization": f"Bearer {token}"}
    response = httpx.patch(f"{address}?dry_run=true", json=body, headers=headers, trust_env=False, timeout=60)
    answer = response.json()
    said = f'"changed": {json.dumps(answer["changed"])}' if response.is_success else answer["detail"]
    return [
        "",
        f"# {title}",
        f"curl -X PATCH {address} -H 'Authorization: Bearer {token}' -d '{json.dumps(body)}'",
        f"# {response.status_code} {said}",
    ]
