import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from cms.core.commands import CLI, RemitCommand
from cms.core.models import Restoration
from cms.project.backups.resuming import Records, list_held, list_not_held, resume_installation


class Command(RemitCommand):
    help = "List what a restore is holding, and let it go on."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--yes", action="store_true", help="Do not ask.")

    def handle(self, *args: Any, **options: Any) -> None:
        restoration = Restoration.objects.filter(held=True).first()
        if restoration is None:
            self.stdout.write("Nothing is held.")
            return
        self.stdout.write(f"This installation is as it was at {restoration.backup_at:%Y-%m-%d %H:%M:%S} UTC.")
        self._print("Held", list_held(CLI))
        self._print("Working already", list_not_held(CLI))
        self.stdout.write("\nFirst revoke, reject or switch off whatever was stopped after that time.")
        self.stdout.write("Erase again whatever was erased after it.")
        self.stdout.write("Overdue schedules run at once.")
        if not (options["yes"] or (sys.stdin.isatty() and self.is_confirmed("Let it all go on?"))):
            raise CommandError("It is all still held. `remit resume --yes` lets it go on.")
        resume_installation(CLI)
        self.stdout.write("Resumed. Nothing is held any more.")

    def _print(self, state: str, groups: dict[str, Records]) -> None:
        for name, records in groups.items():
            if records:
                self.stdout.write(f"\n{state}: {name.replace('_', ' ')}")
                self.print_table(records, list(records[0]))
