import pytest
from django_tasks_db.models import DBTaskResult

from agents.autopublish import jobs
from agents.credentials.actions import pause_credential
from agents.credentials.models import Credential
from cms.changesets.proposals import check_report
from cms.changesets.workflow import find_change_set
from cms.core.db.sql import fetch_all
from cms.jobs import TryAgain
from cms.schema.site_schema import lock_site
from tests.api_client import ok
from tests.change_sets import at, propose, update
from tests.check_fixtures import now
from tests.conftest import SETUP
from tests.locks import must_wait, on_postgresql_only, unfinished, waits_at


@pytest.fixture
def proposed(bot, cup):
    return propose(bot, update(cup, price=101))


def run(change_set):
    jobs.auto_publish.call("shop", change_set["id"])


def test_a_job_is_queued_only_for_a_credential_with_auto_publish(bot, price_bot, cup):
    queued = DBTaskResult.objects.filter(task_path__endswith="auto_publish")
    for agent, count in [(price_bot, 0), (bot, 1)]:
        propose(agent, update(cup, price=101))
        assert queued.count() == count


def test_a_set_that_was_withdrawn_meanwhile_is_left_alone(bot, proposed):
    ok(bot.post(at(proposed), "/withdraw"))
    run(proposed)
    assert now(bot, proposed)["status"] == "withdrawn"


def test_a_set_with_a_conflict_waits_and_fails_no_job(bot, editor, cup, proposed):
    editor.update(cup, price=99)
    run(proposed)
    assert now(bot, proposed)["status"] == "submitted"


def test_a_check_that_has_not_passed_holds_it_even_with_no_finding(bot, proposed, monkeypatch):
    monkeypatch.setattr(check_report, "REPORTERS", [lambda *_: [check_report.CheckReport("running", [])]])
    run(proposed)
    assert now(bot, proposed)["status"] == "submitted"


@on_postgresql_only
def test_it_holds_the_site_the_set_and_the_credential_before_it_judges(
    transactional_db, shop, bot, proposed, monkeypatch
):
    waited = waits_at(
        monkeypatch,
        jobs,
        "get_auto_publisher",
        lambda: lock_site(SETUP, "shop", in_turn=True),
        lambda: find_change_set(SETUP, shop, proposed["id"], lock=True),
        lambda: pause_credential(SETUP, "bot"),
        # As a row that points at the credential does.
        lambda: fetch_all(f"SELECT 1 FROM {Credential._meta.db_table} FOR KEY SHARE", []),
    )
    run(proposed)
    assert waited == [True, True, True, False]


@on_postgresql_only
def test_it_tries_again_rather_than_wait_for_a_credential_that_is_being_changed(
    transactional_db, price_bot, proposed
):
    with unfinished():
        pause_credential(SETUP, "bot")
        with pytest.raises(TryAgain):
            must_wait(lambda: run(proposed))
