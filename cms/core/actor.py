"""Who is acting. Every action and query takes an actor, and asks it before doing anything."""

import logging
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Protocol, Self, TypeVar

from cms.core.errors import Denied, Forbidden, Problem
from cms.permissions.policy import Denial, decide
from cms.permissions.resources import Action, ComparableValues, Resource
from cms.permissions.roles import OPERATOR, HeldRole, person_scope
from cms.permissions.roles import Role as Role
from cms.permissions.scope import EVERY, Grant, Scope, Scopes

logger = logging.getLogger(__name__)


class Operation(StrEnum):
    READ = "read"
    CREATE = "create"
    UPDATE = "update"
    DELETE = "delete"


class Cap(StrEnum):
    CALLS = "calls_per_period"
    CHANGE_SETS = "change_sets_per_period"
    ENTRIES = "entries_per_period"
    BYTES = "bytes_per_period"
    LLM_SPEND = "llm_spend_per_period"
    OPEN_CHANGE_SETS = "open_change_sets"
    OPERATIONS_PER_CHANGE_SET = "operations_per_change_set"


@dataclass(frozen=True, slots=True)
class Author:
    """An actor as the record keeps it. `kind` is `person`, `agent` or `system`."""

    kind: str
    id: str
    name: str

    @property
    def is_agent(self) -> bool:
        return self.kind == "agent"

    def document(self) -> dict[str, str]:
        return {"kind": self.kind, "name": self.name}

    def columns(self) -> dict[str, str]:
        return {"author_kind": self.kind, "author_id": self.id, "author_name": self.name}


class TypeDefinition(Protocol):
    """What the policy needs to know of a `Definition`."""

    @property
    def resource(self) -> Resource: ...

    def comparable(self, data: Mapping[str, Any]) -> ComparableValues: ...


T_co = TypeVar("T_co", bound=TypeDefinition, covariant=True)


class SiteDefinitions(Protocol[T_co]):
    """What the policy needs to know of a `SiteSchema`."""

    @property
    def types(self) -> Mapping[str, T_co]: ...


class EntryChange(Protocol):
    """What the policy needs to know of a `Change`."""

    @property
    def entry(self) -> str | None: ...

    @property
    def versions(self) -> Sequence[Mapping[str, Any]]: ...

    @property
    def paths(self) -> Sequence[tuple[str, str]]: ...

    @property
    def unknown(self) -> Sequence[str]: ...


