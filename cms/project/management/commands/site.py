"""`remit site`."""

import argparse
from typing import Any

from django.core.management import CommandError
from django.db import transaction

from cms.core.commands import CLI, RemitCommand
from cms.core.errors import EntryInUse
from cms.erasure.removal import check_site_can_go, remove_site
from cms.schema.site_schema import get_site
from cms.sites.actions import update_site
from cms.sites.locale_losses import NOUNS
from cms.sites.queries import site_document


class Command(RemitCommand):
    help = "Show and change a site's locales, or remove a site."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        actions = parser.add_subparsers(required=True, metavar="ACTION")
        locales = self.add_action(actions, "locales", self.do_locales, "Show or change a site's locales.")
        locales.add_argument("site")
        locales.add_argument("locales", nargs="*", help="All of them, the default first.")
        locales.add_argument("--rename", action="append", default=[], metavar="OLD=NEW")
        locales.add_argument(
            "--drop", action="append", default=[], metavar="LOCALE", help="Remove it, with its text."
        )
        locales.add_argument(
            "--fallback",
            action="append",
            default=[],
            metavar="LOCALE=OTHER",
            help="Without OTHER, the usual one.",
        )
        locales.add_argument(
            "--no-fallback", action="store_true", help="Stop falling back to former defaults."
        )
        locales.add_argument("--dry-run", action="store_true", help="Change nothing.")
        remove = self.add_action(
            actions, "remove", self.do_remove, "Remove a site for good, with all that it holds."
        )
        remove.add_argument("site")
        remove.add_argument(
            "--confirm", metavar="SITE", help="Its slug once more. Without this, you are asked."
        )

    def do_remove(self, **options: Any) -> None:
        site, typed = get_site(CLI, options["site"]), options["confirm"]
        check_site_can_go(CLI, site)
        if typed is None:
            typed = self.ask(f"This removes {site.name} for good. Type {site.slug} to confirm:")
        removed = remove_site(CLI, site, typed)
        if options["json"]:
            return self.print_json(removed)
        return self.stdout.write(f"Removed {site.slug}. Earlier backups and exports still hold it.")

    @transaction.atomic
    def do_locales(self, **options: Any) -> None:
        if wrong := [each for each in options["rename"] if each.count("=") != 1]:
            raise CommandError(f"Write --rename as OLD=NEW, such as en=en-GB, not {wrong[0]}.")
        if wrong := [each for each in options["fallback"] if each.count("=") != 1]:
            raise CommandError(f"Write --fallback as LOCALE=OTHER, such as de-CH=de, not {wrong[0]}.")
        change = {
            "locales": " ".join(options["locales"]).replace(",", " ").split() or None,
            "rename_locales": dict(each.split("=") for each in options["rename"]),
            "drop_locales": options["drop"],
            "fallback_locales": [] if options["no_fallback"] else None,
        }
        try:
            site = update_site(CLI, get_site(CLI, options["site"]), change)
            chosen = {**site.fallbacks, **dict(each.split("=") for each in options["fallback"])}
            site = update_site(CLI, site, {"fallbacks": {key: step for key, step in chosen.items() if step}})
        except EntryInUse as refused:
            raise CommandError(_explained(refused)) from None
        transaction.set_rollback(options["dry_run"])
        if options["json"]:
            return self.print_json(site_document(CLI, site))
        self.stdout.write(f"Locales: {', '.join(site.locales)}")
        self.stdout.write(f"A missing value falls back to: {', '.join(site.fallback_chain)}")
        for locale, (_, *steps) in site.locale_chains.items():
            if steps != [each for each in site.fallback_chain if each != locale]:
                self.stdout.write(f"But {locale} falls back to: {', '.join(steps)}")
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
