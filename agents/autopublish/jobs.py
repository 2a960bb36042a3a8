"""Publishes an agent's change set in its operator's name, if every condition for auto-publish holds."""

import logging

from django.db import transaction

from agents.autopublish.conditions import get_auto_publisher
from agents.calls.cap_enforcement import check_active
from agents.credentials.models import Credential
from cms.changesets.locks import lock_what_it_touches
from cms.changesets.models import ChangeSet, ChangeSetStatus
from cms.changesets.proposals.check_report import get_check_report
from cms.changesets.proposals.simulation import Simulation, simulate_change_set
from cms.changesets.publishing import publish_change_set
from cms.changesets.workflow import find_change_set
from cms.core.actor import System
from cms.core.db.sql import on_postgresql
from cms.core.errors import Conflict, CredentialRefused, Denied, Invalid
from cms.core.locks.restartable import restartable
from cms.jobs import TryAgain, job
from cms.schema.site_schema import SiteSchema, lock_site

logger = logging.getLogger(__name__)
AUTO_PUBLISH = System("auto-publish")


def enqueue_auto_publish(site: SiteSchema, change_set: ChangeSet) -> None:
    # This is a job because publishing needs the site's turn, which a submission must not wait for.
    if get_auto_publisher(change_set):
        auto_publish.enqueue(site.slug, change_set.id)


def enqueue_auto_publish_on_submit(site: SiteSchema, simulation: Simulation) -> None:
    enqueue_auto_publish(site, simulation.change_set)


@job()
def auto_publish(slug: str, change_set_id: str) -> None:
    try:
        _publish_if_allowed(slug, change_set_id)
    except CredentialRefused:
        logger.info("The change set %s waits for review: its credential was stopped", change_set_id)


@restartable
def _publish_if_allowed(slug: str, change_set_id: str) -> None:
    with transaction.atomic():
        site = lock_site(AUTO_PUBLISH, slug, in_turn=True)
        change_set = find_change_set(AUTO_PUBLISH, site, change_set_id, lock=True)
        _lock_credential(change_set.author_id)
        operator = get_auto_publisher(change_set)
        if operator is None or change_set.status != ChangeSetStatus.SUBMITTED:
            return
        lock_what_it_touches(site, [change_set])
        simulation = simulate_change_set(AUTO_PUBLISH, site, change_set)
        if simulation.warnings or simulation.plan.problems:
            return
        checked = get_check_report(AUTO_PUBLISH, simulation)
        if checked.status != "passed" or checked.findings:
            return
        try:
            publish_change_set(operator, site, change_set.id, digest=simulation.digest, automatic=True)
        except (Conflict, Denied, Invalid) as refusal:
            # Asking again would get the same answer. The set stays submitted, in the reviewers' inbox.
            logger.info("The change set %s waits for review: %s", change_set.id, refusal.code)
            return
        if not on_postgresql():
            # A stop that was deferred meanwhile has left the credential's row as it was.
            check_active(Credential.objects.get(id=change_set.author_id))


def _lock_credential(credential_id: str) -> None:
    """Locks the credential, so that nothing is published after it has been paused, revoked or narrowed.

    It does not wait for the lock. Whoever holds the credential may be waiting for the site, so that could deadlock.
    """
    if not Credential.objects.filter(id=credential_id).select_for_update(no_key=True, skip_locked=True):
        raise TryAgain("The credential is being changed.")
