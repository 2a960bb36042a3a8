"""`remit credential`."""

import argparse
from pathlib import Path
from typing import Any

from django.utils import timezone

from agents.credentials import actions, switch
from agents.credentials.models import Credential
from agents.credentials.queries import credential_document, find_credential, list_credentials
from agents.mcp.snippets import connection_snippets
from agents.undo.actions import undo_credential, undo_deed, undo_document
from agents.undo.report import undo_in_words
from cms.core.commands import CLI, RemitCommand
from cms.core.errors import Invalid
from cms.core.idempotency import perform
from cms.core.strict_json import parse_json
from cms.core.times import parse_period
from cms.core.wording import counted, quoted
from cms.sites.queries import list_sites

_BY_NAME = {
    "explain": "Say what a credential may do.",
    "rotate": "Replace its token. The old one stops working at once.",
    "pause": "Refuse its calls until it is resumed.",
    "resume": "Let a paused credential work again.",
    "revoke": "Refuse its calls for good.",
}


class Command(RemitCommand):
    help = "Create, explain and stop agents' credentials."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        actions = parser.add_subparsers(required=True, metavar="ACTION")
        create = self.add_action(actions, "create", "Make an agent. Its token alone goes to standard output.")
        create.add_argument("name")
        create.add_argument("--site", action="append", default=[], help="A site's slug, or *. Repeats.")
        create.add_argument(
            "--allow",
            action="append",
            default=[],
            metavar="TYPE:OPERATIONS[:FIELDS]",
            help="Such as product:read,update:price. Repeats.",
        )
        create.add_argument(
            "--where",
            action="append",
            default=[],
            metavar="TYPE:FIELD=VALUE",
            help="It writes only entries that match, such as variant:vendor=Brooks or variant:price__lt=100. Repeats.",
        )
        create.add_argument(
            "--cap",
            action="append",
            default=[],
            metavar="CAP=LIMIT[/PERIOD]",
            help="Such as calls_per_period=1000/1h.",
        )
        create.add_argument(
            "--no-definitions", action="store_true", help="It may not create or revise types."
        )
        create.add_argument(
            "--expires", metavar="WHEN", help="A period from now, such as 30d, or an instant."
        )
        create.add_argument(
            "--tripwire",
            metavar="DENIALS/PERIOD",
            help="Pause it after so many denied calls, such as 10/15m.",
        )
        create.add_argument("--owner", help="The person who answers for it.")
        create.add_argument("--file", type=Path, help="The credential, or its scope alone, as JSON.")
        self.add_action(actions, "list", "List credentials.")
        undo = self.add_action(
            actions, "undo", "Pause it, and prepare a change set that takes its work back."
        )
        undo.add_argument("name")
        undo.add_argument(
            "--since", required=True, metavar="WHEN", help="A period, such as 2h, or an instant."
        )
        undo.add_argument("--dry-run", action="store_true", help="Only say what it would do.")
        self.add_action(actions, "pause-all", "Pause every agent, with one switch.")
        self.add_action(actions, "resume-all", "Lift that switch. Those paused on their own stay paused.")
        for name, about in _BY_NAME.items():
            self.add_action(actions, name, about).add_argument("name")

    def do_create(self, **options: Any) -> None:
        document = _from_file(options["file"]) if options["file"] else {"scope": {}}
        document["name"] = options["name"]
        if not options["file"] and not (options["site"] and options["allow"]):
            raise Invalid.at(
                "", "Say what it may do: --site shop --allow product:read,update:price, or --file."
            )
        scope = document["scope"]
        if options["site"]:
            scope["sites"] = options["site"]
        if options["allow"]:
            scope["types"] = _grants(options["allow"])
        for condition in options["where"]:
            _narrow(scope, condition)
        if options["no_definitions"]:
            scope["definitions"] = False
        if options["cap"]:
            document["caps"] = dict(map(_cap, options["cap"]))
        if expires := options["expires"]:
            is_instant = "-" in expires
            document["expires_at"] = (
                expires if is_instant else (timezone.now() + parse_period(expires, "--expires")).isoformat()
            )
        if options["tripwire"]:
            document["tripwire"] = _tripwire(options["tripwire"])
        if options["owner"]:
            document["owner"] = options["owner"]
        self._issue(*actions.create_credential(CLI, document), as_json=options["json"])

    def do_rotate(self, **options: Any) -> None:
        self._issue(*actions.rotate_credential(CLI, options["name"]), as_json=options["json"])

    def do_list(self, **options: Any) -> None:
        sites = list_sites(CLI)
        documents = [credential_document(each, sites) for each in list_credentials(CLI)]
        if options["json"]:
            return self.print_json(documents)
        rows = [
            each | {"sites": ",".join(each["scope"]["sites"]), "types": ",".join(each["scope"]["types"])}
            for each in documents
        ]
        return self.print_table(rows, ["name", "status", "sites", "types", "owner", "expires_at"])

    def do_explain(self, **options: Any) -> None:
        document = credential_document(find_credential(CLI, options["name"]), list_sites(CLI))
        if options["json"]:
            return self.print_json(document)
        return self.stdout.write(_explanation(document))

    def do_pause(self, **options: Any) -> None:
        self._report(actions.pause_credential(CLI, options["name"]), as_json=options["json"])

    def do_resume(self, **options: Any) -> None:
        self._report(actions.resume_credential(CLI, options["name"]), as_json=options["json"])

    def do_revoke(self, **options: Any) -> None:
        self._report(actions.revoke_credential(CLI, options["name"]), as_json=options["json"])

    def do_undo(self, **options: Any) -> None:
        name, since = options["name"], options["since"]
        if options["dry_run"]:
            document = perform(CLI, undo_deed(CLI, name, since), dry_run=True).document
            first = "A dry run: none of this has been done."
        else:
            document = undo_document(CLI, undo_credential(CLI, name, since))
            first = f"{name} is {find_credential(CLI, name).status}."
        if options["json"]:
            return self.print_json(document)
        return self.stdout.write("\n".join([first, *undo_in_words(document)]))

    def do_pause_all(self, **options: Any) -> None:
        switch.pause_all_agents(CLI)
        self._report_switch("Every agent is paused.", as_json=options["json"])

    def do_resume_all(self, **options: Any) -> None:
        switch.resume_all_agents(CLI)
        self._report_switch(
            "The pause is lifted. Those paused on their own stay paused.", as_json=options["json"]
        )

    def _report_switch(self, sentence: str, *, as_json: bool) -> None:
        return self.print_json(switch.switch_document(CLI)) if as_json else self.stdout.write(sentence)

    def _issue(self, credential: Credential, token: str, *, as_json: bool) -> None:
        document = credential_document(credential, list_sites(CLI))
        if as_json:
            return self.print_json(document | {"token": token})
        snippets = [f"{each.client}. {each.where}:\n{each.text}" for each in connection_snippets(token)]
        self.stderr.write(
            "\n\n".join([_explanation(document), *snippets, "Its token, shown only now:"]), style_func=str
        )
        return self.stdout.write(token)

    def _report(self, credential: Credential, *, as_json: bool) -> None:
        if as_json:
            return self.print_json(credential_document(credential, list_sites(CLI)))
        why = " So is every agent, until `remit credential resume-all`."
        held = credential.halted and credential.status == "paused"
        return self.stdout.write(f"{credential.name} is {credential.status}.{why if held else ''}")


