import os
import sys
from contextlib import suppress
from functools import partial
from typing import Any

from agents.permissions.token_lookup import get_agent_by_token
from cms.core.commands import RemitCommand
from cms.core.errors import CredentialRefused


class Command(RemitCommand):
    help = "Serve MCP on standard input and output, as the agent in REMIT_TOKEN."

    def execute(self, *args: Any, **options: Any) -> Any:
        # From here on, whatever else is printed, by any library or child process, goes to standard error.
        self._protocol = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        return super().execute(*args, **options)

    def handle(self, *args: Any, **options: Any) -> None:
        token = os.environ.get("REMIT_TOKEN", "").strip()
        if not token:
            raise CredentialRefused(
                "Set REMIT_TOKEN to an agent's token. `remit credential create` makes one."
            )
        get_agent = partial(get_agent_by_token, token)
        try:
            get_agent()
        except CredentialRefused as refused:
            hint = " Are REMIT_HOME and DATABASE_URL the server's?" * (refused.members["reason"] == "unknown")
            raise CredentialRefused(f"REMIT_TOKEN: {refused.detail}{hint}") from None

        from agents.mcp.protocol.stdio import serve_stdio

        with suppress(BrokenPipeError), self._protocol:
            serve_stdio(get_agent, sys.stdin.buffer, self._protocol)
