from datetime import timedelta

import pytest

from cms.changesets.publishing import publish_change_set
from cms.changesets.review.decisions import (
    approve_change_set,
    reject_change_set,
    request_changes,
    unschedule_change_set,
)
from cms.core.errors import StaleDigest
from cms.core.models import Event
from tests.change_sets import update
from tests.conftest import SETUP


@pytest.mark.parametrize(
    ("move", "status"), [(request_changes, "changes_requested"), (reject_change_set, "rejected")]
)
def test_a_verdict_keeps_its_comment_and_may_name_what_it_is_about(shop, sale, move, status):
    with pytest.raises(StaleDigest):
        move(SETUP, shop, sale.id, "Too low.", digest="0" * 64)
    assert move(SETUP, shop, sale.id, "Too low.").status == status
    assert [each.text for each in sale.comments.all()] == ["Too low."]


def test_an_approval_records_who_saw_which_digest(shop, editor, submit, live_mug, sale):
    other = submit(update(live_mug, price=9) | {"target": "live"})
    publish_change_set(SETUP, shop, other.id, digest=other.digest)
    seen = editor.get(f"/sites/shop/change-sets/{sale.id}").json()["digest"]
    approved = approve_change_set(editor.actor, shop, sale.id, seen)
    assert (approved.approver, approved.digest) == (editor.actor.author, seen)
    assert Event.objects.get(name="change_set.approved").details == {"digest": seen}


def test_cancelling_the_end_of_a_published_set_leaves_it_published(shop, sale, clock):
    publish_change_set(SETUP, shop, sale.id, digest=sale.digest, revert_at=clock.now + timedelta(hours=1))
    after = unschedule_change_set(SETUP, shop, sale.id)
    assert (after.status, after.revert_at) == ("published", None)
