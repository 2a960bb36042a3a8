"""`remit verify`."""

import argparse
from typing import Any

from django.core.management import CommandError

from cms.core.commands import RemitCommand
from cms.project.integrity_check import find_faults
from cms.wording import counted


class Command(RemitCommand):
    help = "Check that pointers, versions, indexes and files agree. It changes nothing."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="Print JSON.")

    def handle(self, *args: Any, **options: Any) -> None:
        faults = list(find_faults())
        if options["json"]:
            self.print_json({"faults": faults})
        else:
            self.stdout.write("\n".join(faults) or "Everything agrees.")
        if faults:
            raise CommandError(
                f"Found {counted(len(faults), 'fault')}. `remit reindex` mends those of an index. "
                "For any other, restore a backup from before it."
            )
