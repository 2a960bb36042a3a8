"""What a narrow role costs, against an operator.

    uv run python -m tests.bench.narrow_role

It compares CPU time, which on SQLite includes the database's. It fails if a page or a read costs over 10% more.
"""

import secrets
import sys
import time

from tests.bench.in_process import BENCH, KINDS, Shop, compare, send, within

# isort: split
from django.test import Client

from cms.changesets.proposals.actions import open_change_set
from cms.people.actions import add_person
from cms.people.tokens import create_token
from cms.roles.actions import create_role

PRODUCTS, WAITING_SETS = 2_000, 20


def person(role, site=None):
    user = add_person(BENCH, secrets.token_hex(6), role, None, site=site)
    browser = Client(SERVER_NAME="localhost")
    browser.force_login(user)
    return create_token(BENCH, user.username)[1], browser


def opened(browser, path):
    assert browser.get(path).status_code == 200


def main():
    shop = Shop(PRODUCTS)
    slug, entry = shop.site.slug, shop.ids[0]
    # They name every field and match every entry, so that a shorter answer does not flatter them.
    fields = {"operations": ["read", "create", "update", "approve"], "read_fields": list(KINDS)}
    grants = {"fields": fields, "entries": fields | {"read_where": {"shelf": "sale"}}}
    for name, grant in grants.items():
        create_role(BENCH, shop.site, {"name": name, "types": {"product": grant}})
    for each in shop.ids[1 : WAITING_SETS + 1]:
        update = {"op": "update", "entry": each, "base_version": 1, "data": {"price": 1}}
        open_change_set(BENCH, shop.site, operations=[update], submit=True)
    people = {"operator": person("operator"), **{name: person(name, slug) for name in grants}}
    work = {
        "read": (100, lambda token, _: send(token, "GET", f"{shop.path}/entries/{entry}")),
        "list": (40, lambda token, _: send(token, "GET", f"{shop.path}/types/product/entries")),
        "entry page": (9, lambda _, browser: opened(browser, f"/admin/sites/{slug}/entries/{entry}/")),
        "list page": (7, lambda _, browser: opened(browser, f"/admin/sites/{slug}/content/product/")),
        "home page": (7, lambda _, browser: opened(browser, "/admin/")),
    }
    results = []
    for name, (rounds, ask) in work.items():
        runs = {f"{name}, {who}": lambda _, ask=ask, its=its: ask(*its) for who, its in people.items()}
        operator, *narrow = compare(runs, rounds, time.process_time).values()
        for role, took in zip(grants, narrow, strict=True):
            results.append(within(f"{name}: {role} / operator", took / operator, 1.1))
    return all(results)


if __name__ == "__main__":
    sys.exit(not main())
