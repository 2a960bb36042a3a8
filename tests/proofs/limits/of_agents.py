"""Limits on credentials and on what agents send."""

import json

from oauth2_provider.models import Application

from agents.credentials.models import TaskToken
from cms.core.ids import new_id
from tests.proofs.limits.case import KB, limit
from tests.proofs.limits.environment import Command, fields
from tests.proofs.limits.of_content import LABEL
from tests.proofs.limits.of_requests import JSON

IN_A_SCOPE = "Sites or types in a scope, and `fields` or `read_fields` in a grant"
FEW = "Operations in a grant, conditions in its `where` or `read_where`, and caps of a credential"
IDS = "Ids in a grant's `entries` or `read_entries`"
SOME = "Tools in a scope, and locales in a grant"


def scope(bench, **parts):
    return bench.credential(scope={"sites": [bench.site]} | parts)


def grant(bench, name="asset", **parts):
    return scope(bench, types={name: {"operations": ["read"]} | parts})


def capped(bench, **cap):
    return bench.credential(caps={"calls_per_period": {"limit": 1, "period": "1h"} | cap})


limit(IN_A_SCOPE, 1000, "ScopeShape.sites")(lambda bench, size: scope(bench, sites=[bench.site] * size))
limit(IN_A_SCOPE, 1000, "GrantShape.fields")(lambda bench, size: grant(bench, fields=["alt"] * size))
limit(IN_A_SCOPE, 1000, "GrantShape.read_fields")(
    lambda bench, size: grant(bench, read_fields=["alt"] * size)
)
limit(SOME, 200, "AgentScopeShape.tools")(lambda bench, size: scope(bench, tools=["get_entry"] * size))
limit(SOME, 200, "GrantShape.locales")(lambda bench, size: grant(bench, locales=["en"] * size))
limit(FEW, 20, "GrantShape.operations")(lambda bench, size: grant(bench, operations=["read"] * size))
limit("A cap's `limit`", 10**12, "CapShape.limit")(lambda bench, size: capped(bench, limit=size))
limit("Days in a period", 3660, says="up to ten years")(lambda bench, size: capped(bench, period=f"{size}d"))


@limit(IN_A_SCOPE, 1000, "ScopeShape.types", far=10)
def types(bench, size):
    return scope(bench, types={f"t{each}": {"operations": ["read", "create"]} for each in range(size)})


@limit(FEW, 20, "GrantShape.where")
def conditions(bench, size):
    where = {f"f{each}": "a" for each in range(size)}
    return grant(bench, bench.define(*fields(21)), operations=["read", "update"], where=where)


@limit(FEW, 20, "GrantShape.read_where")
def read_conditions(bench, size):
    return grant(bench, bench.define(*fields(21)), read_where={f"f{each}": "a" for each in range(size)})


@limit(IDS, 1000, "GrantShape.entries")
def entries(bench, size):
    return grant(bench, bench.note, operations=["read", "update"], entries=[bench.add_note()] * size)


@limit(IDS, 1000, "GrantShape.read_entries")
def read_entries(bench, size):
    return grant(bench, bench.note, read_entries=[bench.add_note()] * size)


def task_token(bench, holder, scope=None, **more):
    return bench.request("POST", "/api/v1/me/tokens", json={"scope": scope or {}} | more, headers=holder)


@limit("Seconds for which a task token works", 86_400, "LONGEST_TASK_TOKEN_SECONDS")
def lifetime(bench, size):
    return task_token(bench, bench.agent, expires_in=size)


@limit("Task tokens in a chain, each made with the one before", 5, "MOST_NARROWINGS", status=413, far=1)
def chain(bench, size):
    holder = bench.agent
    for _ in range(size - 1):
        holder = {"Authorization": f"Bearer {bench.do(task_token(bench, holder))['token']}"}
    return task_token(bench, holder)


