"""What a case works with: a site of its own on the capped server, and commands in a capped child process."""

import multiprocessing
import resource
from dataclasses import dataclass
from functools import cached_property
from io import StringIO
from itertools import count
from pathlib import Path

from django.core.management import CommandError, call_command
from django.db import connections

from tests.proofs import EFFORT
from tests.proofs.limits.case import GB

# Guards against ballooning and hanging, far above what any case needs.
MEMORY, SECONDS = 3 * GB, 120 if EFFORT == 1 else 900
_numbers = count(1)


def fresh_name():
    return f"n{next(_numbers)}"


def fields(number, kind="text"):
    return [{"name": f"f{each}", "kind": kind} for each in range(number)]


@dataclass
class Answer:
    status: int
    text: str


class Command:
    """It answers 400 where `remit` would print one line and exit with 1."""

    def __init__(self, *arguments):
        self.arguments = [str(each) for each in arguments]

    def run(self):
        # A fork starts in no time, but must not share a connection.
        connections.close_all()
        receiving, sending = multiprocessing.Pipe(duplex=False)
        child = multiprocessing.get_context("fork").Process(target=self._capped, args=[sending])
        child.start()
        sending.close()
        try:
            assert receiving.poll(SECONDS), "It hangs."
            return receiving.recv()
        finally:
            child.kill()
            child.join()

    def _capped(self, sending):
        inherited = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (inherited + MEMORY,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS,) * 2)
        output = StringIO()
        try:
            call_command(*self.arguments, stdout=output, stderr=StringIO())
        except CommandError as error:
            sending.send(Answer(400, str(error)))
        else:
            sending.send(Answer(200, output.getvalue()))


class Bench:
    """Its methods that are named for a request only build it. `do` sends one that must succeed."""

    def __init__(self, client, folder):
        self.client, self.folder = client, folder

    def send(self, attempt):
        if isinstance(attempt, Command):
            return attempt.run()
        response = self.client.send(attempt)
        return Answer(response.status_code, response.text)

    def do(self, request):
        response = self.client.send(request)
        assert response.is_success, response.text[:2000]
        return response.json()

    def request(self, method, path, **more):
        """A path is under the site, unless it starts with a slash."""
        return self.client.build_request(
            method, path if path.startswith("/") else f"/api/v1/sites/{self.site}/{path}", **more
        )

    def get(self, path, **query):
        return self.request("GET", path, params=query)

    def post(self, path, /, **body):
        return self.request("POST", path, json=body)

    def tool(self, name, /, padded_to=0, **arguments):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        body = self.post("/mcp", **message, params={"name": name, "arguments": arguments}).content
        headers = self.agent | {"Content-Type": "application/json"}
        return self.request("POST", "/mcp", content=body.ljust(padded_to), headers=headers)

    @cached_property
    def site(self):
        return self.do(self.post("/api/v1/sites", slug=fresh_name(), locales=["en", "de"]))["slug"]

    @cached_property
    def agent(self):
        """The header of an agent that may read everything on the site."""
        scope = {"sites": [self.site], "types": {"*": {"operations": ["read"]}}}
        return {"Authorization": f"Bearer {self.do(self.credential(scope=scope))['token']}"}

    def credential(self, **document):
        return self.post("/api/v1/credentials", **{"name": fresh_name()} | document)

    def definition(self, *fields, **more):
        return self.post("types", **{"name": fresh_name(), "fields": fields} | more)

    def define(self, *fields):
        return self.do(self.definition(*fields))["name"]

    @cached_property
    def note(self):
        """A type with a field of each kind that the cases need."""
        return self.define(
            *({"name": kind, "kind": kind} for kind in ("text", "integer", "decimal", "json")),
            {"name": "items", "kind": "integer", "many": True, "localized": True},
            {"name": "links", "kind": "reference", "many": True},
        )

    @property
    def notes(self):
        return f"types/{self.note}/entries"

    def add_note(self, **data):
        return self.do(self.post(self.notes, data=data))["id"]

    def change_set(self, operations, *, publish):
        """With `publish`, it is proposed now, and the request publishes it: that is the costlier step."""
        proposing = self.post("change-sets", operations=operations, submit=True)
        if not publish:
            return proposing
        made = self.do(proposing)
        return self.post(f"change-sets/{made['id']}/publish", digest=made["digest"])

    def file(self, name, content):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path
