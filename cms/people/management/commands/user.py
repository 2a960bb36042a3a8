"""`remit user`."""

import argparse
import sys
from getpass import getpass
from typing import Any

from cms.core.actor import Role
from cms.core.commands import CLI, RemitCommand
from cms.core.errors import Invalid
from cms.people.actions import add_person, new_password, set_active, set_password
from cms.people.queries import list_people, person_document
from cms.people.users import User


class Command(RemitCommand):
    help = "Add, list and disable people."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        actions = parser.add_subparsers(required=True, metavar="ACTION")
        add = self.add_action(
            actions, "add", self.do_add, "Add a person. Off a terminal, a new password is printed."
        )
        add.add_argument("name")
        add.add_argument("--role", choices=[role.value for role in Role], default=Role.EDITOR.value)
        self.add_action(actions, "list", self.do_list, "List people.")
        self.add_action(
            actions, "disable", self.do_disable, "Stop a person's logins and tokens."
        ).add_argument("name")
        self.add_action(actions, "enable", self.do_enable, "Let a disabled person back in.").add_argument(
            "name"
        )
        self.add_action(actions, "password", self.do_password, "Give a person a new password.").add_argument(
            "name"
        )

    def do_add(self, **options: Any) -> None:
        password, generated = _choose_password()
        user = add_person(CLI, options["name"], Role(options["role"]), password)
        self._report(
            user, f"Added {user.username} as {options['role']}.", options, password if generated else None
        )

    def do_password(self, **options: Any) -> None:
        password, generated = _choose_password()
        user = set_password(CLI, options["name"], password)
        self._report(user, f"{user.username} has a new password.", options, password if generated else None)

    def do_disable(self, **options: Any) -> None:
        self._report(
            set_active(CLI, options["name"], active=False), f"{options['name']} is disabled.", options
        )

    def do_enable(self, **options: Any) -> None:
        self._report(set_active(CLI, options["name"], active=True), f"{options['name']} is enabled.", options)

    def do_list(self, **options: Any) -> None:
        documents = [person_document(user) for user in list_people(CLI)]
        if options["json"]:
            return self.print_json(documents)
        return self.print_table(documents, ["name", "role", "active", "last_login"])

    def _report(self, user: User, news: str, options: dict[str, Any], password: str | None = None) -> None:
        if options["json"]:
            return self.print_json(person_document(user) | ({"password": password} if password else {}))
        if password is None:
            return self.stdout.write(news)
        self.stderr.write(f"{news} The password, shown only now:", style_func=str)
        return self.stdout.write(password)


def _choose_password() -> tuple[str, bool]:
    if not sys.stdin.isatty():
        return new_password(), True
    password = getpass("Password: ")
    if password != getpass("Again: "):
        raise Invalid.at("", "The two passwords differ. Nothing was changed.")
    return password, False