@limit("The scopes in such a chain, as JSON", 128 * KB, "TASK_SCOPE_BYTES", status=413, slack=500, far=10)
def task_scope(bench, size):
    # A condition is stored twice: as it was written, and as it is compared.
    types = {bench.note: {"operations": ["read"], "read_where": {"text__contains": "t" * (size // 2)}}}
    return task_token(bench, bench.agent, {"sites": [bench.site], "types": types})


@limit("A credential's task tokens that have not expired", 10_000, "MOST_TASK_TOKENS", status=413, far=1)
def task_tokens(bench, size):
    holder = {"Authorization": f"Bearer {bench.do(bench.credential())['token']}"}
    first = TaskToken.objects.values().get(id=bench.do(task_token(bench, holder))["id"])
    TaskToken.objects.bulk_create(
        TaskToken(**first | {"id": key, "token_hash": key}) for key in (new_id() for _ in range(size - 2))
    )
    return task_token(bench, holder)


@limit(FEW, 20, "CredentialChange.caps", says="at most 20", reachable=False)
def caps(bench, size):
    return bench.credential(caps=dict.fromkeys("c" * each for each in range(size)))


@limit("A tripwire's `denials`", 10**6, "TripwireShape.denials")
def denials(bench, size):
    return bench.credential(tripwire={"denials": size, "period": "1h"})


@limit("Days of usage in one answer", 366, "UsageQuery.days")
def usage(bench, size):
    return bench.get(f"/api/v1/credentials/{bench.do(bench.credential())['id']}/usage", days=size)


@limit("Characters in an incident's summary", 4000, "LONGEST_SUMMARY")
def summary(bench, size):
    return bench.request("POST", "incidents", json={"summary": "s" * size}, headers=bench.agent)


@limit("Characters in an incident's `entry`", 200, "NewIncident.entry", says="at most 200", reachable=False)
def incident_entry(bench, size):
    return bench.request(
        "POST", "incidents", json={"summary": "Odd", "entry": "e" * size}, headers=bench.agent
    )


def ask_for(bench, token, types):
    body, bearer = {"reason": "Please", "types": types}, {"Authorization": f"Bearer {token}"}
    return bench.request("POST", "/api/v1/me/access-requests", json=body, headers=bearer)


@limit("Open access requests of a credential", 3, "MOST_OPEN_REQUESTS", status=409)
def open_requests(bench, size):
    token = bench.do(grant(bench))["token"]
    for number in range(1, min(size, 4)):
        bench.do(ask_for(bench, token, {f"type_{number}": {}}))
    return ask_for(bench, token, {"last": {}})


@limit("Bytes of `types` in an access request", 16_000, "LARGEST_REQUEST", status=413)
def request_size(bench, size):
    return ask_for(bench, bench.do(grant(bench))["token"], {"t" * (size - len('{"":{}}')): {}})


@limit("An OAuth client's metadata", 16 * KB, "METADATA_BYTES")
def client_metadata(bench, size):
    body = json.dumps({"redirect_uris": ["http://127.0.0.1/back"]}).ljust(size)
    return bench.request("POST", "/oauth/register", content=body, headers=JSON)


# It leaves no room, so it comes after every other case that registers a client.
@limit("OAuth clients registered in an hour that no operator has let in", 100, status=429, far=2)
def registrations(bench, size):
    Application.objects.all().delete()
    Application.objects.bulk_create(
        Application(client_id=new_id(), client_secret="") for _ in range(size - 1)
    )
    return client_metadata(bench, 0)


@limit(LABEL, 200, "create_token")
def token_label(bench, size):
    return Command("token", "create", "operator", "--label", "l" * size)


def run(bench, *arguments):
    return Command("run", "--credential", bench.do(scope(bench))["name"], *arguments)


@limit("Characters in the built-in agent's task", 100_000, "LONGEST_TASK", costly=True)
def task(bench, size):
    return run(bench, "t" * size)


@limit("Steps that a run may be given", 1000, "MOST_STEPS", costly=True)
def steps(bench, size):
    return run(bench, "--max-steps", size, "Do nothing.")


@limit("Messages in an MCP batch", 50, "BATCH_MESSAGES")
def batch(bench, size):
    pings = [{"jsonrpc": "2.0", "id": each, "method": "ping"} for each in range(size)]
    return bench.request("POST", "/mcp", json=pings, headers=bench.agent)
