"""A content type at one revision, as the code works with it. It never changes, so processes keep it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.permissions.resources import Resource
from cms.schema.conversion import DataConversion, convert_through
from cms.schema.field import Field, FieldList, label_for, load_fields
from cms.schema.path_pattern import PathPattern, fields_placing, placeholders, with_placeholders
from cms.schema.values import ComparableData

Data = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Definition:
    id: int
    site: str
    revision: int
    # The definition document, with an `id` on each field.
    stored: Mapping[str, Any]
    reshapes: tuple[DataConversion, ...] = ()
    # Whether fields were left out for the actor that this copy was made for.
    has_hidden_fields: bool = False

    @cached_property
    def name(self) -> str:
        return str(self.stored["name"])

    @property
    def label(self) -> str:
        return self.stored.get("label") or label_for(self.name)

    @property
    def entity(self) -> bool:
        return bool(self.stored.get("entity"))

    @cached_property
    def fields(self) -> FieldList:
        return load_fields(self.stored)

    @cached_property
    def by_name(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}

    @cached_property
    def by_id(self) -> dict[str, Field]:
        return {field.id: field for field in self.fields}

    @cached_property
    def field_names(self) -> dict[str, str]:
        return {field.id: field.name for field in self.fields}

    @cached_property
    def resource(self) -> Resource:
        return Resource(self.site, self.name, field_names=self.field_names)

    def comparable(self, data: Mapping[str, Any]) -> ComparableData:
        return ComparableData(self.by_id, data)

    @property
    def key_field(self) -> Field | None:
        return self.by_name.get(self.stored.get("key_field", ""))

    @cached_property
    def title_field(self) -> Field | None:
        """The one named, or else the likeliest."""
        if named := self.by_name.get(self.stored.get("title_field", "")):
            return named
        texts = [field for field in self.fields if field.kind.name == "text" and not field.many]
        return next((f for f in texts if f.name in ("title", "name")), texts[0] if texts else self.key_field)

    @property
    def singleton(self) -> bool:
        return bool(self.stored.get("singleton"))

    @cached_property
    def path(self) -> PathPattern | None:
        if (pattern := self.stored.get("path")) is None:
            return None
        return PathPattern(
            pattern, {key: self.by_id[key] for key in placeholders(pattern) if key in self.by_id}
        )

    @property
    def path_fields(self) -> list[Field]:
        """Those that a path repeats, and the parent."""
        named = fields_placing(self.stored) - {self.stored.get("tree", {}).get("order")}
        return [field for field in self.fields if field.id in named] if "path" in self.stored else []

    @cached_property
    def parent_field(self) -> Field | None:
        return self.by_id.get(self.stored.get("tree", {}).get("parent"))

    @property
    def order_field(self) -> Field | None:
        return self.by_id.get(self.stored.get("tree", {}).get("order"))

    @cached_property
    def is_placed(self) -> bool:
        """Whether its entries have a path, or stand in a tree."""
        return "path" in self.stored or "tree" in self.stored

    def seen_by(self, actor: Actor) -> "Definition":
        """This definition as if the fields hidden from the actor did not exist.

        Whatever shows, filters, sorts or names fields works from this, and so cannot let a hidden one out.
        """
        readable = actor.readable_fields(self)
        return self if readable is None else self.only(readable)

    def only(self, field_ids: frozenset[str]) -> "Definition":
        if field_ids not in self._cuts:
            fields = [field for field in self.stored["fields"] if field["id"] in field_ids]
            names = {field["name"] for field in fields}
            stored = {
                key: value
                for key, value in self.stored.items()
                if key not in ("title_field", "key_field") or value in names
            }
            tree = {key: each for key, each in stored.pop("tree", {}).items() if each in field_ids}
            if "parent" in tree:
                stored["tree"] = tree
            if any(field.id not in field_ids for field in self.path_fields):
                stored.pop("path", None)
            self._cuts[field_ids] = replace(self, stored=stored | {"fields": fields}, has_hidden_fields=True)
        return self._cuts[field_ids]

    @cached_property
    def _cuts(self) -> dict[frozenset[str], "Definition"]:
        return {}

    def upgrade(self, data: Data, revision: int) -> Data:
        """Data written under an older revision, in today's shape. Versions are never rewritten."""
        if not self.reshapes or revision >= self.reshapes[-1].revision:
            return data
        return self.try_upgrade(data, revision)[0]

    def try_upgrade(self, data: Data, revision: int) -> tuple[Data, dict[str, str]]:
        """With, by field id, why each value that is left out does not fit.

        A revision is refused while a draft or live value would not fit, so only old versions have such values.
        """
        if not self.reshapes or revision >= self.reshapes[-1].revision:
            return data, {}
        since = [each for each in self.reshapes if each.revision > revision]
        changed = {field_id for each in since for field_id in (*each.changed, *each.localized)}
        upgraded = {key: value for key, value in data.items() if key in self.by_id}
        faults = {}
        for field_id in sorted(changed & upgraded.keys()):
            try:
                if (value := convert_through(since, field_id, upgraded.pop(field_id))) is not None:
                    upgraded[field_id] = value
            except Invalid as invalid:
                faults[field_id] = invalid.detail
        return upgraded, faults

    def upgrade_paths(self, paths: Iterable[Any], revision: int) -> Iterable[Any]:
        """The (field id, locale) pairs of an older version, under today's locales. Dropped ones are left out."""
        for reshape in self.reshapes:
            if reshape.renaming and reshape.revision > revision:
                paths = reshape.renaming.paths(paths)
        return paths

    def document(self) -> dict[str, Any]:
        return without_ids(self.stored) | {"revision": self.revision}


def without_ids(holder: Mapping[str, Any]) -> dict[str, Any]:
    document = {
        key: [without_ids(each) for each in value] if key in ("fields", "blocks") else value
        for key, value in holder.items()
        if key != "id"
    }
    # A field has a `kind`, whose own settings may have any name.
    if "kind" not in holder:
        names = {each["id"]: each["name"] for each in holder.get("fields", ()) if "id" in each}
        if "path" in holder:
            document["path"] = with_placeholders(holder["path"], names)
        if "tree" in holder:
            document["tree"] = {key: names[each] for key, each in holder["tree"].items()}
    return document
