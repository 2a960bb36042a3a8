"""Pausing a person whose groups the provider has not confirmed for a while, since Remit is not told who has left.

They keep their roles, so what they approved or scheduled before a holiday still holds.
"""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from cms.core.actor import System
from cms.core.events import NewEvent, record_events, register_event
from cms.people.sessions import end_sessions
from cms.people.users import User
from cms.signin.group_roles import held_role
from cms.signin.models import RoleFromGroup

LAPSED = register_event("person.lapsed", "paused a person until they use single sign-on again")


@transaction.atomic
def pause_unconfirmed_people() -> None:
    if not settings.REMIT_OIDC:
        RoleFromGroup.objects.update(has_lapsed=False)
        return
    since = timezone.now() - timedelta(days=settings.REMIT_OIDC["confirm_days"])
    stale, paused = RoleFromGroup.objects.filter(confirmed_at__lt=since, has_lapsed=False), set()
    for given in stale.select_related("user"):
        # One that was changed by hand no longer rests on a group.
        is_held = held_role(given.user, given.site) == given.role
        if is_held and stale.filter(id=given.id).update(has_lapsed=True):
            paused.add(given.user)
    for user in paused:
        end_sessions(user)
        record_events(NewEvent(LAPSED, System("single sign-on").author, details={"person": user.username}))


def has_lapsed(user: User) -> bool:
    return RoleFromGroup.objects.filter(user=user, has_lapsed=True).exists()


def confirm_groups(user: User) -> None:
    RoleFromGroup.objects.filter(user=user).update(confirmed_at=timezone.now(), has_lapsed=False)
