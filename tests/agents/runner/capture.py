"""Captures the tools that reach a model, from the real runner's first request on the wire.

    uv run python -m tests.agents.runner.capture

The stub answers 401, so nothing is spent. The result goes to `tool_surface.json`.
"""

import json
import os
from importlib.metadata import version
from pathlib import Path

FIXTURE = Path(__file__).with_name("tool_surface.json")
LIBRARIES = ("anthropic", "mcp", "openai", "pydantic-ai-slim")
ROUNDS = 5
_EVERYTHING = {"sites": ["*"], "types": {"*": {"operations": ["read", "create", "update", "delete"]}}}
_NARROWED = ["describe_access", "get_entry", "list_entries", "propose_changes", "report_incident"]
# Each mode's scope. The bare registry has one only because a run needs a credential.
MODES = {"registry": _EVERYTHING, "allowlist": _EVERYTHING, "narrowed": _EVERYTHING | {"tools": _NARROWED}}


def capture(rounds):
    from django.test import override_settings

    from agents.credentials.actions import create_credential
    from cms.core.actor import System
    from cms.definitions.actions import define_types
    from cms.entries.actions import write_entries
    from cms.entries.writes import Create
    from cms.sites.actions import create_site
    from tests.api_client import Caller
    from tests.mcp_client import listed_tools
    from tests.model_stub import FORMATS, ModelStub, fails, tool_names

    made = {mode: create_credential(System("drift"), {"name": mode, "scope": MODES[mode]}) for mode in MODES}
    site = create_site(System("drift"), {"slug": "drift"})
    site = define_types(
        System("drift"), site, [{"name": "note", "fields": [{"name": "text", "kind": "text"}]}]
    )
    entry = write_entries(System("drift"), site, [Create("note", {"text": "Hello."})])[0].entry
    seen = {mode: {} for mode in MODES}
    with ModelStub(fails(401)) as stub:
        # Interleaved, so that whatever changes with time shows as variation and not as a difference of mode.
        for _ in range(rounds):
            for mode, (credential, token) in made.items():
                for wire_format in FORMATS:
                    with override_settings(**stub.settings(wire_format)):
                        request = first_request(stub, credential, bare=mode == "registry")
                    seen[mode].setdefault(wire_format, []).append(set(tool_names(request)))
                    if mode != "registry":
                        with override_settings(**stub.settings(wire_format)):
                            for way, request in first_requests_of_tasks(
                                stub, credential, site, entry
                            ).items():
                                seen[mode].setdefault(f"{way}, {wire_format}", []).append(
                                    set(tool_names(request))
                                )
                if mode != "registry":
                    seen[mode].setdefault("tools/list", []).append(set(listed_tools(Caller(token))))
    return {
        "versions": {name: version(name) for name in LIBRARIES},
        "rounds": rounds,
        "modes": {
            mode: {wire: summed_up(sets) for wire, sets in wires.items()} for mode, wires in seen.items()
        },
    }


def first_request(stub, credential, *, bare=False):
    from agents.gateway.config import configured_model
    from agents.runner.agent_loop import AgentLoop
    from agents.runner.models import Run
    from agents.tools.registry import REGISTRY

    options = {"listing": lambda agent: [tool.listing for tool in REGISTRY.values()]} if bare else {}
    stub.requests.clear()
    AgentLoop(
        Run.objects.create(credential=credential, task="Say hello."), configured_model(), **options
    ).run_to_end(1)
    (request,) = stub.requests
    return request


def first_requests_of_tasks(stub, credential, site, entry):
    from agents.tasks.actions import start_task
    from agents.tasks.dispatch import dispatch
    from cms.core.actor import System

    ways = {"task": {}, "confined": {"entries": [entry]}, "fields": {"entries": [entry], "fields": ["text"]}}
    stub.requests.clear()
    for more in ways.values():
        start_task(System("drift"), site, {"credential": credential.name, "instruction": "Say hello."} | more)
        dispatch()
    return dict(zip(ways, stub.requests, strict=True))


def summed_up(rounds):
    stable = set.intersection(*rounds)
    return {"stable": sorted(stable), "varying": sorted(set.union(*rounds) - stable)}


def main():
    # The test settings make a home folder that is thrown away. Nobody's own database is touched.
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    for name in ("DATABASE_URL", "REMIT_SETTINGS", "REMIT_PUBLIC_URL"):
        os.environ.pop(name, None)
    import django
    from django.core.management import call_command
    from django.test.utils import setup_test_environment

    django.setup()
    setup_test_environment()
    call_command("migrate", verbosity=0)
    FIXTURE.write_text(json.dumps(capture(ROUNDS), indent=2) + "\n")
    print(f"Wrote {FIXTURE.name}. Read its diff before you commit it.")


if __name__ == "__main__":
    main()
