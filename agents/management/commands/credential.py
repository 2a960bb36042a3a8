"""`remit credential`."""

import argparse
import sys
from dataclasses import asdict
from typing import Any

from django.core.management import CommandError
from django.db import transaction

from agents.credentials import actions, pause_all
from agents.credentials.models import Credential
from agents.credentials.queries import credential_document, find_credential, list_credentials
from agents.management.credential_can import add_can_arguments, ask_policy
from agents.management.credential_flags import add_flags, credential_from_flags
from agents.management.credential_output import credential_in_words, undo_in_words
from agents.mcp.client_setup import connection_snippets
from agents.undo.actions import undo_credential, undo_deed, undo_document
from cms.core.commands import CLI, RemitCommand
from cms.core.idempotency import run_deed
from cms.sites.queries import list_sites


class Command(RemitCommand):
    help = "Create, explain and stop agents' credentials."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        actions = parser.add_subparsers(required=True, metavar="ACTION")
        create = self.add_action(
            actions, "create", self.do_create, "Make an agent. Its token alone goes to standard output."
        )
        add_flags(create)
        add_flags(
            self.add_action(
                actions, "update", self.do_update, "Change what the flags name, and keep the rest."
            )
        )
        self.add_action(actions, "list", self.do_list, "List credentials.")
        add_can_arguments(
            self.add_action(
                actions,
                "can",
                self.do_can,
                "Ask the policy. Exits with 0 for yes, 1 for no and 2 for trouble.",
            )
        )
        undo = self.add_action(
            actions, "undo", self.do_undo, "Pause it, and prepare a change set that takes its work back."
        )
        undo.add_argument("name")
        undo.add_argument(
            "--since", required=True, metavar="WHEN", help="A period, such as 2h, or an instant."
        )
        undo.add_argument("--dry-run", action="store_true", help="Only say what it would do.")
        self.add_action(actions, "pause-all", self.do_pause_all, "Pause every agent, with one switch.")
        self.add_action(
            actions,
            "resume-all",
            self.do_resume_all,
            "Lift that switch. Those paused on their own stay paused.",
        )
        for name, run, about in [
            ("explain", self.do_explain, "Say what a credential may do."),
            ("rotate", self.do_rotate, "Replace its token. The old one stops working at once."),
            ("pause", self.do_pause, "Refuse its calls until it is resumed."),
            ("resume", self.do_resume, "Let a paused credential work again."),
            ("revoke", self.do_revoke, "Refuse its calls for good."),
        ]:
            self.add_action(actions, name, run, about).add_argument("name")

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except CommandError as error:
            if options.get("run") == self.do_can:
                error.returncode = 2
            raise

    def do_can(self, **options: Any) -> None:
        answer = ask_policy(CLI, options)
        self._say(options, asdict(answer), f"{'Yes' if answer.allowed else 'No'}. {answer.reason}")
        if not answer.allowed:
            sys.exit(1)

    def do_create(self, **options: Any) -> None:
        self._issue(options, *actions.create_credential(CLI, credential_from_flags(options)))

    def do_update(self, **options: Any) -> None:
        with transaction.atomic():
            credential = find_credential(CLI, options["name"], lock=True)
            if change := credential_from_flags(options, _document(credential)):
                actions.update_credential(CLI, credential.id, change)
        self.do_explain(name=credential.id, json=options["json"])

    def do_rotate(self, **options: Any) -> None:
        self._issue(options, *actions.rotate_credential(CLI, options["name"]))

    def do_list(self, **options: Any) -> None:
        documents = [_document(each) for each in list_credentials(CLI)]
        if options["json"]:
            return self.print_json(documents)
        rows = [
            each | {"sites": ",".join(each["scope"]["sites"]), "types": ",".join(each["scope"]["types"])}
            for each in documents
        ]
        return self.print_table(rows, ["name", "status", "sites", "types", "owner", "expires_at"])

    def do_explain(self, **options: Any) -> None:
        document = _document(find_credential(CLI, options["name"]))
        self._say(options, document, credential_in_words(document))

    def do_pause(self, **options: Any) -> None:
        self._say_status(options, actions.pause_credential(CLI, options["name"]))

    def do_resume(self, **options: Any) -> None:
        self._say_status(options, actions.resume_credential(CLI, options["name"]))

    def do_revoke(self, **options: Any) -> None:
        self._say_status(options, actions.revoke_credential(CLI, options["name"]))

    def do_undo(self, **options: Any) -> None:
        name, since = options["name"], options["since"]
        if options["dry_run"]:
            document = run_deed(CLI, undo_deed(CLI, name, since), dry_run=True).document
            first = "A dry run: none of this has been done."
        else:
            document = undo_document(CLI, undo_credential(CLI, name, since))
            first = f"{name} is {find_credential(CLI, name).status}."
        self._say(options, document, "\n".join([first, *undo_in_words(document)]))

    def do_pause_all(self, **options: Any) -> None:
        pause_all.pause_all_agents(CLI)
        self._say(options, pause_all.switch_document(CLI), "Every agent is paused.")

    def do_resume_all(self, **options: Any) -> None:
        pause_all.resume_all_agents(CLI)
        words = "The pause is lifted. Those paused on their own stay paused."
        self._say(options, pause_all.switch_document(CLI), words)

    def _say(self, options: dict[str, Any], document: Any, words: str) -> None:
        return self.print_json(document) if options["json"] else self.stdout.write(words)

    def _say_status(self, options: dict[str, Any], credential: Credential) -> None:
        words = f"{credential.name} is {credential.status}."
        if credential.halted and credential.status == "paused":
            words += " So is every agent, until `remit credential resume-all`."
        self._say(options, _document(credential), words)

    def _issue(self, options: dict[str, Any], credential: Credential, token: str) -> None:
        document = _document(credential)
        if not options["json"]:
            snippets = [f"{each.client}. {each.where}:\n{each.text}" for each in connection_snippets(token)]
            parts = [credential_in_words(document), *snippets, "Its token, shown only now:"]
            self.stderr.write("\n\n".join(parts), style_func=str)
        self._say(options, document | {"token": token}, token)


def _document(credential: Credential) -> dict[str, Any]:
    return credential_document(credential, list_sites(CLI))
