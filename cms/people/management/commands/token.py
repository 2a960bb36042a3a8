"""`remit token`."""

import argparse
from typing import Any

from cms.core.commands import CLI, RemitCommand
from cms.core.ids import is_id
from cms.people.tokens import create_token, list_tokens, revoke_all_tokens, revoke_token, token_document
from cms.wording import counted


class Command(RemitCommand):
    help = "Create, list and revoke people's API tokens."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        actions = parser.add_subparsers(required=True, metavar="ACTION")
        create = self.add_action(
            actions, "create", self.do_create, "Print a new token for a person, and nothing else."
        )
        create.add_argument("name")
        create.add_argument("--label", default="", help="What it is for.")
        self.add_action(actions, "list", self.do_list, "List tokens, or one person's.").add_argument(
            "name", nargs="?"
        )
        self.add_action(
            actions, "revoke", self.do_revoke, "Revoke a token by its id, or all of a person's."
        ).add_argument("id_or_name")

    def do_create(self, **options: Any) -> None:
        stored, token = create_token(CLI, options["name"], options["label"])
        if options["json"]:
            return self.print_json(token_document(stored) | {"token": token})
        return self.stdout.write(token)

    def do_list(self, **options: Any) -> None:
        documents = [token_document(each) for each in list_tokens(CLI, options["name"])]
        if options["json"]:
            return self.print_json(documents)
        return self.print_table(documents, ["id", "person", "label", "created_at", "revoked_at"])

    def do_revoke(self, **options: Any) -> None:
        which = options["id_or_name"]
        revoked = [revoke_token(CLI, which)] if is_id(which) else revoke_all_tokens(CLI, which)
        documents = [token_document(each) for each in revoked]
        if options["json"]:
            return self.print_json(documents)
        return self.stdout.write(f"Revoked {counted(len(documents), 'token')}.")
