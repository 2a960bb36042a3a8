"""The flags of `remit credential create`, and how they become a credential document."""

import argparse
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from django.utils import timezone

from cms.core.errors import Invalid
from cms.core.strict_json import parse_json
from cms.core.times import parse_period
from cms.permissions.scope import EVERY
from cms.scopes.parsing import parse_operand
from cms.wording import quoted


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name")
    parser.add_argument("--site", action="append", default=[], help="A site's slug, or *. Repeats.")
    parser.add_argument(
        "--allow",
        action="append",
        default=[],
        metavar="TYPE:OPERATIONS[:FIELDS]",
        help="Such as product:read,update:price. Repeats.",
    )
    parser.add_argument(
        "--where",
        action="append",
        default=[],
        metavar="TYPE:FIELD=VALUE",
        help="It writes only entries that match, such as variant:vendor=Brooks or variant:price__lt=100. Repeats.",
    )
    for flag, metavar, about in (
        ("--read-where", "TYPE:FIELD=VALUE", "It sees only entries that match."),
        ("--entries", "TYPE:IDS", "It writes only these entries, separated by commas."),
        ("--read-entries", "TYPE:IDS", "It sees only these entries."),
        ("--read-view", "TYPE:live", "It sees only what is live: no draft and no history."),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=f"{about} Repeats.")
    parser.add_argument(
        "--cap",
        action="append",
        default=[],
        metavar="CAP=LIMIT[/PERIOD]",
        help="Such as calls_per_period=1000/1h.",
    )
    parser.add_argument("--no-definitions", action="store_true", help="It may not create or revise types.")
    parser.add_argument("--expires", metavar="WHEN", help="A period from now, such as 30d, or an instant.")
    parser.add_argument(
        "--tripwire",
        metavar="DENIALS/PERIOD",
        help="Pause it after so many denied calls, such as 10/15m.",
    )
    parser.add_argument("--open-to", metavar="ROLES", help="Who may give it a task, such as author,editor.")
    parser.add_argument(
        "--upload-hosts",
        metavar="HOSTS",
        help="It may upload by address from these, separated by commas. An empty text takes them away.",
    )
    parser.add_argument("--owner", help="The person who answers for it.")
    parser.add_argument(
        "--auto-publish",
        action=argparse.BooleanOptionalAction,
        help="Its change sets go live without review, in its owner's name.",
    )
    parser.add_argument(
        "--auto-publish-operations", metavar="OPERATIONS", help="Of create,update,delete. At first: update."
    )
    parser.add_argument(
        "--auto-publish-unmeasured",
        metavar="FIELDS",
        help="Number fields that need no check, such as variant.stock, separated by commas.",
    )
    parser.add_argument("--file", type=Path, help="The credential, or its scope alone, as JSON.")


