"""Giving a person a role and taking it away. Nobody gives or takes more than they hold."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from cms.core.actor import Actor, Person
from cms.core.db.sql import on_postgresql
from cms.core.errors import Forbidden, Invalid, NotFound
from cms.core.events import NewEvent, record_events, register_event
from cms.core.locks.process_locks import transaction_lock
from cms.core.models import Site
from cms.people.held_roles import active_operators, load_person, load_roles, load_roles_of, users_in_site
from cms.people.models import CustomRole, Membership
from cms.people.users import User
from cms.permissions.containment import excess
from cms.permissions.resources import INSTALLATION, Action, Resource
from cms.permissions.roles import AUDITOR, BUILT_IN_ROLES, HeldRole, Role
from cms.permissions.scope import EVERY, Scope
from cms.wording import did_you_mean, listed, quoted

ROLE_CHANGED = register_event("person.role_changed", "changed a person's role")
_ROLE_LOCKS = 0x524F4C45


@transaction.atomic
def set_role(actor: Actor, name: str, role: str | None, site: str | None = None) -> User:
    """In the site with that slug, or else in every site. A `role` of None takes theirs away."""
    lock_roles(actor, site)
    user = User.objects.filter(username=name).first()
    if user is None:
        raise NotFound(f"There is no person {quoted(name)}. An operator can add them.", field="name")
    before = load_roles(user)
    was_operator = EVERY in before and before[EVERY].name == Role.OPERATOR
    if site and was_operator:
        raise Invalid.at("role", f"{quoted(name)} is an operator, and so holds every site whole.")
    if site and role is None and site not in before:
        reason = (
            "Their role holds in every site: give them another here" if EVERY in before else "Add them first"
        )
        raise NotFound(f"{quoted(name)} has no role of their own in {quoted(site)}. {reason}.")
    if was_operator and role != Role.OPERATOR:
        check_may_lose_operator(actor, user)
    if site:
        # What they hold here now, and what they would fall back to.
        for held in filter(None, [before.get(site, before.get(EVERY)), None if role else before.get(EVERY)]):
            check_holds(actor, site, held.scope, f"{quoted(name)} is {quoted(held.name)}, which")
    store_role(actor, user, role, site)
    old = before[site or EVERY].name if (site or EVERY) in before else None
    if old != role:
        site_id = _find_site(site).id if site else None
        details = {"person": name, "role": role, "before": {"role": old}, "after": {"role": role}}
        record_events(NewEvent(ROLE_CHANGED, actor.author, site_id=site_id, details=details))
    return user


def store_role(actor: Actor, user: User, role: str | None, site: str | None) -> None:
    """For an action that holds `lock_roles`."""
    row = _find_site(site) if site else None
    if role is None:
        Membership.objects.filter(user=user, site=row).delete()
    else:
        held, custom = _find_role(role, row)
        if site:
            check_holds(actor, site, held.scope, f"The role {quoted(role)}")
        if role == Role.OPERATOR:
            Membership.objects.filter(user=user).exclude(site=None).delete()
        Membership.objects.update_or_create(
            user=user, site=row, defaults={"role": role, "custom_role": custom}
        )
    if site is None and user.is_superuser and role != Role.OPERATOR:
        user.is_superuser = False
        user.save(update_fields=["is_superuser"])


def lock_roles(actor: Actor, site: str | None) -> None:
    """Checks the actor, and keeps every role and member as it is until the transaction ends."""
    action, resource = (Action.MANAGE, Resource(site)) if site else (Action.ADMINISTER, INSTALLATION)
    actor.check(action, resource)
    if on_postgresql():
        transaction_lock(_ROLE_LOCKS, "", exclusive=True)
    if isinstance(actor, Person):
        # Two people who take each other's role away must not both succeed.
        now = load_person(actor.user_id)
        if now is None or not now.can(action, resource):
            raise Forbidden("Your role has just changed, and no longer allows this.")


def may_give(actor: Actor, site: str, role: CustomRole) -> bool:
    return not _beyond(actor, site, role.held_in(site).scope)


def check_holds(actor: Actor, site: str, scope: Scope, subject: str) -> None:
    if beyond := _beyond(actor, site, scope):
        raise Forbidden(
            f"{subject} holds more than you do: {'; '.join(beyond[:10])}. Ask an operator.",
            part="right",
            refused=beyond[:10],
            allowed=[],
        )


def check_may_lose_operator(actor: Actor, user: User) -> None:
    """Before a person is disabled or stops being an operator, under `lock_roles`."""
    if isinstance(actor, Person) and actor.user_id == user.pk:
        raise Invalid.at("name", "You would lock yourself out. Ask another operator to do this.")
    if list(active_operators().values_list("id", flat=True)[:2]) == [user.pk]:
        raise Invalid.at(
            "name", f"{quoted(user.username)} is the last operator. Make another person an operator first."
        )


def list_members(actor: Actor, site: str) -> list[dict[str, Any]]:
    """Everyone who has a role in the site, by name."""
    actor.check(Action.MANAGE, Resource(site))
    return _member_documents(users_in_site(_find_site(site).id), site)


def member_document(actor: Actor, site: str, name: str) -> dict[str, Any]:
    actor.check(Action.MANAGE, Resource(site))
    if not (documents := _member_documents(User.objects.filter(username=name), site)):
        raise NotFound(f"There is no person {quoted(name)}.")
    return documents[0]


def _member_documents(users: QuerySet[User], site: str) -> list[dict[str, Any]]:
    held, documents = load_roles_of(users), []
    for user in users.order_by("username"):
        roles = held.get(user.pk, {})
        role = roles.get(site, roles.get(EVERY))
        documents.append(
            {
                "name": user.username,
                "role": role and role.name,
                "every_site": role is not None and site not in roles,
                "active": user.is_active,
            }
        )
    return documents


def _beyond(actor: Actor, site: str, scope: Scope) -> list[str]:
    return [each for held in actor.scopes.in_site(site) for each in excess(scope, held)]


def _find_site(slug: str) -> Site:
    if site := Site.objects.filter(slug=slug).first():
        return site
    known = Site.objects.values_list("slug", flat=True)
    raise NotFound(f"There is no site {quoted(slug)}. {did_you_mean(slug, known)}")


def _find_role(name: str, site: Site | None) -> tuple[HeldRole, CustomRole | None]:
    if name == Role.OPERATOR and site:
        raise Invalid.at("role", "An operator holds the whole installation. For one site, choose `manager`.")
    if name in BUILT_IN_ROLES:
        return BUILT_IN_ROLES[name], None
    if site is None and name == Role.AUDITOR:
        return AUDITOR, None
    if site is None:
        raise Invalid.at(
            "role", f"In every site, choose from: {listed(map(str, Role))}. A site's own role needs its site."
        )
    if custom := site.roles.filter(name=name).first():
        return custom.held_in(site.slug), custom
    if name == Role.AUDITOR:
        raise Invalid.at("role", "An auditor reads the whole installation. For one site, choose `viewer`.")
    known = [*BUILT_IN_ROLES, *site.roles.values_list("name", flat=True)]
    raise Invalid.at("role", f"{quoted(site.slug)} has no role {quoted(name)}. {did_you_mean(name, known)}")
