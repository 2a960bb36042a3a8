"""A scope as it is stored: fields are named by id, so a grant follows a rename and dies with a drop."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

EVERY = "*"
OPERATIONS = ("read", "create", "update", "delete")
# Only a role can grant these.
REVIEW_OPERATIONS = ("approve", "publish")


@dataclass(frozen=True)
class Clause:
    """One condition of a `where` or a `read_where`."""

    field: str
    locale: str
    lookup: str
    # As the operator wrote it, and in the form in which it is compared.
    operand: Any
    compared: Any
    # The field's kind when the grant was made. Under another, the clause matches nothing.
    kind: str


@dataclass(frozen=True)
class Grant:
    """What may be done with one type. None leaves that side whole."""

    operations: tuple[str, ...] = ()
    fields: frozenset[str] | None = None
    read_fields: frozenset[str] | None = None
    locales: tuple[str, ...] | None = None
    where: tuple[Clause, ...] | None = None
    entries: frozenset[str] | None = None
    read_entries: frozenset[str] | None = None
    read_where: tuple[Clause, ...] | None = None
    # `live` hides drafts and history.
    read_view: str | None = None

    @classmethod
    def load(cls, stored: Mapping[str, Any], operations: tuple[str, ...] = OPERATIONS) -> "Grant":
        read_view, locales = stored.get("read_view"), stored.get("locales")
        possible = operations if read_view is None else ("read",)
        return cls(
            operations=tuple(each for each in possible if each in stored.get("operations", ())),
            fields=_set_of(stored.get("fields")),
            read_fields=_set_of(stored.get("read_fields")),
            locales=None if locales is None else tuple(locales),
            where=_clauses(stored.get("where")),
            entries=_set_of(stored.get("entries")),
            read_entries=_set_of(stored.get("read_entries")),
            read_where=_clauses(stored.get("read_where")),
            read_view=read_view,
        )

    @cached_property
    def is_whole(self) -> bool:
        return self == Grant(self.operations)

    @property
    def reads_everything(self) -> bool:
        limits = (self.read_fields, self.read_entries, self.read_where or None, self.read_view)
        return "read" in self.operations and all(each is None for each in limits)

    @property
    def writable(self) -> frozenset[str] | None:
        """What cannot be read cannot be written."""
        if self.fields is None or self.read_fields is None:
            return self.read_fields if self.fields is None else self.fields
        return self.fields & self.read_fields

    def covers_path(self, field_id: str, locale: str) -> bool:
        """Whether its `fields` and `locales` let a write change this."""
        writable = self.writable
        return (writable is None or field_id in writable) and (self.locales is None or locale in self.locales)


NOTHING = Grant()


@dataclass(frozen=True)
class Scope:
    sites: tuple[str, ...]
    types: Mapping[str, Grant]
    definitions: bool = True
    tools: frozenset[str] | None = None
    rights: frozenset[str] = frozenset()
    # How a refusal names whoever holds it.
    holder: str = "This credential"
    # For a person with several roles: the scope that stands in for this one in a site, or with `*` in any other.
    by_site: Mapping[str, "Scope"] | None = None

    @classmethod
    def load(cls, stored: Mapping[str, Any], holder: str = "This credential") -> "Scope":
        """A credential's or a token's. Whatever is stored, it gets no right and no review operation."""
        return cls(
            tuple(stored.get("sites", ())),
            {name: Grant.load(grant) for name, grant in stored.get("types", {}).items()},
            stored.get("definitions", True),
            _set_of(stored.get("tools")),
            holder=holder,
        )

    @property
    def reads_everything(self) -> bool:
        return EVERY in self.types and all(grant.reads_everything for grant in self.types.values())

    def as_publisher(self) -> "Scope":
        """Putting a proposal live makes its writes. Whoever may publish a type may, within the grant's limits."""
        types = {
            name: replace(grant, operations=tuple(dict.fromkeys((*OPERATIONS, *grant.operations))))
            if {"read", "publish"} <= set(grant.operations)
            else grant
            for name, grant in self.types.items()
        }
        return replace(self, types=types)

    def in_site(self, slug: str | None) -> "Scope":
        if self.by_site is None or slug is None:
            return self
        return self.by_site.get(slug) or self.by_site.get(EVERY, self)

    def grant_for(self, type_name: str) -> Grant:
        return self.types.get(type_name, self.types.get(EVERY, NOTHING))

    def covers_site(self, slug: str) -> bool:
        return slug in self.sites or EVERY in self.sites


class Scopes(tuple[Scope, ...]):
    """What an actor holds. Each scope must allow, and an empty list allows nothing. Grants are never merged."""

    def __and__(self, other: "Scopes") -> "Scopes":
        return Scopes((*self, *other)) if self and other else Scopes()

    def in_site(self, slug: str | None) -> "Scopes":
        """Ask this before reading any grant: a person's differ from site to site."""
        for scope in self:
            if scope.by_site is not None:
                return Scopes(each.in_site(slug) for each in self)
        return self

    def sites(self) -> frozenset[str] | None:
        """Slugs, or None for every site."""
        return self._common(None if EVERY in scope.sites else frozenset(scope.sites) for scope in self)

    def readable_fields(self, type_name: str) -> frozenset[str] | None:
        """Field ids, or None for every field."""
        if len(self) == 1:
            return self[0].grant_for(type_name).read_fields
        return self._common(scope.grant_for(type_name).read_fields for scope in self)

    def _common(self, limits: Iterable[frozenset[str] | None]) -> frozenset[str] | None:
        if not self:
            return frozenset()
        stated = [each for each in limits if each is not None]
        return frozenset.intersection(*stated) if stated else None


def _set_of(stored: Iterable[str] | None) -> frozenset[str] | None:
    return None if stored is None else frozenset(stored)


def _clauses(stored: Iterable[Mapping[str, Any]] | None) -> tuple[Clause, ...] | None:
    return None if stored is None else tuple(Clause(**clause) for clause in stored)