def credential_from_flags(
    options: Mapping[str, Any], current: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """`current` is the document of a credential that is being changed. What no flag names stays as it is."""
    if not (current or options["file"] or (options["site"] and options["allow"])):
        raise Invalid.at("", "Say what it may do: --site shop --allow product:read,update:price, or --file.")
    document = read_credential_file(options["file"]) if options["file"] else {}
    if current is None:
        document["name"] = options["name"]
    if options["allow"] and document.get("scope", {}).get("types"):
        raise Invalid.at("--allow", "The file has grants of its own. Put this one there too.")
    scope = document.setdefault("scope", deepcopy(current["scope"]) if current else {})
    if options["site"]:
        scope["sites"] = options["site"]
    if options["allow"]:
        kept = scope.get("types") or {}
        granted = _grants(options["allow"])
        # A type's limits stay, so that adding an operation never lifts one unasked.
        scope["types"] = kept | {
            name: deepcopy(kept.get(name, kept.get(EVERY, {}))) | grant for name, grant in granted.items()
        }
    for key in ("where", "read_where"):
        for condition in options[key]:
            _add_condition(scope, key, condition)
    for key in ("entries", "read_entries"):
        for ids in options[key]:
            _add_entries(scope, key, ids)
    for text in options["read_view"]:
        name, _, view = text.partition(":")
        if not view:
            raise Invalid.at("--read-view", f"{quoted(text)} is not TYPE:live, such as product:live.")
        _grant_on(scope, name, "--read-view")["read_view"] = view.strip()
    if options["no_definitions"]:
        scope["definitions"] = False
    if options["cap"]:
        if not isinstance(caps := document.get("caps", current["caps"] if current else {}), dict):
            raise Invalid.at("--file", "`caps` must be a JSON object.")
        document["caps"] = caps | dict(map(_cap, options["cap"]))
    if expires := options["expires"]:
        is_instant = "-" in expires
        document["expires_at"] = (
            expires if is_instant else (timezone.now() + parse_period(expires, "--expires")).isoformat()
        )
    if options["tripwire"]:
        document["tripwire"] = _tripwire(options["tripwire"])
    if options["owner"]:
        document["owner"] = options["owner"]
    if options["auto_publish"] is not None:
        document["auto_publish"] = options["auto_publish"]
    for key in ("open_to", "upload_hosts", "auto_publish_operations", "auto_publish_unmeasured"):
        if options[key] is not None:
            document[key] = options[key].replace(",", " ").split()
    if current and scope == current["scope"]:
        del document["scope"]
    return document


def read_credential_file(path: Path) -> dict[str, Any]:
    try:
        document = parse_json(path.read_bytes())
    except OSError as error:
        raise Invalid.at("--file", f"Cannot read {quoted(path)}: {error.strerror}.") from None
    if not isinstance(document, dict) or not isinstance(document.get("scope", {}), dict):
        raise Invalid.at("--file", "Expected a JSON object: a credential, or its scope.")
    return {"scope": document} if document.keys() & {"sites", "types"} else document


def _grants(allowances: list[str]) -> dict[str, Any]:
    grants: dict[str, Any] = {}
    for allowance in allowances:
        name, *lists = (part.strip() for part in allowance.split(":"))
        if not name or len(lists) not in (1, 2):
            raise Invalid.at(
                "--allow",
                f"{quoted(allowance)} is not TYPE:OPERATIONS[:FIELDS], such as product:read,update:price.",
            )
        if name in grants:
            raise Invalid.at("--allow", f"{quoted(name)} is given twice. List its operations together.")
        words = ([word.strip() for word in each.split(",") if word.strip()] for each in lists)
        grants[name] = dict(zip(("operations", "fields"), words, strict=False))
    return grants


def _grant_on(scope: dict[str, Any], name: str, flag: str) -> dict[str, Any]:
    grant = scope["types"].get(name.strip()) if isinstance(scope.get("types"), dict) else None
    if not isinstance(grant, dict):
        raise Invalid.at(flag, f"Nothing is granted on {quoted(name)}. Name it in --allow.")
    return grant


def _add_condition(scope: dict[str, Any], key: str, condition: str) -> None:
    flag = f"--{key.replace('_', '-')}"
    name, _, rest = condition.partition(":")
    path, equals, value = rest.partition("=")
    if not (path and equals):
        raise Invalid.at(flag, f"{quoted(condition)} is not TYPE:FIELD=VALUE, such as variant:vendor=Brooks.")
    if not isinstance(where := _grant_on(scope, name, flag).setdefault(key, {}), dict):
        raise Invalid.at("--file", f"{quoted(key)} on {quoted(name)} must be a JSON object.")
    if path in where:
        raise Invalid.at(
            flag,
            f"{quoted(path)} is given twice, or already stored. For one of several values, use {path}__in=A,B.",
        )
    where[path] = parse_operand(path, value)


def _add_entries(scope: dict[str, Any], key: str, text: str) -> None:
    flag = f"--{key.replace('_', '-')}"
    name, _, rest = text.partition(":")
    if not (ids := rest.replace(",", " ").split()):
        raise Invalid.at(flag, f"{quoted(text)} is not TYPE:IDS, a type and its entries' ids.")
    if not isinstance(known := _grant_on(scope, name, flag).setdefault(key, []), list):
        raise Invalid.at("--file", f"{quoted(key)} on {quoted(name)} must be a list.")
    known.extend(ids)


def _cap(text: str) -> tuple[str, dict[str, Any]]:
    name, _, rest = text.partition("=")
    limit, _, period = rest.partition("/")
    try:
        return name, {"limit": float(limit), "period": period or None}
    except ValueError:
        raise Invalid.at(
            "--cap", f"{quoted(text)} is not CAP=LIMIT[/PERIOD], such as calls_per_period=1000/1h."
        ) from None


def _tripwire(text: str) -> dict[str, Any]:
    denials, _, period = text.partition("/")
    if not (denials.isdecimal() and period):
        raise Invalid.at("--tripwire", f"{quoted(text)} is not DENIALS/PERIOD, such as 10/15m.")
    return {"denials": int(denials), "period": period}
