"""Publishing an agent's change set in its operator's name, when nothing speaks against it."""

from django.db import transaction

from agents.autopublish.conditions import vouching_operator
from agents.credentials.models import Credential
from cms.changesets.checking import check_report
from cms.changesets.life_cycle import find_change_set
from cms.changesets.models import ChangeSet, Status
from cms.changesets.publishing import publish_change_set
from cms.changesets.rehearsal import Rehearsal, rehearse_change_set
from cms.core.actor import System
from cms.jobs import TryAgain, job
from cms.schema.site_schema import SiteSchema, lock_site

AUTO_PUBLISH = System("auto-publish")


def consider(site: SiteSchema, change_set: ChangeSet) -> None:
    # A job, since publishing needs the site alone and a submission shares it.
    if vouching_operator(change_set):
        auto_publish.enqueue(site.slug, change_set.id)


def consider_submitted(site: SiteSchema, rehearsal: Rehearsal) -> None:
    consider(site, rehearsal.change_set)


@job()
def auto_publish(slug: str, change_set_id: str) -> None:
    with transaction.atomic():
        site = lock_site(AUTO_PUBLISH, slug, exclusive=True)
        change_set = find_change_set(AUTO_PUBLISH, site, change_set_id, lock=True)
        _hold_unchanged(change_set.author_id)
        operator = vouching_operator(change_set)
        if operator is None or change_set.status != Status.SUBMITTED:
            return
        rehearsal = rehearse_change_set(AUTO_PUBLISH, site, change_set)
        if rehearsal.cautions or rehearsal.plan.problems:
            return
        checked = check_report(AUTO_PUBLISH, rehearsal)
        if checked.status == "passed" and not checked.findings:
            publish_change_set(operator, site, change_set.id, digest=rehearsal.digest, automatic=True)


def _hold_unchanged(credential_id: str) -> None:
    """So that a pause, a revocation or a narrowing that has returned is never overtaken.

    It does not wait, since an undo holds the credential while it waits for the site.
    """
    if not Credential.objects.filter(id=credential_id).select_for_update(no_key=True, skip_locked=True):
        raise TryAgain("The credential is being changed.")
