import os
import signal
import sys
import time
from typing import Any

from cms.core.commands import RemitCommand
from cms.core.installation import installation_exists, installation_place
from cms.jobs.worker import POLL_SECONDS, run_worker


class Command(RemitCommand):
    help = "Run jobs alone: schedules, checks, webhooks and agent runs."

    def open_installation(self) -> None:
        if not installation_exists():
            self.stderr.write(f"Waiting for an installation in {installation_place()}.", str)
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            while not installation_exists():
                time.sleep(POLL_SECONDS)
            # It starts again, because the settings were read before the installation had its secret.
            os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
        super().open_installation()

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write("Remit is running jobs.")
        self.stdout.flush()
        run_worker()
