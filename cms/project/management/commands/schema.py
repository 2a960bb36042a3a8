"""`remit schema`."""

import argparse
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from cms.core.actor import System
from cms.core.commands import RemitCommand
from cms.core.errors import Invalid, NotFound
from cms.project.schema_files.applying import AppliedSchema, apply_schema
from cms.project.schema_files.folder import SchemaFolder, read_folder
from cms.project.schema_files.pulling import pull_schema
from cms.schema.site_schema import get_site

# A name of its own, by which it knows the change sets that it opened.
SCHEMA = System("schema")


class Command(RemitCommand):
    help = "Keep a site's types and settings as files: pull, diff and apply."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        actions = parser.add_subparsers(required=True, metavar="ACTION")
        pull = self.add_action(actions, "pull", self.do_pull, "Write the site into the folder.")
        diff = self.add_action(
            actions, "diff", self.do_diff, "Say what `apply` would do. Exits with 1 if the two differ."
        )
        apply = self.add_action(
            actions, "apply", self.do_apply, "Make the site match. What is breaking goes into a change set."
        )
        for each in (pull, diff, apply):
            each.add_argument("folder", type=Path, metavar="DIR")
            each.add_argument("--site", required=True, help="The site's slug.")
        for each in (diff, apply):
            each.add_argument("--create", action="store_true", help="Make the site if it is not there.")
            each.add_argument(
                "--delete",
                action="store_true",
                help="Remove the roles, checks, approval rules and webhooks that no file has.",
            )
        apply.add_argument("--dry-run", action="store_true", help="Only say what it would do.")
        apply.add_argument("--yes", action="store_true", help="Do not ask, even at a terminal.")

    def execute(self, *args: Any, **options: Any) -> Any:
        """As `diff` does, it exits with 1 for a difference and with 2 for trouble."""
        try:
            return super().execute(*args, **options)
        except CommandError as error:
            error.returncode = 2
            raise

    def do_pull(self, **options: Any) -> None:
        done = pull_schema(SCHEMA, get_site(SCHEMA, options["site"]), options["folder"])
        if options["json"]:
            return self.print_json(done)
        lines = [f"{what:9}{path}" for path, what in done.items()]
        return self.stdout.write("\n".join(lines) or "The files are up to date.")

    def do_diff(self, **options: Any) -> None:
        trial = self._apply(_read(options["folder"]), options, dry_run=True)
        self._show(trial, options, dry_run=True)
        if trial.differs:
            sys.exit(1)

    def do_apply(self, **options: Any) -> None:
        folder = _read(options["folder"])
        trial = self._apply(folder, options, dry_run=True)
        writes = any(each.writes for each in trial.steps)
        if options["dry_run"]:
            return self._show(trial, options, dry_run=True)
        asks = writes and sys.stdin.isatty() and not options["yes"]
        if not options["json"]:
            self._show(trial, options, dry_run=True)
        elif asks:
            self.stderr.write("\n".join(map(str, trial.steps)), str)
        if asks and not self.is_confirmed(f"Apply this to {options['site']}?"):
            raise CommandError("Nothing was changed.")
        applied = self._apply(folder, options, shown=trial.steps) if writes else trial
        if options["json"]:
            return self._show(applied, options, dry_run=False)
        if trial.differs:
            self.stdout.write("Applied." if writes else "Nothing was changed.")
        if applied.change_set:
            self.stdout.write(f"The change set {applied.change_set} waits for review in the inbox.")
        return None

    def _apply(self, folder: SchemaFolder, options: dict[str, Any], **how: Any) -> AppliedSchema:
        if not options["create"]:
            try:
                get_site(SCHEMA, options["site"])
            except NotFound as missing:
                raise CommandError(f"{missing.detail.strip()} `--create` makes it.") from None
        return apply_schema(
            SCHEMA, options["site"], folder, create=options["create"], delete=options["delete"], **how
        )

    def _show(self, applied: AppliedSchema, options: dict[str, Any], *, dry_run: bool) -> None:
        if options["json"]:
            # The set that a trial opened does not exist.
            is_new = dry_run and any(each.outcome == "propose" for each in applied.steps)
            steps, change_set = list(map(asdict, applied.steps)), None if is_new else applied.change_set
            return self.print_json({"differs": applied.differs, "steps": steps, "change_set": change_set})
        same = [] if applied.differs else ["The site matches the files."]
        return self.stdout.write("\n".join([*map(str, applied.steps), *same]))


def _read(root: Path) -> SchemaFolder:
    folder = read_folder(root)
    if not folder.files:
        raise Invalid.at(str(root), "There are no schema files here. `remit schema pull` writes them.")
    return folder
