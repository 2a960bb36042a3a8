"""`remit user`."""

import argparse
import sys
from getpass import getpass
from typing import Any

from django.conf import settings

from cms.core.actor import Role
from cms.core.commands import CLI, RemitCommand
from cms.core.errors import Invalid
from cms.core.mail import public_link
from cms.people.actions import add_person, forget_person, new_password, set_active, set_password
from cms.people.members import set_role
from cms.people.queries import find_person, people_documents, person_document
from cms.people.users import User
from cms.signin.links import offer_link
from cms.signin.second_factor import lift_blocks, turn_off_second_factor
from cms.wording import counted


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
        add.add_argument(
            "--invite", action="store_true", help="Mail or print a link, in place of a password."
        )
        role = self.add_action(actions, "role", self.do_role, "Change a person's role, or take it away.")
        role.add_argument("name")
        chosen = role.add_mutually_exclusive_group(required=True)
        chosen.add_argument("--role")
        chosen.add_argument("--remove", action="store_true")
        role.add_argument("--site", help="Without it, the role that holds in every site.")
        self.add_action(actions, "list", self.do_list, "List people.")
        for word, handler, about in (
            ("disable", self.do_disable, "Stop a person's logins and tokens."),
            ("enable", self.do_enable, "Let a disabled person back in."),
            ("forget", self.do_forget, "Disable a person, and take their name and address off the account."),
            ("password", self.do_password, "Give a person a new password."),
            ("link", self.do_link, "Mail or print an invitation, or a link that resets the password."),
            ("unblock", self.do_unblock, "Lift the block after wrong passwords or codes."),
            ("reset-two-step", self.do_reset_two_step, "Remove the second factor of a person who lost it."),
        ):
            self.add_action(actions, word, handler, about).add_argument("name")

    def do_add(self, **options: Any) -> None:
        invites = options["invite"] or not settings.REMIT_PASSWORDS
        password, generated = (None, False) if invites else _choose_password()
        user = add_person(
            CLI, options["name"], options["role"], password, site=options["site"], email=options["email"]
        )
        if invites:
            return self.do_link(**options)
        where = f" in {options['site']}" if options["site"] else ""
        news = f"Added {user.username} as {options['role']}{where}."
        return self._report(user, news, options, password if generated else None)

    def do_role(self, **options: Any) -> None:
        user = set_role(CLI, options["name"], options["role"], options["site"])
        where = options["site"] or "every site"
        self._report(user, f"{user.username}'s role in {where} is now {options['role'] or 'none'}.", options)

    def do_password(self, **options: Any) -> None:
        password, generated = _choose_password()
        user = set_password(CLI, options["name"], password)
        self._report(user, f"{user.username} has a new password.", options, password if generated else None)
        if count := user.tokens.filter(revoked_at=None).count():
            stop = f"remit token revoke {user.username}"
            self.stderr.write(f"They still have {counted(count, 'API token')}. `{stop}` revokes them.", str)

    def do_link(self, **options: Any) -> None:
        link = offer_link(CLI, options["name"])
        address = None if link.mailed_to else public_link(link.path)
        if link.mail_failure:
            self.stderr.write(link.mail_failure)
        if options["json"]:
            return self.print_json(person_document(find_person(CLI, options["name"])) | {"link": address})
        if address is None:
            return self.stdout.write(f"A link is on its way to {link.mailed_to}.")
        where = "" if settings.REMIT_PUBLIC_URL else ", after Remit's own address"
        self.stderr.write(f"Pass this on{where}. It works once, for {link.lasts}:", style_func=str)
        return self.stdout.write(address)

    def do_unblock(self, **options: Any) -> None:
        self._report(lift_blocks(CLI, options["name"]), f"{options['name']} can try again.", options)

    def do_reset_two_step(self, **options: Any) -> None:
        user = turn_off_second_factor(CLI, options["name"])
        self._report(user, f"{user.username} has no second factor now.", options)

    def do_disable(self, **options: Any) -> None:
        self._report(
            set_active(CLI, options["name"], active=False), f"{options['name']} is disabled.", options
        )

    def do_enable(self, **options: Any) -> None:
        self._report(set_active(CLI, options["name"], active=True), f"{options['name']} is enabled.", options)

    def do_forget(self, **options: Any) -> None:
        user = forget_person(CLI, options["name"])
        news = (
            f"The account is now {user.username}, and disabled. History has the old name until you erase it."
        )
        self._report(user, news, options)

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
