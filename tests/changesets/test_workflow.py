from types import SimpleNamespace

import pytest
from django.utils import timezone

from cms.changesets import workflow
from cms.changesets.models import ChangeSet, ChangeSetSchedule, ChangeSetStatus
from cms.changesets.proposals.actions import open_change_set
from cms.changesets.schedule_storage import set_schedule
from cms.changesets.workflow import (
    begin_transition,
    find_change_set,
    finish_transition,
    transitions_for_actor,
    transitions_from_status,
)
from cms.core.actor import Actor, Author, Person
from cms.core.errors import NotFound, ReviewDenied, ScopeDenied
from cms.core.ids import new_id
from cms.core.models import Event
from cms.permissions.resources import Resource
from cms.permissions.roles import BUILT_IN_ROLES
from cms.permissions.scope import Scope, Scopes
from cms.sites.actions import create_site
from tests.conftest import SETUP

SITE = SimpleNamespace(slug="shop", approval_rules=(), types={}, resource=Resource("shop"))
PERSON = Person(1, "editor", {"*": BUILT_IN_ROLES["editor"]})
AGENT = Actor(Author("agent", new_id(), "bot"), Scopes([Scope(("shop",), {})]))


def made_by(actor, status, **more):
    change_set = ChangeSet(status=status, **actor.author.columns())
    change_set.schedule = ChangeSetSchedule(**more)
    return change_set


def test_each_status_allows_these_moves():
    assert {
        status.value: " ".join(transitions_from_status(PERSON, SITE, made_by(AGENT, status)))
        for status in ChangeSetStatus
    } == {
        "open": "submit edit withdraw reject",
        "changes_requested": "submit edit withdraw reject",
        "submitted": "approve publish request-changes edit withdraw reject",
        "approved": "publish approve request-changes edit withdraw reject",
        "scheduled": "unschedule publish request-changes edit withdraw reject",
        "published": "revert",
        "rejected": "",
        "withdrawn": "",
    }


def test_only_a_person_publishes_their_own_open_set_without_submitting_it():
    assert "publish" in transitions_from_status(PERSON, SITE, made_by(PERSON, ChangeSetStatus.OPEN))
    assert "publish" not in transitions_from_status(PERSON, SITE, made_by(PERSON, ChangeSetStatus.REJECTED))
    assert "publish" not in transitions_from_status(AGENT, SITE, made_by(AGENT, ChangeSetStatus.OPEN))


def test_an_end_that_is_still_to_come_can_be_cancelled():
    end = timezone.now()
    assert transitions_from_status(
        PERSON, SITE, made_by(AGENT, ChangeSetStatus.PUBLISHED, revert_at=end)
    ) == ["revert", "unschedule"]
    assert (
        transitions_from_status(PERSON, SITE, made_by(AGENT, ChangeSetStatus.SCHEDULED, revert_at=end)).count(
            "unschedule"
        )
        == 1
    )


def test_an_agent_is_offered_no_review_move():
    change_set = made_by(AGENT, ChangeSetStatus.OPEN)
    assert transitions_for_actor(AGENT, SITE, change_set) == ["submit", "edit", "withdraw"]
    assert transitions_for_actor(PERSON, SITE, change_set) == ["submit", "edit", "withdraw", "reject"]


def test_an_agent_begins_no_review_move_even_on_its_own_set(shop, price_bot):
    with pytest.raises(ReviewDenied):
        begin_transition(price_bot.actor, shop, open_change_set(price_bot.actor, shop).id, "reject")


def test_a_set_is_found_only_by_its_id_on_its_site_and_by_an_agent_only_if_it_opened_it(shop, price_bot):
    blog = create_site(SETUP, {"slug": "blog", "name": "Blog"})
    change_set = open_change_set(SETUP, shop)
    for actor, site, wanted in [
        (SETUP, shop, new_id()),
        (SETUP, blog, change_set.id),
        (price_bot.actor, shop, change_set.id),
    ]:
        with pytest.raises(NotFound):
            find_change_set(actor, site, wanted)
    with pytest.raises(ScopeDenied):
        find_change_set(price_bot.actor, blog, change_set.id)


def test_what_is_no_id_never_reaches_the_database(shop, django_assert_num_queries):
    with django_assert_num_queries(0), pytest.raises(NotFound):
        find_change_set(SETUP, shop, "\0")


def test_an_approval_and_a_schedule_last_only_in_the_statuses_that_rest_on_them(shop, clock):
    kept = {}
    for status in ChangeSetStatus:
        change_set = open_change_set(SETUP, shop)
        change_set.status = ChangeSetStatus.SCHEDULED
        change_set.approvals.create(digest="0", **SETUP.author.columns())
        set_schedule(change_set, SETUP.author, publish_at=clock.now)
        finish_transition(SETUP, change_set, workflow.COMMENTED, status)
        stored = ChangeSet.objects.filter(id=change_set.id)
        if left := [
            name for name in ("approvals", "schedule") if stored.filter(**{f"{name}__isnull": False})
        ]:
            kept[status.value] = left
    assert kept == {
        "approved": ["approvals"],
        "scheduled": ["approvals", "schedule"],
        "published": ["approvals", "schedule"],
    }


def test_a_move_is_dated_and_on_record_for_the_sets_proposer(shop, price_bot, clock):
    change_set = open_change_set(price_bot.actor, shop)
    clock.advance(hours=1)
    finish_transition(SETUP, change_set, workflow.COMMENTED, comment="1")
    event = Event.objects.get(name=workflow.COMMENTED)
    assert (event.change_set_id, event.owner_id) == (change_set.id, price_bot.credential.id)
    assert (event.details, change_set.updated_at) == ({"comment": "1"}, clock.now)
