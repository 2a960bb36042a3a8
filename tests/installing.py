"""Installs Remit outside the checkout with pip alone, from a wheel and then from a git URL, and uses it.

`python -m tests.installing` takes a few minutes, so it is a check of its own and not part of `pytest`.
It uses the interpreter in REMIT_NEWEST_PYTHON, or else this one.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests import constraints
from tests.servers import ROOT, free_port, wait_until


class Installed:
    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "environment/bin"
        foreign = ("REMIT_", "DJANGO_", "DATABASE_URL", "PYTHON", "VIRTUAL_ENV")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
        python = os.environ.get("REMIT_NEWEST_PYTHON") or sys.executable
        subprocess.run([python, "-m", "venv", self.bin.parent], check=True)

    def run(self, program, *arguments):
        command = [self.bin / program, *arguments]
        return subprocess.run(
            command, cwd=self.folder, env=self.env, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    def pip(self, *arguments):
        self.run("pip", "--quiet", "--disable-pip-version-check", *arguments)

    @contextmanager
    def demo(self, home):
        self.env["REMIT_HOME"] = str(self.folder / home)
        port, log = free_port(), self.folder / f"{home}.log"
        with log.open("w") as output:
            command = [self.bin / "remit", "demo", "--port", str(port)]
            process = subprocess.Popen(
                command, cwd=self.folder, env=self.env, stdout=output, stderr=output, start_new_session=True
            )
        try:
            with httpx.Client(
                base_url=f"http://127.0.0.1:{port}", timeout=60, follow_redirects=True
            ) as client:
                wait_until(lambda: process.poll() is not None or _is_healthy(client), seconds=180)
                yield client
            assert "remit.request" not in log.read_text(), "Lines about requests scroll the tour away."
            process.kill()
            process.wait()
            wait_until(lambda: not _living_processes(process.pid), seconds=60)
        except BaseException:
            print(log.read_text())
            raise
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _living_processes(group):
    listed = subprocess.run(
        ["ps", "-A", "-o", "pgid=,stat="], check=True, capture_output=True, text=True
    ).stdout
    return re.findall(rf"^ *{group} +[^Z ]", listed, re.MULTILINE)


def _is_healthy(client):
    try:
        return client.get("/healthz").status_code == 200
    except httpx.TransportError:
        return False


def check_the_versions_are_the_tested_ones(installed):
    frozen = installed.run("pip", "freeze", "--exclude", "remit").lower().replace("_", "-").split()
    assert set(frozen) <= set(constraints.constraints()), set(frozen) - set(constraints.constraints())


def check_pages_have_their_styles(client):
    for path in ("/admin/", "/api/v1/docs"):
        page = client.get(path).raise_for_status().text
        files = re.findall(r'(?:href|src)="(/static/[^"]+)"', page)
        assert any(".css" in file for file in files), page
        for file in files:
            client.get(file).raise_for_status()


def check_an_agent_is_held_to_its_scope(installed, client):
    def call(token, method, path, **body):
        return client.request(
            method, f"/api/v1{path}", json=body, headers={"Authorization": f"Bearer {token}"}
        )

    installed.run("remit", "user", "add", "installer", "--role", "operator")
    person = installed.run("remit", "token", "create", "installer").strip()
    catalogue = [ROOT / "docs/examples/products.csv", "--site", "trial", "--type", "product", "--key", "SKU"]
    installed.run("remit", "import", *catalogue, "--publish")
    (mug,) = call(person, "GET", "/sites/trial/types/product/entries?data.sku=MUG").json()["results"]
    grant = ["--site", "trial", "--allow", "product:read,update:price"]
    agent = re.findall(
        r"remit_agent_\w+", installed.run("remit", "credential", "create", "trial-bot", *grant)
    )[0]

    entry = f"/sites/trial/entries/{mug['id']}"
    assert call(agent, "PATCH", entry, base_version=1, data={"name": "Cup"}).json()["refused"] == ["name"]
    assert call(agent, "PATCH", entry, base_version=1, data={"price": 14}).json()["changed"] == ["price"]
    assert call(agent, "POST", f"{entry}/publish", version=2).json()["code"] == "agent_review_denied"
    assert call(person, "POST", f"{entry}/publish", version=2).json()["live_version"] == 2


def check(installed, source):
    with installed.demo(source) as client:
        check_pages_have_their_styles(client)
        check_an_agent_is_held_to_its_scope(installed, client)
    python = installed.run("python", "--version").strip()
    print(f"Installed from {source} on {python}, Remit serves the admin and does the README's main job.")


def main():
    with tempfile.TemporaryDirectory(prefix="remit-installed-") as folder:
        installed = Installed(Path(folder))
        installed.pip("wheel", "--no-deps", "--wheel-dir", folder, ROOT)
        installed.pip("install", "--no-compile", "-c", constraints.FILE, *Path(folder).glob("remit-*.whl"))
        check_the_versions_are_the_tested_ones(installed)
        check(installed, "wheel")
        installed.pip("uninstall", "--yes", "remit")
        installed.pip("install", "--no-compile", "-c", constraints.FILE, f"git+{ROOT.as_uri()}")
        check(installed, "git")


if __name__ == "__main__":
    main()
