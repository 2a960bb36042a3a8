from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from cms.core.commands import RemitCommand
from cms.project.backups.archive import restore_backup
from cms.wording import counted


class Command(RemitCommand):
    help = "Fill an empty installation from a backup."
    # The backup says which migrations its rows fit.
    migrates_first = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="A zip that `remit backup` wrote.")
        parser.add_argument("--json", action="store_true", help="Print JSON.")

    def handle(self, *args: Any, **options: Any) -> None:
        backup = restore_backup(options["file"])
        if options["json"]:
            self.print_json(backup)
        else:
            self.stdout.write(
                f"Restored the database and {counted(backup['files'], 'file')} as of {backup['at']}"
            )
