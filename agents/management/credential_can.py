"""`remit credential can`: one question to the policy. No agent acts, so nothing is logged, counted or tripped."""

import argparse
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.credentials.queries import find_credential
from agents.credentials.scopes import AgentScopeShape, store_agent_scope
from agents.management.credential_flags import read_credential_file
from agents.management.site_choice import chosen_site
from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.core.shapes import parse
from cms.permissions.explain import explain_scope
from cms.permissions.policy import decide
from cms.permissions.resources import Action
from cms.permissions.scope import Scope, Scopes
from cms.schema.site_schema import SiteSchema, get_content_type
from cms.scopes.serializing import scope_document
from cms.sites.queries import list_sites
from cms.wording import did_you_mean, listed, quoted

_ACTIONS = {
    **{each: Action(each) for each in ("read", "create", "update", "delete", "approve", "publish")},
    "define": Action.REVISE_TYPE,
}
# The question names no entry, so it is asked of one that these would let through.
_ENTRY_LIMITS = ("where", "read_where", "entries", "read_entries")


@dataclass(frozen=True)
class PolicyAnswer:
    allowed: bool
    reason: str


def add_can_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?")
    parser.add_argument("operation", choices=list(_ACTIONS))
    parser.add_argument("target", metavar="TYPE[.FIELD]")
    parser.add_argument("--file", type=Path, help="A credential, or its scope, as JSON, in place of a name.")
    parser.add_argument("--site", help="Needed where it works in several.")
    parser.add_argument("--locale", help="Of a localized field. Left out: any.")


def ask_policy(actor: Actor, options: Mapping[str, Any]) -> PolicyAnswer:
    if bool(options["name"]) == bool(options["file"]):
        raise Invalid.at("", "Give a credential's name or --file, and not both.")
    if options["file"]:
        written = read_credential_file(options["file"]).get("scope", {})
        site = chosen_site(actor, options["site"], parse(AgentScopeShape, written).sites or ["*"])
        shape = parse(AgentScopeShape, {"sites": [site.slug]} | written)
        stored = store_agent_scope(actor, shape, list_sites(actor))
    else:
        stored = find_credential(actor, options["name"]).scope
        site = chosen_site(actor, options["site"], stored["sites"])
    return _answer(actor, site, stored, options["operation"], options["target"], options["locale"])


def _answer(
    actor: Actor, site: SiteSchema, stored: Mapping[str, Any], operation: str, target: str, locale: str | None
) -> PolicyAnswer:
    """A name that does not exist is an error. As a "no", a typo would pass every test that expects one."""
    name, dot, field_name = target.partition(".")
    content_type = get_content_type(actor, site, name)
    field = content_type.by_name.get(field_name)
    if dot and field is None:
        hint = did_you_mean(field_name, content_type.by_name)
        raise Invalid.at("", f"{quoted(name)} has no field {quoted(field_name)}. {hint}")
    if field and operation not in ("read", "create", "update"):
        raise Invalid.at("", f"{quoted(operation)} is done to a whole type or entry. Leave the field out.")
    if locale and not (field and field.localized and locale in site.locales):
        raise Invalid.at("--locale", f"This needs a localized field, and one of {listed(site.locales)}.")

    action, left_out = _ACTIONS[operation], () if operation == "define" else _ENTRY_LIMITS
    types = {
        each: {key: value for key, value in grant.items() if key not in left_out}
        for each, grant in stored["types"].items()
    }
    scopes, resource = Scopes([Scope.load({**stored, "types": types})]), content_type.resource
    resources = [resource]
    if field and action != Action.READ:
        locales = ([locale] if locale else site.locales) if field.localized else [""]
        resources = [resource._replace(paths=[(field.id, each)]) for each in locales]
    denials = [decide(scopes, action, each) for each in resources]
    if denials[0] and all(denials):
        return PolicyAnswer(False, denials[0].detail)
    readable = scopes.in_site(site.slug).readable_fields(name)
    if field and readable is not None and field.id not in readable:
        return PolicyAnswer(False, f"{quoted(field.name)} is not among its `read_fields` on {quoted(name)}.")
    key = name if name in types else "*"
    grant = scope_document({**stored, "types": {key: stored["types"][key]}}, [site])
    return PolicyAnswer(True, " ".join(explain_scope(grant)))