class Actor:
    """Holds scopes, and asks the policy about them. `check` and each `check_` method raise a `Problem` to refuse.

    A subclass says how its refusals read and what its work counts against. It never decides what is allowed.
    """

    call_id: str | None = None
    # The task token that it acts by, and the stored scopes that narrow its own.
    token_id: str | None = None
    narrower: tuple[Mapping[str, Any], ...] = ()
    # The run that it acts in, and the person who started that.
    run_id: str | None = None
    started_by: Author | None = None
    # It reads through delivery, where anybody may come.
    is_visitor = False

    def __init__(self, author: Author, scopes: Scopes) -> None:
        self.author = author
        self.scopes = scopes
        # The ids of the types whose entries it has read. Narrowed copies share it.
        self.types_read: set[int] = set()
        # Likewise, the entries that it has asked for by id.
        self.entries_read: set[str] = set()

    def can(self, action: Action | Operation, resource: Resource) -> bool:
        return self._decide(action, resource) is None

    def check(
        self,
        action: Action | Operation,
        resource: Resource,
        *,
        move: str | None = None,
        about: str | None = None,
    ) -> None:
        """`move` is what a refusal calls the action, where the caller knows it by another name.

        `about` is the entry for the log to name, where the resource is a whole type.
        """
        if denial := self._decide(action, resource):
            refusal = self.refusal(denial, move or action.value)
            if isinstance(refusal, Denied):
                refusal.entry_id = None if action == Operation.CREATE else about or resource.entry
            raise refusal

    def check_site(self, slug: str) -> None:
        self.check(Action.ENTER, Resource(slug))

    def check_read(self, content_type: TypeDefinition) -> None:
        self.check(Action.READ, content_type.resource)

    def check_write(
        self,
        content_type: TypeDefinition,
        operation: Action | Operation,
        change: EntryChange | None = None,
        *,
        about: str | None = None,
    ) -> None:
        resource = content_type.resource
        if change is not None:
            versions = [content_type.comparable(data) for data in change.versions]
            resource = resource._replace(
                entry=change.entry, versions=versions, paths=change.paths, unknown=change.unknown
            )
        self.check(operation, resource, about=about)

    def check_definition(self, site: str, name: str, operation: Operation) -> None:
        action = Action.CREATE_TYPE if operation == Operation.CREATE else Action.REVISE_TYPE
        self.check(action, Resource(site, name))

    def readable_sites(self) -> frozenset[str] | None:
        """Slugs, or None for every site."""
        return self.scopes.sites()

    def readable_types(self, site: SiteDefinitions[T_co]) -> Sequence[T_co]:
        return [each for each in site.types.values() if self.can(Action.READ, each.resource)]

    def readable_fields(self, content_type: TypeDefinition) -> frozenset[str] | None:
        """Field ids, or None for every field."""
        resource = content_type.resource
        return self.scopes.in_site(resource.site).readable_fields(resource.type or "")

    def grants_on(self, resource: Resource) -> list[Grant]:
        """One from each scope, for the resource's type."""
        return [scope.grant_for(resource.type or "") for scope in self.scopes.in_site(resource.site)]

    def may_change_field(self, resource: Resource, field_id: str, locale: str) -> bool:
        """Whether its grants on the type cover the field in that locale. It is for what a form offers."""
        return all(grant.covers_path(field_id, locale) for grant in self.grants_on(resource))

    def holds_whole(self, resource: Resource) -> bool:
        """Whether no limit narrows what it may do with the resource's type."""
        return all(grant.is_whole for grant in self.grants_on(resource))

    def listed_facts(self, content_type: TypeDefinition) -> Collection[str] | None:
        """The ids of the fields that it gets as cited facts without reading them.

        None leaves it to the scope: a type that it cannot read at all lends any fact to a text that it can.
        """
        return None

    def narrowed(self, stored_scopes: Sequence[Mapping[str, Any]], *, holder: str = "This token") -> Self:
        """The same actor, holding only what each of these scopes allows too."""
        narrowed = copy(self)
        narrowed.narrower = (*self.narrower, *stored_scopes)
        for stored in stored_scopes:
            narrowed.scopes &= Scopes([Scope.load(stored, holder=holder)])
        return narrowed

    def as_publisher(self, site: str) -> Self:
        """The same actor, for the writes that publishing or reverting a change set makes in that site."""
        publisher = copy(self)
        publisher.scopes = Scopes(scope.as_publisher() for scope in self.scopes.in_site(site))
        return publisher

    def refusal(self, denial: Denial, action: str) -> Problem:
        if denial.part == "right" and action in (Action.MANAGE, Action.ADMINISTER):
            who = "an operator" if action == Action.ADMINISTER else "an operator or the site's manager"
            detail = f"Only {who} may do this. Ask one to do it, or to give you that role."
            return Forbidden(detail, **denial.members())
        if denial.part == "right" and action == Action.AUDIT:
            return Forbidden("Only an operator or an auditor may read this.", **denial.members())
        return Forbidden(denial.detail, **denial.members())

    def call(self, tool: str) -> AbstractContextManager[object]:
        """Admits, runs and records one request."""
        return nullcontext()

    def check_active(self) -> None:
        """Refuses an actor that was stopped while it waited for a lock."""

    def spend(self, cap: Cap, amount: int) -> None:
        """Counts `amount` in the current transaction. For a cap with no period, it is the total to be held."""

    def check_room(self, cap: Cap, amount: int) -> None:
        """Refuses what `spend` would, before the work. It counts nothing."""

    def check_tool(self, tool: str | None) -> None:
        """Only an agent is held to a list of tools."""

    @property
    def upload_hosts(self) -> Sequence[str]:
        """The hosts from which it may have a file fetched."""
        return ()

    def describe(self) -> dict[str, Any]:
        return self.author.document()

    def _decide(self, action: str, resource: Resource) -> Denial | None:
        try:
            return decide(self.scopes, action, resource)
        except Exception:
            logger.exception("The policy failed, so the request is denied.")
            return Denial("operation", "This scope could not be applied. Tell an operator.", [], [])


class Person(Actor):
    def __init__(self, user_id: int, name: str, roles: Mapping[str, HeldRole]) -> None:
        """`roles` is by site, with `*` for the role that holds wherever no other does."""
        super().__init__(Author("person", f"person:{user_id}", name), Scopes([person_scope(roles)]))
        self.user_id = user_id
        self.roles = roles

    @property
    def role(self) -> str | None:
        """The name of the role that they hold in every site."""
        return self.roles[EVERY].name if EVERY in self.roles else None

    def role_in(self, site: str) -> HeldRole | None:
        return self.roles.get(site) or self.roles.get(EVERY)

    def describe(self) -> dict[str, Any]:
        by_site = {site: role.name for site, role in sorted(self.roles.items()) if site != EVERY}
        return super().describe() | {"role": self.role} | ({"roles": by_site} if by_site else {})


class System(Actor):
    """The command line, or a job, named as such. It may do all that an operator may."""

    def __init__(self, name: str) -> None:
        super().__init__(Author("system", f"system:{name}", name), Scopes([OPERATOR]))