def _explanation(document: dict[str, Any]) -> str:
    caps = [
        f"Cap {name}: {cap['limit']:,}" + (f" in {cap['period']}." if "period" in cap else ".")
        for name, cap in document["caps"].items()
    ]
    live = (
        "Its change sets go live by themselves when every check passes."
        if document["auto_publish"]
        else "Nothing that it writes goes live without a person."
    )
    lines = [*document["in_words"], live, *caps]
    if tripwire := document["tripwire"]:
        lines.append(
            f"It is paused after {counted(tripwire['denials'], 'denied call')} in {tripwire['period']}."
        )
    return "\n".join([f"{document['name']} is {document['status']}.", *(f"  {line}" for line in lines)])


def _from_file(path: Path) -> dict[str, Any]:
    try:
        document = parse_json(path.read_bytes())
    except OSError as error:
        raise Invalid.at("--file", f"Cannot read {quoted(path)}: {error.strerror}.") from None
    if not isinstance(document, dict) or not isinstance(document.get("scope", {}), dict):
        raise Invalid.at("--file", "Expected a JSON object: a credential, or its scope.")
    return {"scope": document} if document.keys() & {"sites", "types"} else {"scope": {}} | document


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


def _narrow(scope: dict[str, Any], condition: str) -> None:
    name, _, rest = condition.partition(":")
    path, equals, value = rest.partition("=")
    if not (path and equals):
        raise Invalid.at(
            "--where", f"{quoted(condition)} is not TYPE:FIELD=VALUE, such as variant:vendor=Brooks."
        )
    grant = scope["types"].get(name) if isinstance(scope.get("types"), dict) else None
    if not isinstance(grant, dict) or not isinstance(where := grant.setdefault("where", {}), dict):
        raise Invalid.at("--where", f"Nothing is granted on {quoted(name)}. Name it in --allow.")
    if path in where:
        raise Invalid.at(
            "--where", f"{quoted(path)} is given twice. For one of several values, use {path}__in=A,B."
        )
    where[path] = value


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
