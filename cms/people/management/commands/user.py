"""`remit user`."""

import argparse
import sys
from getpass import getpass
from typing import Any

from cms.core.actor import Role
from cms.core.commands import CLI, RemitCommand
from cms.core.errors import Invalid
from cms.people.actions import add_person, new_password, set_active, set_password
from cms.people.members import set_role
from cms.people.queries import people_documents, person_document
from cms.people.users import User


class Command(RemitCommand):
    help = "Add, list and disable people."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        actions = parser.add_subparsers(required=True, metavar="ACTION")
        add = self.add_action(
            actions, "add", self.do_add, "Add a person. Off a terminal, a new password is printed."
        )
        add.add_argument("name")
        add.add_argument(
            "--role",
            default=Role.EDITOR.value,
            help=f"One of {', '.join(Role)}, or a role of the site's own.",
        )
        add.add_argument("--site", help="The only site in which the role holds.")
        add.add_argument("--email", default="")
        role = self.add_action(actions, "role", self.do_role, "Change a person's role, or take it away.")
        role.add_argument("name")
        chosen = role.add_mutually_exclusive_group(required=True)
        chosen.add_argument("--role")
        chosen.add_argument("--remove", action="store_true")
        role.add_argument("--site", help="Without it, the role that holds in every site.")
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
        user = add_person(
            CLI, options["name"], options["role"], password, site=options["site"], email=options["email"]
        )
        where = f" in {options['site']}" if options["site"] else ""
        news = f"Added {user.username} as {options['role']}{where}."
        self._report(user, news, options, password if generated else None)

    def do_role(self, **options: Any) -> None:
        user = set_role(CLI, options["name"], options["role"], options["site"])
        where = options["site"] or "every site"
        self._report(user, f"{user.username}'s role in {where} is now {options['role'] or 'none'}.", options)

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
        documents = people_documents(CLI)
        if options["json"]:
            return self.print_json(documents)
        for each in documents:
            each["roles"] = ", ".join(f"{role} in {site}" for site, role in each["roles"].items())
        return self.print_table(documents, ["name", "role", "active", "last_login", "roles"])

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
