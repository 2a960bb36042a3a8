"""A scope while it is being edited. It is read from the editor's form or from a document, and written as a
document.

The grid has a row for each type. A type that the scope covers only through `*` shows that grant in its row.
"""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.http import QueryDict

from cms.core.errors import Invalid
from cms.core.ids import ids_in
from cms.permissions.scope import EVERY
from cms.schema.site_schema import SiteSchema
from cms.scopes.parsing import parse_operand
from cms.wording import quoted

ENTRY_LISTS = {"read_entries": "Sees only some entries", "entries": "Writes only some entries"}
CONDITION_LISTS = {"read_where": "Sees only entries that match", "where": "Writes only entries that match"}
ALLOWLISTS = ("fields", "read_fields", "locales", *ENTRY_LISTS)


@dataclass(frozen=True)
class ConditionDraft:
    path: str = ""
    lookup: str = "exact"
    text: str = ""

    @classmethod
    def from_document(cls, key: str, operand: Any) -> "ConditionDraft":
        path, _, lookup = key.partition("__")
        if not isinstance(operand, list):
            return cls(path, lookup or "exact", _to_text(operand))
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(map(_to_text, operand))
        return cls(path, lookup, line.getvalue())

    @property
    def key(self) -> str:
        return self.path if self.lookup == "exact" else f"{self.path}__{self.lookup}"

    @property
    def operand(self) -> str | list[str]:
        return parse_operand(self.key, self.text)


def _to_text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass
class GrantDraft:
    operations: list[str] = field(default_factory=list)
    # Only those of `ALLOWLISTS` that narrow it.
    allowlists: dict[str, list[str]] = field(default_factory=dict)
    # Likewise of `CONDITION_LISTS`.
    conditions: dict[str, list[ConditionDraft]] = field(default_factory=dict)
    live_only: bool = False

    @classmethod
    def from_document(cls, grant: Mapping[str, Any]) -> "GrantDraft":
        allowlists = {key: grant[key] for key in ALLOWLISTS if grant.get(key) is not None}
        conditions = {
            key: [ConditionDraft.from_document(*pair) for pair in grant[key].items()]
            for key in CONDITION_LISTS
            if grant.get(key)
        }
        return cls(grant.get("operations", []), allowlists, conditions, grant.get("read_view") == "live")

    @classmethod
    def from_form(cls, form: QueryDict, prefix: str) -> "GrantDraft":
        narrowed = form.getlist(f"{prefix}.narrow")
        allowlists = {key: form.getlist(f"{prefix}.{key}") for key in ALLOWLISTS if key in narrowed}
        for key in allowlists.keys() & ENTRY_LISTS:
            pasted = _pasted_ids(form.get(f"{prefix}.{key}.pasted", ""))
            allowlists[key] = list(dict.fromkeys([*allowlists[key], *pasted]))
        conditions = {key: _conditions(form, f"{prefix}.{key}") for key in CONDITION_LISTS if key in narrowed}
        return cls(form.getlist(f"{prefix}.operations"), allowlists, conditions, f"{prefix}.live" in form)

    def document(self, path: str) -> dict[str, Any]:
        if not self.operations:
            return {"operations": []}
        grant: dict[str, Any] = {"operations": self.operations, **self.allowlists}
        if self.live_only:
            grant["read_view"] = "live"
        for key, conditions in self.conditions.items():
            if not conditions:
                raise Invalid.at(path, f"Give a condition, or untick “{CONDITION_LISTS[key]}”.")
            for condition in conditions:
                if condition.key in grant.setdefault(key, {}):
                    raise Invalid.at(path, f"{quoted(condition.path)} is compared twice in the same way.")
                grant[key][condition.key] = condition.operand
        return grant


def _conditions(form: QueryDict, prefix: str) -> list[ConditionDraft]:
    columns = (form.getlist(f"{prefix}.{column}") for column in ("path", "lookup", "text"))
    return [ConditionDraft(*cells) for cells in zip(*columns, strict=False) if cells[0]]


def _pasted_ids(text: str) -> list[str]:
    """Ids, or addresses that hold them. Any other word is kept, so that it is refused by name."""
    return [each for word in text.replace(",", " ").split() for each in ids_in(word.lower()) or [word]]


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
