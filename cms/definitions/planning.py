"""Checking definition documents, and working out what each would change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cms.core import limits
from cms.core.actor import Actor, Operation
from cms.core.errors import DuplicateValue, Invalid, NotFound, TooLarge, VersionConflict
from cms.core.strict_json import same_json
from cms.definitions.asset_fields import check_asset_fields
from cms.permissions.resources import Action, Resource
from cms.schema.conversion import DataConversion
from cms.schema.definition import Definition
from cms.schema.parse_definition import parse_definition
from cms.schema.revision_diff import DefinitionChange, diff_definitions
from cms.schema.site_schema import SiteSchema
from cms.wording import did_you_mean, quoted


@dataclass(frozen=True)
class PlannedRevision:
    """A type before and after. A type that does not exist yet has a negative id."""

    old: Definition | None
    new: Definition

    @cached_property
    def differences(self) -> list[DefinitionChange]:
        return diff_definitions(self.old, self.new) if self.old else []

    @property
    def breaking(self) -> list[DefinitionChange]:
        return [each for each in self.differences if each.breaking]

    @property
    def changes_nothing(self) -> bool:
        return self.new is self.old

    @property
    def reshape(self) -> DataConversion | None:
        last = self.new.reshapes[-1] if self.new.reshapes else None
        return last if last and not self.changes_nothing and last.revision == self.new.revision else None


def plan_definition(
    actor: Actor,
    site: SiteSchema,
    document: Any,
    *,
    operation: Operation | None = None,
    alongside: Sequence[str] = (),
) -> PlannedRevision:
    """A document revises its type if it names a base revision. `alongside` are types being defined with it."""
    name = document.get("name") if isinstance(document, dict) else None
    if not isinstance(name, str):
        raise Invalid.at("name", "A definition is an object with a `name` and `fields`.")
    base = document.get("base_revision") or document.get("revision")
    old = site.types.get(name)
    is_known = old is not None and old in actor.readable_types(site)
    operation = operation or (Operation.UPDATE if base or is_known else Operation.CREATE)
    actor.check_site(site.slug)
    actor.check_definition(site.slug, name, operation)
    if old and operation == Operation.CREATE:
        raise DuplicateValue(f"There is already a type {quoted(name)}. Revise it instead.", field="name")
    if operation == Operation.UPDATE and old is None:
        raise NotFound(f"There is no type {quoted(name)} to revise. Leave out the revision to create it.")

    revised = plan_revision(site, parse_definition(document, old.stored if old else None, site.locales))
    check_reference_targets(actor, site, revised, alongside)
    if old and base is None:
        raise Invalid.at(
            "base_revision", f"{quoted(name)} exists. To revise it, send `base_revision`: {old.revision}."
        )
    if old:
        check_base_revision(old, base)
        check_asset_fields(old, revised.new)
    return revised


def plan_revision(site: SiteSchema, stored: Mapping[str, Any]) -> PlannedRevision:
    """From a definition whose fields already have their ids."""
    old = site.types.get(stored["name"])
    if old is None:
        if len(site.types) >= limits.TYPES_PER_SITE:
            raise TooLarge(
                f"A site may have at most {limits.TYPES_PER_SITE:,} types.", limit=limits.TYPES_PER_SITE
            )
        return PlannedRevision(None, Definition(-len(site.types) - 1, site.slug, 1, stored))
    if same_json(old.stored, stored):
        return PlannedRevision(old, old)
    number = old.revision + 1
    reshape = DataConversion.between(old.stored, stored, number, site.default_locale)
    reshapes = (*old.reshapes, reshape) if reshape.changed or reshape.dropped else old.reshapes
    return PlannedRevision(old, Definition(old.id, site.slug, number, stored, reshapes))


def check_base_revision(current: Definition, base: int | None) -> None:
    if base != current.revision:
        raise VersionConflict(
            f"{quoted(current.name)} is at revision {current.revision}. Read it again and redo the change.",
            content_type=current.name,
            fields=[],
            current_version=current.revision,
            current_revision=current.revision,
        )


def check_reference_targets(
    actor: Actor, site: SiteSchema, revised: PlannedRevision, alongside: Sequence[str]
) -> None:
    new = sorted(_targets(revised.new) - _targets(revised.old))
    for name in new:
        actor.check(Action.READ, Resource(site.slug, name))
    for name in new:
        if name not in site.types and name not in alongside and name != revised.new.name:
            hint = did_you_mean(name, [each.name for each in actor.readable_types(site)])
            raise Invalid.at("fields", f"`to` names {quoted(name)}, which is not a type of this site. {hint}")


def _targets(definition: Definition | None) -> set[str]:
    fields = (each for field in (definition.fields if definition else ()) for each in field.walk())
    return {name for field in fields for name in field.options.get("to", ())}
