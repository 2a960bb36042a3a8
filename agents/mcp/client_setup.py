"""What to paste where, to connect a client with a token."""

import json
import os
import shlex
import sys
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db import connection

LOCAL_URL = "http://127.0.0.1:8000"


@dataclass(frozen=True)
class SetupSnippet:
    client: str
    # Where it goes.
    where: str
    text: str


def connection_snippets(token: str, base_url: str = "") -> list[SetupSnippet]:
    """`base_url` is where Remit is reached, such as `https://cms.example.com`. By default, its public URL."""
    base_url = (base_url or settings.REMIT_PUBLIC_URL or LOCAL_URL).rstrip("/")
    url, bearer = f"{base_url}/mcp", f"Bearer {token}"
    header = f"Authorization: {bearer}"
    remote = {"url": url, "headers": {"Authorization": bearer}}
    add = ["claude", "mcp", "add", "--transport", "http", "remit", url, "--header", header]
    return [
        SetupSnippet("curl", "In a terminal", shlex.join(["curl", "-H", header, f"{base_url}/api/v1/me"])),
        SetupSnippet("Claude Code", "In a terminal", shlex.join(add)),
        _claude_desktop(token, url),
        SetupSnippet("Cursor", "In ~/.cursor/mcp.json", _config("mcpServers", remote)),
        SetupSnippet(
            "VS Code",
            "In mcp.json (MCP: Open User Configuration)",
            _config("servers", {"type": "http"} | remote),
        ),
    ]


def _claude_desktop(token: str, url: str) -> SetupSnippet:
    """Its connectors call from Anthropic's servers, by OAuth, and its config file only starts local programs."""
    if url.startswith("https:"):
        return SetupSnippet("Claude Desktop", "Add as a custom connector, then sign in as an operator", url)
    environment = {"REMIT_TOKEN": token, "REMIT_HOME": str(settings.REMIT_HOME)}
    if module := os.environ.get("REMIT_SETTINGS"):
        environment["REMIT_SETTINGS"] = module
    if connection.vendor != "sqlite":
        # The real one may hold a password.
        environment["DATABASE_URL"] = "<the server's DATABASE_URL>"
    local = {"command": sys.executable, "args": ["-m", "cms.project", "mcp"], "env": environment}
    return SetupSnippet(
        "Claude Desktop", "In claude_desktop_config.json, on Remit's machine", _config("mcpServers", local)
    )


def _config(key: str, server: dict[str, Any]) -> str:
    return json.dumps({key: {"remit": server}}, indent=2)
