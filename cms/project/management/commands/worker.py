from typing import Any

from cms.core.commands import RemitCommand
from cms.jobs.worker import run_worker


class Command(RemitCommand):
    help = "Run jobs alone: schedules, checks, webhooks and agent runs."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write("Remit is running jobs.")
        self.stdout.flush()
        run_worker()
