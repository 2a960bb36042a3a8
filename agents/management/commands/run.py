from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from agents.management.task_command import TASK_OPTIONS, printable, run_task_from_options
from agents.runner.actions import DEFAULT_STEPS, run_agent
from agents.runner.models import Line
from agents.runner.queries import line_document, run_document
from cms.core.commands import CLI, RemitCommand
from cms.wording import counted

_WIDTH = 200
_FINDINGS_SHOWN = 10


class Command(RemitCommand):
    help = "Run the built-in agent on a task, with exactly one credential's tools."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("task", help="What to do, in plain words.")
        parser.add_argument("--credential", required=True, help="The name of the credential to act as.")
        parser.add_argument(
            "--max-steps", type=int, default=DEFAULT_STEPS, help="The most turns that the model gets."
        )
        parser.add_argument(
            "--json", action="store_true", help="Print the run and its transcript at the end."
        )
        over = parser.add_argument_group(
            "over entries", "One run for each entry, which can change only that entry."
        )
        over.add_argument("--site", help="Needed if the credential has several.")
        over.add_argument("--entries", "--entry", metavar="IDS", action="append", help="Such as ID,ID.")
        over.add_argument("--type", help="In place of --entries: those of this type.")
        over.add_argument(
            "--filter", metavar="NAME=VALUE", action="append", help="With --type. May be repeated."
        )
        over.add_argument(
            "--fields", action="append", help="Fill these without tools, such as title.fr,summary."
        )
        over.add_argument("--may-read", metavar="TYPES", action="append", help="Each run may read these too.")
        over.add_argument(
            "--estimate", action="store_true", help="Only count the runs, and the most they cost."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["estimate"] or any(options[key] is not None for key in TASK_OPTIONS):
            run_task_from_options(self, options)
            return
        show = (lambda line: None) if options["json"] else self._show
        run = run_agent(
            CLI, options["credential"], options["task"], max_steps=options["max_steps"], show=show
        )
        document = run_document(CLI, run)
        if options["json"]:
            self.print_json(
                document | {"transcript": [line_document(each) for each in run.lines.order_by("id")]}
            )
        else:
            self._sum_up(document)
        if run.status != "finished":
            raise CommandError(f"The run stopped. {printable(run.ending)}")

    def _show(self, line: Line) -> None:
        if line.tool:
            self._print(f"{line.step:>3}  {line.tool} {line.arguments}", _WIDTH)
            self._print(f"     {line.problem}: {line.text}" if line.problem else f"     {line.text}", _WIDTH)
        else:
            for text in line.text.splitlines():
                self._print(f"{line.step:>3}  > {text}")
        self.stdout.flush()

    def _sum_up(self, run: dict[str, Any]) -> None:
        spend = run["spend"]
        cost = "no known price" if spend["unpriced"] else f"${spend['dollars']:.4f}"
        self._print(
            f"Run {run['id']}: {run['status'].replace('_', ' ')}. {counted(spend['requests'], 'request')}, "
            f"{spend['tokens_in']:,} tokens in, {spend['tokens_out']:,} out, {cost}."
        )
        for each in run["change_sets"]:
            for finding in each["findings"][:_FINDINGS_SHOWN]:
                self._print(f"  {finding['check']}: {finding['message']} {finding['entry'] or ''}")
            status = "published automatically" if each["automatic"] else each["status"]
            size = counted(each["operation_count"], "operation")
            self._print(
                f'Change set {each["id"]} "{each["title"]}": {size}, checks {each["checks"]}, {status}.'
            )
        if not run["change_sets"]:
            self._print("It opened no change set.")

    def _print(self, text: str, width: int | None = None) -> None:
        self.stdout.write(printable(text if width is None or len(text) <= width else text[: width - 1] + "…"))
