"""When one of these fails, run `uv run python -m tests.agents.runner.capture` and read the fixture's diff."""

import json
import re
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest

from agents.permissions.tool_calls import INSTRUCTIONS, list_tools
from agents.policy.surface import ALLOWED_WRITE_TOOLS, reachable_tools
from agents.runner.prompt import SYSTEM_PROMPT
from agents.tasks.prompts import TOOLS_PROMPT
from agents.tasks.tool_runs import DIRECT_EDITS, TOOLS_LEFT_OUT
from agents.tools.registry import REGISTRY
from tests.agents.runner.capture import FIXTURE, LIBRARIES, MODES, capture, first_request, summed_up
from tests.model_stub import both_formats, fails

CAPTURED = json.loads(FIXTURE.read_text())
# Names that our lists or prompts may hold although no such tool exists, each with its reason. There are none.
KNOWN_ABSENT: dict[str, str] = {}


@pytest.mark.parametrize("mode", MODES)
def test_each_stable_core_is_what_the_allowlist_function_computes(mode):
    expected = REGISTRY if mode == "registry" else reachable_tools(REGISTRY, MODES[mode].get("tools"))
    wires = ["anthropic", "openai", *([] if mode == "registry" else ["tools/list"])]
    by_wire = dict.fromkeys(wires, expected)
    if mode != "registry":
        in_a_task = expected - TOOLS_LEFT_OUT - DIRECT_EDITS
        ways = {
            "task": in_a_task,
            "confined": in_a_task - {"define_type", "upload_asset"},
            "fields": [],
        }
        by_wire |= {
            f"{way}, {wire}": tools for way, tools in ways.items() for wire in wires if wire != "tools/list"
        }
    assert CAPTURED["modes"][mode] == {
        wire: {"stable": sorted(tools), "varying": []} for wire, tools in by_wire.items()
    }


def test_the_wire_still_carries_what_was_captured(db):
    assert capture(rounds=1)["modes"] == CAPTURED["modes"]


def test_a_tool_missing_from_one_round_is_varying_and_not_stable():
    assert summed_up([{"a", "b"}, {"a"}, {"a", "c"}]) == {"stable": ["a"], "varying": ["b", "c"]}


@both_formats
def test_each_tool_reaches_the_model_with_its_own_description_and_arguments(model, price_bot):
    model.script = [fails(401)]
    sent = [tool.get("function", tool) for tool in first_request(model, price_bot.credential)["tools"]]
    assert {
        tool["name"]: (
            tool["description"],
            set((tool.get("input_schema") or tool["parameters"])["properties"]),
        )
        for tool in sent
    } == {
        tool["name"]: (tool["description"], set(tool["inputSchema"]["properties"]))
        for tool in list_tools(price_bot.actor)
    }


def test_every_name_in_our_lists_and_prompts_is_a_real_tool():
    in_prompts = set(re.findall(r"\b[a-z]+(?:_[a-z]+)+\b", f"{SYSTEM_PROMPT} {TOOLS_PROMPT} {INSTRUCTIONS}"))
    named = {*in_prompts, *ALLOWED_WRITE_TOOLS, *MODES["narrowed"]["tools"]}
    assert "report_incident" in in_prompts
    assert named - set(CAPTURED["modes"]["registry"]["anthropic"]["stable"]) == set(KNOWN_ABSENT)


def test_the_captured_versions_are_both_the_pinned_and_the_installed_ones():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
    exact = (re.fullmatch(r"([\w-]+)(?:\[.*\])?==(.+)", each) for each in project["dependencies"])
    pins = {found[1]: found[2] for found in exact if found and found[1] in LIBRARIES}
    assert CAPTURED["versions"] == pins == {name: version(name) for name in LIBRARIES}
