"""`remit erase`."""

import argparse
from typing import Any

from cms.core.commands import CLI, RemitCommand
from cms.erasure.actions import Erasure
from cms.schema.site_schema import get_site


class Command(RemitCommand):
    help = "Erase an entry or a text throughout a site's history, for good."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--site", required=True)
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("--entry", metavar="ID", help="It goes with all its history.")
        what.add_argument("--text", help="It is replaced wherever it stands, in any case.")
        parser.add_argument(
            "--dry-run", action="store_true", help="List where it stands, and change nothing."
        )
        parser.add_argument("--json", action="store_true", help="Print JSON.")

    def handle(self, *args: Any, **options: Any) -> None:
        dry_run = options["dry_run"]
        erasure = Erasure(
            CLI, get_site(CLI, options["site"]), {key: options[key] for key in ("entry", "text")}
        )
        document = (erasure.dry_run() if dry_run else erasure.carry_out()).document(examples=dry_run)
        if options["json"]:
            return self.print_json(document)
        lines = [] if document["erased"] else ["There is nothing to erase."]
        for key, heading in (
            ("erased", "Would be erased:" if dry_run else "Erased:"),
            ("left", "Left for you to change:"),
        ):
            lines += [heading] if document[key] else []
            for place in document[key]:
                lines.append(f"  {place['where']}: {place['count']:,}")
                lines += [
                    f"    {each.get('entry') or each.get('change_set') or '-'}  {each['excerpt']!r}"
                    for each in place.get("examples", ())
                ]
        last = "Nothing was changed." if dry_run else "Earlier backups and exports still hold it."
        return self.stdout.write("\n".join([*lines, last]))
