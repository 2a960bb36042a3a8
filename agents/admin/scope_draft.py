"""A scope while it is being edited: read from the editor's form or from a document, and given as a document.

The grid shows what holds for each type, so a type that a scope leaves to `*` has that grant in its row.
"""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.http import QueryDict

from agents.credentials.scopes import typed_operand
from cms.core.errors import Invalid
from cms.permissions.scope import EVERY
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted

ALLOWLISTS = ("fields", "read_fields", "locales")


@dataclass(frozen=True)
class ConditionDraft:
    path: str = ""
    lookup: str = "exact"
    text: str = ""

    @classmethod
    def from_document(cls, key: str, operand: Any) -> "ConditionDraft":
        path, _, lookup = key.partition("__")
        if not isinstance(operand, list):
            return cls(path, lookup or "exact", _spelled(operand))
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(map(_spelled, operand))
        return cls(path, lookup, line.getvalue())

    @property
    def key(self) -> str:
        return self.path if self.lookup == "exact" else f"{self.path}__{self.lookup}"

    @property
    def operand(self) -> str | list[str]:
        return typed_operand(self.key, self.text)


def _spelled(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass
class GrantDraft:
    operations: list[str] = field(default_factory=list)
    # Only those of `ALLOWLISTS` that narrow it.
    allowlists: dict[str, list[str]] = field(default_factory=dict)
    conditions: list[ConditionDraft] | None = None

    @classmethod
    def from_document(cls, grant: Mapping[str, Any]) -> "GrantDraft":
        conditions = [ConditionDraft.from_document(*pair) for pair in (grant.get("where") or {}).items()]
        allowlists = {key: grant[key] for key in ALLOWLISTS if grant.get(key) is not None}
        return cls(grant.get("operations", []), allowlists, conditions or None)

    @classmethod
    def from_form(cls, form: QueryDict, prefix: str) -> "GrantDraft":
        narrowed = form.getlist(f"{prefix}.narrow")
        allowlists = {key: form.getlist(f"{prefix}.{key}") for key in ALLOWLISTS if key in narrowed}
        columns = (form.getlist(f"{prefix}.where.{column}") for column in ("path", "lookup", "text"))
        conditions = [ConditionDraft(*cells) for cells in zip(*columns, strict=False) if cells[0]]
        return cls(
            form.getlist(f"{prefix}.operations"), allowlists, conditions if "where" in narrowed else None
        )

    def document(self, path: str) -> dict[str, Any]:
        if not self.operations:
            return {"operations": []}
        grant: dict[str, Any] = {"operations": self.operations, **self.allowlists}
        if self.conditions == []:
            raise Invalid.at(path, "Give a condition, or untick “Writes only entries that match”.")
        for condition in self.conditions or ():
            if condition.key in grant.setdefault("where", {}):
                raise Invalid.at(path, f"{quoted(condition.path)} is compared twice in the same way.")
            grant["where"][condition.key] = condition.operand
        return grant


@dataclass
class ScopeDraft:
    sites: list[str]
    grants: dict[str, GrantDraft]
    definitions: bool = False
    tools: list[str] | None = None

    @classmethod
    def from_document(cls, scope: Mapping[str, Any]) -> "ScopeDraft":
        grants = {name: GrantDraft.from_document(grant) for name, grant in scope["types"].items()}
        return cls(scope["sites"], grants, scope["definitions"], scope.get("tools"))

    @classmethod
    def from_form(cls, form: QueryDict) -> "ScopeDraft":
        grants = {name: GrantDraft.from_form(form, f"types.{name}") for name in form.getlist("types")}
        rest = grants.get(EVERY, GrantDraft())
        named = {
            name: grant
            for name, grant in grants.items()
            if (grant.operations if name == EVERY or not rest.operations else grant != rest)
        }
        tools = form.getlist("tools") if "narrow_tools" in form else None
        return cls(form.getlist("sites"), named, "definitions" in form, tools)

    def grant_for(self, type_name: str) -> GrantDraft:
        return self.grants.get(type_name) or self.grants.get(EVERY) or GrantDraft()

    def covered(self, sites: Sequence[SiteSchema]) -> list[SiteSchema]:
        return [site for site in sites if site.slug in self.sites or EVERY in self.sites]

    def document(self) -> dict[str, Any]:
        types = {name: grant.document(f"scope.types.{name}") for name, grant in self.grants.items()}
        return {"sites": self.sites, "types": types, "definitions": self.definitions, "tools": self.tools}
