"""Explaining a scope document in plain sentences."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cms.permissions.roles import ROLE_OPERATIONS
from cms.permissions.scope import EVERY
from cms.wording import LOOKUP_WORDS, quoted

_ENTRIES_NAMED = 20
# Each follows “It may”.
RIGHT_PHRASES = {
    "definitions": "make and change types",
    "override": "publish past a failed check",
    "import": "import files",
    "export": "export content",
    "manage": "manage the site's members, roles and settings",
}


def explain_scope(scope: Mapping[str, Any]) -> list[str]:
    sites, types = scope.get("sites") or [], scope.get("types") or {}
    if not sites or not any(grant.get("operations") for grant in types.values()):
        return ["It may do nothing: its scope needs a site and a type."]
    where = "every site" if EVERY in sites else f"the site{'s' if len(sites) > 1 else ''} {_joined(sites)}"
    sentences = [f"It works in {where}."]
    sentences += _grants(types, defines=scope.get("definitions", True))
    if scope.get("tools") is not None:
        sentences.append(f"It may use only these tools: {_joined(scope['tools']) or 'none'}.")
    return sentences


def explain_role(types: Mapping[str, Any], rights: Sequence[str]) -> list[str]:
    sentences = list(_grants(types, defines=False))
    if rights:
        sentences.append(f"It may {_joined([RIGHT_PHRASES[each] for each in rights], marks=False)}.")
    operations = {each for grant in types.values() for each in grant["operations"]}
    if operations & {"create", "update", "delete"} and "publish" not in operations:
        sentences.append("What it writes goes live only through review.")
    return sentences


def explain_where(where: Mapping[str, Any]) -> str:
    clauses = []
    for name, operand in where.items():
        field, _, lookup = name.partition("__")
        if field.startswith("_"):
            clauses.append("a field that has since been dropped has a value (so none)")
        elif lookup == "isnull":
            clauses.append(f"{quoted(field)} is {'empty' if operand else 'set'}")
        else:
            clauses.append(
                f"{quoted(field)} {LOOKUP_WORDS.get(lookup, 'is')} {json.dumps(operand, ensure_ascii=False)}"
            )
    return " and ".join(clauses)


def _grants(types: Mapping[str, Any], *, defines: bool) -> Iterator[str]:
    """Types with the same operations and no limits share their sentences, so that a limit stands out."""
    alike: dict[object, list[str]] = {}
    for name, grant in sorted(types.items(), key=lambda pair: pair[0] == EVERY):
        is_plain = name != EVERY and _is_whole(grant)
        alike.setdefault(frozenset(grant.get("operations") or ()) if is_plain else name, []).append(name)
    for names in alike.values():
        every = "every other type" if len(types) > 1 else "every type"
        yield from _grant(every if names == [EVERY] else _joined(names), types[names[0]], defines=defines)


def _is_whole(grant: Mapping[str, Any]) -> bool:
    return all(value is None for key, value in grant.items() if key != "operations")


def _grant(subject: str, grant: Mapping[str, Any], *, defines: bool) -> Iterator[str]:
    operations = [each for each in ROLE_OPERATIONS if each in (grant.get("operations") or ())]
    if not operations:
        yield f"It may not use {subject}."
        return
    if "read" not in operations:
        yield f"It has {_joined(operations)} on {subject}, which is of no use without `read`."
        return
    yield f"It may {_joined(operations, marks=False)} entries of {subject}."
    yield from _read_limits(subject, grant)
    if len(operations) > 1:
        yield from _write_limits(subject, grant, operations)
    elif grant.get("where"):
        yield f"Its `where` on {subject} does nothing, since it writes none. `read_where` narrows reads."
    if defines and _is_whole(grant) and ("create" in operations or "update" in operations):
        yield f"It may work on the definition of {subject}; what could lose data needs review."


def _read_limits(subject: str, grant: Mapping[str, Any]) -> Iterator[str]:
    if grant.get("read_view") == "live":
        yield f"Of {subject} it sees only what is live: no drafts and no history."
    if grant.get("read_entries") is not None:
        yield f"Of {subject} it sees {_entries(grant['read_entries'])}."
    if grant.get("read_where"):
        yield f"It sees only entries of {subject} where {explain_where(grant['read_where'])}."
    if grant.get("read_fields") is not None:
        yield f"Of {subject} it sees only {_joined(grant['read_fields']) or 'that entries exist'}."


def _write_limits(subject: str, grant: Mapping[str, Any], operations: Sequence[str]) -> Iterator[str]:
    sets_fields = "create" in operations or "update" in operations
    if sets_fields and grant.get("fields") is not None:
        yield f"On {subject} it may change {'only ' + _joined(grant['fields']) if grant['fields'] else 'no field'}."
    if sets_fields and grant.get("locales") is not None:
        yield f"On {subject} it may change only localized fields, in {_joined(grant['locales']) or 'no locale'}."
    if grant.get("where"):
        yield f"It may write only entries of {subject} where {explain_where(grant['where'])}."
    if grant.get("entries") is not None:
        yield f"Of {subject} it may write {_entries(grant['entries'])}."
    if "create" in operations and any(grant.get(key) is not None for key in ("entries", "read_entries")):
        yield f"So it can add no new entry to {subject}."


def _entries(ids: Sequence[str]) -> str:
    if len(ids) > _ENTRIES_NAMED:
        return f"only {len(ids):,} listed entries, such as {_joined(ids[:3])}"
    return f"only the {'entries' if len(ids) > 1 else 'entry'} {_joined(ids)}" if ids else "no entry"


def _joined(names: Sequence[str], *, marks: bool = True) -> str:
    words = [quoted(name) if marks else name for name in names]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
