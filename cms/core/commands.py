"""What every `remit` command shares: a ready database, one-line errors and `--json`."""

import argparse
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import orjson
from django.core.management import BaseCommand, CommandError

from cms.core.actor import System
from cms.core.creating_commands import may_create_installation
from cms.core.database_setup import prepare_database
from cms.core.errors import Problem
from cms.core.installation import check_installation_exists, installation_exists, new_installation_notice
from cms.core.outages import as_outage

CLI = System("cli")


class RemitCommand(BaseCommand):
    requires_system_checks: list[str] = []
    migrates_first = True
    may_create = False
    # Then it also runs on a database that Remit refuses to serve.
    takes_content_out = False

    def run_from_argv(self, argv: list[str]) -> None:
        self.may_create = may_create_installation(argv[1:])
        super().run_from_argv(argv)

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.migrates_first:
                self.open_installation()
            return super().execute(*args, **options)
        except Problem as problem:
            raise CommandError(problem.detail) from None
        except Exception as error:
            if (outage := as_outage(error)) is None:
                raise
            cause = " ".join(str(error).split())
            raise CommandError(f"{outage.detail.partition('. ')[0]}: {cause}") from error

    def open_installation(self) -> None:
        if not self.may_create:
            check_installation_exists()
        is_new = self.may_create and not installation_exists()
        prepare_database(to_leave_it=self.takes_content_out)
        if is_new:
            self.stderr.write(new_installation_notice(), str)

    def add_action(
        self, actions: Any, name: str, run: Callable[..., None], about: str
    ) -> argparse.ArgumentParser:
        """Adds a subcommand. `run` is called with its options."""
        parser: argparse.ArgumentParser = actions.add_parser(name, help=about, description=about)
        parser.add_argument("--json", action="store_true", help="Print JSON.")
        parser.set_defaults(run=run)
        return parser

    def handle(self, *args: Any, **options: Any) -> None:
        options["run"](**options)

    def ask(self, question: str) -> str:
        self.stderr.write(f"{question} ", str, ending="")
        self.stderr.flush()
        return sys.stdin.readline().strip()

    def is_confirmed(self, question: str) -> bool:
        return self.ask(f"{question} [y/N]").lower() in ("y", "yes")

    def print_json(self, document: Any) -> None:
        self.stdout.write(orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_UTC_Z).decode())

    def print_table(self, records: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> None:
        rows = [[column.upper() for column in columns]]
        rows += [
            ["-" if record[name] is None else str(record[name]) for name in columns] for record in records
        ]
        widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
        for row in rows:
            self.stdout.write("  ".join(cell.ljust(w) for cell, w in zip(row, widths, strict=True)).rstrip())
