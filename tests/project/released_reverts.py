"""Runs in an installation of its own, for `test_released_reverts.py`, and prints the live prices as JSON."""

import json
import sys

import django

from tests.project.released_schedules import upgrade


def take_back_the_rest():
    from agents.undo.actions import undo_credential
    from cms.changesets.models import ChangeSet
    from cms.changesets.publishing import publish_change_set
    from cms.changesets.reverts.actions import revert_change_set
    from cms.core.actor import System
    from cms.entries.models import Entry
    from cms.schema.site_schema import get_site

    actor = System("test")
    site = get_site(actor, "shop")

    def publish(change_set):
        publish_change_set(actor, site, change_set.id, digest=change_set.digest)

    publish(ChangeSet.objects.get(title="Revert “Second”"))
    publish(ChangeSet.objects.get(id=undo_credential(actor, "bot", "2001-01-01T00:00:00Z").change_sets[0]))
    for title in ("B", "Later", "Twice", "First"):
        publish(revert_change_set(actor, site, ChangeSet.objects.get(title=title).id))
    name, price = (site.types["product"].by_name[each].id for each in ("name", "price"))
    return {each.live.data[name]: each.live.data[price] for each in Entry.objects.all()}


if __name__ == "__main__":
    django.setup()
    upgrade(sys.argv[1])
    sys.stdout.write(json.dumps(take_back_the_rest()))
