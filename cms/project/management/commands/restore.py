from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from cms.core.commands import RemitCommand
from cms.core.installation import installation_place
from cms.project.backups.restoring import restore_backup
from cms.wording import counted

_HELD = (
    "API tokens, agents, tasks, automations, schedules, webhooks and notification mail are held. "
    "`remit resume` lists them, and lets them go on."
)
_COPY = (
    "It is a copy: no token works, agents are paused, schedules and tasks are cancelled, "
    "and automations, webhooks and notification mail are off.\n"
    "It cannot read second factors: `remit user reset-two-step NAME` lets a person who has one in."
)


class Command(RemitCommand):
    help = "Fill an empty installation from a backup."
    # The backup says which migrations its rows fit.
    migrates_first = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="A zip that `remit backup` wrote.")
        parser.add_argument(
            "--copy",
            action="store_true",
            help="Make a staging copy: a new secret, no working token, and agents, schedules and webhooks off.",
        )
        parser.add_argument("--json", action="store_true", help="Print JSON.")

    def handle(self, *args: Any, **options: Any) -> None:
        backup = restore_backup(options["file"], copy=options["copy"])
        if options["json"]:
            self.print_json(backup)
        else:
            self.stdout.write(
                f"Restored the database and {counted(backup['files'], 'file')} as of {backup['at']}, "
                f"into {installation_place()}."
            )
            self.stdout.write(_COPY if options["copy"] else _HELD)
