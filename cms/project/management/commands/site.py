"""`remit site`."""

import argparse
from typing import Any

from django.core.management import CommandError
from django.db import transaction

from cms.core.commands import CLI, RemitCommand
from cms.core.errors import EntryInUse
from cms.schema.site_schema import get_site
from cms.sites.actions import update_site
from cms.sites.locale_losses import NOUNS
from cms.sites.queries import site_document


class Command(RemitCommand):
    help = "Show and change a site's locales."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        actions = parser.add_subparsers(required=True, metavar="ACTION")
        locales = self.add_action(actions, "locales", self.do_locales, "Show or change a site's locales.")
        locales.add_argument("site")
        locales.add_argument("locales", nargs="*", help="All of them, the default first.")
        locales.add_argument("--rename", action="append", default=[], metavar="OLD=NEW")
        locales.add_argument(
            "--drop", action="append", default=[], metavar="LOCALE", help="Remove it, with its text."
        )
        locales.add_argument("--no-fallback", action="store_true", help="Fall back to the default only.")
        locales.add_argument("--dry-run", action="store_true", help="Change nothing.")

    @transaction.atomic
    def do_locales(self, **options: Any) -> None:
        if wrong := [each for each in options["rename"] if each.count("=") != 1]:
            raise CommandError(f"Write --rename as OLD=NEW, such as en=en-GB, not {wrong[0]}.")
        change = {
            "locales": " ".join(options["locales"]).replace(",", " ").split() or None,
            "rename_locales": dict(each.split("=") for each in options["rename"]),
            "drop_locales": options["drop"],
            "fallback_locales": [] if options["no_fallback"] else None,
        }
        try:
            site = update_site(CLI, get_site(CLI, options["site"]), change)
        except EntryInUse as refused:
            raise CommandError(_explained(refused)) from None
        transaction.set_rollback(options["dry_run"])
        if options["json"]:
            return self.print_json(site_document(CLI, site))
        self.stdout.write(f"Locales: {', '.join(site.locales)}")
        self.stdout.write(f"A missing value falls back to: {', '.join(site.fallback_chain)}")
        return self.stdout.write("Nothing was changed.") if options["dry_run"] else None


def _explained(refused: EntryInUse) -> str:
    lines = [refused.detail.replace("`rename_locales`", "--rename").replace("`drop_locales`", "--drop")]
    for loss in refused.members.get("would_drop", ()):
        lines += [
            f"  {loss['locale']}: {noun[0]} {key}"
            for kind, noun in NOUNS.items()
            for key in loss.get(kind, {}).get("ids", ())
        ]
    return "\n".join([*lines, *(f"  live entry {key}" for key in refused.members.get("entries", ()))])
