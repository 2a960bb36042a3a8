"""The scopes that a run acts under: its credential's, its starter's role, and one that confines it to its entry."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import orjson

from agents.permissions.agent import Agent
from cms.core.actor import Actor
from cms.entries.links import find_links
from cms.entries.reading.snapshots import Snapshot, load_snapshots
from cms.permissions.scope import EVERY, OPERATIONS, Grant
from cms.schema.site_schema import SiteSchema
from cms.scopes.shapes import READ_LIMITS

StoredScope = dict[str, Any]
HOLDER = "This run"


def on_behalf_of(agent: Agent, starter: Actor, slug: str) -> Agent:
    """Nobody gains by asking an agent: it holds only what the starter does, and only in this site."""
    return agent.narrowed(role_scopes(starter, slug), holder=HOLDER)


def role_scopes(actor: Actor, slug: str) -> list[StoredScope]:
    """What the actor holds in the site, in the form that an operation keeps."""
    return [
        {
            "sites": [slug],
            "types": {name: _stored(grant) for name, grant in scope.types.items()},
            "definitions": scope.definitions,
        }
        for scope in actor.scopes.in_site(slug)
    ]


def role_hash(actor: Actor, slug: str) -> str:
    return hashlib.sha256(orjson.dumps(role_scopes(actor, slug), option=orjson.OPT_SORT_KEYS)).hexdigest()


def reading_scopes(actor: Actor, slug: str) -> list[StoredScope]:
    """Limits only what is read. A reviewer steers a run by a comment, and so must not reach more through it."""
    return [
        scope | {"types": _reading(scope["types"]), "definitions": True} for scope in role_scopes(actor, slug)
    ]


def referred_entries(actor: Actor, site: SiteSchema, entry: Snapshot) -> list[Snapshot]:
    """The readable entries and assets that the entry's readable fields refer to, cite, embed or link to."""
    targets = {link.target for link in find_links(entry.content_type.seen_by(actor).fields, entry.data)}
    found = load_snapshots(actor, site, targets - {entry.id})
    return [found[key] for key in sorted(found)]


def confining_scope(
    slug: str, entry: Snapshot, referred: Iterable[Snapshot], may_read: Iterable[str]
) -> StoredScope:
    """Writes that entry. Reads it, those that it refers to, and the types in `may_read`."""
    readable = defaultdict(list)
    for each in (entry, *referred):
        readable[each.content_type.name].append(each.id)
    types: dict[str, dict[str, Any]] = {
        name: {"operations": ["read"], "read_entries": ids} for name, ids in readable.items()
    }
    types |= {name: {"operations": ["read"]} for name in may_read if name != EVERY}
    types[entry.content_type.name] |= {"operations": ["read", "update", "delete"], "entries": [entry.id]}
    return {"sites": [slug], "types": types, "definitions": False}


def _stored(grant: Grant) -> dict[str, Any]:
    return {
        key: sorted(value)
        if isinstance(value, frozenset)
        else list(value)
        if isinstance(value, tuple)
        else value
        for key, value in asdict(grant).items()
        if value is not None
    }


def _reading(types: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    return {
        name: {key: grant[key] for key in READ_LIMITS if key in grant}
        | {"operations": list(OPERATIONS) if "read" in grant["operations"] else []}
        for name, grant in types.items()
    }
