"""A reader's terminal: bash, with the variables and the folder that earlier blocks left."""

import json
import os
import re
import shlex
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.manual.installation import REMIT
from tests.manual.results import fits, last_document, reads_as
from tests.servers import free_port

_PRELUDE = """set -aeuo pipefail
remit() {{ {remit} "$@"; }}
uv() {{ [ "$1" = run ]; shift; "$@"; }}
curl() {{ command curl -sS -w '%{{stderr}}%{{http_code}}\\n' "$@" 2>>{statuses}; }}
trap 'env -0 >{variables}' EXIT
"""


class Terminal:
    def __init__(self, installation, variables=None):
        self.root = installation.root
        self.variables = dict(variables or installation.environment | {"PWD": str(installation.folder)})
        self._ports = {"8000": installation.port, "9000": free_port()}

    def follow(self, block):
        elsewhere = set(re.findall(r"\w+://([^/\s\"']+)", block.text)) - {
            f"127.0.0.1:{each}" for each in self._ports
        }
        assert not elsewhere, f"Line {block.line} names an address that is not the test's own."
        text = self._here(block.text)
        if block.file:
            path = Path(self.variables["PWD"], block.file)
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
        elif block.language == "python":
            (self.root / "example.py").write_text(text)
            self.run(f"remit --python {self.root / 'example.py'}", block.shown)
        else:
            self.run(text, block.shown)

    def run(self, script, shown=None):
        status, printed, said, answers = self._bash(script)
        told = f"\n{script}\n{printed}\n{said}\nHTTP: {answers}"
        assert bool(status) == bool(shown and shown.role == "error"), told
        if shown and shown.language == "json":
            expected = json.loads(self._here(shown.text))
            assert fits(expected, last_document(printed)), told
            if answers and isinstance(expected, dict) and answers[-1] == str(expected.get("status")):
                answers.pop()
        elif shown:
            assert reads_as(self._here(shown.text), said if status else printed), told
        assert all(each.startswith("2") for each in answers), told

    def _here(self, text):
        for usual, free in self._ports.items():
            text = text.replace(f"127.0.0.1:{usual}", f"127.0.0.1:{free}").replace(
                f'.1", {usual})', f'.1", {free})'
            )
        return text

    def _bash(self, script):
        output, errors, statuses, variables = (
            self.root / each for each in ("out", "err", "statuses", "variables")
        )
        statuses.write_text("")
        remit = shlex.join(REMIT)
        with output.open("w") as stdout, errors.open("w") as stderr:
            bash = subprocess.Popen(
                ["bash", "-c", _PRELUDE.format(remit=remit, statuses=statuses, variables=variables) + script],
                env=self.variables,
                cwd=self.variables["PWD"],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        try:
            status = bash.wait(180)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(bash.pid, signal.SIGKILL)
        self.variables = dict(each.split("=", 1) for each in variables.read_text().split("\0") if each)
        return status, output.read_text(), errors.read_text(), statuses.read_text().splitlines()
