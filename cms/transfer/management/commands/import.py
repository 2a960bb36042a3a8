import argparse
import time
from pathlib import Path
from typing import Any

from cms.core.actor import System
from cms.core.commands import RemitCommand
from cms.core.system_user import system_user
from cms.transfer.actions import import_content
from cms.transfer.importers import importer_names
from cms.transfer.loading.report import COUNTS, Report, progress_line
from cms.transfer.options import typed_options
from cms.transfer.reading.source import Options
from cms.wording import counted


class Command(RemitCommand):
    help = "Import a file or folder. Run again, it applies only what has changed in it since."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add(
            "path",
            type=Path,
            help="CSV, .xlsx, JSON, a Shopify, WordPress, Contentful or Remit export, or Markdown.",
        )
        add("--site", required=True, help="Made if it is missing.")
        add("--type", help="The type that rows become. By default, the file's name.")
        add("--key", metavar="COLUMN", help="The column that identifies a row from one import to the next.")
        add(
            "--publish",
            action="store_true",
            help="Put live what the source does not mark as a draft or private.",
        )
        add("--override", metavar="REASON", help="Publish past a failed check.")
        add(
            "--live-status",
            dest="live_statuses",
            action="append",
            metavar="VALUE",
            help="A status of the file that means live. Repeats, and is remembered.",
        )
        add("--overwrite", action="store_true", help="Let a changed cell replace an edit made in Remit.")
        add("--append", action="store_true", help="Add the new rows of a file that has no key.")
        add("--media", metavar="DIR", type=Path, help="A folder with the files that the source names.")
        add("--fetch-media", action="store_true", help="Download the files that --media does not have.")
        add("--dry-run", action="store_true", help="Say what would happen, and write nothing.")
        add("--json", action="store_true", help="Print JSON.")
        add = parser.add_argument_group("when a file is ambiguous").add_argument
        add("--format", help=f"One of: {', '.join(importer_names())}.")
        add("--encoding", help="Such as cp1251 or shift_jis.")
        add("--delimiter", help="One character, or `tab`.")
        add("--header-row", type=int, metavar="N", help="The row with the column names, counted from 1.")
        add("--sheet", help="One sheet of a workbook.")
        add(
            "--decimal",
            metavar="{point,comma}",
            help="The decimal mark: whether 1.234 is about one or a thousand.",
        )
        add("--date-order", metavar="{dmy,mdy}", help="Whether 01/02/2024 is in February or January.")
        add(
            "--century",
            metavar="{1900,2000}",
            help="Of a two-digit year that would lie over ten years ahead.",
        )
        add("--timezone", metavar="ZONE", help="Of times without an offset. By default, UTC.")
        add(
            "--kind",
            dest="kinds",
            action="append",
            metavar="COLUMN=KIND",
            help="A new field's kind. Repeats.",
        )
        add(
            "--blank",
            dest="blanks",
            action="append",
            metavar="TEXT",
            help="Means no value, like n/a. Repeats.",
        )

    def handle(self, *args: Any, **given: Any) -> None:
        options = typed_options(given)
        self._stage, self._shown_at = "", 0.0
        actor = System("import")
        actor.started_by = system_user()
        try:
            report = import_content(
                actor,
                given["site"],
                given["path"],
                options,
                dry_run=given["dry_run"],
                progress=self._progress,
            )
        finally:
            if self.stderr.isatty():
                self.stderr.write("\r\033[K", str, ending="")
        if given["json"]:
            self.print_json(report.document())
        else:
            self._print(report, options)

    def _progress(self, stage: str, done: int, total: int | None) -> None:
        """A terminal gets one line that changes, and a log a line every two seconds."""
        on_terminal = self.stderr.isatty()
        if stage != self._stage:
            self._stage, self._shown_at = stage, time.monotonic()
        if done == total or time.monotonic() - self._shown_at > (0.1 if on_terminal else 2):
            line = progress_line(stage, done, total)
            self.stderr.write(
                f"\r\033[K{line}" if on_terminal else line, str, ending="" if on_terminal else "\n"
            )
            self._shown_at = time.monotonic()

    def _print(self, report: Report, options: Options) -> None:
        rows = [
            {"type": each.name} | {count: getattr(each, count) for count in COUNTS}
            for each in report.types.values()
        ]
        if rows:
            self.print_table(rows, ["type", *COUNTS])
        for each in report.types.values():
            if each.fields and (report.dry_run or not each.new):
                kinds = ", ".join(f"{field['name']} ({field['kind']})" for field in each.fields)
                self.stdout.write(f"New in {each.name}: {kinds}")
        for note in report.notes:
            places = "; ".join([*note.places, *["…"] * (0 < len(note.places) < note.count)])
            line = f"{note.count:,} × {note.message}" + (f" ({places})" if places else "")
            self.stdout.write("".join(char if char.isprintable() else " " for char in line))
        entries = counted(sum(map(report.total, ("created", "updated", "unchanged"))), "entry", "entries")
        if report.dry_run:
            self.stdout.write(f"Dry run of {entries} for the site {report.site}. Nothing was written.")
        else:
            drafts = (
                not options.publish
                and report.format != "remit"
                and report.total("created") + report.total("updated")
            )
            self.stdout.write(
                f"Imported {entries} into the site {report.site}{', as drafts' if drafts else ''}."
            )
