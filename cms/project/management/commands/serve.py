from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from typing import Any

from cms.core.commands import RemitCommand
from cms.core.restoration import HELD_NOTICE, is_held
from cms.project.serving.server import serve


def integer_between(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise ArgumentTypeError(f"must be a whole number from {least} to {most}")
        return int(text)

    return parse


class Command(RemitCommand):
    help = "Run the admin, REST, MCP and jobs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="The address to listen on (127.0.0.1).")
        parser.add_argument("--port", type=integer_between(1, 65535), default=8000, help="The port (8000).")
        parser.add_argument(
            "--workers",
            type=integer_between(1, 256),
            default=1,
            help="Web processes (1). One a core is best.",
        )
        parser.add_argument("--no-jobs", action="store_true", help="Leave jobs to `remit worker`.")

    def handle(self, *args: Any, **options: Any) -> None:
        if is_held():
            self.stderr.write(HELD_NOTICE)
        serve(
            host=options["host"],
            port=options["port"],
            workers=options["workers"],
            jobs=not options["no_jobs"],
            on_ready=self.announce,
        )

    def announce(self, url: str) -> None:
        self.stdout.write(f"Remit is serving at {url}, with the admin at {url}/admin/")
        self.stdout.flush()
